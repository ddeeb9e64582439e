package parquet

import (
	"encoding/binary"
	"io"
	"math"

	"github.com/apache/arrow/go/v17/parquet"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// sampledGroups is how many row groups of a file have their dictionaries measured, where the footer counts no distinct values.
const sampledGroups = 1

// Admits reports whether a row group may hold a row within the bound.
func (f *Footer) Admits(group int, bound plan.Bound) bool {
	l := f.leaves[bound.Field]
	if l == nil || f.Groups[group].chunks[l.number].allNull {
		return false
	}
	values := f.Groups[group].chunks[l.number].values
	if l.typ.Kind.IsFloat() { // statistics leave NaN out, and it is the greatest value
		values.Max = types.FloatValue(math.NaN())
	}
	return bound.Admits(l.typ, values)
}

func (l *leaf) decodeRange(low, high []byte) plan.Range {
	lo, okLo := l.decodeStatistic(low)
	hi, okHi := l.decodeStatistic(high)
	if !okLo || !okHi || types.Compare(l.typ, lo, hi) > 0 || (l.typ.Kind.IsFloat() && math.IsNaN(hi.Float())) {
		return plan.Range{}
	}
	return plan.Range{Known: true, Min: lo, Max: hi}
}

func (l *leaf) decodeStatistic(raw []byte) (types.Value, bool) {
	switch {
	case raw == nil || !l.rangesHold || l.physical == parquet.Types.Int96:
		return types.Null, false
	case l.physical == parquet.Types.ByteArray:
		raw = append(binary.LittleEndian.AppendUint32(nil, uint32(len(raw))), raw...)
	case len(raw) != max(l.size, 1):
		return types.Null, false
	}
	var v vector.Vector
	if l.decodePlain(&v, raw, 1) != nil {
		return types.Null, false
	}
	return v.Value(0), true
}

// dictionaryLength returns how many values the chunk's dictionary has, or 0 if it has none or outgrew it.
func (c chunk) dictionaryLength(file io.ReaderAt) float64 {
	const longestHeader, usualLimit = 64, 1 << 20
	raw := make([]byte, min(c.size, longestHeader))
	if _, err := file.ReadAt(raw, c.offset); err != nil {
		return 0
	}
	h, _, err := readHeader(raw)
	if err != nil || h.kind != dictionaryPage || h.plainSize > usualLimit*9/10 {
		return 0
	}
	return float64(h.values)
}

// width guesses the bytes of a decoded value.
func (l *leaf) width(c chunk, rows int64) float64 {
	if l.typ.Layout() != types.Bytes {
		return float64(min(l.typ.Layout().Width(), 8))
	}
	const offset, shortString = 8, 12
	return offset + max(float64(c.plainSize)/float64(max(rows, 1)), shortString)
}
