// Package hookio holds the checks for hooks that run but misunderstand the client: where their input comes from,
// what it holds, and which exit codes and replies count. It keeps to what reading a script establishes.
package hookio

import (
	"cmp"
	"regexp"
	"slices"

	"hsync/checks"
	"hsync/checks/client"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/checks/internal/repair"
	"hsync/checks/script"
)

// All lists the checks.
var All = []*checks.Check{
	inputNotStdin, stdinSpent, unknownField,
	wrongExit, reasonOnStdout, cannotBlock, exitSwallowed, ignoredReply,
	missesPowerShell, unsetVariable, lostOutput, stopLoop, startsClient, noTerminal, statusLineFails, forwardSlashes,
}

// hook is one command hook as a host would run it.
type hook struct {
	*script.Trace
	subject *checks.Subject
	config  *harness.Hook
	event   *client.Event
	sink    checks.Report
}

// hookCheck completes a check that judges each command hook.
func hookCheck(check checks.Check, judge func(hook)) *checks.Check {
	check.PerSystem = true
	check.Run = repair.Together(common.EachTrace(func(subject *checks.Subject, trace *script.Trace, report checks.Report) {
		if config := trace.Command.Hook; config != nil && !trace.Truncated {
			if event := subject.Harness.Schema.Event(config.Event); event != nil {
				judge(hook{trace, subject, config, event, report})
			}
		}
	}))
	return &check
}

// report files a finding at a site, with the file that starts the hook.
func (h hook) report(site script.Site, finding checks.Finding) {
	finding.At, finding.Component = site.Location(), h.Command.Owner
	finding.Related = append(finding.Related, h.Command.Location.Path)
	if finding.At.Path == h.Command.Location.Path {
		finding.Key += " " + h.config.Name
	}
	h.sink(finding)
}

// advise is report for a check that holds nothing back over a plugin which its author must mend.
func (h hook) advise(site script.Site, finding checks.Finding) {
	if site.Location().Path.InInstalledPlugin() {
		finding.Status = checks.Warn
	}
	h.report(site, finding)
}

// ifGuard is critical for a hook that is there to stop a tool call, and otherwise leaves the check's severity.
func (h hook) ifGuard() checks.Severity {
	return checks.Critical.If(h.Guards() && (h.CanBlock || h.matches(exitsTwo())))
}

// says reports whether any of the hook's source has one of these words, reached or not.
func (h hook) says(words ...string) bool {
	return slices.ContainsFunc(h.Scripts, func(s *script.Script) bool { return s.Says(words...) })
}

func (h hook) matches(pattern *regexp.Regexp) bool {
	return slices.ContainsFunc(h.Scripts, func(s *script.Script) bool { return pattern.MatchString(s.Source) })
}

// alsoServes reports whether a script file is run by another hook that passes a test.
func (h hook) alsoServes(s *script.Script, test func(*harness.Hook) bool) bool {
	return s.IsFile() && slices.ContainsFunc(h.subject.Traces, func(other *script.Trace) bool {
		return other != h.Trace && other.Command.Hook != nil && test(other.Command.Hook) &&
			slices.ContainsFunc(other.Scripts, func(o *script.Script) bool { return o.File.Path == s.File.Path })
	})
}

func (h hook) patch(changes []repair.Change) []checks.Edit {
	return repair.Patch(h.subject, h.Trace, changes...)
}

// setField is the edit that gives a field of the hook's handler or group a new text.
func (h hook) setField(key, text string) []checks.Edit {
	node := cmp.Or(h.config.Handler.Get(key), h.config.Group.Get(key))
	if node == nil {
		return nil
	}
	return repair.Value(h.Command.Location.Path, h.config.Doc, node, text)
}
