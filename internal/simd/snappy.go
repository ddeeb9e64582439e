package simd

import "github.com/klauspost/compress/s2"

// A Snappy block is its length and then elements. The low two bits of an element's first byte, its tag, give its kind.
const (
	literal = iota
	shortCopy
	mediumCopy
	longCopy
)

// longLiteral is the first length in a literal's tag that stands for a number of following bytes.
const longLiteral = 60

// DecodeSnappy decodes a block into dst, which has the length that the block states.
func DecodeSnappy(dst, src []byte) error {
	if decodeSnappyFast(dst, src) {
		return nil
	}
	_, err := s2.Decode(dst, src) // which also says what is wrong with a block
	return err
}
