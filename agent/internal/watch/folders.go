package watch

import (
	"cmp"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// On macOS fsnotify holds a descriptor for a watched folder and for every entry in it, whether or not that is ours,
// and opens each entry that is made there later. A process usually starts with a limit of 256.
const (
	// kqueueBudget is what the chosen folders may cost.
	kqueueBudget = 96
	// kqueueCeiling is what they may grow to before all are dropped and chosen afresh.
	kqueueCeiling = 128
)

// folder is one to watch, with the descriptors that this takes.
type folder struct {
	dir  string
	cost int
}

// folders lists the folders of these files that are worth watching, shallowest first.
func folders(root string, files []string, goos string) (chosen []folder) {
	ours := map[string]int{".": 0}
	for _, name := range files {
		for known := false; !known; {
			name = path.Dir(name)
			_, known = ours[name]
			ours[name]++
		}
	}
	depth := func(dir string) int { return strings.Count(path.Join("/root", dir), "/") }
	budget := kqueueBudget
	for _, name := range slices.SortedFunc(maps.Keys(ours), func(a, b string) int {
		return cmp.Or(depth(a)-depth(b), strings.Compare(a, b))
	}) {
		f := folder{dir: filepath.Join(root, filepath.FromSlash(name))}
		switch goos {
		case "darwin":
			if ours[name] >= budget {
				continue
			}
			if f.cost = 1 + countEntries(f.dir, budget); f.cost > budget {
				continue
			}
			budget -= f.cost
		case "windows":
			// A watch holds its folder open, which stops the owner from renaming the folder above it.
			if strings.Contains(name, "/") {
				continue
			}
		}
		chosen = append(chosen, f)
	}
	return chosen
}

// countEntries stops at most, which must be positive.
func countEntries(dir string, most int) int {
	folder, err := os.Open(dir + string(filepath.Separator) + ".") // The dot keeps a FIFO in its place from being opened.
	if err != nil {
		return most
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(most) // An empty folder gives io.EOF.
	return len(names)
}
