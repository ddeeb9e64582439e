// Package eval computes expressions over batches.
package eval

import (
	"fmt"
	"slices"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// step computes one expression for a batch. Its result is good until its next call.
type step func(b *vector.Batch) (*vector.Vector, error)

// Program computes some expressions, and what they have in common once. It belongs to one goroutine.
type Program struct {
	layout []plan.ColID
	// values holds the batch's columns and then each step's result.
	values  []*vector.Vector
	steps   []step
	known   map[signature]int
	results []int
	out     vector.Batch
	// plain is set within a memo, where dictionaries have already been dealt with.
	plain bool
}

// signature identifies an expression by its own fields and its arguments' places.
type signature struct {
	op         plan.Op
	typ        types.Type
	value      types.Value
	name, args string
}

// Compile prepares expressions for batches whose columns are layout.
func Compile(exprs []*plan.Expr, layout []plan.ColID) *Program { return compile(exprs, layout, false) }

func compile(exprs []*plan.Expr, layout []plan.ColID, plain bool) *Program {
	p := &Program{layout: layout, known: map[signature]int{}, plain: plain}
	for _, e := range exprs {
		p.results = append(p.results, p.place(e))
	}
	p.values = make([]*vector.Vector, len(layout)+len(p.steps))
	return p
}

// Run returns the results as a batch, good until the next call and only as long as b is.
func (p *Program) Run(b *vector.Batch) (*vector.Batch, error) {
	copy(p.values, b.Cols)
	for i, s := range p.steps {
		v, err := s(b)
		if err != nil {
			return nil, err
		}
		p.values[len(p.layout)+i] = v
	}
	return p.out.Project(&vector.Batch{Cols: p.values, Len: b.Len}, p.results), nil
}

func (p *Program) add(s step) int {
	p.steps = append(p.steps, s)
	return len(p.layout) + len(p.steps) - 1
}

// place adds the steps for e, and returns where its value will be.
func (p *Program) place(e *plan.Expr) int {
	if e.Op == plan.OpColumn {
		return slices.Index(p.layout, e.Col)
	}
	if column := onlyStringColumn(e); column != nil && !p.plain {
		return p.add(memoize(e, column, p.place(column)))
	}
	switch e.Op {
	case plan.OpAnd, plan.OpOr:
		return p.add(p.connective(e))
	case plan.OpCase:
		return p.add(p.choice(e))
	case plan.OpCoalesce:
		return p.add(p.coalesce(e))
	case plan.OpTry:
		return p.add(p.try(e))
	case plan.OpIn:
		return p.add(p.in(p.place(e.Args[0]), e.Args[1:]))
	default:
		return p.placeOnce(e)
	}
}

func (p *Program) placeOnce(e *plan.Expr) int {
	args := make([]int, len(e.Args))
	for i, arg := range e.Args {
		args[i] = p.place(arg)
	}
	key := signature{op: e.Op, typ: e.Type, value: e.Value, name: e.Func, args: fmt.Sprint(args)}
	// A volatile function is never shared. What is computed from it then has other arguments, so is not either.
	if place, ok := p.known[key]; ok && (len(args) > 0 || !e.IsVolatile()) {
		return place
	}
	if e.Op == plan.OpConst {
		p.known[key] = p.add(constant(e))
	} else {
		p.known[key] = p.add(p.call(e, args))
	}
	return p.known[key]
}

// constant spells its value out for as many rows as a batch has, so that no kernel needs a form for constants.
func constant(e *plan.Expr) step {
	var all, view vector.Vector
	return func(b *vector.Batch) (*vector.Vector, error) {
		if all.Len < b.Len {
			all.Repeat(e.Type, e.Value, max(b.Len, min(2*all.Len, vector.BatchSize)))
		}
		view.Slice(&all, 0, b.Len)
		return &view, nil
	}
}

func (p *Program) call(e *plan.Expr, places []int) step {
	call := e.Bind()
	var args vector.Batch
	var out vector.Vector
	return func(b *vector.Batch) (*vector.Vector, error) {
		return &out, call.Run(&out, args.Project(&vector.Batch{Cols: p.values}, places).Cols, b.Len)
	}
}

// partial computes an expression for only some rows of a batch, so that the others can raise no error.
type partial struct {
	program *Program
	columns []int
	all     vector.Batch
	picked  *vector.Batch
}

func newPartial(e *plan.Expr, layout []plan.ColID, plain bool) *partial {
	ids := plan.Uses(e).IDs()
	return &partial{program: compile([]*plan.Expr{e}, ids, plain), columns: Places(ids, layout), picked: vector.Blank(len(ids))}
}

// run returns a value for each of rows, which rise and are not empty.
func (p *partial) run(b *vector.Batch, rows []int32) (*vector.Vector, error) {
	input := p.all.Project(b, p.columns)
	if len(rows) < b.Len {
		p.picked.Pick(input, rows)
		input = p.picked
	}
	out, err := p.program.Run(input)
	if err != nil {
		return nil, err
	}
	return out.Cols[0], nil
}

// Places returns where each of ids is in layout.
func Places(ids, layout []plan.ColID) []int {
	places := make([]int, len(ids))
	for i, id := range ids {
		places[i] = slices.Index(layout, id)
	}
	return places
}
