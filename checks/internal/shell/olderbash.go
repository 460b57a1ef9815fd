package shell

import (
	"fmt"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"hsync/checks/internal/repair"
	"hsync/checks/script"
	"hsync/internal/textual"
)

// forOlderBash writes a feature as bash 3.2 has it, where there is such a form.
func forOlderBash(s *script.Script, use featureUse) []repair.Change {
	switch n := use.node.(type) {
	case *syntax.CallExpr:
		return readLoop(s, n)
	case *syntax.ParamExp:
		if use.name == emptyArray {
			return allowEmpty(s, n.Param.Value)
		}
		return olderExpansion(use.site)
	case *syntax.Redirect:
		return bothStreams(s, n)
	case *syntax.BinaryCmd:
		if at := int(n.OpPos.Offset()); n.Op == syntax.PipeAll {
			return []repair.Change{{Site: s.Site(at, at+len("|&")), Text: " 2>&1 |"}}
		}
	case *syntax.UnaryTest:
		if name := s.NodeSite(n.X).Text(); n.Op == syntax.TsVarSet && syntax.ValidName(name) {
			return []repair.Change{{Site: use.site, Text: "-n ${" + name + "+set}"}}
		}
	}
	return nil
}

// bothStreams spells out &> and &>>.
func bothStreams(s *script.Script, r *syntax.Redirect) []repair.Change {
	if r.Op != syntax.RdrAll && r.Op != syntax.AppAll {
		return nil
	}
	site := s.NodeSite(r)
	return []repair.Change{{Site: s.Site(site.Start, site.Start+len("&")), Text: spaceBefore(site)}, repair.Append(site, " 2>&1")}
}

// spaceBefore keeps a redirection from taking the digit in front of it for a descriptor.
func spaceBefore(site script.Site) string {
	if strings.HasSuffix(site.Script.Source[:site.Start], " ") {
		return ""
	}
	return " "
}

// readLoop stands in for mapfile -t NAME. Its redirection stays outside the braces, where it may still read the array.
func readLoop(s *script.Script, call *syntax.CallExpr) []repair.Change {
	if len(call.Assigns) > 0 || len(call.Args) != 3 || !textual.Among(call.Args[0].Lit(), "mapfile readarray") || call.Args[1].Lit() != "-t" {
		return nil
	}
	name := call.Args[2].Lit()
	if !syntax.ValidName(name) || s.Says(name+"_line") && !s.Says("read -r "+name+"_line ||") {
		return nil
	}
	loop := fmt.Sprintf(`{ %[1]s=(); while IFS= read -r %[1]s_line || [ -n "$%[1]s_line" ]; do %[1]s+=("$%[1]s_line"); done; }`, name)
	changes := []repair.Change{{Site: s.NodeSite(call), Text: loop}}
	if noUnset().MatchString(s.Source) {
		changes = append(changes, allowEmpty(s, name)...)
	}
	return changes
}

// allowEmpty rewrites each expansion of a whole array so that set -u lets an empty one pass.
func allowEmpty(s *script.Script, name string) (changes []repair.Change) {
	syntax.Walk(s.Shell, func(n syntax.Node) bool {
		if !repair.Is[*syntax.Word](n) && !repair.Is[*syntax.ParamExp](n) {
			return true
		}
		switch site := s.NodeSite(n); site.Text() {
		case `"${` + name + `[@]}"`:
			changes = append(changes, repair.Change{Site: site, Text: "${" + name + "[@]+" + site.Text() + "}"})
		case "${" + name + "[@]}", "${" + name + "[*]}":
			changes = append(changes, repair.Change{Site: site, Text: strings.TrimSuffix(site.Text(), "}") + "-}"})
		default:
			return !strings.HasPrefix(site.Text(), "${"+name+"[@]+")
		}
		return false
	})
	return changes
}

// caseFunction leaves the work to a bash that can do it, since GNU's tr knows only ASCII letters.
const caseFunction = `%s() {
  (eval 'printf %%s "${1%s}"') 2>/dev/null || printf %%s "$1" | tr '[:%s:]' '[:%s:]';
}`

var (
	wholeCase = textual.Lazy(`^\$\{(\w+)(,,|\^\^)\}$`)
	lastItem  = textual.Lazy(`^\$\{(\w+)\[-1\]\}$`)
	shortened = textual.Lazy(`^\$\{([A-Za-z_]\w*):(\d*): ?-(\d+)\}$`)
)

func olderExpansion(site script.Site) []repair.Change {
	with := func(text string) []repair.Change { return []repair.Change{{Site: site, Text: text}} }
	if parts := wholeCase().FindStringSubmatch(site.Text()); parts != nil {
		from, to := "upper", "lower"
		if parts[2] == "^^" {
			from, to = to, from
		}
		name := "in_" + to + "_case"
		call := with(fmt.Sprintf(`$(%s "${%s}")`, name, parts[1]))
		return withFunction(call, name, "The bash of macOS has no ${name"+parts[2]+"}.", fmt.Sprintf(caseFunction, name, parts[2], from, to))
	}
	if parts := lastItem().FindStringSubmatch(site.Text()); parts != nil {
		return with("${" + parts[1] + "[*]: -1}")
	}
	if parts := shortened().FindStringSubmatch(site.Text()); parts != nil {
		from, _ := strconv.Atoi(parts[2]) // No offset is 0.
		return with(fmt.Sprintf("${%[1]s:%[2]d:${#%[1]s}-%[2]d-%[3]s}", parts[1], from, parts[3]))
	}
	if textual.Among(site.Text(), "$EPOCHSECONDS ${EPOCHSECONDS}") {
		return with("${EPOCHSECONDS:-$(date +%s)}")
	}
	return nil
}
