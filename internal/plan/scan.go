package plan

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/tabular"
)

// Scan reads a table's files.
type Scan struct {
	Name           string
	Cols           []ColID
	Fields         []tabular.Field // one for each of Cols
	Filters        []*Expr
	RuntimeFilters []RuntimeFilter
	// Top, if set, is the first key of a Sort in the same stage that has SharesThreshold.
	Top   *Order
	table *tabular.Table // stays with the planner
}

// NewScan reads all of a table's fields as cols.
func NewScan(table *tabular.Table, cols []ColID) *Scan {
	return &Scan{Name: table.Name, Cols: cols, Fields: table.Fields, table: table}
}

// Table returns the scanned table. Workers do not have it.
func (n *Scan) Table() *tabular.Table { return n.table }

// Field returns the field behind a column.
func (n *Scan) Field(id ColID) tabular.Field { return n.Fields[slices.Index(n.Cols, id)] }

// RuntimeFilter lets a scan drop the rows that a later join would: those whose Col is not among the
// values that another stage has written at index Key.
type RuntimeFilter struct {
	Col   ColID
	Input Input
	Cols  []ColID // all that the stage writes
	Key   int
}

func (*Scan) Inputs() []Node            { return nil }
func (n *Scan) WithInputs(...Node) Node { return n }
func (n *Scan) Output() ColSet          { return SetOf(n.Cols...) }
func (*Scan) Properties() Properties    { return OrderFree }
func (n *Scan) Uses() ColSet            { return Uses(n.Filters...) }
func (n *Scan) Exprs() []*Expr          { return n.Filters }

func (n *Scan) MapExprs(f func(*Expr) *Expr) Node {
	scan := *n
	scan.Filters = mapAll(n.Filters, f)
	return &scan
}

// Describe leaves out what only the stage knows, which EXPLAIN adds.
func (n *Scan) Describe(Columns) string { return "Scan " + n.Name }
