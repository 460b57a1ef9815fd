package checks

import (
	"context"
	"fmt"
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

// Run applies the checks side by side and returns their results, worst first. One that fails stops no other.
func Run(ctx context.Context, subject *Subject, all []*Check) []Result {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	var started []*collector
	for _, check := range all {
		if check.Run == nil {
			continue
		}
		collected := newCollector(subject, check)
		started = append(started, collected)
		go func() { collected.done <- Contain(func() error { return check.Run(ctx, subject, collected.add) }) }()
	}
	var results []Result
	for _, collected := range started {
		err := collected.wait(ctx)
		if results = append(results, collected.results()...); err != nil {
			results = append(results, Crash(collected.check.ID, err))
		}
	}
	return Sorted(results)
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
