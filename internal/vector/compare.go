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
