package function

import (
	"math"
	"slices"

	"github.com/zarrowdb/zarrow/internal/meter"
	"github.com/zarrowdb/zarrow/internal/regex"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// row is the arguments of one call, for the functions whose own work outweighs handling values one by one.
// Its strings are good only during the call.
type row struct {
	values  []types.Value
	args    []Arg
	result  types.Type
	locale  types.Locale
	account *meter.Account
	// regexps keeps what the kernel has compiled from one row to the next.
	regexps map[[2]string]*regex.Regexp
	// lastRegexp is the latest of them to be compiled, which spares a constant pattern the look-up.
	lastRegexp  *regex.Regexp
	lastPattern [2]string
	// buffer serves a function for building its result, which is copied before the next call.
	buffer []byte
	// sorted holds the elements, but for NULL, of the array that was last searched.
	sorted     []types.Value
	sortedFrom string
}

type rowFunc = func(r *row) (types.Value, error)

func (r *row) str(i int) string     { return r.values[i].Str }
func (r *row) int(i int) int64      { return int64(r.values[i].Bits.Lo) }
func (r *row) float(i int) float64  { return math.Float64frombits(r.values[i].Bits.Lo) }
func (r *row) typ(i int) types.Type { return r.args[i].Type }
func (r *row) has(i int) bool       { return i < len(r.values) }

// text returns any argument in its text form.
func (r *row) text(i int) string { return r.locale.Text(r.typ(i), r.values[i]) }

// strict makes a kernel of a function that is not called where an argument is NULL.
func strict(f rowFunc) binder { return valuewise(f, false) }

// lenient makes a kernel of a function that SeesNulls.
func lenient(f rowFunc) binder { return valuewise(f, true) }

//go:noinline
func valuewise(f rowFunc, seesNulls bool) binder {
	return func(bound []Arg, result types.Type) Kernel {
		r := &row{values: make([]types.Value, len(bound)), args: bound, result: result, account: accountOf(bound)}
		cost := meter.CostlyRow + constantBytes(bound)
		if len(bound) > 0 {
			r.locale = bound[0].Locale
		}
		return func(out *vector.Vector, args vectors, n int) error {
			out.Reset(result)
			for i := range n {
				hasNull := false
				for a, arg := range args {
					arg.Load(&r.values[a], i)
					hasNull = hasNull || r.values[a].Null
				}
				if hasNull && !seesNulls {
					out.AppendFrom(&types.Null)
					continue
				}
				r.account.Work(cost)
				v, err := f(r)
				if bytes := len(out.Data) + len(v.Str); err == nil && bytes > smallText {
					err = makeRoom(r.account, bytes, n)
				}
				if err != nil {
					return err
				}
				out.AppendFrom(&v)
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

func failure(code sqlerr.Code, format string, args ...any) (types.Value, error) {
	return types.Null, sqlerr.New(code, format, args...)
}

func arrayOf(t types.Type, elements []types.Value) (types.Value, error) {
	return types.ArrayValue(t, elements), nil
}

var textType = types.Of(text)

func textsOf(all []string) (types.Value, error) {
	var array []byte
	for _, s := range all {
		array = types.AppendElement(array, textType, types.TextValue(s))
	}
	return textOf(vector.String(array))
}

// elements returns the elements of an argument that is an array.
func (r *row) elements(i int) []types.Value {
	return slices.Collect(types.Elements(r.typ(i).Element(), r.values[i]))
}

// strOr and intOr return an optional argument.
func (r *row) strOr(i int, absent string) string {
	if r.has(i) {
		return r.str(i)
	}
	return absent
}

func (r *row) intOr(i int, absent int64) int64 {
	if r.has(i) {
		return r.int(i)
	}
	return absent
}

func mapText(f func(string) string) binder {
	return strict(func(r *row) (types.Value, error) { return textOf(f(r.str(0))) })
}
