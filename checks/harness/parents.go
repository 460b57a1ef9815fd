package harness

// readParentLayers reads the .claude folders above the workspace, nearest first. Rules come from all of them, and the
// other components only from those inside the repository and below the home folder. Settings come from none.
func (inv *Inventory) readParentLayers() {
	inside := true
	for i, dir := range inv.projectAndParents() {
		l := layer{dir: inv.resolve(".claude", dir), scope: ProjectScope}
		switch {
		case l.dir == Path{UserRoot, "."} || dir == inv.Locate(inv.host.Home):
			inside = false
		case i == 0 || !inv.isFolder(l.dir):
		case inside:
			inv.readLayer(l)
		default:
			inv.readDocuments(l, RuleKind, l.dir.Join("rules"))
		}
		inside = inside && inv.Stat(dir.Join(".git")).Presence != Present
	}
}
