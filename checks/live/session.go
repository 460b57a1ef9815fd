package live

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/client"
	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/checks/live/internal/protocol"
	"hsync/checks/live/internal/stage"
	"hsync/checks/live/sandbox"
	"hsync/internal/opaque"
	"hsync/internal/secret"
	"hsync/internal/textual"
)

// session is a filled stage inside an open sandbox, in which commands start as this host's client would start them.
type session struct {
	subject  *checks.Subject
	options  Options
	stage    *stage.Stage
	box      *sandbox.Box
	sentinel *sandbox.Sentinel
	client   protocol.Session
	env      []string
}

func openSession(ctx context.Context, subject *checks.Subject, o Options, planner *stage.Planner, needs []*stage.Needs) (*session, error) {
	staged, err := planner.New()
	if err != nil {
		return nil, err
	}
	t := &session{subject: subject, options: o, stage: staged, sentinel: sandbox.NewSentinel(watched(subject, o)...)}
	t.client = protocol.Session{
		Schema: subject.Harness.Schema, ID: t.sentinel.ID(), Home: staged.Home, Project: staged.Project,
		Transcript:  path.Join(staged.Harness, "projects", harness.Slug(staged.Project), t.sentinel.ID()+".jsonl"),
		Backslashes: subject.Facts.OS == facts.Windows,
	}
	if err = errors.Join(staged.Fill(needs...), stage.Write(t.client.Transcript, t.transcript(), 0o600)); err == nil {
		t.box, err = sandbox.Open(ctx, sandbox.Options{
			Dir: filepath.FromSlash(staged.Dir), RealHome: o.Home, Hide: hidden(subject, o), Redirect: staged.Redirects(), Env: o.Env,
			Sentinel: t.sentinel,
		})
	}
	if err == nil {
		t.env = append(t.box.Env(), t.clientEnv()...)
		err = staged.FinishHome(t.box)
	}
	if err != nil {
		t.close()
		return nil, err
	}
	return t, nil
}

// close ends every process, and looks for the run's mark in real files.
func (s *session) close() leakSearch {
	var confinement sandbox.Confinement
	if s.box != nil {
		s.box.Close()
		confinement = s.box.Confinement()
	}
	s.stage.Remove()
	found := leakSearch{SessionID: s.client.ID}
	found.Leaks, found.Unsearched = s.sentinel.After(confinement).Search()
	if confinement.Files {
		found.Unsearched = nil // Nothing could be written there.
	}
	return found
}

func watched(subject *checks.Subject, o Options) []string {
	places := []string{o.Home, o.HarnessDir, subject.Harness.StateFile, subject.Harness.OriginProjectDir}
	for _, store := range o.Policy.Live.Stores {
		if rest, ok := strings.CutPrefix(store, "~/"); ok {
			store = filepath.Join(o.Home, rest)
		}
		places = append(places, store)
	}
	return places
}

// hidden lists the real files of hsync and of the client that hold secrets.
func hidden(subject *checks.Subject, o Options) []string {
	places := []string{o.StateDir, subject.Harness.StateFile}
	for _, name := range []string{".credentials.json", ".env", "secrets", "backups", "projects", "settings.json", "settings.local.json"} {
		places = append(places, filepath.Join(o.HarnessDir, name))
	}
	if project := subject.Harness.OriginProjectDir; project != "" {
		places = append(places, filepath.Join(project, ".env"), filepath.Join(project, ".claude", "settings.local.json"))
	}
	return places
}

// transcript is the conversation as far as a hook that reads it needs one.
func (s *session) transcript() []byte {
	line := func(role string, content any) []byte {
		message := fields("role", role, "content", content)
		if role == "assistant" {
			message = message.With("model", protocol.Model).With("usage", fields("input_tokens", 10, "output_tokens", 5))
		}
		return s.client.Line(fields("type", role, "message", message, "isSidechain", false, "uuid", role,
			"timestamp", s.subject.Now.UTC().Format("2006-01-02T15:04:05.000Z"), "cwd", protocol.Path("."), "sessionId", s.client.ID))
	}
	return append(line("user", "Add a short note to the README"), line("assistant", []protocol.Object{fields("type", "text", "text", "done")})...)
}

// applyToProject does to the project what a tool call would, so that the hooks that follow find the file.
func (s *session) applyToProject(p probe) {
	project, err := os.OpenRoot(s.stage.Project) // A hook may have left a link that leads out of it.
	if err != nil {
		return
	}
	defer project.Close()
	name := string(p.File())
	content, written := p.Input().Get("content").(string)
	if from, edited := p.Input().Get("old_string").(string); edited {
		before, _ := project.ReadFile(name)
		content, written = strings.Replace(string(before), from, p.Input().Get("new_string").(string), 1), true
	}
	if written {
		_ = project.WriteFile(name, []byte(content), 0o600) // A hook that misses the file is skipped, and says why.
	}
}

// tidy takes out of a hook's words what differs from run to run.
func (s *session) tidy(text string) string {
	var pairs []string
	for _, pair := range [][2]string{{s.stage.Home, "~"}, {s.stage.Project, "PROJECT"}, {s.stage.Dir, "SANDBOX"}} {
		dir, name := pair[0], pair[1]
		pairs = append(pairs, dir, name, strings.ReplaceAll(dir, "/", `\`), name)
		if filepath.VolumeName(dir) != "" {
			// Git Bash spells it from /tmp, or from /c.
			pairs = append(pairs, "/tmp"+strings.TrimPrefix(dir, path.Dir(s.stage.Dir)), name, "/"+strings.ToLower(dir[:1])+dir[2:], name)
		}
	}
	return strings.NewReplacer(append(pairs, s.client.ID, "SESSION")...).Replace(text)
}

// pathVariables are those that the client also fills in where no shell would.
var pathVariables = []string{"CLAUDE_PROJECT_DIR", "CLAUDE_PLUGIN_ROOT", "CLAUDE_PLUGIN_DATA"}

const (
	// keepsExitTwo is what newer clients append to a PowerShell command.
	keepsExitTwo = "\n; if (-not $?) { if ($LASTEXITCODE -eq 2) { exit 2 } }"
	// keepsFailure follows it for a guard that PowerShell gets for want of Git Bash. The client then also turns the
	// exit code of a line that is only a quoted string from 0 into 127, which is not repeated here.
	keepsFailure = "\n; if (-not $?) { exit 1 }"
)

// command is how the client starts a hook, or an MCP server before its own variables are filled in.
func (s *session) command(c *harness.Command) sandbox.Command {
	started := sandbox.Command{Env: s.envFor(c), Dir: filepath.FromSlash(s.stage.Project), NoScripts: c.Hook != nil}
	switch host := s.subject.Facts; {
	case c.Exec:
		s.startDirectly(&started, c)
	case goesToPowerShell(host, c):
		started.Path, started.Args = clientPowerShell(host), powerShellArgs(s.powerShellLine(c, started.Env))
	case host.OS == facts.Windows:
		s.startInGitBash(&started, c)
	default:
		started.Path, started.Args = cmp.Or(host.Shell.Path, "/bin/sh"), []string{"-c", s.staged(c, c.Text)}
	}
	return started
}

// staged is text of the harness with no secret, and with its paths pointed at the copy.
// A guard keeps what is merely opaque, which may be the very thing that it looks for.
func (s *session) staged(c *harness.Command, text string) string {
	if c.Hook == nil || !c.Hook.IsGuard() {
		text = strings.ReplaceAll(s.subject.Harness.Hide(text), secret.Redacted, sandbox.Placeholder)
	}
	return s.stage.Rewrite(secret.Replace(text, secret.Suspects(text), sandbox.Placeholder))
}

// fillPaths replaces ${NAME} for each of the path variables that is set.
func fillPaths(text string, env []string, spell func(name, value string) string) string {
	for _, name := range pathVariables {
		if value := lookupEnv(env, name); value != "" {
			text = strings.ReplaceAll(text, "${"+name+"}", spell(name, value))
		}
	}
	return text
}

func (s *session) startDirectly(started *sandbox.Command, c *harness.Command) {
	fill := func(text string) string {
		return fillPaths(s.staged(c, text), started.Env, func(name, value string) string {
			switch {
			case c.Hook != nil:
				return value
			case c.Env["CLAUDE_PLUGIN_ROOT"] != "":
				return filepath.ToSlash(value)
			}
			return "${" + name + "}"
		})
	}
	started.Path = fill(c.Text)
	for i, arg := range c.Args {
		if i > 0 && strings.HasPrefix(c.Args[i-1], "--") && !strings.Contains(c.Args[i-1], "=") && secret.IsSecretValue(c.Args[i-1], arg) {
			arg = sandbox.Placeholder
		}
		started.Args = append(started.Args, fill(arg))
	}
	if name := strings.TrimSuffix(strings.ToLower(filepath.Base(started.Path)), ".exe"); name == "bash" || name == "sh" {
		// Left to find a home for itself, MSYS2's would find the real one.
		started.Env = append(started.Env, "HOME="+filepath.FromSlash(s.stage.Home))
	}
}

func (s *session) powerShellLine(c *harness.Command, env []string) string {
	text := fillPaths(s.staged(c, c.Text), env, func(name, value string) string {
		switch {
		case s.client.Schema.Does(client.PowerShellPathVars):
			return "${env:" + name + "}"
		case name == "CLAUDE_PROJECT_DIR":
			return "${" + name + "}"
		}
		return filepath.ToSlash(value)
	})
	if s.client.Schema.Does(client.PowerShellKeepsExit2) {
		text += keepsExitTwo
		if !c.PowerShell && c.Hook != nil && c.Hook.IsGuard() {
			text += keepsFailure
		}
	}
	return text
}

func (s *session) startInGitBash(started *sandbox.Command, c *harness.Command) {
	started.Path = s.subject.Facts.Shell.Path
	if started.Path == "" || s.subject.Facts.ShellIsPowerShell() {
		// There is none, so the command fails to start.
		started.Path = cmp.Or(s.subject.Facts.GitBash.Path, facts.Stock(facts.Windows).GitBash.Path)
	}
	started.Args = []string{"-c", harness.GitBashLine(s.staged(c, c.Text))}
	for _, name := range pathVariables {
		if value := lookupEnv(started.Env, name); value != "" {
			started.Env = append(started.Env, name+"="+filepath.ToSlash(value))
		}
	}
	started.Env = append(started.Env, "HOME="+filepath.FromSlash(s.stage.Home), "PATH="+filepath.Dir(started.Path)+";"+lookupEnv(started.Env, "PATH"))
}

func (s *session) clientEnv() []string {
	home, project := filepath.FromSlash(s.stage.Home), filepath.FromSlash(s.stage.Project)
	version := strings.ReplaceAll(s.client.Schema.Version, ".", "-")
	env := []string{
		"CLAUDECODE=1", "CLAUDE_PROJECT_DIR=" + project, "CLAUDE_CODE_ENTRYPOINT=cli", "COREPACK_ENABLE_AUTO_PIN=0",
		"CLAUDE_CODE_SESSION_ID=" + s.client.ID, "AI_AGENT=claude-code_" + version + "_harness", "NoDefaultCurrentDirectoryInExePath=1",
		"CLAUDE_PID=2147483646", // No process has it, so a hook that signals the client reaches nothing.
	}
	if s.subject.Facts.OS == facts.Windows {
		env = append(env, s.windowsEnv(home)...)
	} else {
		env = append(env, "HOME="+home, "PWD="+project)
	}
	if lookupEnv(s.options.Env, "CLAUDE_CONFIG_DIR") != "" || s.stage.Harness != s.stage.Home+"/.claude" {
		env = append(env, "CLAUDE_CONFIG_DIR="+filepath.FromSlash(s.stage.Harness))
	}
	return env
}

// windowsEnv has HOME only where the owner has it, since the client sets none.
func (s *session) windowsEnv(home string) []string {
	drive := filepath.VolumeName(home)
	env := []string{"USERPROFILE=" + home, "HOMEDRIVE=" + drive, "HOMEPATH=" + home[len(drive):]}
	if lookupEnv(s.options.Env, "HOME") != "" {
		env = append(env, "HOME="+home)
	}
	if bash := s.subject.Facts.GitBash.Path; bash != "" {
		env = append(env, "SHELL="+bash)
	}
	return env
}

// lookupEnv ignores case on every system.
func lookupEnv(env []string, name string) string { return facts.Windows.Getenv(env, name) }

// envFor adds what the harness gives one command.
func (s *session) envFor(c *harness.Command) []string {
	env := slices.Clone(s.env)
	for _, name := range slices.Sorted(maps.Keys(c.Env)) {
		value := s.stage.Rewrite(c.Env[name])
		switch {
		case sandbox.SteersProxy(name):
			continue
		case !slices.Contains(pathVariables, name) && opaque.InVariable(name, c.Env[name]):
			value = sandbox.Placeholder
		case name == "HOME" || name == "USERPROFILE":
			value = filepath.FromSlash(s.stage.Home)
		case slices.Contains(pathVariables, name):
			value = filepath.FromSlash(value)
		case strings.EqualFold(name, "PATH"):
			value = filepath.SplitList(lookupEnv(s.env, name))[0] + string(os.PathListSeparator) + value // The shims stay first.
		}
		env = append(env, name+"="+value)
	}
	if root := c.Env["CLAUDE_PLUGIN_ROOT"]; root != "" {
		env = append(env, "CLAUDE_PLUGIN_DATA="+s.folder("plugins", "data", harness.Slug(path.Base(path.Dir(root)))))
	}
	if c.Hook != nil && textual.Among(c.Hook.Event, "Setup SessionStart CwdChanged FileChanged") && !goesToPowerShell(s.subject.Facts, c) {
		env = append(env, "CLAUDE_ENV_FILE="+filepath.Join(s.folder("session-env", s.client.ID), "sessionstart-hook-0.sh"))
	}
	return env
}

// folder is one that the client makes before it runs a hook.
func (s *session) folder(names ...string) string {
	dir := filepath.Join(s.stage.Harness, filepath.Join(names...))
	_ = os.MkdirAll(dir, 0o700) // The hook that needs it will say so.
	return dir
}
