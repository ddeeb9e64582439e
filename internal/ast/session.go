package ast

// This file holds the statements about what a session keeps.

// Prepare names a statement. Types are those of its leading parameters.
type Prepare struct {
	Name      string
	Types     []TypeName
	Statement Statement
}

// Execute runs a prepared statement.
type Execute struct {
	Name string
	Args []Expr
}

// Deallocate drops a prepared statement, or with no name all of them.
type Deallocate struct{ Name string }

// Declare opens a cursor. With Hold it outlasts its transaction.
type Declare struct {
	Name                 string
	Query                *Select
	Hold, Binary, Scroll bool
}

// Fetch takes Count rows of a cursor, or with Move passes over them.
type Fetch struct {
	Name  string
	Count int64
	// Single takes only the last of those rows, and Absolute counts them from the cursor's start.
	Move, Single, Absolute bool
}

// Close drops a cursor, or with no name all of them.
type Close struct{ Name string }

// Savepoint is named by its command tag: "SAVEPOINT", "RELEASE" or "ROLLBACK".
type Savepoint struct{ Command, Name string }

// Discard drops "ALL", "PLANS", "SEQUENCES" or "TEMP".
type Discard struct{ What string }

// Unlisten is what pools send to reset a session. It has nothing to undo, since LISTEN is refused.
type Unlisten struct{}

func (*Unlisten) statement()   {}
func (*Prepare) statement()    {}
func (*Execute) statement()    {}
func (*Deallocate) statement() {}
func (*Declare) statement()    {}
func (*Fetch) statement()      {}
func (*Close) statement()      {}
func (*Savepoint) statement()  {}
func (*Discard) statement()    {}
