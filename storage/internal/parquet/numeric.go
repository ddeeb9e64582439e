package parquet

import (
	"io"
	"math/big"

	"github.com/apache/arrow/go/v17/parquet"

	"github.com/zarrowdb/zarrow/internal/numeric"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// Parquet has no decimal without a scale, so a Free numeric is stored in two parts. Its column holds the nearest
// decimal, or NULL if none is near. Wherever that, without its trailing zeros, is not the very value, a second chunk
// holds the value's text. The footer names that chunk in a field which other readers skip.

// extensionField is that field's number in a column's chunk. In its schema element it marks the column as Free.
const extensionField = 32000

// usualScale leaves a decimal 22 whole digits, and all the fractional ones of most quotients.
const usualScale = 16

var exactLeaf = &leaf{typ: types.Of(types.Text), physical: parquet.Types.ByteArray, defined: 1}

// NearestDecimal returns the type that other engines see for a numeric, or for an array of them.
func NearestDecimal(t types.Type) types.Type {
	nearest := types.Decimal(int(t.Precision), int(t.Scale))
	if _, declared := t.Limits(); t.Free && t.Length > 0 {
		nearest = types.Decimal(types.MaxPrecision, min(max(declared, 0), usualScale))
	} else if t.Precision == 0 {
		nearest = types.Decimal(types.MaxPrecision, usualScale)
	}
	nearest.Kind = t.Kind
	return nearest
}

// eachNumber applies f to a numeric, or to the elements of an array of them.
func eachNumber(from, to types.Type, v types.Value, f func(numeric.Number) types.Value) types.Value {
	if !from.Kind.IsArray() {
		return f(v.Number(from))
	}
	array, _ := types.MapArray(from.Element(), to.Element(), v, func(element types.Value) (types.Value, error) {
		return f(element.Number(from.Element())), nil
	})
	return array
}

// fittingScale returns the scale at which decimals hold the most of some values. Later ones may have more digits.
func fittingScale(v *vector.Vector, isLast bool) int {
	whole, scale := 0, usualScale*vector.Bit(!isLast)
	for i := range v.Len {
		eachNumber(v.Type, v.Type, v.Peek(i), func(n numeric.Number) types.Value {
			if n.WholeDigits() <= types.MaxPrecision {
				whole, scale = max(whole, n.WholeDigits()), max(scale, n.Scale())
			}
			return types.Null
		})
	}
	if !isLast {
		whole = max(whole, types.MaxPrecision-usualScale-4)
	}
	return min(scale, types.MaxPrecision-whole)
}

// splitNumbers returns the two parts of a Free numeric. The second is nil if no row needs it.
func splitNumbers(v *vector.Vector, t types.Type) (nearest, exact *vector.Vector) {
	nearest, exact = vector.New(t), vector.New(exactLeaf.typ)
	var isExact bool
	round := func(n numeric.Number) types.Value {
		x, err := types.NumberValue(t.Element(), n)
		if err != nil {
			x = types.Null
		}
		isExact = isExact && err == nil && n.Scale() <= int(t.Scale) && n.Trim().Scale() == n.Scale()
		return x
	}
	for i := range v.Len {
		value := v.Peek(i)
		if isExact = true; !value.Null {
			value = eachNumber(v.Type, t, value, round)
		}
		if nearest.AppendValue(value); isExact {
			exact.AppendValue(types.Null)
		} else {
			exact.Data = v.AppendText(exact.Data, i, types.UTC)
			exact.EndString()
		}
	}
	if len(exact.Data) == 0 {
		return nearest, nil
	}
	return nearest, exact
}

// JoinNumbers resets out to the Free numerics that two parts stand for. exact may be nil.
func JoinNumbers(out, nearest, exact *vector.Vector) error {
	out.Reset(types.Of(nearest.Type.Kind))
	trim := func(n numeric.Number) types.Value { return types.FreeValue(n.Trim()) }
	for i := range nearest.Len {
		switch {
		case exact != nil && !exact.IsNull(i):
			value, err := types.Parse(out.Type, vector.String(exact.Bytes(i)))
			if err != nil {
				return err
			}
			out.AppendValue(value)
		case nearest.IsNull(i):
			out.AppendValue(types.Null)
		case nearest.Type.Kind.IsArray():
			out.AppendValue(eachNumber(nearest.Type, out.Type, nearest.Peek(i), trim))
		default:
			out.AppendNumber(nearest.Number(i).Trim())
		}
	}
	return nil
}

// numberReader puts the two parts of a column together.
type numberReader struct {
	// exact is nil if the row group has no such chunk.
	exact *column
	out   vector.Vector
}

func newNumberReader(file io.ReaderAt, c chunk) *numberReader {
	r := new(numberReader)
	if c.exact != nil {
		r.exact = &column{batchAt: -1}
		r.exact.reset(file, exactLeaf, *c.exact)
	}
	return r
}

func (r *numberReader) read(nearest *vector.Vector, start, end int64, rows []int32) (_ *vector.Vector, err error) {
	var exact *vector.Vector
	if r.exact != nil {
		if exact, err = r.exact.read(start, end, rows); err != nil {
			return nil, err
		}
	}
	return &r.out, JoinNumbers(&r.out, nearest, exact)
}

// appendWideDecimal reads big-endian two's complement of any length.
func (l *leaf) appendWideDecimal(out *vector.Vector, raw []byte) {
	n := new(big.Int).SetBytes(raw)
	if len(raw) > 0 && int8(raw[0]) < 0 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
	}
	_, scale := l.typ.Limits()
	out.AppendNumber(numeric.FromBig(n, scale))
}
