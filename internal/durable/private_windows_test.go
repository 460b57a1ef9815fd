package durable

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"unsafe"

	"golang.org/x/sys/windows"
)

const everyone = "S-1-1-0"

// strangers lists the accounts that a file's access list names, other than this one and the system.
func strangers(t *testing.T, name string) []string {
	t.Helper()
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	must(t, err)
	descriptor, err := windows.GetNamedSecurityInfo(name, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION)
	must(t, err)
	list, _, err := descriptor.DACL()
	must(t, err)
	var accounts []string
	for i := range uint32(list.AceCount) {
		var entry *windows.ACCESS_ALLOWED_ACE
		must(t, windows.GetAce(list, i, &entry))
		account := (*windows.SID)(unsafe.Pointer(&entry.SidStart))
		if !account.Equals(user.User.Sid) && !account.IsWellKnown(windows.WinLocalSystemSid) {
			accounts = append(accounts, account.String())
		}
	}
	return accounts
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// openFolder is one in which everyone may read what is made, as in the root of a second drive.
func openFolder(t *testing.T) string {
	dir := t.TempDir()
	descriptor, err := windows.SecurityDescriptorFromString("D:(A;OICI;FA;;;WD)")
	must(t, err)
	list, _, err := descriptor.DACL()
	must(t, err)
	must(t, windows.SetNamedSecurityInfo(dir, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION, nil, nil, list, nil))
	return dir
}

func TestWhatIsPrivateOutsideTheProfileIsForItsOwnerAlone(t *testing.T) {
	drive := openFolder(t)
	at := func(name string) string { return filepath.Join(drive, name) }
	t.Setenv("USERPROFILE", at("me"))
	must(t, os.Mkdir(at("me"), 0o700))
	must(t, WriteFile(at("state/fleet/key"), nil, 0o600))
	must(t, WriteFile(at("key"), nil, 0o600))
	must(t, WriteFile(at("public"), nil, 0o644))
	must(t, WriteFile(at("me/state/key"), nil, 0o600))

	for _, name := range []string{"state", "state/fleet", "state/fleet/key", "key"} {
		if got := strangers(t, at(name)); len(got) > 0 {
			t.Errorf("%s is open to %v", name, got)
		}
	}
	for _, name := range []string{"public", "me/state", "me/state/key"} {
		if got := strangers(t, at(name)); !slices.Contains(got, everyone) {
			t.Errorf("%s did not take its folder's list: it names %v", name, got)
		}
	}
}

func TestAFileInPlaceOfAFolderIsAnError(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("USERPROFILE", filepath.Join(dir, "me"))
	must(t, os.WriteFile(filepath.Join(dir, "file"), nil, 0o600))
	for _, name := range []string{"file", "file/below"} {
		if MkdirAll(filepath.Join(dir, name)) == nil {
			t.Errorf("made %s", name)
		}
	}
}
