package transaction

import (
	"cmp"
	"context"
	"log/slog"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

// This file keeps each table's own log in step with the warehouse's, and finds the version that a position stands for.

// version is a table as of a position in the warehouse's log.
type version struct {
	tableformat.Snapshot
	// unpublished is set, and says why, if the table's log lacks some of its writes and could not be given them.
	unpublished error
}

// versionAt returns a table with all the writes that a state has, and none that came later.
// Of other engines' commits it has those that are in the table's log before the next write.
func (m *Manager) versionAt(ctx context.Context, e *catalog.Entry, state *catalog.State) (v version, err error) {
	t, written := m.tableOf(e), state.Marks(e.ID).Written
	published := t.published.Load()
	v.Snapshot, err = t.Latest(ctx)
	if err != nil {
		return v, err
	}
	if e.IsRemote() {
		return v, nil
	}
	if v.Position() < published {
		slog.Warn(
			"another engine has overwritten or removed a commit, which is published again", "table", m.Location(e),
		)
	}
	if v.Position() < written {
		v, err = m.catchUp(ctx, e, v.Snapshot, written)
		if err != nil {
			return v, err
		}
	}
	if v.Position() > written {
		if err := m.checkNotAhead(ctx, e, v.Position()); err != nil {
			return v, err
		}
		v.Snapshot, err = t.AsOf(ctx, written)
		if err != nil {
			return v, err
		}
	}
	if v.Version() < 0 {
		return v, sqlerr.New(sqlerr.DataCorrupted, `the table in "%s" has no log`, m.Location(e))
	}
	return v, nil
}

// publishedVersionAt is versionAt for a caller that relies on the table's log being whole.
func (m *Manager) publishedVersionAt(
	ctx context.Context, e *catalog.Entry, state *catalog.State,
) (tableformat.Snapshot, error) {
	v, err := m.versionAt(ctx, e, state)
	return v.Snapshot, cmp.Or(err, v.unpublished)
}

// catchUp publishes the writes that a version lacks. Their writer may be dead, or only a moment behind.
// A reader that cannot write gets the same rows all the same.
func (m *Manager) catchUp(
	ctx context.Context, e *catalog.Entry, s tableformat.Snapshot, written int64,
) (version, error) {
	writes, err := m.log.Writes(ctx, e.ID, s.Position(), written)
	if err != nil {
		return version{}, err
	}
	for i, w := range writes {
		next, failure := m.publish(ctx, e, w)
		if failure != nil {
			// That concerns another transaction's write, and must not make this one's outcome look unknown.
			const message = `cannot bring the log of table "%s" up to date: %v`
			unpublished := sqlerr.New(sqlerr.IOError, message, e.Name, failure)
			if sqlerr.From(failure).Code == sqlerr.DiskFull {
				unpublished.Code = sqlerr.DiskFull
			}
			s, err = m.tableOf(e).Preview(ctx, s, writes[i:])
			return version{s, unpublished}, err
		}
		s = next
		if s.Position() >= written {
			break
		}
	}
	return version{Snapshot: s}, nil
}

func (m *Manager) publish(ctx context.Context, e *catalog.Entry, w *tableformat.Write) (tableformat.Snapshot, error) {
	t := m.tableOf(e)
	s, err := t.Publish(ctx, w)
	if err != nil {
		return nil, err
	}
	t.published.Store(s.Position())
	if s.NeedsCheckpoint() && t.checkpointed.Swap(s.Version()) != s.Version() {
		m.background.Go(func() {
			if err := t.Checkpoint(context.WithoutCancel(ctx), s); err != nil {
				slog.Warn("cannot write a checkpoint", "table", m.Location(e), "cause", err)
			}
		})
	}
	return s, nil
}

// checkNotAhead refuses a table whose log has a write that the warehouse's lacks. Later writes to it would be taken
// for published, and lost.
func (m *Manager) checkNotAhead(ctx context.Context, e *catalog.Entry, position int64) error {
	if m.log.Known().Marks(e.ID).Written >= position {
		return nil
	}
	state, err := m.log.Latest(ctx)
	if err != nil || state.Get(e.ID) == nil || state.Marks(e.ID).Written >= position {
		return err
	}
	const message = `table "%s" has a write from entry %d of the warehouse's log, and that log has no such write`
	return sqlerr.New(sqlerr.DataCorrupted, message, e.Name, position).
		WithHint("The folder %s is older than the table's. Restore both from one backup.", catalog.Folder)
}

// Recover publishes what the last few commits wrote, in case their coordinator died before it had.
// Whoever next uses a table does that too, but other engines do not.
func (m *Manager) Recover(ctx context.Context) error {
	const records = 32
	ids, err := m.log.LastWritten(ctx, records)
	state := m.log.Known()
	for _, id := range ids {
		if e := state.Get(id); e.Exists() && ctx.Err() == nil {
			_, failure := m.publishedVersionAt(ctx, e, state)
			err = cmp.Or(err, failure)
		}
	}
	return err
}
