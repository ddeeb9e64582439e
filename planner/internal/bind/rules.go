package bind

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/parser"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// This file binds what a table asks of each row that is written to it: its generated columns and its checks.

// checkAssignable refuses a value for a column that the table fills itself. value is nil if a query gives it.
func (b *binder) checkAssignable(sink *tabular.Sink, index int, value ast.Expr, overriding ast.Overriding) {
	if _, isDefault := value.(*ast.Default); isDefault || overriding == ast.Verbatim {
		return
	}
	name := sink.Fields[index].Name
	refusal := sqlerr.New(sqlerr.GeneratedAlways, `column "%s" can only be given the value DEFAULT`, name)
	i := slices.IndexFunc(sink.Generated, func(r tabular.Rule) bool { return r.Name == name })
	switch {
	case i >= 0 && sink.Generated[i].IsSpark: // Delta takes the value that the column would have had.
		b.explicit = append(b.explicit, name)
	case i >= 0:
		panic(refusal.WithHint("It is a generated column."))
	case overriding == ast.NoOverriding && slices.Contains(sink.Identities, name):
		panic(refusal.WithHint(
			"It is an identity column defined as GENERATED ALWAYS. An INSERT can use OVERRIDING SYSTEM VALUE.",
		))
	}
}

// ruleExpr parses Spark's SQL as MySQL's, which has the same quotes and the same division. PostgreSQL's grammar
// has the casts that MySQL's lacks, and serves where none of those differences could matter.
func ruleExpr(r tabular.Rule) ast.Expr {
	if !r.IsSpark {
		return storedExpr(r.SQL)
	}
	query, err := parser.ParseQuery(parser.MySQL, "select "+r.SQL)
	if err != nil && !strings.ContainsAny(r.SQL, "`\"/\\") {
		return storedExpr(r.SQL)
	}
	if err != nil {
		refuse(0, `the expression "%s" of the Delta table's rule "%s"`, r.SQL, r.Name)
	}
	return query.Targets[0].Expr
}

// applyRules computes a Write's generated columns, and then checks its rows. Those that stay as they were are exempt.
func (b *binder) applyRules(w *plan.Write) {
	sink, applies := &w.Sink, plan.True
	if w.Changed != 0 {
		applies = b.columns.Ref(w.Changed)
	}
	if w.Dropped != 0 {
		applies = plan.And(applies, logical.Not(b.columns.Ref(w.Dropped)))
	}
	bindRule := func(r tabular.Rule, bind func(*clause, ast.Expr) *plan.Expr) (bound *plan.Expr) {
		columns := make([]column, len(sink.Fields))
		for i, f := range sink.Fields {
			columns[i] = column{table: sink.Name, name: f.Name, expr: b.columns.Ref(w.Cols[i]), anyCase: true}
		}
		outer, c := b.path, b.clause("constraints", &scope{columns: columns})
		b.path = append([]string{}, r.Path...)
		elsewhere(func() { bound = bind(c, ruleExpr(r)) })
		b.path, w.Input = outer, c.attach(w.Input)
		return bound
	}
	var checks []*plan.Expr
	require := func(name string, holds *plan.Expr) {
		message := fmt.Sprintf(`new row for relation "%s" violates check constraint "%s"`, sink.Name, name)
		args := []*plan.Expr{logical.Choose(applies, holds, plan.True), text(message)}
		checks = append(checks, &plan.Expr{Op: plan.OpCall, Type: plan.Boolean, Func: function.Check, Args: args})
	}
	for _, r := range sink.Generated {
		index, err := tabular.FindField(sink.Fields, sink.Name, r.Name)
		check(0, err)
		given := b.columns.Ref(w.Cols[index])
		value := bindRule(r, func(c *clause, e ast.Expr) *plan.Expr { return c.assigned(e, sink.Fields[index]) })
		def := b.columns.Define(r.Name, logical.Choose(applies, value, given))
		w.Input, w.Cols[index] = logical.Project(w.Input, []plan.Def{def}), def.ID
		if slices.Contains(b.explicit, r.Name) {
			require(r.Name+" is generated", b.operator("=", 0, given, def.Ref()))
		}
	}
	for _, r := range sink.Checks {
		holds := bindRule(r, func(c *clause, e ast.Expr) *plan.Expr { return c.condition(e, "CHECK") })
		if r.IsSpark { // For Delta, NULL is a violation too.
			holds = logical.Coalesce(holds, plan.False)
		}
		require(r.Name, holds)
	}
	w.Input = logical.Filter(w.Input, checks)
}
