package script

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/internal/lists"
	"hsync/internal/textual"
)

// utility is the output and verdict of the standard programs that scripts use to find out where they are.
func (t *tracer) utility(sc scope, s *state, call *Call) (Value, truth) {
	names, line := operands(call.Args), func(v Value) Value { return v.plus(text("\n")) }
	first, input := element(names, 0), unknown
	if sc.stdin != nil {
		input = *sc.stdin
	}
	if output, verdict := t.version(call); verdict != maybe {
		return output, verdict
	}
	if strings.TrimSpace(input.Text) == "" && passesNothingOn(call, names) {
		return text(""), truthOf(!strings.HasSuffix(call.Name, "grep"))
	}
	switch call.Name {
	case "mktemp":
		return Value{Text: Hole, msys: t.windows()}, maybe
	case "uname":
		return line(t.uname(call.Args)), yes
	case "dirname":
		return line(first.dir()), yes
	case "basename":
		return line(text(strings.TrimSuffix(first.base().Text, element(names, 1).Text))), yes
	case "realpath", "readlink", "greadlink", "grealpath":
		return line(t.absolute(s, first)), worksIfKnown(call)
	case "cygpath", "wslpath":
		first.msys = first.msys && !slices.ContainsFunc(call.Args, func(v Value) bool { return strings.HasPrefix(v.Text, "-") && strings.ContainsAny(v.Text, "mw") })
		return line(first), worksIfKnown(call)
	case "ls":
		if !hasShortOption(call.Args, "l") {
			return t.listScripts(s, names), maybe
		}
	case "cat", "head":
		if top, _, ends := strings.Cut(input.Text, "\n"); ends && !strings.Contains(top, Hole) && call.Name == "head" &&
			textual.Among(joinValues(call.Args, "").Text, "-1 -n1") {
			return line(input.with(top)), yes
		}
		if len(call.Args) == 0 || call.Name == "head" && strings.Count(input.Text, "\n") == 1 && len(names) == 0 {
			return input, yes
		}
	case "tr":
		return translate(input, names), yes
	case "grep", "egrep":
		return unknown, t.grep(call, input, names)
	}
	return unknown, maybe
}

// listScripts is ls as scripts use it to pick the first of several places. One that is there is as good as any.
func (t *tracer) listScripts(s *state, names []Value) Value {
	for _, name := range names {
		if isScript(name) && t.target(s, name).Presence == harness.Present {
			if len(names) == 1 {
				return name.plus(text("\n"))
			}
			return name.plus(text("\n" + Hole))
		}
	}
	return unknown
}

// version is the answer to --version, by which scripts tell GNU's utilities from BSD's.
func (t *tracer) version(call *Call) (Value, truth) {
	if len(call.Args) != 1 || call.Args[0].Text != "--version" || !textual.Among(call.Name, "sed date stat find xargs readlink du") {
		return unknown, maybe
	}
	switch t.host.Flavor(call.Name) {
	case facts.GNU:
		return text(call.Name + " (GNU " + Hole), yes
	case facts.BSD:
		return text(""), no
	}
	return unknown, maybe
}

// passesNothingOn reports whether the call is a filter that makes nothing of empty input.
func passesNothingOn(call *Call, names []Value) bool {
	if textual.Among(call.Name, "grep egrep fgrep") {
		return len(names) == 1 && !textual.Among(names[0].Text, "^$ .* ^") && !hasShortOption(call.Args, "vc")
	}
	return call.Name == "tr" || textual.Among(call.Name, "sed awk cut head tail sort uniq xargs") && len(names) <= 1 && !strings.Contains(element(names, 0).Text, "END")
}

func worksIfKnown(call *Call) truth {
	if call.Tool.State == facts.Unknown {
		return maybe
	}
	return yes
}

func (t *tracer) uname(args []Value) Value {
	switch joinValues(args, " ").Text {
	case "", "-s":
		return t.pick("MINGW64_NT-10.0-26100", "Darwin", "Linux")
	case "-o":
		return t.pick("Msys", "Darwin", "GNU/Linux")
	case "-r":
		// On Linux the release may say that this is WSL.
		return t.pick("3.6.3", "24.0.0", Hole)
	case "-a":
		return t.pick("MINGW64_NT-10.0-26100 Msys", "Darwin", "Linux "+Hole)
	}
	return unknown
}

func translate(input Value, sets []Value) Value {
	switch joinValues(sets, " ").Text {
	case "[:upper:] [:lower:]", "A-Z a-z", "[A-Z] [a-z]":
		return input.with(strings.ToLower(input.Text))
	case "[:lower:] [:upper:]", "a-z A-Z", "[a-z] [A-Z]":
		return input.with(strings.ToUpper(input.Text))
	}
	return unknown
}

func (t *tracer) grep(call *Call, input Value, names []Value) truth {
	if len(names) == 2 && t.foreign(names[1].Text) {
		return no
	}
	if len(names) != 1 || hasShortOption(call.Args, "vFxw") {
		return maybe
	}
	expression := "(?m)" + strings.ReplaceAll(names[0].Text, `\|`, "|")
	if hasShortOption(call.Args, "i") {
		expression = "(?i)" + expression
	}
	return search(input, text(expression))
}

// noteFiles records what a program that is not an interpreter does with the paths among its arguments.
func (t *tracer) noteFiles(sc scope, s *state, call *Call) {
	names := operands(call.Args)
	for i, name := range names {
		if !isAbs(name.Text) && name.Origin == Written && !name.Eaten && (path.Ext(name.Text) == "" || !textual.Among(call.Name, "cat head tail")) {
			continue
		}
		last, access := i == len(names)-1, Pass
		switch {
		case textual.Among(call.Name, "dirname basename realpath readlink cygpath wslpath tr"):
			continue
		case textual.Among(call.Name, "grep egrep rg sed awk jq yq"):
			// The first operand is a program or pattern, and the ones between may be values of options.
			if i == 0 {
				t.noteRulesFile(sc, s, call, name)
				continue
			} else if last && !slices.ContainsFunc(call.Args, takesNoFile) {
				access = Read
			}
		case textual.Among(call.Name, "mkdir touch tee rm rmdir mktemp chmod sqlite3"), textual.Among(call.Name, "cp mv ln rsync install") && last:
			access = Write
		case textual.Among(call.Name, "cat head tail wc sort cut ls find stat diff cmp cp mv afplay paplay aplay"):
			access = Read
		}
		t.use(sc, s, call.Site, name, access)
	}
}

// noteRulesFile records the file after -f. Without it nothing matches, so a test of the status does not handle its loss.
func (t *tracer) noteRulesFile(sc scope, s *state, call *Call, name Value) {
	if slices.ContainsFunc(call.Args, func(v Value) bool {
		return isShortOption(v.Text, "f") && strings.HasSuffix(v.Text, "f") || textual.Among(v.Text, "--file --from-file")
	}) {
		sc.tolerated = false
		t.use(sc, s, call.Site, name, Read)
	}
}

func takesNoFile(option Value) bool { return textual.Among(option.Text, "--arg --argjson --args -v") }

// unwrap finds the command that a wrapper such as env or timeout starts, and the state that it starts in.
func unwrap(name string, args []Value, s *state) ([]Value, *state) {
	valued, skip := "", 0
	switch name {
	case "env", "cross-env":
		valued = "-u -C"
	case "sudo", "doas":
		valued = "-u -g"
	case "nice", "ionice":
		valued = "-n -c"
	case "timeout", "gtimeout":
		valued, skip = "-s -k", 1
	case "flock":
		valued, skip = "-w -E --timeout", 1
	case "xargs":
		return xargsWords(args), s
	case "find":
		return findWords(args), s
	case "nohup", "setsid", "stdbuf", "caffeinate", "winpty", "time":
	case "npx", "bunx":
		// The package is not a program on PATH, unless it is a runner whose script is worth following.
		if interpreterOf(element(operands(args), 0).Text) == nil {
			return nil, s
		}
		return append([]Value{text("node")}, operands(args)[1:]...), s
	case "cmd":
		return cmdWords(args), s
	case "perl":
		return perlsCommand(name, args), s
	default:
		return nil, s
	}
	for i := 0; i < len(args); i++ {
		switch variable, value, assigns := strings.Cut(args[i].Text, "="); {
		case textual.Among(args[i].Text, valued):
			i++
		case strings.HasPrefix(args[i].Text, "-"):
		case assigns && syntax.ValidName(variable):
			s = s.export(variable, args[i].with(value))
		case skip > 0:
			skip--
		default:
			return args[i:], s
		}
	}
	return nil, s
}

var perlTimeout = textual.Lazy(`(?s)shift.*exec (?:\{\S+\} )?@ARGV`)

// perlsCommand is the command that Perl runs with a time limit, as scripts have it do on a system that lacks timeout.
func perlsCommand(name string, args []Value) []Value {
	if name != "perl" {
		return nil
	}
	at := slices.IndexFunc(args, func(v Value) bool { return strings.Contains(v.Text, "alarm ") && perlTimeout().MatchString(v.Text) })
	if element(args, at+1).Text == "--" {
		at++
	}
	if at < 0 || at+2 >= len(args) {
		return nil
	}
	return args[at+2:]
}

// xargsWords is the command that xargs starts, with what it reads as unknown.
func xargsWords(args []Value) []Value {
	placeholder := Hole
	for len(args) > 0 && strings.HasPrefix(args[0].Text, "-") {
		option := args[0].Text
		args = args[1:]
		if textual.Among(option, "-n -I -J -L -P -s -d -a -E") && len(args) > 0 {
			option, args = option+args[0].Text, args[1:]
		}
		if word, ok := strings.CutPrefix(option, "-I"); ok && word != "" {
			placeholder = word
		}
	}
	if len(args) == 0 || textual.Among(args[0].Text, builtins) {
		return nil
	}
	words := lists.Map(args, func(arg Value) Value { return arg.with(strings.ReplaceAll(arg.Text, placeholder, Hole)) })
	return append(words, unknown)
}

// findWords is the command after find's -exec.
func findWords(args []Value) []Value {
	var words []Value
	from := slices.IndexFunc(args, func(v Value) bool { return v.Text == "-exec" || v.Text == "-execdir" })
	for i := from + 1; from >= 0 && i < len(args) && args[i].Text != ";" && args[i].Text != "+"; i++ {
		words = append(words, args[i].with(strings.ReplaceAll(args[i].Text, "{}", Hole)))
	}
	return words
}

// cmdWords is the command after cmd's /c, when it is one that hsync can follow.
func cmdWords(args []Value) []Value {
	i := slices.IndexFunc(args, func(v Value) bool { return textual.Among(strings.ToLower(v.Text), "/c //c") })
	if i < 0 {
		return nil
	}
	words := args[i+1:]
	if len(words) == 1 {
		words = splitWords(words[0])
	}
	if len(words) == 0 || textual.Among(strings.ToLower(words[0].Text), "echo start cd dir type set if for call del copy exit") {
		return nil
	}
	return words
}

func splitWords(line Value) []Value { return lists.Map(harness.WindowsWords(line.Text), line.with) }

// gitWords is the program that git starts for a command that is not its own, as git-secrets for git secrets.
// An alias looks the same, so only a guard is held to it.
func (t *tracer) gitWords(name string, args []Value) []Value {
	if name != "git" || !t.Guards() {
		return nil
	}
	for i := 0; i < len(args); i++ {
		switch word := args[i].Text; {
		case textual.Among(word, "-C -c --git-dir --work-tree --namespace --config-env"):
			i++
		case strings.HasPrefix(word, "-"):
		case word == "" || !args[i].Known() || textual.Among(word, gitCommands):
			return nil
		default:
			return append([]Value{text("git-" + word)}, args[i+1:]...)
		}
	}
	return nil
}

const gitCommands = "add am annotate apply archive backfill bisect blame branch bugreport bundle cat-file check-attr check-ignore " +
	"check-mailmap check-ref-format checkout checkout-index cherry cherry-pick citool clean clone column commit commit-graph " +
	"commit-tree config count-objects credential credential-cache credential-store daemon describe diagnose diff diff-files " +
	"diff-index diff-pairs diff-tree difftool fast-export fast-import fetch fetch-pack filter-branch fmt-merge-msg for-each-ref " +
	"for-each-repo format-patch fsck gc get-tar-commit-id grep gui hash-object help history hook imap-send index-pack init instaweb " +
	"interpret-trailers last-modified log ls-files ls-remote ls-tree mailinfo mailsplit maintenance merge merge-base merge-file " +
	"merge-index merge-tree mergetool mktag mktree multi-pack-index mv name-rev notes p4 pack-objects pack-refs patch-id prune " +
	"prune-packed pull push range-diff read-tree rebase receive-pack reflog refs remote repack replace replay repo request-pull " +
	"rerere reset restore rev-list rev-parse revert rm send-email send-pack shortlog show show-branch show-index show-ref " +
	"sparse-checkout stage stash status stripspace submodule subtree svn switch symbolic-ref tag unpack-file unpack-objects " +
	"update-index update-ref update-server-info upload-archive upload-pack var verify-commit verify-pack verify-tag version " +
	"whatchanged worktree write-tree"
