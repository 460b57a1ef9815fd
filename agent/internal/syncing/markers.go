package syncing

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"hsync/agent/internal/gitstate"
	"hsync/checks/client"
	"hsync/checks/portable"
	"hsync/diffing/reconcile"
	"hsync/internal/markers"
	"hsync/snapshots"
)

// conflicted withholds the edits that bring conflict markers where no doctor would fail them: outside the folders that
// it reads, or in what passes for an example although git knows better.
func (g *gitLook) conflicted(ctx context.Context) map[string]snapshots.Entry {
	withheld := map[string]snapshots.Entry{}
	objects := g.ledger.State.Objects
	for name, edit := range unsent(g.captured.WithPrivacy, g.ledger.Agreed(g.position, objects), g.position) {
		top, _, _ := strings.Cut(name, "/")
		judged := client.Top(strings.ToLower(top)).Is(client.Authored)
		if edit.Now.IsZero() || portable.IsSettings(name) || judged && len(g.repos) == 0 {
			continue
		}
		data, _ := objects.Read(edit.Now) // What is lost cannot be sent.
		line := markers.FindAny(data)
		if line > 0 && (!judged && g.ledger.addsMarkers(name, edit) > 0 || g.isUnmerged(ctx, name)) {
			withheld[name] = marked(line)
		}
	}
	return withheld
}

func (g *gitLook) isUnmerged(ctx context.Context, name string) bool {
	return slices.ContainsFunc(g.views(ctx), func(view *gitstate.View) bool { return slices.Contains(view.Unmerged(), name) })
}

// conflictedNotes is conflicted for memory, of which no doctor judges any.
func (l Ledger) conflictedNotes(notes snapshots.Tree, position reconcile.Position) map[string]snapshots.Entry {
	withheld := map[string]snapshots.Entry{}
	for name, edit := range unsent(notes, l.Agreed(position, l.State.Objects), position) {
		if line := l.addsMarkers(name, edit); line > 0 {
			withheld[name] = marked(line)
		}
	}
	return withheld
}

// addsMarkers gives their line, unless the other hosts have such a file already.
func (l Ledger) addsMarkers(name string, edit gitstate.Edit) int {
	find := func(id snapshots.ID) int {
		if id.IsZero() {
			return 0
		}
		data, _ := l.State.Objects.Read(id) // What is lost has none.
		return markers.Find(name, data)
	}
	line := find(edit.Now)
	if line == 0 || markers.IsSample(name) || find(edit.Synced) > 0 {
		return 0
	}
	return line
}

func marked(line int) snapshots.Entry {
	return snapshots.Entry{Unknown: fmt.Sprintf("withheld: conflict markers on line %d", line)}
}
