package delta

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
)

// Change is what one commit does.
type Change struct {
	Operation      string
	Added, Removed []*File
	// Fields is set if the table is new or its columns change.
	Fields []tabular.Field
	// Rearranges promises that the table's rows stay as they are.
	Rearranges bool
	// Started is before the first of Added was written.
	Started time.Time

	swept time.Time
}

func (c *Change) encode(base *Snapshot) []byte {
	now := time.Now()
	actions := []action{{Info: &commitInfo{now.UnixMilli(), c.Operation, "Zarrow", &ownInfo{uuid.NewString(), now, c.swept}}}}
	if c.Fields != nil {
		m := metadata{ID: uuid.NewString(), Configuration: dictionary{}, Created: now.UnixMilli()}
		if m.Format.Provider, m.Format.Options = "parquet", (dictionary{}); base != nil {
			m = *base.metadata
		}
		if needed := protocolFor(c.Fields); base == nil || (needed.Reader == listingReader && !slices.Contains(base.protocol.ReaderFeatures, timestampNtz)) {
			actions = append(actions, action{Protocol: needed})
		}
		actions = append(actions, action{Metadata: m.withFields(c.Fields)})
	}
	for _, f := range c.Removed {
		actions = append(actions, action{Remove: &tombstone{f.Path, now.UnixMilli(), !c.Rearranges}})
	}
	for _, f := range c.Added {
		added := *f
		added.DataChange = !c.Rearranges
		actions = append(actions, action{Add: &added})
	}
	var data bytes.Buffer
	for _, a := range actions {
		_ = json.NewEncoder(&data).Encode(a) // every part of it has a form
	}
	return data.Bytes()
}

// conflict says why the change cannot follow a commit that it has not seen, if it cannot.
func (c *Change) conflict(winner []action) string {
	removed := map[string]bool{}
	for _, f := range c.Removed {
		removed[identity(f.Path)] = true
	}
	for _, a := range winner {
		switch {
		case a.Metadata != nil || a.Protocol != nil:
			return "changed its columns"
		case a.Remove != nil && removed[identity(a.Remove.Path)]:
			return "rewrote one of the same files"
		case a.Add != nil && c.Fields != nil:
			return "added rows while its columns were being changed"
		case a.Info != nil && a.Info.Own != nil && len(c.Added) > 0 && object.MaySweep(a.Info.Own.Swept, c.Started):
			return "vacuumed files that were not yet committed"
		}
	}
	return ""
}

// Commit adds a version after base, which is nil for a new table, and after any later ones that do not conflict.
// After an error of SQLSTATE 40003 it may have. Any other error proves that it has not.
func (l *Log) Commit(ctx context.Context, base *Snapshot, c Change) (version int64, err error) {
	if base != nil {
		if version = base.Version + 1; len(c.Removed) > 0 && !c.Rearranges && base.metadata.property("delta.appendOnly") == "true" {
			return 0, sqlerr.New(sqlerr.InsufficientPrivilege, "the table is append-only")
		}
	}
	for {
		winner, err := l.readCommit(ctx, version)
		if err != nil {
			return 0, err
		}
		if winner == nil {
			if err := object.Claim(ctx, l.store, l.commitPath(version), c.encode(base)); !errors.Is(err, fs.ErrExist) {
				return version, object.Failure("write", l.commitPath(version), err)
			}
			if err := ctx.Err(); err != nil {
				return 0, err
			}
			continue
		}
		if what := c.conflict(winner); what != "" && c.swept.IsZero() {
			return 0, sqlerr.New(sqlerr.SerializationFailure, "could not serialize access to the table: a concurrent transaction %s", what).
				WithHint("Run the transaction again.")
		}
		version++
	}
}
