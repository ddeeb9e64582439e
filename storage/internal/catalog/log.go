package catalog

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/storage/internal/gate"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

// Folder is the folder within the warehouse that holds the log.
const Folder = "_catalog"

const (
	recordSuffix     = ".json"
	checkpointSuffix = ".checkpoint.json"
	// lastCheckpoint holds a position from which listing can start.
	lastCheckpoint = "_last_checkpoint"
)

// maxRecent is how many of the last records stay in memory.
const maxRecent = 256

// Log is the warehouse's one commit point: a transaction has happened if and only if it is in a record here.
// Records are never removed, so an absent one proves that the log ends before it. It is safe for concurrent use.
type Log struct {
	folder string
	store  object.Store
	reads  *gate.Gate
	// turn is held by the goroutine that is writing a record.
	turn chan struct{}

	mu sync.Mutex
	// head only ever grows from itself, so that an entry which has not changed is the same pointer in every state.
	head    *State
	recent  map[int64]*record
	waiting []*proposal
}

// Open reads the log of a warehouse, which need not exist.
func Open(ctx context.Context, store object.Store, warehouse string) (*Log, error) {
	l := &Log{folder: object.Join(warehouse, Folder), store: store, reads: gate.New(), turn: make(chan struct{}, 1)}
	l.head, l.recent = NewState(Public), map[int64]*record{}
	checkpoint, newest, err := l.list(ctx)
	if err != nil {
		return nil, err
	}
	if checkpoint > 0 {
		r, err := l.read(ctx, checkpoint, checkpointSuffix)
		if err != nil {
			return nil, err
		}
		l.head = r.applyTo(l.head, checkpoint)
	}
	records, err := l.records(ctx, checkpoint, newest)
	for i, r := range records {
		l.extend(checkpoint+1+int64(i), r)
	}
	return l, err
}

// list returns the positions of the newest checkpoint and the newest record.
func (l *Log) list(ctx context.Context) (checkpoint, newest int64, err error) {
	hint, _, _ := l.store.Read(ctx, object.Join(l.folder, lastCheckpoint)) // without it the whole folder is listed
	from, _ := strconv.ParseInt(string(hint), 10, 64)
	for _, from := range []int64{from, 0} {
		files, err := l.store.ListAfter(ctx, l.folder, fileName(from, ""))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return 0, 0, object.Failure("read", l.folder, err)
		}
		for _, f := range files {
			if position, suffix := parseName(f.Name()); suffix == checkpointSuffix {
				checkpoint, newest = position, position
			} else if suffix == recordSuffix {
				newest = position
			}
		}
		if checkpoint > 0 || from == 0 {
			break
		}
	}
	return checkpoint, newest, nil
}

func fileName(position int64, suffix string) string { return fmt.Sprintf("%020d%s", position, suffix) }

// parseName returns no suffix for a file that is not part of the log.
func parseName(name string) (position int64, suffix string) {
	digits, rest, _ := strings.Cut(name, ".")
	position, err := strconv.ParseInt(digits, 10, 64)
	if err != nil {
		return 0, ""
	}
	return position, "." + rest
}

func (l *Log) path(position int64, suffix string) string {
	return object.Join(l.folder, fileName(position, suffix))
}

// errAbsent is the cause when a record does not exist.
type errAbsent struct{ error }

func (e errAbsent) Unwrap() error { return e.error }

func (l *Log) read(ctx context.Context, position int64, suffix string) (*record, error) {
	path := l.path(position, suffix)
	data, _, err := l.store.Read(ctx, path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errAbsent{object.Failure("read", l.folder, fmt.Errorf("version %d is missing", position))}
	}
	var r *record
	if err == nil {
		r, err = decode(data, position)
	}
	return r, object.Failure("read", path, err)
}

// record returns one that must exist.
func (l *Log) record(ctx context.Context, position int64) (*record, error) {
	l.mu.Lock()
	r := l.recent[position]
	l.mu.Unlock()
	if r != nil {
		return r, nil
	}
	return l.read(ctx, position, recordSuffix)
}

// records returns the log's records after one position, up to another.
func (l *Log) records(ctx context.Context, from, to int64) ([]*record, error) {
	const concurrency = 16
	records := make([]*record, max(to-from, 0))
	var group errgroup.Group
	group.SetLimit(concurrency)
	for i := range records {
		group.Go(func() (err error) {
			records[i], err = l.record(ctx, from+1+int64(i))
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return records, nil
}

// extend takes in a record, unless another goroutine already has.
func (l *Log) extend(position int64, r *record) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if position == l.head.position+1 {
		l.head, l.recent[position] = r.applyTo(l.head, position), r
		delete(l.recent, position-maxRecent)
	}
}

// Known returns the newest state that this process has seen.
func (l *Log) Known() *State {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.head
}

// Latest returns a state that has every commit which ended before the call.
func (l *Log) Latest(ctx context.Context) (*State, error) {
	err := l.reads.Refresh(ctx, func() error {
		for {
			position := l.Known().position + 1
			r, err := l.read(ctx, position, recordSuffix)
			if errors.As(err, new(errAbsent)) {
				return nil
			}
			if err != nil {
				return err
			}
			l.extend(position, r)
		}
	})
	return l.Known(), err
}

// Writes returns a table's writes after one position, up to the one at another, in their order.
func (l *Log) Writes(ctx context.Context, table string, from, to int64) (writes []*tableformat.Write, err error) {
	for position := to; position > from; {
		r, err := l.record(ctx, position)
		if err != nil {
			return nil, err
		}
		w := r.writeTo(table)
		if w == nil || w.Previous >= position {
			return nil,
				object.Failure("read", l.path(position, recordSuffix), errors.New("it lacks a write to a table"))
		}
		writes, position = append(writes, w), w.Previous
	}
	slices.Reverse(writes)
	return writes, nil
}

// LastWritten lists the IDs of the tables that the last few records wrote to.
func (l *Log) LastWritten(ctx context.Context, count int64) ([]string, error) {
	head := l.Known().position
	records, err := l.records(ctx, max(head-count, 0), head)
	var ids []string
	for _, r := range records {
		for _, c := range r.Commits {
			ids = slices.AppendSeq(ids, maps.Keys(c.Writes))
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids), err
}
