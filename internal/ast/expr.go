package ast

import "github.com/zarrowdb/zarrow/internal/sqlerr"

// Expr is an expression: one of the types in this file.
type Expr interface{ Pos() sqlerr.Pos }

// At is where an expression stands in the text.
type At sqlerr.Pos

// Pos implements Expr.
func (a At) Pos() sqlerr.Pos { return sqlerr.Pos(a) }

// Column names a column, or with Star all columns.
type Column struct {
	At
	Table, Name string
	Star        bool
	// AnyCase matches names in any letter case, as MySQL does.
	AnyCase bool
}

// LiteralKind is how a literal is written.
type LiteralKind uint8

// The kinds of literal.
const (
	Null LiteralKind = iota
	Boolean
	Number
	String
	// Bits starts with b or x, for its base.
	Bits
)

// Literal is a constant, still as text.
type Literal struct {
	At
	Kind LiteralKind
	Text string
}

// Param is $1, $2 and so on.
type Param struct {
	At
	Number int
}

// Operators that are words in SQL, or that PostgreSQL does not have.
const (
	And         = "and" // of any number of arguments, as is Or
	Or          = "or"
	Not         = "not"
	IsNull      = "is null"
	NotNull     = "is not null" // which for a row is not the opposite
	NotDistinct = "is not distinct from"
	// RoundInterval keeps so many fractional digits of an interval's seconds.
	RoundInterval = "round interval"
	// ExactDivide is MySQL's /, which keeps the fraction of a quotient of integers.
	ExactDivide = "exact /"
)

// Operator applies an operator, named as in PostgreSQL or by a constant above.
type Operator struct {
	At
	Name string
	Args []Expr
	// IsBetween marks an AND of two comparisons whose left operand is the same.
	IsBetween bool
}

// Apply makes an Operator.
func Apply(at At, name string, args ...Expr) Expr { return &Operator{At: at, Name: name, Args: args} }

// NegateIf wraps e in NOT if negated.
func NegateIf(negated bool, e Expr) Expr {
	if negated {
		return Apply(At(e.Pos()), Not, e)
	}
	return e
}

// Between spells out e BETWEEN low AND high.
func Between(at At, e, low, high Expr) Expr {
	both := &Operator{At: at, Name: And, Args: []Expr{Apply(at, ">=", e, low), Apply(at, "<=", e, high)}}
	switch e.(type) {
	case *Row, *Literal, *Param: // Each comparison may give these another type.
	default:
		both.IsBetween = true
	}
	return both
}

// IsTruth spells out e IS TRUE, or e IS FALSE.
func IsTruth(at At, e Expr, truth bool) Expr {
	yes, no := &Literal{at, Boolean, "true"}, &Literal{at, Boolean, "false"}
	return &Case{At: at, Whens: []When{{NegateIf(!truth, e), yes}}, Else: no, Implied: true}
}

// Call is a function or aggregate.
type Call struct {
	At
	Name     string
	Args     []Expr
	Star     bool
	Distinct bool
	Filter   Expr
	// OrderBy orders an aggregate's rows. With WithinGroup it stands after the call.
	OrderBy     []Order
	WithinGroup bool
	Over        *Window
	// Variadic is set if the last argument is an array marked VARIADIC.
	Variadic bool
	// IgnoreNulls makes a window function pass over them.
	IgnoreNulls bool
}

// Window is a window's definition. Base names one that it adds to.
type Window struct {
	At
	Name, Base string
	Partition  []Expr
	Order      []Order
	// Frame is nil if the window has the default frame.
	Frame *Frame
}

// Frame is a window's frame. Unit is "rows", "range" or "groups", and Exclude is empty, "current row", "group" or
// "ties".
type Frame struct {
	Unit, Exclude string
	Start, End    Edge
}

// Edge is an end of a frame. With no Offset it is the current row, unless it is Unbounded.
type Edge struct {
	Offset               Expr
	Preceding, Unbounded bool
}

// Function makes a Call.
func Function(at At, name string, args ...Expr) *Call { return &Call{At: at, Name: name, Args: args} }

// Array is an array constructor.
type Array struct {
	At
	Elements []Expr
}

// Subscript takes element From of an array or a member of a jsonb, or with Slice a part of an array, whose bounds may
// be nil.
type Subscript struct {
	At
	Expr, From, To Expr
	Slice          bool
	// Follows is set if Expr is the subscript before this one, with no parenthesis between.
	Follows bool
}

// FieldOf selects a field of a row, or with no name all of them.
type FieldOf struct {
	At
	Row  Expr
	Name string
}

// Quantified compares Left with any, or all, of an array's elements.
type Quantified struct {
	At
	Operator    string
	Left, Array Expr
	All         bool
}

// GroupingSets is an entry of GROUP BY. Each of its items is an expression, a Row of them, or another GroupingSets.
type GroupingSets struct {
	At
	Rollup, Cube bool
	Items        []Expr
}

// Cast converts to a type, named as in PostgreSQL's catalog.
type Cast struct {
	At
	Expr      Expr
	Type      string
	Modifiers []int
	// Try gives NULL for a value that does not convert.
	Try bool
}

// Case is CASE, with or without an operand.
type Case struct {
	At
	Operand Expr
	Whens   []When
	Else    Expr
	// Implied marks one that stands for other syntax, and so lends a result column no name.
	Implied bool
}

// When is a branch of a Case.
type When struct{ Cond, Result Expr }

// In tests against a list.
type In struct {
	At
	Expr Expr
	List []Expr
}

// Row is a row constructor.
type Row struct {
	At
	Fields []Expr
}

// SubqueryKind is what an expression asks of its subquery.
type SubqueryKind uint8

// The kinds of subquery.
const (
	Scalar SubqueryKind = iota
	Exists
	Any // IN is = ANY
	All
	ArrayOf
)

// Subquery is a query within an expression. Any and All compare Left with its rows by Operator.
type Subquery struct {
	At
	Kind     SubqueryKind
	Left     Expr
	Operator string
	Query    *Select
}

// NamedArg is an argument written as name => value.
type NamedArg struct {
	At
	Name  string
	Value Expr
}
