package tabular

// Sink is a table that rows are written to.
type Sink struct {
	Schema, Name string
	// Format names the table format, and Layout is what else its writer must know. Only that writer can read it.
	Format, Layout string
	Folder         string
	Fields         []Field
	// Batch is part of the name of every file that one statement writes.
	Batch string
	// Keys, if set, are what a catalog has lent for the folder. They must never be shown.
	Keys string

	// Checks must not be false for any row, and Generated gives some columns their values.
	Checks, Generated []Rule
	// Identities names the columns that take only their defaults, unless a statement overrides that.
	Identities []string

	// Changes, if set, gets a row for each row that an UPDATE, DELETE or MERGE changes. That has the new values,
	// then one of the actions below, and then the old values.
	Changes *Sink
	// OnlyChanged leaves the other rows out, because they stay in their files. The old values then end with
	// the row's FileField and PositionField.
	OnlyChanged bool
	// Budget is the memory of the process that writes, which sets it. Zero stands for ample memory.
	Budget int64
}

// The actions in a sink's Changes.
const (
	Inserted = "insert"
	Updated  = "update"
	Deleted  = "delete"
)

// Rule is an expression over a row of a table.
type Rule struct {
	// Name is the name of a constraint, or of the column that the rule generates.
	Name string
	SQL  string
	// IsSpark marks a rule from a Delta log. Others are in PostgreSQL's dialect.
	IsSpark bool
	// Path lists the schemas in which its functions and types are looked for.
	Path []string
}
