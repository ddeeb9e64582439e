package ast

import "github.com/zarrowdb/zarrow/internal/sqlerr"

// Table is an entry of a FROM clause: one of the types in this file.
type Table interface{ table() }

// Alias renames a table and its leading columns.
type Alias struct {
	Name    string
	Columns []string
}

// Named is a table or CTE.
type Named struct {
	Schema, Name string
	Alias        Alias
	Pos          sqlerr.Pos
	// AsOf, if it is set, is a version or a timestamp.
	AsOf *NamedArg
}

// Derived is a subquery in FROM.
type Derived struct {
	Query   *Select
	Lateral bool
	Alias   Alias
}

// TableFunction is functions in FROM, whose rows are taken side by side.
type TableFunction struct {
	Calls      []Expr
	Ordinality bool
	// Columns defines those of a function that gives records.
	Columns []ColumnDef
	Alias   Alias
}

// Sample keeps about a percentage of a table's rows.
type Sample struct {
	Table   Table
	Percent Expr
}

// JoinKind is a kind of JOIN. A cross join is an inner one with no condition.
type JoinKind uint8

// The kinds of JOIN.
const (
	InnerJoin JoinKind = iota
	LeftJoin
	RightJoin
	FullJoin
)

// Join is an explicit join.
type Join struct {
	Kind        JoinKind
	Left, Right Table
	On          Expr
	Using       []string
	Natural     bool
	// AsOf keeps only the partner that is nearest by the one inequality in On.
	AsOf bool
	// UsingAlias is a name for the merged columns.
	UsingAlias string
	Alias      Alias
}

// Pivot is PIVOT, which makes a column of each entry of In, or UNPIVOT, which makes a row of each.
type Pivot struct {
	At
	Table Table
	// Values holds a PIVOT's aggregates, or the one column that takes an UNPIVOT's values.
	Values []Target
	For    Expr
	In     []Target
	// IsInverse marks UNPIVOT, which leaves out the rows of NULLs unless KeepsNulls is set.
	IsInverse, KeepsNulls bool
	Alias                 Alias
}

// Summary has a row of statistics for each column of a table.
type Summary struct{ Table Table }

func (*Pivot) table()         {}
func (*Summary) table()       {}
func (*Named) table()         {}
func (*Derived) table()       {}
func (*TableFunction) table() {}
func (*Join) table()          {}
func (*Sample) table()        {}
