package transaction

import (
	"context"
	"strings"

	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
)

// Purpose is why a statement reads a table. It decides whether later changes to those rows are a conflict.
type Purpose uint8

// The purposes. Under SERIALIZABLE all count alike.
const (
	// ForClient never conflicts, as under PostgreSQL's REPEATABLE READ.
	ForClient Purpose = iota
	// ForOwnTable fills a table that no one else can see yet, so it is as if the transaction had run at its snapshot.
	// It conflicts only if the transaction also changes or drops the table that was read.
	ForOwnTable
	ForWrite
)

// Read is the rows of a table that a statement has asked for.
type Read struct {
	Table   string // its ID
	Purpose Purpose
	// PruningPredicates enclose the rows. With none they may be any.
	PruningPredicates []tabular.PruningPredicate
	// Matches, if set, reads some files that the predicates could not rule out, and reports whether they have such a
	// row.
	Matches func(ctx context.Context, files *tabular.Table) (bool, error)
}

// readSet is a transaction's reads. Past a limit, further reads of a table count as one of all its rows.
type readSet struct {
	all    []Read
	counts map[readKind]int
}

type readKind struct {
	table   string
	purpose Purpose
}

const maxReadsOfAKind = 1000

// NoteRead adds to the read set.
func (t *Transaction) NoteRead(r Read) {
	// No one else can change it.
	if t.snapshot.Get(r.Table) == nil && !strings.HasPrefix(r.Table, catalog.RemotePrefix) {
		return
	}
	if t.reads.counts == nil {
		t.reads.counts = map[readKind]int{}
	}
	kind := readKind{r.Table, r.Purpose}
	switch count := t.reads.counts[kind]; {
	case count > maxReadsOfAKind:
		return
	case count == maxReadsOfAKind || r.isOfAllRows():
		r.PruningPredicates, r.Matches, t.reads.counts[kind] = nil, nil, maxReadsOfAKind+1
	default:
		t.reads.counts[kind]++
	}
	t.reads.all = append(t.reads.all, r)
}

func (r Read) isOfAllRows() bool { return len(r.PruningPredicates) == 0 && r.Matches == nil }

// demote marks the reads from an index on as leading to no write, though the client may have learnt from them.
func (s *readSet) demote(from int) {
	for i := from; i < len(s.all); i++ {
		if r := &s.all[i]; r.Purpose != ForClient {
			kind := readKind{r.Table, r.Purpose}
			s.counts[kind] = min(s.counts[kind], maxReadsOfAKind+1) - 1
			r.Purpose = ForClient
		}
	}
}
