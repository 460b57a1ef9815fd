// Package health is the note in which a running agent tells hooks how the fleet is, so that they need no network.
package health

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/gofrs/flock"

	"hsync/agent/internal/wire"
	"hsync/internal/durable"
)

// RenewEvery is how often an agent says that its note still holds. One that is suspended, or on a machine that has just
// woken, holds the lock and knows nothing, so a note also ages.
const RenewEvery, staleAfter = 6 * time.Second, 10 * time.Second

// Fleet is how the hosts last stood. With no Hosts it says nothing.
type Fleet struct {
	Hosts []Host `json:"hosts"`
	// Synced is set if any host has ever synced.
	Synced  bool   `json:"synced,omitempty"`
	Waiting []Wait `json:"waiting,omitempty"`
}

// Wait is as much of an entry of `hsync status` as a hook shows.
type Wait struct {
	Cause   wire.WaitCause `json:"cause"`
	Summary string         `json:"summary"`
	Next    string         `json:"next"`
}

// Host is how one host last stood.
type Host struct {
	Name     string `json:"name"`
	Optional bool   `json:"optional,omitempty"`
	InReach  bool   `json:"inReach"`
	// Current is set when what follows is from its latest digest.
	Current  bool `json:"current"`
	Failures int  `json:"failures,omitempty"`
	// Update says in a sentence what an update of its client broke.
	Update string `json:"update,omitempty"`
}

// Note is the path of the file.
type Note string

// Own is for the agent. The note counts for as long as it holds the lock, which ends with its process.
func (n Note) Own(ctx context.Context) (release func(), err error) {
	if err := os.Remove(string(n)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return durable.Lock(ctx, string(n)+".lock")
}

// Write replaces the note, or if it cannot, removes it.
func (n Note) Write(fleet Fleet) error {
	data, _ := json.Marshal(fleet)
	err := durable.WriteFile(string(n), data, 0o600)
	if err != nil {
		_ = os.Remove(string(n))
	}
	return err
}

// Renew says that the note still holds.
func (n Note) Renew() {
	now := time.Now()
	_ = os.Chtimes(string(n), now, now) // Failing that, it goes stale.
}

// Read gives nothing unless an agent is running.
func (n Note) Read() (fleet Fleet) {
	if info, err := os.Stat(string(n)); err != nil || time.Since(info.ModTime()).Abs() > staleAfter {
		return Fleet{}
	}
	// Readers share the lock, so one cannot take another for the agent.
	lock := flock.New(string(n)+".lock", flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	_ = lock.Close()
	data, unread := os.ReadFile(string(n))
	if free || err != nil || unread != nil || json.Unmarshal(data, &fleet) != nil {
		return Fleet{}
	}
	return fleet
}
