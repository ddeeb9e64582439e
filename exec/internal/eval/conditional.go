package eval

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// The expressions here compute an argument only for the rows that earlier ones have left open.

func (p *Program) partials(exprs []*plan.Expr) []*partial {
	parts := make([]*partial, len(exprs))
	for i, e := range exprs {
		parts[i] = newPartial(e, p.layout, p.plain)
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
			if results[row] = 1 - decisive; unknown[row] {
				out.SetNull(int(row))
			}
		}
		return &out, nil
	}
}

func (p *Program) try(e *plan.Expr) step {
	cond, otherwise := newPartial(e.Args[0], p.layout, p.plain), constant(plan.True)
	return func(b *vector.Batch) (*vector.Vector, error) {
		if v, err := cond.run(b, vector.Identity(b.Len)); err == nil {
			return v, nil
		}
		return otherwise(b)
	}
}

// mosaic assembles a vector from parts that each cover some of its rows.
type mosaic struct {
	parts, out vector.Vector
	places     []int32
}

func (m *mosaic) start(e *plan.Expr, n int) {
	m.parts.Reset(e.Type)
	m.places = vector.Resize(m.places, n)
}

// add gives rows the values of part. A later part may take some of them over.
func (m *mosaic) add(part *vector.Vector, rows []int32) {
	for i, row := range rows {
		m.places[row] = int32(m.parts.Len + i)
	}
	m.parts.Append(part)
}

func (m *mosaic) finish() *vector.Vector {
	m.out.Pick(&m.parts, m.places)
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
		conds, results = append(conds, newSelector(cond, p.layout, p.plain)), append(results, pair[len(pair)-1])
	}
	branches := p.partials(results)
	var m mosaic
	var open []int32
	return func(b *vector.Batch) (*vector.Vector, error) {
		m.start(e, b.Len)
		open = append(open[:0], vector.Identity(b.Len)...)
		for i := 0; len(open) > 0; i++ {
			taken, err := conds[i](b, open)
			if err != nil {
				return nil, err
			}
			if len(taken) == 0 {
				continue
			}
			v, err := branches[i].run(b, taken)
			if err != nil {
				return nil, err
			}
			m.add(v, taken)
			open = without(open[:0], open, taken)
		}
		return m.finish(), nil
	}
}

func (p *Program) coalesce(e *plan.Expr) step {
	args := p.partials(e.Args)
	var m mosaic
	var open []int32
	return func(b *vector.Batch) (*vector.Vector, error) {
		m.start(e, b.Len)
		open = append(open[:0], vector.Identity(b.Len)...)
		for i := 0; i < len(args) && len(open) > 0; i++ {
			v, err := args[i].run(b, open)
			if err != nil || (i == 0 && v.Valid == nil) {
				return v, err
			}
			m.add(v, open)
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
	if len(taken) == len(rows) {
		return dst
	}
	n, next := len(dst), 0
	dst = vector.Resize(dst, n+len(rows))
	for i, row := range rows {
		if next == len(taken) {
			return dst[:n+copy(dst[n:], rows[i:])]
		}
		dst[n] = row
		same := vector.Bit(taken[next] == row)
		n, next = n+1-same, next+same
	}
	return dst[:n]
}
