package inline

import (
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/checks/internal/permissions"
	"hsync/internal/textual"
)

var inlineNotAllowed = &checks.Check{
	ID: "skill.inline-not-allowed", Severity: checks.High,
	Title: "An inline command has no permission",
	Cause: "The client never asks about an inline command. Unless it only reads inside the project, or allowed-tools or the " +
		"settings allow each of its parts, the permission check fails and the model gets none of the text.",
	Hint: "Add a Bash(…) rule for the command to allowed-tools.",
	Run:  common.OnInventory(findRefused),
}

// need is a part of an inline command that takes a permission, which its own document does not give.
type need struct {
	command *harness.Command
	// text is the part as written, and words is the same without quotes.
	text, words string
	// outside is set when it only reads, but outside the project.
	outside bool
}

var needs = &harness.Gathered[need]{From: func(inv *harness.Inventory, part *harness.Part) (found []need) {
	for _, doc := range part.Documents {
		for _, command := range inv.InlineCommandsOf(doc) {
			if command.PowerShell || command.Way == harness.Quoted && isMadeUp(command.Text) {
				continue
			}
			rules := permissions.Entries(doc.Front.Get("allowed-tools"))
			found = append(found, slices.DeleteFunc(needsOf(command), func(n need) bool { return n.isMetBy(rules) })...)
		}
	}
	return found
}}

func findRefused(inv *harness.Inventory, report checks.Report) {
	mode, _ := inv.Setting("permissions", "defaultMode")
	sandboxed, _ := inv.Setting("sandbox", "enabled")
	off, _ := inv.Setting("disableSkillShellExecution")
	if textual.Among(mode.Text(), "bypassPermissions auto") || sandboxed.Bool() || off.Bool() {
		return
	}
	var rules []string
	hasMoreFolders := false
	for _, file := range slices.Concat(inv.Settings, inv.Managed.Settings) {
		rules = append(rules, permissions.Entries(file.Get("permissions", "allow"))...)
		hasMoreFolders = hasMoreFolders || len(file.Get("permissions", "additionalDirectories").Items()) > 0
	}
	for _, n := range needs.In(inv) {
		if n.isMetBy(rules) || n.outside && hasMoreFolders {
			continue
		}
		// A project's settings, or the session's mode, may allow it.
		finding := checks.Finding{
			At: n.command.Location, Component: n.command.Owner, Status: checks.Warn,
			Message: fmt.Sprintf("No permission rule allows the inline command %s, so /%s does not load.", textual.Cut(n.text, 80), n.command.Owner.Name),
			Hint:    fmt.Sprintf("Add Bash(%s) to allowed-tools.", n.rule()),
		}
		if n.outside {
			finding.Hint = "It reads outside the project. Link to the file and let the model read it, or add Bash to allowed-tools."
		}
		if n.command.Way == harness.Quoted {
			finding.Hint += " If it is only an example, describe it in words: the client runs it even inside a code fence."
		}
		report(finding)
	}
}

// rule is the narrowest that allows the part whatever the user's arguments are.
func (n need) rule() string {
	if at := argument().FindStringIndex(n.text); at != nil {
		return strings.TrimRight(n.text[:at[0]], `"'`) + "*"
	}
	return n.text
}

var argument = textual.Lazy(`\$(?:ARGUMENTS|\d|\()`)

func (n need) isMetBy(rules []string) bool {
	return slices.ContainsFunc(rules, func(rule string) bool {
		tool, pattern, _ := strings.Cut(strings.TrimSuffix(rule, ")"), "(")
		if tool != "Bash" {
			return tool == "*" || tool == "Read" && pattern != "" && n.outside
		}
		return pattern == "" || pattern == n.command.Text || allows(pattern, n.text) || allows(unquoted(pattern), n.words)
	})
}

// allows matches a command against the pattern of a Bash rule, whose last " *" or ":*" may also stand for nothing.
func allows(pattern, command string) bool {
	if prefix, ok := strings.CutSuffix(pattern, ":*"); ok {
		pattern = prefix + " *"
	}
	if prefix, ok := strings.CutSuffix(pattern, " *"); ok && allows(prefix, command) {
		return true
	}
	pieces := strings.Split(pattern, "*")
	rest, ok := strings.CutPrefix(command, pieces[0])
	if len(pieces) == 1 {
		return ok && rest == ""
	}
	for _, piece := range pieces[1 : len(pieces)-1] {
		if ok {
			_, rest, ok = strings.Cut(rest, piece)
		}
	}
	return ok && strings.HasSuffix(rest, pieces[len(pieces)-1])
}

func unquoted(text string) string { return strings.NewReplacer(`"`, "", "'", "").Replace(text) }

// needsOf lists the parts of a command that the client surely does not pass by itself.
func needsOf(command *harness.Command) (found []need) {
	file, err := syntax.NewParser().Parse(strings.NewReader(command.Text), "")
	if err != nil {
		return nil
	}
	for node := range syntax.Preorder(file) {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 {
			continue
		}
		var words []string
		for _, word := range call.Args {
			words = append(words, command.Text[word.Pos().Offset():word.End().Offset()])
		}
		n := need{command: command, text: strings.Join(words, " ")}
		n.words = unquoted(n.text)
		n.outside = textual.Among(words[0], "cat head tail ls") && slices.ContainsFunc(words[1:], func(word string) bool {
			return textual.StartsWith(unquoted(word), "~/", "$HOME/") || command.Owner.Scope != harness.ProjectScope && strings.Contains(word, "${CLAUDE_SKILL_DIR}/")
		})
		if n.outside || !mayOnlyRead(words) {
			found = append(found, n)
		}
	}
	return found
}

// The client's own list of what only reads is longer, and looks at options too. These err towards silence.
const (
	readers = ": [ alias arch awk base64 basename cal cat cd cmp column comm command cut date df diff dirname docker du echo egrep env exit " +
		"expand expr false fd fdfind fgrep file find fmt fold free getconf gh grep groups head help hexdump history hostname id ifconfig " +
		"info ip jq locale ls lsof man md5sum netstat nice nl nohup nproc numfmt od paste pgrep pr printenv printf ps pwd pyright read readlink realpath " +
		"rev rg sed seq sha1sum sha256sum sleep sort ss stat strings tac tail test time timeout tput tr tree true tsort type uname unexpand uniq " +
		"uptime wc which whoami xargs"
	gitWrites = "add am apply checkout cherry-pick clean clone commit fetch init merge mv pull push rebase reset restore revert rm switch"
)

func mayOnlyRead(words []string) bool {
	if words[0] == "git" {
		return len(words) == 1 || !textual.Among(words[1], gitWrites)
	}
	return textual.Among(words[0], readers) || len(words) == 2 && textual.Among(words[1], "--version -v -V --help -h")
}
