package mailbox_test

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"hsync/agent/internal/carrier"
	"hsync/agent/internal/hosttest"
	"hsync/agent/internal/wire"
	"hsync/agent/syncer"
)

type (
	files   = hosttest.Files
	machine = hosttest.Machine
)

var must = hosttest.Must

// part stops the hosts' agents, gives them one mailbox, and has each hear of the others. It returns the folder of letters.
func part(t *testing.T, hosts ...*machine) string {
	t.Helper()
	place := t.TempDir()
	for _, host := range hosts {
		host.Stopped.Store(true)
	}
	for _, host := range hosts {
		set(t, host, place)
	}
	settle(t, hosts...)
	return filepath.Join(place, carrier.FolderName)
}

func set(t *testing.T, host *machine, place string) {
	t.Helper()
	report, err := host.Mailbox.Set(t.Context(), place)
	if err != nil || report.Problem != "" {
		t.Fatalf("%s cannot set its mailbox: %v %s", host.Name, err, report.Problem)
	}
}

func exchange(t *testing.T, hosts ...*machine) {
	t.Helper()
	for _, host := range hosts {
		report, err := host.Mailbox.Exchange(t.Context())
		if err != nil || report.Problem != "" {
			t.Fatalf("%s cannot use its mailbox: %v %s", host.Name, err, report.Problem)
		}
	}
}

func settle(t *testing.T, hosts ...*machine) {
	t.Helper()
	exchange(t, hosts...)
	exchange(t, hosts...)
}

func sync(hosts ...*machine) (last *syncer.Plan) {
	for _, host := range hosts {
		last = host.Sync(syncer.Options{})
	}
	return last
}

func waiting(t *testing.T, host *machine) map[wire.WaitCause]string {
	t.Helper()
	status, err := host.Survey.Status(t.Context())
	must(t, err)
	summaries := map[wire.WaitCause]string{}
	for _, item := range status.Waiting {
		summaries[item.Cause] = item.Summary
	}
	return summaries
}

// filesIn reads a folder of letters.
func filesIn(t testing.TB, dir string) map[string][]byte {
	t.Helper()
	all := map[string][]byte{}
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			all[entry.Name()], err = os.ReadFile(path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

// canRead reports whether a host's key opens a file that has some text in it.
func canRead(host *machine, sealed map[string][]byte, text string) bool {
	for _, data := range sealed {
		if opened, err := host.State.Member.Decrypt(data); err == nil && bytes.Contains(opened, []byte(text)) {
			return true
		}
	}
	return false
}

func parcelsIn(t *testing.T, dir string) []string {
	t.Helper()
	names, err := fs.Glob(os.DirFS(dir), "*.parcel")
	must(t, err)
	return names
}
