package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"hsync/checks/internal/repair"
	"hsync/checks/script"
	"hsync/internal/lists"
	"hsync/internal/textual"
)

// written is a call as its script spells it. Repairs go by that, since a value may differ from run to run.
type written struct {
	*script.Call
	// words are the arguments, with their quotes.
	words []string
}

// asWritten is not ok for a call that another program, a variable or another language makes.
func asWritten(call *script.Call) (written, bool) {
	if call.Node == nil || len(call.Node.Args) == 0 || call.Node.Args[0].Lit() != call.Name {
		return written{}, false
	}
	text := func(word *syntax.Word) string { return call.Site.Script.NodeSite(word).Text() }
	return written{call, lists.Map(call.Node.Args[1:], text)}, true
}

// word is the site of an argument, and at -1 that of the program.
func (w written) word(i int) script.Site { return w.Site.Script.NodeSite(w.Node.Args[i+1]) }

func (w written) replace(from, to int, text string) []repair.Change {
	return []repair.Change{{Site: w.Site.Script.Site(w.word(from).Start, w.word(to).End), Text: text}}
}

// isRepeatable reports whether the words from an index on may be expanded a second time.
func (w written) isRepeatable(from int) bool {
	return !slices.ContainsFunc(w.Node.Args[from+1:], func(word *syntax.Word) bool {
		return repair.Holds[*syntax.CmdSubst](word) || repair.Holds[*syntax.ProcSubst](word)
	})
}

// orElse tries the call first, so that nothing changes where it works, and then the other family's arguments.
func (w written) orElse(args ...string) []repair.Change {
	if !w.isRepeatable(0) {
		return nil
	}
	program := w.Site.Script.Source[w.Site.Start:w.word(-1).End]
	return []repair.Change{
		repair.Prepend(w.Site, "{ "),
		repair.Append(w.Site, " 2>/dev/null || "+program+" "+strings.Join(args, " ")+"; }"),
	}
}

// portableForms rewrites a call that matches a row of dialectFlags. Each gives nothing where it cannot be exact.
var portableForms = map[string]func(written) []repair.Change{
	"sed -i ''":                              sedInPlace,
	"sed -i with no suffix":                  sedInPlace,
	"sed -z, -s or a long option":            shortOptions,
	`sed \|, \+ or \? without -E`:            sedEscapes,
	`sed \s, \w or \b`:                       sedEscapes,
	"stat -c":                                statFallback,
	"stat -f":                                statFallback,
	"date -d":                                dateForBSD,
	"date -v or -j":                          dateForGNU,
	"date -r with seconds":                   dateForGNU,
	"date a long option":                     shortOptions,
	"grep -P":                                perlGrep,
	"find with no folder":                    findHere,
	"base64 -w":                              base64OnOneLine,
	"base64 -D or -b":                        shortOptions,
	"head with a negative count":             allButLastLine,
	"tail -r":                                reversedLines,
	"du -b or a long option":                 shortOptions,
	"mktemp with a template that has no XXX": fullTemplate,
	"mkdir a long option":                    shortOptions,
	"rm a long option":                       shortOptions,
	"cut a long option":                      shortOptions,
	"cat -A":                                 shortOptions,
	"paste with no file":                     pasteInput,
	"hostname -s, -f or -d":                  shortHostname,
}

// portableForm mends every row that a call matches, or none.
func portableForm(call *script.Call) []repair.Change {
	w, ok := asWritten(call)
	if name, _ := utilityOf(call); !ok || name != call.Name {
		return nil
	}
	var all []repair.Change
	for flag := range dialectsOf(call) {
		mend := portableForms[call.Name+" "+flag.name]
		if mend == nil {
			return nil
		}
		changes := mend(w)
		if changes == nil {
			return nil
		}
		all = append(all, changes...)
	}
	return all
}

// sharedOptions gives the spelling that both families take. An option that ends in = has its value attached.
var sharedOptions = map[string]string{
	"sed --regexp-extended": "-E", "sed --quiet": "-n", "sed --expression": "-e", "sed --expression=": "-e ",
	"date --utc": "-u", "date --iso-8601": "-I", "date --iso-8601=": "-I", "base64 -D": "-d", "du --max-depth=": "-d ",
	"mkdir --parents": "-p", "rm --force": "-f", "rm --recursive": "-r", "cut --delimiter=": "-d ", "cut --fields=": "-f ", "cat -A": "-vet",
}

// shortOptions stops at the first operand, where BSD's tools stop looking for options.
func shortOptions(w written) (changes []repair.Change) {
	for i, word := range w.words {
		name := word[:strings.IndexByte(word, '=')+1]
		if name == "" {
			name = word
		}
		short, shared := sharedOptions[w.Name+" "+name]
		switch {
		case shared && (i == 0 || strings.HasPrefix(w.words[i-1], "-")):
			changes = append(changes, w.replace(i, i, short+word[len(name):])...)
		case shared, strings.HasPrefix(word, "--") && word != "--":
			return nil
		}
	}
	return changes
}

func findHere(w written) []repair.Change { return []repair.Change{repair.Append(w.word(-1), " .")} }

func pasteInput(w written) []repair.Change { return []repair.Change{repair.Append(w.Site, " -")} }

func fullTemplate(w written) []repair.Change {
	return []repair.Change{repair.Append(w.Site, ".XXXXXX")}
}

// base64OnOneLine leaves a call with a file alone, since the pipe would hide that the file is missing.
func base64OnOneLine(w written) []repair.Change {
	if !textual.Among(strings.Join(w.words, ""), "-w0 --wrap=0") {
		return nil
	}
	return w.replace(-1, len(w.words)-1, `{ base64 | tr -d '\n'; }`)
}

func allButLastLine(w written) []repair.Change {
	for count := 1; count <= min(2, len(w.words)); count++ {
		if textual.Among(strings.Join(w.words[:count], ""), "-n-1 --lines=-1") && len(w.words) <= count+1 {
			return w.replace(-1, count-1, `sed '$d'`)
		}
	}
	return nil
}

func reversedLines(w written) []repair.Change {
	if len(w.words) == 0 || len(w.words) > 2 || w.words[0] != "-r" || strings.HasPrefix(w.words[len(w.words)-1], "-") && len(w.words) == 2 {
		return nil
	}
	return w.replace(-1, 0, `sed -n '1!G;h;$p'`)
}

func shortHostname(w written) []repair.Change {
	if len(w.words) != 1 || !textual.Among(w.words[0], "-s --short") || len(w.Node.Assigns) > 0 {
		return nil
	}
	return w.replace(-1, 0, "{ hostname | cut -d. -f1; }")
}

// statFields has the same field in GNU's format and in BSD's.
var statFields = [][2]string{
	{"%Y", "%m"}, {"%X", "%a"}, {"%Z", "%c"}, {"%s", "%z"}, {"%n", "%N"}, {"%U", "%Su"}, {"%G", "%Sg"},
	{"%u", "%u"}, {"%g", "%g"}, {"%i", "%i"}, {"%h", "%l"}, {"%a", "%Lp"}, {"%A", "%Sp"},
}

var (
	statCall  = textual.Lazy(`^(-L\t|-L)?(?:-?([cf])\t?|--format[=\t])([^\t$\\]+)\t([^\t]+)$`)
	statField = textual.Lazy(`%[SL]?.?`)
)

// statFallback asks GNU's way first, since GNU's stat answers BSD's way with a report on the disk.
func statFallback(w written) []repair.Change {
	parts := statCall().FindStringSubmatch(strings.Join(w.words, "\t"))
	if parts == nil || !w.isRepeatable(0) || strings.Contains(parts[4], "@") {
		return nil
	}
	own, file, known := 0, parts[4], true
	if parts[2] == "f" {
		own = 1
	}
	var formats [2]string
	formats[own] = parts[3]
	formats[1-own] = statField().ReplaceAllStringFunc(parts[3], func(field string) string {
		other := lists.Find(statFields, func(pair [2]string) bool { return pair[own] == field })[1-own]
		known = known && other != ""
		return other
	})
	if !known {
		return nil
	}
	program := w.Site.Script.Source[w.Site.Start:w.word(-1).End] + " "
	if parts[1] != "" {
		program += "-L "
	}
	gnu, bsd := program+"-c "+formats[0]+" "+file, program+"-f "+formats[1]+" "+file
	if spoilsFallback(w.Call) {
		// The script has both ways, in the wrong order.
		second := lists.Find(w.Either.Second, func(c *script.Call) bool { return c.Name == "stat" })
		if unquoted(second.Site.Text()) == unquoted(gnu) {
			return []repair.Change{{Site: w.Site, Text: second.Site.Text()}, {Site: second.Site, Text: w.Site.Text()}}
		}
	}
	return []repair.Change{{Site: w.Site, Text: "{ " + gnu + " 2>/dev/null || " + bsd + "; }"}}
}

var unquoted = strings.NewReplacer(`"`, "", "'", "").Replace

// perlGrepFunction does with Perl what GNU's grep does with the options of perlGrepOptions.
const perlGrepFunction = `perl_grep() {
  if echo | grep -qP '' 2>/dev/null; then grep "$@"; return; fi;
  perl -e '
    while ($ARGV[0] =~ /^-/) { $_ = shift; last if $_ eq "--"; $o .= $_ }
    $p = shift; utf8::decode($p); $p = $o =~ /i/ ? qr/$p/i : qr/$p/; ($most) = $o =~ /m(\d+)/;
    if (@ARGV) { open STDIN, "<", $ARGV[0] or exit 2 }
    binmode STDOUT, ":utf8";
    while (<STDIN>) {
      chomp; utf8::decode($_); next if ($_ =~ $p xor $o !~ /v/); $n++;
      if ($o =~ /[qc]/) {} elsif ($o =~ /o/) { length $& and print "$&\n" while /$p/g } else { print "$_\n" }
      last if $n == $most;
    }
    print $n + 0, "\n" if $o =~ /c/; exit !$n' -- "$@";
}`

var perlGrepOptions = textual.Lazy(`^-(?:[Pqoivc]+|[Pqoivc]*m[1-9]\d*|-)$`)

func perlGrep(w written) []repair.Change {
	s := w.Site.Script
	first := slices.IndexFunc(w.words, func(word string) bool { return !perlGrepOptions().MatchString(word) })
	if first < 0 || len(w.words) > first+2 || !s.IsFile() || s.Says(`\Q`) || strings.HasPrefix(unquoted(w.words[first]), "-") && w.words[max(0, first-1)] != "--" {
		return nil
	}
	if slices.ContainsFunc(w.Node.Args[first+1:], mayBeSeveral) || len(w.words) == first+2 && isPattern(w.Node.Args[first+2]) {
		return nil
	}
	return withFunction(w.replace(-1, -1, "perl_grep"), "perl_grep", "grep -P, also where grep has no -P, as on macOS.", perlGrepFunction)
}

// withFunction adds the definition of a function that the changes call. It gives nothing if the name means something else.
func withFunction(changes []repair.Change, name, comment, code string) []repair.Change {
	switch s := changes[0].Site.Script; {
	case s.Says(code):
		return changes
	case !s.Says(name):
		return append(changes, repair.Define(s, comment, code))
	}
	return nil
}

// mayBeSeveral reports whether an expansion may make more than one argument of a word.
func mayBeSeveral(word *syntax.Word) (several bool) {
	syntax.Walk(word, func(n syntax.Node) bool {
		if p, ok := n.(*syntax.ParamExp); ok && p.Param != nil {
			index, isWord := p.Index.(*syntax.Word)
			several = several || p.Param.Value == "@" || isWord && index.Lit() == "@"
		}
		return true
	})
	return several || slices.ContainsFunc(word.Parts, func(part syntax.WordPart) bool {
		return repair.Is[*syntax.ParamExp](part) || repair.Is[*syntax.CmdSubst](part)
	})
}

// isPattern reports whether a word may name several files, or is an option.
func isPattern(word *syntax.Word) bool {
	return strings.HasPrefix(word.Lit(), "-") || slices.ContainsFunc(word.Parts, func(part syntax.WordPart) bool {
		literal, ok := part.(*syntax.Lit)
		return ok && strings.ContainsAny(literal.Value, "*?[{")
	})
}
