package transfer

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"hsync/checks/portable"
	"hsync/internal/jsondoc"
	"hsync/snapshots"
	"hsync/snapshots/store"
)

const (
	// perMember is what tar adds to a file with the longest path, and more than it pads an archive with.
	perMember  = 4 << 10
	maxPadding = 64 << 10
)

var (
	errNoExport = errors.New("it is not a file that `hsync export` wrote")
	errSwollen  = errors.New("it holds more than its manifest says")
)

// Read checks all of an export, and writes nothing. It stops at the first fault.
func Read(from io.Reader) (*Export, error) {
	packed := &metered{from: from, left: maxManifest + maxPadding}
	input := bufio.NewReader(packed)
	if err := recognise(input); err != nil {
		return nil, err
	}
	zipped, err := gzip.NewReader(input)
	if err != nil {
		return nil, damaged(err)
	}
	zipped.Multistream(false)
	unpacked := &metered{from: zipped, left: maxManifest + maxPadding}
	archive := tar.NewReader(unpacked)
	m, err := readManifest(archive)
	if err != nil {
		return nil, err
	}
	unpacked.left = m.Bytes + int64(m.Files)*perMember + maxPadding
	packed.left += unpacked.left + unpacked.left/100 // Packing makes random bytes a little longer.
	export, err := readFiles(archive, m)
	if err != nil {
		return nil, err
	}
	// The checksum comes last.
	if _, err := io.Copy(io.Discard, unpacked); err != nil {
		return nil, damaged(err)
	}
	if _, err := input.ReadByte(); !errors.Is(err, io.EOF) {
		return nil, damaged(errors.Join(err, errors.New("something follows its end")))
	}
	return export, nil
}

// metered ends a stream that would otherwise go on for as long as its maker likes.
type metered struct {
	from io.Reader
	left int64
}

func (m *metered) Read(into []byte) (int, error) {
	if m.left <= 0 {
		return 0, errSwollen
	}
	n, err := m.from.Read(into[:min(int64(len(into)), m.left)])
	m.left -= int64(n)
	return n, err
}

func recognise(input *bufio.Reader) error {
	start, err := input.Peek(2)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case len(start) == 0:
		return errors.New("it is empty")
	case bytes.Equal(start, []byte{0x1f, 0x8b}):
		return nil
	case start[0] == 0x1f, bytes.Equal(start, []byte{0xff, 0xfe}), bytes.Equal(start, []byte{0xef, 0xbb}):
		return fmt.Errorf("%w, or it was turned into text on the way, as by a pipe or > in Windows PowerShell: use `hsync export -o FILE`", errNoExport)
	}
	return errNoExport
}

func damaged(cause error) error {
	switch {
	case errors.Is(cause, io.ErrUnexpectedEOF), errors.Is(cause, io.EOF):
		return errors.New("it is cut short")
	case errors.Is(cause, errSwollen):
		return errSwollen
	}
	return fmt.Errorf("it is damaged: %w", cause)
}

func readManifest(archive *tar.Reader) (m manifest, err error) {
	header, err := archive.Next()
	switch {
	case errors.Is(err, tar.ErrHeader), errors.Is(err, io.EOF), err == nil && header.Name != manifestName:
		return m, errNoExport
	case err != nil:
		return m, damaged(err)
	case header.Size > maxManifest:
		return m, errLargeManifest
	}
	data, err := io.ReadAll(archive)
	if err != nil {
		return m, damaged(err)
	}
	// A later format may give the other fields other types.
	err = json.Unmarshal(data, &m)
	switch {
	case m.Format > format:
		return m, fmt.Errorf("it has format %d, and this hsync reads up to %d: upgrade hsync on this machine", m.Format, format)
	case err != nil:
		return m, damaged(err)
	case m.Format < 1 || m.Files < 0 || m.Bytes < 0:
		return m, errNoExport
	}
	return m, errors.Join(m.withinLimits(), m.Installs.Check())
}

func readFiles(archive *tar.Reader, m manifest) (*Export, error) {
	export := &Export{contents: map[snapshots.ID][]byte{}, installs: m.Installs}
	entries, names := map[string]snapshots.Entry{}, spellings{}
	for room := m.Bytes; ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, damaged(err)
		}
		room -= header.Size
		name, err := checkMember(header, names)
		if err != nil {
			return nil, err
		}
		if room < 0 || len(entries) == m.Files {
			return nil, errSwollen
		}
		data := make([]byte, header.Size)
		if _, err := io.ReadFull(archive, data); err != nil {
			return nil, damaged(err)
		}
		if portable.IsSettings(name) && jsondoc.RootOf(data).Kind() != jsondoc.Object {
			return nil, damaged(fmt.Errorf("%s is no JSON object", name))
		}
		id := snapshots.Sum(data)
		export.contents[id], entries[name] = data, snapshots.Entry{ID: id, Exec: header.Mode&0o100 != 0}
	}
	var err error
	export.tree, err = m.treeOf(entries)
	return export, err
}

func checkMember(header *tar.Header, names spellings) (name string, err error) {
	name, inside := strings.CutPrefix(header.Name, filesFolder)
	switch {
	case !inside:
		return "", fmt.Errorf("path %.200q lies outside the harness", header.Name)
	case header.Typeflag != tar.TypeReg:
		return "", fmt.Errorf("%.200q is a link or the like, and an export has only plain files", name)
	case header.Size > store.MaxFileSize:
		return "", errLargeFile(name)
	}
	if err := checkPath(name, false); err != nil {
		return "", err
	}
	return name, names.add(name)
}

// treeOf adds to the files what the manifest says of them.
func (m manifest) treeOf(entries map[string]snapshots.Entry) (snapshots.Tree, error) {
	for _, name := range m.Withheld {
		if err := checkPath(name, true); err != nil {
			return snapshots.Tree{}, err
		}
		entries[name] = withheld
	}
	tree := snapshots.TreeOf(entries)
	for name := range tree.Unknown() {
		if tree.Under(name).Len() > 0 || liesBelowAFile(tree, name) {
			return snapshots.Tree{}, damaged(fmt.Errorf("%q is both a file and a folder", name))
		}
	}
	if tree.ID() != m.Tree || tree.Len() != m.Files+len(m.Withheld) {
		return snapshots.Tree{}, damaged(errors.New("its files are not those that its manifest names"))
	}
	private := map[string]bool{}
	for _, name := range m.Private {
		private[name] = true
	}
	for name, entry := range entries {
		entries[name] = entry.WithPrivacy(snapshots.PrivacyOf(name, func(name string) bool { return private[name] }))
	}
	return snapshots.TreeOf(entries), nil
}

func liesBelowAFile(tree snapshots.Tree, name string) bool {
	for at, c := range name {
		if c == '/' && tree.Has(name[:at]) {
			return true
		}
	}
	return false
}
