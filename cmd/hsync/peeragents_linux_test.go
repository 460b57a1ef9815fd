package main

import (
	"fmt"
	"os"
	"syscall"
	"testing"
	"time"

	"hsync/agent/fleet"
)

// duo is two hosts that share a harness. All edits are made on the first.
type duo struct {
	*testing.B
	mac, pc       *host
	skills, edits int
	rounds        int
	// busy is set for Syncthing with a delay under a second, which keeps a core busy for good.
	busy bool
}

func newDuo(b *testing.B, harness files) *duo {
	defer syscall.Sync() // Or the first to wait for the disk would wait for all these files.
	return &duo{B: b, rounds: 9, skills: max(1, len(harness)/10), mac: benchHost(b, "mac", harness), pc: benchHost(b, "pc", harness)}
}

func (d *duo) hosts() []*host { return []*host{d.mac, d.pc} }

// pair leaves the two in step, with their hooks run once.
func (d *duo) pair() {
	d.pc.join(d.mac.found())
	d.mac.run(0, "sync", "--yes")
	d.mac.run(0, "gate")
}

func (d *duo) restart(flags ...string) {
	for _, h := range d.hosts() {
		h.killAgent()
		h.startAgent(flags...)
	}
	d.settle()
}

// settle waits until both are at rest, as they are between two saves by a person.
func (d *duo) settle() {
	eventually(d, "both are at rest", func() bool {
		before := agentsCPU(d, d.hosts())
		time.Sleep(1500 * time.Millisecond)
		return d.busy || agentsCPU(d, d.hosts())-before <= 100*time.Millisecond
	})
}

// nextSkill is an edit of a skill that has had none.
func (d *duo) nextSkill() (name, text string) {
	d.edits++
	name = fmt.Sprintf("skills/skill-%d/SKILL.md", d.edits%d.skills)
	return name, d.mac.read(name) + "One more line.\n"
}

func (d *duo) newSkill() (name, text string) {
	d.edits++
	return fmt.Sprintf("skills/new-%d/SKILL.md", d.edits), skill(fmt.Sprintf("Helps with task %d.", d.edits))
}

func (d *duo) nextHookScript() (name, text string) {
	d.edits++
	return "hooks/guard.sh", envGuard + fmt.Sprintf("# Edit %d\n", d.edits)
}

// applied saves a file, and waits until the peer's disk has it.
func (d *duo) applied(name, text string) {
	d.mac.write(files{name: text})
	d.arrives(name, text)
}

func (d *duo) arrives(name, text string) {
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(time.Millisecond) {
		if held, _ := os.ReadFile(d.pc.path(name)); string(held) == text {
			return
		} else if time.Now().After(deadline) {
			d.Fatalf("%s never arrived", name)
		}
	}
}

// twentyToApplied saves 17 skills and 3 agents that are red, and waits for the skills.
func (d *duo) twentyToApplied() float64 {
	return medians(d.rounds, func() float64 {
		green, red := files{}, files{}
		for range 17 {
			name, text := d.nextSkill()
			green[name] = text
		}
		for i := range 3 {
			red[fmt.Sprintf("agents/red-%d.md", i)] = nameless["agents/scout.md"] + fmt.Sprintln(d.edits)
		}
		d.settle()
		return millisecondsOf(func() {
			d.mac.write(green.with(red))
			for name, text := range green {
				d.arrives(name, text)
			}
		})
	})[0]
}

func (d *duo) saveToApplied(edit func() (name, text string)) float64 {
	return medians(d.rounds, func() float64 {
		name, text := edit()
		d.settle()
		return millisecondsOf(func() { d.applied(name, text) })
	})[0]
}

// sentKB counts the edit's whole wake: the sync, the gate, both digests, and the gossip meanwhile.
func (d *duo) sentKB(edit func() (name, text string)) float64 {
	return medians(3, func() float64 {
		d.settle()
		before := loopbackKB(d)
		d.applied(edit())
		d.settle()
		return loopbackKB(d) - before
	})[0]
}

func (d *duo) saveToStatus() float64 {
	shown := func() string {
		for _, h := range decoded[fleet.StatusReport](d.pc.try("status", "--json")).Hosts {
			if h.Name == "mac" {
				return h.Tree.String()
			}
		}
		return ""
	}
	return medians(d.rounds, func() float64 {
		before := shown()
		name, text := d.nextSkill()
		d.settle()
		return millisecondsOf(func() {
			d.mac.write(files{name: text})
			eventually(d, "status shows the edit", func() bool { return shown() != before })
		})
	})[0]
}

func (d *duo) gate() float64 {
	return medians(d.rounds, func() float64 {
		name, text := d.nextSkill()
		d.mac.write(files{name: text})
		d.settle()
		return d.mac.timing(d.mac.program, "gate")()
	})[0]
}

// idleCost is that of one agent. Memory is the most that either holds at any reading.
type idleCost struct{ mib, privateMiB, percent float64 }

// idleCosts watches pairs side by side.
func idleCosts(length time.Duration, pairs ...*duo) []idleCost {
	const readings = 30
	costs, before := make([]idleCost, len(pairs)), make([]time.Duration, len(pairs))
	for i, d := range pairs {
		before[i] = agentsCPU(d, d.hosts())
	}
	for range readings {
		time.Sleep(length / readings)
		for i, d := range pairs {
			for _, h := range d.hosts() {
				whole, private := h.residentMiB()
				costs[i].mib, costs[i].privateMiB = max(costs[i].mib, whole), max(costs[i].privateMiB, private)
			}
		}
	}
	for i, d := range pairs {
		costs[i].percent = (agentsCPU(d, d.hosts()) - before[i]).Seconds() / 2 / length.Seconds() * 100
	}
	return costs
}

func (d *duo) idleKBPerSecond() float64 {
	const seconds = 30
	before := loopbackKB(d)
	time.Sleep(seconds * time.Second)
	return (loopbackKB(d) - before) / 2 / seconds
}

// The rows that have targets.
const (
	smallSave  = "Save to applied, a skill of 100 files"
	skillSave  = "Save to applied, a skill"
	scriptSave = "Save to applied, a guard's script"
	twentySave = "Save to applied, 20 changes of which 3 are red"
	heldSave   = "Save to applied, a skill while those 3 are held"
	awaySave   = "Save to applied, a skill while a third host is away"
	skillSent  = "Traffic for an edited skill"
	idleShare  = "Idle agent, share of a core"
	idleMemory = "Idle agent, private memory"
)

func (r race) agents(b *testing.B) {
	harness := manySkills(10_000 * r.times).with(guarded)
	if r.times > 1 {
		r.largeAgents(b, harness)
		return
	}
	var tuned, tunedScript, tunedTwenty float64
	b.Run("SyncthingTuned", func(b *testing.B) {
		d := newDuo(b, harness)
		startSyncthing(b, syncthingTuned, d.hosts()...)
		d.busy = true
		time.Sleep(20 * time.Second)
		tuned, tunedScript = d.saveToApplied(d.nextSkill), d.saveToApplied(d.nextHookScript)
		tunedTwenty = d.twentyToApplied()
	})
	b.Run("Trouble", func(b *testing.B) {
		d := newDuo(b, harness)
		d.pair()
		d.restart("--sync")
		r.add(twentySave, "ms", d.twentyToApplied()).beside("Syncthing, tuned", tunedTwenty)
		r.add(heldSave, "ms", d.saveToApplied(d.nextSkill)).beside("Syncthing, tuned", tuned)
		d.mac.remove("agents")
		third := benchHost(b, "third", nil).join(d.mac)
		d.mac.run(0, "sync", "--yes")
		third.killAgent()
		r.add(awaySave, "ms", d.saveToApplied(d.nextSkill)).beside("Syncthing, tuned", tuned)
	})
	b.Run("Small", func(b *testing.B) {
		d := newDuo(b, manySkills(100).with(guarded))
		d.pair()
		d.restart("--sync")
		r.add(smallSave, "ms", d.saveToApplied(d.nextSkill))
	})
	b.Run("Hsync", func(b *testing.B) {
		d := newDuo(b, harness)
		d.pair()
		r.add("An edit shows in the peer's status", "ms", d.saveToStatus()).beside("Syncthing, tuned", tuned)
		r.add("Gate, one skill changed", "ms", d.gate())
		d.mac.run(0, "sync", "--yes")
		d.restart("--sync")
		r.add(skillSave, "ms", d.saveToApplied(d.nextSkill)).beside("Syncthing, tuned", tuned)
		r.add(scriptSave, "ms", d.saveToApplied(d.nextHookScript)).beside("Syncthing, tuned", tunedScript)
		r.add(skillSent, "KB", d.sentKB(d.nextSkill))
		r.add("Traffic for a new skill", "KB", d.sentKB(d.newSkill))
		r.add("Idle agent, traffic", "KB/s", d.idleKBPerSecond())
		b.Run("Idle", func(b *testing.B) { r.idle(b, d, harness) })
	})
}

// idle lasts five minutes, so that it takes in all that an agent does on a timer but for the hourly count of uses.
func (r race) idle(b *testing.B, ours *duo, harness files) {
	theirs := newDuo(b, harness)
	startSyncthing(b, syncthingAsItComes, theirs.hosts()...)
	theirs.rounds = 1
	b.ReportMetric(theirs.saveToApplied(theirs.nextSkill), "ms/save-by-Syncthing-untuned")
	time.Sleep(20 * time.Second)
	costs := idleCosts(5*time.Minute, ours, theirs)
	if since := time.Since(lastWrite(b, ours.hosts()...)); since < 15*time.Second {
		b.Errorf("an idle pair wrote something %v ago", since)
	}
	r.add("Idle agent, resident", "MiB", costs[0].mib).beside("Syncthing", costs[1].mib)
	r.add(idleMemory, "MiB", costs[0].privateMiB).beside("Syncthing", costs[1].privateMiB)
	r.add(idleShare, "%", costs[0].percent).beside("Syncthing", costs[1].percent)
}

func (r race) largeAgents(b *testing.B, harness files) {
	d := newDuo(b, harness)
	d.rounds = 5
	d.pair()
	r.add("An edit shows in the peer's status", "ms", d.saveToStatus())
	r.add("Gate, one skill changed", "ms", d.gate())
	d.mac.run(0, "sync", "--yes")
	d.restart("--sync")
	r.add(skillSave, "ms", d.saveToApplied(d.nextSkill))
	r.add(scriptSave, "ms", d.saveToApplied(d.nextHookScript))
	r.add(skillSent, "KB", d.sentKB(d.nextSkill))
	d.settle()
	idle := idleCosts(5*time.Second, d)[0]
	r.add("Idle agent, resident", "MiB", idle.mib)
	r.add(idleMemory, "MiB", idle.privateMiB)
}
