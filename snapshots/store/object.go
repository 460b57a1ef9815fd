package store

import (
	"hsync/internal/codec"
	"hsync/snapshots"
)

// maxObject leaves room for a portable form that is larger than its file.
const maxObject = 4 * MaxFileSize

// The first byte of a stored object says how the rest is encoded.
const (
	encodingRaw = iota
	encodingZstd
)

var decompressor = codec.Decompressor{Limit: maxObject}

func encodeObject(data []byte) []byte {
	stored := codec.Compress([]byte{encodingZstd}, data)
	if len(stored) > len(data) {
		return append(append(stored[:0], encodingRaw), data...)
	}
	return stored
}

// decodeObject returns the content of a stored object, if it is what id names.
func decodeObject(id snapshots.ID, stored []byte) (data []byte, ok bool) {
	if len(stored) == 0 || stored[0] > encodingZstd {
		return nil, false
	}
	data = stored[1:]
	if stored[0] == encodingZstd {
		var err error
		if data, err = decompressor.Decompress(data); err != nil {
			return nil, false
		}
	}
	return data, snapshots.Sum(data) == id
}

func isSound(id snapshots.ID, stored []byte) bool {
	_, sound := decodeObject(id, stored)
	return sound
}
