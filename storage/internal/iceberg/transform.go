package iceberg

import (
	"math"
	"math/big"
	"slices"
	"time"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
)

// This file computes the partition of a row.

// apply returns a partition's value, in the binary form of bounds.
func (p partitionField) apply(column tabular.Field, v types.Value) ([]byte, error) {
	name, width := p.transform()
	t, ordinal := column.Type, types.Of(types.Int4)
	hash, isHashed := hashOf(t, v)
	isNative := t.Kind == types.Int2 || (storedType(t).Kind == t.Kind && !t.Free && t.Shape == "" && !t.Kind.IsArray())
	switch {
	case v.Null || name == "void":
		return nil, nil
	case !isNative:
	case types.InfiniteSign(t.Kind, v.Int()) != 0:
		return nil, sqlerr.Unsupported(`an infinite value in the partition column "%s"`, column.Name)
	case name == "identity":
		return encodeValue(t, v), nil
	case name == "bucket" && width > 0 && isHashed:
		return encodeValue(ordinal, types.IntValue(int64(hash&math.MaxInt32)%width)), nil
	case name == "truncate" && width > 0:
		return encodeValue(t, truncate(t, v, width)), nil
	case t.Kind.IsInstant() && slices.Contains([]string{"year", "month", "day", "hour"}, name):
		return encodeValue(ordinal, types.IntValue(period(name, t, v))), nil
	}
	return nil,
		sqlerr.Unsupported(`the partition transform %s of the column "%s", of type %s,`, p.Transform, column.Name, t)
}

func truncate(t types.Type, v types.Value, width int64) types.Value {
	switch {
	case t.Kind == types.Text:
		characters := []rune(v.Str)
		return types.TextValue(string(characters[:min(int64(len(characters)), width)]))
	case t.Kind == types.Bytea:
		return types.TextValue(v.Str[:min(int64(len(v.Str)), width)])
	case t.IsDecimal():
		n := v.Bits.Big()
		// 128 bits have room beyond 38 digits.
		bits, _ := types.FromBig(n.Sub(n, new(big.Int).Mod(n, big.NewInt(width))))
		return types.Value{Bits: bits}
	default:
		return types.IntValue(floorDivide(v.Int(), width) * width)
	}
}

// period counts the years, months, days or hours from 1970 to a moment.
func period(unit string, t types.Type, v types.Value) int64 {
	const hour, day = 60 * 60, 24 * 60 * 60
	moment := time.UnixMicro(v.Int()).UTC()
	if t.Kind == types.Date {
		moment = types.DateTime(v.Int())
	}
	switch years := int64(moment.Year() - 1970); unit {
	case "year":
		return years
	case "month":
		return 12*years + int64(moment.Month()-time.January)
	case "day":
		return floorDivide(moment.Unix(), day)
	default:
		return floorDivide(moment.Unix(), hour)
	}
}

func floorDivide(n, divisor int64) int64 { return (n - (n%divisor+divisor)%divisor) / divisor }
