// Package state owns the state folder: where it lies, which harness it belongs to, and the name of every file and lock
// in it. It also keeps what all commands start from: the owner's choices, the policy, and the key and roster.
package state

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"hsync/agent/internal/clientenv"
	"hsync/agent/internal/wire"
	"hsync/checks/facts"
	"hsync/checks/policy"
	"hsync/checks/portable"
	"hsync/internal/realpath"
	"hsync/snapshots"
	"hsync/snapshots/store"
)

// Options are the owner's flags. Each may be empty.
type Options struct {
	ClaudeHome, ClaudeState, Project string
	// FromGit takes the state folder's harness whatever the shell's is. FromClient takes the one that the client loaded.
	FromGit, FromClient bool
	// Environ takes the place of the process's environment.
	Environ []string
}

// State is a state folder, and the harness that it belongs to.
type State struct {
	// Dir is the state folder, and Home the owner's home folder.
	Dir, Home string
	// HarnessDir is the user harness, and ClientState its .claude.json.
	HarnessDir, ClientState string
	// StandsIn is set when HarnessDir was named by hand, to be judged as if it were ~/.claude.
	StandsIn bool
	// Project is the workspace named for this run, which takes the place of the registered ones.
	Project string
	// Serving is set in the agent.
	Serving bool
	// Environ gives the environment as it is now. That of an agent follows the owner's login.
	Environ func() []string

	Policy  *Policy
	Member  *Member
	Objects *store.Store
	// AfterPolicy runs whenever the policy in force may have changed.
	AfterPolicy func(context.Context)

	// named is HSYNC_HOME, which is Dir unless it belongs to another harness.
	named  string
	getenv func(name string) string
}

// Open works out where everything lies. It creates nothing.
func Open(options Options) (*State, error) {
	s := &State{Project: absolute(options.Project), Environ: os.Environ, getenv: os.Getenv}
	if options.Environ != nil {
		s.Environ = func() []string { return slices.Clone(options.Environ) }
		s.getenv = func(name string) string { return valueIn(options.Environ, name) }
	}
	s.Home = s.getenv(homeVariable())
	if s.Home == "" {
		return nil, fmt.Errorf("cannot find the home folder: $%s is not defined", homeVariable())
	}
	s.named = absolute(stateDir(runtime.GOOS, s.Home, s.getenv))
	s.Policy, s.Member = &Policy{state: s}, &Member{state: s}
	s.AfterPolicy = func(context.Context) {}
	if err := s.locate(options); err != nil {
		return nil, err
	}
	if realpath.Within(s.Dir, s.HarnessDir) {
		return nil, fmt.Errorf("HSYNC_HOME (%s) is inside the harness, where the client deletes old files and a copier would spread this host's key: choose another folder", s.Dir)
	}
	if s.Project != "" {
		return s, RequireFolder("project folder", s.Project)
	}
	return s, nil
}

func homeVariable() string {
	if runtime.GOOS == "windows" {
		return "USERPROFILE"
	}
	return "HOME"
}

func valueIn(environ []string, name string) string {
	for _, entry := range slices.Backward(environ) {
		if value, found := strings.CutPrefix(entry, name+"="); found {
			return value
		}
	}
	return ""
}

// locate finds the harness, and then the state folder that is its own.
func (s *State) locate(options Options) error {
	config, err := readConfig(s.named)
	if err != nil {
		return err
	}
	owner := harnessOf(s.Home, s.named, config)
	moved, remembered := absolute(s.getenv("CLAUDE_CONFIG_DIR")), config.ClaudeHome
	switch {
	case options.FromGit && owner != "":
		moved, remembered = "", owner
	case options.FromClient && config.Moved:
		remembered = "" // A client that had loaded it would say so in CLAUDE_CONFIG_DIR.
	}
	s.HarnessDir = cmp.Or(absolute(options.ClaudeHome), moved, remembered, usualHarness(s.Home))
	if owner == "" || sameFolder(owner, s.HarnessDir) {
		s.useStateDir(s.named)
	} else {
		s.useStateDir(ownStateDir(profiles(s.Home, s.named), s.HarnessDir))
		config, err = s.Config()
	}
	s.placeHarness(options, config, moved)
	return err
}

func (s *State) useStateDir(dir string) {
	s.Dir = dir
	s.Objects = store.At(s.Path(StoreDir))
}

// placeHarness works out how the client sees the harness. moved is CLAUDE_CONFIG_DIR.
func (s *State) placeHarness(options Options, config Config, moved string) {
	usual := usualHarness(s.Home)
	s.StandsIn = s.HarnessDir != usual && s.HarnessDir != moved && (s.HarnessDir != config.ClaudeHome || !config.Moved)

	// CLAUDE_CONFIG_DIR moves the state file inside the folder, even when it names the usual one.
	s.ClientState = filepath.Join(s.HarnessDir, ".claude.json")
	if s.HarnessDir != moved && filepath.Base(s.HarnessDir) == ".claude" {
		s.ClientState = s.HarnessDir + ".json"
	}
	if s.HarnessDir != moved && sameFolder(s.HarnessDir, usual) {
		s.ClientState = usual + ".json"
	}
	if s.HarnessDir == config.ClaudeHome {
		s.ClientState = cmp.Or(config.ClaudeState, s.ClientState)
	}
	s.ClientState = cmp.Or(absolute(options.ClaudeState), s.ClientState)
}

// stateDir is the platform's folder for local state. On Windows that is not the roaming one, as the key must stay here.
func stateDir(goos, home string, getenv func(string) string) string {
	return cmp.Or(getenv("HSYNC_HOME"), usualStateDir(goos, home, getenv))
}

func usualStateDir(goos, home string, getenv func(string) string) string {
	switch goos {
	case "windows":
		return filepath.Join(cmp.Or(getenv("LOCALAPPDATA"), filepath.Join(home, "AppData", "Local")), "hsync")
	case "darwin":
		return filepath.Join(home, "Library", "Application Support", "hsync")
	}
	return filepath.Join(cmp.Or(getenv("XDG_STATE_HOME"), filepath.Join(home, ".local", "state")), "hsync")
}

// Whereabouts gives the variables with which another hsync, given the same flags, finds what this one found.
func (s *State) Whereabouts() []string {
	return []string{homeVariable() + "=" + s.Home, "HSYNC_HOME=" + s.Dir, "CLAUDE_CONFIG_DIR=" + absolute(s.getenv("CLAUDE_CONFIG_DIR"))}
}

// EnvironmentHash is equal for two processes of this host that would judge a harness alike.
func (s *State) EnvironmentHash() snapshots.ID {
	return wire.Hash([]any{Version(), s.Home, s.HarnessDir, s.ClientState, s.Project, s.StandsIn, clientenv.OfTerminal().Terminal})
}

// RequireHarness fails when there is no harness folder.
func (s *State) RequireHarness() error {
	if err := RequireFolder("harness folder", s.HarnessDir); err != nil {
		return fmt.Errorf("%w (name another with --claude-home)", err)
	}
	return nil
}

// RequireFolder says in plain words why dir cannot be listed.
func RequireFolder(what, dir string) error {
	stat, err := os.Stat(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("the %s %s does not exist", what, dir)
	case err == nil && !stat.IsDir():
		return fmt.Errorf("the %s %s is a file, not a folder", what, dir)
	case err == nil:
		_, err = os.ReadDir(dir)
	}
	if err != nil {
		return fmt.Errorf("the %s cannot be read: %w", what, err)
	}
	return nil
}

func absolute(path string) string {
	if path == "" {
		return ""
	}
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}

// Rules says what travels from this host, apart from the files that components reach.
func (s *State) Rules(rules *policy.Policy, project bool) portable.Rules {
	return portable.Rules{
		Home: s.Home, OS: facts.OS(runtime.GOOS), Project: project,
		Include: rules.Include, Ignore: rules.Ignore, NotSecret: rules.NotSecret, HostKeys: rules.HostKeys(), Shared: rules.Shared,
	}
}

// OwnRules is Rules for the harness that this host holds, which has only its part of the settings.
func (s *State) OwnRules(rules *policy.Policy) portable.Rules {
	return s.RulesOn(rules, s.Member.Name(), s.System())
}

// RulesOn is OwnRules as another host has them, apart from its home folder. A stock profile has no name.
func (s *State) RulesOn(rules *policy.Policy, host string, system facts.OS) portable.Rules {
	travels := s.Rules(rules, false)
	travels.Part = rules.PartOf(host, system, rules)
	return travels
}

// Recover finishes or rolls back a change that was cut short.
func (s *State) Recover() error {
	if _, err := os.Stat(s.Path(StoreDir)); os.IsNotExist(err) {
		return nil
	}
	if err := s.Objects.Usable(); err != nil {
		return err
	}
	return s.Objects.Recover()
}

// Keep stores objects that any peer may fetch.
func Keep(objects *store.Store, made [][]byte) error {
	batch := objects.Batch()
	for _, data := range made {
		batch.Put(data)
	}
	return batch.Commit()
}
