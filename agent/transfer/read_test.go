package transfer

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"

	"hsync/agent/internal/intent"
	"hsync/checks/portable"
	"hsync/snapshots"
	"hsync/snapshots/store"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func exportOf(files map[string]string) *Export {
	export, entries := &Export{contents: map[snapshots.ID][]byte{}}, map[string]snapshots.Entry{}
	for name, text := range files {
		id := snapshots.Sum([]byte(text))
		export.contents[id], entries[name] = []byte(text), snapshots.Entry{ID: id, Exec: strings.HasPrefix(text, "#!")}
	}
	export.tree = snapshots.TreeOf(entries)
	return export
}

func encoded(t testing.TB, export *Export) []byte {
	t.Helper()
	data, err := export.encode()
	must(t, err)
	return data
}

// ExportWith is an export of any files, even of those that no harness would send.
func ExportWith(t testing.TB, files map[string]string) []byte { return encoded(t, exportOf(files)) }

func sample() *Export {
	export := exportOf(map[string]string{"CLAUDE.md": "Be brief.\r\n", "hooks/a.sh": "#!/bin/sh\n", "settings.json": "{}\n", "skills/é/SKILL.md": ""})
	closed := export.tree.Get("hooks/a.sh").WithPrivacy(snapshots.PrivateFile | snapshots.PrivateFile<<1)
	export.tree = export.tree.With("hooks/a.sh", closed).With("rules/key.md", withheld)
	export.installs = intent.List{"mcp/docs": {Definition: []byte(`{"command":"git"}`)}, "plugin/review@acme": {Version: "1.0.0"}}
	return export
}

func zipped(t testing.TB, plain []byte) []byte {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, gzip.NoCompression)
	_, err := w.Write(plain)
	must(t, errors.Join(err, w.Close()))
	return out.Bytes()
}

// packed has a manifest and some headers. It is cut short after a header that promises content.
func packed(t testing.TB, m any, members ...tar.Header) []byte {
	var plain bytes.Buffer
	archive := tar.NewWriter(&plain)
	head, err := json.Marshal(m)
	must(t, errors.Join(err, addMember(archive, manifestName, head, snapshots.Entry{})))
	for _, member := range members {
		must(t, archive.WriteHeader(&member))
	}
	_ = archive.Close()
	return zipped(t, plain.Bytes())
}

func TestAnExportReadsBackAsItWasWritten(t *testing.T) {
	want := sample()
	data := encoded(t, want)
	got, err := Read(bytes.NewReader(data))
	must(t, err)
	if !got.tree.Equal(want.tree) || !bytes.Equal(encoded(t, got), data) {
		t.Errorf("got %+v", got.manifest())
	}
}

func TestNoCutAndNoFlippedBitChangesWhatIsRead(t *testing.T) {
	data := encoded(t, sample())
	for at := range data {
		if _, err := Read(bytes.NewReader(data[:at])); err == nil {
			t.Fatalf("the first %d of %d bytes pass", at, len(data))
		}
		flipped := bytes.Clone(data)
		flipped[at] ^= 1 << (at % 8)
		// Gzip's own header has a time and a system, which mean nothing.
		if got, err := Read(bytes.NewReader(flipped)); err == nil && !bytes.Equal(encoded(t, got), data) {
			t.Fatalf("damage at byte %d passes", at)
		}
	}
}

func TestWhatIsRefused(t *testing.T) {
	with := func(names ...string) []byte {
		files := map[string]string{}
		for _, name := range names {
			files[name] = "text"
		}
		return encoded(t, exportOf(files))
	}
	one, empty := manifest{Format: 1, Files: 1, Bytes: 10}, snapshots.TreeOf(nil).ID()
	member := func(name string) []byte { return packed(t, one, tar.Header{Name: name}) }
	listing := func(list intent.List) []byte { return packed(t, manifest{Format: 1, Tree: empty, Installs: list}) }
	withholding := func(name string) []byte {
		export := exportOf(map[string]string{"rules/a.md": "text"})
		export.tree = export.tree.With(name, withheld)
		return encoded(t, export)
	}
	for name, c := range map[string]struct {
		data []byte
		want string
	}{
		"nothing":             {nil, "it is empty"},
		"text":                {[]byte("Welcome to box.\n"), "not a file that"},
		"UTF-16":              {[]byte("\xff\xfe\x1f\x00"), "Windows PowerShell"},
		"another gzip":        {zipped(t, bytes.Repeat([]byte("text"), 500)), "not a file that"},
		"two exports":         {append(with("CLAUDE.md"), with("CLAUDE.md")...), "follows its end"},
		"a later format":      {packed(t, map[string]any{"files": "many", "format": 2}), "upgrade hsync"},
		"a parent":            {member("harness/../.bashrc"), `".." part`},
		"a parent to Windows": {member("harness/skills/.. /x"), `".." part`},
		"a root":              {member("harness//etc/passwd"), "absolute"},
		"a drive":             {member("harness/C:/x"), "names a drive"},
		"a backslash":         {member(`harness/skills\..\..\x`), "backslash"},
		"outside":             {member("/etc/passwd"), "outside the harness"},
		"too deep":            {member("harness/" + strings.Repeat("a/", 70) + "b"), "too long or too deep"},
		"credentials":         {with(".credentials.json"), "never travels"},
		"the client's state":  {with(".claude.json"), "never travels"},
		"git's hooks":         {with("skills/s/.git/hooks/pre-commit"), "never travels"},
		"a link":              {packed(t, one, tar.Header{Name: "harness/skills", Typeflag: tar.TypeSymlink, Linkname: "/"}), "only plain files"},
		"a hard link":         {packed(t, one, tar.Header{Name: "harness/CLAUDE.md", Typeflag: tar.TypeLink, Linkname: "/etc/passwd"}), "only plain files"},
		"case":                {with("rules/a.md", "rules/A.md"), "one name"},
		"a folder's case":     {with("skills/s/a.md", "skills/S/b.md"), "one name"},
		"accents":             {with("rules/\u00e9.md", "rules/e\u0301.md"), "one name"},
		"file and folder":     {with("rules/a", "rules/a/b.md"), "one name"},
		"twice":               {packed(t, manifest{Format: 1, Files: 2}, tar.Header{Name: "harness/CLAUDE.md"}, tar.Header{Name: "harness/CLAUDE.md"}), "one name"},
		"a withheld parent":   {withholding("../x"), `".." part`},
		"withheld above":      {withholding("rules"), "both a file and a folder"},
		"withheld below":      {withholding("rules/a.md/b"), "both a file and a folder"},
		"a missing file":      {packed(t, exportOf(map[string]string{"CLAUDE.md": ""}).manifest()), "not those that its manifest names"},
		"broken settings":     {with("settings.json"), "no JSON object"},
		"many files":          {packed(t, manifest{Format: 1, Files: maxFiles + 1}), "over 100000 files"},
		"much content":        {packed(t, manifest{Format: 1, Bytes: maxContent + 1}), "over 256 MiB"},
		"a large file":        {packed(t, manifest{Format: 1, Files: 1, Bytes: maxContent}, tar.Header{Name: "harness/CLAUDE.md", Size: store.MaxFileSize + 1}), "over 16 MiB"},
		"more than declared":  {packed(t, one, tar.Header{Name: "harness/CLAUDE.md", Size: 11}), "more than its manifest"},
		"an unknown kind":     {listing(intent.List{"job/x": {}}), "is no plugin"},
		"no definition":       {listing(intent.List{"mcp/x": {Definition: []byte("[]")}}), "no definition"},
	} {
		if _, err := Read(bytes.NewReader(c.data)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

// endless repeats some bytes, and counts what is taken.
type endless struct {
	unit  []byte
	taken int
}

func (e *endless) Read(into []byte) (int, error) {
	for i := range into {
		into[i] = e.unit[e.taken%len(e.unit)]
		e.taken++
	}
	return len(into), nil
}

func TestAStreamWithNoEndIsRefusedEarly(t *testing.T) {
	whole, err := gzip.NewReader(bytes.NewReader(encoded(t, sample())))
	must(t, err)
	plain, err := io.ReadAll(whole)
	must(t, err)
	flushed := func(start, unit []byte) (head, repeated []byte) {
		var out bytes.Buffer
		w := gzip.NewWriter(&out)
		_, err := w.Write(start)
		must(t, errors.Join(err, w.Flush()))
		at := out.Len()
		_, err = w.Write(unit)
		must(t, errors.Join(err, w.Flush()))
		return out.Bytes()[:at], out.Bytes()[at:]
	}
	for name, c := range map[string]struct{ start, unit []byte }{
		"zeros after the files":    {plain, make([]byte, 1<<20)},
		"blocks that hold nothing": {nil, nil},
	} {
		head, unit := flushed(c.start, c.unit)
		rest := &endless{unit: unit}
		if _, err := Read(io.MultiReader(bytes.NewReader(head), rest)); !errors.Is(err, errSwollen) || rest.taken > 2*maxManifest {
			t.Errorf("%s: got %v after %d bytes", name, err, rest.taken)
		}
	}
}

// FuzzRead gives the reader a file as it is, and packed, since few changes survive gzip's checksum.
func FuzzRead(f *testing.F) {
	data := encoded(f, sample())
	whole, err := gzip.NewReader(bytes.NewReader(data))
	must(f, err)
	plain, err := io.ReadAll(whole)
	must(f, err)
	f.Add(data, false)
	f.Add(plain, true)
	f.Fuzz(func(t *testing.T, data []byte, pack bool) {
		if pack {
			data = zipped(t, data)
		}
		export, err := Read(bytes.NewReader(data))
		if err != nil {
			return
		}
		for name, entry := range export.tree.All() {
			if portable.CheckPath(name) != nil || entry.Unknown == "" && snapshots.Sum(export.contents[entry.ID]) != entry.ID {
				t.Fatalf("%q passes", name)
			}
		}
		again, err := Read(bytes.NewReader(encoded(t, export)))
		if err != nil || !again.tree.Equal(export.tree) {
			t.Fatalf("it does not read back: %v", err)
		}
	})
}
