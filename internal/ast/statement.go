// Package ast is the syntax tree that both grammars are lowered to. Names in it are already folded to their case.
package ast

import "github.com/zarrowdb/zarrow/internal/sqlerr"

// MaxDepth is how deeply expressions, joins and subqueries may nest. Flat lists do not count.
const MaxDepth = 1000

// ErrTooDeep refuses a statement past MaxDepth.
var ErrTooDeep = sqlerr.New(sqlerr.StatementTooComplex, "statement is nested more than %d levels deep", MaxDepth).
	WithHint("Each operator in a chain such as a + b + c is a level.")

// Source is a statement and its text, which holds no password.
type Source struct {
	Statement Statement
	SQL       string
}

// Statement is one of the types in this file.
type Statement interface{ statement() }

// Select is a query. One of Set, Values and Targets gives its columns.
type Select struct {
	With          []CTE
	Distinct      bool
	DistinctOn    []Expr
	Targets       []Target
	Values        [][]Expr
	From          []Table
	Where         Expr
	GroupBy       []Expr
	Having        Expr
	OrderBy       []Order
	Limit, Offset Expr
	WithTies      bool
	Set           *SetOperation
	Windows       []*Window
	// DistinctSets drops repeated grouping sets.
	DistinctSets bool
	// GroupByAll groups by the targets that have no aggregate.
	GroupByAll bool
	// Qualify filters rows after the window functions.
	Qualify Expr
}

// SetOperation is "UNION", "INTERSECT" or "EXCEPT".
type SetOperation struct {
	Name        string
	All         bool
	Left, Right *Select
	// ByName matches the sides' columns by name. One that a side lacks is NULL there.
	ByName bool
}

// CTE is an entry of a WITH clause.
type CTE struct {
	Alias
	Query *Select
	// Inline is set by NOT MATERIALIZED.
	Inline bool
	// Recursive lets it read itself and the others of its clause.
	Recursive bool
	Pos       sqlerr.Pos
}

// Target is an entry of a select list.
type Target struct {
	Expr  Expr
	Alias string
	// Edits changes what a star stands for.
	Edits []StarEdit
}

// StarEdit gives one of a star's columns another value, or with none leaves it out.
type StarEdit struct {
	Column *Column
	Value  Expr
}

// Order is an entry of an ORDER BY clause.
type Order struct {
	Expr       Expr
	Desc       bool
	NullsFirst bool
}

// Explain shows the plan of a query or of a Write that has one, and with Analyze runs it too.
type Explain struct {
	Statement     Statement
	Analyze, JSON bool
}

// Set changes a setting, or with Reset restores it. Resetting the empty name restores all.
// ToDefault marks a Reset that was written as SET.
type Set struct {
	Name, Value             string
	Reset, ToDefault, Local bool
}

// Show reads a setting, or all of them.
type Show struct{ Name string }

// Transaction is a statement that starts or ends one, named by its command tag.
type Transaction string

// The transaction statements.
const (
	Begin    Transaction = "BEGIN"
	Commit   Transaction = "COMMIT"
	Rollback Transaction = "ROLLBACK"
)

// SetModes sets a transaction's modes, which are settings. With Begin it starts one first.
type SetModes struct {
	Begin bool
	Modes []*Set
}

func (*Select) statement()     {}
func (*Explain) statement()    {}
func (*Set) statement()        {}
func (*SetModes) statement()   {}
func (*Show) statement()       {}
func (Transaction) statement() {}
