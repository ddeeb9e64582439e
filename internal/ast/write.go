package ast

import "strings"

// This file holds the statements that change a table, the catalog or a file.

// Write is such a statement.
type Write interface {
	Statement
	// Command returns its name, as in its command tag.
	Command() string
}

// Name names an object, or with only Schema a schema. If a function's parameters are stated, their types follow
// its name, after a zero byte and with one after each.
// A temporary one is created in the schema pg_temp.
type Name struct{ Schema, Name string }

// TypeName is a type, named as in PostgreSQL's catalog, and with [] after it for an array.
type TypeName struct {
	Name      string
	Modifiers []int
}

// ColumnDef defines a column. Default is an expression in PostgreSQL's dialect, or empty.
type ColumnDef struct {
	Name    string
	Type    TypeName
	NotNull bool
	Default string
	// Identity is "always" or "by default" for an identity column, whose Sequence has some options.
	Identity    string
	Sequence    SequenceOptions
	Constraints []Constraint
}

// CreateSchema is CREATE SCHEMA.
type CreateSchema struct {
	Name        string
	IfNotExists bool
}

// CreateTable has either Columns, or a Query whose leading columns Names renames.
type CreateTable struct {
	Name                Name
	Columns             []ColumnDef
	Query               *Select
	Names, Partitions   []string
	IfNotExists, NoData bool
	Constraints         []Constraint
	Likes               []Like
	// Format is what USING or the option format names, and Location is a folder, if they are stated.
	Format, Location string
	// SQL is the text of the query of a materialized view.
	SQL string
}

// CreateView has its query both as a tree and as text.
type CreateView struct {
	Name    Name
	Names   []string
	Query   *Select
	SQL     string
	Replace bool
}

// Drop removes objects of a kind, which is as the statement spells it.
type Drop struct {
	Kind              string
	Names             []Name
	IfExists, Cascade bool
}

// Rename gives a table or view the parts of To that are not empty.
type Rename struct {
	Kind     string
	Name, To Name
	IfExists bool
}

// AlterTable changes a table's columns and constraints.
type AlterTable struct {
	Name     Name
	Changes  []ColumnChange
	IfExists bool
}

// ColumnOp is a way to change a column.
type ColumnOp uint8

// The ways. Each takes what it needs from its ColumnDef.
const (
	AddColumn ColumnOp = iota
	DropColumn
	RenameColumn
	SetDefault
	SetNotNull
	SetType
	AddIdentity
	DropIdentity
	// For these the name is that of a constraint.
	AddConstraint
	DropConstraint
	RenameConstraint
	ValidateConstraint
)

// ColumnChange is one part of an AlterTable. Optional stands for IF EXISTS or IF NOT EXISTS.
type ColumnChange struct {
	Op ColumnOp
	ColumnDef
	NewName  string
	Using    Expr
	Optional bool
	Cascade  bool
}

// Comment is COMMENT ON. Kind is empty for a column. For a "constraint", Column is its name.
type Comment struct {
	Kind         string
	Name         Name
	Column, Text string
}

// Insert adds the rows of Query, or with none a row of defaults.
type Insert struct {
	With    []CTE
	Table   Name
	Columns []string
	Query   *Select
	// Overwrite removes the rows that the table had. With Restores, the query reads one of its earlier versions.
	Overwrite, Restores bool
	Overriding          Overriding
	// Alias is the table's name in OnConflict and Returning.
	Alias      string
	OnConflict *OnConflict
	Returning  []Target
}

// Overriding says whether a statement may give values to the columns that the table fills itself.
type Overriding uint8

// With OverridingSystem it may for identity columns. Verbatim takes whole rows that a table has had, or is about to.
const (
	NoOverriding Overriding = iota
	OverridingSystem
	Verbatim
)

// OnConflict names a unique key by its Keys or as a Constraint, or else means all. With no Set it does nothing.
type OnConflict struct {
	Keys       []Key
	Predicate  string
	Constraint string
	Set        []Target
	Where      Expr
}

// Update is UPDATE, or with no assignments DELETE.
type Update struct {
	With      []CTE
	Table     *Named
	Set       []Target
	From      []Table
	Where     Expr
	Returning []Target
}

// Merge changes a table by the rows of Source. Of the actions for a matched or an unmatched row, the first that applies
// is taken.
type Merge struct {
	With               []CTE
	Table              *Named
	Source             Table
	On                 Expr
	Matched, Unmatched []Action
	// Orphaned holds those for a row of the table that no source row matches.
	Orphaned   []Action
	Overriding Overriding
	Returning  []Target
}

// Action is one WHEN of a Merge. An insert has Values for Columns, as an Insert would, and so has an update.
type Action struct {
	Condition Expr
	Verb      Verb
	Columns   []string
	Values    []Expr
}

// Verb is what an Action does.
type Verb uint8

// The verbs.
const (
	DoNothing Verb = iota
	DoInsert
	DoUpdate
	DoDelete
)

// Default is the word DEFAULT as a value.
type Default struct{ At }

// Truncate empties tables.
type Truncate struct {
	Names            []Name
	Cascade, Restart bool
}

// Lock is LOCK TABLE. Its Mode counts from 1 for ACCESS SHARE, as in PostgreSQL.
type Lock struct {
	Names []Name
	Mode  int
}

// Vacuum tidies tables, or with none the whole warehouse. With AnalyzeOnly it is ANALYZE.
type Vacuum struct {
	Names       []Name
	AnalyzeOnly bool
}

// Copy moves rows between a table, or out of a query, and a file or the client.
type Copy struct {
	Table   Name
	Columns []string
	Query   *Select
	In      bool
	// Path is empty for the client.
	Path string
	// Each option has at least one value.
	Options map[string][]string
}

func (*CreateSchema) Command() string { return "CREATE SCHEMA" }
func (*CreateView) Command() string   { return "CREATE VIEW" }
func (s *Drop) Command() string       { return "DROP " + strings.ToUpper(s.Kind) }
func (s *Rename) Command() string     { return "ALTER " + strings.ToUpper(s.Kind) }
func (*AlterTable) Command() string   { return "ALTER TABLE" }
func (*Comment) Command() string      { return "COMMENT" }
func (*Insert) Command() string       { return "INSERT" }
func (*Merge) Command() string        { return "MERGE" }
func (*Truncate) Command() string     { return "TRUNCATE TABLE" }
func (*Lock) Command() string         { return "LOCK TABLE" }
func (*Vacuum) Command() string       { return "VACUUM" }
func (*Copy) Command() string         { return "COPY" }

func (s *Update) Command() string {
	if s.Set == nil {
		return "DELETE"
	}
	return "UPDATE"
}

func (*CreateSchema) statement() {}
func (*CreateTable) statement()  {}
func (*CreateView) statement()   {}
func (*Drop) statement()         {}
func (*Rename) statement()       {}
func (*AlterTable) statement()   {}
func (*Comment) statement()      {}
func (*Insert) statement()       {}
func (*Update) statement()       {}
func (*Merge) statement()        {}
func (*Truncate) statement()     {}
func (*Lock) statement()         {}
func (*Vacuum) statement()       {}
func (*Copy) statement()         {}

func (s *CreateTable) Command() string {
	if s.SQL != "" {
		return "CREATE MATERIALIZED VIEW"
	}
	return "CREATE TABLE"
}
