// Package eval computes expressions over batches.
package eval

import (
	"fmt"
	"slices"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/meter"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// step computes one expression for a batch. Its result is good until its next call.
type step func(b *vector.Batch) (*vector.Vector, error)

// Program computes some expressions, and what they have in common once. It belongs to one goroutine.
type Program struct {
	layout  []plan.ColID
	columns func(plan.ColID) int
	// values holds the batch's columns and then each step's result.
	values []*vector.Vector
	steps  []step
	known  map[signature]int
	// constants marks the values that are the same for all rows.
	constants map[int]bool
	// flats says where the flat form of a nested value is.
	flats   map[int]int
	results []int
	out     vector.Batch
	mode
}

// mode is what the programs of an expression's parts have in common.
type mode struct {
	meter *meter.Meter
	// batchLimit is positive if whoever runs the program can do so again with fewer rows.
	batchLimit int64
	// plain is set within a memo, where dictionaries have already been dealt with.
	plain bool
}

func (m mode) account() *meter.Account { return m.meter.Account(m.batchLimit) }

// signature identifies an expression by its own fields and its arguments' ordinals.
type signature struct {
	op         plan.Op
	typ        types.Type
	value      types.Value
	name, args string
}

// Compile prepares expressions for batches whose columns are layout.
func Compile(exprs []*plan.Expr, layout []plan.ColID, m *meter.Meter) *Program {
	return compile(exprs, layout, mode{meter: m})
}

func compile(exprs []*plan.Expr, layout []plan.ColID, m mode) *Program {
	p := &Program{
		layout: layout, known: map[signature]int{}, constants: map[int]bool{}, mode: m, columns: indexOf(layout),
		flats: map[int]int{},
	}
	for _, e := range exprs {
		p.results = append(p.results, p.compile(e))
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

// compile adds the steps for e, and returns where its value will be.
func (p *Program) compile(e *plan.Expr) int {
	if e.Op == plan.OpColumn {
		return p.columns(e.Col)
	}
	if column := onlyStringColumn(e); column != nil && !p.plain && !readsChildren(e) {
		return p.add(p.memoize(e, column))
	}
	switch e.Op {
	case plan.OpAnd, plan.OpOr:
		return p.add(p.connective(e))
	case plan.OpCase:
		return p.add(p.choice(e))
	case plan.OpCoalesce:
		return p.add(p.coalesce(e))
	case plan.OpLet:
		return p.add(p.let(e))
	case plan.OpTry:
		return p.add(p.try(e))
	case plan.OpIn:
		return p.add(p.in(p.compileFlat(e.Args[0]), e.Args[1:]))
	default:
		return p.compileShared(e)
	}
}

func (p *Program) compileShared(e *plan.Expr) int {
	args := make([]int, len(e.Args))
	for i, arg := range e.Args {
		if takesChildren(e) {
			args[i] = p.compile(arg)
		} else {
			args[i] = p.compileFlat(arg)
		}
	}
	key := signature{op: e.Op, typ: e.Type, value: e.Value, name: e.Func, args: fmt.Sprint(args)}
	// A volatile function is never shared. What is computed from it then has other arguments, so is not either.
	isVolatile := (len(args) == 0 && e.IsVolatile()) || (e.Op == plan.OpCall && e.Scalar().Has(function.Volatile))
	if ordinal, ok := p.known[key]; ok && !isVolatile {
		return ordinal
	}
	var s step
	switch {
	case e.Op == plan.OpConst:
		s = p.constant(e)
	case !slices.ContainsFunc(args, func(arg int) bool { return !p.constants[arg] }) && !e.IsVolatile():
		s = p.once(e, args)
	case spellsInstant(e) && !p.plain:
		p.known[key] = p.add(p.spelling(e, args[0]))
		return p.known[key]
	default:
		p.known[key] = p.add(p.call(e, args))
		return p.known[key]
	}
	ordinal := p.add(s)
	p.known[key], p.constants[ordinal] = ordinal, true
	return ordinal
}

// constant spells its value out for as many rows as a batch has, so that no kernel needs a form for constants.
func (p *Program) constant(e *plan.Expr) step {
	var all, view vector.Vector
	account := p.account()
	return func(b *vector.Batch) (*vector.Vector, error) {
		if all.Len < b.Len {
			all.Repeat(e.Type, e.Value, max(b.Len, min(2*all.Len, vector.BatchSize)))
			if err := account.Hold(all.Footprint() + int64(len(e.Value.Str))); err != nil {
				return nil, err
			}
		}
		view.Slice(&all, 0, b.Len)
		return &view, nil
	}
}

// once computes, for the first row that needs it, a call on constants that was too costly for the planner.
func (p *Program) once(e *plan.Expr, ordinals []int) step {
	account := p.account()
	call := e.Bind(account)
	var one, out vector.Vector
	var zeros []int32
	isKnown := false
	return func(b *vector.Batch) (*vector.Vector, error) {
		if !isKnown {
			args := vector.Blank(len(ordinals))
			args.Slice(new(vector.Batch).Project(&vector.Batch{Cols: p.values}, ordinals), 0, 1)
			if bytes := args.CopiedBytes(); call.Copies() && bytes > batchLimit {
				if err := account.Hold(bytes); err != nil {
					return nil, err
				}
			}
			if err := call.Run(&one, args.Cols, 1); err != nil {
				return nil, err
			}
			isKnown = true
		}
		zeros = vector.Resize(zeros, b.Len)
		out.Pick(&one, zeros)
		return &out, nil
	}
}

func (p *Program) call(e *plan.Expr, ordinals []int) step {
	account := p.account()
	call := e.Bind(account)
	varying := slices.DeleteFunc(slices.Clone(ordinals), func(ordinal int) bool { return p.constants[ordinal] })
	var args vector.Batch
	var out vector.Vector
	return func(b *vector.Batch) (*vector.Vector, error) {
		var bytes int64
		for _, ordinal := range varying {
			bytes += p.values[ordinal].CopiedBytes()
		}
		if err := account.Admit(bytes, b.Len); err != nil {
			return nil, err
		}
		account.Work(b.Len + int(bytes))
		if call.Copies() && bytes > batchLimit { // The result is likely to be as large.
			if err := account.Hold(bytes); err != nil {
				return nil, err
			}
		}
		if err := call.Run(&out, args.Project(&vector.Batch{Cols: p.values}, ordinals).Cols, b.Len); err != nil {
			return nil, err
		}
		return &out, account.Hold(out.Footprint())
	}
}

// partial computes an expression for only some rows of a batch, so that the others can raise no error.
type partial struct {
	program *Program
	columns []int
	all     vector.Batch
	picked  *vector.Batch
}

func newPartial(e *plan.Expr, layout []plan.ColID, m mode) *partial {
	ids := plan.Uses(e).IDs()
	return &partial{
		program: compile([]*plan.Expr{e}, ids, m), columns: Ordinals(ids, layout), picked: vector.Blank(len(ids)),
	}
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

// Ordinals returns where each of ids is in layout.
func Ordinals(ids, layout []plan.ColID) []int {
	ordinals, index := make([]int, len(ids)), indexOf(layout)
	for i, id := range ids {
		ordinals[i] = index(id)
	}
	return ordinals
}

// indexOf returns a search of a layout. Most layouts rise, which spares reading all of a wide one.
func indexOf(layout []plan.ColID) func(plan.ColID) int {
	return func(id plan.ColID) int {
		if i, found := slices.BinarySearch(layout, id); found {
			return i
		}
		return slices.Index(layout, id)
	}
}
