package agent

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"hsync/agent/internal/change"
	"hsync/snapshots"
)

func orFail(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// folder maps paths to bytes and modes.
type folder map[string]change.File

func (f folder) writeTo(t *testing.T, dir string) {
	t.Helper()
	for name, file := range f {
		name = filepath.Join(dir, name)
		orFail(t, os.MkdirAll(filepath.Dir(name), 0o755))
		orFail(t, errors.Join(os.WriteFile(name, file.Data, 0o600), os.Chmod(name, file.Mode)))
	}
}

func text(content string) change.File { return change.File{Data: []byte(content), Mode: 0o644} }

func folderAt(t *testing.T, dir string) folder {
	t.Helper()
	held := folder{}
	orFail(t, filepath.Walk(dir, func(name string, stat fs.FileInfo, err error) error {
		if err != nil || stat.IsDir() {
			return err
		}
		data, err := os.ReadFile(name)
		held[filepath.ToSlash(name[len(dir)+1:])] = change.File{Data: data, Mode: stat.Mode()}
		return err
	}))
	return held
}

func (h *Host) mustHold(t *testing.T, want folder) {
	t.Helper()
	if diff := gocmp.Diff(want, folderAt(t, h.machine.HarnessDir)); diff != "" {
		t.Fatalf("the harness differs (-want +got):\n%s", diff)
	}
}

// hostWith opens a host in a home of its own, with no programs to probe.
func hostWith(t *testing.T, harness folder) *Host {
	t.Helper()
	home := t.TempDir()
	dir := filepath.Join(home, ".claude")
	for name, value := range map[string]string{"HOME": home, "USERPROFILE": home, "HSYNC_HOME": filepath.Join(home, "state"), "CLAUDE_CONFIG_DIR": dir, "PATH": ""} {
		t.Setenv(name, value)
	}
	orFail(t, os.MkdirAll(dir, 0o755))
	harness.writeTo(t, dir)
	h, err := Open(Options{})
	orFail(t, err)
	t.Cleanup(h.Close)
	return h
}

// anySkill has awkward names, bytes and modes. One name can be a file in one skill and a folder in the next.
func anySkill(r *rand.Rand) folder {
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
	files, isFolder := folder{"skills/s/SKILL.md": text("---\ndescription: Helps.\n---\n")}, map[string]bool{}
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
	h, r := hostWith(t, nil), rand.New(rand.NewPCG(1, 2))
	trees, order := map[snapshots.ID]folder{}, []snapshots.ID(nil)
	for range randomTrees() {
		orFail(t, os.RemoveAll(h.machine.HarnessDir))
		tree := anySkill(r)
		// Snapshots leave out a name that Windows would take for another.
		for name := range tree {
			if !h.machine.Rules(h.lenientPolicy(), false).Travels(name, false) {
				delete(tree, name)
			}
		}
		tree.writeTo(t, h.machine.HarnessDir)
		report, err := h.Snapshot(t.Context(), "")
		orFail(t, err)
		trees[report.ID], order = folderAt(t, h.machine.HarnessDir), append(order, report.ID)
	}
	for _, i := range r.Perm(len(order)) {
		plan, err := h.PlanRestoreSnapshot(order[i].String(), "")
		orFail(t, err)
		orFail(t, plan.Apply(t.Context()))
		h.mustHold(t, trees[order[i]])
	}
}

func TestArchiveThenRestoreGivesBackAnyTree(t *testing.T) {
	h, r := hostWith(t, nil), rand.New(rand.NewPCG(3, 4))
	for range randomTrees() {
		orFail(t, os.RemoveAll(h.machine.HarnessDir))
		anySkill(r).writeTo(t, h.machine.HarnessDir)
		before := folderAt(t, h.machine.HarnessDir)
		archive, err := h.PlanArchive(t.Context(), "skill/s", "")
		orFail(t, err)
		orFail(t, archive.Apply(t.Context()))
		h.mustHold(t, folder{})
		_, err = h.Prune(t.Context(), PruneOptions{})
		orFail(t, err)
		restore, err := h.PlanRestore(t.Context(), "skill/s", false)
		orFail(t, err)
		orFail(t, restore.Apply(t.Context()))
		h.mustHold(t, before)
	}
}

func TestANameThatIsNotUTF8LosesNothing(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux allows such a name")
	}
	tree := folder{"skills/s/SKILL.md": text("---\ndescription: Helps.\n---\n"), "skills/s/caf\xe9": text("Latin-1")}
	h := hostWith(t, tree)
	snapshot, err := h.Snapshot(t.Context(), "")
	orFail(t, err)
	archive, err := h.PlanArchive(t.Context(), "skill/s", "")
	orFail(t, err)
	orFail(t, archive.Apply(t.Context()))
	if len(archive.Warnings) != 1 || !strings.Contains(archive.Warnings[0], "left in place") {
		t.Errorf("warned %q", archive.Warnings)
	}
	orFail(t, os.RemoveAll(h.machine.HarnessDir))
	restore, err := h.PlanRestoreSnapshot(snapshot.ID.String(), "")
	orFail(t, err)
	orFail(t, restore.Apply(t.Context()))
	h.mustHold(t, tree)
}

func TestAFileEditedBetweenPlanAndApplyIsLeftAlone(t *testing.T) {
	const name = "agents/scout.md"
	h := hostWith(t, folder{name: text("First.\n")})
	snapshot, err := h.Snapshot(t.Context(), "")
	orFail(t, err)
	folder{name: text("---\ndescription: Has no name.\n---\n"), "agents/other.md": text("---\ndescription: Nor this.\n---\n")}.writeTo(t, h.machine.HarnessDir)
	fix, fixErr := h.PlanFix(t.Context(), "", "")
	archive, archiveErr := h.PlanArchive(t.Context(), "agent/"+name, "")
	restore, restoreErr := h.PlanRestoreSnapshot(snapshot.ID.String(), "")
	undo, undoErr := h.PlanUndo("")
	orFail(t, errors.Join(fixErr, archiveErr, restoreErr, undoErr))

	folder{name: text("Edited meanwhile.\n")}.writeTo(t, h.machine.HarnessDir)
	edited := folderAt(t, h.machine.HarnessDir)
	for _, plan := range []*Plan{fix.Plan, archive.Plan, restore, undo.Plan} {
		if err := plan.Apply(t.Context()); !Refused(err) || !strings.Contains(err.Error(), name+`" changed after the plan was made`) {
			t.Errorf("%s: got %v", plan.why, err)
		}
		h.mustHold(t, edited)
	}
	if listed, err := h.Archived(t.Context()); err != nil || len(listed.Archived) > 0 {
		t.Errorf("the archive lists %v, %v", listed, err)
	}
}

func TestAnotherHostsArchiveBringsOnlyWhatTravelsOrRuns(t *testing.T) {
	const entry = `{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"sh ~/.claude/tools/run.sh"}]}]}}`
	for name, arrives := range map[string]bool{"tools/run.sh": true, "hooks/lib.sh": true, "tools/other.sh": false, ".credentials.json": false} {
		h := hostWith(t, nil)
		objects, err := h.machine.Store()
		orFail(t, err)
		batch := objects.Batch()
		root, nodes := snapshots.Tree{settingsFile: {ID: batch.Put([]byte(entry))}, name: {ID: batch.Put([]byte("true\n"))}}.Nodes()
		for _, node := range nodes {
			batch.Put(node)
		}
		_, err = h.records().Append(archiveKind, "hook/run", "pc", root, archived{Keepsake: "elsewhere"})
		orFail(t, errors.Join(batch.Commit(), err))
		if _, err := h.PlanRestore(t.Context(), "hook/run", false); arrives && err != nil || !arrives && (err == nil || !strings.Contains(err.Error(), name)) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
