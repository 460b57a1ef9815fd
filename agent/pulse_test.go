package agent

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"
)

func TestAPulseChangesOnlyWhenTheReviewWould(t *testing.T) {
	h := hostWith(t, folder{"CLAUDE.md": {Data: []byte("Be brief.\n"), Mode: 0o644}})
	notes := filepath.Join(h.machine.HarnessDir, "CLAUDE.md")
	ctx, pulse := t.Context(), h.Pulse()
	defer pulse.Close()
	review := func() ReviewReport {
		t.Helper()
		report, err := pulse.Review(ctx, ParityOptions{})
		if orFail(t, err); pulse.Changed(ctx) {
			t.Fatal("a review is out of date as soon as it is made")
		}
		return report
	}
	await := func(what string, holds func(context.Context) bool) {
		t.Helper()
		for deadline := time.Now().Add(time.Minute); !holds(ctx); time.Sleep(5 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatal("gave up waiting until " + what)
			}
		}
	}

	report, scanned := review(), pulse.scanned
	orFail(t, h.Decide(report, []Decision{{Subject: "component/" + report.Components[0].Ref(), Choice: ChooseKeep}}))
	if pulse.Changed(ctx) || !pulse.blind && pulse.scanned != scanned {
		t.Error("this host's own decision calls for a review, or the harness was read with no edit")
	}
	orFail(t, os.WriteFile(notes, []byte("Be very brief.\n"), 0o600))
	await("the edit shows", pulse.Changed)

	_, err := h.Init(ctx, SetupOptions{Name: "mac", Listen: "127.0.0.1:0"})
	orFail(t, err)
	review()
	var serving sync.WaitGroup
	running, stop := context.WithCancel(ctx)
	defer serving.Wait()
	defer stop()
	serving.Go(func() { _ = h.serve(running, slog.New(slog.DiscardHandler), false, false) })
	await("the agent shows", pulse.Changed)
	review()
}
