package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"hsync/internal/secret"
	"hsync/snapshots"
)

const (
	decisionsKind = "decisions"
	longestReason = 1000
)

// Choice is what the owner wants done.
type Choice string

// The choices. The empty one takes a decision back.
const (
	ChooseFix     Choice = "fix"
	ChooseKeep    Choice = "keep"
	ChooseArchive Choice = "archive"
	ChooseWaive   Choice = "waive"
	ChooseLater   Choice = "later"
)

var choicesFor = map[string][]Choice{
	"finding":   {"", ChooseFix, ChooseKeep, ChooseWaive, ChooseLater},
	"component": {"", ChooseKeep, ChooseArchive, ChooseLater},
}

// Decision is the owner's word on a finding or a component. It changes nothing until it is applied.
type Decision struct {
	// Subject is finding/ID or component/KIND/NAME.
	Subject string    `json:"subject"`
	Choice  Choice    `json:"choice"`
	Reason  string    `json:"reason,omitempty"`
	By      string    `json:"by"`
	Time    time.Time `json:"time"`
	// One of these is set.
	Finding   *Finding           `json:"finding,omitempty"`
	Component *ReviewedComponent `json:"component,omitempty"`
}

// decided is a Decision as the record log holds it. One record has all that were made at once.
type decided struct {
	Subject string `cbor:"subject"`
	Choice  Choice `cbor:"choice"`
	Reason  string `cbor:"reason,omitempty"`
	// Archive is the archive's last record of the component. Once there is another, a yes to archiving is spent, and
	// cannot take out what has been restored since.
	Archive snapshots.ID `cbor:"archive"`
}

// Decide saves the subject, choice and reason of each decision. ShareDecisions passes them on.
func (h *Host) Decide(decisions []Decision) error {
	var batch []decided
	archive := h.records().Standing(archiveKind)
	for _, d := range decisions {
		kind, name, _ := strings.Cut(d.Subject, "/")
		reason := strings.TrimSpace(d.Reason)
		switch {
		case name == "" || !slices.Contains(choicesFor[kind], d.Choice):
			return fmt.Errorf("%.40q is no decision on %.80q", d.Choice, d.Subject)
		case d.Choice == ChooseWaive && reason == "":
			return errors.New("a waiver needs a reason")
		case len(reason) > longestReason:
			return fmt.Errorf("a reason has at most %d characters", longestReason)
		}
		batch = append(batch, decided{Subject: d.Subject, Choice: d.Choice, Reason: secret.Redact(reason), Archive: archive[name].ID})
	}
	if len(batch) == 0 {
		return nil
	}
	_, err := h.records().Append(decisionsKind, "", h.name(), snapshots.ID{}, batch)
	return err
}

// ShareDecisions tells the hosts that are awake. The rest hear from an agent.
func (h *Host) ShareDecisions(ctx context.Context) { h.tellPeers(ctx) }

// DecisionsReport lists the decisions that stand, and what applying them would take.
type DecisionsReport struct {
	Decisions []Decision `json:"decisions"`
	Tasks     []Task     `json:"tasks"`
}

// Decisions gives the latest word of any host on each subject of a review. One that has been carried out is left off.
func (h *Host) Decisions(review ReviewReport) DecisionsReport {
	standing := h.standingDecisions()
	report := DecisionsReport{Decisions: []Decision{}}
	for i, finding := range review.Findings {
		if d, ok := standing["finding/"+finding.Finding]; ok && finding.Waived == "" {
			d.Finding = &review.Findings[i]
			report.Decisions = append(report.Decisions, d)
		}
	}
	for i, component := range review.Components {
		subject := "component/" + component.ref()
		if d, ok := standing[subject]; ok && (component.Archivable || d.Choice != ChooseArchive) {
			d.Component = &review.Components[i]
			report.Decisions = append(report.Decisions, d)
			delete(standing, subject)
		}
	}
	report.Tasks = tasksOf(report.Decisions)
	return report
}

func (h *Host) standingDecisions() map[string]Decision {
	standing, archive := map[string]Decision{}, h.records().Standing(archiveKind)
	entries, _ := h.records().All() // `hsync verify` names those that cannot be read.
	for _, entry := range entries {
		var batch []decided
		if entry.Kind != decisionsKind || entry.Decode(&batch) != nil {
			continue
		}
		for _, d := range batch {
			standing[d.Subject] = Decision{Subject: d.Subject, Choice: d.Choice, Reason: d.Reason, By: entry.By, Time: entry.Time.Truncate(time.Second)}
			if d.Choice == "" || d.Choice == ChooseArchive && d.Archive != archive[strings.TrimPrefix(d.Subject, "component/")].ID {
				delete(standing, d.Subject)
			}
		}
	}
	return standing
}
