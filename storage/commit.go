package storage

import (
	"context"
	"time"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
	"github.com/zarrowdb/zarrow/storage/internal/delta"
)

// This file ends transactions.

// Commit ends the transaction, whether it succeeds or not.
func (t *Transaction) Commit(ctx context.Context) error {
	if t.began.IsZero() {
		return nil
	}
	ctx = context.WithoutCancel(ctx) // so that the outcome is known
	if err := t.publish(ctx); err != nil {
		if sqlerr.From(err).Code == sqlerr.CompletionUnknown {
			t.written = nil // they may be part of a table after all
		}
		t.Rollback(ctx)
		return err
	}
	before := t.kept
	t.kept = work{temporary: t.temporary, drafts: map[string]draft{}}
	for id, d := range before.drafts {
		folder := t.folder(before.temporary.Get(id))
		t.written[folder] = append(t.written[folder], d.Added...)
	}
	for id, d := range t.drafts {
		if e := t.entry(id); e != nil && e.Kind == catalog.Table {
			if t.written[t.folder(e)] = without(t.written[t.folder(e)], d.Added); e.Schema == Temporary {
				t.kept.drafts[id] = d
			}
		}
	}
	t.Rollback(ctx) // of the files that it has itself replaced
	return nil
}

func (t *Transaction) publish(ctx context.Context) error {
	for id, d := range t.drafts {
		e := t.durable.Get(id)
		if e == nil || e.Kind != catalog.Table {
			continue
		}
		d.Started = t.began
		version, err := t.catalog.tableLog(t.folder(e)).Commit(ctx, d.base, d.Change)
		if err != nil {
			return err
		}
		if version > 0 && version%delta.CheckpointInterval == 0 {
			t.catalog.checkpoint(ctx, t.folder(e))
		}
	}
	c := t.durable.Since(t.base)
	if c.Put == nil && c.Delete == nil {
		return nil
	}
	return t.catalog.log.Commit(ctx, t.base, c, t.began)
}

// Rollback ends the transaction, and removes the files that it wrote.
func (t *Transaction) Rollback(ctx context.Context) {
	for folder, files := range t.written {
		discard(ctx, folder, files)
	}
	t.began, t.work, t.pinned, t.written = time.Time{}, work{}, nil, nil
}

// Close rolls back, and removes the temporary tables.
func (t *Transaction) Close(ctx context.Context) {
	t.Rollback(ctx)
	for id, d := range t.kept.drafts {
		folder := t.folder(t.kept.temporary.Get(id))
		discard(ctx, folder, d.Added)
		_ = object.At(folder).Remove(context.WithoutCancel(ctx), folder) // what is left is VACUUM's
	}
	t.kept = work{temporary: catalog.NewState(Temporary)}
}
