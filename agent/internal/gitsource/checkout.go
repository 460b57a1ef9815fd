package gitsource

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// checkout gives a file's bytes as git would write them. Most are the blob
// itself; git converts the rest in a scratch folder, by the revision's own
// .gitattributes and not by this host's core.autocrlf.
type checkout struct {
	tree    tree
	command func(args ...string) *exec.Cmd

	mu        sync.Mutex
	scratch   string
	converts  map[string]bool   // by the id of a .gitattributes file
	converted map[string]string // scratch file by repository path; "" if the blob will do
}

func (r *Repo) checkout(ctx context.Context, t tree) *checkout {
	return &checkout{
		tree:      t,
		command:   func(args ...string) *exec.Cmd { return r.command(ctx, args...) },
		converts:  map[string]bool{},
		converted: map[string]string{},
	}
}

func (c *checkout) close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return os.RemoveAll(c.scratch)
}

func (c *checkout) size(n *node) (int64, error) {
	file, err := c.file(n)
	if err != nil {
		return 0, err
	}
	if file == "" {
		return c.tree.size(n.id)
	}
	info, err := os.Stat(file)
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

func (c *checkout) read(n *node) ([]byte, error) {
	file, err := c.file(n)
	if err != nil {
		return nil, err
	}
	if file == "" {
		return c.tree.blob(n.id)
	}
	if info, err := os.Stat(file); err == nil && info.Size() > maxFileSize {
		return nil, errTooLarge
	}
	return os.ReadFile(file)
}

func (c *checkout) file(n *node) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	err := c.convert([]*node{n})
	return c.converted[n.path], err
}

// rules returns the ids of the .gitattributes files that may change a file's bytes.
func (c *checkout) rules(n *node) ([]string, error) {
	found, err := c.tree.governing(n.path, ".gitattributes")
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, e := range found {
		if _, known := c.converts[e.id]; !known {
			data, err := c.tree.blob(e.id)
			if err != nil {
				return nil, err
			}
			c.converts[e.id] = slices.ContainsFunc([]string{"eol=crlf", "filter=", "working-tree-encoding="},
				func(attribute string) bool { return bytes.Contains(data, []byte(attribute)) })
		}
		if c.converts[e.id] {
			ids = append(ids, e.id)
		}
	}
	slices.Sort(ids)
	return ids, nil
}

func (c *checkout) needsGit(n *node) (bool, error) {
	if _, done := c.converted[n.path]; done || !n.isFile() {
		return false, nil
	}
	rules, err := c.rules(n)
	if err != nil || len(rules) == 0 {
		return false, err
	}
	size, err := c.tree.size(n.id)
	return size <= maxFileSize, err
}

// convert has git write those of the files that need it, in one run.
func (c *checkout) convert(nodes []*node) error {
	var paths []string
	for _, n := range nodes {
		needed, err := c.needsGit(n)
		if err != nil {
			return err
		}
		if needed {
			paths = append(paths, n.path)
		}
	}
	if len(paths) == 0 {
		return nil
	}
	if err := c.prepare(); err != nil {
		return err
	}
	out, err := c.git(paths, "checkout-index", "--temp", "-z", "--stdin")
	for _, line := range splitNUL(out) {
		file, name, _ := strings.Cut(line, "\t")
		c.converted[name] = filepath.Join(c.scratch, file)
	}
	return err
}

func (c *checkout) prepare() (err error) {
	if c.scratch != "" {
		return nil
	}
	if c.scratch, err = os.MkdirTemp("", "hsync-checkout-"); err != nil {
		return err
	}
	if _, err = c.git(nil, "read-tree", c.tree.root.id); err != nil {
		err, c.scratch = errors.Join(err, os.RemoveAll(c.scratch)), ""
	}
	return err
}

func (c *checkout) git(paths []string, args ...string) (string, error) {
	cmd := c.command(append([]string{"-c", "core.autocrlf=false", "-c", "core.eol=lf"}, args...)...)
	return output(inScratch(cmd, c.scratch, paths))
}

// inScratch gives cmd a work tree and an index of its own, and paths as input.
func inScratch(cmd *exec.Cmd, dir string, paths []string) *exec.Cmd {
	cmd.Args = slices.Insert(cmd.Args, 1, "-c", "core.hooksPath="+filepath.Join(dir, ".git"),
		"-c", "core.fsmonitor=", "-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false")
	cmd.Dir = dir
	cmd.Env = append(cmd.Env, "GIT_WORK_TREE="+dir, "GIT_INDEX_FILE="+filepath.Join(dir, ".hsync-index"))
	cmd.Stdin = strings.NewReader(strings.Join(paths, "\x00") + "\x00")
	return cmd
}
