package harness

import (
	"math/rand"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

func asJSON(root *yaml.Node) string {
	writer := jsonWriter{line: 1}
	if root == nil || len(root.Content) == 0 || root.Content[0].Kind != yaml.MappingNode {
		return "{}"
	}
	_ = writer.write(root.Content[0], 0)
	return writer.String()
}

func TestPlainYAMLReadsAsTheLibraryDoes(t *testing.T) {
	pieces := append(strings.Fields("a a name Use true NULL no e3 1 é — : # , - ? [ ] { } ' \" \\ & * ! | > % @ ` . ~ <<"), " ", " ", "\t", "\r", "\u00a0", "\u2028", "\xff", "\n")
	random, taken := rand.New(rand.NewSource(1)), 0
	words := func(most int) (text string) {
		for i := range 1 + random.Intn(most) {
			text += pieces[random.Intn(min(8+i*len(pieces), len(pieces)))]
		}
		return text
	}
	for range 20_000 {
		value := []string{words(4), `"` + words(4) + `"`, "[" + words(3) + ", " + words(2) + "]"}[random.Intn(3)]
		front := "\n" + words(2) + ": " + value + "\n" + words(1) + ": " + words(3) + "\n"
		plain := parsePlainYAML(front)
		if plain == nil {
			continue
		}
		taken++
		if root, _ := parseYAML(front); asJSON(root) != asJSON(plain) {
			t.Fatalf("%q reads as %s, and by the library as %s", front, asJSON(plain), asJSON(root))
		}
	}
	if taken < 1000 {
		t.Errorf("only %d took the short way", taken)
	}
}
