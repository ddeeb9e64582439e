package object

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"time"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// Refusal wraps an error of PutIfAbsent which proves that the request wrote nothing, and never will.
type Refusal struct{ Cause error }

func (r Refusal) Error() string { return r.Cause.Error() }
func (r Refusal) Unwrap() error { return r.Cause }

// Claim asks for about a quarter of a minute before it gives up.
const (
	claimAttempts = 14
	firstPause    = 20 * time.Millisecond
	longestPause  = 2 * time.Second
)

// Claim makes a file unless there is one, and finds out whose the file is. data must differ from every rival's.
//
// A conditional write can land although its answer is lost, and the answer to the next try does not say whose file
// is in the way. So only the contents decide. The result is one of these:
//   - nil: the file is ours.
//   - fs.ErrExist: the file is another's.
//   - an error of SQLSTATE 40003: the file may be ours, now or later.
//   - any other error: nothing was written.
func Claim(ctx context.Context, store Store, path string, data []byte) error {
	var err error
	for attempt := range claimAttempts {
		err = store.PutIfAbsent(ctx, path, data)
		if err == nil {
			return nil
		}
		if refusal, refused := errors.AsType[Refusal](err); refused && attempt == 0 {
			return Failure("write", path, refusal.Cause)
		}
		stored, _, readErr := store.Read(ctx, path)
		if readErr == nil && bytes.Equal(stored, data) {
			return nil
		}
		if readErr == nil {
			return fs.ErrExist
		}
		if Pause(ctx, min(firstPause<<attempt, longestPause)) != nil {
			break
		}
	}
	return sqlerr.New(sqlerr.CompletionUnknown, `cannot learn whether "%s" was written: %v`, path, err).
		WithHint("The transaction has committed whole or not at all. Look at the data before you run it again.")
}

// Pause waits for a time, unless the context ends first.
func Pause(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
