package delta

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/storage/internal/gate"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

// tableLog implements tableformat.Log. It keeps the newest version that it has seen.
type tableLog struct {
	folder string
	owner  string
	store  object.Store
	guard  object.Guard

	// The gate guards what follows.
	gate   *gate.Gate
	replay *replay
	// anchor is the last file that was read. If it changes or goes, the log has been replaced or cleaned,
	// and that the next version is absent no longer proves that it is free.
	anchor object.Info
	// unread is the last commit that was written here, until it has been read back.
	unread *written

	// What follows can be read without waiting for the gate.
	latest atomic.Pointer[snapshot]
	mu     sync.Mutex
	// earlier holds the versions just before the latest writes, for transactions that began before those.
	earlier []earlierVersion
}

type written struct {
	version int64
	data    []byte
}

type earlierVersion struct {
	*snapshot
	// nextPosition is the position of the write which followed it.
	nextPosition int64
}

const maxEarlier = 32

func (l *tableLog) path(name string) string { return object.Join(l.folder, logFolder+"/"+name) }

func (l *tableLog) commitPath(version int64) string {
	return l.path(fmt.Sprintf("%020d.json", version))
}

// readCommit returns no actions if there is no such version.
func (l *tableLog) readCommit(ctx context.Context, version int64) (c commit, file object.Info, err error) {
	file.Path = l.commitPath(version)
	var data []byte
	data, file.Version, err = l.store.Read(ctx, file.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, file, nil
	}
	err = cmp.Or(l.guard(file.Path), err)
	if err == nil {
		c, err = parseCommit(data)
	}
	return c, file, object.Failure("read", file.Path, err)
}

func (l *tableLog) Latest(ctx context.Context) (tableformat.Snapshot, error) {
	if err := l.gate.Refresh(ctx, func() error { return l.refresh(ctx) }); err != nil {
		return nil, err
	}
	return l.latest.Load(), nil
}

// refresh needs the gate.
func (l *tableLog) refresh(ctx context.Context) error {
	if l.replay != nil {
		continued, err := l.advance(ctx)
		if !continued || err != nil {
			l.replay = nil
		}
		if err != nil {
			return err
		}
	}
	if l.replay == nil {
		r, anchor, err := l.load(ctx, math.MaxInt64)
		if err != nil {
			return object.Failure("read", l.folder, err)
		}
		l.replay, l.anchor, l.unread = r, anchor, nil
		l.mu.Lock()
		l.earlier = nil
		l.mu.Unlock()
	}
	return l.show()
}

// show makes the replay's version the latest.
func (l *tableLog) show() error {
	s, err := l.replay.snapshot()
	if err != nil {
		return object.Failure("read", l.folder, err)
	}
	l.latest.Store(s)
	return nil
}

// advance applies the commits that follow. It reports false if the log is no longer the one that was replayed.
func (l *tableLog) advance(ctx context.Context) (bool, error) {
	anchor := l.anchor
	if l.unread != nil {
		path := l.commitPath(l.unread.version)
		data, version, err := l.store.Read(ctx, path)
		if err != nil || !bytes.Equal(data, l.unread.data) {
			return false, nil //nolint:nilerr // loading the log again meets any fault that lasts
		}
		l.anchor, l.unread = object.Info{Path: path, Version: version}, nil
	}
	for {
		c, file, err := l.readCommit(ctx, l.replay.state.version+1)
		if err != nil {
			return false, err
		}
		if c == nil {
			break
		}
		if err := l.apply(c); err != nil {
			return false, err
		}
		l.anchor = file
	}
	if anchor.Path == "" {
		return false, nil
	}
	// Cleaning starts with the oldest file. So if the anchor is still there now, so was every later version.
	now, err := l.store.Stat(ctx, anchor.Path)
	return err == nil && now.Version == anchor.Version, nil
}

// apply adds one commit to the replay.
func (l *tableLog) apply(c commit) error {
	if position := c.own(l.owner).Position; position > 0 {
		if before, err := l.replay.snapshot(); err == nil {
			l.mu.Lock()
			l.earlier = append(l.earlier[max(len(l.earlier)+1-maxEarlier, 0):], earlierVersion{before, position})
			l.mu.Unlock()
		}
	}
	_, err := l.replay.next(c)
	return err
}

func (l *tableLog) AsOf(ctx context.Context, position int64) (tableformat.Snapshot, error) {
	if s := l.remembered(position); s != nil {
		return s, nil
	}
	for version := l.latest.Load().version; version >= 0; version-- {
		c, _, err := l.readCommit(ctx, version)
		if err != nil {
			return nil, err
		}
		if c == nil {
			break
		}
		if w := c.own(l.owner); w.Previous <= position && position < w.Position {
			return l.loadVersion(ctx, version-1)
		}
	}
	return nil, l.errCleaned()
}

func (l *tableLog) remembered(position int64) *snapshot {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, e := range l.earlier {
		if e.position <= position && position < e.nextPosition {
			return e.snapshot
		}
	}
	return nil
}

func (l *tableLog) Changes(ctx context.Context, from, to tableformat.Snapshot) ([]tableformat.Change, error) {
	if to.Version() < from.Version() {
		return nil, l.errCleaned()
	}
	if to.Version() == from.Version() {
		return nil, nil
	}
	commits, _, err := l.readCommits(ctx, from.Version()+1, to.Version()-from.Version())
	if err == nil && slices.ContainsFunc(commits, func(c commit) bool { return c == nil }) {
		err = l.errCleaned()
	}
	if err == nil { // a cleaned version can have been taken again by a writer who had not noticed
		_, err = l.store.Stat(ctx, l.commitPath(from.Version()))
		if errors.Is(err, fs.ErrNotExist) {
			err = l.errCleaned()
		}
	}
	changes, r := make([]tableformat.Change, len(commits)), resume(own(from))
	for i := 0; err == nil && i < len(commits); i++ {
		changes[i], err = r.next(commits[i])
	}
	return changes, err
}

const concurrentReads = 16
