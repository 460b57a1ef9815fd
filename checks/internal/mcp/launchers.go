package mcp

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/checks/script"
	"hsync/internal/lists"
	"hsync/internal/textual"
)

var mcpLauncher = &checks.Check{
	ID:       "mcp.no-stdio",
	Severity: checks.High,
	Title:    "An MCP server is cut off from its input or output",
	Cause: "The client talks to a local server through its stdin and stdout. A container gets stdin only with -i, a terminal " +
		"(-t) cannot be had on a pipe, -d and ssh -n let go of it, and a server that is told to serve HTTP never reads it.",
	Hint: "Start the server in the foreground, with stdin open and no terminal.",
	Run: common.EachTrace(func(_ *checks.Subject, trace *script.Trace, report checks.Report) {
		command := trace.Command
		if command.Owner.Kind != harness.MCPKind {
			return
		}
		fault := judgeLaunch(append([]string{command.Text}, command.Args...))
		at := command.Location
		if call := lastCall(trace); fault.why == "" && call != nil {
			fault = judgeLaunch(append([]string{call.Name}, lists.Map(call.Args, func(arg script.Value) string { return arg.Text })...))
			// The script may have started the server in another way.
			at, fault.unsure = call.Site.Location(), fault.unsure || !call.Certain
		}
		if fault.why != "" {
			report(common.ForOwner(checks.Finding{
				At: at, Component: command.Owner, Key: command.Owner.Name, Evidence: command.Owner.Name, Status: checks.WarnIf(fault.unsure),
				Related: []harness.Path{command.Location.Path}, Hint: fault.hint,
				Message: fmt.Sprintf("%s cannot connect, because %s.", command.Owner.Name, fault.why),
			}))
		}
	}),
}

// lastCall is the program that a shell wrapper ends in, if that has the client's input and output.
func lastCall(trace *script.Trace) *script.Call {
	if len(trace.Calls) == 0 {
		return nil
	}
	call := trace.Calls[len(trace.Calls)-1]
	if call.Node == nil || call.Captured || call.Fed || call.Background || call.Tolerated {
		return nil
	}
	return call
}

type launchFault struct {
	why, hint string
	unsure    bool
}

func judgeLaunch(words []string) launchFault {
	if len(words) < 2 {
		return launchFault{}
	}
	program := strings.TrimSuffix(strings.ToLower(path.Base(strings.ReplaceAll(words[0], `\`, "/"))), ".exe")
	args := words[1:]
	var fault launchFault
	switch program {
	case "cmd", "wsl", "env", "sudo", "exec", "op", "doppler":
		if at := slices.IndexFunc(args, func(arg string) bool { return textual.Among(arg, "docker podman nerdctl kubectl ssh") }); at >= 0 {
			return judgeLaunch(args[at:])
		}
	case "docker", "podman", "nerdctl", "finch", "docker-compose":
		fault = judgeContainer(program, args)
	case "kubectl", "oc":
		fault = judgePod(args)
	case "ssh":
		fault = judgeSSH(args)
	}
	return cmp.Or(fault, judgeTransport(words))
}

// flags is the set of options on a command line, with each of -it by itself.
type flags map[string]bool

func (f flags) any(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return f[name] })
}

// leadingFlags reads options up to the first operand, and gives the words from there on. switches lists the letters,
// and longSwitches the long names, that take no value.
func leadingFlags(args []string, switches, longSwitches string) (flags, []string) {
	found := flags{}
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		name, value, hasValue := strings.Cut(args[0], "=")
		args = args[1:]
		takesNext := !hasValue && !textual.Among(name, longSwitches)
		if strings.HasPrefix(name, "--") {
			found[name] = value != "false"
		} else {
			rest := strings.TrimLeft(name[1:], switches)
			for _, letter := range name[1 : len(name)-len(rest)] {
				// ssh tells -tt from -t.
				found["-"+string(letter)+string(letter)] = found["-"+string(letter)]
				found["-"+string(letter)] = value != "false"
			}
			takesNext = !hasValue && len(rest) == 1
		}
		if takesNext && len(args) > 0 && !strings.HasPrefix(args[0], "-") {
			args = args[1:]
		}
	}
	return found, args
}

const containerSwitches = "--rm --init --privileged --read-only --interactive --tty --detach --publish-all --quiet --no-healthcheck --no-deps --no-TTY"

func judgeContainer(program string, args []string) launchFault {
	_, args = leadingFlags(args, "D", "--debug --tls --tlsverify")
	isCompose := program == "docker-compose"
	if len(args) > 0 && (args[0] == "container" || args[0] == "compose") {
		isCompose = args[0] == "compose"
		_, args = leadingFlags(args[1:], "", "")
	}
	if len(args) == 0 {
		return launchFault{}
	}
	verb := args[0]
	given, operands := leadingFlags(args[1:], "ditPqT", containerSwitches)
	switch {
	case isCompose && verb == "up":
		return launchFault{why: "compose up gives no container its stdin", hint: "Use `compose run --rm -T SERVICE`."}
	case verb != "run" && verb != "exec":
	case given.any("-d", "--detach"):
		return launchFault{why: "-d detaches the container from stdin and stdout", hint: "Take out -d, and give -i."}
	case isCompose:
		// It keeps stdin open, and asks for a terminal only when it has one.
	case given.any("-t", "--tty"):
		return launchFault{why: "-t asks for a terminal, and stdin is a pipe", hint: "Give -i without -t.", unsure: program != "docker"}
	case !given.any("-i", "--interactive"):
		// A variable may hold more options.
		isKnown := len(operands) > 0 && !strings.HasPrefix(operands[0], "$") && !strings.HasPrefix(operands[0], script.Hole)
		return launchFault{why: "without -i the container's stdin is closed", hint: fmt.Sprintf("Put -i straight after %s.", verb), unsure: !isKnown}
	}
	return launchFault{}
}

func judgePod(args []string) launchFault {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	keepsInput := slices.ContainsFunc(args, func(arg string) bool { return textual.StartsWith(arg, "-i", "-ti", "--stdin") })
	if keepsInput || !slices.Contains(args, "exec") && !slices.Contains(args, "run") {
		return launchFault{}
	}
	return launchFault{why: "without -i the pod's stdin is closed", hint: "Put -i before the --."}
}

func judgeSSH(args []string) launchFault {
	switch given, _ := leadingFlags(args, "46AaCfGgKkMNnqsTtVvXxYy", ""); {
	case given.any("-n", "-f", "-N"):
		return launchFault{why: "with -n, -f or -N, ssh does not pass stdin on", hint: "Take that option out."}
	case given.any("-tt"):
		return launchFault{why: "-tt forces a terminal, which echoes every request", hint: "Give -T in its place.", unsure: true}
	}
	return launchFault{}
}

var (
	networkTransport = textual.Lazy(` --transport[ =](sse|http|streamable-?http)(?: |$)`)
	// bridge matches what speaks stdio to the client, and takes the transport of a server behind it.
	bridge = textual.Lazy(`(?i)remote|proxy|gateway|bridge|https?://|stdio`)
)

func judgeTransport(words []string) launchFault {
	line := strings.Join(words, " ")
	match := networkTransport().FindStringSubmatch(line)
	if match == nil || bridge().MatchString(line) {
		return launchFault{}
	}
	return launchFault{
		why:  fmt.Sprintf("--transport %s makes it listen on a port and not on stdin", match[1]),
		hint: `Give --transport stdio, or run it yourself and list it by "type" and "url".`, unsure: true,
	}
}
