package durable

import (
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Windows ignores modes: a new file takes the access list of its folder. In the user's profile that list is private,
// but a folder such as D:\ lets every account read and write.

// MkdirAll makes a folder and its missing parents, private to the user.
func MkdirAll(dir string) error {
	parent := filepath.Dir(filepath.Clean(dir))
	if _, err := os.Stat(dir); err == nil || parent == filepath.Clean(dir) || !needsOwnList(dir) {
		return os.MkdirAll(dir, 0o700)
	}
	if err := MkdirAll(parent); err != nil {
		return err
	}
	err := createPrivate("mkdir", dir, "OICI", windows.CreateDirectory)
	if info, statErr := os.Stat(dir); statErr == nil && info.IsDir() {
		return nil // Another hsync may have made it first.
	}
	return err
}

func createTemp(dir, pattern string, perm fs.FileMode) (*os.File, error) {
	if perm&0o077 != 0 || !needsOwnList(dir) {
		return os.CreateTemp(dir, pattern)
	}
	name := filepath.Join(dir, strings.Replace(pattern, "*", rand.Text()[:10], 1))
	var handle windows.Handle
	err := createPrivate("open", name, "", func(wide *uint16, list *windows.SecurityAttributes) (err error) {
		handle, err = windows.CreateFile(wide, windows.GENERIC_READ|windows.GENERIC_WRITE,
			windows.FILE_SHARE_READ|windows.FILE_SHARE_WRITE, list, windows.CREATE_NEW, windows.FILE_ATTRIBUTE_NORMAL, 0)
		return err
	})
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(handle), name), nil
}

// needsOwnList is false on shares and removable drives too, where what is written is meant for another machine,
// which does not know this account.
func needsOwnList(dir string) bool {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return false
	}
	if below, err := filepath.Rel(os.Getenv("USERPROFILE"), dir); err == nil && filepath.IsLocal(below) {
		return false
	}
	root, err := windows.UTF16PtrFromString(filepath.VolumeName(dir) + `\`)
	return err == nil && windows.GetDriveType(root) == windows.DRIVE_FIXED
}

// createPrivate gives the list at creation, since a handle opened before a later change would keep its access.
func createPrivate(op, name, inheritance string, create func(*uint16, *windows.SecurityAttributes) error) error {
	wide, err := windows.UTF16PtrFromString(name)
	var list *windows.SECURITY_DESCRIPTOR
	if err == nil {
		list, err = ownerOnly(inheritance)
	}
	if err == nil {
		err = create(wide, &windows.SecurityAttributes{Length: uint32(unsafe.Sizeof(windows.SecurityAttributes{})), SecurityDescriptor: list})
	}
	if err != nil {
		return &fs.PathError{Op: op, Path: name, Err: err}
	}
	return nil
}

// ownerOnly gives this account and the system full access, and inherits nothing.
func ownerOnly(inheritance string) (*windows.SECURITY_DESCRIPTOR, error) {
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return nil, err
	}
	allow := func(account string) string { return "(A;" + inheritance + ";FA;;;" + account + ")" }
	return windows.SecurityDescriptorFromString("D:P" + allow(user.User.Sid.String()) + allow("SY"))
}
