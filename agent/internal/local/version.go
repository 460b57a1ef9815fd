package local

import (
	"runtime/debug"
	"sync"
)

// release is set by the linker in release builds.
var release string

// Version names this build of hsync.
var Version = sync.OnceValue(func() string {
	if release != "" {
		return release
	}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" && build.Main.Version != "(devel)" {
		return build.Main.Version
	}
	return "0.1.0-dev"
})
