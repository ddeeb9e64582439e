package function

import (
	"math"
	"slices"

	"github.com/zarrowdb/zarrow/internal/numeric"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// But for the comparisons, no kernel that names a date or a timestamp among its parameters sees an infinite one. Those
// rows are answered here.

// infiniteRule answers for a row in which argument i is the first that is infinite, and none is NULL.
type infiniteRule func(r *row, i int) (types.Value, error)

func ruleFor(name string, params []types.Kind) infiniteRule {
	switch last := params[len(params)-1]; {
	case name == "age", name == "-" && last.IsInstant():
		return func(*row, int) (types.Value, error) {
			return failure(sqlerr.DatetimeOverflow, "cannot subtract infinite dates or timestamps")
		}
	case name == "+", name == "-", name == "timezone", name == "date_trunc", name == "date_bin":
		return staysInfinite
	case name == "extract", name == "date_part":
		return infiniteField
	case name == "to_char":
		return func(*row, int) (types.Value, error) { return types.Null, nil }
	case name == "isfinite":
		return func(*row, int) (types.Value, error) { return boolOf(false) }
	default:
		return func(*row, int) (types.Value, error) {
			return types.Null, sqlerr.Unsupported("an infinite date or timestamp in %s", name)
		}
	}
}

func (r *row) infiniteSign(i int) int64 { return types.InfiniteSign(r.typ(i).Kind, r.int(i)) }

func staysInfinite(r *row, i int) (types.Value, error) {
	switch {
	case !r.result.Kind.IsInstant(): // it has no time of day
		return types.Null, nil
	case i == 2:
		return failure(sqlerr.DatetimeOverflow, "origin out of range")
	default:
		return intOf(r.infiniteSign(i) * types.Infinity(r.result.Kind))
	}
}

// infiniteField is infinite if the field only ever grows with time, and otherwise NULL.
func infiniteField(r *row, i int) (types.Value, error) {
	switch _, err := findField(r.str(0), r.typ(i).Kind); {
	case err != nil ||
		!slices.Contains(
			[]string{"millennium", "century", "decade", "year", "isoyear", "julian", "epoch"}, FieldName(r.str(0)),
		):
		return types.Null, err
	case r.result.Free:
		return types.FreeValue(numeric.Infinity(int(r.infiniteSign(i)))), nil
	case r.result.Kind == num:
		return types.Null, types.ErrDecimalOverflow
	default:
		return floatOf(math.Inf(int(r.infiniteSign(i))))
	}
}

// orInfinite runs a batch that holds an infinite value row by row.
func orInfinite(rule infiniteRule, bind binder) binder {
	return func(bound []Arg, result types.Type) Kernel {
		kernel := bind(bound, result)
		var single Kernel
		return func(out *vector.Vector, args vectors, n int) error {
			if !slices.ContainsFunc(args, holdsInfinity) {
				return kernel(out, args, n)
			}
			if single == nil {
				single = strict(byRule(rule, kernel, bound))(bound, result)
			}
			return single(out, args, n)
		}
	}
}

func byRule(rule infiniteRule, kernel Kernel, bound []Arg) rowFunc {
	one, answer := vector.Blank(len(bound)), new(vector.Vector)
	return func(r *row) (types.Value, error) {
		for i, v := range one.Cols {
			if r.infiniteSign(i) != 0 {
				return rule(r, i)
			}
			v.Reset(r.typ(i))
			v.AppendValue(r.values[i])
		}
		if err := kernel(answer, one.Cols, 1); err != nil {
			return types.Null, err
		}
		return answer.Peek(0), nil
	}
}

func holdsInfinity(v *vector.Vector) bool {
	if v.Type.Kind == date {
		return holdsEither(vector.Values[int32](v), math.MaxInt32)
	}
	return v.Type.Kind.IsInstant() && holdsEither(vector.Values[int64](v), math.MaxInt64)
}

func holdsEither[T vector.Word](values []T, end T) bool {
	for _, x := range values {
		if x == end || x == -end {
			return true
		}
	}
	return false
}
