package function

import (
	"math"

	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// moments is a count, two sums, and the sums of products of deviations from the means, which lose fewer digits than
// sums of squares.
type moments struct{ n, x, y, xx, yy, xy float64 }

// addPoint is add for one point. Its deviations are NaN if a value is not finite.
func (m *moments) addPoint(x, y float64) {
	n := m.n
	if n == 0 {
		*m = moments{1, x, y, x - x, y - y, (x - x) * (y - y)}
		return
	}
	dx, dy, weight := x*n-m.x+(x-x), y*n-m.y+(y-y), 1/((n+1)*n)
	m.n, m.x, m.y = n+1, m.x+x, m.y+y
	m.xx, m.yy, m.xy = m.xx+dx*dx*weight, m.yy+dy*dy*weight, m.xy+dx*dy*weight
}

func (m *moments) add(b moments) {
	if a := *m; a.n > 0 {
		n := a.n + b.n
		dx, dy, weight := b.x*a.n-a.x*b.n, b.y*a.n-a.y*b.n, 1/(n*a.n*b.n)
		b = moments{
			n, a.x + b.x, a.y + b.y, a.xx + b.xx + dx*dx*weight, a.yy + b.yy + dy*dy*weight, a.xy + b.xy + dx*dy*weight,
		}
	}
	*m = b
}

// momentsIn copies, since the bytes may lie at any address.
func momentsIn(state []byte) moments {
	var f [6]float64
	copy(vector.Raw(f[:]), state)
	return moments{f[0], f[1], f[2], f[3], f[4], f[5]}
}

// bindPairs packs two floats into one value, since an aggregate has only one argument.
func bindPairs(_ []Arg, result types.Type) Kernel {
	return func(out *vector.Vector, args vectors, n int) error {
		const size = 16
		out.Reset(result)
		out.Len, out.Data, out.Offsets = n, vector.Resize(out.Data, size*n), vector.Resize(out.Offsets, n+1)
		pairs, second := vector.View[uint64](out.Data), vector.Values[uint64](args[1])
		for i, first := range vector.Values[uint64](args[0])[:n] {
			pairs[2*i], pairs[2*i+1], out.Offsets[i+1] = first, second[i], int64(size*(i+1))
		}
		return nil
	}
}

// momentSums keeps the moments of each group. Those of a group that has had no value are NULL.
type momentSums struct {
	step    func(s *momentSums, arg *vector.Vector, of []int32)
	groups  []moments
	results vector.Vector
}

// defineMoments defines an aggregate that gives moments, and the one that merges them.
func defineMoments(name string, param types.Kind, step func(*momentSums, *vector.Vector, []int32)) {
	merger := "merge " + name
	defineAggregate(name, of(param), bytea, merger, func(types.Type) Accumulator {
		return &momentSums{step: step}
	}).OrderSensitive = true
	defineAggregate(merger, of(bytea), bytea, merger, func(types.Type) Accumulator {
		return &momentSums{step: (*momentSums).merge}
	}).OrderSensitive = true
}

func (s *momentSums) Add(arg *vector.Vector, groups Groups) error {
	s.groups = grow(s.groups, groups.Count, moments{})
	s.step(s, arg, groups.Of)
	return nil
}

func (s *momentSums) addFloats(arg *vector.Vector, of []int32) {
	for i, x := range vector.Values[float64](arg)[:len(of)] {
		if !arg.IsNull(i) {
			s.groups[of[i]].addPoint(x, x)
		}
	}
}

// addPairs takes y before x, as SQL's functions do.
func (s *momentSums) addPairs(arg *vector.Vector, of []int32) {
	for i, g := range of {
		if !arg.IsNull(i) {
			pair := arg.Bytes(i)
			y, x := littleEndian.Uint64(pair), littleEndian.Uint64(pair[8:])
			s.groups[g].addPoint(math.Float64frombits(x), math.Float64frombits(y))
		}
	}
}

func (s *momentSums) merge(arg *vector.Vector, of []int32) {
	for i, g := range of {
		if !arg.IsNull(i) {
			s.groups[g].add(momentsIn(arg.Bytes(i)))
		}
	}
}

func (s *momentSums) Result(out *vector.Vector, n int) error {
	s.results.Reset(types.Of(bytea))
	s.results.Reserve(n, n*momentsSize)
	for g, m := range grow(s.groups, n, moments{}) {
		s.results.AppendBytes(vector.Raw([]float64{m.n, m.x, m.y, m.xx, m.yy, m.xy}))
		if m.n == 0 {
			s.results.SetNull(g)
		}
	}
	out.Slice(&s.results, 0, n)
	s.groups = s.groups[:0]
	return nil
}

const momentsSize = 6 * 8

func (s *momentSums) Footprint() int64 {
	return int64(momentsSize*cap(s.groups)) + s.results.Footprint()
}
