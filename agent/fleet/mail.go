package fleet

import (
	"context"
	"slices"
	"strings"
	"time"

	"hsync/agent/internal/peer"
	"hsync/agent/internal/waiting"
	"hsync/agent/internal/wire"
	"hsync/agent/mailbox"
)

// collect does not keep a report waiting for long on a git remote.
func (sv *Survey) collect(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, peer.OfferTimeout)
	defer cancel()
	sv.Mailbox.Collect(ctx)
}

func (s *HostStatus) noteLetter(word mailbox.Word) {
	s.Letter = word.Time.Truncate(time.Second)
	s.ByLetter = s.Reported && word.Latest && time.Since(word.Time).Abs() <= mailbox.LetterLife
}

// letterProblems says, by name, why hosts may have written more than this one has read.
func (sv *Survey) letterProblems() map[string]string {
	if !sv.Mailbox.IsSet() {
		return nil
	}
	problems := map[string]string{}
	for _, host := range sv.Mailbox.Report().Hosts {
		problems[host.Name] = host.Problem
	}
	return problems
}

// withWaitsOf adds what a host that is away has written of its own trouble, which no sync here has seen.
func withWaitsOf(left []wire.Wait, host string, written []wire.Wait) []wire.Wait {
	for _, wait := range written {
		known := slices.ContainsFunc(left, func(other wire.Wait) bool { return other.Cause == wait.Cause && other.What == wait.What })
		if !known && (slices.Contains(wait.Hosts, host) || slices.Contains(wait.From, host)) {
			left = append(left, wait)
		}
	}
	return left
}

// mailWaits has the gates that stay asked, and a mailbox that cannot be used.
func (sv *Survey) mailWaits() (items []Waiting) {
	if !sv.Mailbox.IsSet() {
		return nil
	}
	self := []string{sv.State.Member.Name()}
	if problem := sv.Mailbox.Problem(); problem != "" {
		items = append(items, Waiting{
			Summary: "the mailbox cannot be used: " + problem, Cause: waiting.NoMailbox, What: "letters", Hosts: self, For: []string{}, Why: problem,
			Next: "Mend that, and run `hsync mailbox exchange`.",
		})
	}
	for _, gate := range sv.Mailbox.Asked.All() {
		if gate.Passed {
			continue
		}
		item := Waiting{Cause: waiting.Asked, What: "the gate of " + gate.Source, Hosts: []string{}, For: []string{}}
		for _, host := range sv.State.Member.Others() {
			if gate.Awaits(host.ID) && !host.Optional {
				item.Hosts = append(item.Hosts, host.Name)
			}
		}
		item.Why = "no verdict yet from " + strings.Join(item.Hosts, ", ")
		item.Next = "A host judges when its agent, a sync or `hsync mailbox exchange` runs there. Then run the gate or the git command again."
		if len(item.Hosts) == 0 {
			item.Hosts, item.Why, item.Next = self, "every host has answered", "Run the gate or the git command again."
		}
		item.Summary = item.What + " stays asked: " + item.Why
		items = append(items, item)
	}
	return items
}
