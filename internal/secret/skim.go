package secret

import (
	"encoding/binary"
	"math/bits"
)

// ones spreads a byte over a number, which lets the searches here test eight bytes at once.
const ones = 0x0101010101010101

// minRun is the length of the shortest token.
const minRun = 16

// skipWords gives the first offset from start on at which a long run may begin. It takes 64 bytes at a time without
// a branch, as a word's end comes too irregularly for a processor to predict.
func skipWords(data []byte, start int) int {
	const block = 64
	for ; start+block <= len(data); start += block - minRun + 1 {
		w := (*[block]byte)(data[start:])
		runs := fromPlusUp(w[0:]) | fromPlusUp(w[8:])<<8 | fromPlusUp(w[16:])<<16 | fromPlusUp(w[24:])<<24 |
			fromPlusUp(w[32:])<<32 | fromPlusUp(w[40:])<<40 | fromPlusUp(w[48:])<<48 | fromPlusUp(w[56:])<<56
		// A bit stays only where minRun of them start.
		runs &= runs >> 1
		runs &= runs >> 2
		runs &= runs >> 4
		if runs &= runs >> 8; runs != 0 {
			return start + bits.TrailingZeros64(runs)
		}
	}
	return start
}

// fromPlusUp has a bit for each of eight bytes that is ASCII from + up, as all token characters are.
func fromPlusUp(data []byte) uint64 {
	eight := binary.LittleEndian.Uint64(data)
	flags := (eight&(0x7f*ones) + (0x80-'+')*ones) &^ eight & (0x80 * ones)
	return flags * 0x0002040810204081 >> 56 // gathers the top bit of each byte
}

// longRuns visits each run of at least minRun token characters.
func (s *scanner) longRuns() {
	for start := skipWords(s.data, 0); start+minRun <= len(s.data); start = skipWords(s.data, start) {
		if from := back(s.data[start:], minRun, token); from > 0 {
			start += from
			continue
		}
		end, seen := start, class(0)
		for ; end < len(s.data) && is(s.data[end], token); end++ {
			seen |= classes[s.data[end]]
		}
		if seen&(digit|upper) != 0 {
			s.shapesIn(start, end)
			s.assigned(start, end)
		}
		start = end + 1
	}
}

// passwords visits the end of each "pass" that "word" or "WORD" follows. It looks for "sw" in either case, which is far
// rarer than any one letter. The last few bytes have no room for a value, and are left out.
func (s *scanner) passwords() {
	data := s.data
	for at := 0; at+9 <= len(data); at += 8 {
		window := data[at : at+9]
		differ := binary.LittleEndian.Uint64(window) ^ 's'*ones | (binary.LittleEndian.Uint64(window[1:]) ^ 'w'*ones)
		if differ &^= ('a' - 'A') * ones; (differ-ones)&^differ&(0x80*ones) == 0 {
			continue
		}
		for i := at + 1; i < at+9; i++ {
			if hasPrefix(data[i:], "word") || hasPrefix(data[i:], "WORD") {
				s.password(i)
			}
		}
	}
}
