package delta

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

// This file reads a table's past.

func (l *tableLog) History(ctx context.Context) (history []tableformat.Commit, err error) {
	found, err := l.list(ctx, math.MaxInt64)
	if err != nil {
		return nil, err
	}
	for versions := range slices.Chunk(found.commits, 8*concurrentReads) {
		first := versions[0]
		commits, files, err := l.readCommits(ctx, first, min(versions[len(versions)-1]-first+1, 16*concurrentReads))
		if err != nil {
			return nil, err
		}
		for i, c := range commits {
			if c == nil {
				continue
			}
			info := c.info()
			committed := time.UnixMilli(cmp.Or(info.InCommit, info.Timestamp))
			if info.InCommit == 0 && info.Timestamp == 0 {
				file, err := l.store.Stat(ctx, files[i].Path)
				if err != nil {
					return nil, object.Failure("read", files[i].Path, err)
				}
				committed = file.Modified
			}
			// Writers' clocks differ, but a later version is never earlier.
			if last := len(history) - 1; last >= 0 && committed.Before(history[last].Time) {
				committed = history[last].Time
			}
			history = append(history, tableformat.Commit{
				Version: first + int64(i), Time: committed, Role: info.Role, Operation: info.Operation,
			})
		}
	}
	return history, nil
}

func (l *tableLog) At(ctx context.Context, at tableformat.Travel) (tableformat.Snapshot, error) {
	if at.Version == nil {
		history, err := l.History(ctx)
		if err != nil {
			return nil, err
		}
		version, err := tableformat.VersionAt(history, *at.Time)
		if err != nil {
			return nil, err
		}
		at.Version = &version
	}
	r, _, err := l.load(ctx, *at.Version)
	if errors.As(err, new(errMissing)) || (err == nil && (r.state.version != *at.Version || *at.Version < 0)) {
		return nil, tableformat.ErrNoVersion(*at.Version)
	}
	if err != nil {
		return nil, object.Failure("read", l.folder, err)
	}
	s, err := r.snapshot()
	return s, object.Failure("read", l.folder, err)
}
