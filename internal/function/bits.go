package function

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
)

func init() {
	const bit, varbit = types.Bit, types.VarBit
	casts[[2]types.Kind{bit, varbit}], casts[[2]types.Kind{varbit, bit}] = relabel, relabel
	for _, k := range of(int4, bigint) {
		defineCast(bit, k, bitsToInteger)
	}
	for operator, name := range map[string]string{"&": "and", "|": "or", "#": "xor"} {
		combine := combiningBits(name)
		define(operator, of(bit, bit), bit, 0, strict(func(r *row) (types.Value, error) {
			return combine(r.values[0], r.values[1])
		}))
		defineAggregate("bit_"+name, of(bit), bit, "bit_"+name, foldingValues(combine))
	}
	define("~", of(bit), bit, CannotFail, mapText(strings.NewReplacer("0", "1", "1", "0").Replace))
	for operator, direction := range map[string]int64{"<<": 1, ">>": -1} {
		define(operator, of(bit, int4), bit, CannotFail, strict(func(r *row) (types.Value, error) {
			return textOf(shiftBits(r.str(0), direction*r.int(1)))
		}))
	}
	define("||", of(varbit, varbit), varbit, 0, bindConcat)
	for _, name := range []string{"length", "bit_length"} {
		define(name, of(bit), int4, CannotFail, measure(func(s []byte) int { return len(s) }))
	}
	define("octet_length", of(bit), int4, CannotFail, measure(func(s []byte) int { return (len(s) + 7) / 8 }))
	define("bit_count", of(bit), bigint, CannotFail, strict(func(r *row) (types.Value, error) {
		return intOf(strings.Count(r.str(0), "1"))
	}))
	define("position", of(bit, bit), int4, CannotFail, strict(func(r *row) (types.Value, error) {
		return intOf(min(strings.Index(r.str(0), r.str(1))+1, len(r.str(0))))
	}))
	define("substring", of(bit, int4, int4), bit, 0, strict(substringOfBytes)).optional(1)
	define("overlay", of(bit, bit, int4, int4), bit, 0, strict(overlayBytes)).optional(1)
	define("get_bit", of(bit, int4), int4, 0, atIndex(1, func(r *row, i int) (types.Value, error) {
		return intOf(int(r.str(0)[i] - '0'))
	}))
	define("set_bit", of(bit, int4, int4), bit, 0, atIndex(1, func(r *row, i int) (types.Value, error) {
		return types.TextValue(r.str(0)[:i] + r.text(2) + r.str(0)[i+1:]), checkBit(r.int(2))
	}))
}

func checkBit(n int64) error {
	if n != 0 && n != 1 {
		return sqlerr.New(sqlerr.InvalidParameterValue, "new bit must be 0 or 1")
	}
	return nil
}

func combiningBits(name string) func(a, b types.Value) (types.Value, error) {
	bySum := map[string]string{"and": "001", "or": "011", "xor": "010"}[name]
	return func(a, b types.Value) (types.Value, error) {
		if len(a.Str) != len(b.Str) {
			return failure(sqlerr.StringLengthMismatch,
				"cannot %s bit strings of different sizes", strings.ToUpper(name))
		}
		result := make([]byte, len(a.Str))
		for i := range result {
			result[i] = bySum[a.Str[i]+b.Str[i]-2*'0']
		}
		return textOf(string(result))
	}
}

// shiftBits moves them to the left, or for a negative count to the right.
func shiftBits(bits string, count int64) string {
	n := int(min(max(count, -count), int64(len(bits))))
	if count < 0 {
		return strings.Repeat("0", n) + bits[:len(bits)-n]
	}
	return bits[n:] + strings.Repeat("0", n)
}

// integerToBits keeps the lowest, and repeats the sign.
func integerToBits(r *row) (types.Value, error) {
	bits := make([]byte, max(r.result.Length, 1))
	for i := range bits {
		bits[i] = '0' + byte(r.int(0)>>(len(bits)-1-i)&1)
	}
	return textOf(string(bits))
}

func bitsToInteger(r *row) (types.Value, error) {
	width := 8 * int(r.result.Kind.WireSize())
	if len(r.str(0)) > width {
		return types.Null, outOfRange(r.result.Kind)
	}
	n, err := strconv.ParseUint(cmp.Or(r.str(0), "0"), 2, width)
	return types.IntValue(int64(n) << (64 - width) >> (64 - width)), err
}
