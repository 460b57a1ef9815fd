package gate

import (
	"context"
	"time"

	"hsync/agent/internal/wire"
	"hsync/snapshots"
)

// agentPatience is how long a command waits to hear that its agent is there, before it does the work itself.
const agentPatience = 250 * time.Millisecond

// answerOwn gives the proposer's verdict. A command leaves that to its agent, whose doctor is warm, if the agent would
// judge the same files in the same way. It never needs one.
func (h Host) answerOwn(ctx context.Context, motion Motion) (wire.Answer, error) {
	if !h.Serving && motion.Candidate.inStore() && motion.Base.inStore() && h.agentIsAlike(ctx) {
		var answer wire.Answer
		request := wire.JudgeRequest{Format: wire.Format, Proposal: motion.Proposal, Own: motion.Candidate.Own}
		if h.Fleet.Call(ctx, h.Fleet.Self().ID, wire.JudgeMethod, request, &answer) == nil && answer.Verdict != nil {
			return answer, nil
		}
	}
	return h.answer(ctx, motion.Proposal, motion.Candidate, motion.Base)
}

func (h Host) agentIsAlike(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, agentPatience)
	defer cancel()
	var outlook snapshots.ID
	return h.Fleet.Call(ctx, h.Fleet.Self().ID, wire.OutlookMethod, struct{}{}, &outlook) == nil && outlook == h.Machine.Outlook()
}

// inStore reports whether another process here can tell all that the candidate holds.
func (c *Candidate) inStore() bool {
	if c == nil || c.Own {
		return true
	}
	for _, entry := range c.Tree {
		if entry.Unknown != "" {
			return false
		}
	}
	return true
}
