// Package estimate guesses how many rows each operator gives, from what file footers say of their columns.
package estimate

import (
	"cmp"
	"math"
	"slices"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// Column is what is guessed of one column.
type Column struct {
	// Distinct counts its values here, and Domain in the table that it came from.
	Distinct, Domain float64
	// Min and Max enclose the domain, if Min < Max.
	Min, Max float64
	Nulls    float64
	Width    float64
	// Origin is the scan that it came from, if any.
	Origin *plan.Scan
}

// Relation is what is guessed of an operator's output.
type Relation struct {
	Rows float64
	// Column is zero for a column that the operator lacks.
	Column func(plan.ColID) Column
}

// remembered computes each column once, and only when it is asked for. An operator offers all the columns
// of those below it, so that computing them all would take time that grows with the square of a plan's depth.
func remembered(compute func(plan.ColID) Column) func(plan.ColID) Column {
	var known map[plan.ColID]Column
	return func(id plan.ColID) Column {
		c, ok := known[id]
		if ok {
			return c
		}
		if known == nil {
			known = map[plan.ColID]Column{}
		}
		c = compute(id)
		known[id] = c
		return c
	}
}

// defining describes rows in which some columns are computed from an input, and the others are as in rest.
func defining(defs []plan.Def, input, rest Relation) Relation {
	exprs := logical.Replacements(defs)
	return Relation{Rows: rest.Rows, Column: remembered(func(id plan.ColID) Column {
		if e := exprs[id]; e != nil {
			return input.Expr(e)
		}
		return rest.Column(id)
	})}
}

// Estimator remembers its guesses for one query.
type Estimator struct {
	columns *plan.Columns
	budget  *logical.Budget
	known   map[plan.Node]Relation
	widths  []float64
}

// New returns an estimator for a query.
func New(q *logical.Query) *Estimator {
	return &Estimator{columns: q.Columns, budget: q.Budget, known: map[plan.Node]Relation{}}
}

// Of estimates an operator's output.
func (e *Estimator) Of(n plan.Node) Relation {
	r, ok := e.known[n]
	if !ok {
		e.budget.Spend(logical.BytesPerOperator)
		r = e.derive(n)
		r.Rows = min(max(r.Rows, 1), 1e30)
		e.known[n] = r
	}
	return r
}

// Bytes estimates the size of some of an operator's columns.
func (e *Estimator) Bytes(n plan.Node, want plan.ColSet) float64 {
	r, width := e.Of(n), 1.0
	for _, id := range want.IDs() {
		// A column is as wide everywhere, so a long plan need not be searched for it at each step.
		known := e.widthOf(id)
		if *known == 0 {
			*known = r.Column(id).Width
		}
		width += *known
	}
	return r.Rows * width
}

// widthOf returns where a column's width is kept, which is 0 until it is known.
func (e *Estimator) widthOf(id plan.ColID) *float64 {
	if int(id) >= len(e.widths) {
		e.widths = append(e.widths, make([]float64, len(*e.columns)-len(e.widths))...)
	}
	return &e.widths[id]
}

func (e *Estimator) derive(n plan.Node) Relation {
	switch n := n.(type) {
	case *plan.Scan:
		return scanned(n).filtered(n.Filters)
	case *plan.Values:
		return e.opaque(float64(len(n.Rows)), n.Cols...)
	case *plan.Series:
		return e.opaque(float64(n.Count), n.Col)
	case *logical.Ref:
		source := e.Of(n.Source.Root)
		return Relation{Rows: source.Rows, Column: remembered(func(id plan.ColID) Column {
			if i := slices.Index(n.Cols, id); i >= 0 {
				return source.Column(n.From[i])
			}
			return Column{}
		})}
	case *plan.Filter:
		return e.Of(n.Input).filtered(n.Conds)
	case *plan.Project:
		input := e.Of(n.Input)
		for _, d := range n.Defs {
			if d.Expr.Op != plan.OpColumn {
				*e.widthOf(d.ID) = width(d.Expr.Type)
			}
		}
		return defining(n.Defs, input, input)
	case *plan.Aggregate:
		return e.grouped(n)
	case *plan.Join:
		return e.joined(n)
	case *plan.Union:
		return e.united(n)
	case *plan.Recursion:
		return e.opaque(fanOut*e.Of(n.Base).Rows, n.Cols...)
	case *plan.Previous:
		return e.opaque(fanOut, n.Cols...)
	case *plan.Unnest:
		return e.extended(n, fanOut)
	case *plan.Window:
		return e.extended(n, 1)
	case *plan.Limit:
		r := e.Of(n.Input)
		if n.Count != plan.Unlimited {
			r.Rows = min(r.Rows, float64(n.Count)*r.combinations(logical.Map(n.Per, e.columns.Ref)))
		}
		return r
	default:
		r := e.Of(n.Inputs()[0])
		if sort, ok := n.(*plan.Sort); ok && sort.Keep > 0 {
			r.Rows = min(r.Rows, float64(sort.Keep))
		}
		return r
	}
}

func width(t types.Type) float64 {
	const text = 32
	return float64(cmp.Or(min(t.Layout().Width(), 8), text))
}

// opaque describes rows of which only the number is known.
func (e *Estimator) opaque(rows float64, cols ...plan.ColID) Relation {
	own := plan.SetOf(cols...)
	return Relation{Rows: rows, Column: func(id plan.ColID) Column {
		if !own.Has(id) {
			return Column{}
		}
		return Column{Distinct: max(rows, 1), Domain: max(rows, 1), Width: width((*e.columns)[id].Type)}
	}}
}

func scanned(n *plan.Scan) Relation {
	table := n.Table()
	rows, columns := max(float64(table.Rows), 1), map[plan.ColID]Column{}
	for i, id := range n.Cols {
		field, stats := n.Fields[i], table.Stats[n.Fields[i].Stored()]
		c := Column{
			Domain: cmp.Or(stats.Distinct, rows),
			Nulls:  stats.Nulls,
			Width:  cmp.Or(stats.Width, width(field.Type)),
			Origin: n,
		}
		if stats.Range.Known && field.Type.Layout() != types.Bytes {
			c.Min, c.Max = position(field.Type, stats.Range.Min), position(field.Type, stats.Range.Max)
			if field.Type.IsWord() {
				c.Domain = min(c.Domain, c.Max-c.Min+1)
			}
		}
		c.Domain = max(c.Domain, 1)
		c.Distinct = c.Domain
		columns[id] = c
	}
	return Relation{Rows: rows, Column: func(id plan.ColID) Column { return columns[id] }}
}

// position places a fixed-width value on a line.
func position(t types.Type, v types.Value) float64 {
	if t.Layout() == types.F64 {
		if f := v.Float(); !math.IsNaN(f) {
			return min(max(f, -1e300), 1e300)
		}
		return 1e300
	}
	return float64(v.Bits.Hi-v.Int()>>63)*0x1p64 + float64(v.Int())
}

// Expr estimates a computed column.
func (r Relation) Expr(e *plan.Expr) Column {
	if e.Op == plan.OpColumn {
		if c := r.Column(e.Col); c.Domain > 0 {
			c.Distinct = min(c.Distinct, r.Rows)
			return c
		}
	}
	distinct := r.combinations(e.Args)
	if e.Op == plan.OpCall && (e.Func == "extract" || e.Func == "date_part" || e.Func == "date_trunc") {
		distinct = math.Sqrt(distinct)
	}
	if e.Type.Kind == types.Bool {
		distinct = 2
	}
	if e.IsCall("%") && e.Args[1].Op == plan.OpConst {
		distinct = min(distinct, max(math.Abs(position(e.Args[1].Type, e.Args[1].Value)), 1))
	}
	return Column{Distinct: distinct, Domain: distinct, Width: width(e.Type)}
}

// combinations estimates how many distinct rows the expressions have together.
func (r Relation) combinations(exprs []*plan.Expr) float64 {
	byOrigin := map[*plan.Scan]float64{}
	total := 1.0
	for _, e := range exprs {
		c := r.Expr(e)
		before := cmp.Or(byOrigin[c.Origin], 1)
		byOrigin[c.Origin] = min(before*c.Distinct, c.originRows())
		total = min(total/before*byOrigin[c.Origin], r.Rows)
	}
	return max(total, 1)
}

// originRows bounds the combinations of any columns from c's table.
func (c Column) originRows() float64 {
	if c.Origin == nil {
		return math.MaxFloat64
	}
	return max(float64(c.Origin.Table().Rows), 1)
}

func (e *Estimator) grouped(n *plan.Aggregate) Relation {
	input := e.Of(n.Input)
	r := e.opaque(input.combinations(plan.Exprs(n.Keys)), n.Output().IDs()...)
	if n.Partial {
		const tasks = 8 // each of which gives every group
		r.Rows = min(r.Rows*tasks, input.Rows)
	}
	return defining(n.Keys, input, r)
}

// fanOut is how many rows a function that gives rows, or a recursion, is guessed to make of one.
const fanOut = 10

// extended describes an operator that adds columns, and gives some rows for each of its input's.
func (e *Estimator) extended(n plan.Node, rows float64) Relation {
	input := e.Of(n.Inputs()[0])
	added := e.opaque(rows*input.Rows, n.Output().Minus(n.Inputs()[0].Output()).IDs()...)
	return Relation{Rows: added.Rows, Column: remembered(func(id plan.ColID) Column {
		if c := added.Column(id); c.Domain > 0 {
			return c
		}
		return input.Column(id)
	})}
}

// united describes each column as the branch with most values does.
func (e *Estimator) united(n *plan.Union) (r Relation) {
	branches := logical.Map(n.Branches, e.Of)
	for _, branch := range branches {
		r.Rows += branch.Rows
	}
	own := n.Output()
	r.Column = remembered(func(id plan.ColID) (widest Column) {
		for i := 0; own.Has(id) && i < len(branches); i++ {
			if c := branches[i].Expr(e.columns.Ref(id)); c.Distinct > widest.Distinct {
				widest = c
			}
		}
		widest.Origin = nil
		return widest
	})
	return r
}
