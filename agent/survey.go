package agent

import (
	"context"
	"slices"
	"time"

	"hsync/agent/internal/wire"
	"hsync/transport"
)

// surveyTimeout is how long a host has to answer before it counts as asleep.
const surveyTimeout = 2500 * time.Millisecond

// lastWord is what is known of a host after asking it.
type lastWord struct {
	host transport.Host
	self bool
	// digest has no Format if the host was never heard from.
	digest wire.Digest
	seen   time.Time
	err    error
}

// survey asks every host at once. This host comes first. With live, the others run their hooks before they answer.
func (h *Host) survey(ctx context.Context, live bool) []lastWord {
	timeout := surveyTimeout
	if live {
		timeout = DefaultGateTimeout
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	defer h.asking()()
	words := eachHost(h.fleet.Roster(), func(host transport.Host) lastWord {
		return h.ask(ctx, host, live && host.ID != h.fleet.Self().ID)
	})
	at := slices.IndexFunc(words, func(word lastWord) bool { return word.self })
	if at < 0 {
		return words
	}
	return slices.Concat(words[at:at+1], words[:at], words[at+1:])
}

func (h *Host) ask(ctx context.Context, host transport.Host, live bool) lastWord {
	entry, err := h.book().Ask(ctx, host.ID, wire.DigestRequest{Fresh: true, Live: live})
	word := lastWord{host: host, self: host.ID == h.fleet.Self().ID, digest: entry.Digest, seen: time.Now(), err: err}
	if err != nil {
		word.seen = h.fleet.LastSeen(host.ID)
	}
	return word
}

// lastWords has the digest held for each other host. It asks none.
func (h *Host) lastWords() (words []lastWord) {
	if paired, _ := h.paired(); !paired {
		return nil
	}
	for _, host := range h.fleet.Roster().Hosts() {
		if host.ID != h.fleet.Self().ID {
			words = append(words, lastWord{host: host, digest: h.book().Last(host.ID).Digest})
		}
	}
	return words
}
