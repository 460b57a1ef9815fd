package reconcile_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"hsync/diffing"
	"hsync/diffing/reconcile"
	"hsync/internal/jsondoc"
	"hsync/snapshots"
)

var runs = flag.Int("runs", 150, "how many seeds TestSimulation tries")

var (
	tokenPattern = regexp.MustCompile(`t\d+_`)
	// The names make twins, a skill, and a file against a folder.
	names = []string{
		"CLAUDE.md", "hooks/guard.sh", "hooks/guard.ps1", "rules/go.md", "rules/Go.md",
		"skills/pdf/SKILL.md", "skills/pdf/fill.py", "scripts/lib", "scripts/lib/one.sh", "scripts/lib/two.sh",
	}
)

// simulation writes a token of its own with each edit, so that it can tell when one is lost.
type simulation struct {
	*fleet
	*rand.Rand
	tokens int
	// owed has the tokens that nobody removed on purpose. removed has those that must stay away.
	owed, removed map[string]bool
	copied        map[string]bool // by a rename or a resolution, so they may outlive a removal
	inFlight      []delivery
	rounds        []reconcile.Round
}

// TestSimulation holds the promises that hosts converge, that no edit is lost, and that no host is given what it does
// not pass. Two seeds in five have no faults but hosts that sleep. There a removal must hold too, and each sync must
// bring every green change to every host that is awake.
func TestSimulation(t *testing.T) {
	for seed := range uint64(*runs) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			s := &simulation{Rand: rand.New(rand.NewPCG(seed, 0)), owed: map[string]bool{}, removed: map[string]bool{}, copied: map[string]bool{}}
			s.fleet = newFleet(t, 3+s.IntN(3))
			calm := seed%5 < 2
			s.start(calm)
			s.judge = s.objections
			for range 50 {
				switch n := s.IntN(10); {
				case n < 5:
					s.edit(pick(s, s.hosts))
				case n == 5 && s.IntN(2) == 0:
					s.toggleOverride(pick(s, s.hosts))
				case n == 5 && calm:
					s.place(pick(s, s.hosts))
				case calm:
					s.calmSync()
				case n < 9:
					s.shakySync()
				default:
					s.fault(pick(s, s.hosts))
				}
			}
			s.check(s.heal(), calm)
		})
	}
}

func pick[T any](s *simulation, from []T) T { return from[s.IntN(len(from))] }

func (s *simulation) token() string {
	s.tokens++
	token := fmt.Sprintf("t%d_", s.tokens)
	s.owed[token] = true
	if s.judge != nil && s.IntN(12) == 0 {
		return fmt.Sprintf("%s!%s%s-%d", token, pick(s, s.hosts).Name, pick(s, []string{plain, plain, vague, liveOnly}), s.tokens)
	}
	return token
}

func (s *simulation) lines(n int) (text string) {
	for range n {
		text += s.token() + pick(s, []string{"\n", "\n", "\r\n", " hooks/guard.sh\n", " skills/pdf\n"})
	}
	return text
}

func (s *simulation) start(calm bool) {
	first := s.hosts[0]
	first.write(settings, fmt.Sprintf(`{"secret": %q}`, s.token()))
	for _, name := range names[:8] {
		first.write(name, s.lines(6))
	}
	s.hosts[1].lacking = s.IntN(2) == 0
	if calm || s.IntN(4) > 0 {
		s.sync()
	}
}

func (s *simulation) edit(h *host) {
	path := pick(s, names)
	before := h.read(path)
	switch n := s.IntN(12); {
	case n < 3:
		path, before = settings, h.read(settings)
		s.editSettings(h)
	case !h.fits(path):
	case before == "":
		h.write(path, s.lines(4))
	case n == 3:
		h.Tree = h.Tree.With(path, snapshots.Entry{})
	case n == 4 && !h.lacking:
		h.chmod(path)
	case n == 5:
		if to := pick(s, names); h.read(to) == "" && h.fits(to) {
			h.rename(path, to)
			s.copy(before)
			return
		}
	default:
		lines := slices.Collect(strings.Lines(before))
		at := s.IntN(len(lines))
		h.write(path, strings.Join(slices.Replace(lines, at, at+s.IntN(2), s.lines(s.IntN(3))), ""))
	}
	for _, token := range s.forgive(before, h.read(path)) {
		s.removed[token] = true
	}
}

func (s *simulation) editSettings(h *host) {
	values := s.parse(h.read(settings))
	editList := func(object, key string, entry func() any) {
		parent, _ := values[object].(map[string]any)
		list, _ := parent[key].([]any)
		if at := s.IntN(len(list) + 1); at < len(list) && s.IntN(2) == 0 {
			list = slices.Delete(list, at, at+1)
		} else {
			list = slices.Insert(list, at, entry())
		}
		if values[object] = (map[string]any{key: list}); len(list) == 0 {
			delete(values, object)
		}
	}
	switch key := fmt.Sprint("key", s.IntN(4)); s.IntN(5) {
	case 0:
		delete(values, key)
	case 1:
		editList("permissions", "allow", func() any { return s.token() })
	case 2:
		editList("hooks", "Stop", func() any { return map[string]any{"hooks": []any{map[string]any{"command": s.token()}}} })
	default:
		values[key] = s.token()
	}
	if h.override != "" { // An edit of it stays on the host.
		kept := s.parse(h.read(settings))
		if edited, _ := values[h.override].(string); values[h.override] != kept[h.override] {
			h.own = edited
			s.forgive(edited, "")
		}
		setKey(values, h.override, kept)
	}
	h.write(settings, jsondoc.Compact(values))
}

// forgive notes the tokens that someone saw and chose to drop.
func (s *simulation) forgive(before, after string) (dropped []string) {
	for _, token := range tokenPattern.FindAllString(before, -1) {
		if !strings.Contains(after, token) {
			delete(s.owed, token)
			dropped = append(dropped, token)
		}
	}
	return dropped
}

func (s *simulation) copy(text string) {
	for _, token := range tokenPattern.FindAllString(text, -1) {
		s.copied[token] = true
	}
}

// place keeps a folder from a host and withdraws it there, as `hsync only` does, or takes that back.
func (s *simulation) place(h *host) {
	if h.Foreign != nil {
		h.Foreign = nil
		return
	}
	folder := pick(s, []string{"hooks", "rules", "skills/pdf"})
	agreed := s.treeAt(h.Position.Head).Under(folder)
	keepsIt := func(other *host) bool {
		return other != h && other.Foreign == nil && other.Tree.Under(folder).Equal(agreed)
	}
	if !h.Tree.Under(folder).Equal(agreed) || !slices.ContainsFunc(s.hosts, keepsIt) { // What only this host has is never withdrawn.
		return
	}
	h.Foreign = func(path string) bool { return under(path, folder) }
	for path := range agreed.Paths() {
		h.Tree = h.Tree.With(path, snapshots.Entry{})
	}
	s.sync(h)
}

func setKey(values map[string]any, key string, from map[string]any) {
	if values[key] = from[key]; from[key] == nil {
		delete(values, key)
	}
}

// toggleOverride does what `hsync override` and its --remove do to a host's offer and to its base.
func (s *simulation) toggleOverride(h *host) {
	mark, marked := h.Position.Marks[settings]
	if !marked {
		mark = reconcile.Mark{Base: s.treeAt(h.Position.Head).Get(settings), Round: h.Position.Head}
	}
	if mark.Base.IsZero() || h.read(settings) == "" {
		return
	}
	values := s.parse(h.read(settings))
	if h.override == "" {
		h.override = fmt.Sprint("key", s.IntN(4))
		h.own, _ = values[h.override].(string)
		before := h.read(settings)
		setKey(values, h.override, s.parse(string(s.objects[mark.Base.ID])))
		h.write(settings, jsondoc.Compact(values))
		s.forgive(before, h.read(settings))
		s.copy(fmt.Sprint(values[h.override])) // Its removal there, if not yet sent, is now the host's own affair.
		return
	}
	own := map[string]any{}
	if h.own != "" {
		own[h.override] = h.own
	}
	s.copy(h.own)
	for _, entry := range []*snapshots.Entry{&mark.Base, &mark.Wrote, &mark.Seen} {
		if !entry.IsZero() {
			was := s.parse(string(s.objects[entry.ID]))
			setKey(was, h.override, own)
			entry.ID = s.put(jsondoc.Canonical(was))
		}
	}
	setKey(values, h.override, own)
	h.write(settings, jsondoc.Compact(values))
	mark.Sent, h.override = true, ""
	marks := map[string]reconcile.Mark{}
	maps.Copy(marks, h.Position.Marks)
	marks[settings], h.Position.Marks = mark, marks
}

// calmSync is among the hosts that are awake, each of which does its part.
func (s *simulation) calmSync() {
	awake := slices.DeleteFunc(slices.Clone(s.hosts), func(*host) bool { return s.IntN(4) == 0 })
	if len(awake) == 0 {
		awake = s.hosts
	}
	s.input.AllowDeletes = true
	out := s.sync(awake...)
	s.checkHolds()
	s.checkDelivered(awake, out)
	s.resolveSome(out)
}

// checkHolds requires of each held change that some host objects to it.
func (s *simulation) checkHolds() {
	for _, hold := range s.sifted.Holds {
		isOwn := func(part reconcile.Part) bool {
			return slices.ContainsFunc(hold.Changes, func(c reconcile.Change) bool { return c.Part == part })
		}
		in := s.sifted.Input
		in.Held = slices.DeleteFunc(slices.Clone(in.Held), isOwn)
		out, err := reconcile.Reconcile(in)
		s.must(err)
		for _, data := range out.Contents {
			s.put(data)
		}
		// If it would not move anyway, it waits with another.
		moves := slices.ContainsFunc(out.Changes, func(c reconcile.Change) bool { return isOwn(c.Part) })
		if objections, _ := s.objections(in, out); moves && len(objections) == 0 {
			s.Fatalf("%v is held, and every host would pass it", hold.Changes[0].Part)
		}
	}
}

// checkDelivered requires the hosts to differ only in what the sync has listed.
func (s *simulation) checkDelivered(awake []*host, out reconcile.Outcome) {
	listed := slices.Clone(s.sifted.Input.Held)
	for _, parts := range out.HeldWith {
		listed = append(listed, parts...)
	}
	for _, c := range out.Conflicts {
		for _, key := range c.Keys {
			listed = append(listed, reconcile.Part{Path: c.Path, Setting: diffing.Setting{Key: strings.TrimSuffix(key, "[]")}})
		}
		if len(c.Keys) == 0 || c.Revived {
			listed = append(listed, reconcile.Part{Path: c.Path})
		}
		for _, path := range c.Holds {
			listed = append(listed, reconcile.Part{Path: path})
		}
	}
	for _, blocked := range out.Blocked {
		for _, path := range append(blocked.Holds, blocked.Path) {
			listed = append(listed, reconcile.Part{Path: path})
		}
	}
	for _, h := range awake {
		for d := range h.asSent().Diff(out.Tree) {
			differences := []diffing.SettingChange{{}}
			if d.Path == settings {
				differences, _ = diffing.SettingChanges(s.objects[d.Old.ID], s.objects[d.New.ID])
			}
			for _, difference := range differences {
				covers := func(p reconcile.Part) bool { return p.Path == d.Path && (p.IsFile() || p.Covers(difference.Setting)) }
				if !slices.ContainsFunc(listed, covers) && (h.Foreign == nil || !h.Foreign(d.Path)) {
					s.Fatalf("%s differs at %s %s, and nothing says so", h.Name, d.Path, difference.Setting)
				}
			}
		}
	}
}

// asSent is a host's tree with what it could not hold put back.
func (h *host) asSent() snapshots.Tree {
	tree := h.Tree
	for path, mark := range h.Position.Marks {
		if mark.Wrote != mark.Seen && tree.Get(path) == mark.Seen {
			tree = tree.With(path, mark.Wrote)
		}
	}
	return tree
}

// shakySync plans among some hosts. Each delivery may arrive now, after other edits and syncs, or never.
func (s *simulation) shakySync() {
	hosts := slices.Clone(s.hosts)
	s.Shuffle(len(hosts), func(i, j int) { hosts[i], hosts[j] = hosts[j], hosts[i] })
	s.input.AllowDeletes = s.IntN(2) == 0
	out, deliveries := s.plan(hosts[:min(len(hosts), 1+s.IntN(len(hosts)+2))]...)
	if s.IntN(8) == 0 {
		in := s.sifted.Input
		first, _ := reconcile.Reconcile(in)
		slices.Reverse(in.Sides)
		if again, err := reconcile.Reconcile(in); err != nil || !cmp.Equal(first, again) {
			s.Fatalf("the order of the sides mattered (%v)", err)
		}
	}
	s.checkRound(out.Round)
	s.rounds = append(s.rounds, out.Round)
	s.resolveSome(out)
	deliveries, s.inFlight = append(deliveries, s.inFlight...), nil
	for _, d := range deliveries {
		if n := s.IntN(10); n < 7 {
			d.apply()
		} else if n < 9 {
			s.inFlight = append(s.inFlight, d)
		}
	}
}

func (s *simulation) fault(h *host) {
	switch s.IntN(6) {
	case 0:
		h.Position = reconcile.Position{}
	case 1: // A new disk loses what no other host has, or has only under a name that was given up.
		lost := s.text(h.Tree, "")
		h.Tree, h.Position = snapshots.Tree{}, reconcile.Position{}
		s.inFlight = slices.DeleteFunc(s.inFlight, func(d delivery) bool { return d.host == h })
		var elsewhere string
		for _, other := range s.hosts {
			elsewhere += s.text(other.Tree, "")
		}
		s.forgive(lost, elsewhere)
		maps.DeleteFunc(s.owed, func(token string, _ bool) bool { return s.copied[token] && strings.Contains(lost, token) })
	case 2:
		h.hidden = pick(s, []string{"", "skills", "skills/pdf/SKILL.md", "scripts/lib", settings, "CLAUDE.md"})
	case 3:
		h.Role = pick(s, []reconcile.Role{reconcile.Both, reconcile.SendOnly, reconcile.ReceiveOnly})
	case 4:
		folder := pick(s, []string{"hooks", "rules", "scripts/lib/one.sh"})
		h.Foreign = func(path string) bool { return under(path, folder) }
	case 5:
		if len(s.rounds) > 0 {
			round := pick(s, s.rounds)
			delete(s.objects, pick(s, []snapshots.ID{round.Tree, round.ID()}))
		}
	}
}

// text joins the files at or under a name, or all for "".
func (s *simulation) text(tree snapshots.Tree, name string) (text string) {
	for path, entry := range tree.All() {
		if name == "" || under(path, name) {
			text += string(s.objects[entry.ID])
		}
	}
	return text
}

func (s *simulation) resolveSome(out reconcile.Outcome) {
	for _, c := range out.Conflicts {
		if s.IntN(3) == 0 {
			s.resolve(c)
		}
	}
}

func (s *simulation) resolve(c reconcile.Conflict) {
	kept := s.take(c, pick(s, slices.Sorted(maps.Keys(c.Versions))))
	s.copy(kept)
	for _, version := range c.Among {
		data, stored := s.objects[version.ID]
		_, notNode := snapshots.Children(data)
		if (!stored || notNode == nil) && !version.ID.IsZero() && kept != "" { // The file wins over a folder.
			data = []byte(s.folderAt(c.Path))
		}
		s.forgive(string(data), kept)
	}
}

func (s *simulation) folderAt(path string) (text string) {
	for _, side := range s.input.Sides {
		text += s.text(side.Tree, path) + s.text(s.treeAt(side.Position.Head), path)
	}
	return text
}

// treeAt is nil for a round that was pruned.
func (s *simulation) treeAt(id snapshots.ID) snapshots.Tree {
	round, _ := reconcile.DecodeRound(s.objects[id])
	tree, _ := snapshots.ReadTree(round.Tree, s.input.Get)
	return tree
}

// checkRound catches a loss that some other host would later make good.
func (s *simulation) checkRound(round reconcile.Round) {
	after := s.text(s.treeAt(round.ID()), "")
	for _, token := range tokenPattern.FindAllString(s.text(s.treeAt(round.Parent), ""), -1) {
		if s.owed[token] && !s.copied[token] && !strings.Contains(after, token) {
			s.Fatalf("round %d dropped %s", round.Number, token)
		}
	}
}

// heal ends every fault, and returns the tree that the hosts then agree on.
func (s *simulation) heal() snapshots.Tree {
	s.input.AllowDeletes, s.judge = true, nil
	for _, h := range s.hosts {
		h.Role, h.hidden, h.Foreign = reconcile.Both, "", nil
	}
	for range 8 {
		out := s.sync()
		if len(out.Conflicts) == 0 {
			tree, err := snapshots.ReadTree(out.Round.Tree, s.input.Get)
			s.must(err)
			return tree
		}
		for _, c := range out.Conflicts {
			s.resolve(c)
		}
	}
	s.Fatal("conflicts keep coming back")
	return snapshots.Tree{}
}

func (s *simulation) check(agreed snapshots.Tree, calm bool) {
	if !s.idle() {
		s.Error("one more sync would still change something")
	}
	for _, h := range s.hosts {
		if !h.asSent().Equal(agreed) {
			s.Errorf("%s did not converge", h.Name)
		}
	}
	all := s.text(agreed, "")
	for token := range s.owed {
		if !strings.Contains(all, token) {
			s.Errorf("%s was lost", token)
		}
	}
	for token := range s.removed {
		if calm && !s.copied[token] && strings.Contains(all, token) {
			s.Errorf("%s came back", token)
		}
	}
}
