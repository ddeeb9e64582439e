package worker

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/zarrowdb/zarrow/cluster/internal/rpc/pb"
	"github.com/zarrowdb/zarrow/exchange"
	"github.com/zarrowdb/zarrow/internal/plan"
)

// WideFrom is the number of map outputs from which a driver no longer lists each reducer's blocks, which is work of
// maps × reducers in one place. It gives all reducers the same directory, and each asks the holders: one more round
// trip.
const WideFrom = 256

// WideInput is the partitions from From up to To of the outputs in a directory.
type WideInput struct {
	Directory []byte
	From, To  int32
}

// Directory encodes where some outputs of one stage are.
func Directory(outputs []*exchange.Status) []byte {
	var entries []exchange.Block
	for _, output := range outputs {
		if len(output.Sizes) > 0 { // an empty one may not even exist
			entries = append(entries, exchange.Block{
				Address: output.Address, First: exchange.ChunkID{Output: output.ID},
			})
		}
	}
	// Only a string that is not UTF-8 could fail, and addresses have been sent before.
	data, _ := proto.Marshal(encodeInput(entries))
	return data
}

// commonBlocks holds the blocks of the wide inputs that all of a stage's tasks read whole, by their directories.
type commonBlocks struct {
	mu          sync.Mutex
	byDirectory map[string][]exchange.Block
}

// locate fills in the blocks of the task's inputs.
func (t *Task) locate(ctx context.Context, node *exchange.Node, common *commonBlocks) (err error) {
	if t.ListBlocks != nil {
		t.Inputs = t.ListBlocks()
	}
	for i, wide := range t.Wide {
		if t.Stage.Inputs[i].Access == plan.Everything {
			t.Inputs[i], err = common.locate(ctx, node, t.ID.QueryID, wide)
		} else {
			t.Inputs[i], err = wide.locate(ctx, node, t.ID.QueryID)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w WideInput) locate(ctx context.Context, node *exchange.Node, query exchange.QueryID) ([]exchange.Block, error) {
	var directory pb.Input
	if err := proto.Unmarshal(w.Directory, &directory); err != nil {
		return nil, err
	}
	outputs := map[string][]exchange.OutputID{}
	for _, entry := range decodeInput(query, &directory) {
		outputs[entry.Address] = append(outputs[entry.Address], entry.First.Output)
	}
	return node.Locate(ctx, outputs, w.From, w.To)
}

// locate asks once for all the tasks, and gives the blocks in the order of their map tasks, as a driver lists them.
func (c *commonBlocks) locate(
	ctx context.Context, node *exchange.Node, query exchange.QueryID, wide WideInput,
) ([]exchange.Block, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if blocks, ok := c.byDirectory[string(wide.Directory)]; ok {
		return blocks, nil
	}
	blocks, err := wide.locate(ctx, node, query)
	if err != nil {
		return nil, err
	}
	byTask := func(a, b exchange.Block) int { return cmp.Compare(a.First.Output.Task, b.First.Output.Task) }
	if !slices.IsSortedFunc(blocks, byTask) {
		slices.SortStableFunc(blocks, byTask)
	}
	if c.byDirectory == nil {
		c.byDirectory = map[string][]exchange.Block{}
	}
	c.byDirectory[string(wide.Directory)] = blocks
	return blocks, nil
}
