package lan

import (
	"context"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/mdns"
)

const (
	service   = "_hsync._tcp"
	queryTime = 600 * time.Millisecond
	// answersKept spaces out queries while a peer is away.
	answersKept = 3 * time.Second
	maxAnswers  = 256
)

// Agent is an answer to a query. Anyone on the network can make one up.
type Agent struct{ ID, Addr string }

// multicastAttachments has one IPv4 address for each interface that can carry mDNS.
func multicastAttachments(all []attachment) []attachment {
	var chosen []attachment
	for _, a := range all {
		sameInterface := func(b attachment) bool { return b.iface.Index == a.iface.Index }
		if a.ip.Is4() && a.iface.Flags&net.FlagMulticast != 0 && !slices.ContainsFunc(chosen, sameInterface) {
			chosen = append(chosen, a)
		}
	}
	return chosen
}

// Beacon answers queries with a host's id and address, and nothing else.
type Beacon struct {
	ID, Listen string
	Log        *slog.Logger

	on      []attachment
	servers []*mdns.Server
}

// Refresh moves the beacon to the current interfaces, and reports whether their addresses changed.
func (b *Beacon) Refresh() bool {
	now := attachments(b.Listen)
	if slices.EqualFunc(now, b.on, func(x, y attachment) bool { return x.ip == y.ip && x.iface.Index == y.iface.Index }) {
		return false
	}
	b.Close()
	b.on = now
	for _, a := range multicastAttachments(now) {
		if err := b.serve(a); err != nil {
			b.Log.Warn("cannot answer mDNS queries", "interface", a.iface.Name, "cause", err)
		}
	}
	return true
}

func (b *Beacon) serve(a attachment) error {
	// A querier keeps one address for each name, so each interface has its own.
	name := fmt.Sprintf("%s-%d", b.ID, a.iface.Index)
	zone, err := mdns.NewMDNSService(name, service, "", name+".local.", int(parse(b.Listen).Port()), []net.IP{a.ip.AsSlice()}, []string{"v=1"})
	if err != nil {
		return err
	}
	server, err := mdns.NewServer(&mdns.Config{Zone: zone, Iface: &a.iface, Logger: quiet()})
	if err == nil {
		b.servers = append(b.servers, server)
	}
	return err
}

// Close stops answering.
func (b *Beacon) Close() {
	for _, s := range b.servers {
		_ = s.Shutdown()
	}
	b.servers = nil
}

// quiet drops the library's complaints about other devices' packets.
func quiet() *log.Logger { return log.New(io.Discard, "", 0) }

// Query asks every network that a listener is on for agents, and collects answers for a moment.
func Query(ctx context.Context, listen string) []Agent {
	if IsLoopback(listen) {
		return nil
	}
	answers := make(chan *mdns.ServiceEntry, maxAnswers)
	var queries sync.WaitGroup
	queries.Go(func() { time.Sleep(queryTime) }) // paces callers when there is no network
	for _, a := range multicastAttachments(attachments(listen)) {
		queries.Go(func() {
			// An interface that cannot multicast has no answers, and that is all a caller can use.
			_ = mdns.QueryContext(ctx, &mdns.QueryParam{
				Service: service, Timeout: queryTime, Interface: &a.iface, Entries: answers, DisableIPv6: true, Logger: quiet(),
			})
		})
	}
	done := make(chan struct{})
	go func() {
		queries.Wait() // the library keeps writing to entries that it has sent
		close(answers)
		close(done)
	}()
	select {
	case <-ctx.Done():
		return nil
	case <-done:
	}
	var agents []Agent
	for e := range answers {
		if id, _, _ := strings.Cut(e.Name, "-"); e.AddrV4 != nil && strings.HasSuffix(e.Name, "."+service+".local.") {
			agents = append(agents, Agent{id, net.JoinHostPort(e.AddrV4.String(), strconv.Itoa(e.Port))})
		}
	}
	return agents
}

// Browser shares one query among callers that ask at about the same time. Its zero value is ready.
type Browser struct {
	mu     sync.Mutex
	latest *search
}

type search struct {
	started time.Time
	done    chan struct{}
	agents  []Agent
}

// Browse is Query, with answers up to a few seconds old.
func (b *Browser) Browse(ctx context.Context, listen string) []Agent {
	b.mu.Lock()
	s := b.latest
	if s == nil || time.Since(s.started) > answersKept {
		s = &search{started: time.Now(), done: make(chan struct{})}
		b.latest = s
		go func() {
			s.agents = Query(context.WithoutCancel(ctx), listen)
			close(s.done)
		}()
	}
	b.mu.Unlock()
	select {
	case <-ctx.Done():
		return nil
	case <-s.done:
		return s.agents
	}
}
