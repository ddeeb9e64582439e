package function

import (
	"math"
	"math/big"
	"strconv"

	"github.com/zarrowdb/zarrow/internal/types"
)

// LowerEdge and UpperEdge enclose a range, a network or a single value between two floats, so that a join can look for
// the ones that meet as it does for intervals. An empty range is part of every other, and so has the widest edges.
const (
	LowerEdge = "lower edge"
	UpperEdge = "upper edge"
)

func init() {
	defined := map[types.Kind]bool{}
	for _, k := range types.RangeKinds {
		bound := k.BoundType()
		defineEdge(LowerEdge, k, func(r *row) float64 { return edgeOf(bound, r.rangeAt(0).Lower.Value, math.Inf(-1)) })
		// NaN is the greatest float.
		defineEdge(UpperEdge, k, func(r *row) float64 { return edgeOf(bound, r.rangeAt(0).Upper.Value, math.NaN()) })
		for _, name := range []string{LowerEdge, UpperEdge} {
			if !defined[bound.Kind] {
				defineEdge(name, bound.Kind, func(r *row) float64 { return edgeOf(bound, r.boundAt(0), 0) })
			}
		}
		defined[bound.Kind] = true
	}
	nearest := func(n *big.Int) float64 {
		f, _ := n.Float64() // Rounding keeps the order.
		return f
	}
	defineEdge(LowerEdge, inet, func(r *row) float64 { return nearest(addressOf(r.network(0).Masked())) })
	defineEdge(UpperEdge, inet, func(r *row) float64 {
		network := r.network(0)
		return nearest(new(big.Int).Or(addressOf(network), ones(network.Addr().BitLen()-network.Bits())))
	})
}

func defineEdge(name string, k types.Kind, edge func(*row) float64) {
	define(name, of(k), f8, CannotFail|takesInfinity, strict(func(r *row) (types.Value, error) {
		return floatOf(edge(r))
	}))
}

func edgeOf(t types.Type, bound types.Value, unbounded float64) float64 {
	switch {
	case bound.Null:
		return unbounded
	case t.Kind == types.Numeric:
		f, _ := strconv.ParseFloat(bound.Number(t).String(), 64) // One that is too large gives an infinity.
		return f
	default:
		return float64(bound.Int())
	}
}
