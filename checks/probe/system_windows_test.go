package probe

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"

	"hsync/checks/facts"
)

func needWine(t *testing.T, why string) {
	if windows.NewLazySystemDLL("ntdll.dll").NewProc("wine_get_version").Find() != nil {
		t.Skip("only under Wine: " + why)
	}
}

func TestCodePages(t *testing.T) {
	want := os.Getenv("HSYNC_TEST_CODE_PAGES")
	if want == "" {
		t.Skip("HSYNC_TEST_CODE_PAGES does not say what to expect")
	}
	m := newMachine(t)
	m.Env = []string{"PythonUTF8=1"}
	got := m.prober().Host(t.Context()).CodePage
	if fmt.Sprintf("%d/%d", got.ANSI, got.OEM) != want || !got.PythonUTF8 {
		t.Errorf("got %+v, want %s", got, want)
	}
}

// useEmptyRegistry stands new keys in for both hives, for this process alone.
func useEmptyRegistry(t *testing.T, m *machine) {
	override := windows.NewLazySystemDLL("advapi32.dll").NewProc("RegOverridePredefKey")
	path := fmt.Sprintf(`Software\hsync-test-%d`, os.Getpid())
	t.Cleanup(func() { deleteKeys(path) })
	// The stand-ins live in the user's hive, so that one goes last.
	for i, hive := range []registry.Key{registry.LOCAL_MACHINE, registry.CURRENT_USER} {
		empty, _, err := registry.CreateKey(registry.CURRENT_USER, fmt.Sprintf(`%s\%d`, path, i), registry.ALL_ACCESS)
		m.must(err)
		if failure, _, _ := override.Call(uintptr(hive), uintptr(empty)); failure != 0 {
			t.Fatal(windows.Errno(failure))
		}
		t.Cleanup(func() {
			_, _, _ = override.Call(uintptr(hive), 0)
			empty.Close()
		})
	}
}

func deleteKeys(path string) {
	if key, err := registry.OpenKey(registry.CURRENT_USER, path, registry.READ); err == nil {
		names, _ := key.ReadSubKeyNames(0)
		key.Close()
		for _, name := range names {
			deleteKeys(path + `\` + name)
		}
	}
	_ = registry.DeleteKey(registry.CURRENT_USER, path)
}

func TestRegistrySettings(t *testing.T) {
	m := newMachine(t)
	useEmptyRegistry(t, m)
	set := func(hive registry.Key, path, name string, value any) {
		key, _, err := registry.CreateKey(hive, path, registry.ALL_ACCESS)
		m.must(err)
		t.Cleanup(func() { _ = key.DeleteValue(name); key.Close() })
		if text, ok := value.(string); ok {
			m.must(key.SetStringValue(name, text))
		} else {
			m.must(key.SetDWordValue(name, uint32(value.(int))))
		}
	}
	expect := func(policy string, maxPath int) {
		t.Helper()
		if host := m.prober().Host(t.Context()); host.PowerShell.Policy != policy || host.Disk.MaxPath != maxPath {
			t.Errorf("got %s and %d, want %s and %d", host.PowerShell.Policy, host.Disk.MaxPath, policy, maxPath)
		}
	}
	expect("Restricted", 260)
	set(registry.LOCAL_MACHINE, fileSystemKey, "LongPathsEnabled", 1)
	set(registry.LOCAL_MACHINE, shellKey, "ExecutionPolicy", "AllSigned")
	expect("AllSigned", 0)
	set(registry.CURRENT_USER, shellKey, "ExecutionPolicy", "RemoteSigned")
	expect("RemoteSigned", 0)
	m.Env = []string{"PSExecutionPolicyPreference=Bypass"}
	expect("Bypass", 0)
	set(registry.LOCAL_MACHINE, groupPolicyKey, "EnableScripts", 0)
	expect("Restricted", 0)
}

func TestPowerShellThatRunsNothing(t *testing.T) {
	needWine(t, "its powershell.exe is such a stub")
	m := newMachine(t)
	m.path = []string{filepath.Join(os.Getenv("SystemRoot"), `System32\WindowsPowerShell\v1.0`)}
	if got := m.tool("PowerShell.exe"); got.State != facts.Broken || got.Fault != "it exits with 0 but runs nothing" {
		t.Errorf("got %+v", got)
	}
	if host := m.prober().Host(t.Context()); host.Shell != (facts.Shell{}) || host.PowerShell.Version != "" || host.PowerShell.Fault == "" {
		t.Errorf("got %+v", host)
	}
}

func TestGitBashBringsItsOwnPath(t *testing.T) {
	m := newMachine(t)
	bash := act{Stdout: "GNU bash, version 5.2.37(1)-release"}
	launcher, inner := m.install("Git/bin/bash", bash), m.install("Git/usr/bin/bash", bash)
	m.install("Git/usr/bin/sed", act{Stdout: "sed (GNU sed) 4.9"})
	m.install("Windows/System32/bash", act{})
	m.path, m.Env = []string{m.at("Windows/System32")}, []string{"CLAUDE_CODE_GIT_BASH_PATH=" + launcher}
	host := m.prober().Host(t.Context())
	if host.Shell != (facts.Shell{Kind: facts.BashShell, Path: launcher, Version: "5.2.37"}) || host.Bash.Path != inner {
		t.Errorf("shell %+v, bash %+v", host.Shell, host.Bash)
	}
	if m.tool("sed").State != facts.Works || host.Flavor("sed") != facts.GNU {
		t.Errorf("sed: %+v, %v", m.tool("sed"), host.Flavors)
	}
}

func TestGitBashIsFoundBesideGit(t *testing.T) {
	needWine(t, "a real Windows may have Git in its default folder")
	m := newMachine(t)
	bash := m.install("Portable Git/bin/bash", act{Stdout: "GNU bash, version 5.2.37(1)-release"})
	m.install("Portable Git/cmd/git", act{})
	m.path, m.Env = []string{m.at("Portable Git/cmd")}, []string{"CLAUDE_CODE_GIT_BASH_PATH=" + m.at("gone/bash.exe")}
	host := m.prober().Host(t.Context())
	if host.Shell != (facts.Shell{Kind: facts.BashShell, Path: bash, Version: "5.2.37"}) || host.GitBash.OverrideFault != "no such file exists" {
		t.Errorf("shell %+v, %+v", host.Shell, host.GitBash)
	}
}

func TestWithoutGitBash(t *testing.T) {
	needWine(t, "a real Windows may have Git in its default folder")
	m := newMachine(t)
	wsl := m.install("Windows/System32/bash", act{})
	powershell := m.install("tools/powershell", act{Stdout: "5.1.26100.1\r\n"})
	m.path = append(m.path, filepath.Dir(wsl))
	host := m.prober().Host(t.Context())
	if host.Shell != (facts.Shell{Kind: facts.PowerShellShell, Path: powershell, Version: "5.1.26100.1"}) || host.PowerShell.Edition != "Desktop" {
		t.Errorf("shell %+v, %+v", host.Shell, host.PowerShell)
	}
	if host.Bash.Kind != facts.WSLShell || m.tool("bash").State != facts.Broken || len(visits(wsl)) > 0 {
		t.Errorf("bash %+v, run %d times", host.Bash, len(visits(wsl)))
	}
}

func TestStoreStubAndBatchShims(t *testing.T) {
	m := newMachine(t)
	m.path = append(m.path, m.at("Microsoft/WindowsApps"))
	m.install("Microsoft/WindowsApps/python3", act{Stderr: "Python was not found", Exit: 9009})
	m.install("Microsoft/WindowsApps/python", act{Stdout: "Python 3.13.1"})
	m.write("tools/npx", "#!/bin/sh\n")
	m.write("tools/npx.cmd", "@echo 10.9.2\r\n")
	got := m.prober().Tools(t.Context(), []string{"python3", "python", "npx"})
	if got["python3"].Fault != facts.StoreStubFault || got["python"].Version != "3.13.1" || got["npx"].Version != "10.9.2" {
		t.Errorf("got %+v", got)
	}
}
