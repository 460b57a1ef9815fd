package harness

import (
	"cmp"
	"encoding/xml"
	"io"
	"path"
	"slices"
	"strings"

	"howett.net/plist"
	"mvdan.cc/sh/v3/shell"

	"hsync/checks/facts"
	"hsync/internal/charset"
	"hsync/internal/lists"
	"hsync/internal/opaque"
)

// job is what a scheduler's file says to start.
type job struct {
	name, description string
	// commands each hold a program and its arguments.
	commands [][]string
	env      map[string]string
	disabled bool
}

// jobReader adds scheduled jobs to an inventory.
type jobReader struct{ *reader }

// readJobs lists the host's scheduled jobs that point into the harness. The rest are none of hsync's business, so a
// file that cannot be read here is no problem.
func (r jobReader) readJobs() {
	if r.Machine == nil {
		r.Unsupported = append(r.Unsupported, "scheduled jobs")
		return
	}
	var dir Path
	var parse func(name string, data []byte) job
	switch r.host.OS {
	case facts.Darwin:
		dir, parse = r.Locate(r.host.Home+"/Library/LaunchAgents"), launchdJob
	case facts.Windows:
		dir, parse = r.Locate("C:/Windows/System32/Tasks"), r.windowsTask
	default:
		dir, parse = r.Locate(r.host.Home+"/.config/systemd/user"), r.systemdJob
	}
	if r.host.OS != facts.Windows {
		r.Unsupported = append(r.Unsupported, "cron jobs")
	} else if _, err := r.list(dir); err != nil {
		r.Unsupported = append(r.Unsupported, "Task Scheduler jobs, which this user cannot list")
	}
	for _, file := range r.children(dir) {
		if data, err := r.read(file); err == nil {
			r.addJob(file.path, parse(file.name, data))
		}
	}
}

func (r jobReader) addJob(file Path, j job) {
	commands := slices.DeleteFunc(j.commands, func(words []string) bool { return !slices.ContainsFunc(words, r.pointsIntoHarness) })
	if len(commands) == 0 {
		return
	}
	owner := r.add(Component{
		Kind: JobKind, Name: summary(j.name), Scope: UserScope, Location: Location{Path: file}, Platforms: []facts.OS{r.host.OS},
		Description: summary(cmp.Or(j.description, opaque.Hide(strings.Join(r.safeArgs(commands[0]), " ")))),
	}, file)
	if j.disabled {
		owner.drop("it is disabled")
	}
	for _, words := range commands {
		r.start(&Command{Owner: owner, Location: owner.Location, Text: words[0], Exec: true, Args: words[1:], Env: j.env})
	}
}

func (pl *Place) pointsIntoHarness(word string) bool {
	word = strings.ToLower(strings.ReplaceAll(word, `\`, "/"))
	root := pl.slashedAbs(Path{UserRoot, "."})
	spellings := []string{root}
	if rest, inside := strings.CutPrefix(pl.Show(Path{MachineRoot, root}), "~"); inside {
		spellings = append(spellings, "~"+rest, "$HOME"+rest, "${HOME}"+rest)
	}
	if pl.Project != nil {
		spellings = append(spellings, pl.slashedAbs(Path{ProjectRoot, ".claude"}))
	}
	return slices.ContainsFunc(spellings, func(dir string) bool { return strings.Contains(word, strings.ToLower(dir)+"/") })
}

func launchdJob(name string, data []byte) job {
	var agent struct {
		Label, Program       string
		ProgramArguments     []string
		EnvironmentVariables map[string]string
		Disabled             bool
	}
	if path.Ext(name) != ".plist" {
		return job{}
	}
	if _, err := plist.Unmarshal(data, &agent); err != nil {
		return job{}
	}
	words := agent.ProgramArguments
	if agent.Program != "" {
		words = append([]string{agent.Program}, words[min(1, len(words)):]...)
	}
	return job{name: cmp.Or(agent.Label, name), commands: [][]string{words}, env: agent.EnvironmentVariables, disabled: agent.Disabled}
}

func (r jobReader) systemdJob(name string, data []byte) job {
	name, isService := strings.CutSuffix(name, ".service")
	if !isService {
		return job{}
	}
	unit := job{name: name, env: map[string]string{}}
	for line := range strings.Lines(strings.ReplaceAll(string(data), "\\\n", " ")) {
		key, value, _ := strings.Cut(line, "=")
		value = strings.ReplaceAll(strings.TrimSpace(value), "%h", r.host.Home)
		switch strings.TrimSpace(key) {
		case "Description":
			unit.description = value
		case "Environment":
			for _, pair := range unitWords(value) {
				variable, text, _ := strings.Cut(pair, "=")
				unit.env[variable] = text
			}
		case "ExecStart", "ExecStartPre", "ExecStartPost":
			unit.commands = append(unit.commands, unitWords(strings.TrimLeft(value, "-:+!")))
		}
	}
	return unit
}

// unitWords splits a value as systemd does, near enough: its quoting is a shell's, and variables are left as they are.
func unitWords(value string) []string {
	words, err := shell.Fields(value, func(name string) string {
		if name == "IFS" {
			return ""
		}
		return "${" + name + "}"
	})
	if err != nil {
		return strings.Fields(value)
	}
	return words
}

func (r jobReader) windowsTask(name string, data []byte) job {
	var task struct {
		Description string `xml:"RegistrationInfo>Description"`
		Enabled     string `xml:"Settings>Enabled"`
		Actions     []struct {
			Command, Arguments string
		} `xml:"Actions>Exec"`
	}
	decoder := xml.NewDecoder(strings.NewReader(Text(charset.Decode(data))))
	// The text is already UTF-8, whatever its declaration says.
	decoder.CharsetReader = func(_ string, text io.Reader) (io.Reader, error) { return text, nil }
	if err := decoder.Decode(&task); err != nil {
		return job{}
	}
	found := job{name: name, description: task.Description, disabled: task.Enabled == "false"}
	home := strings.NewReplacer("%USERPROFILE%", r.host.Home, "%userprofile%", r.host.Home)
	for _, action := range task.Actions {
		words := append([]string{strings.Trim(action.Command, `"`)}, WindowsWords(action.Arguments)...)
		found.commands = append(found.commands, lists.Map(words, home.Replace))
	}
	return found
}

// WindowsWords cuts a Windows command line at the spaces outside double quotes.
func WindowsWords(line string) []string {
	quoted := false
	words := strings.FieldsFunc(line, func(r rune) bool {
		quoted = quoted != (r == '"')
		return r == ' ' && !quoted
	})
	for i, word := range words {
		words[i] = strings.ReplaceAll(word, `"`, "")
	}
	return words
}
