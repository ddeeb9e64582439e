package ast

import "github.com/zarrowdb/zarrow/internal/tabular"

// This file holds what defines keys, sequences, types, functions and the ways to other catalogs.

// The types of a Constraint.
const (
	PrimaryKey  = "primary key"
	Unique      = "unique"
	UniqueIndex = "unique index"
	PlainIndex  = "index"
	ForeignKey  = "foreign key"
	Check       = "check"
	Generation  = "generated"
)

// Constraint is one of a table's, or an index. Its expressions are text in PostgreSQL's dialect.
type Constraint struct {
	Type string
	// Name is empty if one is to be made up.
	Name string
	Keys []Key
	// SQL is a check's condition, a generated column's expression, or what a partial index covers.
	SQL        string
	Method     string
	Included   []string
	NullsEqual bool

	References Name
	Referenced []string
	// The actions are as SQL spells them, and empty for NO ACTION.
	OnDelete, OnUpdate string
	MatchFull          bool

	Deferrable, Deferred, NotValid bool
}

// Key is a column or an expression, with what follows it in an index.
type Key struct{ Column, SQL, Options string }

// Like copies a table's columns, before the new table's own column with the index Before.
type Like struct {
	Table  Name
	Before int

	Comments, Constraints, Defaults, Generated, Identity, Indexes bool
}

// CreateIndex is CREATE INDEX.
type CreateIndex struct {
	Table Name
	Constraint
	IfNotExists bool
}

// SequenceOptions has nil for what is not stated.
type SequenceOptions struct {
	// Name is the name of an identity column's sequence.
	Name                    Name
	Type                    *TypeName
	Start, Increment, Cache *int64
	// Each of these may be stated without a value, as NO MINVALUE is.
	Min, Max, Restart *OptionalNumber
	Cycle             *bool
	// OwnedBy has no column for NONE.
	OwnedBy *ColumnName
}

// OptionalNumber is a value, or with nil the usual one.
type OptionalNumber struct{ Value *int64 }

// ColumnName is a column of a table.
type ColumnName struct {
	Table  Name
	Column string
}

// DefineSequence is CREATE SEQUENCE, or without Create ALTER SEQUENCE. Optional stands for IF EXISTS or IF NOT EXISTS.
type DefineSequence struct {
	Name             Name
	Create, Optional bool
	Options          SequenceOptions
}

// CreateEnum is CREATE TYPE … AS ENUM.
type CreateEnum struct {
	Name   Name
	Labels []string
}

// AddLabel adds one to an enum: last, or if there is a Neighbor before or After that.
type AddLabel struct {
	Name               Name
	Label              string
	Neighbor           *string
	After, IfNotExists bool
}

// CreateFunction has a routine whose types are named as the statement has them.
type CreateFunction struct {
	Name    Name
	Routine tabular.Routine
	Replace bool
}

// Refresh computes a materialized view again.
type Refresh struct {
	Name   Name
	NoData bool
}

// Undrop brings back the table of a name that was dropped last.
type Undrop struct{ Name Name }

// SetConstraints says when some constraints, or with no names all, are checked.
type SetConstraints struct {
	Names    []Name
	Deferred bool
}

// CreateServer names another catalog.
type CreateServer struct {
	Name, Wrapper string
	Options       map[string]string
	IfNotExists   bool
}

// DefineMapping changes a role's secrets for a server. Verb is "CREATE", "ALTER" or "DROP". An option that is nil goes.
type DefineMapping struct {
	Verb, Server, Role string
	Options            map[string]*string
	Optional           bool
}

// ImportSchema makes a schema show a namespace of a server.
type ImportSchema struct{ Server, Namespace, Schema string }

func (*CreateIndex) Command() string     { return "CREATE INDEX" }
func (*CreateEnum) Command() string      { return "CREATE TYPE" }
func (*AddLabel) Command() string        { return "ALTER TYPE" }
func (*CreateFunction) Command() string  { return "CREATE FUNCTION" }
func (*Refresh) Command() string         { return "REFRESH MATERIALIZED VIEW" }
func (*Undrop) Command() string          { return "CALL" }
func (*SetConstraints) Command() string  { return "SET CONSTRAINTS" }
func (*CreateServer) Command() string    { return "CREATE SERVER" }
func (s *DefineMapping) Command() string { return s.Verb + " USER MAPPING" }
func (*ImportSchema) Command() string    { return "IMPORT FOREIGN SCHEMA" }

func (s *DefineSequence) Command() string {
	if s.Create {
		return "CREATE SEQUENCE"
	}
	return "ALTER SEQUENCE"
}

func (*CreateIndex) statement()    {}
func (*DefineSequence) statement() {}
func (*CreateEnum) statement()     {}
func (*AddLabel) statement()       {}
func (*CreateFunction) statement() {}
func (*Refresh) statement()        {}
func (*Undrop) statement()         {}
func (*SetConstraints) statement() {}
func (*CreateServer) statement()   {}
func (*DefineMapping) statement()  {}
func (*ImportSchema) statement()   {}
