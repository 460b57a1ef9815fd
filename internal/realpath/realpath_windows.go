package realpath

import (
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/windows"

	"hsync/internal/durable"
)

// Wide spells a path of any length for a system call.
func Wide(name string) (*uint16, error) {
	return windows.UTF16PtrFromString(durable.LongPath(filepath.Clean(name)))
}

// OpenAttributes follows links and junctions, and stands in no other program's way.
func OpenAttributes(name string) (*os.File, error) {
	wide, err := Wide(name)
	if err != nil {
		return nil, err
	}
	h, err := windows.CreateFile(wide, windows.FILE_READ_ATTRIBUTES,
		windows.FILE_SHARE_READ|windows.FILE_SHARE_WRITE|windows.FILE_SHARE_DELETE,
		nil, windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: name, Err: err}
	}
	return os.NewFile(uintptr(h), name), nil
}

// Of returns the path of an existing file with no link in it.
func Of(name string) (string, error) {
	f, err := OpenAttributes(name)
	if err != nil {
		return "", err
	}
	defer f.Close()
	buf := make([]uint16, windows.MAX_LONG_PATH)
	if _, err := windows.GetFinalPathNameByHandle(windows.Handle(f.Fd()), &buf[0], uint32(len(buf)), 0); err != nil {
		return "", &os.PathError{Op: "resolve", Path: name, Err: err}
	}
	final := strings.TrimPrefix(windows.UTF16ToString(buf), `\\?\`)
	if share, isUNC := strings.CutPrefix(final, `UNC\`); isUNC {
		return `\\` + share, nil
	}
	return final, nil
}
