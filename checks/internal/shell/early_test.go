package shell

import (
	"testing"

	"hsync/checks"
	"hsync/internal/checktest"
)

func TestTheOuterShellExpandsFirst(t *testing.T) {
	checktest.Run(t, []*checks.Check{shellExpandsEarly}, []checktest.Case{
		commandLine(`bash -c "TEXT=$(cat); echo \"$TEXT\""`, "", "shell.expands-early"),
		commandLine(`sh -c "for f in *.go; do gofmt -w $f; done"`, "", "shell.expands-early"),

		commandLine(`bash -c 'TEXT=$(cat); echo "$TEXT"'`, ""),
		commandLine(`bash -c "TEXT=\$(cat); echo \$TEXT"`, ""),
		commandLine(`bash -c "cd $HOME; PATH=$PATH:bin; echo $PATH"`, ""),
		inBash("N=1\nbash -c \"N=2; echo $N\""),
	})
}

func TestAPathWithoutTheSystemsFolders(t *testing.T) {
	checktest.Run(t, []*checks.Check{pathOtherSystem}, []checktest.Case{
		inBash("export PATH=\"$HOME/bin\"\ntext=$(cat)", "path.other-system"),
		inBash("PATH=notes.txt\nsed -n 1p \"$PATH\"", "path.other-system"),

		inBash("export PATH=\"$HOME/bin:$PATH\"\ntext=$(cat)"),
		inBash("PATH=/usr/bin:/bin\ntext=$(cat)"),
		inBash("PATH=\"$HOME/bin\"\necho done"),
	})
}
