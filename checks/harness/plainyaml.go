package harness

import (
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// longestPlainKey is well below the length at which YAML stops looking for a key's colon.
const longestPlainKey = 64

// parsePlainYAML is the short way for the usual frontmatter, in which each line is a key and words that can mean
// nothing but themselves. For any other it gives nil, and the library decides.
func parsePlainYAML(front string) *yaml.Node {
	mapping := &yaml.Node{Kind: yaml.MappingNode}
	number := 0
	for line := range strings.SplitSeq(front, "\n") {
		if number++; line == "" {
			continue
		}
		key, value, _ := strings.Cut(line, ": ")
		if len(key) > longestPlainKey || !isPlainWords(key) || !isPlainWords(value) {
			return nil
		}
		if mapping.Line == 0 {
			mapping.Line = number
		}
		pair := &[2]yaml.Node{{Kind: yaml.ScalarNode, Value: key, Line: number}, {Kind: yaml.ScalarNode, Value: value, Line: number}}
		mapping.Content = append(mapping.Content, &pair[0], &pair[1])
	}
	return &yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{mapping}}
}

func isPlainWords(text string) bool {
	if text == "" || !isLetter(text[0]) || strings.ContainsAny(text[len(text)-1:], " :") || strings.Contains(text, ": ") || strings.Contains(text, " #") {
		return false
	}
	for _, r := range text {
		if (r < ' ' || r > '~') && (!unicode.IsPrint(r) || r == unicode.ReplacementChar) {
			return false
		}
	}
	return true
}
