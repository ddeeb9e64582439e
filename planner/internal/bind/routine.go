package bind

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/parser"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// This file inlines the functions that are written in SQL.

// maxInlined is how deeply functions may call one another.
const maxInlined = 32

// invocation is a call of a routine, with an argument for each of its parameters.
type invocation struct {
	*tabular.Routine
	name string
	pos  sqlerr.Pos
	args []*plan.Expr
}

func (b *binder) routinesOf(call *ast.Call) []*tabular.Routine {
	found, err := b.session.Routines(call.Name, b.path)
	check(call.Pos(), err)
	return found
}

// ownArguments binds a call's where they stand, whether they are named or not.
func (c *clause) ownArguments(call *ast.Call) []*plan.Expr {
	return logical.Map(call.Args, func(e ast.Expr) *plan.Expr {
		if named, ok := e.(*ast.NamedArg); ok {
			e = named.Value
		}
		return c.expr(e)
	})
}

// routineCall returns nil unless a name is only that of routines. Other names mean the built-in functions first.
func (c *clause) routineCall(call *ast.Call) *plan.Expr {
	if function.IsScalar(call.Name) || c.routinesOf(call) == nil {
		return nil
	}
	args := c.ownArguments(call)
	r := c.chooseRoutine(call, args)
	if r == nil {
		failNoFunction(call.Pos(), call.Name, args)
	}
	return c.inline(r)
}

// arrange returns the index of the parameter that each argument is for, or reports that the call does not fit.
func arrange(r *tabular.Routine, call *ast.Call) (indexes []int, fits bool) {
	for i, arg := range call.Args {
		if named, ok := arg.(*ast.NamedArg); ok {
			i = slices.IndexFunc(r.Params, func(p tabular.Parameter) bool { return p.Name == named.Name })
		}
		if i < 0 || i >= len(r.Params) || slices.Contains(indexes, i) {
			return nil, false
		}
		indexes = append(indexes, i)
	}
	for i, p := range r.Params {
		if p.Default == "" && !slices.Contains(indexes, i) {
			return nil, false
		}
	}
	return indexes, !call.Variadic && !call.Star && !call.Distinct && call.Filter == nil && call.OrderBy == nil
}

// chooseRoutine returns nil if none takes the arguments.
func (c *clause) chooseRoutine(call *ast.Call, args []*plan.Expr) *invocation {
	var overloads []*function.Scalar
	var routines []*tabular.Routine
	for _, r := range c.routinesOf(call) {
		if indexes, fits := arrange(r, call); fits {
			kinds := logical.Map(indexes, func(i int) types.Kind {
				return c.typeNamed(call.Pos(), r.Params[i].Type).Kind
			})
			overloads = append(overloads, function.CoordinatorOnly(call.Name, kinds, types.Type{}, 0, nil))
			routines = append(routines, r)
		}
	}
	chosen := slices.Index(overloads, function.Choose(overloads, plan.Describe(args)))
	if chosen < 0 {
		return nil
	}
	r := &invocation{Routine: routines[chosen], name: columnName(call), pos: call.Pos()}
	indexes, _ := arrange(r.Routine, call)
	for i, p := range r.Params {
		var arg *plan.Expr
		if at := slices.Index(indexes, i); at >= 0 {
			arg = args[at]
		} else {
			elsewhere(func() { arg = c.clause("DEFAULT expressions", nil).expr(storedExpr(p.Default)) })
		}
		r.args = append(r.args, c.convert(arg, c.typeNamed(r.pos, p.Type), r.pos))
	}
	return r
}

// share leaves only small arguments, which may stand in several places. It returns the row that computes the
// others once, or nil if there were none.
func (b *binder) share(r *invocation) plan.Node {
	const small = 16
	var defs []plan.Def
	for i, arg := range r.args {
		if arg.IsVolatile() || arg.Size(small) > small {
			defs = append(defs, b.columns.Define(r.Params[i].Name, arg))
			r.args[i] = defs[len(defs)-1].Ref()
		}
	}
	if defs == nil {
		return nil
	}
	return logical.Project(oneRow(), defs)
}

// inBody binds a routine's body, which sees its parameters and the names that the session sees.
func (b *binder) inBody(r *invocation, bind func(body *ast.Select, parameters *scope)) {
	if b.inlined == maxInlined {
		fail(
			r.pos,
			sqlerr.StatementTooComplex,
			"function %s calls itself, or functions nest more than %d deep",
			r.name,
			maxInlined,
		)
	}
	names, params, enclosing := b.names, b.params, b.enclosing
	b.names, b.params, b.enclosing = namesOf(b.session), slices.Clip(r.args), nil
	b.inlined++
	columns := make([]column, len(r.args))
	for i, arg := range r.args {
		columns[i] = column{table: r.name, name: r.Params[i].Name, expr: arg}
	}
	elsewhere(func() { bind(storedQuery(parser.Postgres, r.Body), &scope{columns: columns}) })
	b.inlined--
	b.names, b.params, b.enclosing = names, params, enclosing
}

// result converts one of the body's columns to its declared type.
func (b *binder) result(r *invocation, i int, value *plan.Expr) *plan.Expr {
	t := b.typeNamed(r.pos, r.Results[i].Type)
	if !function.Assignable(value.Type.Kind, t.Kind) {
		const message = "return type mismatch in function declared to return %s: its query gives %s"
		fail(r.pos, sqlerr.InvalidFunctionDefinition, message, t, value.Type.Kind)
	}
	return b.convert(value, t, r.pos)
}

// isCalled holds where a strict routine has all its arguments.
func (r *invocation) isCalled() *plan.Expr {
	if !r.IsStrict || r.args == nil {
		return plan.True
	}
	return logical.Not(logical.Simplify(plan.Or(logical.Map(r.args, logical.IsNull)...)))
}

// isExpression reports whether a query has nothing but one value that is computed from no rows.
func isExpression(q *ast.Select) bool {
	is := len(q.Targets) == 1 && reflect.DeepEqual(*q, ast.Select{Targets: q.Targets})
	ast.Inspect(q.Targets, func(call *ast.Call) {
		is = is && !isAggregate(call.Name) && call.Over == nil && !function.IsSetReturning(call.Name)
	})
	return is
}

// inline binds a call that gives one value.
func (c *clause) inline(r *invocation) (value *plan.Expr) {
	if r.IsSet {
		panic(sqlerr.Unsupported("calling %s, which gives rows, anywhere but alone in FROM", r.name).At(r.pos))
	}
	shared := c.share(r)
	var rows relation
	c.inBody(r, func(body *ast.Select, parameters *scope) {
		if shared != nil || !isExpression(body) {
			rows = c.bodyRows(r, body, parameters, shared)
			return
		}
		inner := c.clause("functions", parameters)
		value = c.result(r, 0, inner.inBranch(nil, r.isCalled(), func() *plan.Expr {
			return inner.expr(body.Targets[0].Expr)
		}))
		value = logical.Choose(r.isCalled(), value, null(value.Type))
		c.subqueries = append(c.subqueries, inner.subqueries...)
	})
	if value != nil {
		return value
	}
	return c.onlyRow(relation{node: rows.node, columns: rows.columns[:1]})[0]
}

// bodyRows returns what a body gives, in the declared types. shared is as share has returned it.
func (b *binder) bodyRows(r *invocation, body *ast.Select, parameters *scope, shared plan.Node) relation {
	rows := b.openQuery(body, parameters)
	if len(rows.columns) != len(r.Results) {
		const message = "return type mismatch in function %s: its query gives %s, and not %d"
		fail(
			r.pos,
			sqlerr.InvalidFunctionDefinition,
			message,
			r.name,
			plan.Plural(len(rows.columns), "column"),
			len(r.Results),
		)
	}
	if !r.IsSet && !isExpression(body) {
		rows.node = &plan.Limit{Input: rows.node, Count: 1}
	}
	if r.IsStrict {
		rows.node = logical.Filter(rows.node, []*plan.Expr{r.isCalled()})
	}
	if shared != nil {
		rows.node = &plan.Join{Left: shared, Right: rows.node, Lateral: true}
	}
	p := logical.Projection{Columns: b.columns}
	for i, col := range rows.columns {
		name := cmp.Or(r.Results[i].Name, r.name)
		rows.columns[i] = column{
			name: name, expr: b.columns.Ref(b.own(&p, rows.node, name, b.result(r, i, col.value()))),
		}
	}
	rows.node = logical.Project(rows.node, p.Defs)
	return rows
}

// routineRows binds a call in FROM, if it is of a routine that gives rows.
func (b *binder) routineRows(call *ast.Call, s *scope, name string) (rows relation, ok bool) {
	if function.IsScalar(call.Name) ||
		!slices.ContainsFunc(b.routinesOf(call), func(r *tabular.Routine) bool { return r.IsSet }) {
		return rows, false
	}
	c := b.clause("functions in FROM", s)
	r := c.chooseRoutine(call, c.ownArguments(call))
	if r == nil || !r.IsSet {
		return rows, false
	}
	shared := b.share(r)
	b.inBody(r, func(body *ast.Select, parameters *scope) { rows = b.bodyRows(r, body, parameters, shared) })
	if c.subqueries != nil {
		rows.node = &plan.Join{Left: c.attach(oneRow()), Right: rows.node, Lateral: true}
	}
	for i := range rows.columns {
		rows.columns[i].table = name
	}
	if r.Results[0].Name == "" {
		rows.columns[0].name, rows.columns[0].scalar = name, true
	}
	return rows, true
}
