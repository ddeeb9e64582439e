package simd

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/s2"
)

func inTurn(n int, job func(int)) {
	for i := range n {
		job(n - 1 - i)
	}
}

// inFragments compresses as Snappy's own library does.
func inFragments(plain []byte) []byte {
	block := binary.AppendUvarint(nil, uint64(len(plain)))
	for fragment := range slices.Chunk(plain, snappyFragment) {
		own := s2.EncodeSnappy(nil, fragment)
		_, header := binary.Uvarint(own)
		block = append(block, own[header:]...)
	}
	return block
}

func TestABlockDecodedInPiecesIsRightOrRefused(t *testing.T) {
	r, words := rand.New(rand.NewPCG(4, 4)), strings.Fields("the quick deposits sleep among final ironic requests 7 42")
	decoded := 0
	for trial := range 120 {
		var plain []byte
		for size := r.IntN(600_000); len(plain) < size; {
			plain = append(append(plain, words[r.IntN(len(words))]...), byte(r.IntN(4)))
		}
		block := inFragments(plain)
		switch trial % 3 {
		case 1: // Its copies reach back over the fragments.
			block = s2.EncodeSnappy(nil, plain)
		case 2:
			block[r.IntN(len(block))] ^= byte(1 + r.IntN(255))
		}
		got, want := make([]byte, len(plain)), make([]byte, len(plain))
		if !DecodeSnappyInPieces(got, block, 1+r.IntN(24), inTurn) {
			continue
		}
		if DecodeSnappy(want, block) != nil || !bytes.Equal(got, want) {
			t.Fatalf("trial %d differs from decoding the block whole", trial)
		}
		if trial%3 == 0 {
			decoded++
		}
	}
	if decoded < 38 {
		t.Errorf("only %d of 40 usual blocks were decoded in pieces", decoded)
	}
}
