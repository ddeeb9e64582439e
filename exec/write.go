package exec

import (
	"bytes"
	"slices"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage"
)

// store runs a Write. It emits nothing until all its files are whole, and removes them if it fails.
func (p *pipeline) store(n *plan.Write, want []plan.ColID, emit vector.Emit) error {
	writer, reservation := storage.NewTableWriter(p.Files.Store, n.Sink), p.shuffle.Reserve("a write to "+n.Sink.Name)
	defer writer.Abort(p.ctx)
	defer reservation.Release()
	layout := n.Uses().IDs()
	stored, changed, dropped := newPicker(n.Cols, layout), slices.Index(layout, n.Changed), slices.Index(layout, n.Dropped)
	var count int64
	var kept []int32
	err := p.run(n.Input, layout, func(b *vector.Batch) error {
		rows, counted := vector.Identity(b.Len), b.Len
		if changed >= 0 {
			counted -= bytes.Count(b.Cols[changed].Data[:b.Len], []byte{0})
		}
		if dropped >= 0 {
			kept = slices.DeleteFunc(append(kept[:0], rows...), func(row int32) bool { return b.Cols[dropped].Data[row] != 0 })
			rows = kept
		}
		count += int64(counted)
		if err := reservation.Insist(writer.Footprint()); err != nil { // A row group cannot be much smaller.
			return err
		}
		return stored.emit(b, rows, func(b *vector.Batch) error { return writer.Write(p.ctx, b) })
	})
	var files []*storage.File
	if err == nil {
		files, err = writer.Close()
	}
	if err != nil {
		return err
	}
	results := &plan.Values{Cols: []plan.ColID{n.File, n.Count}, Rows: [][]types.Value{{types.Null, types.IntValue(count)}}}
	for _, file := range files {
		results.Rows = append(results.Rows, []types.Value{types.TextValue(storage.EncodeFile(file)), types.IntValue(0)})
	}
	return p.values(results, want, emit)
}
