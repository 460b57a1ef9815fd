package repocheck

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"hsync/agent/gate"
	"hsync/agent/internal/gitsource"
	"hsync/agent/internal/wire"
	"hsync/internal/charset"
	"hsync/internal/durable"
	"hsync/internal/lists"
	"hsync/transport"
)

// Where a repository keeps the public roster and the receipt, from its root.
const (
	RosterFile  = ".hsync/roster.json"
	ReceiptFile = ".hsync/receipt"
)

// publicRoster is the roster as it is committed.
type publicRoster struct {
	Format int `json:"format"`
	// Hosts is for whoever reviews a change to the file. It must say the same as Entries.
	Hosts []PublicHost `json:"hosts"`
	// Entries are the signed joins, renames and removals, which hold names, public keys and times.
	Entries []byte `json:"entries"`
}

// PublicHost is a member of the fleet.
type PublicHost struct {
	Name     string           `json:"name"`
	ID       transport.HostID `json:"id"`
	Optional bool             `json:"optional,omitempty"`
}

// Written is a file for the owner to commit.
type Written struct {
	Path  string       `json:"path"`
	Hosts []PublicHost `json:"hosts"`
}

func publicHosts(roster transport.Roster) []PublicHost {
	return lists.Map(roster.Hosts(), func(h transport.Host) PublicHost { return PublicHost{h.Name, h.ID, h.Optional} })
}

// WriteRoster writes this host's roster into the repository that holds a folder.
func WriteRoster(ctx context.Context, g *gate.Gate, folder string) (Written, error) {
	if err := g.State.Member.Require(); err != nil {
		return Written{}, err
	}
	repo, err := gitsource.Open(ctx, folder)
	if err != nil {
		return Written{}, err
	}
	roster := g.State.Member.Roster()
	data, err := json.MarshalIndent(publicRoster{wire.Format, publicHosts(roster), wire.Encode(roster)}, "", "  ")
	if err != nil {
		return Written{}, err
	}
	return Written{RosterFile, publicHosts(roster)}, writeInto(repo, RosterFile, append(data, '\n'))
}

// writeInto follows no link out of the work tree, whose files may be a stranger's.
func writeInto(repo *gitsource.Repo, name string, data []byte) error {
	if repo.Top() == "" {
		return errors.New("this repository has no work tree")
	}
	file := filepath.Join(repo.Top(), filepath.FromSlash(name))
	for _, part := range []string{filepath.Dir(file), file} {
		if info, err := os.Lstat(part); err == nil && !info.IsDir() && !info.Mode().IsRegular() {
			return fmt.Errorf("%s is a link: remove it first", part)
		}
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	return durable.WriteFile(file, data, 0o644)
}

func parseRoster(data []byte) (roster transport.Roster, err error) {
	var public publicRoster
	if err := json.Unmarshal(charset.Decode(data), &public); err != nil {
		return roster, errors.New("it is damaged, or not a roster")
	}
	if err := wire.Readable("it", public.Format); err != nil {
		return roster, err
	}
	if err := wire.Decode(public.Entries, &roster); err != nil {
		return roster, fmt.Errorf("its entries do not stand: %w", err)
	}
	if len(public.Hosts) == 0 || !slices.Equal(public.Hosts, publicHosts(roster)) {
		return roster, errors.New("its hosts are not those of its signed entries")
	}
	return roster, nil
}
