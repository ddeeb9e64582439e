package eval

import (
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/exec/internal/hashtable"
	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/meter"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// repeats keeps the results of a regular expression for the strings that it has lately seen, where they come without
// a dictionary. Addresses and agents in a log recur, and looking one up costs a fraction of matching it. So it is
// with days and months that are written as text.
type repeats struct {
	program *Program
	account *meter.Account
	seen    *hashtable.Table
	scratch hashtable.Scratch
	// results has a row for each string in seen.
	results, out vector.Vector
	fresh        vector.Batch
	view         vector.Vector
	// rows counts those since seen was emptied. isUseless is set once too few of them were repeats.
	rows      int
	isUseless bool
}

// searchesText reports whether e searches its column for more than whether a pattern matches.
func searchesText(e, column *plan.Expr) bool {
	isSearch := func(e *plan.Expr) bool {
		if e.IsCall("regexp_replace") && len(e.Args) == 3 && e.Args[1].Op == plan.OpConst {
			return !function.ReplacesQuickly(e.Args[1].Value.Str)
		}
		return e.Op == plan.OpCall && strings.HasPrefix(e.Func, "regexp_")
	}
	return column.Type.Kind == types.Text && e.Any(isSearch)
}

// spellsInstant reports whether e makes text of a date or a timestamp, and of nothing else but constants.
func spellsInstant(e *plan.Expr) bool {
	varies := func(arg *plan.Expr) bool { return arg.Op != plan.OpConst }
	return (e.Op == plan.OpCast || e.IsCall("to_char")) && e.Type.Kind == types.Text &&
		e.Args[0].Type.Kind.IsInstant() && e.Args[0].Type.IsWord() && !slices.ContainsFunc(e.Args[1:], varies)
}

// spelling is the step for such an expression, whose first argument is at an ordinal.
func (p *Program) spelling(e *plan.Expr, ordinal int) step {
	column, ofColumn, inner := plan.Column(0, e.Args[0].Type), *e, p.mode
	ofColumn.Args = append([]*plan.Expr{column}, e.Args[1:]...)
	inner.plain = true
	program := compile([]*plan.Expr{&ofColumn}, []plan.ColID{column.Col}, inner)
	recent := newRepeats(e, column, program, p.account())
	return func(b *vector.Batch) (*vector.Vector, error) {
		return recent.runOr(program, &vector.Batch{Cols: p.values[ordinal : ordinal+1], Len: b.Len})
	}
}

// runOr leaves to a program the batches that r, which may be nil, does not serve.
func (r *repeats) runOr(program *Program, input *vector.Batch) (*vector.Vector, error) {
	if r.serves(input.Cols[0]) {
		return r.run(input)
	}
	out, err := program.Run(input)
	if err != nil {
		return nil, err
	}
	return out.Cols[0], nil
}

func newRepeats(e, column *plan.Expr, program *Program, account *meter.Account) *repeats {
	r := &repeats{program: program, account: account, seen: hashtable.NewTable([]types.Type{column.Type})}
	r.results.Reset(e.Type)
	r.fresh.Cols = []*vector.Vector{&r.view}
	return r
}

// serves may be called on nil. It makes room for a batch.
func (r *repeats) serves(v *vector.Vector) bool {
	const mostStrings, mostBytes, trial = 1 << 16, 8 << 20, 8 * vector.BatchSize
	if r == nil || r.isUseless || v.CopiedBytes() > mostBytes/8 {
		return false
	}
	known := r.seen.Keys.Len
	r.isUseless = r.rows >= trial && 4*known > 3*r.rows
	if known > mostStrings || r.seen.Keys.Size()+r.results.Size() > mostBytes {
		r.forget()
	}
	return !r.isUseless
}

func (r *repeats) forget() {
	r.seen.Reset()
	r.results.Reset(r.results.Type)
	r.rows = 0
}

func (r *repeats) run(b *vector.Batch) (*vector.Vector, error) {
	known := r.seen.Keys.Len
	ids := r.seen.Insert(&r.scratch, b)
	r.rows += b.Len
	if all := r.seen.Keys; all.Len > known {
		r.fresh.Slice(all, known, all.Len)
		out, err := r.program.Run(&r.fresh)
		if err == nil {
			err = r.account.Hold(r.seen.Footprint() + 2*(r.results.Size()+out.CopiedBytes()))
		}
		if err != nil {
			r.forget()
			return nil, err
		}
		r.results.Append(out.Cols[0])
	}
	r.out.Pick(&r.results, ids)
	return &r.out, nil
}
