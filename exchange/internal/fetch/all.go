package fetch

import (
	"context"

	"github.com/zarrowdb/zarrow/exchange/internal/block"
	"github.com/zarrowdb/zarrow/internal/team"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// share is what one of a team's members has made of some blocks.
type share struct {
	batches []*vector.Batch
	// merged, if set, is the last of batches, and takes further small chunks.
	merged  *vector.Batch
	remote  []block.Block
	metrics Metrics
	err     error
}

// FetchAll returns some columns of all the blocks' rows, for a consumer that keeps them. The team's members load the
// local blocks and merge their small chunks, of which a wide shuffle has too many for one core.
func (f *Fetcher) FetchAll(
	ctx context.Context, blocks []block.Block, columns []types.Type, ordinals []int, members *team.Team,
) ([]*vector.Batch, error) {
	const blocksPerShare = 256
	shares := make([]share, len(blocks)/blocksPerShare+1)
	members.Each(len(shares), func(i int) {
		own := blocks[i*blocksPerShare : min((i+1)*blocksPerShare, len(blocks))]
		shares[i].err = f.loadLocal(ctx, &shares[i], own, columns, ordinals)
	})
	var all share
	for _, s := range shares {
		if s.err != nil {
			return nil, s.err
		}
		all.batches, all.remote = append(all.batches, s.batches...), append(all.remote, s.remote...)
		f.Metrics.Add(s.metrics)
	}
	err := f.FetchMerged(ctx, all.remote, columns, func(p Chunk) error {
		all.add(p.Remote, ordinals)
		return nil
	})
	return all.batches, err
}

func (f *Fetcher) loadLocal(
	ctx context.Context, s *share, blocks []block.Block, columns []types.Type, ordinals []int,
) error {
	for _, b := range blocks {
		if err := ctx.Err(); err != nil {
			return err
		}
		store := f.Local(b.Address)
		if store == nil {
			s.remote = append(s.remote, b)
			continue
		}
		s.metrics.LocalBlocks++
		s.metrics.LocalBytes += b.Bytes()
		for i := range b.Sizes {
			chunk, err := store.Load(b.Chunk(i), columns)
			if err != nil {
				return err
			}
			s.add(chunk, ordinals)
		}
	}
	return nil
}

func (s *share) add(chunk *vector.Batch, ordinals []int) {
	const smallChunk = 4 << 10
	if chunk.Size() >= smallChunk {
		s.batches, s.merged = append(s.batches, new(vector.Batch).Project(chunk, ordinals)), nil
		return
	}
	var view vector.Batch
	view.Project(chunk, ordinals)
	if s.merged == nil {
		s.merged = vector.NewBatch(view.Types())
		s.batches = append(s.batches, s.merged)
	}
	s.merged.Append(&view)
}
