package parquet

import (
	"cmp"
	"encoding/binary"
	"io"
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/parquet"
	"github.com/cespare/xxhash/v2"
	"github.com/google/uuid"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// stretch is a row group's rows from start up to end.
type stretch struct{ start, end int64 }

// excluded returns, in order of their starts, the rows that statistics, Bloom filters and page indexes show to be
// outside the predicates. An index that is damaged excludes nothing.
func (f *Footer) excluded(file io.ReaderAt, group Group, predicates []tabular.PruningPredicate) (gaps []stretch) {
	if !f.admits(group, predicates) {
		return []stretch{{0, group.Rows}}
	}
	for _, predicate := range predicates {
		l := f.bounded(group, predicate)
		if l == nil {
			continue
		}
		if f.bloomExcludes(file, l, group.chunks[l.number], predicate) {
			return []stretch{{0, group.Rows}}
		}
		gaps = append(gaps, f.pagesOutside(file, l, group, predicate)...)
	}
	slices.SortFunc(gaps, func(a, b stretch) int { return cmp.Compare(a.start, b.start) })
	return gaps
}

func (f *Footer) load(file io.ReaderAt, s section) *thrift {
	if s.offset <= 0 || s.size <= 0 || s.offset > f.size-s.size {
		return &thrift{failed: true}
	}
	data := make([]byte, s.size)
	_, err := file.ReadAt(data, s.offset)
	return &thrift{data: data, failed: err != nil}
}

func (f *Footer) pagesOutside(
	file io.ReaderAt, l *leaf, group Group, predicate tabular.PruningPredicate,
) (gaps []stretch) {
	c := group.chunks[l.number]
	ranges := f.load(file, c.pageRanges)
	if ranges.failed {
		return nil
	}
	var lows, highs [][]byte
	var empty []bool
	var nulls, starts []int64
	ranges.read(targets{
		1: func() { empty = append(empty, ranges.byte() == thriftTrue) },
		2: func() { lows = append(lows, ranges.binary()) },
		3: func() { highs = append(highs, ranges.binary()) },
		5: func() { nulls = append(nulls, ranges.signed()) },
	})
	locations := f.load(file, c.pageLocations)
	locations.read(targets{1: func() {
		starts = append(starts, 0)
		locations.read(targets{3: &starts[len(starts)-1]})
	}})
	n := len(starts)
	starts = append(starts, group.Rows)
	if ranges.failed || locations.failed || len(lows) != n || len(highs) != n || len(empty) != n ||
		!slices.IsSorted(starts) {
		return nil
	}
	for i := range n {
		// Some writers call a page empty when they have no statistics for it.
		allNull := len(nulls) == n && nulls[i] == starts[i+1]-starts[i]
		if allNull || (!empty[i] && !l.admits(predicate, l.decodeRange(lows[i], highs[i]))) {
			gaps = append(gaps, stretch{starts[i], starts[i+1]})
		}
	}
	return gaps
}

var bloomSalts = [8]uint32{
	0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d, 0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31,
}

func (f *Footer) bloomExcludes(file io.ReaderAt, l *leaf, c chunk, predicate tabular.PruningPredicate) bool {
	const maxProbes, longestHeader, blockBytes = 16, 32, 32
	if c.bloom <= 0 || predicate.Outcome != function.Equal || len(predicate.Values) > maxProbes {
		return false
	}
	t, size, methods := f.load(file, section{c.bloom, longestHeader}), int64(0), 0
	original := func() { methods += vector.Bit(t.choice(nil) == 1) } // split blocks, xxHash, no compression
	t.read(targets{1: &size, 2: original, 3: original, 4: original})
	if t.failed || methods != 3 || size < blockBytes || size > math.MaxInt32 {
		return false
	}
	first := c.bloom + longestHeader - int64(len(t.data))
	return !slices.ContainsFunc(predicate.Values, func(v types.Value) bool {
		plain, ok := l.bloomKey(v)
		hash := xxhash.Sum64(plain)
		block := f.load(file, section{first + int64(hash>>32*uint64(size/blockBytes)>>32)*blockBytes, blockBytes})
		for i := 0; ok && !block.failed && i < len(bloomSalts); i++ {
			if binary.LittleEndian.Uint32(block.data[4*i:])>>(uint32(hash)*bloomSalts[i]>>27)&1 == 0 {
				return false
			}
		}
		return true
	})
}

// bloomKey returns a value as it is stored, if it can be stored in only one way.
func (l *leaf) bloomKey(v types.Value) ([]byte, bool) {
	switch l.physical {
	case parquet.Types.Int32, parquet.Types.Int64:
		isAsHeld := l.unit == 0 || l.typ.Kind.IsNano() || (l.unit == unitMicros && l.typ.Kind != types.Interval)
		return binary.LittleEndian.AppendUint64(nil, v.Bits.Lo)[:l.size], isAsHeld && !l.julian
	default:
		if id, err := uuid.Parse(v.Str); l.typ.Kind == types.UUID {
			return id[:], err == nil
		}
		return []byte(v.Str), l.typ.Kind == types.Text || l.typ.Kind == types.Bytea
	}
}
