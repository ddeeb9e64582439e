package objecttest

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/zarrowdb/zarrow/internal/object"
)

// Fault is what becomes of one request.
type Fault uint8

// The faults.
const (
	None Fault = iota
	// Failed does not reach the store.
	Failed
	// AnswerLost takes effect, and is reported as failed.
	AnswerLost
	// Duplicated reaches the store twice, and gets the second answer.
	Duplicated
	// Late is reported as failed, and takes effect after that.
	Late
)

// Request describes a call to a Faulty store.
type Request struct {
	Path    string
	IsWrite bool
}

// Faulty passes requests to another store, with delays and faults.
type Faulty struct {
	Store object.Store
	// Decide gives a request's fault, and how long it and its answer each take. It must be safe for concurrent use.
	Decide func(Request) (Fault, time.Duration)

	late sync.WaitGroup
}

// ErrInjected is the error of every fault.
var ErrInjected = errors.New("an injected fault")

// Wait returns once all Late requests have taken effect.
func (f *Faulty) Wait() { f.late.Wait() }

func (f *Faulty) do(r Request, request func() error) (err error) {
	const lateness = 100 // times the delay
	fault, delay := f.Decide(r)
	time.Sleep(delay)
	switch {
	case fault == Failed || (fault == Late && !r.IsWrite):
		err = ErrInjected
	case fault == Late:
		f.late.Go(func() {
			time.Sleep(lateness * delay)
			_ = request() // no one hears the answer
		})
		err = ErrInjected
	case fault == AnswerLost:
		_, err = request(), ErrInjected
	case fault == Duplicated:
		_, err = request(), request()
	default:
		err = request()
	}
	time.Sleep(delay)
	return err
}

func read[T any](f *Faulty, path string, request func() (T, error)) (T, error) {
	var answer, none T
	err := f.do(Request{Path: path}, func() (err error) {
		answer, err = request()
		return err
	})
	if err != nil {
		return none, err
	}
	return answer, nil
}

func (f *Faulty) Stat(ctx context.Context, path string) (object.Info, error) {
	return read(f, path, func() (object.Info, error) { return f.Store.Stat(ctx, path) })
}

func (f *Faulty) List(ctx context.Context, folder string) ([]object.Info, error) {
	return read(f, folder, func() ([]object.Info, error) { return f.Store.List(ctx, folder) })
}

func (f *Faulty) ListAfter(ctx context.Context, folder, name string) ([]object.Info, error) {
	return read(f, folder, func() ([]object.Info, error) { return f.Store.ListAfter(ctx, folder, name) })
}

func (f *Faulty) Walk(ctx context.Context, folder string) ([]object.Info, error) {
	return read(f, folder, func() ([]object.Info, error) { return f.Store.Walk(ctx, folder) })
}

func (f *Faulty) StartWalk(
	ctx context.Context, folder string,
) (first []object.Info, all func() ([]object.Info, error), err error) {
	first, err = read(f, folder, func() (first []object.Info, err error) {
		first, all, err = f.Store.StartWalk(ctx, folder)
		return first, err
	})
	if err != nil {
		return nil, nil, err
	}
	return first, all, nil
}

func (f *Faulty) Open(ctx context.Context, info object.Info) (object.File, error) {
	return read(f, info.Path, func() (object.File, error) { return f.Store.Open(ctx, info) })
}

func (f *Faulty) Read(ctx context.Context, path string) ([]byte, string, error) {
	answer, err := read(f, path, func() (answer file, err error) {
		answer.data, answer.info.Version, err = f.Store.Read(ctx, path)
		return answer, err
	})
	return answer.data, answer.info.Version, err
}

func (f *Faulty) Create(ctx context.Context, path string) (object.Writer, error) {
	return &writer{commit: func(data []byte) error {
		return f.do(Request{path, true}, func() error { return object.Put(ctx, f.Store, path, data) })
	}}, nil
}

func (f *Faulty) PutIfAbsent(ctx context.Context, path string, data []byte) error {
	return f.do(Request{path, true}, func() error { return f.Store.PutIfAbsent(ctx, path, data) })
}

func (f *Faulty) Remove(ctx context.Context, path string) error {
	return f.do(Request{path, true}, func() error { return f.Store.Remove(ctx, path) })
}

func (f *Faulty) Resolve(path string) (string, error) { return f.Store.Resolve(path) }
