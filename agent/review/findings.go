package review

import (
	"bytes"
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"hsync/agent/edit"
	"hsync/agent/filediff"
	"hsync/agent/fleet"
	"hsync/agent/inspect"
	"hsync/agent/internal/state"
	"hsync/agent/reports"
	"hsync/checks/policy"
	"hsync/checks/portable"
	"hsync/internal/charset"
	"hsync/internal/secret"
	"hsync/internal/textual"
	"hsync/parity"
)

const linesAround, widestLine = 2, 240

// Finding is a gap with what it takes to decide on it.
type Finding struct {
	parity.Gap
	// Purpose says what its component is for.
	Purpose string `json:"purpose"`
	// Blocking is set when it turns a host red, and Fixable when `hsync fix` would mend it.
	Blocking bool `json:"blocking"`
	Fixable  bool `json:"fixable"`
	Waivable bool `json:"waivable"`
	// Source has the lines around it, from SourceLine on, unless the file could hold a secret.
	Source     []string `json:"source,omitempty"`
	SourceLine int      `json:"sourceLine,omitempty"`
}

func (rv *Reviewer) findings(compared inspect.ParityReport, components []Component, show filediff.TextFilter) []Finding {
	purposes := map[string]string{}
	for _, c := range components {
		purposes[c.Ref()] = c.Purpose
	}
	rules := rv.State.Rules(&policy.Policy{}, false)
	sources := sourceFiles{rv, compared, rules, show, map[[2]string]string{}}
	findings := []Finding{}
	for _, gap := range compared.Gaps {
		gap.Hosts, gap.Evidence = reports.OrEmpty(gap.Hosts), show(gap.Evidence, gap.Message)
		finding := Finding{
			Gap: gap, Purpose: cmp.Or(purposes[gap.Component], gap.Description, "It belongs to the setup as a whole, and to no one component."),
			Blocking: gap.Blocks(compared.FailOn), Fixable: slices.Contains(compared.Fixable, gap.Finding), Waivable: edit.Waivable(gap.Result),
		}
		finding.Source, finding.SourceLine = sources.around(gap)
		findings = append(findings, finding)
	}
	return findings
}

// sourceFiles reads each file once, from the first host on which a finding holds.
type sourceFiles struct {
	*Reviewer
	compared inspect.ParityReport
	rules    portable.Rules
	show     filediff.TextFilter
	texts    map[[2]string]string
}

func (s sourceFiles) around(gap parity.Gap) (lines []string, from int) {
	if gap.Line == 0 || gap.Project != "" || len(gap.Hosts) == 0 {
		return nil, 0
	}
	key := [2]string{gap.Hosts[0], gap.Path}
	if _, read := s.texts[key]; !read {
		text := charset.Decode(s.read(key[0], key[1]))
		s.texts[key] = strings.TrimSuffix(strings.ToValidUTF8(string(text), "\uFFFD"), "\n")
	}
	all := strings.Split(s.show(s.texts[key], gap.Message), "\n")
	if gap.Line > len(all) || len(all) == 1 && all[0] == "" {
		return nil, 0
	}
	from = max(gap.Line-linesAround, 1)
	for _, line := range all[from-1 : min(gap.Line+linesAround, len(all))] {
		lines = append(lines, runewidth.Truncate(secret.Redact(strings.TrimSuffix(line, "\r")), widestLine, "…"))
	}
	return lines, from
}

func (s sourceFiles) read(host, path string) []byte {
	status := s.compared.Hosts[slices.IndexFunc(s.compared.Hosts, func(status fleet.HostStatus) bool { return status.Name == host })]
	if status.Self || status.Predicted {
		return s.readOwn(path)
	}
	// Settings travel as values, so their lines are not the host's.
	at := slices.IndexFunc(s.compared.Columns, func(column parity.Host) bool { return column.Name == host })
	if portable.IsSettings(path) || at < 0 {
		return nil
	}
	data, _ := filediff.ContentOf(s.compared.Columns[at].Tree.Get(path).ID, s.State.Objects)
	return data
}

func (s sourceFiles) readOwn(path string) []byte {
	s.rules.Reached = []string{path}
	if !s.rules.MayArrive(path) || s.Workspace.Links(s.State.HarnessDir, s.rules).Private(path) {
		return nil
	}
	data, _ := state.ReadRegular(os.DirFS(s.State.HarnessDir), path)
	shown, hidden := s.rules.Shown(path, data)
	if hidden || bytes.Count(shown, []byte("\n")) != bytes.Count(data, []byte("\n")) {
		return nil
	}
	return shown
}

// These work on text, since an excerpt is no document and may end in the middle of a string.
const jsonString = `"(?:[^"\\\n]|\\.)*"?`

var (
	envObject   = textual.Lazy(`"env"\s*:\s*\{(?:` + jsonString + `|[^"}])*`)
	envMember   = textual.Lazy(`"([^"\n]*)"(\s*:\s*)(` + jsonString + `|[\w.+-]+)`)
	nameInProse = textual.Lazy(`[\w-]+`)
)

// withoutVariables hides the value of each variable in JSON text, plain or not, unless about names the variable.
// It is for the file that people pass around.
func withoutVariables(text, about string) string {
	named := nameInProse().FindAllString(about, -1)
	return envObject().ReplaceAllStringFunc(text, func(object string) string {
		opening := strings.IndexByte(object, '{')
		return object[:opening] + envMember().ReplaceAllStringFunc(object[opening:], func(member string) string {
			parts := envMember().FindStringSubmatch(member)
			if slices.Contains(named, parts[1]) {
				return member
			}
			return `"` + parts[1] + `"` + parts[2] + `"` + secret.Redacted + `"`
		})
	})
}
