// Package exposure holds the checks on what leaves a machine and what fails to: secrets in files that travel,
// credentials within reach of Syncthing, git or a cloud drive, and a git clone that other machines no longer match.
package exposure

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/checks/portable"
	"hsync/checks/script"
	"hsync/internal/jsondoc"
	"hsync/internal/opaque"
	"hsync/internal/secret"
)

// All lists the checks.
var All = []*checks.Check{InFile, inSettings, lacking, inSyncthing, inCloud, inGit, gitBehind, gitUnfinished, gitLeftOut}

var userRoot = harness.Path{Root: harness.UserRoot, Name: "."}

func isFile(inv *harness.Inventory, p harness.Path) bool {
	info := inv.Stat(p)
	return info.Presence == harness.Present && !info.Dir
}

// InFile is exported for the policy, which can say that a file only looks secret.
var InFile = &checks.Check{
	ID:       "secret.in-file",
	Severity: checks.High,
	Title:    "A file that travels holds a secret",
	Cause: "Whoever gets a copy of the harness gets the secret. hsync itself withholds such a file, and masks a secret in " +
		"settings, so the other hosts go without.",
	Hint: "Read it from an environment variable or a keychain, and replace it if the file was ever shared. " +
		"If it is no secret, `hsync share PATH` lets the file travel.",
	Run:  findReachedSecrets,
	Part: findOwnSecrets,
}

var mediaSuffixes = strings.Fields(".png .jpg .jpeg .gif .webp .ico .pdf .mp3 .mp4 .wav .ogg .aiff .ttf .otf .woff .woff2 .zip .gz")

func findOwnSecrets(subject *checks.Subject, part *harness.Part, report checks.Report) {
	for file := range part.Files() {
		if !IsMedia(file.Path) && len(file.Secrets()) > 0 {
			reportSecrets(subject.Harness, file.Path, nil, report)
		}
	}
}

func findReachedSecrets(subject *checks.Subject, report checks.Report) {
	inv, reached := subject.Harness, reachedFiles(subject)
	for _, p := range reached {
		if !IsMedia(p) {
			reportSecrets(inv, p, reached, report)
		}
	}
}

// IsMedia goes by the name, so that pictures and the like need not be read.
func IsMedia(p harness.Path) bool {
	suffix := path.Ext(p.Name)
	return suffix != ".md" && slices.Contains(mediaSuffixes, suffix)
}

func reportSecrets(inv *harness.Inventory, p harness.Path, reached []harness.Path, report checks.Report) {
	found := inv.Secrets(p)
	if len(found) == 0 || !travels(p, reached) && !inv.InAuthoredPlugin(p) || portable.NamedForSecrets(p.Name) {
		return
	}
	data, _ := inv.ReadFile(p) // It has been searched.
	if portable.IsSettings(p.Name) {
		found = outsideEnv(data, found)
	}
	seen := map[string]int{}
	for _, match := range found {
		// Numbering them keeps a waiver for one from hiding the next.
		seen[match.Kind]++
		finding := checks.Finding{
			At: harness.Location{Path: p, Line: match.Line}, Key: fmt.Sprint(match.Kind, " #", seen[match.Kind]), Evidence: match.Kind,
			Message: fmt.Sprintf("A secret (%s) is written in this file.", match.Kind),
		}
		if portable.IsSettings(p.Name) && isMasked(data) {
			finding.Status = checks.Warn
			finding.Message += " hsync leaves it on this host, but git or a copy of the file would not."
		}
		if isSample(inv, p, data, match) {
			finding.Severity, finding.Status = checks.Info, checks.Pass
			finding.Message = "A code sample here has what may be a secret, so hsync withholds the file until you run `hsync share PATH`."
		}
		report(finding)
	}
}

// isMasked reports settings that travel without their secrets, which then hold nothing back.
func isMasked(settings []byte) bool {
	_, withheld := portable.Rules{}.Convert("settings.json", settings)
	return withheld == ""
}

// isSample recognises the values that API manuals show: in a code block of a skill's reference page, and in no
// issuer's own format.
func isSample(inv *harness.Inventory, p harness.Path, data []byte, match secret.Match) bool {
	owner := inv.Owner(p)
	isReference := path.Ext(p.Name) == ".md" && owner != nil && owner.Kind == harness.SkillKind && owner.Location.Path != p
	isGuess := match.Kind == "secret value" || strings.HasPrefix(match.Kind, "password")
	return isReference && isGuess && bytes.Count(data[:min(match.Start, len(data))], []byte("```"))%2 == 1
}

func travels(p harness.Path, reached []harness.Path) bool {
	rules := portable.Rules{Project: p.Root == harness.ProjectRoot}
	if slices.Contains(reached, p) {
		rules.Reached = []string{p.Name}
	}
	return rules.Travels(p.Name, false)
}

// reachedFiles lists what travels because a component runs or imports it, less a project's own code.
func reachedFiles(subject *checks.Subject) []harness.Path {
	reached := script.Dependencies(subject.Traces)
	for _, imported := range subject.Harness.Imports {
		reached = append(reached, imported.Target)
	}
	return slices.DeleteFunc(reached, func(p harness.Path) bool {
		inHarness := p.Root == harness.UserRoot || p.Within(harness.Path{Root: harness.ProjectRoot, Name: ".claude"})
		return !inHarness || !travels(p, []harness.Path{p})
	})
}

func outsideEnv(data []byte, found []secret.Match) []secret.Match {
	doc, err := jsondoc.Parse(data)
	if err != nil {
		// Settings that do not parse never travel, and have a finding already.
		return nil
	}
	for _, value := range secretVariables(doc) {
		start, end := value.Span()
		found = slices.DeleteFunc(slices.Clone(found), func(m secret.Match) bool { return m.Start < end && start < m.End })
	}
	return found
}

// secretVariables lists the values under any env that are secrets.
func secretVariables(doc *jsondoc.Doc) []*jsondoc.Node {
	var values []*jsondoc.Node
	for n := range doc.Root().All() {
		if n.Parent().Key() == "env" && len(opaque.In(n, n.Text())) > 0 {
			values = append(values, n)
		}
	}
	return values
}

var inSettings = &checks.Check{
	ID:       "secret.in-settings",
	Severity: checks.Info,
	Title:    "A value in settings stays on this host",
	Cause:    "hsync sends a value only if it is known to be plain, or has been shared. Each host keeps its own.",
	Hint:     "Set it on each host, and keep this file out of git. If it is no secret, `hsync share KEY` lets it travel.",
	Run: onValues(func(value *jsondoc.Node, at harness.Location, report checks.Report) {
		if len(opaque.In(value, opaque.Text(value))) > 0 {
			name := nameOf(value)
			report(checks.Finding{
				At: at, Key: name, Evidence: name, Status: checks.Pass,
				Message: fmt.Sprintf("The value of %s is not known to be plain, so hsync leaves it on this host unless it is shared.", name),
			})
		}
	}),
}

var lacking = &checks.Check{
	ID:       "secret.lacking",
	Severity: checks.Medium,
	Title:    "A setting lacks a value that stayed on another host",
	Cause:    "Part of it was not known to be plain, so " + opaque.Marker + " arrived in its place. Until that is replaced, it does not work as it does there.",
	Hint:     "Write this host's value over the marker. If the value is no secret, run `hsync share KEY` on the host that has it.",
	Run: onValues(func(value *jsondoc.Node, at harness.Location, report checks.Report) {
		if strings.Contains(value.Text(), opaque.Marker) {
			report(checks.Finding{
				At: at, Key: value.Text(), Evidence: value.Text(), Status: checks.Warn,
				Message: fmt.Sprintf("%s has a marker in place of a value.", nameOf(value)),
			})
		}
	}),
}

func nameOf(value *jsondoc.Node) string { return strings.Join(value.Path(), ".") }

// onValues runs a check over each value in the settings that are not a plugin's.
func onValues(judge func(*jsondoc.Node, harness.Location, checks.Report)) common.Run {
	return func(subject *checks.Subject, report checks.Report) {
		for _, settings := range subject.Harness.Settings {
			if settings.Scope == harness.PluginScope {
				continue
			}
			for value := range settings.Get().All() {
				judge(value, common.LineOf(settings.Component, value), report)
			}
		}
	}
}
