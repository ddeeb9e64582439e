package parquet

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/parquet"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// Admits reports whether a row group may hold a row within all the predicates.
func (f *Footer) Admits(group int, predicates ...tabular.PruningPredicate) bool {
	return f.admits(f.Groups[group], predicates)
}

// Range encloses a field's values in a row group, which has some if it is known.
func (f *Footer) Range(group int, field string) tabular.Range {
	l := f.shapes[field].flat()
	if l == nil || l.marked || l.typ.Kind.IsFloat() || f.Groups[group].chunks[l.number].allNull {
		return tabular.Range{}
	}
	return f.Groups[group].chunks[l.number].values
}

// bounded returns the leaf whose statistics can refute a predicate in a row group, if there is one.
func (f *Footer) bounded(group Group, predicate tabular.PruningPredicate) *leaf {
	l := f.shapes[predicate.Field].flat()
	if l == nil || l.marked || (predicate.OrNull && l.defined > 0 && !group.chunks[l.number].noNulls) {
		return nil
	}
	return l
}

func (f *Footer) admits(group Group, predicates []tabular.PruningPredicate) bool {
	return !slices.ContainsFunc(predicates, func(predicate tabular.PruningPredicate) bool {
		l := f.bounded(group, predicate)
		return l != nil && (group.chunks[l.number].allNull || !l.admits(predicate, group.chunks[l.number].values))
	})
}

func (l *leaf) admits(predicate tabular.PruningPredicate, values tabular.Range) bool {
	if l.typ.Kind.IsFloat() { // statistics leave NaN out, and it is the greatest value
		values.Max = types.FloatValue(math.NaN())
	}
	return predicate.Admits(l.typ, values)
}

func (l *leaf) decodeRange(low, high []byte) tabular.Range {
	lo, okLo := l.decodeStatistic(low)
	hi, okHi := l.decodeStatistic(high)
	if !okLo || !okHi || types.Compare(l.typ, lo, hi) > 0 || (l.typ.Kind.IsFloat() && math.IsNaN(hi.Float())) {
		return tabular.Range{}
	}
	return tabular.Range{Known: true, Min: lo, Max: hi}
}

func (l *leaf) decodeStatistic(raw []byte) (types.Value, bool) {
	switch {
	case raw == nil || !l.rangesHold || l.typ.Kind == types.Unknown || l.physical == parquet.Types.Int96 || l.onlyNull:
		return types.Null, false
	case l.physical == parquet.Types.ByteArray:
		raw = append(binary.LittleEndian.AppendUint32(nil, uint32(len(raw))), raw...)
	case len(raw) != max(l.size, 1):
		return types.Null, false
	}
	raw = bytes.Clone(raw) // which may be converted in place
	var v vector.Vector
	if l.decodePlain(&v, raw, 1) != nil {
		return types.Null, false
	}
	return v.Value(0), true
}

// countDistinct takes the length of each dictionary that is not outgrown, where the footer counts no distinct values.
func countDistinct(file object.File, group *groupMetadata) error {
	const longestHeader, usualLimit, worthwhileRows = 64, 1 << 20, 100
	var spans []object.Span
	var chunks []*chunkMetadata
	for i := range group.chunks {
		if c := &group.chunks[i]; c.distinct == 0 && c.size > 0 && c.offset > 0 && group.rows >= worthwhileRows {
			spans = append(spans, object.Span{From: c.offset, To: c.offset + min(c.size, longestHeader)})
			chunks = append(chunks, c)
		}
	}
	if err := file.Prefetch(spans); err != nil {
		return err
	}
	for _, c := range chunks {
		raw := make([]byte, min(c.size, longestHeader))
		_, _ = file.ReadAt(raw, c.offset) // then it is no header
		if h, _, err := readHeader(raw); err == nil && h.kind == dictionaryPage && h.plainSize <= usualLimit*9/10 {
			c.distinct = int64(h.values)
		}
	}
	return nil
}

// width guesses the bytes of a decoded value.
func (l *leaf) width(c chunk, rows int64) float64 {
	if l.typ.Layout() != types.Bytes {
		return float64(min(l.typ.Layout().Width(), 8))
	}
	const offset, shortString = 8, 12
	return offset + max(float64(c.plainSize)/float64(max(rows, 1)), shortString)
}
