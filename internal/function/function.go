// Package function is the table of SQL functions, operators, casts and aggregates.
// Each entry keeps its signature, which the planner reads, beside its kernel, which workers run.
package function

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/meter"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// Arg is what is known of an argument before any row is read.
type Arg struct {
	Type   types.Type
	Const  *types.Value // set if the argument is a constant
	Locale types.Locale // the session's
	// Account counts the call's work and memory. It is nil until the call is bound.
	Account *meter.Account
}

// accountOf returns the account of a call with these arguments, or nil.
func accountOf(args []Arg) *meter.Account {
	if len(args) == 0 {
		return nil
	}
	return args[0].Account
}

// Kernel resets out to the function's results for n rows. It belongs to one goroutine.
//
// Unless its function SeesNulls, a kernel ignores NULLs: it computes on whatever lies under them, and Call mends the
// rest.
type Kernel func(out *vector.Vector, args []*vector.Vector, n int) error

// binder makes a kernel for the given arguments and result type.
type binder func(args []Arg, result types.Type) Kernel

// Trait is a set of facts about a function.
type Trait uint16

// The traits.
const (
	CannotFail Trait = 1 << iota // never fails, so it may be run early and on any rows
	Volatile                     // may give another result each time
	SeesNulls                    // does not simply give NULL when an argument is NULL
	Aligned                      // wants its numeric arguments at one scale
	// Is Aligned, but shows the scale of its first argument, which must therefore not change.
	ScaleOfFirst
	Variadic // repeats its last parameter
	AnyWidth // takes any integer where it names bigint, with no cast
	// Gives rows. Its kernel returns each call's as an array, of the type that Result gives.
	Set
	// Fails only for some constant argument, such as a pattern, and then for any row.
	cannotFailIfConstant
	preferred     // wins over an overload that is as near
	takesInfinity // has a kernel that may see infinite dates and timestamps
	brief         // may read a string of any length without copying it
	takesChildren // has a kernel that may see nested vectors
)

// Signature is a name, and the kinds that go in and come out.
type Signature struct {
	Name    string
	Params  []types.Kind
	Returns types.Kind
	Traits  Trait
	// result refines Returns for numerics, whose precision follows their arguments'.
	result typer
}

type typer func(args []Arg) (types.Type, error)

// Has reports whether the function has a trait.
func (s *Signature) Has(t Trait) bool { return s.Traits&t != 0 }

// Param returns the kind of argument i.
func (s *Signature) Param(i int) types.Kind { return s.Params[min(i, len(s.Params)-1)] }

// Result returns the type of a call whose arguments have been cast to the parameters.
func (s *Signature) Result(args []Arg) (types.Type, error) {
	switch element, _ := s.ElementType(args); {
	case s.result != nil:
		return s.result(args)
	case s.Returns == Element:
		return element, nil
	case s.Returns == Array:
		return element.Array(), nil
	default:
		return types.Of(s.Returns), nil
	}
}

func (s *Signature) signature() *Signature { return s }

// IsTotal reports whether no row can make a call fail that another would let succeed.
func (s *Signature) IsTotal(args []Arg) bool {
	return s.Has(CannotFail) ||
		(s.Has(cannotFailIfConstant) &&
			slices.ContainsFunc(args, func(a Arg) bool { return a.Const != nil && a.Type.Kind == text }) &&
			(args[0].Const == nil || args[1].Type.Kind != text))
}

// Scalar is one overload of a function or operator.
type Scalar struct {
	Signature
	bind binder
}

var scalars = map[string][]*Scalar{}

func define(name string, params []types.Kind, returns types.Kind, traits Trait, bind binder) *Scalar {
	if slices.ContainsFunc(params, types.Kind.IsInstant) && Comparisons[name] == 0 && name != NotDistinct &&
		traits&takesInfinity == 0 {
		bind = orInfinite(ruleFor(name, params), bind)
	}
	f := &Scalar{Signature: Signature{Name: name, Params: params, Returns: returns, Traits: traits}, bind: bind}
	scalars[name] = append(scalars[name], f)
	return f
}

// Parameters holds the names of a function's, and the literal that stands for one that a call skips.
type Parameters struct {
	Names   []string
	Skipped string
}

// ArgumentNames holds the functions whose calls may name their arguments.
var ArgumentNames = map[string]Parameters{}

// alias gives the overloads defined so far more names.
func alias(name string, others ...string) {
	for _, other := range others {
		scalars[other] = slices.Clone(scalars[name])
	}
}

// also gives one overload another name.
func (f *Scalar) also(name string) { scalars[name] = append(scalars[name], f) }

// optional lets a call leave out the last n arguments.
func (f *Scalar) optional(n int) {
	for ; n > 0; n-- {
		shorter := *f
		shorter.Params, shorter.Traits = f.Params[:len(f.Params)-n], f.Traits&^Variadic
		scalars[f.Name] = append(scalars[f.Name], &shorter)
	}
}

func of(kinds ...types.Kind) []types.Kind { return kinds }

// Short names for the kinds that most signatures have.
const (
	boolean  = types.Bool
	int4     = types.Int4
	bigint   = types.Int8
	num      = types.Numeric
	f8       = types.Float8
	text     = types.Text
	bytea    = types.Bytea
	date     = types.Date
	interval = types.Interval
)

var texts = text.Array()

// Call is a kernel with the rules for NULL around it. It belongs to one goroutine.
type Call struct {
	kernel    Kernel
	seesNulls bool
	// copies says that the kernel may need as much memory as its arguments have, though they may lie in a mapped file.
	copies bool
}

// Bind prepares a call.
func (f *Scalar) Bind(args []Arg, result types.Type) Call {
	return Call{kernel: f.bind(args, result), seesNulls: f.Has(SeesNulls), copies: result.Layout() == types.Bytes &&
		result.Kind != num && !f.Has(brief)}
}

// TakesChildren reports whether arguments may be nested vectors. Otherwise they must be flat.
func (f *Scalar) TakesChildren() bool { return f.Has(takesChildren) }

// Copies reports whether the call may need as much memory as its arguments have.
func (c Call) Copies() bool { return c.copies }

// Run resets out to the results for n rows.
func (c Call) Run(out *vector.Vector, args []*vector.Vector, n int) error {
	if c.copies && slices.ContainsFunc(args, hasOverlongText) {
		return textTooLong()
	}
	err := c.kernel(out, args, n)
	if c.seesNulls || !slices.ContainsFunc(args, func(v *vector.Vector) bool { return v.Valid != nil }) {
		return err
	}
	if err != nil { // perhaps caused by what lay under a NULL
		return c.runOnValues(out, args, n)
	}
	for _, arg := range args {
		out.AddNulls(arg)
	}
	return nil
}

// runOnValues runs the kernel only on the rows in which no argument is NULL.
func (c Call) runOnValues(out *vector.Vector, args []*vector.Vector, n int) error {
	var rows []int32
	for i := range n {
		if !slices.ContainsFunc(args, func(v *vector.Vector) bool { return v.IsNull(i) }) {
			rows = append(rows, int32(i))
		}
	}
	values, results := vector.Blank(len(args)), new(vector.Vector)
	values.Pick(&vector.Batch{Cols: args}, rows)
	if err := c.kernel(results, values.Cols, len(rows)); err != nil {
		return err
	}
	results.AppendValue(types.Null)
	indexes := slices.Repeat([]int32{int32(len(rows))}, n)
	for i, row := range rows {
		indexes[row] = int32(i)
	}
	out.Pick(results, indexes)
	return nil
}

// Fold computes a call whose arguments are all constants.
func (c Call) Fold(args []Arg) (_ types.Value, err error) {
	defer sqlerr.Recover(&err)
	vectors := make([]*vector.Vector, len(args))
	for i, arg := range args {
		vectors[i] = vector.New(arg.Type)
		vectors[i].AppendValue(*arg.Const)
	}
	var out vector.Vector
	if err := c.Run(&out, vectors, 1); err != nil {
		return types.Null, err
	}
	return out.Value(0), nil
}
