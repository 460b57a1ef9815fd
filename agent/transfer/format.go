// Package transfer carries a harness in one file to a machine that is no member of the fleet.
//
// An import is a sync between two sides: the file, which only sends, and this machine, which only receives.
package transfer

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"hsync/agent/internal/intent"
	"hsync/checks/portable"
	"hsync/snapshots"
	"hsync/snapshots/store"
)

// An export is a gzipped tar of the manifest, and then of the files in one folder.
const (
	format       = 1
	manifestName = "hsync-export.json"
	filesFolder  = "harness/"
)

// The limits of an export. One file has store.MaxFileSize at most.
const (
	maxFiles    = 100_000
	maxContent  = 256 << 20
	maxManifest = 4 << 20
	maxPath     = 1024
	maxName     = 255
)

type manifest struct {
	Format int `json:"format"`
	// Files and Bytes count what follows, and Tree is its id, with Withheld as unknown.
	Files int          `json:"files"`
	Bytes int64        `json:"bytes"`
	Tree  snapshots.ID `json:"tree"`
	// Withheld has the paths whose content stayed behind, so that they do not read as deleted.
	Withheld []string `json:"withheld,omitempty"`
	// Private has the files and folders that only their owner may read.
	Private  []string    `json:"private,omitempty"`
	Installs intent.List `json:"installs,omitempty"`
}

// Export is a harness in portable form, and what its client has installed.
type Export struct {
	tree     snapshots.Tree
	contents map[snapshots.ID][]byte
	installs intent.List
}

// withheld is all that an export says of a file that stayed behind.
var withheld = snapshots.Entry{Unknown: "withheld"}

func (e *Export) manifest() manifest {
	m := manifest{Format: format, Installs: e.installs}
	bare, private := map[string]snapshots.Entry{}, map[string]bool{}
	for name, entry := range e.tree.All() {
		bare[name] = entry.Bare()
		if entry.Unknown != "" {
			m.Withheld = append(m.Withheld, name)
			continue
		}
		m.Files++
		m.Bytes += int64(len(e.contents[entry.ID]))
		for _, closed := range entry.Private.Paths(name) {
			private[closed] = true
		}
	}
	m.Tree, m.Private = snapshots.TreeOf(bare).ID(), slices.Sorted(maps.Keys(private))
	return m
}

func (m manifest) withinLimits() error {
	switch {
	case m.Files > maxFiles-len(m.Withheld):
		return fmt.Errorf("it has over %d files, the most that an export holds", maxFiles)
	case m.Bytes > maxContent:
		return fmt.Errorf("its files have over %d MiB, the most that an export holds", maxContent>>20)
	}
	return nil
}

var errLargeManifest = fmt.Errorf("its lists of private files, plugins and MCP servers have over %d MiB, the most that an export holds", maxManifest>>20)

func errLargeFile(name string) error {
	return fmt.Errorf("%q has over %d MiB, the most that one file may have", name, store.MaxFileSize>>20)
}

// encode gives equal bytes for equal harnesses: it records no time, owner or host.
func (e *Export) encode() ([]byte, error) {
	m := e.manifest()
	head, err := json.Marshal(m)
	if len(head) > maxManifest {
		err = errLargeManifest
	}
	if err = errors.Join(err, m.withinLimits()); err != nil {
		return nil, err
	}
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	archive := tar.NewWriter(zipped)
	if err := addMember(archive, manifestName, head, snapshots.Entry{}); err != nil {
		return nil, err
	}
	for name, entry := range e.tree.All() {
		if entry.Unknown != "" {
			continue
		}
		if err := addMember(archive, filesFolder+name, e.contents[entry.ID], entry); err != nil {
			return nil, err
		}
	}
	err = errors.Join(archive.Close(), zipped.Close())
	return out.Bytes(), err
}

func addMember(archive *tar.Writer, name string, data []byte, entry snapshots.Entry) error {
	mode := int64(0o644)
	if entry.Exec {
		mode = 0o755
	}
	if entry.Private != 0 { // For whoever unpacks it with tar.
		mode &^= 0o077
	}
	header := &tar.Header{Typeflag: tar.TypeReg, Name: name, Mode: mode, Size: int64(len(data)), ModTime: time.Unix(0, 0), Format: tar.FormatPAX}
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	_, err := archive.Write(data)
	return err
}

// anyPortable lets through every path that some policy could.
var anyPortable = portable.Rules{Include: []string{"**"}}

// checkPath refuses a path that no export has. A folder may be withheld, and so have a path too.
func checkPath(name string, mayBeFolder bool) error {
	names := strings.Split(name, "/")
	switch {
	case len(name) > maxPath || len(names) > snapshots.MaxDepth || slices.ContainsFunc(names, func(part string) bool { return len(part) > maxName }):
		return fmt.Errorf("path %.60q is too long or too deep", name)
	case !utf8.ValidString(name):
		return fmt.Errorf("path %q is not UTF-8", name)
	}
	if err := portable.CheckPath(name); err != nil {
		return err
	}
	if !anyPortable.Travels(name, false) && (!mayBeFolder || !anyPortable.Travels(name, true)) {
		return fmt.Errorf("path %q never travels", name)
	}
	return nil
}

// spellings has each file and folder so far, by the name under which the disks of macOS and Windows would find it.
// A folder ends in a slash.
type spellings map[string]string

// add fails, and notes nothing, for a file that could not lie beside the earlier ones on every disk.
func (s spellings) add(file string) error {
	added, fold := map[string]string{}, cases.Fold()
	for name, spelling := file, file; name != "."; name, spelling = path.Dir(name), path.Dir(name)+"/" {
		key := fold.String(norm.NFD.String(name))
		earlier, taken := s[key]
		if !taken {
			added[key] = spelling
			continue
		}
		if earlier != spelling || name == file {
			return fmt.Errorf("%q and %q would be one name on some disks", earlier, spelling)
		}
		break
	}
	maps.Copy(s, added)
	return nil
}
