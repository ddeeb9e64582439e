package function

import (
	"bytes"
	"math"

	"github.com/zarrowdb/zarrow/internal/simd"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

func init() {
	choose := func(name string, k types.Kind, better Outcome) *Aggregate {
		f := defineAggregate(name, of(k), k, name, func(result types.Type) Accumulator {
			return newExtreme(result, better)
		})
		f.result = sameType
		return f
	}
	choose(AnyValue, Element, 0).OrderSensitive = true
	choose(LastValue, Element, Less|Equal|Greater).OrderSensitive = true
	choose(GreatestRecord, Element, Greater)
	choose(LeastRecord, Element, Less)
	for _, k := range append(types.Kinds(), Array) {
		if k != types.Bool && k != types.Bytea &&
			(k <= types.Char || k == Array || k == types.Inet || k == types.TimeTZ || k == types.Enum || k.IsNano()) {
			choose("min", k, Less)
			choose("max", k, Greater)
		}
	}
	choose("bool_and", types.Bool, Less)
	choose("every", types.Bool, Less)
	choose("bool_or", types.Bool, Greater)
}

// newExtreme keeps each group's first value, until one comes that compares with it as better says.
func newExtreme(result types.Type, better Outcome) Accumulator {
	isOrdered := better == Less || better == Greater
	switch {
	case isOrdered && result.Layout() == types.I32:
		return &wordExtreme[int32]{result: result, greatest: better == Greater}
	case isOrdered && result.Layout() == types.I64:
		return &wordExtreme[int64]{result: result, greatest: better == Greater}
	case isOrdered && result.Layout() == types.F64:
		return &floatExtreme{wordExtreme: wordExtreme[int64]{result: result, greatest: better == Greater}}
	default:
		return &anyExtreme{better: better, values: vector.New(result), spare: vector.New(result)}
	}
}

type wordExtreme[T vector.Word] struct {
	presence
	result   types.Type
	greatest bool
	best     []T
}

func (e *wordExtreme[T]) Add(arg *vector.Vector, groups Groups) error {
	highest := T(uint64(1)<<(8*e.result.Layout().Width()-1) - 1)
	arg, of := e.dropNulls(arg, groups)
	if e.greatest {
		e.best = grow(e.best, groups.Count, -highest-1)
	} else {
		e.best = grow(e.best, groups.Count, highest)
	}
	best, values := e.best, vector.Values[T](arg)
	switch {
	case groups.Count == 1 && len(values) > 0:
		least, greatest := simd.Extent(values)
		if e.greatest {
			best[0] = max(best[0], greatest)
		} else {
			best[0] = min(best[0], least)
		}
	case e.greatest:
		for i, x := range values {
			best[of[i]] = max(best[of[i]], x)
		}
	default:
		for i, x := range values {
			best[of[i]] = min(best[of[i]], x)
		}
	}
	return nil
}

func (e *wordExtreme[T]) Result(out *vector.Vector, n int) error {
	best := grow(e.best, n, 0)
	out.Wrap(e.result, e.result.Layout(), vector.Raw(best))
	e.finish(out)
	for g := 0; out.Valid != nil && g < n; g++ {
		if out.IsNull(g) {
			best[g] = 0 // the starting value is no valid date
		}
	}
	e.best = e.best[:0]
	return nil
}

func (e *wordExtreme[T]) Footprint() int64 { return int64(8*cap(e.best) + cap(e.seen)) }

// floatExtreme compares floats as words.
type floatExtreme struct {
	wordExtreme[int64]
	words vector.Vector
}

// inFloatOrder turns a float's bits into a word that sorts as the float does, and back. Unlike a rank, it keeps the
// sign of zero.
func inFloatOrder(bits int64) int64 { return bits ^ (bits >> 63 & math.MaxInt64) }

func (e *floatExtreme) Add(arg *vector.Vector, groups Groups) error {
	words := vector.Make[int64](&e.words, types.Of(bigint), arg.Len)
	for i, x := range vector.Values[float64](arg) {
		words[i] = inFloatOrder(int64(math.Float64bits(x)))
		if math.IsNaN(x) {
			words[i] = math.MaxInt64 // a NaN above all else, whatever this one's sign
		}
	}
	e.words.AddNulls(arg)
	return e.wordExtreme.Add(&e.words, groups)
}

func (e *floatExtreme) Result(out *vector.Vector, n int) error {
	err := e.wordExtreme.Result(out, n)
	words := vector.Values[int64](out)
	for i, word := range words {
		words[i] = inFloatOrder(word)
	}
	return err
}

// anyExtreme appends each new best value to a vector, whose row 0 is NULL, and drops the beaten ones now and then.
type anyExtreme struct {
	better        Outcome
	best          []int32
	values, spare *vector.Vector
}

func (e *anyExtreme) restart(groups int) {
	if len(e.best) == 0 {
		e.values.Reset(e.values.Type)
		e.values.AppendValue(types.Null)
	}
	e.best = grow(e.best, groups, 0)
}

func (e *anyExtreme) Add(arg *vector.Vector, groups Groups) error {
	e.restart(groups.Count)
	isPlain := arg.IsPlain()
	isBetter := func(row, best int) bool {
		if isPlain {
			return e.better.Holds(bytes.Compare(arg.Bytes(row), e.values.Bytes(best)))
		}
		return e.better.Holds(vector.Compare(arg, row, e.values, best))
	}
	for i, g := range groups.Of {
		if !arg.IsNull(i) && (e.best[g] == 0 || (e.better != 0 && isBetter(i, int(e.best[g])))) {
			e.best[g] = int32(e.values.Len)
			e.values.AppendRows(arg, []int32{int32(i)})
		}
	}
	if e.values.Len > 2*len(e.best)+vector.BatchSize {
		e.compact()
	}
	return nil
}

func (e *anyExtreme) compact() {
	e.spare.Reset(e.values.Type)
	e.spare.AppendValue(types.Null)
	e.spare.AppendRows(e.values, e.best)
	e.values, e.spare = e.spare, e.values
	for g, row := range e.best {
		e.best[g] = int32((g + 1) * vector.Bit(row != 0))
	}
}

func (e *anyExtreme) Result(out *vector.Vector, n int) error {
	e.restart(n)
	out.Pick(e.values, e.best)
	e.best = e.best[:0]
	return nil
}

func (e *anyExtreme) Footprint() int64 {
	return int64(4*cap(e.best)) + e.values.Footprint() + e.spare.Footprint()
}
