package function

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
)

type valueRange = types.Range

// rangeTests holds the operators that compare two ranges, and the names of their functions.
var rangeTests = map[[2]string]func(a, b valueRange) bool{
	{"@>", "range_contains"}:     containsRange,
	{"<@", "range_contained_by"}: func(a, b valueRange) bool { return containsRange(b, a) },
	{"&&", "range_overlaps"}:     unlessEmpty(overlap),
	{"<<", "range_before"}:       unlessEmpty(isBefore),
	{">>", "range_after"}:        unlessEmpty(func(a, b valueRange) bool { return isBefore(b, a) }),
	{"&<", "range_overleft"}: unlessEmpty(func(a, b valueRange) bool {
		return a.CompareBounds(a.Upper, b.Upper) <= 0
	}),
	{"&>", "range_overright"}: unlessEmpty(func(a, b valueRange) bool {
		return a.CompareBounds(a.Lower, b.Lower) >= 0
	}),
	{"-|-", "range_adjacent"}: unlessEmpty(areAdjacent),
}

var rangeOperators = map[string]func(a, b valueRange) (types.Value, error){
	"+": rangeUnion, "*": rangeIntersection, "-": rangeDifference, "range_minus": rangeDifference,
	"range_merge": rangeHull,
}

var rangeFacts = map[string]func(r valueRange) bool{
	"isempty":   func(r valueRange) bool { return r.Empty },
	"lower_inc": func(r valueRange) bool { return r.Lower.Inclusive },
	"upper_inc": func(r valueRange) bool { return r.Upper.Inclusive },
	"lower_inf": func(r valueRange) bool { return !r.Empty && r.Lower.Null },
	"upper_inf": func(r valueRange) bool { return !r.Empty && r.Upper.Null },
}

func init() {
	for _, k := range types.RangeKinds {
		bound := k.BoundType().Kind
		define(k.Short(), of(bound, bound, text), k, SeesNulls|takesInfinity, lenient(makeRange)).optional(1)
		define("lower", of(k), bound, CannotFail, strict(func(r *row) (types.Value, error) {
			return r.rangeAt(0).Lower.Value, nil
		}))
		define("upper", of(k), bound, CannotFail, strict(func(r *row) (types.Value, error) {
			return r.rangeAt(0).Upper.Value, nil
		}))
		for name, fact := range rangeFacts {
			define(name, of(k), boolean, CannotFail, strict(func(r *row) (types.Value, error) {
				return boolOf(fact(r.rangeAt(0)))
			}))
		}
		for names, test := range rangeTests {
			for _, name := range names {
				define(name, of(k, k), boolean, CannotFail, strict(func(r *row) (types.Value, error) {
					return boolOf(test(r.rangeAt(0), r.rangeAt(1)))
				}))
			}
		}
		for name, f := range rangeOperators {
			define(name, of(k, k), k, 0, strict(func(r *row) (types.Value, error) {
				return f(r.rangeAt(0), r.rangeAt(1))
			}))
		}
		holds := strict(func(r *row) (types.Value, error) {
			point := types.Bound{Value: r.boundAt(1), Inclusive: true}
			return boolOf(containsRange(r.rangeAt(0), valueRange{Lower: point, Upper: point}))
		})
		define("@>", of(k, bound), boolean, CannotFail|takesInfinity, holds)
		define("<@", of(bound, k), boolean, CannotFail|takesInfinity, swapped(holds))
	}
}

func (r *row) rangeAt(i int) valueRange { return r.values[i].Range(r.typ(i).Kind) }

// boundAt returns an argument as a range holds it.
func (r *row) boundAt(i int) types.Value {
	if r.typ(i).IsDecimal() && !r.values[i].Null {
		return types.FreeValue(r.number(i))
	}
	return r.values[i]
}

func makeRange(r *row) (types.Value, error) {
	brackets := r.strOr(2, "[)")
	if r.has(2) && r.values[2].Null {
		return failure(sqlerr.DataException, "range constructor flags argument must not be null")
	} else if !slices.Contains([]string{"[]", "[)", "(]", "()"}, brackets) {
		return failure(sqlerr.SyntaxError, `invalid range bound flags: they must be "[]", "[)", "(]" or "()"`)
	}
	made := types.NewRange(r.result.Kind.BoundType(), 0, r.boundAt(0), r.boundAt(1))
	made.Lower.Inclusive, made.Upper.Inclusive = brackets[0] == '[', brackets[1] == ']'
	return made.Value()
}

func unlessEmpty(test func(a, b valueRange) bool) func(a, b valueRange) bool {
	return func(a, b valueRange) bool { return !a.Empty && !b.Empty && test(a, b) }
}

func containsRange(a, b valueRange) bool {
	return b.Empty || (!a.Empty && a.CompareBounds(a.Lower, b.Lower) <= 0 && a.CompareBounds(a.Upper, b.Upper) >= 0)
}

func isBefore(a, b valueRange) bool { return a.CompareBounds(a.Upper, b.Lower) < 0 }

func overlap(a, b valueRange) bool { return !isBefore(a, b) && !isBefore(b, a) }

func areAdjacent(a, b valueRange) bool {
	meet := func(upper, lower types.Bound) bool {
		return !upper.Null && !lower.Null && upper.Inclusive != lower.Inclusive &&
			types.Compare(a.Of, upper.Value, lower.Value) == 0
	}
	return meet(a.Upper, b.Lower) || meet(b.Upper, a.Lower)
}

// inOrder returns two bounds, the lesser first.
func inOrder(r valueRange, a, b types.Bound) (lesser, greater types.Bound) {
	if r.CompareBounds(a, b) < 0 {
		return a, b
	}
	return b, a
}

func rangeHull(a, b valueRange) (types.Value, error) {
	if a.Empty {
		return b.Value()
	} else if !b.Empty {
		a.Lower, _ = inOrder(a, a.Lower, b.Lower)
		_, a.Upper = inOrder(a, b.Upper, a.Upper)
	}
	return a.Value()
}

func rangeUnion(a, b valueRange) (types.Value, error) {
	if !a.Empty && !b.Empty && !overlap(a, b) && !areAdjacent(a, b) {
		return failure(sqlerr.DataException, "result of range union would not be contiguous")
	}
	return rangeHull(a, b)
}

func rangeIntersection(a, b valueRange) (types.Value, error) {
	a.Empty = !unlessEmpty(overlap)(a, b)
	_, a.Lower = inOrder(a, a.Lower, b.Lower)
	a.Upper, _ = inOrder(a, b.Upper, a.Upper)
	return a.Value()
}

func rangeDifference(a, b valueRange) (types.Value, error) {
	switch startsFirst, endsLast := a.CompareBounds(a.Lower, b.Lower) < 0, a.CompareBounds(a.Upper, b.Upper) > 0; {
	case !unlessEmpty(overlap)(a, b):
	case startsFirst && endsLast:
		return failure(sqlerr.DataException, "result of range difference would not be contiguous")
	case startsFirst:
		a.Upper = types.Bound{Value: b.Lower.Value, Inclusive: !b.Lower.Inclusive}
	case endsLast:
		a.Lower = types.Bound{Value: b.Upper.Value, Inclusive: !b.Upper.Inclusive}
	default:
		a.Empty = true
	}
	return a.Value()
}
