package portable

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"hsync/internal/charset"
	"hsync/internal/jsondoc"
	"hsync/internal/opaque"
	"hsync/internal/secret"
	"hsync/internal/textual"
)

// Share lets one value travel from one place. Another value there is opaque again, since the owner has not seen it.
type Share struct {
	// The place is a Key, which is dotted and has no list positions, or else the Path of a file.
	Key  string `toml:"key,omitempty"`
	Path string `toml:"path,omitempty"`
	// SHA256 is that of the value, in hex. Without it, a Path is only added to those that travel.
	SHA256 string `toml:"sha256,omitempty"`
}

func digestOf(value []byte) string { return fmt.Sprintf("%x", sha256.Sum256(value)) }

// SharesFor lists what would let a file travel that seems to hold secrets.
func (r Rules) SharesFor(path string, data []byte) (shares []Share) {
	for _, match := range r.unshared(path, data) {
		shares = append(shares, Share{Path: path, SHA256: digestOf(data[match.Start:match.End])})
	}
	return shares
}

func (r Rules) unshared(path string, data []byte) []secret.Match {
	found := secret.FindIn(path, data)
	if NamedForSecrets(path) {
		found = append(found, valuesSet(data)...)
	}
	return slices.DeleteFunc(found, func(match secret.Match) bool {
		return slices.Contains(r.Shared, Share{Path: path, SHA256: digestOf(data[match.Start:match.End])})
	})
}

// literalVariable matches a line of sh or PowerShell that sets a variable to plain text.
var literalVariable = textual.Lazy(`(?im)^[ \t]*(export +|declare +-x +|\$env:|\$)?\w+ *= *("[^"$\n]+"|'[^'\n]+'|[^\s$"'(]+)`)

// valuesSet lists the values in a script that is named for secrets. In one that does more than set variables, only
// those count that it exports.
func valuesSet(data []byte) (found []secret.Match) {
	if charset.MarkOf(data).IsUTF16() {
		return []secret.Match{{Kind: "value", Line: 1, End: len(data)}}
	}
	matches, statements := literalVariable().FindAllSubmatchIndex(data, -1), 0
	for line := range bytes.Lines(data) {
		if line = bytes.TrimSpace(line); len(line) > 0 && line[0] != '#' {
			statements++
		}
	}
	for _, m := range matches {
		if isExported := m[3]-m[2] > len("$"); isExported || 2*len(matches) >= statements {
			found = append(found, secret.Match{Kind: "value", Line: 1 + bytes.Count(data[:m[4]], []byte("\n")), Start: m[4], End: m[5]})
		}
	}
	return found
}

// NamedForSecrets reports a script that is withheld if it holds any, which is then no fault.
func NamedForSecrets(path string) bool { return mayBeScanner(strings.ToLower(path)) }

func shareOf(n *jsondoc.Node, value string) Share {
	return Share{Key: n.Name(), SHA256: digestOf([]byte(value))}
}

// isShared takes the value with the home folder as written or as HomeToken.
func (h host) isShared(n *jsondoc.Node, value string) bool {
	return len(h.shared) > 0 &&
		(slices.Contains(h.shared, shareOf(n, value)) || slices.Contains(h.shared, shareOf(n, h.tokenise(value, isCommand(n)))))
}

// Withheld is a setting of which some part stays on its host.
type Withheld struct {
	// Key is dotted, with list positions.
	Key string
	// Shown is its text without those parts.
	Shown string
	// Shares would let them travel.
	Shares []Share
}

// WithheldIn lists what stays home under a node of settings, or of the client's state file. Per-host keys are left out.
func (r Rules) WithheldIn(root *jsondoc.Node) (withheld []Withheld) {
	h := newHost(r)
	for _, n := range inForce(root) {
		_, secrets := h.portableText(n)
		if len(secrets) == 0 || r.IsHostKey(n) {
			continue
		}
		found := Withheld{Key: dotted(n), Shown: opaque.Shown(n)}
		for _, value := range secrets {
			found.Shares = append(found.Shares, shareOf(n, value))
		}
		withheld = append(withheld, found)
	}
	return withheld
}

// IsHostKey reports whether a value lies at or under a key that each host keeps for itself.
func (r Rules) IsHostKey(n *jsondoc.Node) bool {
	return slices.ContainsFunc(r.HostKeys, func(key string) bool { return strings.HasPrefix(dotted(n)+".", key+".") })
}

// SharesValue reports whether the owner lets this value travel from any place in settings.
func (r Rules) SharesValue(value string) bool {
	return slices.ContainsFunc(r.Shared, func(share Share) bool { return share.Key != "" && share.SHA256 == digestOf([]byte(value)) })
}
