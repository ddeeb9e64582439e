package function

import (
	"bytes"
	"slices"

	"github.com/zarrowdb/zarrow/internal/numeric"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// Names of the functions behind syntax, and of those that only the planner calls. Their spaces keep SQL from naming
// them.
const (
	Not         = "not"
	IsNull      = "is null"
	NotDistinct = "is not distinct from"
	// OnlyRow(value, rows) is value, or an error if a scalar subquery gave more than one row.
	OnlyRow = "only row"
	// OnlyMatch is the same for the source rows that would change one row in a MERGE.
	OnlyMatch = "only match"
	// Check(condition, message) is true, or a violation of a constraint if the condition is false.
	Check = "check constraint"
	// RowCount(clause, n) is n, or an error if it cannot be the argument of the clause, which is LIMIT or OFFSET.
	RowCount = "row count"
)

// Outcome is the set of orders in which a comparison holds.
type Outcome uint8

// The orders of a comparison's left side to its right.
const (
	Less Outcome = 1 << iota
	Equal
	Greater
)

// Comparisons gives the meaning of each comparison operator.
var Comparisons = map[string]Outcome{
	"=": Equal, "<>": Less | Greater, "<": Less, "<=": Less | Equal, ">": Greater, ">=": Greater | Equal,
}

// Holds reports whether the comparison is true of two values whose order is sign: -1, 0 or 1.
func (o Outcome) Holds(sign int) bool { return o>>uint(sign+1)&1 != 0 }

// PossibleOutcomes returns how a value from one range may compare with a value from another.
func PossibleOutcomes[T int64 | float64](aLow, aHigh, bLow, bHigh T) Outcome {
	return Less*Outcome(vector.Bit(aLow < bHigh)) |
		Equal*Outcome(vector.Bit(aLow <= bHigh && bLow <= aHigh)) |
		Greater*Outcome(vector.Bit(aHigh > bLow))
}

// Mirror returns the comparison with its sides swapped.
func (o Outcome) Mirror() Outcome { return o&Equal | o&Less<<2 | o&Greater>>2 }

// Negate returns the opposite comparison.
func (o Outcome) Negate() Outcome { return o ^ (Less | Equal | Greater) }

// Operator returns the comparison's name.
func (o Outcome) Operator() string { return [...]string{1: "<", "=", "<=", ">", "<>", ">="}[o] }

func init() {
	const traits = CannotFail | Aligned | AnyWidth
	for _, k := range append(types.Kinds(), Array) {
		for name, outcome := range Comparisons {
			if k != types.JSON { // which PostgreSQL cannot compare
				define(name, of(k, k), boolean, traits, outcome.bind)
			}
		}
		define(NotDistinct, of(k, k), boolean, traits|SeesNulls,
			rowwise(func(args []*vector.Vector, i int) (uint8, error) {
				return truth(vector.Same(args[0], i, args[1], i)), nil
			}))
	}
	define(IsNull, of(Any), boolean, CannotFail|SeesNulls|takesChildren, bindIsNull)
	define(
		OnlyRow,
		of(Element, types.Int8),
		Element,
		SeesNulls,
		atMostOne("more than one row returned by a subquery used as an expression"),
	)
	define(
		OnlyMatch,
		of(Element, types.Int8),
		Element,
		SeesNulls,
		atMostOne("MERGE command cannot affect row a second time"),
	)
	define(Check, of(boolean, text), boolean, SeesNulls, bindCheck)
	define(RowCount, of(text, bigint), bigint, 0, strict(func(r *row) (types.Value, error) {
		return r.values[1], CheckRowCount(r.str(0), r.int(1))
	}))
	define("least", of(Element), Element, CannotFail|SeesNulls|Variadic, Less.bindBest)
	define("greatest", of(Element), Element, CannotFail|SeesNulls|Variadic, Greater.bindBest)
	define(Not, of(boolean), boolean, CannotFail, bindNot)
}

func bindNot(_ []Arg, result types.Type) Kernel {
	return func(out *vector.Vector, args vectors, n int) error {
		dst := vector.Make[uint8](out, result, n)
		for i, b := range args[0].Data[:len(dst)] {
			dst[i] = b ^ 1
		}
		return nil
	}
}

func (o Outcome) bind(args []Arg, result types.Type) Kernel {
	return (&comparison{Outcome: o, bound: args, result: result}).run
}

type comparison struct {
	Outcome
	result      types.Type
	left, right []int64
	bound       []Arg
	shorts      [2][]numeric.Short
}

// compareShorts reports whether the arguments are numerics of any size, all of which are short.
func (c *comparison) compareShorts(dst []uint8, args vectors) bool {
	if args[0].Type.Kind != types.Numeric || args[0].Layout != types.Bytes {
		return false
	}
	x, y := shortsOf(&c.shorts[0], c.bound[0], args[0]), shortsOf(&c.shorts[1], c.bound[1], args[1])
	if x == nil || y == nil {
		return false
	}
	for i := range dst {
		dst[i] = truth(c.Holds(x[i].Cmp(y[i])))
	}
	return true
}

func (c *comparison) run(out *vector.Vector, args vectors, n int) error {
	isWord := func(v *vector.Vector) bool { return v.Layout == types.I32 || v.Layout == types.I64 }
	switch o, dst, a, b := c.Outcome, vector.Make[uint8](out, c.result, n), args[0], args[1]; {
	case isWord(a) && isWord(b):
		x, y := a.Int64s(&c.left)[:len(dst)], b.Int64s(&c.right)[:len(dst)]
		for i := range dst {
			dst[i] = uint8(o) >> (uint(vector.Bit(x[i] >= y[i])+vector.Bit(x[i] > y[i])) & 3) & 1
		}
	case a.Layout == types.F64:
		x, y := vector.Values[float64](a)[:len(dst)], vector.Values[float64](b)[:len(dst)]
		for i := range dst {
			left, right := types.FloatRank(x[i]), types.FloatRank(y[i])
			dst[i] = uint8(o) >> (uint(vector.Bit(left >= right)+vector.Bit(left > right)) & 3) & 1
		}
	case a.IsPlain() && o.Mirror() == o:
		for i := range dst {
			dst[i] = truth(bytes.Equal(a.Bytes(i), b.Bytes(i)) == (o == Equal))
		}
	case c.compareShorts(dst, args):
	default:
		for i := range dst {
			dst[i] = truth(o.Holds(vector.Compare(a, i, b, i)))
		}
	}
	return nil
}

func bindIsNull(_ []Arg, result types.Type) Kernel {
	return func(out *vector.Vector, args vectors, n int) error {
		dst := vector.Make[uint8](out, result, n)
		clear(dst)
		for i := range args[0].Valid.Cleared(0, n) {
			dst[i] = 1
		}
		return nil
	}
}

//go:noinline
func atMostOne(complaint string) binder {
	return func([]Arg, types.Type) Kernel {
		return func(out *vector.Vector, args []*vector.Vector, n int) error {
			for i, rows := range vector.Values[int64](args[1]) {
				if rows > 1 && !args[1].IsNull(i) {
					return sqlerr.New(sqlerr.CardinalityViolation, "%s", complaint)
				}
			}
			out.Slice(args[0], 0, n)
			return nil
		}
	}
}

// bindBest picks the argument that compares with the others as o says. It ignores NULLs.
//
//go:noinline
func (o Outcome) bindBest(_ []Arg, result types.Type) Kernel {
	var value types.Value
	return func(out *vector.Vector, args []*vector.Vector, n int) error {
		switch alike := !slices.ContainsFunc(args, func(v *vector.Vector) bool {
			return v.Valid != nil || v.Layout != args[0].Layout
		}); {
		case alike && args[0].Layout == types.I32:
			keepBest(vector.Make[int32](out, result, n), args, o, func(x int32) int64 { return int64(x) })
		case alike && args[0].Layout == types.I64:
			keepBest(vector.Make[int64](out, result, n), args, o, func(x int64) int64 { return x })
		case alike && args[0].Layout == types.F64:
			keepBest(vector.Make[float64](out, result, n), args, o, types.FloatRank)
		default:
			out.Reset(result)
			for i := range n {
				best := args[0]
				for _, arg := range args[1:] {
					if best.IsNull(i) || (!arg.IsNull(i) && o.Holds(vector.Compare(arg, i, best, i))) {
						best = arg
					}
				}
				best.Load(&value, i)
				out.AppendFrom(&value)
			}
		}
		return nil
	}
}

func keepBest[T vector.Fixed](best []T, args vectors, o Outcome, rank func(T) int64) {
	copy(best, vector.Values[T](args[0]))
	flip := -int64(vector.Bit(o == Less))
	for _, arg := range args[1:] {
		for i, x := range vector.Values[T](arg) {
			best[i] = [2]T{best[i], x}[vector.Bit(rank(x)^flip > rank(best[i])^flip)&1]
		}
	}
}

// CheckRowCount refuses a negative LIMIT or OFFSET.
func CheckRowCount(clause string, n int64) error {
	if n >= 0 {
		return nil
	}
	return sqlerr.New(
		map[string]sqlerr.Code{"LIMIT": sqlerr.InvalidLimit, "OFFSET": sqlerr.InvalidOffset}[clause],
		"%s must not be negative",
		clause,
	)
}

func bindCheck(_ []Arg, result types.Type) Kernel {
	return func(out *vector.Vector, args vectors, n int) error {
		for i := range n {
			if args[0].Data[i] == 0 && !args[0].IsNull(i) {
				return sqlerr.New(sqlerr.CheckViolation, "%s", args[1].Bytes(i))
			}
		}
		out.Repeat(result, types.BoolValue(true), n)
		return nil
	}
}
