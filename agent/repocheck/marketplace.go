package repocheck

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"hsync/agent/internal/gitsource"
	"hsync/agent/internal/state"
	"hsync/checks"
	"hsync/checks/catalog"
	"hsync/checks/harness"
	"hsync/internal/charset"
	"hsync/internal/jsondoc"
)

// judgeMarketplace judges the list itself. Its plugins are parts of their own.
func judgeMarketplace(files *gitsource.Snapshot, dir string) (results []checks.Result, remote int) {
	file := path.Join(dir, harness.MarketplaceFile)
	report := func(line int, finding checks.Finding) {
		finding.At = harness.Location{Line: line}
		results = append(results, catalog.BadMarketplace.Outside(file, finding))
	}
	listing, line, problem := readMarketplace(files, file)
	if problem != "" {
		report(line, checks.Finding{Key: problem, Message: fmt.Sprintf("The marketplace cannot be added, because %s.", problem)})
		return results, 0
	}
	named := map[string]bool{}
	for _, entry := range listing.Get("plugins").Items() {
		name := entry.Get("name").Text()
		source, problem := sourceOf(files, dir, listing, entry)
		switch {
		case name == "":
			report(entry.Line(), checks.Finding{Key: "no name " + source, Message: "An entry has no name, so it cannot be installed."})
		case problem != "":
			report(entry.Line(), checks.Finding{Key: name + " " + problem, Message: fmt.Sprintf("%s cannot be installed, because %s.", name, problem)})
		case named[name]:
			report(entry.Line(), checks.Finding{Key: name + " twice", Message: fmt.Sprintf("%s is listed twice, so one of them cannot be installed.", name)})
		case source == "":
			remote++
		case files.IsElsewhere(source):
			results = append(results, notJudged(source, "It is a submodule, or a link out of the repository", "Run `hsync check` in its own repository."))
		}
		named[name] = true
	}
	return results, remote
}

// readMarketplace says why the client would refuse the whole file, if it would.
func readMarketplace(files fs.FS, file string) (listing *jsondoc.Node, line int, problem string) {
	data, err := state.ReadRegular(files, file)
	if err != nil {
		return nil, 0, "its file cannot be read"
	}
	if charset.MarkOf(data).IsUTF16() {
		return nil, 0, "it is saved as UTF-16, where the client reads only UTF-8"
	}
	doc, err := jsondoc.Parse(data)
	if syntax, isSyntax := errors.AsType[*jsondoc.Error](err); isSyntax {
		return nil, syntax.Line, fmt.Sprintf("it is not valid JSON: %s", syntax.Cause)
	}
	listing = doc.Root()
	switch name := listing.Get("name"); {
	case name.Text() == "":
		return nil, 0, "it has no name"
	case strings.Contains(name.Text(), " "):
		return nil, name.Line(), "its name has a space"
	case listing.Get("owner", "name").Text() == "":
		return nil, 0, `it has no "owner" with a name`
	case listing.Get("plugins").Kind() != jsondoc.Array:
		return nil, 0, `it has no list of "plugins"`
	}
	return listing, 0, ""
}

// sourceOf gives the folder of an entry in the marketplace at dir, or why it has none. Both are empty for a plugin that
// is fetched from elsewhere.
func sourceOf(files *gitsource.Snapshot, dir string, listing, entry *jsondoc.Node) (folder, problem string) {
	source := entry.Get("source")
	name := source.Text()
	if root := listing.Get("metadata", "pluginRoot").Text(); root != "" && name != "" && name != "." && !strings.Contains(name, "/") {
		name = "./" + root + "/" + name
	}
	folder = path.Join(dir, name)
	switch {
	case source.Kind() == jsondoc.Object:
		return "", ""
	case name == "":
		return "", "it has no source"
	case name != "." && !strings.HasPrefix(name, "./"):
		return "", "its source does not start with ./"
	case !fs.ValidPath(path.Clean(name)):
		return "", "its source leads out of the marketplace's folder"
	case !isFolder(files, folder) && !files.IsElsewhere(folder):
		return "", "its source is no folder in the repository"
	}
	return folder, ""
}
