package exchange

import (
	"context"
	"math"
	"slices"

	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

func init() { Register("sort", sortManager{}) }

// sortManager orders a map task's rows by partition, and by key if order is wanted, so that reducers only merge.
// It fills one partition at a time, which keeps its chunks large however many partitions there are.
type sortManager struct{}

var partitionType = types.Of(types.Int4)

func (sortManager) NewWriter(task *Task, schema Schema, out *Output) Writer {
	n := len(schema.Columns)
	tagged := Schema{
		Columns: append(slices.Clip(schema.Columns), partitionType),
		Order:   append([]vector.SortKey{{Col: n}}, schema.Order...),
	}
	return &sortWriter{Sorter: task.NewSorter(tagged), out: out, tagged: vector.Blank(n + 1)}
}

// sortWriter sorts rows with their partition as one more column.
type sortWriter struct {
	*Sorter
	out    *Output
	tagged *vector.Batch
}

func (w *sortWriter) Write(partition int, b *vector.Batch, rows []int32) error {
	for i, col := range b.Cols {
		w.tagged.Cols[i].Pick(col, rows)
	}
	tags := vector.Make[int32](w.tagged.Cols[len(b.Cols)], partitionType, len(rows))
	for i := range tags {
		tags[i] = int32(partition)
	}
	w.tagged.Len = len(rows)
	return w.Add(w.tagged)
}

func (w *sortWriter) Flush() error {
	return w.Drain(func(b *vector.Batch) error {
		n := len(b.Cols) - 1
		untagged := &vector.Batch{Cols: b.Cols[:n], Len: b.Len}
		tags := vector.Values[int32](b.Cols[n])
		rows := vector.Identity(b.Len)
		for len(tags) > 0 {
			end, _ := slices.BinarySearch(tags, tags[0]+1)
			if err := w.out.Append(int(tags[0]), untagged, rows[:end]); err != nil {
				return err
			}
			tags, rows = tags[end:], rows[end:]
		}
		return nil
	})
}

func (sortManager) Read(ctx context.Context, task *Task, schema Schema, blocks []Block, emit vector.Emit) error {
	if len(schema.Order) == 0 {
		return task.stream(ctx, blocks, schema.Columns, emit)
	}
	runs, release, err := task.Collect(ctx, blocks, schema.Columns, math.MaxInt64)
	if err != nil {
		return err
	}
	defer release()
	return Merge(schema, runs, emit)
}
