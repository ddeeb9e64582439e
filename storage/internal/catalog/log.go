package catalog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// Format is the version of the warehouse's layout and of the catalog's records. A newer one is refused.
const Format = 1

// Folder is the folder within the warehouse that holds the log.
const Folder = "_catalog"

const checkpointInterval = 100

// record is one file of the log. A checkpoint's change puts every entry.
type record struct {
	Format int    `json:"format"`
	ID     string `json:"id"`
	Change
}

// Log is safe for concurrent use.
type Log struct {
	folder string
	store  object.Store

	mu     sync.Mutex
	latest *State
}

// NewLog reads nothing yet.
func NewLog(warehouse string) *Log {
	return &Log{folder: object.Join(warehouse, Folder), store: object.At(warehouse)}
}

const (
	commitSuffix     = ".json"
	checkpointSuffix = ".checkpoint.json"
)

func (l *Log) path(version int64, suffix string) string {
	return object.Join(l.folder, fmt.Sprintf("%020d%s", version, suffix))
}

// read returns nil if there is no such file.
func (l *Log) read(ctx context.Context, path string) (*Change, error) {
	data, _, err := l.store.Read(ctx, path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var r record
	if err == nil {
		err = json.Unmarshal(data, &r)
	}
	if r.Format > Format {
		err = sqlerr.New(sqlerr.FeatureNotSupported, "it has format %d, and this version reads up to %d", r.Format, Format).WithHint("Upgrade Zarrow.")
	} else if err == nil && (r.Format < 1 || slices.Contains(r.Put, nil)) {
		err = errors.New("it is not a record of the catalog")
	}
	return &r.Change, object.Failure("read", path, err)
}

// following returns the commits after a version.
func (l *Log) following(ctx context.Context, version int64) (changes []Change, err error) {
	for {
		c, err := l.read(ctx, l.path(version+int64(len(changes))+1, commitSuffix))
		if c == nil || err != nil {
			return changes, err
		}
		changes = append(changes, *c)
	}
}

func (s *State) after(commits []Change) *State {
	if len(commits) == 0 {
		return s
	}
	next := s.With(commits...)
	next.version += int64(len(commits))
	return next
}

// Latest returns the newest version.
func (l *Log) Latest(ctx context.Context) (_ *State, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.latest == nil {
		l.latest, err = l.load(ctx)
		return l.latest, err
	}
	commits, err := l.following(ctx, l.latest.version)
	l.latest = l.latest.after(commits)
	return l.latest, err
}

func (l *Log) load(ctx context.Context) (*State, error) {
	entries, err := l.store.List(ctx, l.folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, object.Failure("read", l.folder, err)
	}
	s, newest := NewState(Public), int64(0)
	for _, entry := range entries {
		digits, suffix, _ := strings.Cut(entry.Name(), ".")
		if version, err := strconv.ParseInt(digits, 10, 64); err == nil {
			if newest = version; "."+suffix == checkpointSuffix {
				s.version = version
			}
		}
	}
	if all, err := l.read(ctx, l.path(s.version, checkpointSuffix)); err != nil {
		return nil, err
	} else if all != nil {
		s = s.With(*all)
	}
	commits, err := l.following(ctx, s.version)
	if s = s.after(commits); err == nil && s.version < newest {
		err = object.Failure("read", l.folder, fmt.Errorf("version %d is missing", s.version+1))
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

func encode(c Change) []byte {
	data, _ := json.MarshalIndent(record{Format, uuid.NewString(), c}, "", " ") // every part of it has a form
	return data
}

func (c *Change) touches(id string) bool {
	return slices.Contains(c.Delete, id) || slices.ContainsFunc(c.Put, func(e *Entry) bool { return e.ID == id })
}

// conflicts reports whether c, whose transaction began at started, cannot follow winner.
func (c *Change) conflicts(winner Change, started time.Time) bool {
	return slices.ContainsFunc(c.Put, func(e *Entry) bool {
		return winner.touches(e.ID) || (e.Kind == Table && object.MaySweep(winner.Swept, started))
	}) || slices.ContainsFunc(winner.Put, func(e *Entry) bool { return slices.Contains(c.Delete, e.ID) })
}

// Commit adds a change to base and to any later versions that do not conflict.
// After an error of SQLSTATE 40003 it may have. Any other error proves that it has not.
func (l *Log) Commit(ctx context.Context, base *State, c Change, started time.Time) error {
	for {
		winners, err := l.following(ctx, base.version)
		if err != nil {
			return err
		}
		base = base.after(winners)
		next := base.after([]Change{c})
		if !next.isSound() || slices.ContainsFunc(winners, func(w Change) bool { return c.conflicts(w, started) }) {
			return sqlerr.New(sqlerr.SerializationFailure, "could not serialize access to the catalog: a concurrent transaction changed the same objects").
				WithHint("Run the transaction again.")
		}
		path := l.path(next.version, commitSuffix)
		if err = object.Claim(ctx, l.store, path, encode(c)); errors.Is(err, fs.ErrExist) && ctx.Err() == nil {
			continue
		}
		if err == nil && next.version%checkpointInterval == 0 {
			if err := object.Put(ctx, l.path(next.version, checkpointSuffix), encode(Change{Put: next.All()})); err != nil {
				slog.Warn("cannot write a checkpoint of the catalog", "cause", err)
			}
		}
		return object.Failure("write", path, err)
	}
}
