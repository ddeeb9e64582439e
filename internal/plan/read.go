package plan

import (
	"fmt"

	"github.com/zarrowdb/zarrow/internal/vector"
)

// Read is where a stage takes in another's output.
type Read struct {
	Input Input
	// Cols names the columns that the other stage writes.
	Cols []ColID
	// Order is the order in which the rows must come, if any.
	Order []vector.SortKey
}

func (*Read) Inputs() []Node                    { return nil }
func (n *Read) WithInputs(...Node) Node         { return n }
func (n *Read) Output() ColSet                  { return SetOf(n.Cols...) }
func (*Read) Properties() Properties            { return OrderFree }
func (*Read) Uses() ColSet                      { return nil }
func (*Read) Exprs() []*Expr                    { return nil }
func (n *Read) MapExprs(func(*Expr) *Expr) Node { return n }

func (n *Read) Describe(c Columns) string {
	return fmt.Sprintf("Read stage %d%s", n.Input.Stage, labelled(", sorted by ", c.formatSortKeys(n.Cols, n.Order)))
}
