package lan

import (
	"net"
	"net/netip"
	"testing"
)

func TestListenAddr(t *testing.T) {
	for given, want := range map[string]string{
		"":               "0.0.0.0:7439",
		":9000":          "0.0.0.0:9000",
		"10.0.0.2":       "10.0.0.2:7439",
		"localhost:9000": "127.0.0.1:9000",
		"::1":            "[::1]:7439",
		"[::1]":          "[::1]:7439",
		"9000":           "",
		"pc.local:9000":  "",
		":70000":         "",
	} {
		if got, err := ListenAddr(given); got != want || (err != nil) != (want == "") {
			t.Errorf("%q gives %q, %v; want %q", given, got, err, want)
		}
	}
	if got, err := ListenAddr("127.0.0.1:0"); err != nil || parse(got).Port() < firstPicked {
		t.Errorf("port 0 gives %q, %v", got, err)
	}
}

func TestTheHomeNetworkComesFirst(t *testing.T) {
	on := func(name, ip string, flags net.Flags) attachment {
		return attachment{net.Interface{Name: name, Flags: flags}, netip.MustParseAddr(ip)}
	}
	home := on("Wi-Fi", "192.168.1.5", 0)
	for _, other := range []attachment{
		on("docker0", "172.17.0.1", 0),
		on("vEthernet (WSL)", "172.20.0.1", 0),
		on("utun3", "10.8.0.2", net.FlagPointToPoint),
		on("Wi-Fi", "fd00::5", 0),
	} {
		if other.remoteness() <= home.remoteness() {
			t.Errorf("%s %s is not behind the home network", other.iface.Name, other.ip)
		}
	}
}
