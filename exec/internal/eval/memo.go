package eval

import (
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// onlyStringColumn returns the string column that e is a function of, if it reads no other.
func onlyStringColumn(e *plan.Expr) (column *plan.Expr) {
	other := e.Any(func(e *plan.Expr) bool {
		if e.Op != plan.OpColumn {
			return false
		}
		if column == nil {
			column = e
		}
		return e.Col != column.Col || e.Type.Layout() != types.Bytes
	})
	if other || column == nil || e.IsVolatile() {
		return nil
	}
	return column
}

// memo computes an expression of one string column once for each entry of the column's dictionary.
type memo struct {
	program *Program
	// The dictionary with this stamp has covered seen rows. Once ready, results has a value for each entry and then for
	// NULL.
	stamp         uint64
	seen          int
	ready, failed bool
	results, out  vector.Vector
	// ofValues is results without the last, and so usually without a NULL to look for.
	ofValues vector.Vector
	codes    []int32
}

func (p *Program) memoize(e, column *plan.Expr) step {
	ordinal, inner := p.compileFlat(column), p.mode
	inner.plain = true
	m := &memo{program: compile([]*plan.Expr{e}, []plan.ColID{column.Col}, inner)}
	var recent *repeats
	if searchesText(e, column) {
		recent = newRepeats(e, column, m.program, p.account())
	}
	return func(b *vector.Batch) (*vector.Vector, error) {
		v := p.values[ordinal]
		if m.covers(v) {
			return m.lookUp(v), nil
		}
		return recent.runOr(m.program, &vector.Batch{Cols: p.values[ordinal : ordinal+1], Len: b.Len})
	}
}

// covers fills in the results when the rows seen have made that worth its cost, and reports whether it has them.
func (m *memo) covers(v *vector.Vector) bool {
	if v.Dict == nil || v.Dict.Stamp == 0 {
		return false
	}
	if v.Dict.Stamp != m.stamp {
		m.stamp, m.seen, m.ready, m.failed = v.Dict.Stamp, 0, false, false
	}
	m.seen += v.Len
	if !m.ready && !m.failed && m.seen > v.Dict.Len && v.Dict.CopiedBytes() <= batchLimit {
		// An entry that fails may be one that no row has, so after an error rows are computed one by one.
		m.failed = m.fill(v.Dict) != nil
		m.ready = !m.failed
	}
	return m.ready
}

func (m *memo) fill(dict *vector.Vector) error {
	entries := vector.NewBatch([]types.Type{dict.Type})
	entries.Append(&vector.Batch{Cols: []*vector.Vector{dict}, Len: dict.Len})
	entries.AppendValues(types.Null)
	out, err := m.program.Run(entries)
	if err != nil {
		return err
	}
	m.results.Reset(out.Cols[0].Type)
	m.results.Append(out.Cols[0])
	m.results.Seal()
	m.ofValues.Slice(&m.results, 0, dict.Len)
	m.ofValues.Seal()
	return nil
}

func (m *memo) lookUp(v *vector.Vector) *vector.Vector {
	if v.Valid == nil {
		m.out.Pick(&m.ofValues, v.Codes)
		return &m.out
	}
	m.codes = append(m.codes[:0], v.Codes...)
	for i := range m.codes {
		if v.IsNull(i) {
			m.codes[i] = int32(v.Dict.Len)
		}
	}
	m.out.Pick(&m.results, m.codes)
	return &m.out
}
