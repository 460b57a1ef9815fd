package main

import (
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// saveToApplied edits one skill at a time, and reports the median wait until the peer's disk has the edit.
func saveToApplied(b *testing.B, from, to *host, harness files) {
	var waits []float64
	for i := 0; b.Loop(); i++ {
		time.Sleep(2 * time.Second) // People do not save faster, and the last edit's digests are done by then.
		name := fmt.Sprintf("skills/skill-%d/SKILL.md", i)
		edited := harness[name] + "One more line.\n"
		start := time.Now()
		from.write(files{name: edited})
		eventually(b, "the peer has the edit", func() bool {
			held, _ := os.ReadFile(to.path(name))
			return string(held) == edited
		})
		waits = append(waits, time.Since(start).Seconds()*1000)
	}
	slices.Sort(waits)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(waits[len(waits)/2], "median-ms")
	b.ReportMetric(waits[len(waits)-1], "worst-ms")
}

// lastWrite is the latest change to any file or folder of the hosts.
func lastWrite(b *testing.B, hosts ...*host) (latest time.Time) {
	for _, h := range hosts {
		must(b, filepath.WalkDir(h.root, func(_ string, entry fs.DirEntry, err error) error {
			if stat, gone := entry.Info(); gone == nil && stat.ModTime().After(latest) && entry.Name() != "health.json" {
				latest = stat.ModTime()
			}
			return err
		}))
	}
	return latest
}

func BenchmarkSaveToAppliedHsync(b *testing.B) {
	harness := largeHarness().with(guarded)
	mac := newHost(b, "mac", harness).found()
	pc := newHost(b, "pc", harness).join(mac)
	mac.run(0, "sync", "--yes")
	mac.run(0, "gate")
	for _, h := range []*host{mac, pc} {
		h.killAgent()
		h.startAgent("--sync")
	}
	time.Sleep(5 * time.Second)
	saveToApplied(b, mac, pc, harness)

	// The first periodic scan after an edit may still update the stat cache.
	time.Sleep(15 * time.Second)
	resting := time.Now()
	time.Sleep(30 * time.Second)
	if latest := lastWrite(b, mac, pc); latest.After(resting) {
		b.Errorf("an idle pair wrote something at %v", latest)
	}
}

// BenchmarkSaveToAppliedSyncthing leaves Syncthing's timing as it comes, and turns off all that leaves loopback.
func BenchmarkSaveToAppliedSyncthing(b *testing.B) {
	needs(b, "syncthing")
	harness := largeHarness().with(guarded)
	hosts := []*host{newHost(b, "mac", harness), newHost(b, "pc", harness)}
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
		files{"config.xml": fmt.Sprintf(syncthingConfig, h.path(), ids[0], ids[1], addresses[0], addresses[1], addresses[i])}.writeTo(b, h.state())
		h.env = []string{"STMONITORED=yes"} // One process, so that killing it ends it.
		h.agent, h.log = h.command("syncthing", "serve", "--home", h.state(), "--no-browser", "--no-restart"), &transcript{}
		h.agent.Stdout = h.log
		must(b, h.agent.Start())
		b.Cleanup(h.killAgent)
	}
	hosts[0].write(files{"ready": "ready"})
	eventually(b, "the two are in touch", func() bool { return hosts[1].has("ready") })
	time.Sleep(30 * time.Second)
	saveToApplied(b, hosts[0], hosts[1], harness)
}

const syncthingConfig = `<configuration version="51">
  <folder id="harness" path="%[1]s" type="sendreceive" fsWatcherEnabled="true" fsWatcherDelayS="10" rescanIntervalS="3600">
    <device id="%[2]s"/><device id="%[3]s"/>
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
