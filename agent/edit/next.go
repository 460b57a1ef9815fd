package edit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"hsync/agent/internal/workspace"
	"hsync/checks"
	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/checks/portable"
	"hsync/internal/lists"
	"hsync/internal/textual"
)

// StepKind is a way to deal with findings that fix leaves.
type StepKind string

// The kinds of next step.
const (
	// OnlyStep keeps a hook or a server to the one system that it is written for.
	OnlyStep StepKind = "only"
	// InstallStep installs a program.
	InstallStep StepKind = "install"
	// EditStep is for a person, or for /harness-doctor.
	EditStep StepKind = "edit"
)

// NextStep is what to do about some findings. Each finding that is left has at least one.
type NextStep struct {
	Kind StepKind `json:"kind"`
	// Command is the line to run, and OS the system that it installs on.
	Command string   `json:"command,omitempty"`
	OS      facts.OS `json:"os,omitempty"`
	// Path is the file to edit. Brief has a line for each finding in it: where, what is wrong and what to do.
	Path     string   `json:"path,omitempty"`
	Project  string   `json:"project,omitempty"`
	Brief    []string `json:"brief,omitempty"`
	Findings []string `json:"findings"`
}

// nextSteps keeps the order of the findings, and joins those that one step deals with.
func (f *Fixer) nextSteps(left []checks.Result, exams workspace.Exams) []NextStep {
	steps, index := []NextStep{}, map[[3]string]int{}
	for _, result := range left {
		own := installSteps(result)
		if len(own) == 0 && f.State.Project == "" {
			own = onlySteps(result, exams)
		}
		if len(own) == 0 {
			own = []NextStep{{Kind: EditStep, Path: result.Path, Project: result.Project}}
		}
		for _, step := range own {
			key := [3]string{step.Command, step.Path, step.Project}
			at, known := index[key]
			if !known {
				at, index[key] = len(steps), len(steps)
				steps = append(steps, step)
			}
			steps[at].Findings = append(steps[at].Findings, result.Finding)
			if step.Kind == EditStep {
				steps[at].Brief = append(steps[at].Brief, briefOn(result))
			}
		}
	}
	return steps
}

func installSteps(result checks.Result) (steps []NextStep) {
	for _, system := range facts.Systems() {
		command := system.InstallCommand(result.Cause.Program)
		if command != "" && (len(result.OS) == 0 || slices.Contains(result.OS, system)) {
			steps = append(steps, NextStep{Kind: InstallStep, Command: command, OS: system})
		}
	}
	return steps
}

// plainRef is a name that every shell takes as it stands.
var plainRef = textual.Lazy(`^[\w/.:@-]+$`)

// onlySteps is for what uses something that one system alone has. A guard gets none, as the others would go without it.
func onlySteps(result checks.Result, exams workspace.Exams) (steps []NextStep) {
	works := slices.DeleteFunc(facts.Systems(), func(system facts.OS) bool { return slices.Contains(result.OS, system) })
	if len(works) != 1 || !slices.Contains([]string{"program.other-system", "path.other-system", "code.other-system"}, result.ID) {
		return nil
	}
	for _, trace := range exams.Traces(result) {
		owner := trace.Command.Owner
		isOwnHook := owner.Kind == harness.HookKind && owner.Location.Path.Name == portable.SettingsFile && !trace.Guards() && !trace.CanBlock
		if !isOwnHook && owner.Kind != harness.MCPKind || owner.Scope != harness.UserScope || !plainRef().MatchString(owner.Ref()) {
			return nil
		}
		command := fmt.Sprintf("hsync only %s --os %s", owner.Ref(), strings.ToLower(works[0].Title()))
		if !slices.ContainsFunc(steps, func(step NextStep) bool { return step.Command == command }) {
			steps = append(steps, NextStep{Kind: OnlyStep, Command: command})
		}
	}
	return steps
}

func briefOn(result checks.Result) string {
	where := result.ID
	if result.Line > 0 {
		where += fmt.Sprint(" at line ", result.Line)
	}
	systems := cmp.Or(strings.Join(lists.Map(result.OS, facts.OS.Title), " and "), "every system")
	return fmt.Sprintf("%s, on %s: %s %s", where, systems, result.Message, result.Hint)
}
