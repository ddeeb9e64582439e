package vector

import (
	"math/bits"

	"github.com/zeebo/xxh3"

	"github.com/zarrowdb/zarrow/internal/types"
)

const (
	hashSeed   = 0x243f6a8885a308d3
	hashFactor = 0x9e3779b97f4a7c15
	hashOfNull = 0x13198a2e03707344
)

func mix(h, x uint64) uint64 {
	hi, lo := bits.Mul64(h^x, hashFactor)
	return hi ^ lo
}

// Hash returns a hash of each of the n rows of keys, reusing dst. Equal keys hash alike in every process,
// width and encoding. Partitioning uses the high 32 bits and hash tables the low, so that they stay independent.
func Hash(dst []uint64, keys []*Vector, n int) []uint64 {
	dst = Resize(dst, n)
	if n > 0 {
		dst[0] = hashSeed
	}
	for done := 1; done < n; done *= 2 { // Unlike a loop, copy writes many at a time.
		copy(dst[done:], dst[:done])
	}
	var ofNulls []uint64 // what lies under a NULL is hashed with the rest, and put right afterwards
	for _, key := range keys {
		ofNulls = ofNulls[:0]
		for i := range key.Valid.Cleared(0, n) {
			ofNulls = append(ofNulls, mix(dst[i], hashOfNull))
		}
		switch {
		case key.Layout == types.I32:
			hashWords(dst, Values[int32](key))
		case key.Layout == types.I64:
			hashWords(dst, Values[int64](key))
		case key.IsPlain() && key.Dict != nil:
			hashCodes(dst, key.Dict, key.Codes)
		case key.IsPlain():
			hashStrings(dst, key.Data, key.Offsets)
		default:
			for i := range dst {
				dst[i] = mix(dst[i], key.digest(i))
			}
		}
		next := 0
		for i := range key.Valid.Cleared(0, n) {
			dst[i], next = ofNulls[next], next+1
		}
	}
	return dst
}

func hashWords[T Word](dst []uint64, values []T) {
	dst = dst[:len(values)]
	for i, x := range values {
		dst[i] = mix(dst[i], uint64(x))
	}
}

func hashStrings(dst []uint64, data []byte, offsets []int64) {
	start := offsets[0]
	for i, end := range offsets[1 : len(dst)+1] {
		dst[i] = mix(dst[i], xxh3.Hash(data[start:end]))
		start = end
	}
}

// hashCodes hashes each entry of a small dictionary once, and otherwise each run of equal codes, as a join leaves them.
func hashCodes(dst []uint64, dict *Vector, codes []int32) {
	const small = 256
	data, offsets := dict.Data, dict.Offsets
	if dict.Len <= min(small, len(dst)) {
		var ofEntry [small]uint64
		for code := range dict.Len {
			ofEntry[code] = xxh3.Hash(data[offsets[code]:offsets[code+1]])
		}
		for i, code := range codes[:len(dst)] {
			dst[i] = mix(dst[i], ofEntry[uint8(code)])
		}
		return
	}
	last, hash := int32(-1), uint64(0)
	for i, code := range codes[:len(dst)] {
		if code != last {
			last, hash = code, xxh3.Hash(data[offsets[code]:offsets[code+1]])
		}
		dst[i] = mix(dst[i], hash)
	}
}

// digest reduces row i to the word that Hash mixes in.
func (v *Vector) digest(i int) uint64 {
	switch {
	case v.IsNull(i):
		return hashOfNull
	case v.Layout == types.Bytes && v.Type.Kind == types.Numeric:
		if short, ok := v.Short(i); ok {
			return short.Hash()
		}
		return v.Number(i).Hash()
	case v.Layout == types.Bytes:
		return xxh3.Hash(v.Key(i))
	case v.Layout == types.I128 && v.Type.Kind == types.Numeric:
		x := v.Wide(i)
		if x.IsNarrow() {
			return x.Lo
		}
		return mix(x.Lo, uint64(x.Hi))
	default:
		return uint64(v.Rank(i))
	}
}

// Rehash gives a hash that is independent of h, and of what other salts give.
func Rehash(h, salt uint64) uint64 { return mix(mix(h, salt*hashSeed), hashOfNull) }
