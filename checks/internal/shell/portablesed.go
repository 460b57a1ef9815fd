package shell

import (
	"slices"
	"strings"

	"hsync/checks/internal/repair"
	"hsync/internal/textual"
)

// sedCall says which arguments of sed are which, by index.
type sedCall struct {
	// inPlace is the option that ends in i, or -1, and suffix BSD's separate one.
	inPlace, suffix int
	extended        bool
	scripts, files  []int
}

var (
	sedOption = textual.Lazy(`^-[Enr]*[ie]?$|^-i\.\w+$`)
	sedSuffix = textual.Lazy(`^(?:''|""|['"]?\.\w+['"]?)$`)
)

// parseSed is not ok for other options, or for one that follows an operand.
func parseSed(w written) (sedCall, bool) {
	call, i := sedCall{inPlace: -1, suffix: -1}, 0
	for ; i < len(w.words) && strings.HasPrefix(w.words[i], "-"); i++ {
		option, _, _ := strings.Cut(w.words[i], ".")
		if !sedOption().MatchString(w.words[i]) || i+1 == len(w.words) {
			return call, false
		}
		call.extended = call.extended || strings.ContainsAny(option, "Er")
		switch {
		case strings.HasSuffix(option, "e"):
			i++
			call.scripts = append(call.scripts, i)
		case strings.HasSuffix(w.words[i], "i") && option == w.words[i]:
			call.inPlace = i
			if sedSuffix().MatchString(w.words[i+1]) {
				i++
				call.suffix = i
			}
		}
	}
	if call.scripts == nil && i < len(w.words) {
		call.scripts = []int{i}
		i++
	}
	for ; i < len(w.words); i++ {
		call.files = append(call.files, i)
	}
	return call, !slices.ContainsFunc(call.files, func(i int) bool { return strings.HasPrefix(w.words[i], "-") })
}

// backupSuffix is not .bak, which would replace a backup that the owner made.
const backupSuffix = ".sed-backup"

// onlyGNUSed finds what BSD's sed refuses whatever its options: text on the line of a, i or c, line 0, and steps.
var onlyGNUSed = textual.Lazy(`(?:^['"]?|[/\d$;{] ?)[aic](?:\\[^\n]| [^/]*$)|^['"]?(?:0,/|\d+~\d)`)

// sedInPlace attaches a suffix, which both families take. The subshell lets set -e see a failure, as before.
func sedInPlace(w written) []repair.Change {
	call, ok := parseSed(w)
	if !ok || call.inPlace < 0 || call.files == nil || slices.ContainsFunc(call.scripts, func(i int) bool { return onlyGNUSed().MatchString(w.words[i]) }) {
		return nil
	}
	option, last := w.words[call.inPlace], max(call.inPlace, call.suffix)
	if call.suffix >= 0 && unquoted(w.words[last]) != "" {
		return w.replace(call.inPlace, last, option+w.words[last])
	}
	removal := " && rm -f"
	for _, i := range call.files {
		// The suffix would reach only the last of several names, and rm would take the others.
		if mayBeSeveral(w.Node.Args[i+1]) || !w.isRepeatable(i) {
			return nil
		}
		if name, quoted := strings.CutSuffix(w.words[i], `"`); quoted && !strings.HasSuffix(name, `\`) {
			removal += " " + name + backupSuffix + `"`
		} else {
			removal += " " + w.words[i] + backupSuffix
		}
	}
	return append(w.replace(call.inPlace, last, option+backupSuffix), repair.Prepend(w.Site, subshellAt(w)), repair.Append(w.Site, removal+")"))
}

// subshellAt opens a subshell in front of a call, without making (( of a bracket that is there.
func subshellAt(w written) string {
	if strings.HasSuffix(w.Site.Script.Source[:w.Site.Start], "(") {
		return " ("
	}
	return "("
}

const (
	sedBracket    = `\[\^?\]?(?:\[:\w+:\]|[^\]])*\]`
	sedExpression = `(?:` + sedBracket + `|\\.|[^/\\\[])*`
)

var (
	// sedCommand is a substitution, or an expression and what to do with its lines.
	sedCommand = textual.Lazy(`^\s*(?:s/(` + sedExpression + `)/(?:\\.|[^/\\])*/[gpI\d]*|/(` + sedExpression + `)/!?[dpq])\s*(?:;|$)`)
	// quotedAsItIs is a word that reaches sed as it is written.
	quotedAsItIs = textual.Lazy(`^'[^']*'$|^"(?:[^"\\$\x60]|\\[^\\"$\x60\n]|\$[/)|])*"$`)
	sedPiece     = textual.Lazy(sedBracket + `|\\.`)
	sedClasses   = map[string]string{`\s`: "[[:space:]]", `\S`: "[^[:space:]]", `\w`: "[[:alnum:]_]", `\W`: "[^[:alnum:]_]"}
	sedCounts    = map[string]string{`\+`: `\{1,\}`, `\?`: `\{0,1\}`}
)

// sedEscapes spells GNU's escapes out, in scripts that the shell leaves as they are.
func sedEscapes(w written) (changes []repair.Change) {
	call, exact := parseSed(w)
	spell := func(piece string) string {
		switch {
		case sedClasses[piece] != "":
			return sedClasses[piece]
		case sedCounts[piece] != "" && !call.extended:
			return sedCounts[piece]
		case textual.Among(piece, `\b \B \< \>`), piece == `\|` && !call.extended:
			exact = false
		}
		return piece
	}
	for _, i := range call.scripts {
		word := w.word(i)
		if !quotedAsItIs().MatchString(word.Text()) {
			return nil
		}
		for at := word.Start + 1; at < word.End-1; {
			found := sedCommand().FindStringSubmatchIndex(word.Script.Source[at : word.End-1])
			if found == nil {
				return nil
			}
			site := word.Script.Site(at+max(found[2], found[4]), at+max(found[3], found[5]))
			changes = append(changes, repair.Change{Site: site, Text: sedPiece().ReplaceAllStringFunc(site.Text(), spell)})
			at += found[1]
		}
	}
	if !exact {
		return nil
	}
	return changes
}
