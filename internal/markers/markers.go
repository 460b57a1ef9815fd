// Package markers finds the conflict markers that a merge leaves in a file.
package markers

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"hsync/internal/charset"
	"hsync/internal/textual"
)

// shortest is git's usual length. An attribute or a nested conflict makes markers longer.
const shortest = 7

// Find gives the line on which the first conflict starts, or 0. A conflict that a document shows inside a code fence is
// none.
func Find(name string, data []byte) int {
	lines := linesOf(data)
	fenced := textual.Among(strings.ToLower(path.Ext(name)), ".md .mdx .mdc .markdown .txt")
	for at := 0; at < len(lines); at++ {
		if startsConflict(lines[at:]) {
			return at + 1
		}
		if fence := fenceOf(lines[at]); fenced && fence != "" {
			length := fenceLength(lines[at:], fence)
			if line := straddles(lines[at:], length); line > 0 {
				return at + line
			}
			at += length
		}
	}
	return 0
}

// FindAny is Find for a file in which a conflict is to be expected, so that nothing passes for an example.
func FindAny(data []byte) int {
	lines := linesOf(data)
	for at := range lines {
		if startsConflict(lines[at:]) {
			return at + 1
		}
	}
	return 0
}

// linesOf gives nil for a file that can have no conflict.
func linesOf(data []byte) []string {
	if charset.MarkOf(data) != "" {
		data = charset.Decode(data)
	}
	if !bytes.Contains(data, []byte("<<<<<<<")) || bytes.IndexByte(data, 0) >= 0 {
		return nil
	}
	return strings.Split(strings.ReplaceAll(string(data), "\r\n", "\n"), "\n")
}

// IsSample reports a path in a harness where a file may be meant to hold a conflict.
func IsSample(name string) bool {
	name = strings.ToLower(name)
	// The first two parts name a component, such as skills/examples.
	folders := strings.Split(path.Dir(strings.TrimPrefix(name, ".claude/")), "/")
	if textual.Among(folders[0], "skills commands agents rules") {
		folders = folders[min(2, len(folders)):]
	}
	return textual.Among(path.Ext(name), ".orig .rej .patch .diff") ||
		slices.ContainsFunc(folders, func(folder string) bool {
			return textual.Among(folder, "testdata fixtures __fixtures__ examples samples")
		})
}

func startsConflict(lines []string) bool { return conflictLength(lines) > 0 }

// conflictLength counts the lines of a conflict that starts at the first. It takes all three markers, so that a
// heading's underline or a banner is none.
func conflictLength(lines []string) int {
	size, label := markerOf(lines[0], '<')
	// Prompts use these for a format of edits.
	if size == 0 || label == "SEARCH" || label == "ORIGINAL" {
		return 0
	}
	divided := false
	for at, line := range lines[1:] {
		if again, _ := markerOf(line, '<'); again == size {
			return 0
		}
		if divider, _ := markerOf(line, '='); divider == size {
			divided = true
		}
		if end, _ := markerOf(line, '>'); end == size && divided {
			return at + 2
		}
	}
	return 0
}

func markerOf(line string, sign byte) (size int, label string) {
	for size < len(line) && line[size] == sign {
		size++
	}
	if size < shortest || size < len(line) && line[size] != ' ' {
		return 0, ""
	}
	return size, strings.TrimSpace(line[size:])
}

// fenceOf gives the backticks or tildes with which a line opens a code block.
func fenceOf(line string) string {
	line = strings.TrimLeft(line, " \t-*+0123456789.)")
	if !textual.StartsWith(line, "```", "~~~") {
		return ""
	}
	info := strings.TrimLeft(line, line[:1])
	if line[0] == '`' && strings.Contains(info, "`") {
		return ""
	}
	return line[:len(line)-len(info)]
}

// fenceLength is how far on the block closes that the first line opens. One that never does hides nothing.
func fenceLength(lines []string, fence string) int {
	return 1 + slices.IndexFunc(lines[1:], func(line string) bool {
		line = strings.TrimSpace(line)
		return strings.HasPrefix(line, fence) && strings.Trim(line, fence[:1]) == ""
	})
}

// straddles gives the line of a conflict that starts in a code block and ends after it, which no example does.
func straddles(lines []string, closing int) int {
	for at := range closing {
		if at+conflictLength(lines[at:]) > closing {
			return at + 1
		}
	}
	return 0
}
