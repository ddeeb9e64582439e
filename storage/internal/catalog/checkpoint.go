package catalog

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"slices"
	"strconv"
	"strings"

	"github.com/zarrowdb/zarrow/internal/object"
)

// needsCheckpoint spaces checkpoints by the size of the catalog, so that their cost for each commit does not grow.
func (s *State) needsCheckpoint() bool {
	const leastInterval, entriesPerRecord = 100, 4
	interval := int64(leastInterval)
	for interval*entriesPerRecord < int64(s.byID.tree.Len()) {
		interval *= 2
	}
	return s.position%interval == 0
}

// checkpoint writes a state as one file, from which readers can start. If that fails they start from an earlier one.
func (l *Log) checkpoint(ctx context.Context, s *State) {
	err := object.Put(ctx, l.store, l.path(s.position, checkpointSuffix), checkpointOf(s).encode())
	if err == nil {
		err = object.Put(ctx, l.store, object.Join(l.folder, lastCheckpoint), strconv.AppendInt(nil, s.position, 10))
	}
	if err != nil {
		slog.Warn("cannot write a checkpoint of the catalog", "cause", err)
	}
}

// RemoveOldCheckpoints keeps the last few, since a coordinator that is starting may have listed one of them.
func (l *Log) RemoveOldCheckpoints(ctx context.Context) error {
	const kept = 3
	files, err := l.store.List(ctx, l.folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return object.Failure("read", l.folder, err)
	}
	files = slices.DeleteFunc(files, func(f object.Info) bool { return !strings.HasSuffix(f.Path, checkpointSuffix) })
	return object.RemoveAll(ctx, l.store, l.folder, files[:max(len(files)-kept, 0)])
}
