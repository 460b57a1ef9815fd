package transport

import (
	"math"
	"reflect"
	"strings"
	"sync"
	"unicode"

	"github.com/fxamacker/cbor/v2"
)

// maxListed bounds the lists in transport's own messages, some of which come from strangers.
const maxListed = 4096

var (
	encoder = sync.OnceValue(func() cbor.EncMode {
		o := cbor.CoreDetEncOptions()
		o.Time = cbor.TimeRFC3339NanoUTC
		return must(o.EncMode())
	})
	decoder = sync.OnceValue(func() cbor.DecMode {
		return must(cbor.DecOptions{
			UTF8:             cbor.UTF8DecodeInvalid,
			MaxArrayElements: math.MaxInt32,
			MaxMapPairs:      math.MaxInt32,
			MaxNestedLevels:  1024,
			DefaultMapType:   reflect.TypeFor[map[string]any](),
		}.DecMode())
	})
	boundedDecoder = sync.OnceValue(func() cbor.DecMode {
		return must(cbor.DecOptions{MaxArrayElements: maxListed, MaxMapPairs: maxListed}.DecMode())
	})
)

// Encode writes v as deterministic CBOR, the form of every signed statement and message body.
func Encode(v any) ([]byte, error) { return encoder().Marshal(v) }

// Decode reads what Encode wrote. It skips unknown fields and keeps invalid UTF-8 as it is.
func Decode(data []byte, into any) error { return decoder().Unmarshal(data, into) }

func decodeBounded(data []byte, into any) error { return boundedDecoder().Unmarshal(data, into) }

// must is for calls whose arguments are fixed in this package, so that only a bug can fail them.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// printable makes a peer's text safe to show on one line of a terminal.
func printable(text string) string {
	const limit = 2000
	if len(text) > limit {
		text = text[:limit] + "..."
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}
