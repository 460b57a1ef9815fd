package main

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// liveGoroutine matches one in the scheduler's trace, where those that have ended have status 6.
var liveGoroutine = regexp.MustCompile(`(?m)^  G\d+: status=[0-57-9]\(`)

// footprint is what the agent holds: resident MiB, goroutines and open files.
func (h *host) footprint() [3]float64 {
	resident, _ := h.residentMiB()
	traces := strings.Split(h.log.String(), "SCHED ")
	open, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", h.agent.Process.Pid))
	must(h.t, err)
	// The last trace may be half written.
	return [3]float64{resident, float64(len(liveGoroutine.FindAllString(traces[max(len(traces)-2, 0)], -1))), float64(len(open))}
}

// BenchmarkAnHourOfEdits saves a file each second on a pair that syncs, and fails if what an agent holds has grown by a fifth.
func BenchmarkAnHourOfEdits(b *testing.B) {
	const periods, period = 6, 10 * time.Minute
	d := newDuo(b, largeHarness().with(guarded))
	d.pair()
	hosts := []*host{d.mac, d.pc}
	for _, h := range hosts {
		h.env = []string{"GODEBUG=schedtrace=20000,scheddetail=1"}
	}
	d.restart("--sync")
	edits := slices.Concat(slices.Repeat([]func() (string, string){d.nextSkill}, 58), []func() (string, string){d.nextHookScript, d.newSkill})
	fmt.Print("\n| Minutes | Edits so far | Resident MiB | Goroutines | Open files |\n|---|---|---|---|---|\n")
	var first [2][3]float64
	for i := range periods {
		var samples [2][3][]float64
		tick := time.NewTicker(time.Second)
		for start := time.Now(); time.Since(start) < period; <-tick.C {
			if d.applied(edits[d.edits%len(edits)]()); d.edits%10 != 0 {
				continue
			}
			for at, h := range hosts {
				for kind, value := range h.footprint() {
					samples[at][kind] = append(samples[at][kind], value)
				}
			}
		}
		fmt.Printf("| to %.0f | %d |", period.Minutes()*float64(i+1), d.edits)
		for kind, name := range []string{"memory", "goroutines", "open files"} {
			held := [2]float64{median(samples[0][kind]), median(samples[1][kind])}
			fmt.Printf(" %.0f, %.0f |", held[0], held[1])
			for at, h := range hosts {
				if i == 0 {
					first[at][kind] = held[at]
				} else if held[at] > 1.2*first[at][kind] {
					b.Errorf("%s on %s went from %.0f to %.0f", name, h.name, first[at][kind], held[at])
				}
			}
		}
		fmt.Println()
	}
}
