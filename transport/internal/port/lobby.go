package port

import (
	"bufio"
	"cmp"
	"net"
	"slices"
	"sync"
)

// What all connections may hold together until they are admitted. Gossip streams never are.
const (
	lobbySeats = 256
	lobbyBytes = 8 << 20
)

// lobby bounds what strangers can cost. When it is full it drops its worst guest, and not the newest, so a
// crowd that says nothing cannot keep members out.
type lobby struct {
	mu     sync.Mutex
	guests []*guest // oldest first
	bytes  int
}

type guest struct {
	net.Conn
	reader *bufio.Reader // lets the port see the first byte
	lobby  *lobby
	source string
	// The lobby's lock guards these.
	bytes  int
	seated bool
}

func (l *lobby) seat(conn net.Conn) *guest {
	source, _, _ := net.SplitHostPort(conn.RemoteAddr().String())
	g := &guest{Conn: conn, reader: bufio.NewReaderSize(conn, 1), lobby: l, source: source, seated: true}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.guests = append(l.guests, g)
	if len(l.guests) > lobbySeats {
		crowd := map[string]int{}
		for _, g := range l.guests {
			crowd[g.source]++
		}
		l.dropWorst(func(g *guest) int { return crowd[g.source] })
	}
	return g
}

// dropWorst closes the oldest of the guests that cost most.
func (l *lobby) dropWorst(cost func(*guest) int) {
	worst := slices.MaxFunc(l.guests, func(a, b *guest) int { return cmp.Compare(cost(a), cost(b)) })
	l.unseat(worst)
	_ = worst.Conn.Close()
}

func (l *lobby) unseat(g *guest) {
	if g.seated {
		l.guests = slices.DeleteFunc(l.guests, func(other *guest) bool { return other == g })
		g.seated, l.bytes = false, l.bytes-g.bytes
	}
}

func (g *guest) Read(b []byte) (int, error) {
	n, err := g.reader.Read(b)
	l := g.lobby
	l.mu.Lock()
	defer l.mu.Unlock()
	if g.seated {
		g.bytes, l.bytes = g.bytes+n, l.bytes+n
	}
	for l.bytes > lobbyBytes {
		l.dropWorst(func(g *guest) int { return g.bytes })
	}
	return n, err
}

func (g *guest) leave() {
	g.lobby.mu.Lock()
	defer g.lobby.mu.Unlock()
	g.lobby.unseat(g)
}

func (g *guest) Close() error {
	g.leave()
	return g.Conn.Close()
}

// Admit frees a connection from the TLS listener of the limits on strangers.
func Admit(conn net.Conn) { conn.(*guest).leave() }
