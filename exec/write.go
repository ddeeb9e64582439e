package exec

import (
	"bytes"
	"slices"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage"
)

// output is where a Write puts some columns of some of its rows.
type output struct {
	writer storage.Writer
	picker *picker
	// isChanges marks the one for the sink's Changes.
	isChanges bool
	rows      []int32
}

// store runs a Write. It emits nothing until all its files are whole, and removes them if it fails.
func (p *pipeline) store(n *plan.Write, want []plan.ColID, emit vector.Emit) error {
	layout := n.Uses().IDs()
	reservation := p.shuffle.Reserve("a write to " + n.Sink.Name)
	defer reservation.Release()
	outputs := []*output{{
		writer: storage.NewTableWriter(p.Files.Store, n.Sink, reservation.Limit()),
		picker: newPicker(n.Cols, layout),
	}}
	if changes := n.Sink.Changes; changes != nil {
		outputs = append(outputs, &output{
			writer:    storage.NewTableWriter(p.Files.Store, *changes, reservation.Limit()),
			picker:    newPicker(n.ChangeCols, layout),
			isChanges: true,
		})
	}
	for _, o := range outputs {
		defer o.writer.Abort(p.ctx)
	}

	changed, dropped := slices.Index(layout, n.Changed), slices.Index(layout, n.Dropped)
	var count int64
	err := p.run(n.Input, layout, func(b *vector.Batch) error {
		count += int64(b.Len)
		if changed >= 0 {
			count -= int64(bytes.Count(b.Cols[changed].Data[:b.Len], []byte{0}))
		}
		var held int64
		for _, o := range outputs {
			held += o.writer.Footprint()
		}
		if err := reservation.Insist(held); err != nil { // A row group cannot be much smaller.
			return err
		}
		for _, o := range outputs {
			rows := vector.Identity(b.Len)
			if changed >= 0 && (o.isChanges || n.Sink.OnlyChanged) {
				rows = o.without(rows, b.Cols[changed], 0)
			}
			if dropped >= 0 && !o.isChanges {
				rows = o.without(rows, b.Cols[dropped], 1)
			}
			if err := o.picker.emit(b, rows, func(b *vector.Batch) error {
				return o.writer.Write(p.ctx, b)
			}); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	results := &plan.Values{
		Cols: []plan.ColID{n.File, n.Count}, Rows: [][]types.Value{{types.Null, types.IntValue(count)}},
	}
	for _, o := range outputs {
		files, err := o.writer.Close()
		if err != nil {
			return err
		}
		for _, file := range files {
			file.OfChanges = o.isChanges
			results.Rows = append(results.Rows, []types.Value{
				types.TextValue(storage.EncodeFile(file)), types.IntValue(0),
			})
		}
	}
	return p.values(results, want, emit)
}

// without leaves out the rows in which a boolean has a value.
func (o *output) without(rows []int32, flags *vector.Vector, value byte) []int32 {
	o.rows = slices.DeleteFunc(append(o.rows[:0], rows...), func(row int32) bool { return flags.Data[row] == value })
	return o.rows
}
