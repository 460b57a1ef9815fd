package needs

import (
	"fmt"
	"strings"

	"github.com/cespare/xxhash/v2"

	"hsync/checks/harness"
)

// Signatures has, for each Markdown file that Find has read, a hash of all in it that could change what is found.
type Signatures map[string]uint64

// Allow reports whether Find would give the same with this content in a file that is already there.
func (s Signatures) Allow(root, file string, data []byte, matters bool) bool {
	before, read := s[file]
	return isMarkdown(file) && (!read && !matters || read && before == parse(data, root).signature)
}

// signatureOf covers the mentions, the imports, and the frontmatter, which may hold hooks. A script counts as a whole.
func signatureOf(data []byte, parsed text) uint64 {
	if parsed.shebang {
		return xxhash.Sum64(data)
	}
	sum := xxhash.New()
	fmt.Fprint(sum, frontmatterOf(data), parsed.mentions)
	if body := harness.Body(data); strings.Contains(body, "@") {
		for line := range strings.Lines(harness.Prose(body)) {
			if strings.Contains(line, "@") {
				fmt.Fprint(sum, line)
			}
		}
	}
	return sum.Sum64()
}

func frontmatterOf(data []byte) string {
	return harness.Text(data[:max(0, len(data)-len(harness.Body(data)))])
}
