package lan

import (
	"fmt"
	"io"
	"log"
	"log/slog"
	"net"
	"slices"

	"github.com/hashicorp/mdns"
)

const service = "_hsync._tcp"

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
	// A name has one address, so each interface has its own.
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
