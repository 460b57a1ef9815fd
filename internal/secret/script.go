package secret

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"
)

// FindIn is Find for a file whose name is known. In a shell script it also takes passwords that a person made up,
// which in prose or program code are nearly always examples.
func FindIn(name string, data []byte) []Match {
	found := Find(data)
	extension := strings.ToLower(path.Ext(name))
	if !oneOf(extension, " .sh .bash .zsh .ps1 .cmd .bat ") && (extension != "" || !hasPrefix(data, "#!")) || !mayHavePassword(data) {
		return found
	}
	for _, m := range scan(data, true) {
		known := slices.ContainsFunc(found, func(f Match) bool { return f.Start < m.End && m.Start < f.End })
		before := bytes.TrimSpace(data[bytes.LastIndexByte(data[:m.Start], '\n')+1 : m.Start])
		if !known && m.Kind == "password" && !hasPrefix(before, "#") && looksChosen(data[m.Start:m.End]) {
			found = append(found, m)
		}
	}
	slices.SortFunc(found, func(a, b Match) int { return cmp.Compare(a.Start, b.Start) })
	return found
}

// mayHavePassword looks for what must stand before a password: a name with "pass" in it, or a program that takes one.
func mayHavePassword(data []byte) bool {
	folded := bytes.ToLower(data)
	return slices.ContainsFunc([]string{"pass", "curl", "mysql", "mariadb"}, func(sign string) bool { return bytes.Contains(folded, []byte(sign)) })
}

func looksChosen(value []byte) bool {
	kinds, text := classesIn(value), strings.ToLower(string(value))
	standIn := slices.ContainsFunc([]string{"pass", "secret", "example", "test", "change", "dummy", "xxx", "123"}, func(word string) bool {
		return strings.Contains(text, word)
	})
	mixed := kinds&(lower|upper) != 0 && (kinds&digit != 0 || strings.ContainsAny(text, "!@#&+-"))
	return len(value) >= 6 && mixed && !standIn && !strings.ContainsAny(text, "$ %\\<")
}
