package main

import (
	"fmt"
	"net"
	"strings"
	"testing"
)

// syncthingDelays are the seconds for which it waits for more edits, on the host that sends and the one that takes.
type syncthingDelays struct{ watcher, puller float64 }

var syncthingAsItComes, syncthingTuned = syncthingDelays{10, 1}, syncthingDelays{0.1, 0}

// startSyncthing shares the harness of two hosts, with all that leaves loopback turned off.
func startSyncthing(b *testing.B, delays syncthingDelays, hosts ...*host) {
	var ids, addresses []string
	for _, h := range hosts {
		h.exec("syncthing", "generate", "--home", h.state(), "--no-port-probing").exits(0)
		ids = append(ids, strings.TrimSpace(h.exec("syncthing", "device-id", "--home", h.state()).exits(0).stdout))
		free, err := net.Listen("tcp", "127.0.0.1:0")
		must(b, err)
		addresses = append(addresses, free.Addr().String())
		must(b, free.Close())
	}
	for i, h := range hosts {
		config := fmt.Sprintf(syncthingConfig, h.path(), ids[0], ids[1], addresses[0], addresses[1], addresses[i], delays.watcher, delays.puller)
		files{"config.xml": config}.writeTo(b, h.state())
		h.env = []string{"STMONITORED=yes"} // One process, so that killing it ends it.
		h.agent, h.log = h.command("syncthing", "serve", "--home", h.state(), "--no-browser", "--no-restart"), &transcript{}
		h.agent.Stdout = h.log
		must(b, h.agent.Start())
		b.Cleanup(h.killAgent)
	}
	hosts[0].write(files{"ready": "ready"})
	eventually(b, "the two are in touch", func() bool { return hosts[1].has("ready") })
}

const syncthingConfig = `<configuration version="51">
  <folder id="harness" path="%[1]s" type="sendreceive" fsWatcherEnabled="true" fsWatcherDelayS="%[7]v" rescanIntervalS="3600">
    <device id="%[2]s"/><device id="%[3]s"/><pullerDelayS>%[8]v</pullerDelayS>
  </folder>
  <device id="%[2]s"><address>tcp://%[4]s</address></device>
  <device id="%[3]s"><address>tcp://%[5]s</address></device>
  <gui enabled="false"/>
  <options>
    <listenAddress>tcp://%[6]s</listenAddress>
    <globalAnnounceEnabled>false</globalAnnounceEnabled><localAnnounceEnabled>false</localAnnounceEnabled>
    <relaysEnabled>false</relaysEnabled><natEnabled>false</natEnabled><urAccepted>-1</urAccepted>
    <autoUpgradeIntervalH>0</autoUpgradeIntervalH><crashReportingEnabled>false</crashReportingEnabled>
    <reconnectionIntervalS>5</reconnectionIntervalS>
  </options>
</configuration>
`
