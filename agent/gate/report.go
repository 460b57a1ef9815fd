package gate

import (
	"slices"
	"time"

	"hsync/agent/reports"
	"hsync/checks"
	"hsync/checks/ask"
	"hsync/checks/facts"
	"hsync/checks/live"
	"hsync/snapshots"
)

// Outcome is how a gate ended.
type Outcome string

// The outcomes. NoWorse and Overridden let a change through without being green.
const (
	Green      Outcome = "green"
	Red        Outcome = "red"
	NoVerdict  Outcome = "no-verdict"
	NoWorse    Outcome = "no-worse"
	Overridden Outcome = "overridden"
)

// Passes reports whether the change may go ahead.
func (o Outcome) Passes() bool { return o == Green || o == NoWorse || o == Overridden }

// Report is every host's verdict on one change.
type Report struct {
	Green    bool         `json:"green"`
	Outcome  Outcome      `json:"outcome"`
	Source   string       `json:"source"`
	Tree     snapshots.ID `json:"tree,omitzero"`
	Verdicts []Verdict    `json:"verdicts"`
	// PolicyLoosens lists what the change's hsync.toml would let through. None of it was applied.
	PolicyLoosens []string `json:"policyLoosens,omitempty"`
	// PolicyAccepted lists the waivers and other leeway that accepting the policy gave or took.
	PolicyAccepted []string `json:"policyAccepted,omitempty"`
	// Unknown lists the change's files that could not be sent.
	Unknown []reports.UnknownPath `json:"unknown,omitempty"`
	// Override is the owner's reason, and Problem why an overridden gate could not run or a receipt does not stand.
	Override string `json:"override,omitempty"`
	Problem  string `json:"problem,omitempty"`
	// Expires is set when the verdicts come from a receipt.
	Expires time.Time `json:"expires,omitzero"`
	// MailboxProblem says why letters could not be read or written.
	MailboxProblem string `json:"mailboxProblem,omitempty"`
}

// Verdict is what one host says of a change.
type Verdict struct {
	Host string `json:"host"`
	// Status is green, red or missing, and Reason says why it is missing. Cause is set if the host was not reached.
	Status    string          `json:"status"`
	Reason    string          `json:"reason,omitempty"`
	Cause     reports.Cause   `json:"cause,omitempty"`
	Optional  bool            `json:"optional,omitempty"`
	OS        facts.OS        `json:"os,omitempty"`
	Simulated bool            `json:"simulated,omitempty"`
	Tree      snapshots.ID    `json:"tree,omitzero"`
	FailOn    checks.Severity `json:"failOn,omitempty"`
	Results   []checks.Result `json:"results"`
	// Live is "ran", "declined" or "simulated", and Confinement what the hooks ran in.
	Live        string `json:"live,omitempty"`
	Confinement string `json:"confinement,omitempty"`
	// Judge says whether the host's client or the tables judged what loads.
	Judge ask.Judge `json:"judge,omitzero"`
	// Unjudged lists the guards that were neither read to their end nor run.
	Unjudged []string `json:"unjudged,omitempty"`
	// Existing names the findings that the host had before the change. It is set under NoWorse, and in a sync.
	Existing []string `json:"existing,omitempty"`
	// Asked is set when the question stays open for the host. Given is set for what it answered to that before this run.
	Asked bool      `json:"asked,omitempty"`
	Given time.Time `json:"given,omitzero"`

	// away is set when it was not reached, and has not answered before.
	away bool
}

func isWeaker(result checks.Result) bool { return result.ID == live.Weaker.ID }

// Weakens reports whether a guard that stops less is among the reasons for a refusal.
func (r Report) Weakens() bool {
	return slices.ContainsFunc(r.Verdicts, func(v Verdict) bool {
		return slices.ContainsFunc(v.Results, func(result checks.Result) bool { return isWeaker(result) && result.IsOpen() })
	})
}

// Weakened says, once each, what the owner has let guards stop no longer.
func (r Report) Weakened() []string {
	var messages []string
	for _, verdict := range r.Verdicts {
		for _, result := range verdict.Results {
			if isWeaker(result) && !result.IsOpen() && !slices.Contains(messages, result.Message) {
				messages = append(messages, result.Message)
			}
		}
	}
	return messages
}
