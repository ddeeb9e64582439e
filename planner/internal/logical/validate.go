package logical

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
)

// Validate checks what must hold of a query before and after every rule.
func (q *Query) Validate() error {
	if missing := plan.SetOf(q.Output...).Minus(q.Root.Output()); !missing.IsEmpty() {
		return fmt.Errorf("the result lacks %s", q.names(missing))
	}
	shared, _ := q.Shared()
	for _, tree := range append(shared, &Shared{Root: q.Root}) {
		if err := q.validate(tree.Root, nil); err != nil {
			return err
		}
	}
	return nil
}

// validate checks a tree that may also read the columns outer, of the lateral joins above it.
func (q *Query) validate(n plan.Node, outer plan.ColSet) error {
	visible, inputs := outer, n.Inputs()
	for _, input := range inputs {
		if join, ok := n.(*plan.Join); ok && join.Lateral {
			outer = visible
		}
		if err := q.validate(input, outer); err != nil {
			return err
		}
		visible = visible.Union(input.Output())
	}
	if len(inputs) == 0 {
		visible = n.Output()
	}
	if err := q.validateOperator(n, visible); err != nil {
		return fmt.Errorf("%s: %w", n.Describe(*q.Columns), err)
	}
	return nil
}

func (q *Query) validateOperator(n plan.Node, visible plan.ColSet) error {
	missing := n.Uses().Minus(visible)
	var conds []*plan.Expr
	switch n := n.(type) {
	case *plan.Filter:
		conds = n.Conds
	case *plan.Scan:
		conds = n.Filters
	case *plan.Join:
		conds = n.Conds
	case *plan.Union, *plan.Recursion:
		for _, branch := range n.Inputs() {
			missing = missing.Union(n.Output().Minus(branch.Output()))
		}
	case *Ref:
		missing = plan.SetOf(n.From...).Minus(n.Source.Root.Output())
	}
	isMistyped := func(e *plan.Expr) bool {
		return e.Op == plan.OpColumn && e.Type.Layout() != (*q.Columns)[e.Col].Type.Layout()
	}
	switch {
	case !missing.IsEmpty():
		return fmt.Errorf("its input lacks %s", q.names(missing))
	case slices.ContainsFunc(conds, func(c *plan.Expr) bool { return c.Type.Kind != types.Bool }):
		return errors.New("a condition is not boolean")
	case slices.ContainsFunc(n.Exprs(), func(e *plan.Expr) bool { return e.Any(isMistyped) }):
		return errors.New("it reads a column as another type")
	default:
		return nil
	}
}

func (q *Query) names(columns plan.ColSet) string {
	return strings.Join(Map(columns.IDs(), func(id plan.ColID) string { return (*q.Columns)[id].Name }), ", ")
}
