package worker

import (
	"context"

	"google.golang.org/protobuf/proto"

	"github.com/zarrowdb/zarrow/cluster/internal/rpc/pb"
	"github.com/zarrowdb/zarrow/exchange"
)

// WideFrom is the number of map outputs from which a driver no longer lists each reducer's blocks, which is work of
// maps × reducers in one place. It gives all reducers the same directory, and each asks the holders: one more round trip.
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
			entries = append(entries, exchange.Block{Address: output.Address, First: exchange.PieceID{Output: output.ID}})
		}
	}
	data, _ := proto.Marshal(encodeInput(entries)) // only a string that is not UTF-8 could fail, and addresses have been sent before
	return data
}

// locate fills in the blocks of the task's wide inputs.
func (t *Task) locate(ctx context.Context, node *exchange.Node) (err error) {
	for i, wide := range t.Wide {
		var directory pb.Input
		if err := proto.Unmarshal(wide.Directory, &directory); err != nil {
			return err
		}
		outputs := map[string][]exchange.OutputID{}
		for _, entry := range decodeInput(t.ID.QueryID, &directory) {
			outputs[entry.Address] = append(outputs[entry.Address], entry.First.Output)
		}
		if t.Inputs[i], err = node.Locate(ctx, outputs, wide.From, wide.To); err != nil {
			return err
		}
	}
	return nil
}
