package waiting

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"hsync/agent/internal/wire"
	"hsync/checks"
	"hsync/checks/facts"
	"hsync/checks/policy"
	"hsync/diffing/reconcile"
	"hsync/snapshots"
)

// friday is the day of these tests.
var friday = time.Date(2026, time.March, 13, 9, 0, 0, 0, time.UTC)

// scene is three hosts that are awake and have just synced.
type scene struct {
	Fleet
	mac, box, pc *Host
	contents     map[snapshots.ID][]byte
}

type files map[string]string

func newScene() *scene {
	s := &scene{contents: map[snapshots.ID][]byte{}}
	s.Policy, _ = policy.Parse(nil)
	s.Now = friday
	s.Get = func(id snapshots.ID) ([]byte, error) {
		if data, found := s.contents[id]; found {
			return data, nil
		}
		return nil, errors.New("not here")
	}
	s.Hosts = []Host{{Name: "mac", OS: facts.Darwin}, {Name: "box", OS: facts.Linux}, {Name: "pc", OS: facts.Windows}}
	s.mac, s.box, s.pc = &s.Hosts[0], &s.Hosts[1], &s.Hosts[2]
	s.write(s.mac, files{"CLAUDE.md": "one", "skills/notes/SKILL.md": "notes", "settings.json": `{"model": "opus"}`})
	s.sync(s.mac, s.box, s.pc)
	return s
}

func (s *scene) entry(text string) snapshots.Entry {
	if text == "" {
		return snapshots.Entry{}
	}
	id := snapshots.Sum([]byte(text))
	s.contents[id] = []byte(text)
	return snapshots.Entry{ID: id}
}

// write removes a file that has no text.
func (s *scene) write(h *Host, changed files) {
	for path, text := range changed {
		h.Tree = h.Tree.With(path, s.entry(text))
	}
}

// sync gives some hosts the files of the first.
func (s *scene) sync(hosts ...*Host) {
	tree, round := hosts[0].Tree, hosts[0].Round+1
	for _, h := range hosts {
		h.Tree, h.Base, h.Round = tree, tree, round
		h.Synced, h.Reported, h.Awake = true, true, true
	}
}

func (s *scene) sleep(h *Host) { h.Awake, h.Seen = false, friday.AddDate(0, 0, -3) }

func (s *scene) rule(text string) {
	rules, err := policy.Parse([]byte(text))
	if err != nil {
		panic(err)
	}
	s.Policy, s.Travels.Ignore, s.Travels.HostKeys = rules, rules.Ignore, rules.HostKeys()
}

const withHook = `{"model": "opus", "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "ding"}]}]}}`

// holdDing is a hook that the last sync held back on the Mac.
func (s *scene) holdDing() {
	s.write(s.mac, files{"hooks/ding.sh": "osascript", "settings.json": withHook})
	s.Left = []wire.Wait{{
		Cause: wire.Breaks, What: "hook/ding", Hosts: []string{"pc"}, Why: "osascript is not on Windows.", Next: "Mend it.",
		Paths: []string{"hooks/ding.sh"}, Settings: []string{"hooks.Stop[]"}, Versions: []snapshots.ID{{}, s.entry("osascript").ID, s.entry(withHook).ID},
	}}
}

// lackToken is a value that stayed on the Mac and the box.
func (s *scene) lackToken() {
	const masked = `{"model": "opus", "env": {"TOKEN": "{{hsync:secret}}"}}`
	s.write(s.mac, files{"settings.json": masked})
	s.sync(s.mac, s.box, s.pc)
	s.write(s.pc, files{"settings.json": `{"model": "opus"}`})
	s.pc.Marks = map[string]reconcile.Mark{"settings.json": {Base: s.entry(masked), Wrote: s.entry(masked), Seen: s.pc.Tree.Get("settings.json")}}
	s.pc.Lacking = []string{"env.TOKEN"}
}

func TestWhatWaits(t *testing.T) {
	const ding, token = "hook/ding held by pc: osascript is not on Windows", "pc lacks the value of env.TOKEN"
	for name, c := range map[string]struct {
		happens func(s *scene)
		want    []string
	}{
		"nothing":                       {func(*scene) {}, nil},
		"a sleeper that has everything": {func(s *scene) { s.sleep(s.pc) }, nil},
		"files count by component and settings by key": {func(s *scene) {
			s.write(s.mac, files{"skills/new/SKILL.md": "a", "skills/new/b.md": "b", "settings.json": `{"model": "haiku", "permissions": {"allow": ["a", "b"]}}`})
		}, []string{"3 changes waiting for box and pc [model permissions.allow skill/new]"}},
		"a deletion goes from the host that made it": {func(s *scene) { s.write(s.box, files{"CLAUDE.md": ""}) },
			[]string{"1 change waiting for mac and pc [CLAUDE.md]"}},
		"each lacks the other's edit of one file": {func(s *scene) {
			s.write(s.mac, files{"CLAUDE.md": "two"})
			s.write(s.pc, files{"CLAUDE.md": "three"})
		}, []string{"1 change waiting for mac, box and pc [CLAUDE.md]"}},
		"a sleeper's old files are no edits": {func(s *scene) {
			s.sleep(s.pc)
			s.write(s.mac, files{"CLAUDE.md": "two", "skills/notes/SKILL.md": "", "settings.json": `{}`})
			s.sync(s.mac, s.box)
		}, []string{"3 changes waiting for pc, last seen Tuesday [CLAUDE.md model skill/notes]"}},
		"an edit on a sleeper": {func(s *scene) {
			s.write(s.pc, files{"CLAUDE.md": "two"})
			s.sleep(s.pc)
		}, []string{"1 change waiting for mac and box on pc, last seen Tuesday [CLAUDE.md]"}},
		"a host that missed a sync and edited meanwhile": {func(s *scene) {
			s.write(s.mac, files{"settings.json": `{"model": "haiku"}`})
			s.sync(s.mac, s.box)
			s.write(s.pc, files{"settings.json": `{"model": "opus", "language": "french"}`})
		}, []string{"1 change waiting for mac and box [language]", "1 change waiting for pc [model]"}},
		"a sync that is not at hand is a later one": {func(s *scene) {
			s.write(s.box, files{"CLAUDE.md": "two"})
			s.sync(s.box, s.pc)
			s.box.Base, s.box.Round, s.pc.Base, s.pc.Round = snapshots.Tree{}, 0, snapshots.Tree{}, 0
		}, []string{"1 change waiting for mac [CLAUDE.md]"}},
		"a new host deletes nothing": {func(s *scene) {
			*s.pc = Host{Name: "pc", Awake: true, Reported: true, Tree: snapshots.TreeOf(nil)}
		}, []string{"3 changes waiting for pc [CLAUDE.md model skill/notes]"}},
		"a host never heard from": {func(s *scene) { *s.pc = Host{Name: "pc"} }, []string{"no word of what pc has: it has never reported"}},
		"settings that cannot be read still differ": {func(s *scene) {
			s.pc.Tree = s.pc.Tree.With("settings.json", snapshots.Entry{ID: snapshots.Sum([]byte("lost"))})
		}, []string{"1 change waiting for mac and box [settings.json]"}},

		"a receive-only host keeps its edits and gets the rest": {func(s *scene) {
			s.pc.Role = reconcile.ReceiveOnly
			s.write(s.pc, files{"rules/own.md": "own"})
			s.write(s.mac, files{"CLAUDE.md": "two"})
		}, []string{"1 change waiting for box and pc [CLAUDE.md]"}},
		"a send-only host's old file is no edit": {func(s *scene) {
			s.write(s.mac, files{"CLAUDE.md": "two"})
			s.sync(s.mac, s.box, s.pc)
			s.write(s.pc, files{"CLAUDE.md": "one", "rules/new.md": "new"})
			s.pc.Role, s.pc.Marks = reconcile.SendOnly, map[string]reconcile.Mark{"CLAUDE.md": {Base: s.entry("one")}}
		}, []string{"1 change waiting for mac and box [rule/new]"}},
		"what is for some hosts, for each its own, or ignored": {func(s *scene) {
			s.rule("[files]\nignore = [\"skills/draft/\"]\n[[only]]\nos = \"macos\"\npaths = [\"rules/mac.md\"]\n[[only]]\nhost = \"mac\"\nkeys = [\"model\"]\n")
			s.write(s.mac, files{"rules/mac.md": "mac", "skills/draft/SKILL.md": "draft", "settings.json": `{}`})
		}, nil},
		"a key in which one host has no say": {func(s *scene) {
			s.pc.Concerning = func([]byte) []byte { return nil }
			s.write(s.pc, files{"settings.json": `{}`})
			s.write(s.mac, files{"settings.json": `{"model": "haiku"}`})
		}, []string{"1 change waiting for box [model]"}},
		"the execute bit is nothing to Windows": {func(s *scene) {
			s.mac.Tree = s.mac.Tree.With("CLAUDE.md", snapshots.Entry{ID: s.entry("one").ID, Exec: true})
			s.pc.Tree = s.pc.Tree.With("skills/notes/SKILL.md", snapshots.Entry{ID: s.entry("notes").ID, Exec: true})
		}, []string{"1 change waiting for box [CLAUDE.md]"}},
		"a file that nothing runs on one host is not deleted": {func(s *scene) {
			s.write(s.mac, files{"servers/db.js": "db"})
			s.sync(s.mac, s.box, s.pc)
			s.write(s.pc, files{"servers/db.js": ""})
		}, nil},
		"a waived difference": {func(s *scene) {
			s.write(s.mac, files{"skills/notes/more.md": "more"})
			s.Accepted = map[string]bool{"skills/notes": true}
		}, nil},

		"a lacking value is no deletion": {(*scene).lackToken, []string{token}},
		"an edit beside a lacking value": {func(s *scene) {
			s.lackToken()
			s.write(s.pc, files{"settings.json": `{"model": "haiku"}`})
		}, []string{token, "1 change waiting for mac and box [model]"}},
		"a secret, and a link to nothing": {func(s *scene) {
			s.mac.Tree = s.mac.Tree.Update(map[string]snapshots.Entry{"hooks/leak.sh": {Unknown: "withheld"}, "rules/gone.md": {Unknown: "dangling"}})
			s.mac.Results = []checks.Result{{ID: "secret.in-file", Path: "hooks/leak.sh"}}
		}, []string{"hooks/leak.sh held: it holds a secret on mac"}},
		"a link to nothing in a file's place": {func(s *scene) { s.pc.Tree = s.pc.Tree.With("CLAUDE.md", snapshots.Entry{Unknown: "dangling"}) },
			[]string{"CLAUDE.md held: it is no file on pc"}},
		"conflict markers": {func(s *scene) {
			s.write(s.mac, files{"CLAUDE.md": "both sides"})
			s.mac.Results = []checks.Result{{ID: "file.conflict-markers", Path: "CLAUDE.md"}}
		}, []string{"CLAUDE.md held: it has conflict markers on mac"}},
		"settings that do not parse": {func(s *scene) {
			s.pc.Tree = s.pc.Tree.With("settings.json", snapshots.Entry{Unknown: "withheld"})
			s.pc.Results = []checks.Result{{ID: "settings.syntax", Path: "settings.json"}}
		}, []string{"settings.json held: it does not parse on pc"}},

		"what is held is not counted again": {func(s *scene) {
			s.holdDing()
			s.write(s.mac, files{"CLAUDE.md": "two"})
		}, []string{ding, "1 change waiting for box and pc [CLAUDE.md]"}},
		"a held file is edited": {func(s *scene) {
			s.holdDing()
			s.write(s.mac, files{"hooks/ding.sh": "printf"})
		}, []string{"2 changes waiting for box and pc [hooks.Stop hooks/ding.sh]"}},
		"a held setting is edited": {func(s *scene) {
			s.holdDing()
			s.write(s.mac, files{"settings.json": strings.Replace(withHook, `"ding"`, `"ding --quiet"`, 1)})
		}, []string{"2 changes waiting for box and pc [hooks.Stop hooks/ding.sh]"}},
		"other settings are edited beside a held one": {func(s *scene) {
			s.holdDing()
			s.write(s.mac, files{"settings.json": strings.NewReplacer("opus", "haiku", `"ding"}`, `"ding"}, {"command": "log"}`).Replace(withHook)})
		}, []string{ding, "2 changes waiting for box and pc [hooks.Stop model]"}},
		"a held change is taken back": {func(s *scene) {
			s.holdDing()
			s.mac.Tree = s.mac.Base
		}, nil},
		"a held change landed while this host slept": {func(s *scene) {
			s.holdDing()
			s.sync(s.mac, s.pc)
		}, []string{"2 changes waiting for box [hooks.Stop hooks/ding.sh]"}},
		"a change that is held from one host alone": {func(s *scene) {
			s.holdDing()
			s.sync(s.mac, s.box)
		}, []string{ding}},
		"a damaged host stands aside": {func(s *scene) {
			s.write(s.pc, files{"settings.json": ""})
			s.write(s.mac, files{"CLAUDE.md": "two"})
			s.Left = []wire.Wait{{Cause: wire.Damaged, What: everything, Hosts: []string{"pc"}, Why: "it lost its settings"}}
		}, []string{"sync with pc held: it lost its settings", "1 change waiting for box [CLAUDE.md]"}},
		"the damage is undone, and the host edited": {func(s *scene) {
			s.write(s.pc, files{"CLAUDE.md": "two"})
			s.Left = []wire.Wait{{Cause: wire.Damaged, What: everything, Hosts: []string{"pc"}}}
		}, []string{"1 change waiting for mac and box [CLAUDE.md]"}},
		"what a client lacks": {func(s *scene) {
			s.Present = []wire.Wait{{Cause: "uninstalled", What: "mcp/db", Hosts: []string{"pc"}, Why: "It is not installed.", Next: "Install it."}}
		}, []string{"mcp/db waiting for pc: it is not installed"}},
		"what is known to hold now needs no difference, and is said once": {func(s *scene) {
			s.Present = []wire.Wait{{Cause: wire.Paused, What: everything, Hosts: []string{"mac"}, Why: "git is rebasing"}}
			s.Left = s.Present
			s.write(s.mac, files{"CLAUDE.md": "two"})
		}, []string{"sync with mac held: git is rebasing"}},
	} {
		s := newScene()
		c.happens(s)
		var got []string
		for _, item := range List(s.Fleet) {
			got = append(got, strings.TrimSuffix(fmt.Sprint(item.Summary, " ", item.Changes), " []"))
			if item.What == "" || len(item.Hosts) == 0 || len(item.For) == 0 || item.Why == "" || item.Next == "" && len(s.Left) == 0 {
				t.Errorf("%s: a part is missing from %+v", name, item)
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s:\n got %q\nwant %q", name, got, c.want)
		}
	}
}

func TestTheNextStepFitsTheFleet(t *testing.T) {
	next := func(s *scene) string {
		s.write(s.mac, files{"rules/new.md": "new"})
		return List(s.Fleet)[0].Next
	}
	strict, unsynced := newScene(), newScene()
	strict.Policy.Strict = true
	strict.sleep(strict.pc)
	for i := range unsynced.Hosts {
		unsynced.Hosts[i].Synced, unsynced.Hosts[i].Round, unsynced.Hosts[i].Base = false, 0, snapshots.Tree{}
	}
	for want, s := range map[string]*scene{"Run `hsync sync`.": newScene(), "strict, so it needs pc": strict, "push and pull instead": unsynced} {
		if got := next(s); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestLastSeen(t *testing.T) {
	for hours, want := range map[int]string{
		1: "today at 08:00", 10: "yesterday", 72: "Tuesday", 6 * 24: "Saturday", 7 * 24: "6 March", 90 * 24: "13 December 2025",
	} {
		if got := lastSeenWords(friday.Add(-time.Duration(hours)*time.Hour), friday); got != "last seen "+want {
			t.Errorf("%d hours ago is %q, want %q", hours, got, want)
		}
	}
}

func TestAnEditCostsTheEditAndNotTheTree(t *testing.T) {
	s, large := newScene(), map[string]snapshots.Entry{}
	for i := range 100_000 {
		large[fmt.Sprintf("skills/s%d/%d.md", i/100, i)] = snapshots.Entry{ID: snapshots.ID{1}}
	}
	maps.Insert(large, s.mac.Tree.All())
	s.mac.Tree = snapshots.TreeOf(large)
	s.sync(s.mac, s.box, s.pc)
	s.write(s.mac, files{"skills/s7/700.md": "edited"})
	var items []Item
	if made := testing.AllocsPerRun(1, func() { items = List(s.Fleet) }); made > 1000 || len(items) != 1 {
		t.Errorf("%v allocations for %+v", made, items)
	}
}
