package harness

import (
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// longestPlainKey is well below the length at which YAML stops looking for a key's colon.
const longestPlainKey = 64

// parsePlainYAML is the short way for the usual frontmatter, in which each line is a key and a value that can mean
// nothing but itself. For any other it gives nil, and the library decides.
func parsePlainYAML(front string) *yaml.Node {
	mapping := &yaml.Node{Kind: yaml.MappingNode}
	number := 0
	for line := range strings.SplitSeq(front, "\n") {
		if number++; line == "" {
			continue
		}
		key, text, _ := strings.Cut(line, ": ")
		value := plainValue(text, number)
		if len(key) > longestPlainKey || !isPlainWords(key) || value == nil {
			return nil
		}
		if mapping.Line == 0 {
			mapping.Line = number
		}
		mapping.Content = append(mapping.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key, Line: number}, value)
	}
	return &yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{mapping}}
}

// plainValue reads words, text in double quotes that has no escape, or a list of words in brackets.
func plainValue(text string, line int) *yaml.Node {
	if isPlainWords(text) {
		return &yaml.Node{Kind: yaml.ScalarNode, Value: text, Line: line}
	}
	if len(text) < 2 {
		return nil
	}
	inner, ends := text[1:len(text)-1], text[:1]+text[len(text)-1:]
	if ends == `""` && !strings.ContainsAny(inner, `"\`) && isPrintable(inner) {
		return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: inner, Line: line}
	}
	if ends != "[]" {
		return nil
	}
	list := &yaml.Node{Kind: yaml.SequenceNode, Line: line}
	for item := range strings.SplitSeq(inner, ", ") {
		if !isPlainWords(item) || strings.ContainsAny(item, ",[]{}:?") {
			return nil
		}
		list.Content = append(list.Content, plainValue(item, line))
	}
	return list
}

func isPlainWords(text string) bool {
	return text != "" && isLetter(text[0]) && !strings.ContainsAny(text[len(text)-1:], " :") &&
		!strings.Contains(text, ": ") && !strings.Contains(text, " #") && isPrintable(text)
}

func isPrintable(text string) bool {
	for _, r := range text {
		if (r < ' ' || r > '~') && (!unicode.IsPrint(r) || r == unicode.ReplacementChar) {
			return false
		}
	}
	return true
}
