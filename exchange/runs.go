package exchange

import (
	"context"

	"github.com/zarrowdb/zarrow/exchange/internal/fetch"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// Run is a sequence of chunks, each loaded when its turn comes. A loaded chunk may be kept, though not changed.
type Run []func() (*vector.Batch, error)

// Collect fetches the blocks whole, and gives each as a run in the order in which it was written. Call release when
// done.
//
// Remote chunks move into the node's budget, up to mostBytes of them, or its scratch folder as they arrive. Otherwise a
// reader that needs a chunk of every block at once could wait forever for room under the cap.
func (t *Task) Collect(
	ctx context.Context, blocks []Block, columns []types.Type, mostBytes int64,
) (runs []Run, release func(), err error) {
	runs = make([]Run, len(blocks))
	for i, b := range blocks {
		runs[i] = make(Run, len(b.Sizes))
	}
	held := t.node.store.NewOutput(t.quota)
	err = t.fetcher.Fetch(ctx, blocks, columns, func(p fetch.Chunk) error {
		if p.Remote == nil {
			runs[p.Block][p.Index] = p.Load
			return nil
		}
		i := held.Len()
		runs[p.Block][p.Index] = func() (*vector.Batch, error) { return held.Load(i, columns) }
		mostBytes -= p.Remote.Size()
		if mostBytes < 0 {
			defer p.Recycle()
			return held.Spill(0, p.Remote)
		}
		return held.Add(0, p.Remote)
	})
	if err != nil {
		t.discard(held)
		return nil, nil, err
	}
	return runs, func() { t.discard(held) }, nil
}
