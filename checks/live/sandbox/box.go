// Package sandbox runs a harness's own code away from the owner's files, secrets and network.
//
// Open a Box, Run commands in it and Close it. Confinement says how much this system let it enforce, and a Sentinel
// finds the writes that got through. A program that opens a Box calls Init first, because the sandbox's inside half
// is that same program, started again.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"hsync/checks/facts"
	"hsync/internal/lists"
	"hsync/internal/realpath"
)

const (
	// probeVariable marks every process of a run. Its value is the file in which shims note their calls.
	probeVariable = "HSYNC_PROBE"
	// ownFolder is what a Box keeps for itself in Options.Dir.
	ownFolder = ".hsync-sandbox"
)

var errClosed = errors.New("the sandbox is closed")
var errUndying = errors.New("a process in the sandbox would not end")

// Init is the first call of main and of TestMain. If this process was started as the sandbox's inside half or as a
// shim, Init does that job and exits.
func Init() { takeRole() }

// Inside reports whether this process was started within a probe.
func Inside() bool { return os.Getenv(probeVariable) != "" || underWarden() }

// Options describes a Box. Paths are absolute.
type Options struct {
	// Dir is the throwaway folder, which the caller makes and removes. Only it and /tmp may be written.
	Dir string
	// RealHome has its secrets hidden, while the interpreters installed in it still work.
	RealHome string
	// Hide names further files and folders that must not be readable.
	Hide []string
	// Redirect maps a real folder to the folder inside Dir that appears in its place, if Confinement.Redirects holds.
	// The real folder is then out of reach, also for links that point into it.
	Redirect map[string]string
	// Env is the real environment, which Box.Env filters.
	Env []string
	// Sentinel is the one whose id the commands are given, if any.
	Sentinel *Sentinel
	// ReadsTemp shows the real /tmp, read-only, where it would be private. It is for a program that may be installed there.
	ReadsTemp bool
	// unconfined asks the system for no confinement. HSYNC_SANDBOX=off does the same.
	unconfined bool

	// maxLandlock and noNamespaces let tests model older and stricter kernels.
	maxLandlock  int
	noNamespaces bool
}

// A Box is one confined place. Its commands share files and may run side by side.
type Box struct {
	options     Options
	own         string
	env         []string
	engine      *engine
	confinement Confinement

	mu     sync.Mutex
	closed bool
	runs   int
}

// Open makes a Box with the best confinement that works here, which may be none. ctx bounds only the opening.
func Open(ctx context.Context, options Options) (*Box, error) {
	if !filepath.IsAbs(options.Dir) {
		return nil, fmt.Errorf("the sandbox's folder %q is not an absolute path", options.Dir)
	}
	for from, to := range options.Redirect {
		if !realpath.Within(realpath.OrClean(to), realpath.OrClean(options.Dir)) {
			return nil, fmt.Errorf("%s cannot stand in for %s: it is outside the sandbox's folder", to, from)
		}
	}
	host := environment{facts.OS(runtime.GOOS), options.Env}
	options.unconfined = options.unconfined || os.Getenv("HSYNC_SANDBOX") == "off" || host.get("HSYNC_SANDBOX") == "off"
	b := &Box{options: options, own: filepath.Join(options.Dir, ownFolder)}
	if err := b.furnish(host); err != nil {
		return nil, fmt.Errorf("preparing the sandbox: %w", err)
	}
	var err error
	if b.engine, b.confinement, err = openEngine(ctx, options, b.calls()); err != nil {
		return nil, fmt.Errorf("starting the sandbox: %w", err)
	}
	return b, nil
}

func (b *Box) calls() string { return filepath.Join(b.own, "calls") }

func (b *Box) furnish(host environment) error {
	if err := os.RemoveAll(b.own); err != nil {
		return err
	}
	shims := filepath.Join(b.own, shimFolder)
	for _, dir := range []string{b.own, b.calls(), shims, filepath.Join(b.own, "tmp")} {
		if err := os.Mkdir(dir, 0o700); err != nil {
			return err
		}
	}
	if host.system == "windows" {
		if err := standInAppData(host, b.own); err != nil {
			return err
		}
	}
	b.env = host.filter(b.options.RealHome, b.own)
	return writeShims(shims, installedShims(host))
}

// Env returns the allowlisted environment, with the shims first on PATH and Placeholder for each secret. The caller
// adds HOME and the client's variables.
func (b *Box) Env() []string { return slices.Clone(b.env) }

// Confinement says what is in force.
func (b *Box) Confinement() Confinement { return b.confinement }

// Close ends every process still alive. Where /tmp is shared, it removes the new files there that hold the id of
// Options.Sentinel.
func (b *Box) Close() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed {
		return nil
	}
	b.closed = true
	err := b.engine.close()
	if sentinel := b.options.Sentinel; sentinel != nil && !b.confinement.Redirects {
		sentinel.tidy(sharedTemp(), append(b.options.protected(), b.options.Dir))
	}
	return err
}

// Confinement is what a Box enforces, as tried from inside it when it opened.
type Confinement struct {
	// Files holds if real files cannot be written, /tmp aside, and secrets cannot be read.
	Files bool `json:"files"`
	// Network holds if no TCP connection leaves the Box.
	Network bool `json:"network"`
	// Processes holds if the system itself ends every process with the Box. Otherwise hsync looks for them.
	Processes bool `json:"processes"`
	// Redirects holds if Options.Redirect took effect and /tmp is private.
	Redirects bool `json:"redirects"`
	// Names lists the mechanisms.
	Names []string `json:"names,omitempty"`
	// Gaps lists what those mechanisms let through although Files or Network holds.
	Gaps []string `json:"gaps,omitempty"`
}

func (c Confinement) String() string {
	var held, open []string
	for _, part := range []struct {
		name string
		held bool
	}{{"files", c.Files}, {"network", c.Network}, {"processes", c.Processes}} {
		if part.held {
			held = append(held, part.name)
		} else {
			open = append(open, part.name)
		}
	}
	if len(held) == 0 {
		return "unconfined"
	}
	text := strings.Join(held, ", ") + " confined by " + strings.Join(c.Names, " and ")
	if open = append(open, c.Gaps...); len(open) > 0 {
		text += "; not " + strings.Join(open, ", ")
	}
	return text
}

// secretPlaces are where programs keep credentials, relative to the home.
const secretPlaces = `.ssh .aws .azure .gnupg .kube .docker .oci .netrc .authinfo .git-credentials .npmrc .pypirc .pgpass
	.my.cnf .vault-token .password-store .env .secrets .bash_history .zsh_history .mozilla .1password
	.cargo/credentials .cargo/credentials.toml .gem/credentials .m2/settings.xml .terraform.d/credentials.tfrc.json
	.config/gh .config/hub .config/glab-cli .config/gcloud .config/op .config/rclone .config/sops .config/git/credentials
	.config/github-copilot .config/google-chrome .config/chromium .local/share/keyrings .cache/huggingface/token
	.codex/auth.json .claude.json .claude.json.backup .claude/.credentials.json .claude/.env .claude/secrets .claude/backups
	Library/Keychains Library/Cookies`

// SecretPlaces lists them.
func SecretPlaces() []string { return strings.Fields(secretPlaces) }

// HoldsSecrets reports whether a path, given from the home with forward slashes, is or lies in a place that a Box hides.
func HoldsSecrets(name string) bool {
	return slices.ContainsFunc(SecretPlaces(), func(place string) bool { return realpath.InFolder(strings.ToLower(name), strings.ToLower(place)) })
}

// hidden lists the real paths that must not be read, as far as they exist.
func (o Options) hidden() []string {
	paths := slices.Clone(o.Hide)
	if o.RealHome != "" {
		for _, name := range SecretPlaces() {
			paths = append(paths, filepath.Join(o.RealHome, name))
		}
	}
	for folder := range o.Redirect {
		paths = append(paths, filepath.Join(folder, ".credentials.json"))
	}
	return existing(paths)
}

// protected lists the real places that stay unwritten even if they lie in /tmp.
func (o Options) protected() []string {
	return existing(slices.Concat([]string{o.RealHome}, o.Hide, slices.Collect(maps.Keys(o.Redirect))))
}

// existing resolves the links in paths and drops those that lead nowhere. Parents come before their children.
func existing(paths []string) []string {
	var found []string
	for _, path := range paths {
		if resolved, err := realpath.Of(path); err == nil && filepath.IsAbs(resolved) {
			found = append(found, resolved)
		}
	}
	return lists.Distinct(found)
}

func withinAny(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return realpath.Within(path, dir) })
}

func holdsAny(dir string, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return realpath.Within(path, dir) })
}

// sharedTemp is where a script's literal /tmp leads. Git Bash maps it to the user's temporary folder.
func sharedTemp() string {
	if runtime.GOOS == "windows" {
		return realpath.OrClean(os.TempDir())
	}
	return realpath.OrClean("/tmp")
}

// MkdirTemp makes the folder of a run, and deletes those of runs that were killed. No run lasts a day.
func MkdirTemp(parent, prefix string) (string, error) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > 24*time.Hour {
			os.RemoveAll(filepath.Join(parent, entry.Name()))
		}
	}
	return os.MkdirTemp(parent, prefix)
}
