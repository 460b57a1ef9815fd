package main

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

// BenchmarkPeers prints the figures for docs/performance.md.
func BenchmarkPeers(b *testing.B) {
	bySize := map[int]*figures{1: {}, 10: {}}
	for _, times := range []int{1, 10} {
		b.Run(fmt.Sprintf("%dx", times), func(b *testing.B) {
			race := race{figures: bySize[times], times: times}
			b.Run("StartUp", race.startUp)
			b.Run("Doctor", race.doctor)
			b.Run("Fingerprint", race.fingerprint)
			b.Run("Log", race.log)
			b.Run("Agents", race.agents)
		})
	}
	defer fmt.Printf("%s\n\n", targets(*bySize[1], *bySize[10]))
	if len(*bySize[1]) == 0 { // Only the larger size was asked for.
		bySize[1], bySize[10] = bySize[10], bySize[1]
	}
	fmt.Printf("\n%s\n\n", bySize[1].table(*bySize[10]))
}

// targets has a row for each target whose figures were measured.
func targets(usual, tenfold figures) string {
	rows := []string{"| Target | Measured | Wanted | Holds |", "|---|---|---|---|"}
	add := func(what string, numerator, denominator float64, bound string, limit float64) {
		if numerator == 0 || denominator == 0 {
			return
		}
		ratio, holds := numerator/denominator, "**no**"
		if bound == "at most" && ratio <= limit || bound == "at least" && ratio >= limit {
			holds = "yes"
		}
		rows = append(rows, fmt.Sprintf("| %s | %.2f | %s %v | %s |", what, ratio, bound, limit, holds))
	}
	againstPeer := func(work string, limit float64) {
		row := usual.find(work)
		add(work+" ÷ "+row.peerName, row.hsync, row.peer, "at most", limit)
	}
	small, doctor := usual.find(smallSave).hsync, usual.find("Static doctor")
	add("Save to applied, 10,000 files ÷ 100", usual.find(skillSave).hsync, small, "at most", 1.5)
	add("Save to applied, 100,000 files ÷ 100", tenfold.find(skillSave).hsync, small, "at most", 3)
	againstPeer(skillSave, 2)
	againstPeer(twentySave, 2)
	againstPeer(heldSave, 2)
	againstPeer(awaySave, 2)
	againstPeer(scriptSave, 6)
	add("claude-code-lint ÷ static doctor", doctor.peer, doctor.hsync, "at least", 15)
	againstPeer(idleShare, 3)
	againstPeer(idleMemory, 1)
	add(skillSent+", KB", usual.find(skillSent).hsync, 1, "at most", 15)
	add("The whole log, four times the snapshots", usual.find(logOf(4*shortLog)).hsync, usual.find(logOf(shortLog)).hsync, "at most", 4)
	return strings.Join(rows, "\n")
}

// race measures at one size. Peers run only at the usual one.
type race struct {
	*figures
	times int
}

func (r race) startUp(b *testing.B) {
	if r.times > 1 {
		b.Skip()
	}
	h := benchHost(b, "mac", nil)
	r.add("Start-up", "ms", medians(101, h.timing(h.program, "--version"))[0])
}

// timing holds a command to success, since one that stops early is quick.
func (h *host) timing(command ...string) func() float64 {
	return func() float64 { return millisecondsOf(func() { h.exec(command[0], command[1:]...).exits(0) }) }
}

// withNoState measures each time as if hsync had never run.
func (h *host) withNoState(measure func() float64) func() float64 {
	return func() float64 {
		must(h.t, os.RemoveAll(h.state()))
		return measure()
	}
}

func (r race) doctor(b *testing.B) {
	h := benchHost(b, "mac", grownHarness(800*r.times))
	// The doctor starts the programs that a harness names, so what this user has installed would sway it.
	h.dir, h.env = h.home(), []string{"PATH=/usr/bin:/bin"}
	doctor := []string{h.program, "doctor", "--target", "all"}
	lint := append([]string{"/usr/bin/env", "PATH=" + os.Getenv("PATH"), "claudelint"}, lintArgs...)
	took, peak := h.withNoState(h.timing(doctor...)), h.withNoState(func() float64 { return h.peakMiB(doctor...) })
	if r.times > 1 {
		own := medians(5, took, peak)
		r.add("Static doctor", "ms", own[0])
		r.add("Static doctor, peak memory", "MiB", own[1])
		return
	}
	all := medians(9, took, h.timing(lint...), peak, func() float64 { return h.peakMiB(lint...) })
	r.add("Static doctor", "ms", all[0]).beside("claude-code-lint", all[1])
	r.add("Static doctor, peak memory", "MiB", all[2]).beside("claude-code-lint", all[3])

	session := strings.Repeat(`{"type":"user","message":{"role":"user","content":"Carry on with the work."}}`+"\n", 13_000)
	for i := range 2000 {
		h.write(files{fmt.Sprintf("projects/-work-app%d/%08d.jsonl", i%40, i): session})
	}
	h.exec("sync").exits(0)
	r.add("Static doctor, beside 2 GB of transcripts", "ms", medians(9, took)[0])
}

func (r race) fingerprint(b *testing.B) {
	h := benchHost(b, "mac", manySkills(10_000*r.times).with(guarded))
	h.dir = h.path()
	time.Sleep(time.Second) // git reads again what changed in the second of its index.
	h.exec("sh", "-c", "git init -q && git add . && git -c gc.auto=0 commit -qm all && sync").exits(0)
	fingerprint := h.timing(h.program, "fingerprint")
	first := medians(9, h.withNoState(fingerprint), h.timing("sh", "-c", "find . -name .git -prune -o -type f -exec sha256sum {} + >/dev/null"))
	again := medians(21, fingerprint, h.timing("git", "status", "--porcelain"))
	r.add("Fingerprint, unchanged", "ms", again[0]).beside("git status", again[1])
	r.add("Fingerprint, first time", "ms", first[0]).beside("sha256sum", first[1])
	r.add("Fingerprint, first time, peak memory", "MiB", h.withNoState(func() float64 { return h.peakMiB(h.program, "fingerprint") })())
}

const shortLog = 500

func logOf(snapshots int) string { return fmt.Sprintf("The whole log of %d snapshots", snapshots) }

func (r race) log(b *testing.B) {
	if r.times > 1 {
		b.Skip()
	}
	h := benchHost(b, "mac", manySkills(100))
	for made := 1; made <= 4*shortLog; made++ {
		h.write(files{fmt.Sprintf("skills/skill-%d/SKILL.md", made%10): skill(fmt.Sprintf("Helps with task %d.", made))})
		h.run(0, "snapshot")
		if made == shortLog || made == 4*shortLog {
			r.add(logOf(made), "ms", medians(5, h.timing(h.program, "log", "--limit", "0"))[0])
		}
	}
}
