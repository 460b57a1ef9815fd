package agent

import (
	"encoding/json"
	"errors"
	"os"
	"time"

	"hsync/internal/durable"
	"hsync/internal/secret"
	"hsync/snapshots"
)

const (
	gateLogFile  = "gates.log"
	lastGateFile = "last-gate.cbor"
)

// gateRecord is one line of the gate log.
type gateRecord struct {
	Time     time.Time         `json:"time"`
	Outcome  Outcome           `json:"outcome"`
	Source   string            `json:"source,omitempty"`
	Tree     snapshots.ID      `json:"tree,omitzero"`
	Override string            `json:"override,omitempty"`
	Problem  string            `json:"problem,omitempty"`
	Hosts    map[string]string `json:"hosts"`
}

func (h *Host) logGate(report GateReport) error {
	record := gateRecord{
		Time: time.Now().Truncate(time.Second), Outcome: report.Outcome, Source: report.Source, Tree: report.Tree,
		Override: secret.Redact(report.Override), Problem: secret.Redact(report.Problem), Hosts: map[string]string{},
	}
	for _, verdict := range report.Verdicts {
		record.Hosts[verdict.Host] = verdict.Status
	}
	if err := durable.MkdirAll(h.machine.StateDir); err != nil {
		return err
	}
	log, err := os.OpenFile(h.machine.Path(gateLogFile), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(log).Encode(record), log.Close())
}
