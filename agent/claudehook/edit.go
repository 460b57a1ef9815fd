package claudehook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"hsync/agent/gate"
	"hsync/agent/internal/change"
	"hsync/agent/internal/health"
	"hsync/agent/internal/state"
	"hsync/agent/internal/workspace"
	"hsync/checks"
	"hsync/checks/facts"
	"hsync/checks/policy"
	"hsync/internal/realpath"
	"hsync/transport"
)

// editPatience is how long the model waits for the other hosts. One that takes longer is predicted.
const editPatience = 8 * time.Second

// afterEdit tells the model of the failures that its edit added. An edit of any other file costs a few lookups.
func (h *Hooks) afterEdit(ctx context.Context, payload gjson.Result) (string, error) {
	edit, ours := h.locateEdit(payload.Get("tool_input.file_path").Str, os.Getenv("CLAUDE_PROJECT_DIR"))
	if !ours {
		return "", nil
	}
	added, err := edit.addedFaults(ctx, edit.original(payload.Get("tool_response")), payload.Get("session_id").Str)
	if err != nil || len(added) == 0 {
		return "", err
	}
	return hookOutput("PostToolUse", map[string]string{
		"additionalContext": fmt.Sprintf("hsync: with your edit of %s, this Claude Code setup fails.\n%s\nMend it before you finish.", edit.path, added),
	}), nil
}

// harnessEdit is an edit of a file of the user harness or, with project set, of a workspace's.
type harnessEdit struct {
	*Hooks
	root, path, project string
	rules               *policy.Policy
}

func (h *Hooks) locateEdit(file, workspace string) (harnessEdit, bool) {
	edit := harnessEdit{Hooks: h, root: h.State.HarnessDir}
	var inside bool
	edit.path, inside = h.State.InHarness(file)
	if !inside {
		relative, inWorkspace := realpath.Below(file, workspace)
		if workspace == "" || !inWorkspace {
			return edit, false
		}
		edit.root, edit.path, edit.project = workspace, filepath.ToSlash(relative), workspace
	}
	edit.rules = h.State.Policy.Lenient()
	rules := h.State.Rules(edit.rules, edit.project != "")
	// A hook may run any file under the root. Most of a workspace is no part of its harness.
	if edit.project == "" {
		rules.Reached = []string{edit.path}
	}
	return edit, rules.Travels(edit.path, false)
}

// original is the file before the edit. The client reports it with LF, though Edit keeps a file's CRLF.
func (e harnessEdit) original(response gjson.Result) *change.File {
	text := response.Get("originalFile")
	if text.Type != gjson.String || response.Get("type").Str == "create" {
		return nil
	}
	now, _ := change.NewSet(e.root).Read(e.path)
	if put := response.Get("newString"); put.Exists() && !strings.Contains(put.Str+text.Str, "\r") && bytes.Contains(now.Bytes(), []byte("\r\n")) {
		text.Str = strings.ReplaceAll(text.Str, "\n", "\r\n")
	}
	return &change.File{Data: []byte(text.Str)}
}

func (e harnessEdit) addedFaults(ctx context.Context, original *change.File, session string) (added faults, err error) {
	undone := change.NewSet(e.root)
	if err := undone.Put(e.path, original); err != nil {
		return nil, err
	}
	verdicts := make(chan []gate.Verdict, 1)
	go func() { verdicts <- e.askFleet(ctx) }()
	before, beforeErr := e.staticFaults(ctx, undone)
	after, afterErr := e.staticFaults(ctx, change.NewSet(e.root))
	answered := <-verdicts
	if err := errors.Join(beforeErr, afterErr); err != nil {
		return nil, err
	}
	// What only another host can see is not known to be this edit's doing, so it is said once.
	var told []string
	memosOf(e.State).Read("edit", session, &told)
	isOld := func(result checks.Result) bool {
		return slices.ContainsFunc(before, func(old fault) bool { return old.Finding == result.Finding })
	}
	for _, verdict := range answered {
		for _, result := range verdict.Results {
			key := verdict.Host + " " + result.Finding
			fromHere := slices.ContainsFunc(after, func(now fault) bool { return now.Finding == result.Finding })
			if result.Blocks(verdict.FailOn) && !isOld(result) && (fromHere || !slices.Contains(verdict.Existing, result.Finding) && !slices.Contains(told, key)) {
				added.add(verdict.Host, result)
				told = append(told, key)
			}
		}
	}
	memosOf(e.State).Write("edit", session, slices.Compact(slices.Sorted(slices.Values(told))))
	for _, now := range after {
		for _, host := range now.hosts {
			judged := slices.ContainsFunc(answered, func(v gate.Verdict) bool { return v.Reason == "" && v.Host+predictedMark == host })
			if !judged && !isOld(now.Result) {
				added.add(host, now.Result)
			}
		}
	}
	return added, nil
}

const predictedMark = " (predicted)"

// staticFaults judges for this host, and for a stock profile in place of each other.
func (e harnessEdit) staticFaults(ctx context.Context, files *change.Set) (found faults, err error) {
	doctor, err := e.Workspace.Doctor(workspace.ViewOf(files.FS(), e.project))
	if err != nil {
		return nil, err
	}
	note := func(host, label string, exam workspace.Exam) {
		for _, result := range e.rules.Apply(exam.Results, host, exam.Facts.OS, time.Now()) {
			if result.Blocks(e.rules.FailOn) {
				found.add(label, result)
			}
		}
	}
	note(e.State.Member.Name(), e.State.Member.Name(), doctor.Host(ctx))
	if text, _ := files.Read(policy.FileName); e.project == "" {
		if _, err := policy.Parse(text.Bytes()); err != nil {
			found.add(e.State.Member.Name(), checks.BadPolicy.Outside(policy.FileName, checks.Finding{Message: err.Error()}))
		}
	}
	predicted := map[facts.OS]workspace.Exam{}
	for _, heard := range e.Survey.LastHeard() {
		if system := heard.Digest.Facts.OS; system != "" {
			if _, done := predicted[system]; !done {
				predicted[system] = doctor.Predict(ctx, system)[0]
			}
			note(heard.Host.Name, heard.Host.Name+predictedMark, predicted[system])
		}
	}
	return found, ctx.Err()
}

// askFleet gates the harness as it now is, and leaves no trace in the log. It does not wait for a host known to be away.
func (e harnessEdit) askFleet(ctx context.Context) []gate.Verdict {
	if e.project != "" || e.State.Member.Require() != nil {
		return nil
	}
	away := map[transport.HostID]error{}
	for _, known := range health.Note(e.State.Path(state.HealthNote)).Read().Hosts {
		if host, ok := e.State.Member.Roster().Find(known.Name); ok && !known.InReach {
			away[host.ID] = transport.ErrTimeout
		}
	}
	verdicts, _ := e.Gate.Advise(ctx, editPatience, away) // The static checks stand in.
	return verdicts
}
