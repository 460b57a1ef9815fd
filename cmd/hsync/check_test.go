package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"hsync/agent/repocheck"
)

const stopHook = `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "sh \"${CLAUDE_PLUGIN_ROOT}/scripts/old.sh\""}]}]}}`

var notesPlugin = files{".claude-plugin/plugin.json": `{"name": "notes"}`, "hooks/hooks.json": stopHook, "scripts/old.sh": "#!/bin/sh\nafplay done.aiff\n"}

// inNewRepository has the host work in a repository whose main branch holds the files.
func (h *host) inNewRepository(content files) *host {
	h.t.Helper()
	needs(h.t, "git")
	h.dir = content.writeTo(h.t, filepath.Join(h.root, "repository"))
	h.exec("git", "init", "-qb", "main").exits(0)
	h.commitAll()
	return h
}

func (h *host) commitAll() {
	h.t.Helper()
	h.exec("git", "add", "-A").exits(0)
	h.exec("git", "commit", "-qm", "change").exits(0)
}

func TestCheckAPluginInAPullRequest(t *testing.T) {
	t.Parallel()
	runner := newHost(t, "runner", files{"settings.json": "{broken", "hsync.toml": "broken"}).inNewRepository(notesPlugin)
	report := decoded[repocheck.Report](runner.run(1, "check", runner.dir, "--json"))
	if got := findings(report.Results); !slices.Equal(got, []string{"program.other-system scripts/old.sh"}) {
		t.Fatalf("found %q", got)
	}
	runner.run(0, "check", runner.dir, "--base", "main").says("No worse", "there before: 1 failure")
	files{"scripts/old.sh": "#!/bin/sh\nafplay done.aiff\npython3 -c pass\n"}.writeTo(t, runner.dir)
	runner.run(1, "check", runner.dir, "--base", "main").says("python3").omits("afplay")
	runner.run(1, "check", "--base", "main", "--format", "markdown").says("# hsync check: Red", "`scripts/old.sh:3`")
	runner.run(0, "check", "--target", "darwin").says("Green", "a plugin")

	runner.run(2, "check", "--base", "origin/main").says("fetch it first")
	runner.run(2, "check", "--base", "").says("--base is empty")
	runner.run(2, "check", "--format", "html").says("github")
	runner.run(2, "check", "scripts").says("nothing to judge")
	if _, err := os.Stat(runner.state()); !os.IsNotExist(err) {
		t.Errorf("check made a state folder: %v", err)
	}
}

func TestCheckKeepsARepositorysTextOutOfGitHubsCommands(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no such file names")
	}
	const dir = "a,b::c%0A\n::stop-commands::x #1"
	runner := newHost(t, "runner", nil)
	runner.dir = t.TempDir()
	notesPlugin.writeTo(t, filepath.Join(runner.dir, dir))

	lines := strings.Split(strings.TrimSpace(runner.run(1, "check", "--format", "github").stdout), "\n")
	const script = `::error file=a%2Cb%3A%3Ac%250A\n%3A%3Astop-commands%3A%3Ax #1/scripts/old.sh,line=2,title=`
	if len(lines) != 3 || !strings.Contains(lines[0], "name.refused") || !strings.HasPrefix(lines[1], script) || !strings.HasPrefix(lines[2], "::notice title=hsync check::Red") {
		t.Errorf("the annotations are %q", lines)
	}
	runner.run(1, "check", "--format", "sarif").says(`"uri": "./a,b::c%250A%0A::stop-commands::x%20%231/scripts/old.sh"`).omits("uriBaseId", runner.dir)
}

const validateSARIF = `
const ajv = new (require("ajv"))({schemaId: "id", allErrors: true, format: "full"})
ajv.addMetaSchema(require("ajv/lib/refs/json-schema-draft-04.json"))
const valid = ajv.validate(require("@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"), JSON.parse(process.argv[1]))
console.log(ajv.errorsText())
process.exitCode = valid ? 0 : 1`

func TestSARIFFitsItsSchema(t *testing.T) {
	t.Parallel()
	modules := os.Getenv("HSYNC_TEST_SARIF")
	if modules == "" || runtime.GOOS == "windows" {
		t.Skip("this test needs HSYNC_TEST_SARIF, which .ci/tools sets")
	}
	needs(t, "node")
	runner := newHost(t, "runner", nil).inNewRepository(notesPlugin)
	runner.env = []string{"NODE_PATH=" + modules}
	validate := func(log string) outcome { return runner.exec("node", "-e", validateSARIF, log) }
	clean := runner.run(0, "check", "--format", "sarif", "--target", "darwin").stdout
	validate(clean).exits(0)
	validate(strings.Replace(clean, `"results"`, `"outcomes"`, 1)).exits(1).says("additional properties")

	files{"hsync.toml": "[[waiver]]\nid = 'program.other-system'\npath = 'scripts/old.sh'\nreason = 'Meant.'\n", "skills/é b.md": skill("Lies flat.")}.writeTo(t, runner.dir)
	validate(runner.run(1, "check", "--format", "sarif").says("suppressions", "%C3%A9%20b.md").stdout).exits(0)
	validate(runner.run(1, "check", "--format", "sarif", "--base", "main").says(`"unchanged"`, `"new"`).stdout).exits(0)
}

func TestTheActionRunsCheckWithItsInputsAsData(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("it links to the test's program")
	}
	needs(t, "bash")
	var action struct {
		Runs struct{ Steps []struct{ Name, Run string } }
	}
	text, err := os.ReadFile("../../action.yml")
	must(t, err)
	must(t, yaml.Unmarshal(text, &action))
	for _, step := range action.Runs.Steps {
		if strings.Contains(step.Run, "${{") {
			t.Errorf("%s splices an expression into its script", step.Name)
		}
	}
	runner := newHost(t, "runner", nil).inNewRepository(notesPlugin)
	must(t, os.Mkdir(filepath.Join(runner.root, "hsync-action"), 0o755))
	must(t, os.Symlink(self(t), filepath.Join(runner.root, "hsync-action", "hsync")))
	summary, sarif := filepath.Join(runner.root, "summary"), filepath.Join(runner.root, "out.sarif")
	step := func(inputs ...string) outcome {
		runner.env = append([]string{"RUNNER_TEMP=" + runner.root, "GITHUB_STEP_SUMMARY=" + summary, "FOLDER=.", "TARGET=all", "RECEIPT=false"}, inputs...)
		return runner.exec("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", action.Runs.Steps[len(action.Runs.Steps)-1].Run)
	}
	step().exits(1).says("::error file=scripts/old.sh,line=2")
	step("BASE=main", "SARIF_FILE="+sarif).exits(0)
	step("BASE=$(exit 0) main").exits(2).says("is no commit")
	step("BASE=main", "RECEIPT=true").exits(2).says("has no .hsync/roster.json")
	step("BASE=main", "RECEIPT=yes").exits(2)

	var log struct {
		Runs []struct {
			Results []struct{ BaselineState string }
		}
	}
	text, err = os.ReadFile(sarif)
	must(t, err)
	must(t, json.Unmarshal(text, &log))
	if results := log.Runs[0].Results; len(results) != 1 || results[0].BaselineState != "unchanged" {
		t.Errorf("the SARIF has %+v", results)
	}
}

func TestAReceiptIsVerifiedWithNoHost(t *testing.T) {
	t.Parallel()
	harness := files{"settings.json": `{"model": "opus"}`, "CLAUDE.md": "Be brief.\n"}
	needs(t, "git")
	mac, _ := pair(t, harness)
	mac.inNewRepository(harness)
	runner := newHost(t, "runner", nil)
	runner.dir = mac.dir
	verify := func(exit int) outcome {
		t.Helper()
		return runner.run(exit, "receipt", "verify", "--base", "main")
	}
	gateAndAttach := func(h *host) {
		t.Helper()
		receipt := filepath.Join(h.root, "receipt")
		h.run(0, "gate", "--rev", "HEAD", "--receipt", receipt)
		h.run(0, "receipt", "attach", receipt)
		h.commitAll()
	}
	verify(2).says("hsync receipt roster")
	mac.run(0, "receipt", "roster").says("mac and pc")
	mac.commitAll()
	var roster struct{ Entries []byte }
	text, err := os.ReadFile(filepath.Join(mac.dir, repocheck.RosterFile))
	must(t, err)
	must(t, json.Unmarshal(text, &roster))
	if strings.Contains(string(text)+string(roster.Entries), "127.0.0.1") {
		t.Error("the public roster has an address")
	}

	mac.exec("git", "checkout", "-qb", "change").exits(0)
	files{"CLAUDE.md": "Be kind.\n"}.writeTo(t, mac.dir)
	mac.commitAll()
	verify(1).says("has no .hsync/receipt")
	gateAndAttach(mac)
	verify(0).says("Green on mac and pc", "the user harness in .")

	// A file that no host is sent is part of the commit all the same.
	files{"install.sh": "true\n"}.writeTo(t, mac.dir)
	mac.commitAll()
	verify(1).says("other files")
	files{"CLAUDE.md": "Be rude.\n"}.writeTo(t, mac.dir)
	mac.commitAll()
	mac.run(1, "receipt", "attach", filepath.Join(mac.root, "receipt")).says("another change")

	// A change that brings a roster of its own is held to the base's.
	stranger := newHost(t, "mac", harness).found()
	stranger.dir = mac.dir
	stranger.run(0, "receipt", "roster")
	stranger.commitAll()
	gateAndAttach(stranger)
	verify(1).says("not in the roster")
	runner.run(2, "receipt", "verify").says("--base")
	if _, err := os.Stat(runner.state()); !os.IsNotExist(err) {
		t.Errorf("verifying made a state folder: %v", err)
	}
}
