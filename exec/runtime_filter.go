package exec

import (
	"slices"

	"github.com/zarrowdb/zarrow/exec/internal/hashtable"
	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/team"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// addRuntimeFilter makes a scan skip the row groups and rows whose key another stage does not have.
func (p *pipeline) addRuntimeFilter(s *scanner, n *plan.Scan, planned *plan.RuntimeFilter) error {
	runtimeFilter, err := once(p, planned, "a runtime filter",
		func(r *memory.Reservation, t *team.Team) (*hashtable.RuntimeFilter, error) {
			return p.buildRuntimeFilter(planned, r, t)
		})
	if err != nil || runtimeFilter == nil {
		return err
	}
	var scratch hashtable.Scratch
	passing := func(b *vector.Batch) ([]int32, error) { return runtimeFilter.Pass(&scratch, b.Cols[0]), nil }
	s.tests = append(
		s.tests, &scanTest{columns: []int{slices.Index(n.Cols, planned.Col)}, passing: passing, optional: true},
	)
	field := n.Field(planned.Col)
	if field.Partition && (field.Type.IsWord() || field.Type.Kind == types.Text) {
		s.predicates = append(s.predicates, partitionsWithin(runtimeFilter, field))
	}
	if runtimeFilter.Bounded && field.Type.IsWord() {
		s.predicates = append(s.predicates,
			tabular.PruningPredicate{
				Field:   field.Stored(),
				Outcome: function.Greater | function.Equal,
				Values:  []types.Value{types.IntValue(runtimeFilter.Min)},
			},
			tabular.PruningPredicate{
				Field:   field.Stored(),
				Outcome: function.Less | function.Equal,
				Values:  []types.Value{types.IntValue(runtimeFilter.Max)},
			})
	}
	return nil
}

// partitionsWithin rules out the files that have one value of a field, if that does not pass a runtime filter.
func partitionsWithin(runtimeFilter *hashtable.RuntimeFilter, field tabular.Field) tabular.PruningPredicate {
	return tabular.PruningPredicate{Field: field.Stored(), Test: func(r tabular.Range) bool {
		if types.Compare(field.Type, r.Min, r.Max) != 0 {
			return true
		}
		key := vector.New(field.Type)
		key.AppendValue(r.Min)
		return len(runtimeFilter.Pass(new(hashtable.Scratch), key)) > 0
	}}
}

// buildRuntimeFilter returns nil if the other stage has turned out too large.
func (p *pipeline) buildRuntimeFilter(
	planned *plan.RuntimeFilter, r *memory.Reservation, t *team.Team,
) (*hashtable.RuntimeFilter, error) {
	const maxBytes = 256 << 20 // every worker reads all of the stage's output
	if bytes := p.bytesOf(planned.Input); bytes > maxBytes || !r.TryResize(bytes) {
		return nil, nil
	}
	columns := p.columns.Types(planned.Cols)
	chunks, err := p.shuffle.FetchAll(p.ctx, p.blocks(planned.Input), columns, []int{planned.Key}, t)
	if err != nil {
		return nil, err
	}
	keys := make([]*vector.Vector, len(chunks))
	for i, chunk := range chunks {
		keys[i] = chunk.Cols[0]
	}
	runtimeFilter := hashtable.NewRuntimeFilter(keys, t)
	r.TryResize(runtimeFilter.Footprint())
	return runtimeFilter, nil
}
