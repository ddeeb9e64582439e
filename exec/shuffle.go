package exec

import (
	"slices"

	"github.com/zarrowdb/zarrow/exchange"
	"github.com/zarrowdb/zarrow/exec/internal/eval"
	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/team"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// write runs the stage's operators into its shuffle.
func (p *pipeline) write() (*exchange.Status, error) {
	s := p.Stage
	schema := exchange.Schema{Columns: p.columns.Types(s.Output), Order: s.Partitioning.Order}
	if s.RowFormat != nil {
		schema.Columns = plan.MessageColumns
	}
	partitioner, err := p.partitioner(schema)
	if err != nil {
		return nil, err
	}
	manager := p.managerFor(s.Partitioning.Scheme == plan.Kept || s.Partitioning.Scheme == plan.Sampled)
	p.shuffle.ExpectedRows = p.Shared.expectedRows(p.input.total)
	status, err := p.shuffle.Write(p.ID, manager, schema, partitioner, func(emit vector.Emit) error {
		if s.RowFormat != nil {
			return p.encodeRows(emit)
		}
		isKey := func(ordinal int) bool {
			return slices.Contains(s.Partitioning.Keys, ordinal) ||
				slices.ContainsFunc(s.Partitioning.Order, func(key vector.SortKey) bool { return key.Col == ordinal })
		}
		return p.run(s.Root, s.Output, flattening(schema.Columns, isKey, emit))
	})
	if err == nil {
		p.Shared.noteYield(p.input.total, status.Rows)
	}
	return status, err
}

// encodeRows emits the stage's rows as the client's messages.
func (p *pipeline) encodeRows(emit vector.Emit) error {
	const enough = 256 << 10
	encoder, out := p.Stage.RowFormat.NewEncoder(), vector.NewBatch(plan.MessageColumns)
	messages := out.Cols[0]
	emit = p.forKeeping(emit)
	return p.run(p.Stage.Root, p.Stage.Output, func(b *vector.Batch) (err error) {
		for row := 0; row < b.Len && err == nil; row++ {
			messages.Data, err = encoder.Append(messages.Data, b, row)
			messages.EndString()
			if err == nil && (len(messages.Data) >= enough || row == b.Len-1) {
				out.Len = messages.Len
				err = emit(out)
				out.Reset()
			}
		}
		return err
	})
}

// managerFor returns the session's manager, except for rows that stay with their task, such as results, which must keep
// their order.
func (p *pipeline) managerFor(unshuffled bool) exchange.Manager {
	if unshuffled {
		return exchange.InOrder
	}
	return p.manager
}

func (p *pipeline) partitioner(schema exchange.Schema) (exchange.Partitioner, error) {
	switch how := &p.Stage.Partitioning; how.Scheme {
	case plan.Hash:
		return exchange.ByHash(how.Keys, how.Count), nil
	case plan.Sampled:
		return exchange.Sampling(how.Stride), nil
	case plan.ByRange:
		bounds, err := once(p, how, "a sample for range bounds",
			func(*memory.Reservation, *team.Team) (*vector.Batch, error) {
				sample := exchange.Sample{Rows: vector.NewBatch(schema.Columns)}
				err := p.shuffle.Fetch(p.ctx, p.blocks(how.Sample), schema.Columns, sample.Add)
				return exchange.Bounds(sample.Rows, how.Order, how.Count), err
			})
		if err != nil {
			return nil, err
		}
		return exchange.ByRange(how.Order, bounds), nil
	default:
		return exchange.Single{}, nil
	}
}

func (p *pipeline) read(n *plan.Read, want []plan.ColID, emit vector.Emit) error {
	var out vector.Batch
	indexes := eval.Ordinals(want, n.Cols)
	schema := exchange.Schema{Columns: p.columns.Types(n.Cols), Order: n.Order}
	isOwn := p.Source.IsZero() && n.Input.Access != plan.Everything
	return p.managerFor(n.Input.Access == plan.OwnMap).Read(p.ctx, p.shuffle, schema, p.blocks(n.Input),
		func(b *vector.Batch) error {
			bytesPerRow := float64(b.Size()) / float64(max(b.Len, 1))
			return out.Project(b, indexes).Chunks(func(part *vector.Batch) error {
				if !isOwn {
					return emit(part)
				}
				return p.input.pass(bytesPerRow*float64(part.Len), func() error { return emit(part) })
			})
		})
}
