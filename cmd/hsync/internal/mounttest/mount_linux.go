package mounttest

import (
	"os"
	"runtime"
	"sync"
	"syscall"
	"testing"

	"github.com/hanwen/go-fuse/v2/fuse"
)

// mount covers dir for this thread alone, so the server, on other threads, still reaches the real folder by that name.
func mount(t *testing.T, dir string, disk fuse.RawFileSystem) (unmount func()) {
	t.Helper()
	runtime.LockOSThread() // Never undone: the thread and its namespace end with the test.
	allowed(t, syscall.Unshare(syscall.CLONE_NEWNS))
	allowed(t, syscall.Mount("", "/", "", syscall.MS_REC|syscall.MS_PRIVATE, ""))
	// With passthrough, writes would go straight to the real disk.
	server, err := fuse.NewServer(disk, dir, &fuse.MountOptions{DirectMountStrict: true, DisableXAttrs: true, DisabledCapabilities: fuse.CAP_PASSTHROUGH})
	allowed(t, err)
	go server.Serve()
	unmount = sync.OnceFunc(func() {
		// Detaching waits for nobody, not even an agent that is still running.
		if err := syscall.Unmount(dir, syscall.MNT_DETACH); err != nil {
			t.Errorf("unmount %s: %v", dir, err)
		}
	})
	t.Cleanup(unmount)
	allowed(t, server.WaitMount())
	return unmount
}

func allowed(t *testing.T, err error) {
	t.Helper()
	if err != nil && os.Getenv("CI") != "" && os.Geteuid() == 0 {
		t.Fatalf("cannot mount with FUSE: %v", err)
	} else if err != nil {
		t.Skipf("this test needs root and /dev/fuse: %v", err)
	}
}
