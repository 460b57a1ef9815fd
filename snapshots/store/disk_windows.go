package store

import (
	"errors"
	"os"
	"unsafe"

	"golang.org/x/sys/windows"

	"hsync/internal/realpath"
)

const (
	diskHasModes = false
	readFlags    = os.O_RDONLY
)

// fileBasicInfo is FILE_BASIC_INFO, the only place where Windows tells a file's change time.
type fileBasicInfo struct {
	creation, access, write, change windows.Filetime
	attributes, _                   uint32
}

// asLoop gives the system's error for a loop of links the name that it has everywhere.
func asLoop(err error) error {
	if errors.Is(err, windows.ERROR_CANT_RESOLVE_FILENAME) {
		return errLoop
	}
	return err
}

func statFile(name string) (stamp, error) {
	f, err := realpath.OpenAttributes(name)
	if err != nil {
		return stamp{}, asLoop(err)
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return stamp{}, err
	}
	st := stamp{Mode: info.Mode(), Size: info.Size(), Mtime: info.ModTime().UnixNano()}
	h := windows.Handle(f.Fd())
	var basic fileBasicInfo
	err = windows.GetFileInformationByHandleEx(h, windows.FileBasicInfo, (*byte)(unsafe.Pointer(&basic)), uint32(unsafe.Sizeof(basic)))
	if err == nil && basic.change != (windows.Filetime{}) {
		st.Ctime = basic.change.Nanoseconds()
	}
	var identity windows.ByHandleFileInformation
	if windows.GetFileInformationByHandle(h, &identity) == nil {
		st.Inode = uint64(identity.FileIndexHigh)<<32 | uint64(identity.FileIndexLow)
	}
	return st, nil
}

// readExactly has no shortcut to offer on Windows.
func readExactly(string, int64, *[]byte) []byte { return nil }

func realPath(name string) (string, error) {
	resolved, err := realpath.Of(name)
	return resolved, asLoop(err)
}

func exchange(_, _ string) error { return errors.ErrUnsupported }

func renameExclusive(from, to string) error {
	wideFrom, fromErr := realpath.Wide(from)
	wideTo, toErr := realpath.Wide(to)
	err := errors.Join(fromErr, toErr)
	if err == nil {
		err = windows.MoveFileEx(wideFrom, wideTo, windows.MOVEFILE_WRITE_THROUGH)
	}
	if err != nil {
		return &os.LinkError{Op: "rename", Old: from, New: to, Err: err}
	}
	return nil
}

// mayWriteIn cannot tell without writing.
func mayWriteIn(string) error { return nil }
