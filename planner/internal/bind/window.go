package bind

import (
	"cmp"
	"slices"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// windowing collects one SELECT's window functions.
type windowing struct {
	// input binds what is computed after grouping and before the windows.
	input   *clause
	named   map[string]*ast.Window
	windows []*window
}

// window is a partitioning and an order, and the calls that share them.
type window struct {
	partition []*plan.Expr
	order     []sortKey
	calls     []plan.WindowCall
	index     logical.Index[plan.WindowCall]
}

func (s *selection) newWindowing() *windowing {
	w := &windowing{input: s.clause("window functions", s.scope), named: map[string]*ast.Window{}}
	w.input.grouping = s.output.grouping
	for _, definition := range s.syntax.Windows {
		if w.named[definition.Name] != nil {
			fail(definition.Pos(), sqlerr.WindowingError, `window "%s" is already defined`, definition.Name)
		}
		w.named[definition.Name] = w.completed(definition)
	}
	return w
}

func (w *windowing) definition(name string, pos sqlerr.Pos) *ast.Window {
	if w.named[name] == nil {
		fail(pos, sqlerr.UndefinedObject, `window "%s" does not exist`, name)
	}
	return w.named[name]
}

// completed adds to a definition what it takes from its base.
func (w *windowing) completed(own *ast.Window) *ast.Window {
	if own.Base == "" {
		return own
	}
	whole := *w.definition(own.Base, own.Pos())
	if own.Partition != nil || (own.Order != nil && whole.Order != nil) || whole.Frame != nil {
		fail(own.Pos(), sqlerr.WindowingError,
			`cannot override the PARTITION BY, ORDER BY or frame of window "%s"`,
			own.Base,
		)
	}
	whole.Order, whole.Frame = slices.Concat(whole.Order, own.Order), own.Frame
	return &whole
}

func (c *clause) windowCall(call *ast.Call) *plan.Expr {
	w, pos := c.windows, call.Pos()
	switch {
	case c.name == aggregateInput:
		fail(pos, sqlerr.GroupingError, "window functions are not allowed in %s", c.name)
	case w == nil:
		fail(pos, sqlerr.WindowingError, "window functions are not allowed in %s", cmp.Or(c.name, "HAVING"))
	case call.Distinct || call.OrderBy != nil || (call.Filter != nil && function.IsWindow(call.Name)):
		refuse(pos, "DISTINCT, ORDER BY or FILTER within this window function")
	case function.IsScalar(call.Name):
		fail(pos, sqlerr.WrongObjectType,
			"OVER specified, but %s is not a window function nor an aggregate function",
			call.Name,
		)
	}
	definition := w.completed(call.Over)
	if call.Over.Name != "" {
		definition = w.definition(call.Over.Name, pos)
	}
	if call.IgnoreNulls {
		call, definition = ignoringNulls(call, *definition)
	}
	own := w.window(definition)
	add := own.add(c.binder, w.input.frame(definition, own.order))
	a := w.input.aggregation(call)
	if !function.IsWindow(call.Name) {
		if call.Star && call.Name == function.Count {
			a.args = []*plan.Expr{plan.True}
		}
		return c.aggregateOf(add, a)
	}
	f := function.FindWindow(call.Name, plan.Describe(a.args))
	if f == nil {
		failNoFunction(pos, call.Name, a.args)
	}
	args, result := c.fit(f, pos, a.args)
	return add(plan.AggCall{Func: call.Name, Type: result, Args: args})
}

func (w *windowing) window(definition *ast.Window) *window {
	c := w.input
	return w.find(logical.Map(definition.Partition,
		func(e ast.Expr) *plan.Expr {
			return c.typed(c.expr(e))
		}), c.sortKeys(definition.Order))
}

// find returns the window with a partitioning and an order, and adds it if it is new.
func (w *windowing) find(partition []*plan.Expr, order []sortKey) *window {
	for _, known := range w.windows {
		if slices.EqualFunc(known.partition, partition, (*plan.Expr).Equal) &&
			slices.EqualFunc(known.order, order, func(a, b sortKey) bool {
				return a.expr.Equal(b.expr) && a.desc == b.desc && a.nullsFirst == b.nullsFirst
			}) {
			return known
		}
	}
	w.windows = append(w.windows, &window{partition: partition, order: order})
	return w.windows[len(w.windows)-1]
}

func (w *window) add(b *binder, frame plan.Frame) adder {
	return func(call plan.AggCall) *plan.Expr {
		isSame := func(known plan.WindowCall) bool { return sameCall(known.AggCall, call) && known.Frame == frame }
		if i := w.index.Find(w.calls, plan.WindowCall{AggCall: call}, isSame); i >= 0 {
			return w.calls[i].Ref()
		}
		call.ID = logical.ResultOf(call, b.columns)
		w.calls = append(w.calls, plan.WindowCall{AggCall: call, Frame: frame})
		return call.Ref()
	}
}

// orderKey stands for a window's one key in its frames' expressions, until that has a column.
const orderKey plan.ColID = 0

func (c *clause) frame(w *ast.Window, order []sortKey) plan.Frame {
	if w.Frame == nil {
		return plan.Frame{Unit: plan.ByValue, End: plan.FrameEdge{Bounded: true}}
	}
	f := plan.Frame{
		Unit: map[string]plan.FrameUnit{
			"rows": plan.ByRow, "groups": plan.ByGroup, "range": plan.ByValue,
		}[w.Frame.Unit],
		WithoutPeers: w.Frame.Exclude == "group" || w.Frame.Exclude == "ties",
		WithoutRow:   w.Frame.Exclude == "group" || w.Frame.Exclude == "current row",
	}
	if f.Unit == plan.ByGroup && order == nil {
		fail(w.Pos(), sqlerr.WindowingError, "GROUPS mode requires an ORDER BY clause")
	}
	var values []*plan.Expr
	for i, e := range []ast.Edge{w.Frame.Start, w.Frame.End} {
		edge := []*plan.FrameEdge{&f.Start, &f.End}[i]
		edge.Bounded = !e.Unbounded
		switch {
		case e.Offset == nil:
		case f.Unit != plan.ByValue:
			edge.Offset = c.frameRows(e.Offset)
			if edge.Offset < 0 && !c.describing {
				fail(e.Offset.Pos(), sqlerr.NullNotAllowed, "a frame's offset must not be null")
			}
			edge.Offset *= int64(vector.Direction(e.Preceding))
		case len(order) != 1:
			fail(w.Pos(), sqlerr.WindowingError,
				"RANGE with offset PRECEDING/FOLLOWING requires exactly one ORDER BY column",
			)
		default:
			f.Key, edge.Value = c.furthestKey(order[0], e, edge == &f.Start)
			values = append(values, f.Key, edge.Value)
		}
	}
	if values != nil {
		t := c.unifyCompared("RANGE", w.Pos(), values)[0].Type
		f = mapFrame(f, func(e *plan.Expr) *plan.Expr { return c.coerce(e, t, 0) })
	}
	return f
}

func mapFrame(f plan.Frame, change func(*plan.Expr) *plan.Expr) plan.Frame {
	for _, e := range []**plan.Expr{&f.Key, &f.Start.Value, &f.End.Value} {
		if *e != nil {
			*e = change(*e)
		}
	}
	return f
}

// furthestKey returns a row's key, in a type that cannot overflow or wrap around, and that key moved by an edge's
// offset.
func (b *binder) furthestKey(order sortKey, e ast.Edge, isStart bool) (key, moved *plan.Expr) {
	key, pos := plan.Column(orderKey, order.expr.Type), e.Offset.Pos()
	key = b.coerceKind(key, key.Type.Kind.InMicros(), pos)
	offset, k := b.clause("window RANGE", nil).expr(e.Offset), key.Type.Kind
	unit := k
	if k.IsInstant() || k == types.Time || k == types.TimeTZ {
		unit = types.Interval
	} else if k.IsInteger() {
		unit = types.Int8
	}
	if (!unit.IsNumber() && unit != types.Interval) ||
		(!types.Implicit(offset.Type.Kind, unit) && (k != types.Float4 || offset.Type.Kind != types.Float8)) ||
		isVariable(offset) {
		refuse(pos,
			"RANGE with an offset of type %s, or one that is not a constant, for a column of type %s",
			offset.Type.Kind,
			k,
		)
	}
	offset = b.coerceKind(offset, unit, pos)
	zero := plan.Const(offset.Type, types.Value{})
	if !b.describing && !b.operator(">=", pos, offset, zero).Value.IsTrue() {
		if offset.Value.Null {
			fail(pos, sqlerr.NullNotAllowed, "a frame's offset must not be null")
		}
		fail(pos, sqlerr.InvalidFrameOffset, "invalid preceding or following size in window function")
	}
	switch {
	case k.IsInteger():
		key = b.coerceKind(key, types.Numeric, pos)
	case k == types.Time:
		key = b.coerceKind(key, types.Interval, pos)
	case k == types.TimeTZ:
		key = b.operator("+", pos, plan.Const(types.Of(types.Date), types.Value{}), key)
	}
	moved = b.operator(map[bool]string{true: "-", false: "+"}[e.Preceding != order.desc], pos, key, offset)
	if !offset.Type.Free && !unit.IsFloat() {
		return key, moved
	}
	special := func(name string) *plan.Expr {
		return b.coerce(plan.Const(types.Type{}, types.TextValue(name)), moved.Type, pos)
	}
	if b.operator("=", pos, offset, special("NaN")).Value.IsTrue() {
		fail(pos, sqlerr.InvalidFrameOffset, "invalid preceding or following size in window function")
	}
	if !b.operator("=", pos, offset, special("Infinity")).Value.IsTrue() {
		return key, moved
	}
	// Infinity minus infinity reaches every number.
	furthest := special(map[bool]string{true: "-Infinity", false: "Infinity"}[isStart != order.desc])
	return key, logical.Choose(
		plan.And(b.operator("=", pos, moved, special("NaN")), b.operator("<>", pos, key, moved)), furthest, moved,
	)
}

// rewrite changes every expression that the windows compute from their input.
func (w *windowing) rewrite(change func(*plan.Expr) *plan.Expr) {
	for _, own := range w.windows {
		own.partition = logical.Map(own.partition, change)
		for i := range own.order {
			own.order[i].expr = change(own.order[i].expr)
		}
		for i := range own.calls {
			own.calls[i].Args = logical.Map(own.calls[i].Args, change)
		}
	}
}

func (w *windowing) attach(input plan.Node) plan.Node {
	input = w.input.attach(input)
	for _, own := range w.windows {
		p := logical.Projection{Columns: w.input.columns}
		column := func(e *plan.Expr) plan.ColID { return w.input.own(&p, input, "", e) }
		n := &plan.Window{Partition: logical.Map(own.partition, column), Calls: own.calls}
		for _, key := range own.order {
			n.Order = append(n.Order, plan.Order{Col: column(key.expr), Desc: key.desc, NullsFirst: key.nullsFirst})
		}
		for i, call := range n.Calls {
			n.Calls[i].Frame = mapFrame(call.Frame, func(e *plan.Expr) *plan.Expr {
				return e.Substitute(map[plan.ColID]*plan.Expr{orderKey: p.Columns.Ref(n.Order[0].Col)})
			})
		}
		input = n.WithInputs(logical.Project(input, p.Defs))
	}
	return input
}
