package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hsync/agent"
)

func verdictOf(t *testing.T, report agent.GateReport, name string) agent.Verdict {
	t.Helper()
	at := slices.IndexFunc(report.Verdicts, func(v agent.Verdict) bool { return v.Host == name })
	if at < 0 {
		t.Fatalf("no verdict of %s in %+v", name, report)
	}
	return report.Verdicts[at]
}

func TestGateRefusesWhatBreaksTheOtherHost(t *testing.T) {
	t.Parallel()
	mac, pc := pair(t, healthy)
	mac.run(0, "gate")

	mac.write(noTwin)
	mac.run(0, "doctor")
	mac.run(1, "gate").says("On pc", "hooks/news.ps1", "simulated Windows", "→")
	report := decoded[agent.GateReport](mac.run(1, "gate", "--json"))
	if here, there := verdictOf(t, report, "mac"), verdictOf(t, report, "pc"); report.Green || here.Status != "green" || there.Status != "red" ||
		!slices.Equal(findings(there.Results), []string{"twin.missing hooks/news.ps1"}) {
		t.Errorf("got %+v", report)
	}
	mac.run(0, "gate", "--as-is")

	mac.write(theTwin)
	mac.run(0, "gate")
	if pc.read("settings.json") != healthy["settings.json"] {
		t.Error("a gate wrote to the other host's harness")
	}
}

func TestGateJudgesWhatWouldReallyLand(t *testing.T) {
	t.Parallel()
	mac, _ := pair(t, healthy)
	mac.run(0, "gate", "--dir", healthy.folder(t))

	withoutTwin := healthy.folder(t)
	must(t, os.Remove(filepath.Join(withoutTwin, "hooks", "hello.ps1")))
	mac.run(1, "gate", "--dir", withoutTwin).says("hooks/hello.ps1")

	// Each host's own settings still name the script.
	must(t, os.Remove(filepath.Join(withoutTwin, "settings.json")))
	mac.run(1, "gate", "--dir", withoutTwin).says("hooks/hello.ps1")

	// A copier delivers the home path as it is written.
	bakedIn := strings.ReplaceAll(healthy["settings.json"], "$HOME", filepath.ToSlash(mac.home()))
	report := decoded[agent.GateReport](mac.run(1, "gate", "--json", "--dir", healthy.with(files{"settings.json": bakedIn}).folder(t)))
	if verdictOf(t, report, "mac").Status != "green" || verdictOf(t, report, "pc").Status != "red" {
		t.Errorf("got %+v", report)
	}

	mac.run(1, "gate", "--dir", healthy.with(files{"settings.json": `{"hooks": `}).folder(t)).says("settings.json")
}

func TestSilenceIsNeverGreen(t *testing.T) {
	t.Parallel()
	mac, pc := pair(t, healthy)
	mac.run(0, "gate")
	t.Run("frozen", func(t *testing.T) {
		freeze(t, pc.agent.Process)
		mac.run(3, "gate", "--timeout", "2s").says("pc", "timed out")
	})
	pc.killAgent()
	report := decoded[agent.GateReport](mac.run(3, "gate", "--json"))
	if report.Green || verdictOf(t, report, "pc").Status != "missing" {
		t.Errorf("got %+v", report)
	}
	mac.run(3, "gate", "--no-worse")
	mac.run(1, "gate", "--dir", healthy.with(nameless).folder(t))

	mac.run(0, "host", "set", "pc", "--optional")
	mac.run(0, "gate").says("Not judged on pc")
}

func TestAFileThatCannotTravelGetsNoVerdict(t *testing.T) {
	t.Parallel()
	mac, pc := pair(t, healthy)
	leaky := files{"hooks/hello.sh": "#!/usr/bin/env bash\nexport GITHUB_TOKEN=" + token("a") + "\n"}
	mac.write(leaky)
	there := verdictOf(t, decoded[agent.GateReport](mac.try("gate", "--json").omits(token("a"))), "pc")
	if there.Status != "missing" || !strings.Contains(there.Reason, "hooks/hello.sh") {
		t.Errorf("got %+v", there)
	}
	pc.write(leaky)
	if there = verdictOf(t, decoded[agent.GateReport](mac.try("gate", "--json")), "pc"); there.Status == "missing" {
		t.Errorf("a host with the same file gave no verdict: %+v", there)
	}
}

func TestTheOwnerIsNeverLockedOut(t *testing.T) {
	t.Parallel()
	broken := healthy.with(nameless)
	mac, _ := pair(t, broken)
	harmless := files{"skills/more/SKILL.md": skill("Does more.")}
	mac.run(1, "gate", "--dir", broken.with(harmless).folder(t))
	if report := decoded[agent.GateReport](mac.run(0, "gate", "--no-worse", "--json", "--dir", broken.with(harmless).folder(t))); report.Green {
		t.Error("no worse reads as green")
	}
	mac.run(1, "gate", "--no-worse", "--dir", broken.with(noTwin).folder(t)).says("hooks/news.ps1").omits("agents/scout.md")

	mac.write(harmless)
	mac.run(0, "gate", "--no-worse").says("not green")
	mac.write(files{"agents/second.md": nameless["agents/scout.md"]})
	mac.run(1, "gate", "--no-worse").says("agents/second.md")

	mac.write(files{"hsync.toml": "fail_on = "})
	mac.run(2, "gate")
	if report := decoded[agent.GateReport](mac.run(0, "gate", "--override", "demo in five minutes", "--json")); report.Green {
		t.Error("an override reads as green")
	}
	log, err := os.ReadFile(filepath.Join(mac.state(), "gates.log"))
	must(t, err)
	if !strings.Contains(string(log), "demo in five minutes") || !strings.Contains(string(log), `"no-worse"`) {
		t.Errorf("the log has:\n%s", log)
	}
}

func TestAChangeCannotLoosenThePolicyThatJudgesIt(t *testing.T) {
	t.Parallel()
	mac, pc := pair(t, healthy)
	lax := healthy.with(nameless).with(files{"hsync.toml": "fail_on = \"critical\"\n"}).folder(t)
	mac.run(1, "gate", "--dir", lax).says("--accept-policy")

	// The PC sleeps through the new policy, and catches up when it next proposes.
	pc.killAgent()
	mac.run(3, "gate", "--dir", lax, "--accept-policy")
	pc.run(0, "gate", "--dir", lax)

	slow := strings.Replace(healthy["settings.json"], `"type"`, `"timeout": 5000, "type"`, 1)
	pc.run(0, "gate", "--dir", healthy.with(files{"settings.json": slow}).folder(t))
	pc.run(1, "gate", "--dir", healthy.with(files{"settings.json": slow, "hsync.toml": "fail_on = \"medium\"\n"}).folder(t))
}

func TestAWaiverReachesEveryHostAndHidesNothingElse(t *testing.T) {
	t.Parallel()
	mac, pc := pair(t, healthy)
	mac.write(noTwin)
	mac.run(1, "gate")
	waive := []string{"waive", "twin.missing", "hooks/news.ps1", "--reason", "the PC needs no news"}
	mac.run(1, waive...).says("--yes")
	mac.run(0, append(waive, "--dry-run")...)
	mac.run(1, "gate")
	mac.run(0, append(waive, "--yes")...)
	mac.run(0, "gate").omits("--accept-policy")
	pc.write(noTwin)
	pc.run(0, "doctor").says("1 waived")

	mac.write(files{"settings.json": settingsFor("weather", "hello", "news"), "hooks/weather.sh": noTwin["hooks/news.sh"]})
	mac.run(1, "gate").says("hooks/weather.ps1").omits("hooks/news.ps1")
}

func TestAHostThatSleptThroughAJoinCannotGateWithoutTheNewcomer(t *testing.T) {
	t.Parallel()
	mac, pc := pair(t, healthy)
	pc.killAgent()
	newHost(t, "server", healthy).join(mac, "--simulate", "linux").killAgent()
	pc.run(3, "gate").says("server")
}
