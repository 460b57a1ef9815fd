package edit_test

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path"
	"runtime"
	"strings"
	"testing"

	"hsync/agent/edit"
	"hsync/agent/internal/archives"
	"hsync/agent/internal/change"
	"hsync/agent/internal/hosttest"
	"hsync/agent/reports"
	"hsync/checks/portable"
	"hsync/snapshots"
)

// anySkill has awkward names, bytes and modes. One name can be a file in one skill and a folder in the next.
func anySkill(r *rand.Rand) hosttest.Folder {
	names := []string{"a", "b", "two words", "caf\u00e9", "\u65e5\u672c", "-rf", ".hidden", "x.sh", "$(x) 'y'"}
	modes := []fs.FileMode{0o644}
	if runtime.GOOS != "windows" {
		modes = append(modes, 0o600, 0o755, 0o700, 0o444, 0o400, 0o666, 0o751)
	}
	if runtime.GOOS == "linux" {
		names = append(names, "A", "cafe\u0301", "line\nbreak", "a:b", "trailing.")
	}
	noise := make([]byte, r.IntN(20_000))
	for i := range noise {
		noise[i] = byte(r.Uint32())
	}
	secret := "key = ghp" + "_" + strings.Repeat("Zq7Lx2Vb9Rt4Kw8Hn3", 2) + "\n"
	contents := []string{"", "a\r\nb\r\n", "\ufeffno newline", "#!/bin/sh\n", "\xff\xfe\x00", string(noise), secret}
	files, isFolder := hosttest.Folder{"skills/s/SKILL.md": hosttest.Text("---\ndescription: Helps.\n---\n")}, map[string]bool{}
	for range r.IntN(14) {
		name := "skills/s"
		for depth := r.IntN(4); depth >= 0 && files[name].Mode == 0; depth-- {
			isFolder[name], name = true, path.Join(name, names[r.IntN(len(names))])
		}
		if !isFolder[name] {
			files[name] = change.File{Data: []byte(contents[r.IntN(len(contents))]), Mode: modes[r.IntN(len(modes))]}
		}
	}
	return files
}

// randomTrees is fewer under -short, which is how the tests run under Wine.
func randomTrees() int {
	if testing.Short() {
		return 4
	}
	return 20
}

func TestSnapshotThenRestoreGivesBackAnyTree(t *testing.T) {
	h, r := hosttest.With(t, nil), rand.New(rand.NewPCG(1, 2))
	trees, order := map[snapshots.ID]hosttest.Folder{}, []snapshots.ID(nil)
	for range randomTrees() {
		hosttest.Must(t, os.RemoveAll(h.State.HarnessDir))
		tree := anySkill(r)
		// Snapshots leave out a name that Windows would take for another.
		for name := range tree {
			if !h.State.Rules(h.State.Policy.Lenient(), false).Travels(name, false) {
				delete(tree, name)
			}
		}
		tree.Write(t, h.State.HarnessDir)
		report, err := h.History.Snapshot(t.Context(), "")
		hosttest.Must(t, err)
		trees[report.ID], order = hosttest.FolderAt(t, h.State.HarnessDir), append(order, report.ID)
	}
	for _, i := range r.Perm(len(order)) {
		plan, err := h.History.PlanRestoreSnapshot(order[i].String(), "")
		hosttest.Must(t, err)
		hosttest.Must(t, plan.Apply(t.Context()))
		h.MustHold(t, trees[order[i]])
	}
}

func TestArchiveThenRestoreGivesBackAnyTree(t *testing.T) {
	h, r := hosttest.With(t, nil), rand.New(rand.NewPCG(3, 4))
	for range randomTrees() {
		hosttest.Must(t, os.RemoveAll(h.State.HarnessDir))
		anySkill(r).Write(t, h.State.HarnessDir)
		before := hosttest.FolderAt(t, h.State.HarnessDir)
		archive, err := h.Archive.PlanArchive(t.Context(), "skill/s", "")
		hosttest.Must(t, err)
		hosttest.Must(t, archive.Apply(t.Context()))
		h.MustHold(t, hosttest.Folder{})
		_, err = h.History.Prune(t.Context(), edit.PruneOptions{})
		hosttest.Must(t, err)
		restore, err := h.Archive.PlanRestore(t.Context(), "skill/s", false)
		hosttest.Must(t, err)
		hosttest.Must(t, restore.Apply(t.Context()))
		h.MustHold(t, before)
	}
}

func TestANameThatIsNotUTF8LosesNothing(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux allows such a name")
	}
	tree := hosttest.Folder{"skills/s/SKILL.md": hosttest.Text("---\ndescription: Helps.\n---\n"), "skills/s/caf\xe9": hosttest.Text("Latin-1")}
	h := hosttest.With(t, tree)
	snapshot, err := h.History.Snapshot(t.Context(), "")
	hosttest.Must(t, err)
	archive, err := h.Archive.PlanArchive(t.Context(), "skill/s", "")
	hosttest.Must(t, err)
	hosttest.Must(t, archive.Apply(t.Context()))
	if len(archive.Warnings) != 1 || !strings.Contains(archive.Warnings[0], "left in place") {
		t.Errorf("warned %q", archive.Warnings)
	}
	hosttest.Must(t, os.RemoveAll(h.State.HarnessDir))
	restore, err := h.History.PlanRestoreSnapshot(snapshot.ID.String(), "")
	hosttest.Must(t, err)
	hosttest.Must(t, restore.Apply(t.Context()))
	h.MustHold(t, tree)
}

func TestAFileEditedBetweenPlanAndApplyIsLeftAlone(t *testing.T) {
	const name = "agents/scout.md"
	h := hosttest.With(t, hosttest.Folder{name: hosttest.Text("First.\n")})
	snapshot, err := h.History.Snapshot(t.Context(), "")
	hosttest.Must(t, err)
	hosttest.Folder{name: hosttest.Text("---\ndescription: Has no name.\n---\n"), "agents/other.md": hosttest.Text("---\ndescription: Nor this.\n---\n")}.Write(t, h.State.HarnessDir)
	fix, fixErr := h.Fixer.PlanFix(t.Context(), edit.FixOptions{})
	archive, archiveErr := h.Archive.PlanArchive(t.Context(), "agent/"+name, "")
	restore, restoreErr := h.History.PlanRestoreSnapshot(snapshot.ID.String(), "")
	undo, undoErr := h.History.PlanUndo("")
	hosttest.Must(t, errors.Join(fixErr, archiveErr, restoreErr, undoErr))

	hosttest.Folder{name: hosttest.Text("Edited meanwhile.\n")}.Write(t, h.State.HarnessDir)
	edited := hosttest.FolderAt(t, h.State.HarnessDir)
	for _, plan := range []*edit.Plan{fix.Plan, archive.Plan, restore, undo.Plan} {
		if err := plan.Apply(t.Context()); !reports.Refused(err) || !strings.Contains(err.Error(), name+`" changed after the plan was made`) {
			t.Errorf("%v: got %v", plan.Changes, err)
		}
		h.MustHold(t, edited)
	}
	if listed, err := h.Archive.List(t.Context()); err != nil || len(listed.Archived) > 0 {
		t.Errorf("the archive lists %v, %v", listed, err)
	}
}

func TestAnotherHostsArchiveBringsOnlyWhatTravelsOrRuns(t *testing.T) {
	const entry = `{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"sh ~/.claude/tools/run.sh"}]}]}}`
	for name, arrives := range map[string]bool{"tools/run.sh": true, "hooks/lib.sh": true, "tools/other.sh": false, ".credentials.json": false} {
		h := hosttest.With(t, nil)
		batch := h.State.Objects.Batch()
		root := batch.PutTree(snapshots.TreeOf(map[string]snapshots.Entry{portable.SettingsFile: {ID: batch.Put([]byte(entry))}, name: {ID: batch.Put([]byte("true\n"))}}))
		_, err := h.History.Records.Append(archives.Kind, "hook/run", "pc", root, archives.Body{LocalName: "elsewhere"})
		hosttest.Must(t, errors.Join(batch.Commit(), err))
		if _, err := h.Archive.PlanRestore(t.Context(), "hook/run", false); arrives && err != nil || !arrives && (err == nil || !strings.Contains(err.Error(), name)) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
