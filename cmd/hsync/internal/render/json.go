package render

import (
	"bytes"
	"encoding/json"
	"fmt"
	"unicode/utf8"
)

// JSON indents a value. It also escapes the characters that JSON allows and a terminal would obey.
func JSON(value any) ([]byte, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	var out []byte
	for rest := encoded.Bytes(); ; {
		at := bytes.IndexFunc(rest, func(r rune) bool { return r > '~' && drivesTerminal(r) })
		if at < 0 {
			return append(out, rest...), nil
		}
		r, size := utf8.DecodeRune(rest[at:])
		out, rest = fmt.Appendf(append(out, rest[:at]...), `\u%04x`, r), rest[at+size:]
	}
}
