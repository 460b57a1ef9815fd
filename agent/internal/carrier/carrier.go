// Package carrier is a place that several hosts can reach at different times: a folder that something else copies, or
// a git remote. It is not trusted. Each host writes only files of its own, and each once, so nothing ever conflicts.
package carrier

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// MaxFileSize is the most that is read of one file.
const MaxFileSize = 100 << 20

// ErrDamaged reports a file that is not what its name says, or not yet.
var ErrDamaged = errors.New("it is damaged, or has only arrived in part")

// Carrier holds files, and is used by one host.
type Carrier interface {
	// Prepare makes the place ready for use, and fails if it cannot be reached.
	Prepare(context.Context) error
	// Fetch brings in what the other hosts have left.
	Fetch(context.Context) error
	// List gives the size of each file, as of the last Fetch. It passes over what hsync has not named.
	List(context.Context) (map[Name]int64, error)
	// Read gives a file of the last List, whole and unaltered.
	Read(context.Context, Name) ([]byte, error)
	// Write adds a file. Others may see it only after Keep.
	Write(context.Context, Name, []byte) error
	// Keep makes these the only files of one writer.
	Keep(ctx context.Context, writer string, names []Name) error
}

// Name is TO-FROM-SUM.KIND, where the first two are tags, and SUM is of the file's bytes.
type Name string

var namePattern = regexp.MustCompile(`^([0-9a-f]{12})-([0-9a-f]{12})-[0-9a-f]{32}\.([a-z]{1,12})$`)

// NameOf names a file by its bytes, so that it is written once and any damage shows.
func NameOf(to, from, kind string, data []byte) Name {
	sum := sha256.Sum256(data)
	return Name(fmt.Sprintf("%s-%s-%s.%s", to, from, hex.EncodeToString(sum[:16]), kind))
}

// Parts are empty for a name that NameOf did not make.
func (n Name) Parts() (to, from, kind string) {
	parts := namePattern.FindStringSubmatch(string(n))
	if parts == nil {
		return "", "", ""
	}
	return parts[1], parts[2], parts[3]
}

// Writer is the tag of the host that the file belongs to.
func (n Name) Writer() string {
	_, from, _ := n.Parts()
	return from
}

func (n Name) verified(data []byte) ([]byte, error) {
	if to, from, kind := n.Parts(); NameOf(to, from, kind, data) != n {
		return nil, ErrDamaged
	}
	return data, nil
}

var credentials = regexp.MustCompile(`(?i)(https?://)[^/\s]*@`)

// Shown is a text without the login that an address in it may have.
func Shown(text string) string { return credentials.ReplaceAllString(text, "$1") }

// IsAddress reports whether git would take a place for another machine's, or for a URL.
func IsAddress(place string) bool {
	host, _, found := strings.Cut(place, ":")
	return found && len(host) > 1 && !strings.ContainsAny(host, `/\`)
}
