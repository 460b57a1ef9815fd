package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"hsync/checks/internal/repair"
	"hsync/checks/script"
	"hsync/internal/textual"
)

// calculator does bc's sums and comparisons digit for digit. A number is a whole one and a count of decimal places.
const calculator = `perl -MMath::BigInt -MList::Util=max,min -e '
    $scale = @ARGV ? 20 : 0;
    sub ten { Math::BigInt->new(10) ** shift }
    sub at { scalar +($_[0][0] * ten($_[1]))->btdiv(ten($_[0][1])) }
    sub term { my $t = shift @t;
      if ($t eq "-") { my $x = term(); return [-$$x[0], $$x[1]] }
      if ($t eq "(") { my $x = level(0); shift(@t) eq ")" or die; return $x }
      $t =~ /^(?=\.?\d)(\d*)\.?(\d*)$/ or die; [Math::BigInt->new("0$1$2"), length $2] }
    sub level { my $n = shift; return term() if $n == 3; my $x = level($n + 1);
      while ($t[0] =~ (qr/^([<>]=?|[=!]=)$/, qr/^[-+]$/, qr/^[*\/]$/)[$n]) {
        my $op = shift @t; my $y = level($n + 1); my $s = max($$x[1], $$y[1]);
        if ($op eq "/") { $$y[0] or die; $x = [scalar at($x, $scale + $$y[1])->btdiv($$y[0]), $scale] }
        elsif ($op eq "*") { $s = min($$x[1] + $$y[1], max($s, $scale)); $x = [at([$$x[0] * $$y[0], $$x[1] + $$y[1]], $s), $s] }
        else { $x = [Math::BigInt->new(eval("at(\$x, \$s) $op at(\$y, \$s)") || 0), $n ? $s : 0] } }
      $x }
    for (map { split /;/ } <STDIN>) {
      if (/^\s*scale\s*=\s*(\d+)\s*$/) { $scale = $1; next }
      @t = /\d+\.?\d*|\.\d+|[<>=!]=|\S/g or next;
      $x = eval { level(0) }; if (!$x || @t) { warn "bc: cannot work out $_\n"; next }
      $d = $$x[0] ? sprintf("%0*s", $$x[1], abs $$x[0]) : 0; substr($d, -$$x[1], 0) = "." if $$x[0] && $$x[1];
      print $$x[0] < 0 ? "-" : "", $d, "\n" }' -- "$@"`

var (
	// onlySums is what calculator reads, with a 0 in place of each expansion.
	onlySums    = textual.Lazy(`^(?:\s*scale\s*=\s*\d+\s*;)?(?:[\d\s.+*/()-]|[<>]=?|[=!]=)+$`)
	hasOperator = textual.Lazy(`\d[\s)]*[-+*/<>=!]`)
)

// isFedSums reports whether a call of bc gets one written sum, from echo or a here-string. What is expanded in it is taken for a number.
func isFedSums(s *script.Script, call *syntax.CallExpr) bool {
	if len(call.Args) > 2 || len(call.Args) == 2 && call.Args[1].Lit() != "-l" {
		return false
	}
	around := repair.Around(s, call)
	var words []*syntax.Word
	stmt, isStmt := around[0].(*syntax.Stmt)
	if !isStmt {
		return false
	}
	if at := slices.IndexFunc(stmt.Redirs, func(r *syntax.Redirect) bool { return r.Op == syntax.WordHdoc }); at >= 0 {
		words = []*syntax.Word{stmt.Redirs[at].Word}
	} else if endsPipe(around[1], stmt) {
		if echo, ok := around[1].(*syntax.BinaryCmd).X.Cmd.(*syntax.CallExpr); ok && len(echo.Args) > 0 && echo.Args[0].Lit() == "echo" {
			words = echo.Args[1:]
		}
	}
	var sum strings.Builder
	for _, word := range words {
		syntax.Walk(word, func(n syntax.Node) bool {
			switch n := n.(type) {
			case *syntax.Lit:
				sum.WriteString(strings.ReplaceAll(n.Value, `\*`, "*"))
			case *syntax.SglQuoted:
				sum.WriteString(n.Value)
			case *syntax.ParamExp, *syntax.CmdSubst, *syntax.ArithmExp:
				sum.WriteString("0")
				return false
			}
			return true
		})
	}
	return onlySums().MatchString(sum.String()) && hasOperator().MatchString(sum.String())
}
