package main

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hsync/internal/durable"
)

// damages give what is left of a file, or nil for nothing.
var damages = map[string]func([]byte) []byte{
	"truncated": func(data []byte) []byte { return data[:len(data)/2] },
	"garbled":   func(data []byte) []byte { return bytes.Repeat([]byte{0xa5, 'x'}, len(data)/2) },
	"emptied":   func([]byte) []byte { return []byte{} },
	"deleted":   func([]byte) []byte { return nil },
	"one bit": func(data []byte) []byte {
		data = slices.Clone(data)
		data[len(data)*2/3] ^= 1
		return data
	},
}

// stateFiles lists the state folder, less the fleet's key and what holds nothing.
func (h *host) stateFiles() (names []string) {
	must(h.t, fs.WalkDir(os.DirFS(h.state()), ".", func(name string, entry fs.DirEntry, _ error) error {
		if entry.IsDir() && name == "fleet" {
			return fs.SkipDir
		}
		if !entry.IsDir() && !strings.HasSuffix(name, ".lock") && !strings.HasSuffix(name, ".tmp") {
			names = append(names, name)
		}
		return nil
	}))
	return names
}

// damage strikes a state file, and returns what puts it back.
func (h *host) damage(name string, strike func([]byte) []byte) (mend func()) {
	path := filepath.Join(h.state(), name)
	sound, err := os.ReadFile(path)
	if err != nil || len(sound) == 0 { // The agent has merged or replaced it.
		return func() {}
	}
	if left := strike(sound); left != nil {
		must(h.t, durable.WriteFile(path, left, 0o600))
	} else {
		h.loseState(name)
	}
	return func() { must(h.t, durable.WriteFile(path, sound, 0o600)) }
}

func (h *host) loseState(names ...string) {
	for _, name := range names {
		// The agent may still be writing there.
		eventually(h.t, name+" is gone", func() bool { return os.RemoveAll(filepath.Join(h.state(), name)) == nil })
	}
}

// The PC may send nothing and has a file of its own, and the Mac has one that belongs to it alone.
func TestDamagedStateIsNeverADeletionOrAPermission(t *testing.T) {
	t.Parallel()
	// Only the owner can mend these. Any other file is fetched or made again.
	remedies := map[string]string{"host.json": "hsync init", "store/format": "delete"}
	for kind, strike := range damages {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			mac, pc := pair(t, minimal.with(files{
				"rules/old.md": "Old.\n", "rules/kept.md": "Kept.\n", "settings.json": `{"model": "opus"}`,
				"hsync.toml": "[[only]]\nhost = \"mac\"\npaths = [\"rules/work.md\"]\n",
			}))
			mac.run(0, "host", "set", "pc", "--role", "receive-only")
			mac.write(files{"rules/work.md": "Work.\n"})
			pc.write(files{"rules/private.md": "Mine.\n"})
			mac.run(0, "sync", "--yes")
			mac.run(0, "archive", "rule/old", "--yes")
			pc.run(0, "sync", "--yes")
			onMac, onPC := contents(t, mac.path()), contents(t, pc.path())

			for _, victim := range []*host{pc, mac} {
				for _, name := range victim.stateFiles() {
					mend := victim.damage(name, strike)
					result := victim.try("sync", "--yes")
					result.line += " with " + name + " " + kind
					if remedy, byHand := remedies[name]; byHand {
						if result.exit != 0 {
							result.says(remedy)
						}
						mend()
					} else {
						result.exits(0)
					}
					mac.holds(onMac)
					pc.holds(onPC)
				}
			}
			mac.write(files{"rules/new.md": "New.\n"})
			pc.run(0, "sync", "--yes")
			pc.reads("rules/new.md", "New.\n")
			pc.run(0, "restore", "rule/old", "--yes")
			pc.reads("rules/old.md", "Old.\n")
		})
	}
}

func TestAHostWhoseRoleIsLostSendsNothing(t *testing.T) {
	t.Parallel()
	mac, pc := syncedPair(t, minimal)
	mac.run(0, "host", "set", "pc", "--role", "receive-only")
	pc.write(files{"rules/private.md": "Mine.\n"})
	pc.loseState("records", "record-index.cbor")
	pc.run(0, "sync", "--yes")

	// No host has a copy.
	mac.killAgent()
	pc.killAgent()
	mac.loseState("records")
	pc.loseState("records")
	mac.startAgent()
	pc.startAgent()
	for _, h := range []*host{mac, pc} {
		h.run(2, "sync", "--yes").says("role is in doubt", "hsync host set")
		h.run(1, "verify").says("role record")
	}
	mac.run(0, "host", "set", "pc", "--role", "receive-only")
	pc.run(0, "sync", "--yes")
	if mac.has("rules/private.md") {
		t.Error("a receive-only host sent a file")
	}
}

func TestALostPolicyIsNotTheDefaultOne(t *testing.T) {
	t.Parallel()
	for kind, strike := range damages {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			mac := newHost(t, "mac", minimal.with(files{"hsync.toml": "fail_on = \"medium\"\n"}))
			mac.run(0, "init", "--listen", "127.0.0.1:0")
			mac.damage("policy.cbor", strike)
			mac.run(2, "gate").says("policy in force", "--accept-policy")
			mac.run(0, "gate", "--accept-policy")
			mac.run(0, "gate")
		})
	}
}

func TestADamagedCopyIsNotSent(t *testing.T) {
	t.Parallel()
	mac, pc := syncedPair(t, minimal)
	mac.killAgent()
	mac.write(files{"rules/new.md": "Quokka.\n"})
	mac.run(0, "snapshot")
	struck := 0
	for _, name := range mac.stateFiles() {
		mac.damage(name, func(data []byte) []byte {
			struck += bytes.Count(data, []byte("Quokka"))
			return bytes.ReplaceAll(data, []byte("Quokka"), []byte("Wombat"))
		})
	}
	if struck == 0 {
		t.Fatal("the store has no plain copy to damage")
	}
	mac.run(0, "sync", "--yes")
	pc.reads("rules/new.md", "Quokka.\n")
}

func TestUndoDoesNotPassOverAChangeWhoseRecordIsDamaged(t *testing.T) {
	t.Parallel()
	mac := newHost(t, "mac", wellStocked)
	mac.run(0, "archive", "rule/style", "--yes")
	mac.run(0, "archive", "agent/scout", "--yes")
	for _, log := range []string{"store/applied", "store/history"} {
		mac.damage(log, func(data []byte) []byte { return append(data[:len(data)-8], "damaged\n"...) })
	}
	before := contents(t, mac.path())
	mac.run(1, "undo", "--yes").says("hsync undo ID")
	mac.holds(before)

	mac.run(0, "archive", "skill/notes", "--yes")
	mac.loseState("store/applied")
	mac.run(1, "undo", "--yes").says("hsync undo ID")
}
