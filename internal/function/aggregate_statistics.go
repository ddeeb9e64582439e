package function

import (
	"math"
	"strings"

	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

func init() {
	define("pair of floats", of(f8, f8), bytea, CannotFail,
		appending(func(dst []byte, args vectors, i int) ([]byte, error) {
			return littleEndian.AppendUint64(
				littleEndian.AppendUint64(dst, vector.Values[uint64](args[0])[i]), vector.Values[uint64](args[1])[i],
			), nil
		}))
	defineStates("float moments", f8, func(state []byte, arg *vector.Vector, i int) []byte {
		x := vector.Values[float64](arg)[i]
		return addPoint(state, x, x)
	}, mergeMoments)
	defineStates("paired moments", bytea, func(state []byte, arg *vector.Vector, i int) []byte {
		pair := arg.Bytes(i)
		return addPoint(
			state, math.Float64frombits(littleEndian.Uint64(pair[8:])), math.Float64frombits(littleEndian.Uint64(pair)),
		)
	}, mergeMoments)

	for _, name := range strings.Fields("variance var_samp var_pop stddev stddev_samp stddev_pop") {
		spent, root := int64(vector.Bit(!strings.HasSuffix(name, "pop"))), strings.HasPrefix(name, "stddev")
		defineRecipe(name, of(f8), f8, Recipe{Inner: "float moments", Finish: "float " + name})
		define("float "+name, of(bytea), f8, CannotFail, ofMoments(func(m moments) (float64, bool) {
			variance := m.xx / (m.n - float64(spent))
			if root {
				variance = math.Sqrt(variance)
			}
			return variance, m.n > float64(spent)
		}))
		defineExactly(name, spent, root)
	}
	for name, f := range map[string]func(m moments) (float64, bool){
		"covar_pop":  func(m moments) (float64, bool) { return m.xy / m.n, true },
		"covar_samp": func(m moments) (float64, bool) { return m.xy / (m.n - 1), m.n > 1 },
		"corr": func(m moments) (float64, bool) {
			return m.xy / math.Sqrt(m.xx*m.yy), m.xx != 0 && m.yy != 0
		},
		"regr_avgx":      func(m moments) (float64, bool) { return m.x / m.n, true },
		"regr_avgy":      func(m moments) (float64, bool) { return m.y / m.n, true },
		"regr_sxx":       func(m moments) (float64, bool) { return m.xx, true },
		"regr_syy":       func(m moments) (float64, bool) { return m.yy, true },
		"regr_sxy":       func(m moments) (float64, bool) { return m.xy, true },
		"regr_slope":     func(m moments) (float64, bool) { return m.xy / m.xx, m.xx != 0 },
		"regr_intercept": func(m moments) (float64, bool) { return (m.y - m.x*m.xy/m.xx) / m.n, m.xx != 0 },
		"regr_r2": func(m moments) (float64, bool) {
			if m.yy == 0 {
				return 1, m.xx != 0
			}
			return m.xy * m.xy / (m.xx * m.yy), m.xx != 0
		},
	} {
		defineRecipe(name, of(f8, f8), f8, Recipe{
			Pack: "pair of floats", Inner: "paired moments", Finish: "finish " + name,
		})
		define("finish "+name, of(bytea), f8, CannotFail, ofMoments(f))
	}
	defineRecipe("regr_count", of(f8, f8), bigint, Recipe{Pack: "pair of floats", Inner: Count})
}

// moments is a count, two sums, and the sums of products of deviations from the means, which lose fewer digits than
// sums of squares.
type moments struct{ n, x, y, xx, yy, xy float64 }

// addPoint is addMoments for one point, in place. Its deviations are NaN if a value is not finite.
func addPoint(state []byte, x, y float64) []byte {
	if len(state) == 0 {
		return addMoments(state, moments{1, x, y, x - x, y - y, (x - x) * (y - y)})
	}
	m := (*[6]float64)(vector.View[float64](state))
	n := m[0]
	dx, dy, weight := x*n-m[1]+(x-x), y*n-m[2]+(y-y), 1/((n+1)*n)
	m[0], m[1], m[2] = n+1, m[1]+x, m[2]+y
	m[3], m[4], m[5] = m[3]+dx*dx*weight, m[4]+dy*dy*weight, m[5]+dx*dy*weight
	return state
}

// floatsIn copies, since the bytes may lie at any address.
func floatsIn(raw []byte) (floats [6]float64) {
	copy(vector.Raw(floats[:]), raw)
	return floats
}

func momentsIn(state []byte) moments {
	f := floatsIn(state)
	return moments{f[0], f[1], f[2], f[3], f[4], f[5]}
}

func addMoments(state []byte, b moments) []byte {
	if a := momentsIn(state); a.n > 0 {
		n := a.n + b.n
		dx, dy, weight := b.x*a.n-a.x*b.n, b.y*a.n-a.y*b.n, 1/(n*a.n*b.n)
		b = moments{
			n, a.x + b.x, a.y + b.y, a.xx + b.xx + dx*dx*weight, a.yy + b.yy + dy*dy*weight, a.xy + b.xy + dx*dy*weight,
		}
	}
	return append(state[:0], vector.Raw([]float64{b.n, b.x, b.y, b.xx, b.yy, b.xy})...)
}

func mergeMoments(state, other []byte) []byte { return addMoments(state, momentsIn(other)) }

func ofMoments(f func(m moments) (float64, bool)) binder {
	return strict(func(r *row) (types.Value, error) {
		if x, defined := f(momentsIn([]byte(r.str(0)))); defined {
			return floatOf(x)
		}
		return types.Null, nil
	})
}
