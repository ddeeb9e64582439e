package function

import (
	"strings"

	"github.com/zarrowdb/zarrow/internal/regex"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// These are the parts from which the planner makes functions of other engines.
const (
	// TryCast converts to the type that the planner gives the call, or gives NULL.
	TryCast = "try cast"
	// RegexpExtract gives a group of the first match, or else the empty string.
	RegexpExtract = "regexp extract"
	// LastValue is the aggregate that keeps the last value that is not NULL.
	LastValue      = "last value"
	GreatestRecord = "greatest record"
	LeastRecord    = "least record"
)

func init() {
	define(TryCast, of(Any), Any, CannotFail, bindTryCast)
	define(RegexpExtract, of(text, text, int4), text, 0, matching(-1, "",
		func(r *row, re *regex.Regexp) (types.Value, error) {
			group := r.int(2)
			if group < 0 || group > int64(re.Groups()) {
				return invalid("the pattern has no group %d", group)
			}
			if match := re.First(r.str(0)); match != nil {
				return textOf(groupAt(r.str(0), match[2*group:]).Str)
			}
			return textOf("")
		}))
}

// bindTryCast converts a batch at once, and row by row only if that fails.
func bindTryCast(bound []Arg, result types.Type) Kernel {
	cast := castBinder(bound[0].Type, result, bound[0].Locale)(bound, result)
	isBadValue := func(err error) bool { return err != nil && strings.HasPrefix(string(sqlerr.From(err).Code), "22") }
	var one, converted vector.Vector
	return func(out *vector.Vector, args vectors, n int) error {
		if err := cast(&converted, args, n); !isBadValue(err) {
			out.Reset(result)
			if err == nil {
				out.Append(&converted)
			}
			return err
		}
		out.Reset(result)
		for i := range n {
			one.Pick(args[0], []int32{int32(i)})
			if err := cast(&converted, vectors{&one}, 1); err == nil {
				out.Append(&converted)
			} else if isBadValue(err) {
				out.AppendFrom(&types.Null)
			} else {
				return err
			}
		}
		return nil
	}
}
