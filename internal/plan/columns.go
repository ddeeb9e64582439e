package plan

import (
	"github.com/zarrowdb/zarrow/internal/types"
)

// ColumnInfo describes a column.
type ColumnInfo struct {
	Name string
	Type types.Type
}

// Columns describes all the columns of a query, by id.
type Columns []ColumnInfo

// Types returns the types of the given columns.
func (c Columns) Types(ids []ColID) []types.Type {
	all := make([]types.Type, len(ids))
	for i, id := range ids {
		all[i] = c[id].Type
	}
	return all
}

// Ref refers to a column.
func (c *Columns) Ref(id ColID) *Expr { return Column(id, (*c)[id].Type) }

// Add makes a new column.
func (c *Columns) Add(name string, t types.Type) ColID {
	*c = append(*c, ColumnInfo{Name: name, Type: t})
	return ColID(len(*c) - 1)
}

// Define makes a new column for an expression.
func (c *Columns) Define(name string, e *Expr) Def { return Def{ID: c.Add(name, e.Type), Expr: e} }
