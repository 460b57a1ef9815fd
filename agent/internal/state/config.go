package state

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"runtime"

	"hsync/agent/internal/clientenv"
	"hsync/agent/internal/wire"
	"hsync/checks/facts"
	"hsync/internal/durable"
)

// Config is what the owner chose for this host.
type Config struct {
	Format int `json:"format"`
	// Simulate makes the host judge as a stock profile.
	Simulate facts.OS `json:"simulate,omitempty"`
	NoLive   bool     `json:"noLive,omitempty"`
	Projects []string `json:"projects,omitempty"`
	// Transcripts lists other folders that hold some.
	Transcripts []string `json:"transcripts,omitempty"`
	// ClaudeHome and ClaudeState are kept for agents and git hooks, which start without the owner's flags and variables.
	ClaudeHome  string `json:"claudeHome,omitempty"`
	ClaudeState string `json:"claudeState,omitempty"`
	// Moved is set when ClaudeHome came from CLAUDE_CONFIG_DIR.
	Moved bool `json:"moved,omitempty"`
	// Harness is nil until something is kept about one.
	Harness *Binding `json:"harness,omitempty"`
	// Environment stands in for the terminal's, for an agent that is started without one.
	Environment clientenv.Record `json:"environment,omitzero"`
	// Guards is the key of the guards that were last accepted, by which the loss of their record shows.
	Guards string `json:"guards,omitempty"`
	// Salt keeps the hash of the local layer from giving a secret away.
	Salt string `json:"salt,omitempty"`
	// Mailbox is zero while none is set.
	Mailbox Mailbox `json:"mailbox,omitzero"`
}

// Mailbox is where hosts that are apart leave each other letters.
type Mailbox struct {
	// Place is a folder, or with Git a repository.
	Place string `json:"place"`
	Git   bool   `json:"git,omitempty"`
}

// Config reads the file anew each time, so that a running agent follows the commands.
func (s *State) Config() (Config, error) { return readConfig(s.Dir) }

func readConfig(stateDir string) (Config, error) {
	var config Config
	path := ConfigFile.In(stateDir)
	data, err := durable.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return config, nil
	}
	if err != nil {
		return config, fmt.Errorf("cannot read %s: %w", path, err)
	}
	if err = json.Unmarshal(data, &config); err == nil && config.Format < 1 {
		err = errors.New("it names no format")
	}
	if err != nil {
		err = fmt.Errorf("cannot read %s (%w): mend it, or delete it and run `hsync init` with the flags that this host was set up with", path, err)
	}
	return config, cmp.Or(wire.Readable(path, config.Format), err)
}

// Configure changes the saved choices.
func (s *State) Configure(change func(*Config)) error {
	config, err := s.Config()
	if err != nil {
		return err
	}
	config.Format = wire.Format
	if config.Salt == "" {
		config.Salt = rand.Text()
	}
	change(&config)
	data, err := json.MarshalIndent(config, "", "  ")
	if err != nil {
		return err
	}
	return durable.WriteFile(s.Path(ConfigFile), append(data, '\n'), 0o600)
}

// RememberHarness makes the harness of this run the one that later runs use. It also records the environment, unless
// a service has its own.
func (s *State) RememberHarness(config *Config) {
	config.ClaudeHome, config.ClaudeState, config.Moved = s.HarnessDir, s.ClientState, !s.StandsIn
	config.Harness = new(s.binding())
	if config.Environment.Login == nil {
		config.Environment = clientenv.OfTerminal()
	}
	// The usual place follows the home folder, which has another name on a machine that replaces this one.
	if s.HarnessDir == usualHarness(s.Home) && s.ClientState == s.HarnessDir+".json" {
		config.ClaudeHome, config.ClaudeState, config.Moved = "", "", false
	}
}

// System is the one that this host runs or simulates.
func (s *State) System() facts.OS {
	config, _ := s.Config() // Whatever judges or syncs says that it cannot be read.
	return cmp.Or(config.Simulate, facts.OS(runtime.GOOS))
}
