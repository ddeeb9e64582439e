package delta

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// This file reads a log from its newest checkpoint on.

var logName = regexp.MustCompile(
	`^(\d{20})\.(?:json|checkpoint(?:\.\d{10}\.(\d{10}))?\.parquet|checkpoint\.([0-9a-f-]{36})\.\w+)$`,
)

// listing is what a log's folder holds, up to some version.
type listing struct {
	newest int64
	// checkpoint holds the files of the newest checkpoint that is complete.
	checkpoint   []object.Info
	checkpointed int64
	// commits holds the versions that have one, in order.
	commits []int64
}

func (l *tableLog) list(ctx context.Context, until int64) (found listing, err error) {
	if err := l.guard(l.path("")); err != nil {
		return found, err
	}
	entries, err := l.store.List(ctx, l.path(""))
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	found.newest, found.checkpointed = -1, -1
	chunks := map[string][]object.Info{}
	for _, entry := range entries {
		parts := logName.FindStringSubmatch(entry.Name())
		if parts == nil {
			continue
		}
		version, _ := strconv.ParseInt(parts[1], 10, 64)
		if version > until {
			break
		}
		found.newest = version
		if parts[3] == "" && strings.HasSuffix(entry.Path, ".json") {
			found.commits = append(found.commits, version)
			continue
		}
		count, _ := strconv.Atoi(parts[2])
		key := parts[1] + parts[2] + parts[3]
		chunks[key] = append(chunks[key], entry)
		if len(chunks[key]) == max(count, 1) {
			found.checkpoint, found.checkpointed = chunks[key], version
		}
	}
	return found, object.Failure("read", l.path(""), err)
}

// errMissing reports a log that lacks a version.
type errMissing int64

func (e errMissing) Error() string {
	return fmt.Sprintf("damaged Delta log: version %d is missing", int64(e))
}

// load replays the log up to a version. It returns too the last file that it has read.
func (l *tableLog) load(ctx context.Context, until int64) (*replay, object.Info, error) {
	found, err := l.list(ctx, until)
	if err != nil {
		return nil, object.Info{}, err
	}
	r, last := newReplay(l.owner), object.Info{}
	for _, chunk := range found.checkpoint {
		last, err = l.loadCheckpoint(ctx, chunk.Path, r)
		if err != nil {
			return nil, last, err
		}
	}
	// A checkpoint does not say who made the commits before it.
	r.state.version, r.state.lastOutsideRewrite = found.checkpointed, max(found.checkpointed, 0)
	for r.state.version < found.newest {
		const atOnce = 8 * concurrentReads
		commits, files, err := l.readCommits(ctx, r.state.version+1, min(found.newest-r.state.version, atOnce))
		if err != nil {
			return nil, last, err
		}
		for i, c := range commits {
			if c == nil {
				return nil, last, errMissing(r.state.version + 1)
			}
			if _, err := r.next(c); err != nil {
				return nil, last, err
			}
			last = files[i]
		}
	}
	return r, last, nil
}

// readCommits reads so many versions side by side. One that is absent has no actions.
func (l *tableLog) readCommits(ctx context.Context, first, count int64) ([]commit, []object.Info, error) {
	commits, files := make([]commit, count), make([]object.Info, count)
	var group errgroup.Group
	group.SetLimit(concurrentReads)
	for i := range count {
		group.Go(func() (err error) {
			commits[i], files[i], err = l.readCommit(ctx, first+i)
			return err
		})
	}
	return commits, files, group.Wait()
}

// loadVersion fails with 40001 if another engine has cleaned the log past the version.
func (l *tableLog) loadVersion(ctx context.Context, version int64) (*snapshot, error) {
	r, _, err := l.load(ctx, version)
	if errors.As(err, new(errMissing)) || (err == nil && r.state.version != version) {
		return nil, l.errCleaned()
	}
	if err != nil {
		return nil, err
	}
	return r.snapshot()
}

func (l *tableLog) errCleaned() error {
	const message = `could not serialize access: the log of "%s" has been cleaned past the transaction's snapshot`
	return sqlerr.New(sqlerr.SerializationFailure, message, l.folder).WithHint("Run the transaction again.")
}
