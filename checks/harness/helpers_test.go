package harness

import (
	"encoding/json"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"hsync/checks/facts"
)

type files map[string]string

func (f files) disk(below string) fs.FS {
	disk := fstest.MapFS{}
	for name, text := range f {
		if inside, ok := strings.CutPrefix(name, below); ok {
			disk[inside] = &fstest.MapFile{Data: []byte(text), Mode: 0o644}
		}
	}
	return disk
}

// setup is a harness on a stock profile, which is Linux unless it names another.
type setup struct {
	user, project, machine files
	state, client, origin  string
	system                 facts.OS
}

func (s setup) read() *Inventory {
	if s.system == "" {
		s.system = facts.Linux
	}
	host := facts.Stock(s.system)
	host.Client = s.client
	src := Source{User: s.user.disk(""), UserDir: host.Home + "/.claude", StateFile: host.Home + "/.claude.json", OriginDir: s.origin}
	if s.project != nil {
		src.Project, src.ProjectDir = s.project.disk(""), host.Home+"/shop"
	}
	if s.state != "" {
		src.State = []byte(s.state)
	}
	if s.machine != nil {
		src.Machine = func(dir string) fs.FS {
			return s.machine.disk(strings.TrimSuffix(strings.ReplaceAll(dir, `\`, "/"), "/") + "/")
		}
	}
	return Read(src, host)
}

// expect compares every component of the kinds that want mentions. A leading - marks one that does not load.
func expect(t *testing.T, inv *Inventory, want ...string) {
	t.Helper()
	var got []string
	for _, c := range inv.Components {
		if slices.ContainsFunc(want, func(ref string) bool { return strings.HasPrefix(strings.TrimPrefix(ref, "-"), string(c.Kind)+"/") }) {
			got = append(got, map[bool]string{false: "-"}[c.Loads]+c.Ref())
		}
	}
	slices.Sort(got)
	slices.Sort(want)
	equal(t, got, want)
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func started(inv *Inventory) []string {
	var refs []string
	for _, command := range inv.Commands {
		refs = append(refs, command.Owner.Ref())
	}
	return refs
}

func group(matcher, command string) string {
	text, _ := json.Marshal(map[string]any{"matcher": matcher, "hooks": []any{map[string]string{"type": "command", "command": command}}})
	return string(text)
}

func hooksOn(event string, groups ...string) string {
	return `{"hooks": {"` + event + `": [` + strings.Join(groups, ",") + `]}}`
}

const described = "---\ndescription: Does a job.\n---\nBody.\n"

func agent(name string) string { return "---\nname: " + name + "\ndescription: Does a job.\n---\n" }
