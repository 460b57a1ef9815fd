package store

import (
	"sync"

	"github.com/klauspost/compress/zstd"

	"hsync/snapshots"
)

// maxObject leaves room for a portable form that is larger than its file.
const maxObject = 4 * MaxFileSize

// The first byte of a stored object says how the rest is encoded.
const (
	encodingRaw = iota
	encodingZstd
)

// Pools let the collector take the compressors' tables back from an idle agent.
// The constructors fail only on invalid options.
var (
	compressors = sync.Pool{New: func() any {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest),
			zstd.WithWindowSize(256<<10), zstd.WithLowerEncoderMem(true), zstd.WithEncoderCRC(false))
		return e
	}}
	decompressors = sync.Pool{New: func() any {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true),
			zstd.WithDecoderMaxMemory(maxObject))
		return d
	}}
)

func encodeObject(data []byte) []byte {
	e := compressors.Get().(*zstd.Encoder)
	defer compressors.Put(e)
	stored := e.EncodeAll(data, []byte{encodingZstd})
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
		d := decompressors.Get().(*zstd.Decoder)
		defer decompressors.Put(d)
		var err error
		if data, err = d.DecodeAll(data, nil); err != nil {
			return nil, false
		}
	}
	return data, snapshots.Sum(data) == id
}
