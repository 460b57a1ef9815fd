package lan

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/miekg/dns"
	"golang.org/x/net/ipv4"
)

const (
	queryTime = 600 * time.Millisecond
	// askings spreads repeats over a query, since Wi-Fi never resends a multicast packet.
	askings = 3
	// answersKept spaces out queries while a peer is away.
	answersKept = 2 * time.Second
	maxAnswers  = 256
	maxPacket   = 9000
	serviceName = service + ".local."
)

var mdnsGroup = &net.UDPAddr{IP: net.IPv4(224, 0, 0, 251), Port: 5353}

// Agent is an answer to a query. Anyone on the network can make one up.
type Agent struct{ ID, Addr string }

// answer is direct if it came from the address that it names. A host also names those on its other networks.
type answer struct {
	Agent
	direct bool
}

// Query asks every network that a listener is on for agents, and lists their addresses, likeliest first.
func Query(ctx context.Context, listen string) []Agent {
	if IsLoopback(listen) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, queryTime)
	defer cancel()
	networks := multicastAttachments(attachments(listen))
	answers := make([][]answer, len(networks))
	var asking sync.WaitGroup
	for i, a := range networks {
		asking.Go(func() { answers[i] = a.ask(ctx) })
	}
	<-ctx.Done()
	asking.Wait()
	var agents []Agent
	for _, direct := range []bool{true, false} {
		for _, a := range slices.Concat(answers...) {
			if a.direct == direct && !slices.Contains(agents, a.Agent) {
				agents = append(agents, a.Agent)
			}
		}
	}
	return agents
}

// ask collects answers on one interface until ctx ends. One that cannot multicast has none.
// The mdns package's own client is of no use on a network that has no router.
func (a attachment) ask(ctx context.Context) (answers []answer) {
	conn, err := net.ListenUDP("udp4", &net.UDPAddr{IP: a.ip.AsSlice()})
	if err != nil {
		return nil
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	question, err := (&dns.Msg{Question: []dns.Question{{Name: serviceName, Qtype: dns.TypePTR, Qclass: dns.ClassINET}}}).Pack()
	if err != nil || ipv4.NewPacketConn(conn).SetMulticastInterface(&a.iface) != nil {
		return nil
	}
	packet := make([]byte, maxPacket)
	for range askings {
		_, _ = conn.WriteToUDP(question, mdnsGroup)
		_ = conn.SetReadDeadline(time.Now().Add(queryTime / askings))
		for len(answers) < maxAnswers {
			n, from, err := conn.ReadFromUDPAddrPort(packet)
			if err != nil {
				break
			}
			if found, ok := readAnswer(packet[:n], from.Addr().Unmap()); ok && !slices.Contains(answers, found) {
				answers = append(answers, found)
			}
		}
	}
	return answers
}

func readAnswer(packet []byte, from netip.Addr) (answer, bool) {
	var reply dns.Msg
	if reply.Unpack(packet) != nil {
		return answer{}, false
	}
	var instance *dns.SRV
	ips := map[string]net.IP{}
	for _, record := range slices.Concat(reply.Answer, reply.Extra) {
		switch r := record.(type) {
		case *dns.SRV:
			if strings.HasSuffix(r.Hdr.Name, "."+serviceName) {
				instance = r
			}
		case *dns.A:
			ips[r.Hdr.Name] = r.A.To4()
		}
	}
	if instance == nil {
		return answer{}, false
	}
	id, _, _ := strings.Cut(instance.Hdr.Name, "-")
	ip, ok := netip.AddrFromSlice(ips[instance.Target])
	return answer{Agent{id, netip.AddrPortFrom(ip, instance.Port).String()}, ip == from}, ok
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

// Browse is Query, with answers up to two seconds old.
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
