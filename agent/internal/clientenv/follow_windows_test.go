package clientenv

import (
	"slices"
	"testing"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"
)

// It changes the machine's Path, since Wine does not append the user's as Windows does.
func TestAFolderAddedToPathIsSeenWithoutALogin(t *testing.T) {
	if windows.NewLazySystemDLL("ntdll.dll").NewProc("wine_get_version").Find() != nil {
		t.Skip("on a real PC this would change your own PATH")
	}
	record, added := OfTerminal(), t.TempDir()
	if err := record.AskLogin(t.Context(), ""); err != nil {
		t.Fatal(err)
	}
	key, _, err := registry.CreateKey(registry.LOCAL_MACHINE, `System\CurrentControlSet\Control\Session Manager\Environment`, registry.QUERY_VALUE|registry.SET_VALUE)
	if err != nil {
		t.Fatal(err)
	}
	defer key.Close()
	before, _, _ := key.GetStringValue("Path")
	defer func() { _ = key.SetExpandStringValue("Path", before) }()
	if err := key.SetExpandStringValue("Path", before+";"+added); err != nil {
		t.Fatal(err)
	}
	login, err := freshLogin(t.Context(), "", "")
	if path := record.over(login)["PATH"]; err != nil || !slices.Contains(folders(path), added) {
		t.Errorf("got %s, %v", path, err)
	}
}
