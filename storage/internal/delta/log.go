package delta

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/zarrowdb/zarrow/internal/object"
)

// LogFolder is the folder within a table's that holds its log.
const LogFolder = "_delta_log"

// Log is one table's. It keeps the newest version that it has seen, and is safe for concurrent use.
type Log struct {
	folder string
	store  object.Store
	guard  func(path string) error

	mu     sync.Mutex
	replay *replay
	// last is the file that replay read last. If that changes, the table has been replaced or its log cleaned.
	last object.Info
}

// NewLog reads nothing yet. guard may refuse any of the log's files.
func NewLog(folder string, guard func(path string) error) *Log {
	return &Log{folder: folder, store: object.At(folder), guard: guard}
}

func (l *Log) path(name string) string { return object.Join(l.folder, LogFolder+"/"+name) }

func (l *Log) commitPath(version int64) string { return l.path(fmt.Sprintf("%020d.json", version)) }

// readCommit returns no actions if there is no such version.
func (l *Log) readCommit(ctx context.Context, version int64) (actions []action, err error) {
	path := l.commitPath(version)
	if _, err = l.store.Stat(ctx, path); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var data []byte
	if err = cmp.Or(err, l.guard(path)); err == nil {
		data, _, err = l.store.Read(ctx, path)
	}
	if err == nil {
		actions, err = parseCommit(data)
	}
	return actions, object.Failure("read", path, err)
}

// advance applies the commits that follow, up to a version.
func (l *Log) advance(ctx context.Context, r *replay, until int64) error {
	for ; r.Version < until; r.Version++ {
		actions, err := l.readCommit(ctx, r.Version+1)
		if actions == nil {
			return err
		}
		for _, a := range actions {
			r.apply(a)
		}
	}
	return nil
}

// Latest returns the newest version.
func (l *Log) Latest(ctx context.Context) (_ *Snapshot, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	before := int64(-1)
	if l.replay != nil {
		if now, err := l.store.Stat(ctx, l.last.Path); err == nil && now.Version == l.last.Version {
			before = l.replay.Version
		}
	}
	if before < 0 {
		l.replay, err = l.load(ctx, math.MaxInt64)
	} else {
		err = l.advance(ctx, l.replay, math.MaxInt64)
	}
	if err != nil {
		return nil, err
	}
	if l.replay.Version != before {
		l.last, _ = l.store.Stat(ctx, l.commitPath(l.replay.Version)) // without it the log is loaded again
	}
	s, err := l.replay.snapshot()
	return s, object.Failure("read", l.folder, err)
}

// AsOf returns the newest version that was committed by a time, or else the first.
func (l *Log) AsOf(ctx context.Context, moment time.Time) (*Snapshot, error) {
	latest, err := l.Latest(ctx)
	if err != nil || !latest.time.After(moment) {
		return latest, err
	}
	version := latest.Version
	for ; version > 0; version-- {
		actions, err := l.readCommit(ctx, version)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(actions, func(a action) bool { return a.Info != nil && a.Info.time().After(moment) }) {
			break
		}
	}
	r, err := l.load(ctx, version)
	if err != nil {
		return nil, err
	}
	return r.snapshot()
}

var logName = regexp.MustCompile(`^(\d{20})\.(?:json|checkpoint(?:\.\d{10}\.(\d{10}))?\.parquet|checkpoint\.([0-9a-f-]{36})\.\w+)$`)

// listing is what a log's folder holds, up to some version.
type listing struct {
	newest int64
	// checkpoint is the files of the newest whole one.
	checkpoint   []object.Info
	checkpointed int64
	hasV2        bool
}

func (l *Log) list(ctx context.Context, until int64) (found listing, err error) {
	if err := l.guard(l.path("")); err != nil {
		return found, err
	}
	entries, err := l.store.List(ctx, l.path(""))
	found.checkpointed = -1
	pieces := map[string][]object.Info{}
	for _, entry := range entries {
		parts := logName.FindStringSubmatch(entry.Name())
		if parts == nil {
			continue
		}
		version, _ := strconv.ParseInt(parts[1], 10, 64)
		if version > until {
			break
		}
		if found.newest, found.hasV2 = version, found.hasV2 || parts[3] != ""; parts[3] != "" || strings.HasSuffix(entry.Path, ".json") {
			continue
		}
		count, _ := strconv.Atoi(parts[2])
		key := parts[1] + parts[2]
		if pieces[key] = append(pieces[key], entry); len(pieces[key]) == max(count, 1) {
			found.checkpoint, found.checkpointed = pieces[key], version
		}
	}
	return found, object.Failure("read", l.path(""), err)
}

func (l *Log) load(ctx context.Context, until int64) (*replay, error) {
	found, err := l.list(ctx, until)
	if err != nil {
		return nil, err
	}
	r := newReplay()
	for _, piece := range found.checkpoint {
		if err := l.loadCheckpoint(ctx, piece.Path, r); err != nil {
			return nil, object.Failure("read", piece.Path, err)
		}
	}
	r.Version = found.checkpointed
	switch err := l.advance(ctx, r, until); {
	case err != nil:
		return nil, err
	case r.Version < found.newest && found.hasV2:
		return nil, lacks("v2Checkpoint")
	case r.Version < found.newest:
		return nil, object.Failure("read", l.folder, fmt.Errorf("damaged Delta log: version %d is missing", r.Version+1))
	default:
		return r, nil
	}
}
