// Package output is the one way out of the process for text. Whatever is printed, logged or served passes its redactor,
// and TestNothingIsPrintedAroundTheRedactor keeps other packages from the real streams.
package output

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"

	"hsync/internal/jsondoc"
	"hsync/internal/secret"
)

var (
	source atomic.Pointer[func() *secret.Redactor]
	spared atomic.Pointer[string]
)

// RedactWith says where the redactor comes from that knows this host's values. Until then there is only the search.
func RedactWith(redactor func() *secret.Redactor) { source.Store(&redactor) }

// Spare lets through a credential that hsync has made in order to show it.
func Spare(own string) { spared.Store(&own) }

func redactor() *secret.Redactor {
	if current := source.Load(); current != nil {
		return (*current)()
	}
	return nil
}

// Text redacts text. A Stream does so anyway, but cannot know a value that has been wrapped or escaped on the way.
func Text(text string) string {
	if own := spared.Load(); own != nil {
		if before, after, found := strings.Cut(text, *own); found {
			return Text(before) + *own + Text(after)
		}
	}
	return redactor().Text(text)
}

// Report is Text for every string of a report.
func Report[T any](report T) T { return secret.Scrub(redactor(), report) }

// A Stream redacts what is written to it. Each write is judged on its own, so write whole lines.
type Stream struct{ out io.Writer }

// The streams of the process.
var (
	Stdout = &Stream{os.Stdout}
	Stderr = &Stream{os.Stderr}
)

// To makes a Stream of any writer.
func To(out io.Writer) *Stream {
	if stream, ok := out.(*Stream); ok {
		return stream
	}
	return &Stream{out}
}

func (s *Stream) Write(text []byte) (int, error) {
	if _, err := io.WriteString(s.out, Text(string(text))); err != nil {
		return 0, err
	}
	return len(text), nil
}

// JSON writes a report, indented.
func (s *Stream) JSON(report any) error {
	_, err := s.out.Write(spellOut(redactor().JSON(jsondoc.Canonical(report))))
	return err
}

// Embed writes a value as JSON between two fixed texts. It escapes <, so no string can end an element of a page.
func (s *Stream) Embed(before string, value any, after string) error {
	document, err := json.Marshal(value)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(s.out, "%s%s%s", before, spellOut(redactor().JSON(document)), after)
	return err
}

// spellOut escapes the characters that JSON allows and a terminal would obey.
func spellOut(document []byte) (out []byte) {
	for {
		at := bytes.IndexFunc(document, func(r rune) bool { return r > '~' && DrivesTerminal(r) })
		if at < 0 {
			return append(out, document...)
		}
		r, size := utf8.DecodeRune(document[at:])
		out = fmt.Appendf(append(out, document[:at]...), `\u%04x`, r)
		document = document[at+size:]
	}
}

// DrivesTerminal reports a character that could move the cursor, change colours or reverse the reading order.
func DrivesTerminal(r rune) bool {
	return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || r == '\u2028' || r == '\u2029' || r == '\uFEFF'
}

// Terminal gives the descriptor of the terminal that the stream leads to, if it does.
func (s *Stream) Terminal() (descriptor uintptr, ok bool) {
	file, ok := s.out.(*os.File)
	if !ok {
		return 0, false
	}
	return file.Fd(), term.IsTerminal(int(file.Fd()))
}

// Lend gives a program the real streams. It is for the owner's editor, and for another hsync, which redacts for itself.
func Lend(cmd *exec.Cmd, stdout *Stream) { cmd.Stdout, cmd.Stderr = stdout.out, os.Stderr }

// Binary is stdout without the redactor. It is for an export, which is not text and has been screened file by file.
func Binary() io.Writer { return Stdout.out }
