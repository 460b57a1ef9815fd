package transport

import (
	"fmt"
	"reflect"
	"strings"
	"sync"
	"unicode"

	"github.com/fxamacker/cbor/v2"
)

// maxListed bounds the lists in transport's own messages, some of which come from strangers.
const maxListed = 4096

// One byte of CBOR can ask for a whole struct, so a message's size does not bound its memory. These do.
const maxLength, maxValues = 1 << 18, 1 << 21

var (
	encoder = sync.OnceValue(func() cbor.EncMode {
		o := cbor.CoreDetEncOptions()
		o.Time = cbor.TimeRFC3339NanoUTC
		return must(o.EncMode())
	})
	decoder = sync.OnceValue(func() cbor.DecMode {
		return must(cbor.DecOptions{
			UTF8:             cbor.UTF8DecodeInvalid,
			MaxArrayElements: maxLength,
			MaxMapPairs:      maxLength,
			MaxNestedLevels:  1024,
			IndefLength:      cbor.IndefLengthForbidden,
			DefaultMapType:   reflect.TypeFor[map[string]any](),
		}.DecMode())
	})
	boundedDecoder = sync.OnceValue(func() cbor.DecMode {
		return must(cbor.DecOptions{MaxArrayElements: maxListed, MaxMapPairs: maxListed, IndefLength: cbor.IndefLengthForbidden}.DecMode())
	})
)

// Encode writes v as deterministic CBOR, the form of every signed statement and message body.
func Encode(v any) ([]byte, error) { return encoder().Marshal(v) }

// Decode reads what Encode wrote. It skips unknown fields and keeps invalid UTF-8 as it is.
func Decode(data []byte, into any) error { return decodeWithin(decoder(), maxValues, data, into) }

func decodeBounded(data []byte, into any) error {
	return decodeWithin(boundedDecoder(), 16*maxListed, data, into)
}

func decodeWithin(mode cbor.DecMode, limit int, data []byte, into any) error {
	if len(data) > limit && countValues(data) > limit {
		return fmt.Errorf("it is over the limit of %d values", limit)
	}
	return mode.Unmarshal(data, into)
}

// countValues counts the heads in CBOR, which the library bounds only list by list.
func countValues(data []byte) (count int) {
	const byteString, textString, firstWide, lastWide = 2, 3, 24, 27
	for ; len(data) > 0; count++ {
		major, argument := data[0]>>5, uint64(data[0]&31)
		if data = data[1:]; argument >= firstWide && argument <= lastWide {
			width := min(1<<(argument-firstWide), len(data))
			argument = 0
			for _, b := range data[:width] {
				argument = argument<<8 | uint64(b)
			}
			data = data[width:]
		}
		if major == byteString || major == textString {
			data = data[min(argument, uint64(len(data))):]
		}
	}
	return count
}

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
