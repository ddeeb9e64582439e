package plan

import (
	"fmt"

	"github.com/zarrowdb/zarrow/internal/types"
)

// Values is constant rows.
type Values struct {
	Cols []ColID
	Rows [][]types.Value
}

// Series counts from Start in Count steps.
type Series struct {
	Col                ColID
	Start, Step, Count int64
}

func (*Values) Inputs() []Node                    { return nil }
func (n *Values) WithInputs(...Node) Node         { return n }
func (n *Values) Output() ColSet                  { return SetOf(n.Cols...) }
func (*Values) Properties() Properties            { return OrderFree }
func (*Values) Uses() ColSet                      { return nil }
func (*Values) Exprs() []*Expr                    { return nil }
func (n *Values) MapExprs(func(*Expr) *Expr) Node { return n }
func (n *Values) Describe(Columns) string         { return "Values: " + Plural(len(n.Rows), "row") }

func (*Series) Inputs() []Node                    { return nil }
func (n *Series) WithInputs(...Node) Node         { return n }
func (n *Series) Output() ColSet                  { return SetOf(n.Col) }
func (*Series) Properties() Properties            { return OrderFree }
func (*Series) Uses() ColSet                      { return nil }
func (*Series) Exprs() []*Expr                    { return nil }
func (n *Series) MapExprs(func(*Expr) *Expr) Node { return n }

func (n *Series) Describe(Columns) string {
	return fmt.Sprintf("Series: %s from %d by %d", Plural(n.Count, "row"), n.Start, n.Step)
}
