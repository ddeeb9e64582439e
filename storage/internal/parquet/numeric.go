package parquet

import (
	"math/big"

	"github.com/zarrowdb/zarrow/internal/numeric"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// This file chooses the decimals that stand for numerics of any size.

// usualScale leaves a decimal 22 whole digits, and all the fractional ones of most quotients.
const usualScale = 16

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

// fittingScale returns the scale at which decimals hold the most of some values. Later ones may have more digits.
func fittingScale(v *vector.Vector, isLast bool) int {
	whole, scale := 0, usualScale*vector.Bit(!isLast)
	for i := range v.Len {
		eachElement(v.Type, v.Type, v.Peek(i), func(element types.Value) types.Value {
			if n := element.Number(v.Type.Element()); n.WholeDigits() <= types.MaxPrecision {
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

// appendWideDecimal reads big-endian two's complement of any length.
func (l *leaf) appendWideDecimal(out *vector.Vector, raw []byte) {
	n := new(big.Int).SetBytes(raw)
	if len(raw) > 0 && int8(raw[0]) < 0 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
	}
	_, scale := l.typ.Limits()
	out.AppendNumber(numeric.FromBig(n, scale))
}
