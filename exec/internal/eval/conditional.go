package eval

import (
	"errors"
	"slices"

	"github.com/zarrowdb/zarrow/internal/meter"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// The expressions here compute an argument only for the rows that earlier ones have left open.

func (p *Program) partials(exprs []*plan.Expr) []*partial {
	parts := make([]*partial, len(exprs))
	for i, e := range exprs {
		parts[i] = newPartial(e, p.layout, p.mode)
	}
	return parts
}

func (p *Program) connective(e *plan.Expr) step {
	args, decisive := p.partials(e.Args), uint8(vector.Bit(e.Op == plan.OpOr))
	var out vector.Vector
	var open []int32
	var unknown []bool
	return func(b *vector.Batch) (*vector.Vector, error) {
		results := vector.Make[uint8](&out, e.Type, b.Len)
		for i := range results {
			results[i] = decisive
		}
		open, unknown = append(open[:0], vector.Identity(b.Len)...), vector.Resize(unknown, b.Len)
		clear(unknown)
		for i := 0; i < len(args) && len(open) > 0; i++ {
			v, err := args[i].run(b, open)
			if err != nil {
				return nil, err
			}
			n := 0
			for j, row := range open {
				null := v.IsNull(j)
				open[n], unknown[row] = row, unknown[row] || null
				n += vector.Bit(null || v.Data[j] != decisive)
			}
			open = open[:n]
		}
		for _, row := range open {
			results[row] = 1 - decisive
			if unknown[row] {
				out.SetNull(int(row))
			}
		}
		return &out, nil
	}
}

func (p *Program) try(e *plan.Expr) step {
	cond, otherwise := newPartial(e.Args[0], p.layout, p.mode), p.constant(plan.True)
	return func(b *vector.Batch) (*vector.Vector, error) {
		if v, err := cond.run(b, vector.Identity(b.Len)); err == nil || errors.Is(err, meter.ErrBatchTooLarge) {
			return v, err
		}
		return otherwise(b)
	}
}

// mosaic assembles a vector from parts that each cover some of its rows.
type mosaic struct {
	parts, out vector.Vector
	indexes    []int32
	account    *meter.Account
}

func (m *mosaic) start(e *plan.Expr, n int) {
	m.parts.Reset(e.Type)
	m.indexes = vector.Resize(m.indexes, n)
}

// add gives rows the values of part. A later part may take some of them over.
func (m *mosaic) add(part *vector.Vector, rows []int32) error {
	bytes := m.parts.Size() + part.CopiedBytes()
	if err := m.account.Admit(bytes, len(m.indexes)); err != nil {
		return err
	}
	if err := m.account.Hold(2 * bytes); err != nil {
		return err
	}
	for i, row := range rows {
		m.indexes[row] = int32(m.parts.Len + i)
	}
	m.parts.Append(part)
	return nil
}

// point gives rows the one value at an index among the parts.
func (m *mosaic) point(index int, rows []int32) {
	for _, row := range rows {
		m.indexes[row] = int32(index)
	}
}

func (m *mosaic) finish() *vector.Vector {
	m.out.Pick(&m.parts, m.indexes)
	return &m.out
}

func (p *Program) choice(e *plan.Expr) step {
	var conds []selector
	var results []*plan.Expr
	for pair := range slices.Chunk(e.Args, 2) {
		cond := plan.True
		if len(pair) == 2 {
			cond = pair[0]
		}
		conds, results = append(conds, newSelector(cond, p.layout, p.mode)), append(results, pair[len(pair)-1])
	}
	branches, constants := p.partials(results), constantsOf(e.Type, results)
	onlyConstants := !slices.ContainsFunc(results, func(e *plan.Expr) bool { return e.Op != plan.OpConst })
	m := mosaic{account: p.account()}
	var open []int32
	return func(b *vector.Batch) (*vector.Vector, error) {
		m.start(e, b.Len)
		m.parts.Append(constants)
		open = append(open[:0], vector.Identity(b.Len)...)
		for i := 0; len(open) > 0; i++ {
			taken, err := conds[i](b, open)
			if err != nil {
				return nil, err
			}
			if results[i].Op == plan.OpConst || len(taken) == 0 {
				m.point(i, taken)
			} else if v, err := branches[i].run(b, taken); err != nil {
				return nil, err
			} else if err := m.add(v, taken); err != nil {
				return nil, err
			}
			open = without(open[:0], open, taken)
		}
		if onlyConstants { // strings then have a lasting dictionary
			m.out.Pick(constants, m.indexes)
			return &m.out, nil
		}
		return m.finish(), nil
	}
}

// constantsOf has a row for each expression, which matters only for one that is a constant.
func constantsOf(t types.Type, exprs []*plan.Expr) *vector.Vector {
	constants := vector.New(t)
	for _, e := range exprs {
		constants.AppendValue(e.Value)
	}
	constants.Seal()
	return constants
}

func (p *Program) coalesce(e *plan.Expr) step {
	args := p.partials(e.Args)
	m := mosaic{account: p.account()}
	var open []int32
	return func(b *vector.Batch) (*vector.Vector, error) {
		m.start(e, b.Len)
		open = append(open[:0], vector.Identity(b.Len)...)
		for i := 0; i < len(args) && len(open) > 0; i++ {
			v, err := args[i].run(b, open)
			if err != nil || (i == 0 && v.Valid == nil) {
				return v, err
			}
			if err := m.add(v, open); err != nil {
				return nil, err
			}
			n := 0
			for j, row := range open {
				open[n] = row
				n += vector.Bit(v.IsNull(j))
			}
			open = open[:n]
		}
		return m.finish(), nil
	}
}

// without appends to dst the rows that are not in taken. Both rise, and taken is a subset. dst may be rows[:0].
func without(dst, rows, taken []int32) []int32 {
	if len(taken) == 0 {
		return append(dst, rows...)
	}
	n := len(dst)
	dst = vector.Resize(dst, n+len(rows))
	for len(rows) > len(taken) { // marks, unlike a merge, let the processor work on several rows at once
		var marks [vector.BatchSize]uint8
		first, marked := rows[0], 0
		for ; marked < len(taken) && taken[marked]-first < vector.BatchSize; marked++ {
			marks[uint32(taken[marked]-first)%vector.BatchSize] = 1
		}
		within, _ := slices.BinarySearch(rows, first+vector.BatchSize)
		for _, row := range rows[:within] {
			dst[n] = row
			n += 1 - int(marks[uint32(row-first)%vector.BatchSize])
		}
		rows, taken = rows[within:], taken[marked:]
	}
	return dst[:n]
}

// subjectColumn is an id that no column has. Within the body of a let, it stands for the subject.
const subjectColumn plan.ColID = 0

// withSubject puts that column in place of the subject, except in the bodies of inner lets, which have their own.
func withSubject(e *plan.Expr) *plan.Expr {
	switch e.Op {
	case plan.OpSubject:
		return plan.Column(subjectColumn, e.Type)
	case plan.OpLet:
		return e
	default:
		return e.MapArgs(withSubject)
	}
}

func (p *Program) let(e *plan.Expr) step {
	body := withSubject(e.Args[1])
	layout := plan.Uses(body).Union(plan.SetOf(subjectColumn)).IDs()
	ordinals := append([]int{p.compile(e.Args[0])}, Ordinals(layout[1:], p.layout)...)
	program := compile([]*plan.Expr{body}, layout, p.mode)
	var input vector.Batch
	return func(b *vector.Batch) (*vector.Vector, error) {
		out, err := program.Run(input.Project(&vector.Batch{Cols: p.values, Len: b.Len}, ordinals))
		if err != nil {
			return nil, err
		}
		return out.Cols[0], nil
	}
}
