package transaction

import (
	"fmt"
	"slices"

	"github.com/zarrowdb/zarrow/storage/internal/catalog"
)

// This file gives LOCK TABLE its meaning without waiting: of two transactions that would have had to wait for one
// another, the second to commit fails.

// The modes of a lock, as PostgreSQL numbers them.
const (
	AccessShare = iota + 1
	RowShare
	RowExclusive
	ShareUpdateExclusive
	Share
	ShareRowExclusive
	Exclusive
	AccessExclusive
)

// locksConflict is the table "Conflicting Lock Modes" in PostgreSQL's manual.
func locksConflict(a, b int) bool {
	switch weaker, stronger := min(a, b), max(a, b); weaker {
	case AccessShare:
		return stronger == AccessExclusive
	case RowShare:
		return stronger >= Exclusive
	case RowExclusive:
		return stronger >= Share
	case Share:
		return stronger > Share
	default:
		return true
	}
}

// Lock makes the commit fail if another transaction has meanwhile done what the lock would have kept waiting.
func (t *Transaction) Lock(e *catalog.Entry, mode int) {
	lock := catalog.Lock{Table: e.ID, Mode: mode}
	if t.snapshot.Get(e.ID) == nil || slices.Contains(t.locks, lock) {
		return
	}
	t.locks = append(t.locks, lock)
	if keepsWritersOut(lock) {
		t.NoteRead(Read{Table: e.ID, Purpose: ForWrite})
	}
	t.Assume(func(snapshot, head *catalog.State) string {
		for i, position := range head.Marks(e.ID).Locked {
			if position > snapshot.Position() && locksConflict(mode, i+1) {
				return fmt.Sprintf(`held a conflicting lock on table "%s"`, e.Name)
			}
		}
		return Redefinition(e.ID, snapshot, head)
	})
}

func keepsWritersOut(l catalog.Lock) bool { return locksConflict(l.Mode, RowExclusive) }
