package vector

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"

	"github.com/zarrowdb/zarrow/internal/simd"
	"github.com/zarrowdb/zarrow/internal/types"
)

// SortKey is one column of an ordering.
type SortKey struct {
	Col        int
	Desc       bool
	NullsFirst bool
}

// Rank returns an integer that orders row i among the values of its type.
// It decides for all but strings, which have none, and wide numerics, of which it is the high word.
func (v *Vector) Rank(i int) int64 {
	switch v.Layout {
	case types.U8:
		return int64(v.Data[i])
	case types.I32:
		return int64(Values[int32](v)[i])
	case types.F64:
		return types.FloatRank(Values[float64](v)[i])
	case types.I128:
		return Values[types.Int128](v)[i].Hi
	default:
		return Values[int64](v)[i]
	}
}

// Compare orders row i of a and row j of b, which are not NULL.
func Compare(a *Vector, i int, b *Vector, j int) int {
	switch {
	case a.IsPlain():
		return bytes.Compare(a.Bytes(i), b.Bytes(j))
	case a.Layout == types.Bytes && a.Type.Kind == types.Numeric:
		x, isShort := a.Short(i)
		if y, isShortToo := b.Short(j); isShort && isShortToo {
			return x.Cmp(y)
		}
		return a.Number(i).Cmp(b.Number(j))
	case a.Layout == types.Bytes:
		return bytes.Compare(a.Key(i), b.Key(j))
	case a.Type.Kind == types.Numeric && (a.Layout == types.I128 || b.Layout == types.I128):
		return a.Wide(i).Cmp(b.Wide(j))
	default:
		return cmp.Compare(a.Rank(i), b.Rank(j))
	}
}

// Same reports whether row i of a is not distinct from row j of b.
func Same(a *Vector, i int, b *Vector, j int) bool {
	if aNull, bNull := a.IsNull(i), b.IsNull(j); aNull || bNull {
		return aNull && bNull
	}
	return Compare(a, i, b, j) == 0
}

// SameRow reports whether row i of a is not distinct from row j of b, which have the same columns.
func SameRow(a *Batch, i int, b *Batch, j int) bool {
	for c, col := range a.Cols {
		if !Same(col, i, b.Cols[c], j) {
			return false
		}
	}
	return true
}

func (key SortKey) compare(x *Vector, i int, y *Vector, j int) int {
	xNull, yNull := x.IsNull(i), y.IsNull(j)
	if xNull || yNull {
		return (Bit(xNull) - Bit(yNull)) * Direction(key.NullsFirst)
	}
	return Compare(x, i, y, j) * Direction(key.Desc)
}

// CompareRows orders row i of a and row j of b, which have the same columns.
func CompareRows(order []SortKey, a *Batch, i int, b *Batch, j int) int {
	for _, key := range order {
		if sign := key.compare(a.Cols[key.Col], i, b.Cols[key.Col], j); sign != 0 {
			return sign
		}
	}
	return 0
}

// NotAfter returns the rows of v that do not come after row j of other in a key's order, reusing dst.
func NotAfter(dst []int32, key SortKey, v, other *Vector, j int) []int32 {
	dst = Resize(dst, v.Len)
	if v.Type.IsWord() && v.Valid == nil && !other.IsNull(j) {
		lo, hi := int64(math.MinInt64), other.Rank(j)
		if key.Desc {
			lo, hi = hi, math.MaxInt64
		}
		if v.Layout == types.I32 {
			return simd.SelectRange(dst, Values[int32](v), lo, hi)
		}
		return simd.SelectRange(dst, Values[int64](v), lo, hi)
	}
	n := 0
	if v.IsPlain() && v.Valid == nil && !other.IsNull(j) {
		bound, direction := other.Bytes(j), Direction(key.Desc)
		for i := range dst {
			dst[n] = int32(i)
			n += Bit(CompareStrings(v.Bytes(i), bound)*direction <= 0)
		}
		return dst[:n]
	}
	for i := range dst {
		dst[n] = int32(i)
		n += Bit(key.compare(v, i, other, j) <= 0)
	}
	return dst[:n]
}

// CompareStrings is bytes.Compare, but quicker for strings that differ early.
func CompareStrings(a, b []byte) int {
	if len(a) >= 8 && len(b) >= 8 {
		if x, y := binary.BigEndian.Uint64(a), binary.BigEndian.Uint64(b); x != y {
			return 2*Bit(x > y) - 1
		}
	}
	return bytes.Compare(a, b)
}

// RowSieve finds the rows that are not after some other row in an order. It compares a column at a time.
type RowSieve struct {
	rows []int32
	// signs says for each of rows whether it is before the other row, or so far ties with it.
	signs []int8
}

// Pass returns the rows of b that come before row j of other, and if withTies is set those that tie with it.
// The batches have the keys at the same places. The result is good until the next call.
func (s *RowSieve) Pass(order []SortKey, b, other *Batch, j int, withTies bool) []int32 {
	s.rows = NotAfter(s.rows, order[0], b.Cols[order[0].Col], other.Cols[order[0].Col], j)
	s.signs = Resize(s.signs, len(s.rows))
	clear(s.signs)
	for i, key := range order {
		limit := int8(Bit(withTies || i+1 < len(order)))
		switch v, bound := b.Cols[key.Col], other.Cols[key.Col]; {
		case !v.Type.IsWord() || v.Valid != nil || bound.IsNull(j):
			s.narrow(limit, func(row int32) int { return key.compare(v, int(row), bound, j) })
		case v.Layout == types.I32:
			narrowWords(s, limit, Values[int32](v), int32(bound.Rank(j)), key.Desc)
		default:
			narrowWords(s, limit, Values[int64](v), bound.Rank(j), key.Desc)
		}
	}
	return s.rows
}

// narrow breaks ties, and keeps the rows whose sign is then less than limit.
func (s *RowSieve) narrow(limit int8, compare func(row int32) int) {
	n := 0
	for i, row := range s.rows {
		sign := s.signs[i]
		if sign == 0 {
			sign = int8(compare(row))
		}
		s.rows[n], s.signs[n] = row, sign
		n += Bit(sign < limit)
	}
	s.rows, s.signs = s.rows[:n], s.signs[:n]
}

// narrowWords is narrow with no calls and no branches.
func narrowWords[T Word](s *RowSieve, limit int8, values []T, bound T, desc bool) {
	rows, signs, direction, n := s.rows, s.signs[:len(s.rows)], int8(Direction(desc)), 0
	for i, row := range rows {
		sign := int8(Bit(values[row] > bound)-Bit(values[row] < bound))*direction | signs[i]
		rows[n], signs[n] = row, sign
		n += Bit(sign < limit)
	}
	s.rows, s.signs = rows[:n], signs[:n]
}
