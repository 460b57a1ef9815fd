package gitsource

import (
	"bufio"
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"strconv"
	"strings"
	"sync"
)

const maxFileSize = 16 << 20

var errTooLarge = errors.New("larger than the limit of 16 MiB")

// entry is one name in a git tree.
type entry struct {
	mode string
	id   string
}

const (
	modeDir        = "40000"
	modeFile       = "100644"
	modeExecutable = "100755"
	modeLink       = "120000"
	modeSubmodule  = "160000"
)

func (e entry) isDir() bool  { return e.mode == modeDir }
func (e entry) isFile() bool { return strings.HasPrefix(e.mode, "100") }

// objects reads a repository's objects on demand. It is safe for concurrent use.
type objects struct {
	mu       sync.Mutex
	sizes    *batch // asked first, so that a huge blob is never streamed
	contents *batch
	trees    map[string]map[string]entry
}

func (r *Repo) objects(ctx context.Context) *objects {
	return &objects{
		sizes:    &batch{cmd: r.command(ctx, "cat-file", "--batch-check")},
		contents: &batch{cmd: r.command(ctx, "cat-file", "--batch")},
		trees:    map[string]map[string]entry{},
	}
}

func (o *objects) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.sizes.stop(fs.ErrClosed)
	o.contents.stop(fs.ErrClosed)
}

func (o *objects) size(id string) (int64, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	_, size, err := o.sizes.ask(id)
	return size, err
}

func (o *objects) blob(id string) ([]byte, error) {
	size, err := o.size(id)
	if err != nil {
		return nil, err
	}
	if size > maxFileSize {
		return nil, errTooLarge
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	_, data, err := o.contents.read(id)
	return data, err
}

// list returns the entries of a tree or of a commit's tree. The id "" is empty.
func (o *objects) list(id string) (map[string]entry, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if entries, ok := o.trees[id]; ok || id == "" {
		return entries, nil
	}
	treeID, data, err := o.contents.read(id + "^{tree}")
	if err != nil {
		return nil, err
	}
	entries, hashSize := map[string]entry{}, len(treeID)/2
	for len(data) > 0 {
		head, rest, _ := bytes.Cut(data, []byte{0})
		mode, name, _ := strings.Cut(string(head), " ")
		if len(rest) < hashSize {
			return nil, fmt.Errorf("git tree %s is corrupt", short(treeID))
		}
		// Git refuses to check out such names, and they would escape a scratch folder.
		if !strings.Contains(name, "/") && name != "" && name != "." && name != ".." {
			entries[name] = entry{strings.TrimLeft(mode, "0"), hex.EncodeToString(rest[:hashSize])}
		}
		data = rest[hashSize:]
	}
	o.trees[id] = entries
	return entries, nil
}

// batch is a git cat-file process, started at the first question.
type batch struct {
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
	err error // why it answers no more
}

func (b *batch) start() error {
	in, err := b.cmd.StdinPipe()
	if err != nil {
		return err
	}
	out, err := b.cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := b.cmd.Start(); err != nil {
		return err
	}
	b.in, b.out = in, bufio.NewReader(out)
	return nil
}

func (b *batch) stop(why error) {
	if b.err == nil && b.in != nil {
		_ = b.in.Close()
		_, _ = io.Copy(io.Discard, b.out)
		_ = b.cmd.Wait()
	}
	b.err = why
}

func (b *batch) fail(name string, err error) error {
	b.stop(fmt.Errorf("git stopped while reading %s: %w", short(name), err))
	return b.err
}

func (b *batch) ask(name string) (id string, size int64, err error) {
	if b.err == nil && b.in == nil {
		b.err = b.start()
	}
	if b.err != nil {
		return "", 0, b.err
	}
	if _, err := io.WriteString(b.in, name+"\n"); err != nil {
		return "", 0, b.fail(name, err)
	}
	header, err := b.out.ReadString('\n')
	if err != nil {
		return "", 0, b.fail(name, err)
	}
	fields := strings.Fields(header)
	if len(fields) != 3 {
		return "", 0, fmt.Errorf("git object %s is missing from the repository", short(name))
	}
	size, err = strconv.ParseInt(fields[2], 10, 64)
	return fields[0], size, err
}

func (b *batch) read(name string) (id string, data []byte, err error) {
	id, size, err := b.ask(name)
	if err != nil {
		return "", nil, err
	}
	data = make([]byte, size+1) // a newline follows the object
	if _, err := io.ReadFull(b.out, data); err != nil {
		return "", nil, b.fail(name, err)
	}
	return id, data[:size], nil
}
