package shell

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"hsync/internal/checktest"
)

func TestSumsWorkWhereBcIsMissing(t *testing.T) {
	needsUnix(t)
	const body = `n=1250000; echo "scale=1; $n / 1000000" | bc; bc -l <<< "0.29 * 100 >= 29"; echo 1 - 1.25 | bc`
	path, before := pathWith(t, "", "bash", "perl"), inBash(body)
	if got := runIn(t, path, before); got.Stdout != "" {
		t.Errorf("before the repair: got %+v", got)
	}
	if got := runIn(t, path, before.MustRepair(t, shellChecks())); got != (checktest.Ending{Stdout: "1.2\n1\n-.25\n"}) {
		t.Errorf("got %+v", got)
	}
	for _, other := range []string{`echo "sqrt(2)" | bc -l`, `echo "2 ^ 3" | bc`, `echo "$1" | bc`, `cat sums | bc`, `echo "1 + 1" | bc -q`} {
		inBash(body+"\n"+other).MustNotRepair(t, shellChecks())
	}
}

func TestTheCalculatorAgreesWithBc(t *testing.T) {
	needsUnix(t)
	bc, err := exec.LookPath("bc")
	if err != nil {
		t.Skip("there is no bc to compare with")
	}
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices string) string {
		words := strings.Fields(choices)
		return words[random.IntN(len(words))]
	}
	const numbers, operators = "1 -3 7. 010 .5 0.29 -0.004 2.50 100 1000000 123456.789", "+ - * /"
	sums := "0 * 1.5\n1.0 - 1\n2 / 3\n"
	for range 300 {
		sums += fmt.Sprintf("scale=%s; (%s %s %s) %s %s\n", pick("0 1 2 6"), pick(numbers), pick(operators), pick(numbers), pick(operators), pick(numbers))
		sums += fmt.Sprintf("%s %s %s %s %s\n", pick(numbers), pick(operators), pick(numbers), pick(operators+" < <= > >= == !="), pick(numbers))
	}
	c := checktest.Case{Files: files{"a.sh": calculator}}
	want, got := c.Start(t, "", sums, bc, "-l"), c.Start(t, "", sums, checktest.Program(t, "bash"), "a.sh", "-l")
	if got != want || want.Stderr != "" {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}
