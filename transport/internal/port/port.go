// Package port shares one port number between TLS and memberlist's streams and packets.
package port

import (
	"bytes"
	"context"
	"errors"
	"net"
	"net/netip"
	"time"

	"github.com/hashicorp/memberlist"
)

const (
	tlsHandshake     = 0x16
	firstByteTimeout = 10 * time.Second
	// errorPause keeps a lasting fault, such as running out of descriptors, from spinning a loop.
	errorPause = 20 * time.Millisecond
)

// Port is a TCP listener and a UDP socket on one address. As a net.Listener it is the side of TLS.
type Port struct {
	tcp     net.Listener
	udp     net.PacketConn
	tls     chan net.Conn
	streams chan net.Conn
	packets chan *memberlist.Packet
	ctx     context.Context
	cancel  context.CancelFunc
	lobby   lobby
}

// Listen opens the port.
func Listen(addr string) (*Port, error) {
	tcp, err := net.Listen("tcp", addr)
	if err != nil {
		return nil, err
	}
	udp, err := net.ListenPacket("udp", addr)
	if err != nil {
		_ = tcp.Close()
		return nil, err
	}
	p := &Port{tcp: tcp, udp: udp, tls: make(chan net.Conn), streams: make(chan net.Conn), packets: make(chan *memberlist.Packet)}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	go repeat(p.accept)
	go repeat(p.receiver())
	return p, nil
}

// Close frees the port.
func (p *Port) Close() error {
	p.cancel()
	return errors.Join(p.tcp.Close(), p.udp.Close())
}

func repeat(step func() error) {
	for {
		if err := step(); errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			time.Sleep(errorPause)
		}
	}
}

func (p *Port) accept() error {
	conn, err := p.tcp.Accept()
	if err == nil {
		go p.sort(p.lobby.seat(conn))
	}
	return err
}

// sort hands a connection to TLS or to gossip by its first byte.
func (p *Port) sort(conn *guest) {
	defer context.AfterFunc(p.ctx, func() { _ = conn.Close() })()
	_ = conn.SetReadDeadline(time.Now().Add(firstByteTimeout))
	first, err := conn.reader.Peek(1)
	if err != nil {
		_ = conn.Close()
		return
	}
	_ = conn.SetReadDeadline(time.Time{})
	to := p.streams
	if first[0] == tlsHandshake {
		to = p.tls
	}
	select {
	case to <- conn:
	case <-p.ctx.Done():
		_ = conn.Close()
	}
}

func (p *Port) receiver() func() error {
	buf := make([]byte, 1<<16)
	return func() error {
		n, from, err := p.udp.ReadFrom(buf)
		if err != nil || n == 0 {
			return err
		}
		select {
		case p.packets <- &memberlist.Packet{Buf: bytes.Clone(buf[:n]), From: from, Timestamp: time.Now()}:
		case <-p.ctx.Done():
		}
		return nil
	}
}

// Addr is where the port listens.
func (p *Port) Addr() net.Addr { return p.tcp.Addr() }

// Accept gives the next connection that starts with a TLS handshake.
func (p *Port) Accept() (net.Conn, error) {
	select {
	case conn := <-p.tls:
		return conn, nil
	case <-p.ctx.Done():
		return nil, net.ErrClosed
	}
}

// Gossip is memberlist's side of the port. route says at which IP:PORT a member really is.
func (p *Port) Gossip(advertise netip.AddrPort, route func(memberlist.Address) string) memberlist.NodeAwareTransport {
	return gossipSide{p, advertise, route}
}

type gossipSide struct {
	port      *Port
	advertise netip.AddrPort
	route     func(memberlist.Address) string
}

func (s gossipSide) PacketCh() <-chan *memberlist.Packet { return s.port.packets }
func (s gossipSide) StreamCh() <-chan net.Conn           { return s.port.streams }
func (s gossipSide) Shutdown() error                     { return nil }

func (s gossipSide) FinalAdvertiseAddr(string, int) (net.IP, int, error) {
	return s.advertise.Addr().AsSlice(), int(s.advertise.Port()), nil
}

func (s gossipSide) WriteTo(b []byte, addr string) (time.Time, error) {
	return s.WriteToAddress(b, memberlist.Address{Addr: addr})
}

// WriteToAddress treats a packet that cannot be sent as lost. Given an error, memberlist would neither
// fall back to TCP nor suspect the peer.
func (s gossipSide) WriteToAddress(b []byte, to memberlist.Address) (time.Time, error) {
	addr, err := netip.ParseAddrPort(s.route(to))
	if err == nil {
		_, _ = s.port.udp.WriteTo(b, net.UDPAddrFromAddrPort(addr))
	}
	return time.Now(), err
}

func (s gossipSide) DialTimeout(addr string, timeout time.Duration) (net.Conn, error) {
	return s.DialAddressTimeout(memberlist.Address{Addr: addr}, timeout)
}

func (s gossipSide) DialAddressTimeout(to memberlist.Address, timeout time.Duration) (net.Conn, error) {
	return (&net.Dialer{Timeout: timeout}).DialContext(s.port.ctx, "tcp", s.route(to))
}
