// Package permissions holds the checks for permission rules that the client skips or that can match nothing.
package permissions

import (
	"fmt"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/client"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/checks/internal/repair"
	"hsync/checks/internal/spelling"
	"hsync/internal/jsondoc"
	"hsync/internal/textual"
)

// All lists the checks.
var All = []*checks.Check{permissionMalformed, permissionDead, permissionOverruled}

// Rule is Tool or Tool(content), as permission lists and a hook's "if" take it.
type Rule struct {
	Tool, Content string
	hasContent    bool
}

func Parse(text string) (r Rule, ok bool) {
	r.Tool, r.Content, r.hasContent = strings.Cut(text, "(")
	r.Content, ok = strings.CutSuffix(r.Content, ")")
	return r, r.Tool != "" && !strings.Contains(r.Tool, ")") && ok == r.hasContent
}

func (r Rule) String() string {
	if r.hasContent {
		return r.Tool + "(" + r.Content + ")"
	}
	return r.Tool
}

var (
	nextRule    = textual.Lazy(`\)\s*(?:[|,&]*|or|OR)\s*[A-Z]\w+\(`)
	homeByName  = textual.Lazy(`^(?:\$HOME|\$\{HOME\}|%USERPROFILE%)[/\\]`)
	systemsRoot = textual.Lazy(`^/(?:Users|home|root|etc|tmp|var|usr|opt|private|Volumes|mnt|srv|media|proc|sys|Library|Applications|System)/`)
	// windowsRoot starts the paths in which the Windows client takes backslashes.
	windowsRoot  = textual.Lazy(`^(?:[A-Za-z]:[\\/]|~\\)`)
	slashedDrive = textual.Lazy(`^(?://?([A-Za-z]):|/([A-Za-z]))([\\/].*)`)
	backslashed  = textual.Lazy(`[\w.*]\\(?:[\w.]|\*\*)`)
)

// JoinsRules reports whether several rules were written as one, which makes the later ones part of the first's content.
func (r Rule) JoinsRules() bool {
	at := nextRule().FindStringIndex(r.Content)
	return at != nil && !strings.Contains(r.Content[:at[0]], "(")
}

// JudgeTool says why the rule's tool is none, and gives the rule that was meant.
func (r Rule) JudgeTool(schema *client.Schema) (why, meant string) {
	if r.MayNameTool(schema) {
		return "", ""
	}
	why, r.Tool = spelling.Tools(schema).JudgeName(r.Tool)
	if spelling.PlainName().MatchString(r.Tool) {
		meant = r.String()
	}
	return why, meant
}

// MayNameTool reports whether the rule's tool is one of the client's, a server's, or a pattern.
func (r Rule) MayNameTool(schema *client.Schema) bool {
	return schema.HasTool(r.Tool) || strings.HasPrefix(r.Tool, "mcp__") || strings.Contains(r.Tool, "*") && !strings.ContainsAny(r.Tool, " :")
}

// ruleFault is why a permission rule does nothing. meant is the rule that would, and hint stands in when there is no one such rule.
type ruleFault struct {
	why, meant, hint string
	// several are the rules that one entry was meant to hold.
	several []string
	// unsure is set when the rule may be meant as written.
	unsure bool
}

var permissionMalformed = &checks.Check{
	ID:       "permission.malformed",
	Severity: checks.Medium,
	Title:    "A permission rule is malformed",
	Cause:    "The client skips a rule that is not Tool or Tool(pattern) in the form that the tool takes, and keeps the others. A skipped deny rule protects nothing.",
	Hint:     "Write one rule to an entry, such as Bash(git push *), Read(~/.ssh/**), WebFetch(domain:example.com) or mcp__server__tool.",
	Run: onRules("The client skips this %s rule, because %s.", func(subject *checks.Subject, _ *harness.Settings, list, text string) ruleFault {
		return malformedRule(subject.Harness.Schema, list, text)
	}),
}

func malformedRule(schema *client.Schema, list, text string) ruleFault {
	r, ok := Parse(text)
	_, takesPath := schema.PathRules[r.Tool]
	beforeStar, _, hasStar := strings.Cut(r.Tool, "*")
	switch isMCP := strings.HasPrefix(r.Tool, "mcp__"); {
	case isRemark(text):
	case !ok:
		return ruleFault{why: "it is not of the form Tool or Tool(pattern)"}
	case !strings.Contains(r.Tool, "_") && r.Tool[0] >= 'a' && r.Tool[0] <= 'z':
		_, meant := r.JudgeTool(schema)
		return ruleFault{why: "a rule starts with a tool's name, which has a capital", meant: meant}
	case r.hasContent && r.Content == "":
		return ruleFault{why: "its parentheses are empty", hint: "Put a pattern in them, or write " + r.Tool + " for every use of the tool."}
	case isMCP && r.hasContent && (list == "allow" || !strings.Contains(r.Content, ":")):
		return ruleFault{why: "an MCP rule takes no pattern in parentheses", hint: "Write " + r.Tool + ", which covers every call of it."}
	case list == "allow" && hasStar && (!isMCP || strings.Count(beforeStar, "__") < 2):
		return ruleFault{why: "an allow rule takes a * only after mcp__SERVER__", hint: "List each tool, or each server as mcp__SERVER__*."}
	case r.Tool == "Bash" && r.Content == ":*":
		return ruleFault{why: "it has no command before :*", hint: "Name the command, or write Bash for all of them."}
	case r.Tool == "WebFetch" && r.hasContent && r.Content != "*" && (!strings.HasPrefix(r.Content, "domain:") || strings.Contains(r.Content, "://")):
		return ruleFault{why: "WebFetch takes domain:HOST", meant: domainRule(r.Content), hint: "Write WebFetch(domain:HOST), which covers all of that host."}
	case r.Tool == "WebSearch" && r.Content != "*" && strings.ContainsAny(r.Content, "*?"):
		return ruleFault{why: "WebSearch takes no wildcards", hint: "Write WebSearch, which covers every search."}
	case takesPath && strings.Contains(r.Content, ":*"):
		return ruleFault{why: ":* is only for commands, and paths take * and **", hint: "Take out the colon: FOLDER/** covers all that is in a folder."}
	}
	return ruleFault{}
}

var onlyHost = textual.Lazy(`^(?:domain:)?(?:https?://)?([\w.-]+\.\w+)(?:/\**)?$`)

// domainRule gives nothing for an address with a path, since a rule for its whole host would say more.
func domainRule(address string) string {
	if host := onlyHost().FindStringSubmatch(address); host != nil {
		return "WebFetch(domain:" + host[1] + ")"
	}
	return ""
}

var permissionDead = &checks.Check{
	ID:       "permission.never-matches",
	Severity: checks.Medium,
	Title:    "A permission rule can never match",
	Cause: "Only Read and Edit rules are consulted for files. In their paths, one leading / means the settings file's own " +
		"folder and // the disk's root, and variables are not expanded. In a command, :* works only at the end and with no other *.",
	Hint: "Use Edit(path) or Read(path), with ~/ for the home folder or // for an absolute path, and the tool's exact name.",
	Run:  onRules("This %s rule matches nothing, because %s.", deadOnHost),
}

const (
	nameATool = "Name a tool that the client has, as in Bash(git push *), Read(path), Edit(path) or mcp__SERVER__TOOL."
	oneSlash  = "a path with one leading / starts from the settings' own folder"
)

func deadRule(schema *client.Schema, list, text string) ruleFault {
	r, ok := Parse(text)
	if !ok || isRemark(text) || malformedRule(schema, list, text).why != "" {
		return ruleFault{}
	}
	decider, takesPath := schema.PathRules[r.Tool]
	switch why, meant := r.JudgeTool(schema); {
	case r.JoinsRules() || strings.ContainsAny(r.Tool, "|,"):
		return ruleFault{why: "each entry holds only one rule", hint: "Give each rule an entry of its own.", several: splitRules(schema, text)}
	case takesPath && decider != r.Tool && r.hasContent && r.Content != "*":
		return ruleFault{why: fmt.Sprintf("paths for %s are decided by %s rules", r.Tool, decider), meant: Rule{decider, r.Content, true}.String()}
	case slices.Contains(schema.RetiredTools, r.Tool):
	case why != "":
		return ruleFault{why: why, meant: meant, hint: nameATool}
	case strings.Contains(r.Tool, ":"):
		return ruleFault{why: "a pattern goes in parentheses after the tool's name", hint: "Write Tool(pattern), as in Bash(git push *)."}
	case !r.MayNameTool(schema):
		// It may be a tool that only some accounts have.
		return ruleFault{why: "the client has no tool named " + r.Tool, hint: nameATool, unsure: true}
	case takesPath:
		return deadPathRule(r)
	case r.Tool == "Bash":
		return deadCommandRule(r)
	}
	return ruleFault{}
}

// DenyRuleWorks reports whether the client would hold any call to a deny rule.
func DenyRuleWorks(schema *client.Schema, text string) bool {
	r, ok := Parse(text)
	return ok && !isRemark(text) && !slices.Contains(schema.RetiredTools, r.Tool) &&
		malformedRule(schema, "deny", text).why == "" && deadRule(schema, "deny", text).why == ""
}

func deadPathRule(r Rule) ruleFault {
	with := func(path string) string {
		if backslashed().MatchString(path) {
			path = strings.ReplaceAll(path, `\`, "/")
		}
		return Rule{r.Tool, path, true}.String()
	}
	switch drive := slashedDrive().FindStringSubmatch(r.Content); {
	case homeByName().MatchString(r.Content):
		return ruleFault{why: "variables are not expanded in a path", meant: with(homeByName().ReplaceAllString(r.Content, "~/"))}
	case systemsRoot().MatchString(r.Content):
		// A project may have a tmp or var of its own.
		isHome := strings.HasPrefix(r.Content, "/Users/") || strings.HasPrefix(r.Content, "/home/")
		return ruleFault{why: oneSlash, meant: with("/" + r.Content), unsure: !isHome}
	case drive != nil && (drive[1] != "" || strings.HasPrefix(strings.ToLower(drive[3]), "/users/")):
		meant := "//" + strings.ToLower(drive[1]+drive[2]) + "/" + drive[3][1:]
		return ruleFault{why: "a drive is written as C:/ or //c/", meant: with(meant)}
	case backslashed().MatchString(r.Content) && !windowsRoot().MatchString(r.Content):
		// It may be meant to escape the next character.
		return ruleFault{why: "a backslash separates folders only in a path that starts with a drive or ~", meant: with(r.Content), unsure: true}
	case BraceList().MatchString(r.Content):
		return ruleFault{why: "a path pattern has no {a,b}", hint: "Write one rule for each of the alternatives.", several: r.alternatives()}
	}
	return ruleFault{}
}

func deadCommandRule(r Rule) ruleFault {
	with := func(pattern string) string { return Rule{r.Tool, pattern, true}.String() }
	switch prefix, isPrefix := strings.CutSuffix(r.Content, ":*"); {
	case isPrefix && strings.Contains(prefix, "*"):
		// The * may be the shell's own, as in rm -rf *.
		return ruleFault{why: "before a closing :* any other * is taken literally", meant: with(strings.TrimSuffix(prefix, "*") + "*"), unsure: true}
	case strings.Contains(r.Content, ":* "):
		return ruleFault{why: "away from the end, the colon of :* is taken literally", meant: with(strings.ReplaceAll(r.Content, ":* ", " * ")), unsure: true}
	case strings.Trim(r.Content, "*") == "command:":
		// It is a rule for the shell's own command builtin, and without the word it would match everything.
	case strings.HasPrefix(r.Content, "command:"):
		return ruleFault{why: "the pattern is the command itself, with no command: before it", meant: with(strings.TrimSpace(strings.TrimPrefix(r.Content, "command:")))}
	}
	return ruleFault{}
}

func onRules(format string, judge func(subject *checks.Subject, file *harness.Settings, list, text string) ruleFault) common.Run {
	return func(subject *checks.Subject, report checks.Report) {
		common.OnSettings(func(inv *harness.Inventory, file *harness.Settings, report checks.Report) {
			for _, list := range []string{"allow", "ask", "deny"} {
				for _, entry := range file.Get("permissions", list).Items() {
					fault := judge(subject, file, list, entry.Text())
					if fault.why == "" {
						continue
					}
					finding := fault.withAllMended(inv.Schema, list).finding(inv, file, list, entry)
					finding.Message = fmt.Sprintf(format, list, fault.why)
					report(finding)
				}
			}
		})(subject, report)
	}
}

// withAllMended also takes out of meant the faults that the first one hid, as in Write($HOME/x).
func (f ruleFault) withAllMended(schema *client.Schema, list string) ruleFault {
	const mostFaults = 4
	for range mostFaults {
		next := malformedRule(schema, list, f.meant)
		if next.why == "" {
			next = deadRule(schema, list, f.meant)
		}
		if next.meant == "" {
			break
		}
		f.meant, f.unsure = next.meant, f.unsure || next.unsure
	}
	return f
}

func (f ruleFault) finding(inv *harness.Inventory, file *harness.Settings, list string, entry *jsondoc.Node) checks.Finding {
	finding := checks.Finding{At: common.LineOf(file.Component, entry), Key: list + " " + entry.Text(), Evidence: entry.Text(), Hint: f.hint, Status: common.UnlessAhead(inv)}
	if f.unsure {
		finding.Status = checks.Warn
	}
	if f.meant != "" {
		finding.Hint = fmt.Sprintf("Write %s.", f.meant)
	}
	switch {
	case f.meant != "" && isCovered(inv, list, f.meant):
		finding.Severity, finding.Hint = checks.Info, "Another rule already does its job, so it can go."
	case list == "allow":
		// Mending it would grant something, which is for the owner to do.
	case f.unsure:
		finding.Severity = checks.High
	case f.several != nil:
		finding.Severity, finding.Edits = checks.Critical, spread(inv, file, entry, f.several)
	default:
		finding.Severity, finding.Edits = checks.Critical, repair.Text(inv, finding.At, file.Doc, entry, f.meant)
	}
	return finding
}

// isCovered reports whether a list has the rule already, or one for a folder above or for the whole tool.
func isCovered(inv *harness.Inventory, list, meant string) bool {
	r, _ := Parse(meant)
	same := []string{meant, r.Tool, r.Tool + "(*)", r.Tool + "(**)", r.Tool + "(**/" + strings.TrimPrefix(r.Content, "./") + ")"}
	for i := range len(r.Content) {
		if r.Content[i] == '/' && i > 1 && (r.Tool == "Edit" || r.Tool == "Read") {
			same = append(same, r.Tool+"("+r.Content[:i]+"/**)")
		}
	}
	if list == "deny" && r.Tool == "Edit" && inv.Schema.Does(client.ReadDenyStopsWrites) && isCovered(inv, list, "Read("+r.Content+")") {
		return true
	}
	return slices.ContainsFunc(inv.Settings, func(file *harness.Settings) bool {
		return file.Loads && slices.ContainsFunc(file.Get("permissions", list).Items(), func(n *jsondoc.Node) bool { return slices.Contains(same, n.Text()) })
	})
}

// isRemark reports an entry that is no rule, but a comment or a divider.
func isRemark(text string) bool { return common.IsParked(text) || strings.Trim(text, " -=") == "" }

// BraceList matches {a,b}, which no path pattern of the client has.
var BraceList = textual.Lazy(`(?:^|[^$])\{[^{}]*,[^{}]*\}`)
