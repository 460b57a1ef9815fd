// Package checktest runs checks over small harnesses written in a test table.
package checktest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"hsync/checks"
	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/internal/lists"
)

// Files maps slash paths to their text. One that starts with #! is executable.
type Files map[string]string

// Case is one harness and everything the checks should say about it.
type Case struct {
	Name    string
	Files   Files
	Project Files
	// State is the text of .claude.json.
	State string
	// NotExecutable names scripts that have lost their execute bit.
	NotExecutable []string

	// On limits the systems judged, which are otherwise all three stock profiles.
	On []facts.OS
	// Host adjusts each profile before it is used.
	Host func(*facts.Facts)
	// Machine holds files outside the harness by absolute slash path. Setting it makes each profile a real host.
	Machine Files

	// Want has a line for each warning and failure: the check's id, then any of its path, path:line, severity,
	// status, and systems ("windows,linux" or "everywhere"). A surplus finding fails the test, as a missing one does.
	// Notes and skips are compared only when a line asks for them.
	Want []string
}

// Run makes a subtest of each case.
func Run(t *testing.T, all []*checks.Check, cases []Case) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) { compare(t, c.Results(t, all), c.Want) })
	}
}

// Results judges the case on each of its systems.
func (c Case) Results(t *testing.T, all []*checks.Check) []checks.Result {
	systems := c.On
	if systems == nil {
		systems = facts.Systems()
	}
	runs := lists.Map(systems, func(system facts.OS) []checks.Result { return checks.Run(t.Context(), c.Subject(system), all) })
	return checks.Merge(runs...)
}

// Subject is the case as one system sees it.
func (c Case) Subject(system facts.OS) *checks.Subject {
	host := facts.Stock(system)
	host.Stock = c.Machine == nil
	if c.Host != nil {
		c.Host(host)
	}
	separator := "/"
	if system == facts.Windows {
		separator = `\`
	}
	src := harness.Source{
		User:      c.disk(c.Files, ""),
		UserDir:   host.Home + separator + ".claude",
		StateFile: host.Home + separator + ".claude.json",
	}
	if c.State != "" {
		src.State = []byte(c.State)
	}
	if c.Project != nil {
		src.Project, src.ProjectDir = c.disk(c.Project, ""), host.Home+separator+"shop"
		src.OriginProjectDir = "/origin/shop"
	}
	if c.Machine != nil {
		src.Machine = func(dir string) fs.FS {
			return c.disk(c.Machine, strings.TrimSuffix(strings.ReplaceAll(dir, `\`, "/"), "/")+"/")
		}
	}
	return checks.NewSubject(src, host, time.Now())
}

func (c Case) disk(files Files, below string) fstest.MapFS {
	disk := fstest.MapFS{}
	for name, text := range files {
		inside, ok := strings.CutPrefix(name, below)
		if !ok {
			continue
		}
		file := &fstest.MapFile{Data: []byte(text), Mode: 0o644, ModTime: time.Now()}
		if strings.HasPrefix(text, "#!") && !slices.Contains(c.NotExecutable, name) {
			file.Mode = 0o755
		}
		disk[inside] = file
	}
	return disk
}

func compare(t *testing.T, results []checks.Result, want []string) {
	t.Helper()
	for _, line := range want {
		at := slices.IndexFunc(results, func(r checks.Result) bool { return matches(r, line) })
		if at < 0 {
			t.Errorf("missing: %s", line)
			continue
		}
		results = slices.Delete(results, at, at+1)
	}
	for _, r := range results {
		if r.IsFinding() {
			t.Errorf("surplus: %s: %s (%s)", strings.Join(traits(r), " "), r.Message, r.Evidence)
		}
	}
}

func matches(r checks.Result, line string) bool {
	has := append(traits(r), r.Path)
	return !slices.ContainsFunc(strings.Fields(line), func(trait string) bool { return !slices.Contains(has, trait) })
}

func traits(r checks.Result) []string {
	systems := "everywhere"
	if len(r.OS) > 0 {
		systems = strings.ReplaceAll(strings.Trim(fmt.Sprint(r.OS), "[]"), " ", ",")
	}
	return []string{r.ID, fmt.Sprintf("%s:%d", r.Path, r.Line), string(r.Severity), string(r.Status), systems}
}

// RunAndMend is Run, and then requires that the edits which the checks offer leave nothing to report.
func RunAndMend(t *testing.T, all []*checks.Check, cases []Case) {
	t.Helper()
	Run(t, all, cases)
	for _, c := range cases {
		var edits []checks.Edit
		for _, result := range c.Results(t, all) {
			edits = append(edits, result.Edits...)
		}
		slices.SortFunc(edits, func(a, b checks.Edit) int { return b.Start - a.Start })
		c.Name, c.Files, c.Want = c.Name+", mended", maps.Clone(c.Files), nil
		for _, edit := range edits {
			text := c.Files[edit.Path.Name]
			delete(c.Files, edit.Path.Name)
			c.Files[cmp.Or(edit.RenameTo, edit.Path.Name)] = text[:edit.Start] + edit.Text + text[edit.End:]
		}
		Run(t, all, []Case{c})
	}
}

// Hook is a settings file with one command hook, whose command is on line 4.
func Hook(event, matcher, command string) string {
	quoted, _ := json.Marshal(command) // A string always encodes.
	return fmt.Sprintf(`{"hooks": {%q: [{
  "matcher": %q,
  "hooks": [{"type": "command",
    "command": %s
  }]
}]}}
`, event, matcher, quoted)
}

// OneFile is a harness of one file.
func OneFile(name, path, text string, want ...string) Case {
	return Case{Name: name, Files: Files{path: text}, Want: want}
}

// InSettings is a harness of nothing but settings.
func InSettings(name, text string, want ...string) Case {
	return OneFile(name, "settings.json", text, want...)
}

// FilesOf takes paths and texts in turn.
func FilesOf(name string, pairs []string, want ...string) Case {
	files := Files{}
	for pair := range slices.Chunk(pairs, 2) {
		files[pair[0]] = pair[1]
	}
	return Case{Name: name, Files: files, Want: want}
}

// OnClient judges a case for one version of the client.
func OnClient(version string, c Case) Case {
	c.Host = func(host *facts.Facts) { host.Client = version }
	return c
}
