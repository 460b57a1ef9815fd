package checks

import (
	"context"
	"fmt"
	"runtime"
	"time"

	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/checks/script"
)

// checkTimeout is far above what any static check needs, so reaching it means the check is stuck.
const checkTimeout = 30 * time.Second

// NewSubject reads a harness as one host would and follows the commands it starts.
func NewSubject(src harness.Source, host *facts.Facts, now time.Time) *Subject {
	inventory := harness.Read(src, host)
	return &Subject{Harness: inventory, Facts: host, Traces: script.Follow(inventory, host), Now: now}
}

// patience is how long checks wait behind a slow one.
const patience = 100 * time.Millisecond

// Run applies the checks side by side and returns their results, worst first. One that fails or hangs stops no other.
func Run(ctx context.Context, subject *Subject, all []*Check) []Result {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	var collectors []*collector
	queue := make(chan *collector, len(all))
	for _, check := range all {
		if check.Run != nil {
			collectors = append(collectors, newCollector(subject, check))
			queue <- collectors[len(collectors)-1]
		}
	}
	close(queue)
	// A goroutine for each check would cost more in stacks than the checks do.
	for range runtime.GOMAXPROCS(0) {
		go work(ctx, queue)
	}
	var results []Result
	for _, collected := range collectors {
		err := collected.wait(ctx)
		if results = append(results, collected.results()...); err != nil {
			results = append(results, Crash(collected.check.ID, err))
		}
	}
	return Sorted(results)
}

// work runs checks until none is left, or until one takes so long that another worker has taken its place.
func work(ctx context.Context, queue chan *collector) {
	for c := range queue {
		relief := time.AfterFunc(patience, func() { work(ctx, queue) })
		c.done <- Contain(func() error { return c.check.Run(ctx, c.subject, c.add) })
		if !relief.Stop() {
			return
		}
	}
}

// Contain runs work and returns its panic, if any, as an error.
func Contain(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	return work()
}

// Crash is the failing result for a step of the doctor that did not finish.
func Crash(step string, cause error) Result {
	return Crashed.Outside("", Finding{
		Key:      step,
		Message:  step + " did not finish, so the harness was not fully judged.",
		Evidence: cause.Error(),
	})
}
