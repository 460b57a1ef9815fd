package agent

import (
	"context"
	"errors"
	"os"
	"time"

	"hsync/agent/internal/gate"
	"hsync/agent/internal/wire"
	"hsync/internal/durable"
	"hsync/snapshots"
)

// VerifyReceipt checks a receipt against this host's roster and policy, with no network. Given a source, it also
// checks that the receipt is for that. A receipt that does not stand gives a red report with a Problem.
func (h *Host) VerifyReceipt(ctx context.Context, path string, source *Source) (GateReport, error) {
	if err := h.requireFleet(); err != nil {
		return GateReport{}, err
	}
	data, err := readFile(path)
	if err != nil {
		return GateReport{}, err
	}
	report, subject := h.openReceipt(data)
	if source == nil || report.Problem != "" {
		return report, nil
	}
	run := &gateRun{Host: h, options: GateOptions{Source: h.settled(*source)}}
	defer run.close()
	motion, err := run.motion(ctx)
	if err == nil && motion.Proposal.Subject() != subject {
		report = refusedReceipt(errors.New("it is for another change than " + run.read.name))
	}
	return report, err
}

func (h *Host) openReceipt(data []byte) (GateReport, snapshots.ID) {
	accepted, rules, err := h.machine.InForce()
	if err != nil {
		return refusedReceipt(err), snapshots.ID{}
	}
	receipt, poll, err := gate.OpenReceipt(data, h.fleet.Roster(), accepted.ID(), time.Now())
	if err != nil {
		return refusedReceipt(err), snapshots.ID{}
	}
	poll.CompareBehaviour(rules)
	report := h.reportOf(poll)
	report.Source, report.Tree, report.Expires = receipt.Source, receipt.Tree, gate.Expiry(receipt, poll).Truncate(time.Second)
	return report, receipt.Question.Subject
}

func refusedReceipt(cause error) GateReport {
	return GateReport{Outcome: Red, Problem: cause.Error(), Verdicts: []Verdict{}}
}

// shelveReceipt keeps the latest word on a git revision, so that one which was green can still be merged or pushed
// after a host has gone to sleep. A later red takes the green away.
func (h *Host) shelveReceipt(subject snapshots.ID, status wire.Status, receipt []byte) error {
	if status == wire.Missing {
		return nil
	}
	shelved, _ := os.ReadDir(h.machine.Path("receipts")) // There is no folder before the first.
	for _, entry := range shelved {
		if stat, err := entry.Info(); err == nil && time.Since(stat.ModTime()) > gate.ReceiptLife {
			os.Remove(h.machine.Path("receipts", entry.Name()))
		}
	}
	return durable.WriteFile(h.machine.Path("receipts", subject.String()), receipt, 0o600)
}

// shelvedGreen finds a green receipt for a subject that still stands.
func (h *Host) shelvedGreen(subject snapshots.ID) (GateReport, bool) {
	data, err := os.ReadFile(h.machine.Path("receipts", subject.String()))
	if err != nil {
		return GateReport{}, false
	}
	report, found := h.openReceipt(data)
	return report, report.Green && found == subject
}
