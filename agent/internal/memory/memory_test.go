package memory

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"hsync/agent/internal/wire"
)

func TestRemotesAreSpeltAlike(t *testing.T) {
	for address, want := range map[string]string{
		"git@github.com:Acme/App.git":                  "github.com/acme/app",
		"github.com:acme/app":                          "github.com/acme/app",
		"ssh://git@ssh.github.com:443/acme/app.git":    "github.com/acme/app",
		"https://dev:p@ss/word@github.com/acme/app/":   "github.com/acme/app",
		"https://github.com/acme/app.git?private=word": "github.com/acme/app",
		"/srv/git/app.git":                             "/srv/git/app",
		"file:///srv/git/app.git":                      "/srv/git/app",
		"../app":                                       "",
		"":                                             "",
	} {
		config := "[remote \"fork\"]\r\n\turl = other:thing\r\n[remote \"origin\"]\r\n\tURL = \"" + address + "\" # ours\r\n"
		if got := remoteName(remoteIn(config)); got != want {
			t.Errorf("%s gives %q, want %q", address, got, want)
		}
	}
}

func TestMatch(t *testing.T) {
	at := func(name, remote string, used bool) wire.Place {
		return wire.Place{Folder: name, Tail: "~-" + name, Remote: remote, Used: used}
	}
	type places = []wire.Place
	for name, test := range map[string]struct {
		mac, pc places
		want    []string
	}{
		"remote before path":      {places{at("a", "r", true)}, places{at("a", "", true), at("b", "r", false)}, []string{"projects/r/memory a b"}},
		"path when one lacks git": {places{at("a", "", true)}, places{at("a", "r", false)}, []string{"projects/r/memory a a"}},
		"another project there":   {places{at("a", "r", true)}, places{at("a", "s", true)}, nil},
		"a host new to it":        {places{at("a", "", true), at("b", "", false)}, nil, []string{"projects/a/memory a "}},
		"outside the home":        {places{{Folder: "projects/-srv/memory", Used: true}}, nil, nil},
		"the clone with memory":   {places{at("a", "r", false), at("b", "r", true)}, places{at("c", "r", false)}, []string{"projects/r/memory b c"}},
		"two clones on each": {
			places{at("a", "r", true), at("b", "r", true)},
			places{at("b", "r", true), at("c", "r", false)},
			[]string{"projects/r/memory a c", "projects/r/memory-2 b b"},
		},
	} {
		var got []string
		for _, group := range Match(map[string][]wire.Place{"mac": test.mac, "pc": test.pc}) {
			got = append(got, fmt.Sprintf("%s %s %s", group.Name, group.Places["mac"].Folder, group.Places["pc"].Folder))
		}
		if diff := cmp.Diff(test.want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestUnite(t *testing.T) {
	for _, test := range [][4]string{
		{"a\n", "a\nb", "a\nc\n", "a\nb\nc\n"},
		{"", "# Index\n\nb\n", "\uFEFF# Index\r\n\r\nb\r\nc\r\n", "# Index\n\nb\nc\r\n"},
		{"a\nold\n", "a\nmine\n", "a\nyours\n", "a\nmine\nyours\n"},
		{"# A\na\n\n# B\nb\n", "# A\na\nx\n\n# B\nb\n", "# A\na\ny\n\n# B\nb\nz\n", "# A\na\nx\ny\n\n# B\nb\nz\n"},
	} {
		edits := []Edit{{test[0], test[1]}, {test[0], test[2]}}
		for range 2 {
			if got := Unite(slices.Clone(edits)); got != test[3] {
				t.Errorf("%q gives %q, want %q", edits, got, test[3])
			}
			slices.Reverse(edits)
		}
	}
}
