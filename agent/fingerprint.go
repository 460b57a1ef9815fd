package agent

import (
	"cmp"
	"slices"

	"hsync/agent/internal/local"
	"hsync/snapshots"
)

// Fingerprint names this host's harness in portable form.
type Fingerprint struct {
	Tree  snapshots.ID `json:"tree"`
	Files int          `json:"files"`
	// Unknown lists the paths whose content is no part of the id.
	Unknown []UnknownPath `json:"unknown,omitempty"`
}

// UnknownPath is a path that could not be read, or may not travel.
type UnknownPath struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Fingerprint hashes the harness. Equal harnesses have equal ids on every host.
func (h *Host) Fingerprint() (Fingerprint, error) {
	rules, err := h.policy()
	if err != nil {
		return Fingerprint{}, err
	}
	summary, err := h.machine.Fingerprint(rules)
	return fingerprintOf(summary), err
}

func fingerprintOf(summary local.Fingerprint) Fingerprint {
	fingerprint := Fingerprint{Tree: summary.Tree, Files: summary.Files}
	for path, reason := range summary.Unknown {
		fingerprint.Unknown = append(fingerprint.Unknown, UnknownPath{Path: path, Reason: reason})
	}
	slices.SortFunc(fingerprint.Unknown, func(a, b UnknownPath) int { return cmp.Compare(a.Path, b.Path) })
	return fingerprint
}
