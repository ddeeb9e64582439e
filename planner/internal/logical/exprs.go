package logical

import (
	"math"
	"slices"

	"github.com/zarrowdb/zarrow/internal/function"

	"github.com/zarrowdb/zarrow/internal/plan"
)

// MapAllExprs applies f to each expression of a whole tree.
func MapAllExprs(n plan.Node, f func(*plan.Expr) *plan.Expr) plan.Node {
	return plan.MapInputs(n, func(input plan.Node) plan.Node { return MapAllExprs(input, f) }).MapExprs(f)
}

// Index searches a list that only grows, in a time that does not grow with it. The zero value is ready for use.
type Index[T interface{ Hash() uint64 }] struct {
	byHash  map[uint64][]int
	indexed int
}

// Find returns the position of the first item that passes a test, or -1. It may look only at those that hash as like
// does.
func (x *Index[T]) Find(items []T, like T, test func(T) bool) int {
	const shortList = 8
	if len(items) <= shortList {
		return slices.IndexFunc(items, test)
	}
	if x.byHash == nil {
		x.byHash = map[uint64][]int{}
	}
	for ; x.indexed < len(items); x.indexed++ {
		hash := items[x.indexed].Hash()
		x.byHash[hash] = append(x.byHash[hash], x.indexed)
	}
	for _, i := range x.byHash[like.Hash()] {
		if test(items[i]) {
			return i
		}
	}
	return -1
}

// FindDef returns the position of the first definition that is written as e is, or -1.
func FindDef(x *Index[plan.Def], defs []plan.Def, e *plan.Expr) int {
	return x.Find(defs, plan.Def{Expr: e}, func(d plan.Def) bool { return d.Expr.Equal(e) })
}

// Projection collects the expressions that an operator needs as columns.
type Projection struct {
	Columns *plan.Columns
	Defs    []plan.Def
	index   Index[plan.Def]
}

// Column returns a column that holds e, and defines one if it must. An empty name stands for e's own text.
func (p *Projection) Column(name string, e *plan.Expr) plan.ColID {
	if e.Op == plan.OpColumn {
		return e.Col
	}
	if i := FindDef(&p.index, p.Defs, e); i >= 0 && !e.IsVolatile() {
		return p.Defs[i].ID
	}
	if name == "" {
		name = Label(p.Columns.Format(e))
	}
	p.Defs = append(p.Defs, p.Columns.Define(name, e))
	return p.Defs[len(p.Defs)-1].ID
}

// Label shortens an expression's text to serve as a column's name in plans.
func Label(text string) string {
	const longest = 60
	if runes := []rune(text); len(runes) > longest {
		return string(runes[:longest-1]) + "…"
	}
	return text
}

// ResultOf adds the column for a call's result, and names it after the call.
func ResultOf(call plan.AggCall, columns *plan.Columns) plan.ColID {
	return columns.Add(Label(columns.FormatCall(call)), call.Type)
}

// Replacements maps each defined column to its expression.
func Replacements(defs []plan.Def) map[plan.ColID]*plan.Expr {
	with := make(map[plan.ColID]*plan.Expr, len(defs))
	for _, d := range defs {
		with[d.ID] = d.Expr
	}
	return with
}

// Call applies a function to arguments that already have its parameters' types.
func Call(name string, args ...*plan.Expr) *plan.Expr {
	described := plan.Describe(args)
	result, err := function.FindScalar(name, described).Result(described)
	if err != nil {
		panic(err)
	}
	return Simplify(&plan.Expr{Op: plan.OpCall, Type: result, Func: name, Args: args})
}

// GreatestAllowed reads a condition that limits a column of integers from above. It gives no column for any other.
func GreatestAllowed(cond *plan.Expr) (column plan.ColID, greatest int64) {
	if cond.Op == plan.OpIn && cond.Args[0].Op == plan.OpColumn && cond.Args[0].Type.Kind.IsInteger() {
		return cond.Args[0].Col, slices.Max(Map(cond.Args[1:], func(item *plan.Expr) int64 { return item.Value.Int() }))
	}
	limited, outcome, value, ok := cond.Comparison()
	switch {
	case !ok || !limited.Type.Kind.IsInteger() || outcome&function.Greater != 0:
		return 0, 0
	case outcome == function.Less && value.Int() > math.MinInt64:
		return limited.Col, value.Int() - 1
	default:
		return limited.Col, value.Int()
	}
}
