package gate

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"slices"
	"time"

	"hsync/agent/internal/state"
	"hsync/checks"
	"hsync/internal/durable"
	"hsync/internal/secret"
	"hsync/snapshots"
)

// Record is one line of the gate log.
type Record struct {
	Time     time.Time         `json:"time"`
	Outcome  Outcome           `json:"outcome"`
	Source   string            `json:"source,omitempty"`
	Tree     snapshots.ID      `json:"tree,omitzero"`
	Override string            `json:"override,omitempty"`
	Problem  string            `json:"problem,omitempty"`
	Hosts    map[string]string `json:"hosts"`
}

func (g *Gate) logGate(report Report) error {
	record := Record{
		Time: time.Now().Truncate(time.Second), Outcome: report.Outcome, Source: report.Source, Tree: report.Tree,
		Override: secret.RedactProse(report.Override), Problem: secret.Redact(report.Problem), Hosts: map[string]string{},
	}
	for _, verdict := range report.Verdicts {
		record.Hosts[verdict.Host] = verdict.Status
	}
	if err := durable.MkdirAll(g.State.Dir); err != nil {
		return err
	}
	log, err := os.OpenFile(g.State.Path(state.GateLog), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(log).Encode(record), log.Close())
}

// LastGates reads the end of the log, newest first.
func (g *Gate) LastGates(limit int) []Record {
	const tail = 256 << 10
	gates := []Record{}
	log, err := os.Open(g.State.Path(state.GateLog))
	if err != nil {
		return gates
	}
	defer log.Close()
	_, _ = log.Seek(-tail, io.SeekEnd) // A shorter log is read from its start.
	data, _ := io.ReadAll(log)
	for _, line := range slices.Backward(bytes.Split(data, []byte("\n"))) {
		var record Record
		if len(gates) < limit && json.Unmarshal(line, &record) == nil {
			gates = append(gates, record)
		}
	}
	return gates
}

// LastGate lets the owner waive findings that only a gate showed.
type LastGate struct {
	Results []checks.Result `cbor:"results"`
	// Refused is this host's tree when a gate of it, or a sync, was red. It is zero for a gate of anything else.
	Refused snapshots.ID `cbor:"refused"`
}

func (g *Gate) keepGate(report Report, ofOwn bool) error {
	var last LastGate
	for _, verdict := range report.Verdicts {
		last.Results = append(last.Results, verdict.Results...)
	}
	last.Results = slices.DeleteFunc(last.Results, isWeaker) // No waiver covers one.
	if ofOwn && report.Outcome == Red {
		last.Refused = g.ownTree()
	}
	return state.Save(g.State.Path(state.LastGate), last)
}

// ownTree is zero if it cannot be had. The findings can then still be waived by name.
func (g *Gate) ownTree() snapshots.ID {
	rules := g.State.Policy.Lenient()
	if g.Workspace.Watch != nil { // An agent need not examine every file.
		captured, _ := g.Workspace.CaptureWatched(rules, g.State.Objects)
		return captured.ID
	}
	own, _ := g.Workspace.Fingerprint(rules)
	return own.Tree
}
