package client

import (
	"slices"
	"strings"

	"hsync/internal/textual"
)

// Models is what a model may be called. Retired and Small hold the starts of ids.
type Models struct {
	Aliases []string `yaml:"aliases"`
	Retired []string `yaml:"retired"`
	Small   []string `yaml:"small"`
}

// Listing is the room, in characters, that the list of skills gets in every call.
type Listing struct {
	// Budget and SmallBudget hold at the usual Fraction, for a large context and a small one.
	Budget      int     `yaml:"budget"`
	SmallBudget int     `yaml:"smallBudget"`
	Fraction    float64 `yaml:"fraction"`
	// Builtins is what the client's own skills take, and Description the most that one skill gets.
	Builtins    int `yaml:"builtins"`
	Description int `yaml:"description"`
}

// Belief is a kind of setting that people expect and the client does not have.
type Belief struct {
	// Keys is a regular expression.
	Keys    string `yaml:"keys"`
	Instead string `yaml:"instead"`
	// Protects is set when the owner counts on it to keep the model from something.
	Protects bool `yaml:"protects"`
}

// HasTool reports whether some session of this client has a built-in tool of that name.
func (s *Schema) HasTool(name string) bool {
	return slices.Contains(s.Tools, name) || slices.Contains(s.OtherTools, name) || s.RenamedTools[name] != ""
}

// IsSmallModel reports whether a model is known to have the smaller context.
func (s *Schema) IsSmallModel(name string) bool {
	return textual.StartsWith(name, s.Models.Small...) && !strings.HasSuffix(name, "[1m]")
}
