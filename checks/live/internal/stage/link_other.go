//go:build !windows

package stage

import "os"

func link(target, name string) error { return os.Symlink(target, name) }
