package change

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"unicode"

	"hsync/checks"
	"hsync/checks/facts"
	"hsync/checks/harness"
)

// words is a harness of one script, which runs as far as its first line "stop".
type words []string

func (w words) Runs(at checks.Result) (file, line bool) {
	stop := slices.Index(w, "stop")
	return at.Path == "words", stop < 0 || at.Line <= stop+1
}

func (words) Loads(checks.Result) (defined, loads bool) { return false, false }

func (words) Scripts([]facts.OS) []string { return nil }

func (words) LiesIn(checks.Result, string) bool { return false }

func (words) Silenced([]checks.Result) []string { return nil }

func (words) Enforces(checks.Result) bool { return false }

func (words) MayBlockAll(at checks.Result) bool { return at.ID == "blocks" }

// wordsDoctor reports the words that it has rules for.
type wordsDoctor struct {
	rules map[string]func(edit checks.Edit, all words) checks.Result
	runs  int
}

func (d *wordsDoctor) judge(set *Set) (Judgement, error) {
	d.runs++
	file, err := set.Read("words")
	all, start := words(strings.Split(string(file.Bytes()), "\n")), 0
	judgement := Judgement{Use: all}
	for i, word := range all {
		kind := strings.TrimRightFunc(word, unicode.IsDigit)
		_, reached := all.Runs(checks.Result{Line: i + 1})
		if rule := d.rules[kind]; rule != nil && reached {
			result := rule(checks.Edit{Path: harness.Path{Name: "words"}, Start: start, End: start + len(word)}, all)
			result.ID, result.Finding, result.Path, result.Line, result.Status = kind, word, "words", i+1, checks.Fail
			judgement.Open = append(judgement.Open, result)
		}
		start += len(word) + 1
	}
	return judgement, err
}

func becomes(text string, more ...checks.Edit) func(checks.Edit, words) checks.Result {
	return func(edit checks.Edit, _ words) checks.Result {
		edit.Text = text
		return checks.Result{Edits: append([]checks.Edit{edit}, more...)}
	}
}

func hasNoRepair(checks.Edit, words) checks.Result { return checks.Result{} }

func repairWords(t *testing.T, text string, adjust func(*Fixer)) (repairs Repairs, after string, runs int) {
	t.Helper()
	launcher := checks.Edit{Path: harness.Path{Name: "bin/launcher"}, Text: "launch", MakeExecutable: true}
	doctor := &wordsDoctor{rules: map[string]func(checks.Edit, words) checks.Result{
		"bad": becomes("good"), "stop": becomes("go"), "old": hasNoRepair, "blocks": hasNoRepair,
		"harms": becomes("old"), "twice": becomes("bad9"), "stuck": becomes("stuck"), "ping": becomes("pong"), "pong": becomes("ping"),
		"needy":  becomes("launched", launcher),
		"misfit": becomes("half", checks.Edit{Path: harness.Path{Name: "gone"}, Start: 3, End: 4, Text: "x"}),
		"front": func(edit checks.Edit, _ words) checks.Result {
			return becomes("done", checks.Edit{Path: edit.Path, Text: fmt.Sprint("#", edit.End-edit.Start, "\n")})(edit, nil)
		},
		"all": func(edit checks.Edit, all words) checks.Result {
			return checks.Result{Edits: []checks.Edit{{Path: edit.Path, End: len(strings.Join(all, " ")), Text: "clean"}}}
		},
		"early": func(edit checks.Edit, all words) checks.Result {
			return becomes(map[bool]string{true: "old", false: "late"}[slices.Contains(all, "stop") || slices.Contains(all, "bad")])(edit, all)
		},
	}}
	root := t.TempDir()
	if err := os.CopyFS(root, fstest.MapFS{"words": {Data: []byte(strings.ReplaceAll(text, " ", "\n"))}}); err != nil {
		t.Fatal(err)
	}
	fixer := Fixer{Judge: doctor.judge, Wanted: func(checks.Result) bool { return true }}
	if adjust != nil {
		adjust(&fixer)
	}
	repairs, err := fixer.Run(NewSet(root))
	if err != nil {
		t.Fatal(err)
	}
	file, _ := repairs.Set.Read("words")
	return repairs, strings.ReplaceAll(string(file.Bytes()), "\n", " "), doctor.runs
}

func TestRepairsGoOnUntilNothingMoreCanBeMended(t *testing.T) {
	for _, c := range []struct {
		name, text, want string
		fixed            int
		refused          string
	}{
		{"an uncovered fault is mended", "stop bad", "go good", 2, ""},
		{"an uncovered fault may stay", "stop old", "go old", 1, ""},
		{"unless it blocks everything", "stop blocks", "stop blocks", 0, "stop"},
		{"a fault that is caused counts against the repair", "bad1 harms bad2", "good harms good", 2, "harms"},
		{"unless it is mended too", "twice", "good", 1, ""},
		{"a repair must clear its finding", "stuck bad", "stuck good", 1, "stuck"},
		{"repairs that undo each other end", "ping", "ping", 0, "ping"},
		{"edits land all or none", "misfit bad", "misfit good", 1, "misfit"},
		{"edits that overlap wait", "x front1 front22", "#7 #6 x done done", 2, ""},
		{"one repair clears several findings", "all old1 old2", "clean", 3, ""},
		{"a refused repair is tried again", "early stop bad", "late go good", 3, ""},
	} {
		repairs, got, _ := repairWords(t, c.text, nil)
		refused := strings.Join(slices.Sorted(maps.Keys(repairs.Refused)), " ")
		if got != c.want || len(repairs.Fixed) != c.fixed || refused != c.refused {
			t.Errorf("%s: got %q, with %d fixed and %q refused", c.name, got, len(repairs.Fixed), repairs.Refused)
		}
	}
}

func TestFindingsShareANewFile(t *testing.T) {
	repairs, got, runs := repairWords(t, "needy1 needy2", nil)
	launcher, _ := repairs.Set.Read("bin/launcher")
	if got != "launched launched" || runs != 2 || string(launcher.Bytes()) != "launch" || launcher.Mode&0o100 == 0 {
		t.Errorf("got %q and %+v after %d runs", got, launcher, runs)
	}
}

func TestHundredsOfRepairsTakeFewRunsOfTheDoctor(t *testing.T) {
	var many []string
	for i := range 500 {
		many = append(many, fmt.Sprint("bad", i))
	}
	for odd, most := range map[string]int{"fine": 2, "stuck": 5, "harms": 22} {
		repairs, _, runs := repairWords(t, strings.Join(slices.Insert(slices.Clone(many), 123, odd), " "), nil)
		if len(repairs.Fixed) != len(many) || runs > most {
			t.Errorf("beside %s, %d were fixed in %d runs", odd, len(repairs.Fixed), runs)
		}
	}
}

func TestOnlyWhatIsWantedAndNotVetoedIsRepaired(t *testing.T) {
	onlyStop := func(r checks.Result) bool { return r.ID == "stop" }
	veto := func(_, _ Stage, cleared []checks.Result) (string, error) { //nolint:unparam // It is a Fixer's Veto.
		if slices.ContainsFunc(cleared, onlyStop) {
			return "No.", nil
		}
		return "", nil
	}
	for want, adjust := range map[string]func(*Fixer){
		"bad1 go bad2":   func(f *Fixer) { f.Wanted = onlyStop },
		"bad1 go good":   func(f *Fixer) { f.Wanted, f.FollowsUp = onlyStop, true },
		"good stop bad2": func(f *Fixer) { f.Veto = veto },
	} {
		if _, got, _ := repairWords(t, "bad1 stop bad2", adjust); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAFindingThatSpreadsOrWorsensInUsedTextIsCaused(t *testing.T) {
	mended := checks.Result{ID: "other", Finding: "other"}
	old := checks.Result{ID: "a", Finding: "a", Path: "words", Line: 1, Status: checks.Warn, OS: []facts.OS{facts.Windows}}
	for name, c := range map[string]struct {
		change func(*checks.Result)
		caused int
	}{
		"same":        {func(*checks.Result) {}, 0},
		"another key": {func(r *checks.Result) { r.Finding = "b" }, 0},
		"spreads":     {func(r *checks.Result) { r.OS = nil }, 1},
		"worsens":     {func(r *checks.Result) { r.Status = checks.Fail }, 1},
	} {
		now, set := old, NewSet(t.TempDir())
		c.change(&now)
		before, after := Judgement{[]checks.Result{mended, old}, words{}}, Judgement{[]checks.Result{now}, words{}}
		o := trial{Stage{set, before}, Stage{set, after}, []checks.Result{mended}}.outcome()
		if len(o.caused) != c.caused || len(o.cleared) != 1 {
			t.Errorf("%s: got %+v", name, o)
		}
	}
}
