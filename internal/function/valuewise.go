package function

import (
	"regexp"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// row is the arguments of one call, for the functions whose own work outweighs handling values one by one.
// Its strings are good only during the call.
type row struct {
	values []types.Value
	args   []Arg
	result types.Type
	zone   types.Zone
	// memo is the kernel's own, to keep what it has compiled from one row to the next.
	memo map[string]*regexp.Regexp
}

type rowFunc = func(r *row) (types.Value, error)

func (r *row) str(i int) string     { return r.values[i].Str }
func (r *row) int(i int) int64      { return r.values[i].Int() }
func (r *row) float(i int) float64  { return r.values[i].Float() }
func (r *row) typ(i int) types.Type { return r.args[i].Type }
func (r *row) has(i int) bool       { return i < len(r.values) }

// text returns any argument in its text form.
func (r *row) text(i int) string { return r.zone.Text(r.typ(i), r.values[i]) }

// strict makes a kernel of a function that is not called where an argument is NULL.
func strict(f rowFunc) binder {
	return lenient(func(r *row) (types.Value, error) {
		for i := range r.values {
			if r.values[i].Null {
				return types.Null, nil
			}
		}
		return f(r)
	})
}

// lenient makes a kernel of a function that SeesNulls.
func lenient(f rowFunc) binder {
	return func(bound []Arg, result types.Type) Kernel {
		r := &row{values: make([]types.Value, len(bound)), args: bound, result: result}
		if len(bound) > 0 {
			r.zone = bound[0].Zone
		}
		return func(out *vector.Vector, args vectors, n int) error {
			out.Reset(result)
			for i := range n {
				for a, arg := range args {
					r.values[a] = arg.Peek(i)
				}
				v, err := f(r)
				if err != nil {
					return err
				}
				if out.AppendValue(v); len(out.Data) > maxBatchText {
					return errTextTooLong
				}
			}
			return nil
		}
	}
}

// These return a function's result.

func textOf(s string) (types.Value, error)   { return types.TextValue(s), nil }
func boolOf(b bool) (types.Value, error)     { return types.BoolValue(b), nil }
func floatOf(f float64) (types.Value, error) { return types.FloatValue(f), nil }

func intOf[N int | int64](n N) (types.Value, error) { return types.IntValue(int64(n)), nil }

func invalid(format string, args ...any) (types.Value, error) {
	return types.Null, sqlerr.New(sqlerr.InvalidParameterValue, format, args...)
}
