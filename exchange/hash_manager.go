package exchange

import (
	"context"

	"github.com/zarrowdb/zarrow/internal/vector"
)

func init() { Register("hash", hashManager{}) }

// InOrder writes rows as they come. It serves output that is not shuffled, whatever manager the session has.
var InOrder Manager = hashManager{}

// hashManager appends each row to its partition unsorted. A reducer works on blocks as they arrive, and sorts if order
// is wanted.
type hashManager struct{}

func (hashManager) NewWriter(_ *Task, _ Schema, out *Output) Writer { return hashWriter{out} }

type hashWriter struct{ out *Output }

func (w hashWriter) Write(partition int, b *vector.Batch, rows []int32) error {
	return w.out.Append(partition, b, rows)
}
func (hashWriter) Flush() error { return nil }
func (hashWriter) Close()       {}

func (hashManager) Read(ctx context.Context, task *Task, schema Schema, blocks []Block, emit vector.Emit) error {
	if len(schema.Order) == 0 {
		return task.stream(ctx, blocks, schema.Columns, emit)
	}
	sorter := task.NewSorter(schema)
	defer sorter.Close()
	if err := task.Fetch(ctx, blocks, schema.Columns, sorter.Add); err != nil {
		return err
	}
	return sorter.Drain(emit)
}
