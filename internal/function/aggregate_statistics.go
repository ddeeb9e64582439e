package function

import (
	"math"
	"strings"

	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

func init() {
	define("pair of floats", of(f8, f8), bytea, CannotFail, bindPairs)
	defineMoments("float moments", f8, (*momentSums).addFloats)
	defineMoments("paired moments", bytea, (*momentSums).addPairs)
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

func ofMoments(f func(m moments) (float64, bool)) binder {
	return strict(func(r *row) (types.Value, error) {
		if x, defined := f(momentsIn([]byte(r.str(0)))); defined {
			return floatOf(x)
		}
		return types.Null, nil
	})
}
