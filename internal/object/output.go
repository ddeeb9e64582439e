package object

import "context"

// Output is a Writer whose errors name its file.
type Output struct {
	path string
	out  Writer
}

// NewOutput starts a file. It appears only when committed, and then replaces any other.
func NewOutput(ctx context.Context, store Store, path string) (*Output, error) {
	out, err := store.Create(ctx, path)
	if err != nil {
		return nil, Failure("write", path, err)
	}
	return &Output{path, out}, nil
}

func (o *Output) Write(data []byte) (int, error) {
	n, err := o.out.Write(data)
	return n, Failure("write", o.path, err)
}

// Commit makes the file appear.
func (o *Output) Commit() error { return Failure("write", o.path, o.out.Commit()) }

// Abort discards the file, unless it has been committed.
func (o *Output) Abort() { o.out.Abort() }
