// Package plan is the form of a query that the planner writes and workers run:
// expressions, operators, and the stages that they are cut into.
//
// A plan is never changed once built. Rewrites make new nodes, so subtrees may be shared.
package plan

import (
	"hash/maphash"
	"math/bits"
	"slices"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/meter"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
)

// ColID names a column throughout a query, wherever it stands in a row.
type ColID int32

// Op is a kind of expression.
type Op uint8

// The kinds of expression.
const (
	OpColumn Op = iota
	OpConst
	OpCall     // Func(Args...)
	OpCast     // Args[0] as Type
	OpAnd      // all Args, in order, with SQL's three values
	OpOr       // any of Args, likewise
	OpCase     // Args are condition, result, …, and last the result otherwise
	OpCoalesce // the first of Args that is not NULL
	OpIn       // Args[0] is among the rest, which are constants and not NULL
	OpTry      // Args[0], or true for all of a batch in which that fails
	OpLet      // Args[1], within which Args[0] is computed only once
	OpSubject  // Args[0] of the nearest OpLet around it
)

// Expr is a typed scalar expression.
type Expr struct {
	Op    Op
	Type  types.Type
	Col   ColID
	Value types.Value
	Func  string
	Args  []*Expr
	// Locale is the Name of the session's, in a call or cast that may depend on it.
	Locale string
	// coordinatorOnly is the overload of a call that only the coordinator can run.
	coordinatorOnly *function.Scalar
}

// CoordinatorOnly returns a copy of a call that means f, which is not in the function table.
func (e *Expr) CoordinatorOnly(f *function.Scalar) *Expr {
	call := *e
	call.coordinatorOnly = f
	return &call
}

// Column refers to a column.
func Column(id ColID, t types.Type) *Expr { return &Expr{Op: OpColumn, Type: t, Col: id} }

// Const is a constant.
func Const(t types.Type, v types.Value) *Expr { return &Expr{Op: OpConst, Type: t, Value: v} }

// Boolean is the type of a condition.
var Boolean = types.Of(types.Bool)

// The constant conditions.
var (
	True  = Const(Boolean, types.BoolValue(true))
	False = Const(Boolean, types.BoolValue(false))
)

// Predicate calls a boolean function with arguments that already have its parameters' types.
func Predicate(name string, args ...*Expr) *Expr {
	return &Expr{Op: OpCall, Type: Boolean, Func: name, Args: args}
}

// And joins conditions.
func And(conditions ...*Expr) *Expr { return connect(OpAnd, True, conditions) }

// Or joins alternatives.
func Or(conditions ...*Expr) *Expr { return connect(OpOr, False, conditions) }

func connect(op Op, empty *Expr, conditions []*Expr) *Expr {
	var flat []*Expr
	for _, c := range conditions {
		flat = append(flat, c.Split(op)...)
	}
	switch len(flat) {
	case 0:
		return empty
	case 1:
		return flat[0]
	default:
		return &Expr{Op: op, Type: Boolean, Args: flat}
	}
}

// Split returns e's arguments if it is an op, which is OpAnd or OpOr, and otherwise e alone.
func (e *Expr) Split(op Op) []*Expr {
	if e.Op == op {
		return slices.Clip(e.Args)
	}
	return []*Expr{e}
}

// IsCall reports whether e calls the named function.
func (e *Expr) IsCall(name string) bool { return e.Op == OpCall && e.Func == name }

// Equal reports whether two expressions are written alike.
func (e *Expr) Equal(o *Expr) bool {
	return e == o || (e.Op == o.Op && e.Type == o.Type && e.Col == o.Col && e.Value == o.Value && e.Func == o.Func &&
		slices.EqualFunc(e.Args, o.Args, (*Expr).Equal))
}

// Any reports whether test holds for e or anything within it.
func (e *Expr) Any(test func(*Expr) bool) bool {
	return test(e) || slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.Any(test) })
}

// MapArgs returns e with f applied to each argument.
func (e *Expr) MapArgs(f func(*Expr) *Expr) *Expr {
	mapped := e
	for i, arg := range e.Args {
		if changed := f(arg); changed != arg {
			if mapped == e {
				mapped = new(*e)
				mapped.Args = slices.Clone(e.Args)
			}
			mapped.Args[i] = changed
		}
	}
	return mapped
}

// Substitute returns e with columns replaced by expressions.
func (e *Expr) Substitute(with map[ColID]*Expr) *Expr {
	if e.Op == OpColumn && with[e.Col] != nil {
		return with[e.Col]
	}
	return e.MapArgs(func(arg *Expr) *Expr { return arg.Substitute(with) })
}

// WithoutLets returns e with each subject written out, unless that would make it large.
func (e *Expr) WithoutLets() *Expr {
	const largest = 1024
	if written := e.withSubject(nil); written.Size(largest) <= largest {
		return written
	}
	return e
}

func (e *Expr) withSubject(subject *Expr) *Expr {
	switch e.Op {
	case OpSubject:
		return subject
	case OpLet:
		return e.Args[1].withSubject(e.Args[0].withSubject(subject))
	default:
		return e.MapArgs(func(arg *Expr) *Expr { return arg.withSubject(subject) })
	}
}

// Uses returns the columns that the expressions read.
func Uses(exprs ...*Expr) ColSet {
	ids := make([]ColID, 0, 8)
	for _, e := range exprs {
		ids = e.appendUses(ids)
	}
	return SetOf(ids...)
}

func (e *Expr) appendUses(ids []ColID) []ColID {
	if e.Op == OpColumn {
		return append(ids, e.Col)
	}
	for _, arg := range e.Args {
		ids = arg.appendUses(ids)
	}
	return ids
}

// Size counts the nodes that e has when written out, but stops once they pass a limit.
func (e *Expr) Size(limit int) (nodes int) {
	e.Any(func(*Expr) bool {
		nodes++
		return nodes > limit
	})
	return nodes
}

var hashSeed = maphash.MakeSeed()

// Hash is the same for expressions that are Equal, within one process.
func (e *Expr) Hash() uint64 {
	type top struct {
		op    Op
		col   ColID
		value types.Value
		name  string
	}
	hash := maphash.Comparable(hashSeed, top{e.Op, e.Col, e.Value, e.Func})
	for _, arg := range e.Args {
		hash = 31*bits.RotateLeft64(hash, 7) + arg.Hash()
	}
	return hash
}

// Describe returns what a function may know of these arguments in advance.
func Describe(exprs []*Expr) []function.Arg {
	args := make([]function.Arg, len(exprs))
	for i, e := range exprs {
		args[i].Type = e.Type
		if e.Op == OpConst {
			args[i].Const = &e.Value
		}
	}
	return args
}

// Scalar returns the overload that a call means.
func (e *Expr) Scalar() *function.Scalar {
	if e.coordinatorOnly != nil {
		return e.coordinatorOnly
	}
	return function.FindScalar(e.Func, Describe(e.Args))
}

// Fold computes a call or a cast whose arguments are all constants. It gives up on one that is long or large,
// since only a task can be cancelled in the middle of a function and can reserve its result.
func (e *Expr) Fold() (types.Value, error) {
	const mostPolls, mostBytes = 256, 16 << 20
	polls := 0
	isTooLong := func() error {
		polls++
		if polls > mostPolls {
			return errTooCostly
		}
		return nil
	}
	isTooLarge := func(bytes int64) error {
		if bytes > mostBytes {
			return errTooCostly
		}
		return nil
	}
	return e.Bind(meter.New(isTooLong, isTooLarge).Account(0)).Fold(Describe(e.Args))
}

var errTooCostly = sqlerr.New(sqlerr.ProgramLimitExceeded, "a constant is too costly to compute while planning")

// Bind prepares a call or a cast, whose work counts against account.
func (e *Expr) Bind(account *meter.Account) function.Call {
	locale := types.LocaleNamed(e.Locale)
	if e.Op == OpCast {
		call, _ := function.Cast(e.Args[0].Type, e.Type, locale)
		return call
	}
	args := Describe(e.Args)
	for i := range args {
		args[i].Locale, args[i].Account = locale, account
	}
	return e.Scalar().Bind(args, e.Type)
}

// IsVolatile reports whether e may give another result each time.
func (e *Expr) IsVolatile() bool {
	return e.Any(func(e *Expr) bool { return e.Op == OpCall && e.Scalar().Has(function.Volatile) })
}

// MayFail reports whether e can raise an error on some row.
func (e *Expr) MayFail() bool {
	return e.Op != OpTry && (e.CanFailItself() || slices.ContainsFunc(e.Args, (*Expr).MayFail))
}

// CanFailItself is MayFail without regard to the arguments.
func (e *Expr) CanFailItself() bool {
	return (e.Op == OpCall && !e.Scalar().IsTotal(Describe(e.Args))) ||
		(e.Op == OpCast && !function.CastIsTotal(e.Args[0].Type, e.Type))
}

// Comparison reads e as a comparison of a column with a constant that is not NULL.
func (e *Expr) Comparison() (column *Expr, outcome function.Outcome, value types.Value, ok bool) {
	if e.Op != OpCall {
		return nil, 0, types.Null, false
	}
	outcome, ok = function.Comparisons[e.Func]
	if !ok {
		return nil, 0, types.Null, false
	}
	column, constant := e.Args[0], e.Args[1]
	if column.Op == OpConst {
		column, constant, outcome = constant, column, outcome.Mirror()
	}
	return column, outcome, constant.Value, column.Op == OpColumn && constant.Op == OpConst && !constant.Value.Null
}
