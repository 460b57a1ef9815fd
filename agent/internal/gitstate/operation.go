package gitstate

import (
	"cmp"
	"fmt"
	"strings"
)

// operation is one that git has begun and not finished.
type operation struct {
	// command is git's name for it, and sign the file that shows it.
	command, sign string
	// resets is set if it needs a clean work tree or has put edits aside, so that giving it up would also take back
	// what a sync has written meanwhile.
	resets bool
}

var operations = []operation{
	{"am", "rebase-apply/applying", false},
	{"rebase", "rebase-apply", true},
	{"rebase", "rebase-merge", true},
	{"merge", "MERGE_AUTOSTASH", true},
	{"merge", "MERGE_HEAD", false},
	{"cherry-pick", "CHERRY_PICK_HEAD", false},
	{"revert", "REVERT_HEAD", false},
	{"cherry-pick", "sequencer", false},
	{"bisect", "BISECT_START", false},
}

func (op operation) id(at head) string { return op.sign + " " + at.commit }

func (v *View) operation() (operation, bool) {
	for _, op := range operations {
		if v.has(op.sign) {
			return op, true
		}
	}
	return operation{}, false
}

func (v *View) checkOperation(op operation, m Memory) *Pause {
	if m.accepts(op.id(v.head())) {
		return nil
	}
	var files []string
	if op.resets {
		files = v.tracked()
	} else {
		files = v.staged(v.startOf(op))
	}
	if len(files) == 0 {
		return nil
	}
	pause := &Pause{
		Why:   fmt.Sprintf("git is in the middle of a %s in %s", strings.Replace(op.command, "am", "series of patches", 1), v.where),
		Cure:  fmt.Sprintf("Finish it, or run `git %s --abort`", op.command),
		Files: files,
	}
	if op.command == "bisect" {
		pause.Cure = "End it with `git bisect reset`"
	}
	return pause
}

// startOf is the revision to which giving up would go back.
func (v *View) startOf(op operation) string {
	switch op.command {
	case "bisect":
		return cmp.Or(strings.TrimLeft(v.own(op.sign), "-"), "HEAD")
	case "am":
		return "ORIG_HEAD"
	}
	return cmp.Or(strings.TrimLeft(v.own("sequencer/head"), "-"), "HEAD")
}
