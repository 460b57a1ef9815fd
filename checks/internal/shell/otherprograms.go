package shell

import (
	"math"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"hsync/checks"
	"hsync/checks/internal/common"
	"hsync/checks/internal/repair"
	"hsync/checks/script"
	"hsync/internal/textual"
)

// withRepairs gives edits to the findings that have a program's name for their key.
func withRepairs(judge common.TraceCheck) common.Run {
	return repair.Together(eachCommand(func(subject *checks.Subject, trace *script.Trace, report checks.Report) {
		judge(subject, trace, func(finding checks.Finding) {
			for _, call := range trace.Calls {
				if call.Name == finding.Key && !call.Probe && call.Site.Location() == finding.At {
					edits := repair.Patch(subject, trace, withoutProgram(trace, call)...)
					finding.Edits = repair.Join(finding.Edits, edits)
				}
			}
			report(finding)
		})
	}))
}

// withoutProgram mends a call of a program that some system lacks. Where the program is, the call stays as it was.
func withoutProgram(trace *script.Trace, call *script.Call) []repair.Change {
	w, ok := asWritten(call)
	switch {
	case !ok:
		return nil
	case substitutes[call.Name].body != "":
		return defineSubstitute(w)
	case onlyTellsOwner(trace, call):
		return behindTest(w)
	}
	return nil
}

// substitute is the body of a function that does a program's job with what every system has.
type substitute struct {
	body string
	// accepts reports whether the function knows all that a call asks for.
	accepts func(*script.Script, *syntax.CallExpr) bool
}

var substitutes = map[string]substitute{
	"timeout": {`perl -MTime::HiRes=alarm -e '
    $limit = shift; $limit *= {m => 60, h => 3600, d => 86400}->{substr $limit, -1} || 1;
    defined($child = fork) or exit 125;
    if (!$child) { setpgrp; exec {$ARGV[0]} @ARGV; exit 127 }
    $SIG{$_} = sub { $late ||= $_[0] eq "ALRM"; kill TERM => -$child } for qw(ALRM TERM INT HUP);
    alarm $limit; waitpid $child, 0;
    exit($late ? 124 : $? & 127 ? 128 + ($? & 127) : $? >> 8)' -- "$@"`, withOperands(math.MaxInt)},
	"tac":   {`perl -e 'print reverse <>' -- "$@"`, withOperands(1)},
	"rev":   {`perl -lpe 'utf8::decode($_); $_ = reverse; utf8::encode($_)' -- "$@"`, withOperands(1)},
	"nproc": {`getconf _NPROCESSORS_ONLN`, withOperands(0)},
	"md5":   {`perl -MDigest::MD5 -e 'binmode STDIN; print Digest::MD5->new->addfile(*STDIN)->hexdigest, "\n"'`, onlyReadsInput},
	"bc":    {calculator, isFedSums},
}

// defineSubstitute needs every mention of the program in the script to be a call that the function would take over.
func defineSubstitute(w written) []repair.Change {
	s, fits := w.Site.Script, true
	syntax.Walk(s.Shell, func(n syntax.Node) bool {
		if call, ok := n.(*syntax.CallExpr); ok {
			at := slices.IndexFunc(call.Args, func(word *syntax.Word) bool { return word.Lit() == w.Name })
			fits = fits && (at < 0 || at == 0 && substitutes[w.Name].accepts(s, call) || textual.Among(call.Args[0].Lit(), "echo printf"))
		}
		return fits
	})
	if !fits {
		return nil
	}
	code := "command -v " + w.Name + " >/dev/null 2>&1 || " + w.Name + "() {\n  " + substitutes[w.Name].body + ";\n}"
	return []repair.Change{repair.Define(s, "Not every system has "+w.Name+".", code)}
}

// withOperands accepts a call that has no options, and at most so many arguments.
func withOperands(most int) func(*script.Script, *syntax.CallExpr) bool {
	return func(s *script.Script, call *syntax.CallExpr) bool {
		args := call.Args[1:]
		return len(args) == 0 || len(args) <= most && !strings.HasPrefix(unquoted(s.NodeSite(args[0]).Text()), "-")
	}
}

// onlyReadsInput accepts md5 with no file, when it prints the bare digest with or without -q.
func onlyReadsInput(_ *script.Script, call *syntax.CallExpr) bool {
	return len(call.Args) == 1 || len(call.Args) == 2 && call.Args[1].Lit() == "-q"
}

// handOvers give something to the owner's desktop or to the system's log.
const handOvers = "open xdg-open explorer pbcopy wl-copy clip logger"

var (
	asksOwner = textual.Lazy(`(?i)dialog|question|button|choose|YesNo|OKCancel|Read-Host|--entry|do shell script`)
	announces = textual.Lazy(`(?i)toast|SoundPlayer|SystemSounds|Beep|NotifyIcon|MessageBox|SpeechSynth|MediaPlayer`)
	decides   = textual.Lazy(`(?i)decision|hookSpecificOutput|exit\W+[^0\W]`)
)

// onlyTellsOwner reports whether a hook loses nothing but a notice when the call is left out.
func onlyTellsOwner(trace *script.Trace, call *script.Call) bool {
	hook, name := trace.Command.Hook, common.BareName(call)
	if hook == nil || hook.FailureBlocks || !textual.Among(name, notifiers+" "+handOvers) {
		return false
	}
	// What a guard's own line starts is the guard.
	if hook.CanRefuse() && isDeciderOfLine(call) && textual.Among(name, "osascript powershell pwsh") {
		return false
	}
	source := call.Site.Text()
	if s := scriptRunBy(trace, call); s != nil {
		source += s.Source
	} else if call.Fed {
		source = call.Site.Script.Source[call.Site.Start:]
	}
	if textual.Among(name, "powershell pwsh") && (hook.CanRefuse() || !announces().MatchString(source) || decides().MatchString(source)) {
		return false
	}
	return !asksOwner().MatchString(source)
}

func isDeciderOfLine(call *script.Call) bool { return call.Decides && !call.Site.Script.IsFile() }

// behindTest leaves a call alone whose output or status the script uses, since success without it would mislead.
func behindTest(w written) []repair.Change {
	s := w.Site.Script
	around := repair.Around(s, w.Node)
	stmt, outer := around[0].(*syntax.Stmt), around[1:]
	for len(outer) > 1 && endsPipe(outer[0], stmt) {
		stmt, outer = outer[1].(*syntax.Stmt), outer[2:]
	}
	site := repair.Head(s, stmt)
	lines := strings.SplitN(s.Source[site.End:], "\n", 3)
	if isTested(stmt, outer) || strings.Contains(strings.Join(lines[:min(2, len(lines))], ""), "$?") || w.Tolerated && !w.Background && w.Either == nil ||
		stmt.Cmd != w.Node && !onlyPrints(stmt.Cmd.(*syntax.BinaryCmd).X) {
		return nil
	}
	return []repair.Change{repair.Prepend(site, "if command -v "+w.Name+" >/dev/null 2>&1; then "), repair.Append(site, "; fi")}
}

func endsPipe(n syntax.Node, stmt *syntax.Stmt) bool {
	pipe, ok := n.(*syntax.BinaryCmd)
	return ok && pipe.Op == syntax.Pipe && pipe.Y == stmt
}

func onlyPrints(stmt *syntax.Stmt) bool {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	return ok && len(call.Args) > 0 && textual.Among(call.Args[0].Lit(), "echo printf")
}

// isTested reports whether anything goes by a statement's status or output. outer holds the nodes around it.
func isTested(stmt *syntax.Stmt, outer []syntax.Node) bool {
	for _, n := range outer {
		switch n := n.(type) {
		case *syntax.CmdSubst, *syntax.ProcSubst:
			return true
		case *syntax.BinaryCmd:
			if n.X == stmt && (n.Op != syntax.OrStmt || !doesNothing(n.Y)) {
				return true
			}
		case *syntax.IfClause:
			if slices.Contains(n.Cond, stmt) {
				return true
			}
		case *syntax.Stmt:
			stmt = n
		}
	}
	return false
}

func doesNothing(stmt *syntax.Stmt) bool {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	return ok && len(call.Args) == 1 && textual.Among(call.Args[0].Lit(), "true :")
}
