package transaction

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
	"github.com/zarrowdb/zarrow/storage/internal/scan"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

// This file decides whether a transaction can follow the commits that it has not seen.

func conflict(format string, args ...any) error {
	const message = "could not serialize access: a concurrent transaction %s"
	return sqlerr.New(sqlerr.SerializationFailure, message, fmt.Sprintf(format, args...)).
		WithHint("Run the transaction again.")
}

// IsConflict reports whether a commit has failed because of another.
func IsConflict(err error) bool {
	return err != nil && sqlerr.From(err).Code == sqlerr.SerializationFailure
}

// errUndecided asks for a check that may read files.
var errUndecided = errors.New("what is in memory does not settle the conflict")

// tableCheck is what a transaction has done with one table.
type tableCheck struct {
	entry     *catalog.Entry
	sink      tabular.Sink
	pinned    version
	reads     []Read
	isWritten bool
	own       tableformat.Change

	beforeBlindAppends bool

	// checked is the version up to which checkLog has looked, and rebased is the change as it must be after that.
	checked tableformat.Snapshot
	rebased rebased
}

// rebased is a change that has been fitted to later ones.
type rebased struct {
	tableformat.Change
	// restores is set if it undoes a compaction, and so adds files again that were removed.
	restores bool
}

// isReplaced reports whether a name no longer means the table that it meant.
func isReplaced(before, after *catalog.Entry) bool {
	return !after.Exists() || after.Schema != before.Schema || after.Name != before.Name
}

// Redefinition says what has become of a table's name or columns since a snapshot that has it, or returns "".
func Redefinition(id string, snapshot, head *catalog.State) string {
	switch before, after := snapshot.Get(id), head.Get(id); {
	case !before.Exists():
		return ""
	case isReplaced(before, after):
		return fmt.Sprintf(`dropped or replaced %s "%s"`, before.Kind, before.Name)
	case before.Revision != after.Revision:
		return fmt.Sprintf(`changed the columns of table "%s"`, before.Name)
	default:
		return ""
	}
}

func (t *tableCheck) checkEntry(snapshot, head *catalog.State) string {
	swept := head.Marks(t.entry.ID).Swept
	if snapshot.Get(t.entry.ID) == nil && t.entry.Location == "" {
		swept = head.Marks("").Swept
	}
	// VACUUM lists the files before it commits, so one that the snapshot has cannot have seen ours.
	if swept > snapshot.Position() && len(t.own.Added) > 0 {
		return "vacuumed files that were not yet committed"
	}
	return Redefinition(t.entry.ID, snapshot, head)
}

// checkLog checks the table's own log, which has other engines' commits too, up to a state.
func (t *tableCheck) checkLog(ctx context.Context, tx *Transaction, state *catalog.State) (err error) {
	t.checked, t.rebased = t.pinned.Snapshot, rebased{Change: t.own}
	if t.pinned.Version() < 0 {
		return nil
	}
	t.checked, err = tx.publishedVersionAt(ctx, t.entry, state)
	if err != nil {
		return err
	}
	if !reflect.DeepEqual(t.checked.Fields(), t.pinned.Fields()) {
		return conflict(`changed the columns of table "%s"`, t.entry.Name)
	}
	if t.isWritten {
		if err := t.checked.CheckChange(&t.own); err != nil {
			return err
		}
	}
	if len(t.reads)+len(t.own.Removed) == 0 {
		return nil
	}
	if t.pinned.unpublished != nil { // the version that was read is in no log, so nothing can be counted from it
		return conflict(`had not yet published its write to table "%s"`, t.entry.Name)
	}
	changes, err := tx.tableOf(t.entry).Changes(ctx, t.pinned.Snapshot, t.checked)
	if err != nil {
		return err
	}
	var touched []*tableformat.File
	t.rebased, touched, err = t.follow(t.rebased, changes)
	if err != nil {
		return err
	}
	if t.rebased.restores && t.checked.LastOutsideRewrite() > t.pinned.Version() {
		return t.errSameFiles() // another engine may have vacuumed what would be restored
	}
	return t.checkReads(tx, touched, func(r Read, files []*tableformat.File) error {
		rows, err := tx.Scan(ctx, t.sink, files)
		matches := true
		if err == nil {
			matches, err = r.Matches(ctx, rows)
		}
		if matches || err != nil { // a condition that fails on the new rows would have met them too
			return cmp.Or(context.Cause(ctx), t.errRowsChanged())
		}
		return nil
	})
}

// checkMissed checks the commits since checkLog, and returns the write that follows them.
func (t *tableCheck) checkMissed(
	tx *Transaction, head *catalog.State, missed []*catalog.Commit,
) (*tableformat.Write, error) {
	w := &tableformat.Write{
		Base: t.checked.Version(), LastOutsideRewrite: t.checked.LastOutsideRewrite(), Time: tx.Now(),
	}
	var changes []tableformat.Change
	for _, c := range missed {
		// VACUUM may have removed the inputs of another engine's rewrite, and then publishing could not undo that.
		if len(t.rebased.Removed) > 0 && slices.Contains(c.Vacuumed, t.entry.ID) {
			return nil, errUndecided
		}
		other := c.Writes[t.entry.ID]
		if other == nil {
			continue
		}
		// If only one of the two has seen another engine's rewrite, they know the same rows by different files.
		knowDifferently := other.LastOutsideRewrite > w.Base || w.LastOutsideRewrite > other.Base
		if knowDifferently && len(other.Removed) > 0 && len(t.rebased.Removed) > 0 {
			return nil, errUndecided
		}
		// A compaction yields to another engine's rewrite when it is published, and then its files never appear.
		if other.Rearranges && !t.rebased.Rearranges && tableformat.Overlap(t.rebased.Removed, other.Removed) {
			return nil, errUndecided
		}
		changes = append(changes, other.Change)
	}
	final, touched, err := t.follow(t.rebased, changes)
	if err != nil {
		return nil, err
	}
	if final.restores && head.Marks(t.entry.ID).Vacuumed > tx.snapshot.Position() {
		return nil, t.errSameFiles()
	}
	w.Change = final.Change
	return w, t.checkReads(tx, touched, func(Read, []*tableformat.File) error { return errUndecided })
}

// follow fits a change to others that came first. It returns too the files in which those added or removed rows.
func (t *tableCheck) follow(
	own rebased, others []tableformat.Change,
) (_ rebased, touched []*tableformat.File, _ error) {
	for _, other := range others {
		overlaps := tableformat.Overlap(own.Removed, other.Removed)
		switch {
		case other.Definition != nil:
			return own, nil, conflict(`changed the columns or properties of table "%s"`, t.entry.Name)
		case overlaps && other.Rearranges && !own.Rearranges:
			// No one asked for that compaction, so it must not fail anyone.
			own = rebased{own.Undoing(other), true}
		case overlaps:
			return own, nil, t.errSameFiles()
		case other.Rearranges, other.Blind && t.beforeBlindAppends, len(t.reads) == 0:
		default:
			touched = append(append(touched, other.Added...), other.Removed...)
		}
	}
	return own, touched, nil
}

// checkReads fails if the transaction would have read a row of some files. Where their partitions and statistics
// do not settle that for a read that has Matches, it leaves the verdict to examine.
func (t *tableCheck) checkReads(
	tx *Transaction, files []*tableformat.File, examine func(Read, []*tableformat.File) error,
) error {
	if len(files) == 0 {
		return nil
	}
	if t.own.Definition != nil { // its reads may speak of other columns than those files have
		return t.errRowsChanged()
	}
	fields, resolved := t.sink.Fields, make([]*scan.File, len(files))
	for i, f := range files {
		var err error
		resolved[i], err = tx.FormatOf(t.entry).Resolve(tx.Location(t.entry), fields, f)
		if err != nil {
			return err
		}
	}
	for _, r := range t.reads {
		var suspects []*tableformat.File
		for i, f := range files {
			if f.Rows != 0 && resolved[i].MayMatch(fields, r.PruningPredicates) {
				suspects = append(suspects, f)
			}
		}
		switch {
		case len(suspects) == 0:
		case r.Matches == nil:
			return t.errRowsChanged()
		default:
			if err := examine(r, suspects); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *tableCheck) errSameFiles() error {
	return conflict(`rewrote one of the same files of table "%s"`, t.entry.Name)
}

func (t *tableCheck) errRowsChanged() error {
	return conflict(`added or changed rows of table "%s" that this one would have read`, t.entry.Name)
}
