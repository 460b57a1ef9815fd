package transport

import (
	"crypto/tls"
	"net"
	"sync"
	"time"
)

// openConns are the connections that this host has made, busy or idle.
type openConns struct {
	mu  sync.Mutex
	all map[*conn]time.Time // when each last brought anything
}

type conn struct {
	*tls.Conn
	to   HostID
	open *openConns
}

func (o *openConns) add(to HostID, made *tls.Conn) net.Conn {
	c := &conn{made, to, o}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.all == nil {
		o.all = map[*conn]time.Time{}
	}
	o.all[c] = time.Now()
	return c
}

func (c *conn) Read(b []byte) (int, error) {
	n, err := c.Conn.Read(b)
	c.open.mu.Lock()
	defer c.open.mu.Unlock()
	if _, open := c.open.all[c]; open && n > 0 {
		c.open.all[c] = time.Now()
	}
	return n, err
}

// Close skips TLS's farewell, which can block for seconds on a frozen peer.
func (c *conn) Close() error {
	c.open.mu.Lock()
	defer c.open.mu.Unlock()
	delete(c.open.all, c)
	return c.NetConn().Close()
}

func (c *conn) path() [2]string {
	local, _, _ := net.SplitHostPort(c.LocalAddr().String())
	return [2]string{local, c.RemoteAddr().String()}
}

// dropStranded is for when a host has just answered. It ends the calls that TCP would keep waiting for minutes:
// those silent since the host was lost, and those silent on a path other than the one that answered.
func (o *openConns) dropStranded(to HostID, lost, asked time.Time) {
	o.mu.Lock()
	defer o.mu.Unlock()
	working := map[[2]string]bool{}
	for c, heard := range o.all {
		if c.to == to && !heard.Before(asked) {
			working[c.path()] = true
		}
	}
	for c, heard := range o.all {
		if c.to == to && (heard.Before(lost) || len(working) > 0 && !working[c.path()]) {
			delete(o.all, c)
			_ = c.NetConn().Close()
		}
	}
}
