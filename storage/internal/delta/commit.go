package delta

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"slices"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

// This file publishes the warehouse's writes as commits.

func (l *tableLog) Publish(ctx context.Context, w *tableformat.Write) (s tableformat.Snapshot, err error) {
	err = l.gate.Do(ctx, func() error {
		stale := l.replay == nil || l.replay.state.position < w.Previous || l.replay.state.version < w.Base
		for ; ; stale = true {
			if stale {
				if err := l.refresh(ctx); err != nil {
					return err
				}
			}
			if err := l.tryPublish(ctx, w); !errors.Is(err, fs.ErrExist) {
				s = l.latest.Load()
				return err
			}
		}
	})
	return s, err
}

// tryPublish needs the gate. It fails with fs.ErrExist if the next version has been taken.
func (l *tableLog) tryPublish(ctx context.Context, w *tableformat.Write) error {
	base, err := l.replay.snapshot()
	switch {
	case err != nil || base.position >= w.Position:
		return err
	case base.position != w.Previous:
		return tableformat.ErrBehind
	}
	c, err := l.commitOf(ctx, base, w)
	if err != nil {
		return err
	}
	// Rivals that publish the same write may have the same bytes, and then it does not matter whose the file is.
	data := c.encode()
	if err := cmp.Or(l.guard(l.path("")), ctx.Err()); err != nil {
		return err
	}
	if err := object.Claim(ctx, l.store, l.commitPath(base.version+1), data); err != nil {
		return err
	}
	// A version is free too once another engine has cleaned it away, and then so is the one before it.
	if _, err := l.store.Stat(ctx, l.commitPath(base.version)); err != nil && base.version >= 0 {
		l.replay = nil
		return fs.ErrExist
	}
	l.unread = &written{base.version + 1, data}
	if err := l.apply(c); err != nil {
		return err
	}
	return l.show()
}

func (l *tableLog) Preview(
	ctx context.Context, base tableformat.Snapshot, writes []*tableformat.Write,
) (tableformat.Snapshot, error) {
	s := own(base)
	r := resume(s)
	for _, w := range writes {
		c, err := l.commitOf(ctx, s, w)
		if err != nil {
			return nil, err
		}
		if _, err := r.next(c); err != nil {
			return nil, err
		}
		s, err = r.snapshot()
		if err != nil {
			return nil, err
		}
	}
	return s, nil
}

// commitOf returns the commit that publishes a write after a version.
func (l *tableLog) commitOf(ctx context.Context, base *snapshot, w *tableformat.Write) (commit, error) {
	if base.version < w.Base {
		return nil, object.Failure("read", l.folder, errMissing(w.Base))
	}
	change, err := l.rebase(ctx, base, w)
	if err != nil {
		return nil, err
	}
	millis := w.Time.UnixMilli()
	c := commit{
		{Info: &commitInfo{
			Timestamp: millis, Operation: w.Operation, Engine: "Zarrow", Blind: w.Blind, Role: w.Role,
			Own: &ownInfo{w.Position, w.Previous, l.owner},
		}},
		{Progress: &progress{ownApp + l.owner, w.Position, &never}},
	}
	if change.Definition != nil {
		var d definition
		if err := json.Unmarshal(change.Definition, &d); err != nil {
			return nil, object.Failure("read", l.folder, err)
		}
		c = append(c, d.actions(base, millis)...)
		for _, f := range tableformat.Without(base.files, change.Removed) {
			if adapted := d.adapt(f); adapted != f {
				c = append(c, action{Add: additionOf(adapted, false)})
			}
		}
		restored := tableformat.Without(change.Added, w.Added)
		for i, f := range restored {
			restored[i] = d.adapt(f)
		}
		change.Added = slices.Concat(restored, w.Added)
	}
	for _, f := range change.Removed {
		c = append(c, action{Remove: &tombstone{f.URI, millis, !change.Rearranges, vectorOf(f)}})
	}
	for _, f := range change.Added {
		c = append(c, action{Add: additionOf(f, !change.Rearranges)})
	}
	for _, f := range change.Feed {
		c = append(c, action{Feed: additionOf(f, false)})
	}
	return c, nil
}

// rebase fits a write to what other engines have committed since it was checked. Their appends simply come first.
// But the write has been acknowledged, and if they have rewritten a file that it replaces, keeping both would
// double the rows. So the write undoes that, unless it only rearranges, and then it has nothing left to do.
func (l *tableLog) rebase(ctx context.Context, base *snapshot, w *tableformat.Write) (tableformat.Change, error) {
	change := w.Change
	if len(change.Removed) == 0 || len(tableformat.Without(change.Removed, base.files)) == 0 {
		return change, nil
	}
	if change.Rearranges {
		return tableformat.Change{Rearranges: true}, nil
	}
	checked, err := l.loadVersion(ctx, w.Base)
	if err != nil {
		return change, err
	}
	since, err := l.Changes(ctx, checked, base)
	return change.After(since, l.folder), err
}
