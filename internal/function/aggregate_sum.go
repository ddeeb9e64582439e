package function

import (
	"math"

	"github.com/zarrowdb/zarrow/internal/numeric"
	"github.com/zarrowdb/zarrow/internal/simd"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// sumBigints adds up partial sums of small integers, which unlike sum(bigint) stay bigint.
const sumBigints = "sum bigints"

func init() {
	exact := func(result types.Type) Accumulator {
		if result.Free {
			return &numberSum{}
		}
		return &exactSum{result: result}
	}
	defineAggregate(Sum, of(types.Int2), types.Int8, sumBigints, exact)
	defineAggregate(Sum, of(types.Int4), types.Int8, sumBigints, exact)
	defineAggregate(sumBigints, of(types.Int8), types.Int8, sumBigints, exact)
	for _, k := range of(types.Int8, types.Numeric) {
		defineAggregate(Sum, of(k), types.Numeric, Sum, exact).result = func(args []Arg) (types.Type, error) {
			if hasFree(args) {
				return types.Of(num), nil
			}
			return types.Decimal(types.MaxPrecision, int(args[0].Type.Scale)), nil
		}
	}
	for _, k := range of(types.Float4, types.Float8) {
		defineAggregate(Sum, of(k), k, Sum, func(result types.Type) Accumulator {
			return &floatSum{result: result}
		}).OrderSensitive = true
	}
}

// exactSum keeps each total as low + high×2⁶⁴. Most never leave 64 bits, and then high stays empty.
type exactSum struct {
	presence
	result    types.Type
	low, high []int64
	overflow  bool
	wide      vector.Vector
}

func (s *exactSum) Add(arg *vector.Vector, groups Groups) error {
	s.low = grow(s.low, groups.Count, 0)
	arg, of := s.dropNulls(arg, groups)
	switch {
	case arg.Layout == types.I32 && groups.Count == 1:
		sumOneGroup(s, vector.Values[int32](arg))
	case arg.Layout == types.I64 && groups.Count == 1:
		sumOneGroup(s, vector.Values[int64](arg))
	case arg.Layout == types.I32:
		sumGroups(s, vector.Values[int32](arg), of)
	case arg.Layout == types.I64:
		sumGroups(s, vector.Values[int64](arg), of)
	default:
		for i, x := range vector.Values[types.Int128](arg) {
			sumWords(s, []int64{int64(x.Lo)}, of[i:i+1])
			s.carry(of[i], x.Hi-int64(x.Lo)>>63)
		}
	}
	return nil
}

func sumGroups[T vector.Word](s *exactSum, values []T, of []int32) {
	if groups := len(s.low); groups <= fewGroups {
		if totals, ok := sumFew(values, of); ok {
			sumWords(s, totals[:groups], vector.Identity(groups))
			return
		}
	}
	sumWords(s, values, of)
}

func sumWords[T vector.Word](s *exactSum, values []T, of []int32) {
	low := s.low
	for i, g := range of[:len(values)] {
		old, x := low[g], int64(values[i])
		sum := old + x
		low[g] = sum
		if (old^sum)&(x^sum) < 0 {
			s.carry(g, x>>63|1)
		}
	}
}

func sumOneGroup[T vector.Word](s *exactSum, values []T) {
	high, low := simd.Sum(values)
	total := types.Widen(s.low[0]).Add(types.Widen(low)).Add(types.Int128{Hi: high >> 32, Lo: uint64(high) << 32})
	s.low[0] = int64(total.Lo)
	if carried := total.Hi - s.low[0]>>63; carried != 0 {
		s.carry(0, carried)
	}
}

func (s *exactSum) carry(g int32, n int64) {
	s.high = grow(s.high, len(s.low), 0)
	old := s.high[g]
	s.high[g] += n
	s.overflow = s.overflow || (old^s.high[g])&(n^s.high[g]) < 0
}

func (s *exactSum) Result(out *vector.Vector, n int) error {
	low := grow(s.low, n, 0)
	if len(s.high) == 0 {
		out.Wrap(s.result, types.I64, vector.Raw(low))
	} else if err := s.wideResult(out, low); err != nil {
		return err
	}
	s.finish(out)
	s.low, s.high = s.low[:0], s.high[:0]
	return nil
}

func (s *exactSum) wideResult(out *vector.Vector, low []int64) error {
	s.wide.Reset(s.result)
	for g, high := range grow(s.high, len(low), 0) {
		total := types.Widen(low[g]).Add(types.Int128{Hi: high})
		if s.result.Kind == types.Int8 && !total.IsNarrow() {
			return outOfRange(types.Int8)
		}
		if s.overflow || !total.Fits(types.MaxPrecision) {
			return types.ErrDecimalOverflow
		}
		s.wide.AppendWide(total)
	}
	out.Slice(&s.wide, 0, len(low))
	return nil
}

func (s *exactSum) Footprint() int64 { return int64(8*cap(s.low) + 8*cap(s.high) + cap(s.seen)) }

// numberSum adds up Free numerics. What a short total cannot take goes to a second one. Most need none, and then sums
// stays empty.
type numberSum struct {
	presence
	shorts  []numeric.Short
	sums    []number
	adder   numeric.Adder
	longest int
	results vector.Vector
}

func (s *numberSum) Add(arg *vector.Vector, groups Groups) (err error) {
	s.shorts = grow(s.shorts, groups.Count, numeric.Short{})
	arg, of := s.dropNulls(arg, groups)
	for i := 0; i < arg.Len && err == nil; i++ {
		raw := arg.Bytes(i)
		if x, isShort := numeric.DecodeShort(raw); isShort {
			if total, ok := s.shorts[of[i]].Add(x); ok {
				s.shorts[of[i]] = total
				continue
			}
		}
		s.sums, s.longest = grow(s.sums, groups.Count, number{}), max(s.longest, len(raw))
		err = s.adder.Add(&s.sums[of[i]], raw)
	}
	return err
}

func (s *numberSum) Result(out *vector.Vector, n int) error {
	s.results.Reset(types.Of(num))
	for g, short := range grow(s.shorts, n, numeric.Short{}) {
		if g >= len(s.sums) {
			s.results.AppendShort(short)
			continue
		}
		total, err := s.sums[g].Add(short.Number())
		if err != nil {
			return err
		}
		s.results.AppendNumber(total)
	}
	out.Slice(&s.results, 0, n)
	s.finish(out)
	clear(s.sums)
	s.shorts, s.sums = s.shorts[:0], s.sums[:0]
	return nil
}

func (s *numberSum) Footprint() int64 {
	const numberSize = 24
	return int64(numberSize*(cap(s.shorts)+cap(s.sums))+s.longest*len(s.sums)+cap(s.seen)) + s.results.Footprint()
}

type floatSum struct {
	presence
	result types.Type
	sums   []float64
}

func (s *floatSum) Add(arg *vector.Vector, groups Groups) error {
	s.sums = grow(s.sums, groups.Count, math.Copysign(0, -1))
	arg, of := s.dropNulls(arg, groups)
	sums, values, single := s.sums, vector.Values[float64](arg), s.result.Kind == types.Float4
	if groups.Count == 1 && !single { // in a register, each addition need not wait for the last to be stored
		sum := sums[0]
		for _, x := range values {
			sum += x
		}
		if sum-sum == 0 {
			sums[0] = sum
			return nil
		}
	}
	for i, g := range of[:len(values)] {
		old := sums[g]
		sum := old + values[i]
		if single {
			sum = float64(float32(sum))
		}
		sums[g] = sum
		if sum-sum != 0 {
			if err := checkArithmetic('+', sum, old, values[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *floatSum) Result(out *vector.Vector, n int) error {
	out.Wrap(s.result, types.F64, vector.Raw(grow(s.sums, n, 0)))
	s.finish(out)
	s.sums = s.sums[:0]
	return nil
}

func (s *floatSum) Footprint() int64 { return int64(8*cap(s.sums) + cap(s.seen)) }
