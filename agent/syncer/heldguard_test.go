package syncer_test

import (
	"context"
	"strings"
	"testing"

	. "hsync/agent/internal/hosttest"
	"hsync/agent/internal/peer"
	"hsync/agent/internal/wire"
	"hsync/agent/syncer"
	"hsync/snapshots"
)

func TestAHostThatHasLostTheVersionBehindAHeldChangeGivesNoVerdict(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, pc := SyncedPair(t, Merge(Healthy, Files{"settings.json": "{}"}))
		pc.OnJudge(func(ctx context.Context, honest peer.Peer, request wire.JudgeRequest) (wire.Answer, error) {
			move := request.Proposal.Change.Moves[pc.ID()]
			tree, err := pc.State.Objects.ReadTree(move.From)
			Must(t, err)
			gone := tree.Get("CLAUDE.md")
			gone.ID = snapshots.Sum([]byte("No host has this.\n"))
			batch := pc.State.Objects.Batch()
			move.Shared = batch.PutTree(tree.With("CLAUDE.md", gone))
			Must(t, batch.Commit())
			request.Proposal.Change.Moves[pc.ID()] = move
			answer, err := honest.Judge(ctx, request)
			if answer.Verdict != nil {
				t.Error("pc has given a verdict")
			}
			return answer, err
		})
		mac.Write(Files{"settings.json": `{"permissions": {"deny": ["Bash(rm:*)"]}}`})
		plan := mac.Sync(syncer.Options{})
		if problem := plan.Hosts[1].Problem; !strings.Contains(problem, "held change to CLAUDE.md") {
			t.Errorf("pc says %q", problem)
		}
		pc.Holds(Healthy, Files{"settings.json": "{}"})
	})
}
