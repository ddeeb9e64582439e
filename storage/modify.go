package storage

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
	"github.com/zarrowdb/zarrow/storage/internal/delta"
)

// Target is a table that a statement writes to.
type Target struct {
	tabular.Sink

	transaction *Transaction
	entry       *catalog.Entry
	draft       draft
	// chosen is the files that the statement replaces.
	chosen []*delta.File
}

// Target finds a table that the transaction may write to.
func (t *Transaction) Target(ctx context.Context, name Name, needed Privileges) (*Target, error) {
	e, err := t.changeable(ctx, Table, name, needed)
	if err != nil {
		return nil, err
	}
	return t.TargetOf(ctx, t.relation(e))
}

// TargetOf is Target for a table at hand.
func (t *Transaction) TargetOf(ctx context.Context, r *Relation) (*Target, error) {
	d, err := t.draft(ctx, r.entry)
	if err == nil && d.base != nil {
		err = cmp.Or(d.base.CheckWritable(), t.checkOneStep(r.entry))
	}
	if err = cmp.Or(err, t.catalog.guard(r.Location)); err != nil {
		return nil, err
	}
	return &Target{Sink: tabular.Sink{Schema: r.Schema, Name: r.Name.Name, Folder: r.Location, Fields: d.fields(), Batch: fmt.Sprintf("%016x", rand.Uint64())}, transaction: t, entry: r.entry, draft: d}, nil
}

func (t *Transaction) checkOneStep(e *catalog.Entry) error {
	writes := fmt.Sprintf(`writes to the existing table "%s"`, e.Name)
	if other := t.rewritten(); other != nil && other.ID != e.ID {
		return errTwoSteps(writes, fmt.Sprintf(`to "%s"`, other.Name))
	}
	if t.durable != t.base {
		return errTwoSteps("changes the catalog", writes)
	}
	return nil
}

// ChooseAll marks all the table's files to be replaced.
func (g *Target) ChooseAll() { g.chosen = g.draft.files() }

// Choose marks the files with these paths to be replaced.
func (g *Target) Choose(paths map[string]bool) {
	g.chosen = slices.DeleteFunc(slices.Clone(g.draft.files()), func(f *delta.File) bool {
		path, _ := delta.Location(g.Folder, f.Path) // a scan has been through them
		return !paths[path]
	})
}

// ChooseSmall marks the files that are worth merging with others of their partition.
func (g *Target) ChooseSmall() {
	const smallBytes, smallRows = 16 << 20, 100_000
	partition := func(f *delta.File) string {
		text, _ := json.Marshal(f.Partition) // it holds only strings
		return string(text)
	}
	small, counts := slices.DeleteFunc(slices.Clone(g.draft.files()), func(f *delta.File) bool { return f.Size >= smallBytes || f.Rows() >= smallRows }), map[string]int{}
	for _, f := range small {
		counts[partition(f)]++
	}
	g.chosen = slices.DeleteFunc(small, func(f *delta.File) bool { return counts[partition(f)] < 2 })
}

// HasChosen reports whether any file is marked.
func (g *Target) HasChosen() bool { return len(g.chosen) > 0 }

// Chosen returns the rows of the marked files, with the columns that the table had before this statement.
func (g *Target) Chosen(ctx context.Context) (*tabular.Table, error) {
	table, err := g.transaction.catalog.deltaTable(ctx, g.Name, g.Folder, g.draft.fields(), g.chosen)
	if err == nil {
		table.Schema = g.Schema
	}
	return table, err
}

// Stage returns a table of files that a TableWriter has written with other fields. They last as long as the transaction.
func (g *Target) Stage(ctx context.Context, fields []tabular.Field, descriptions []string) (*tabular.Table, error) {
	files, err := g.Own(descriptions)
	if err != nil {
		return nil, err
	}
	return g.transaction.catalog.deltaTable(ctx, g.Name, g.Folder, fields, files)
}

// Own makes the transaction remove the files when it ends, unless they have become part of the table.
func (g *Target) Own(descriptions []string) ([]*delta.File, error) {
	files, err := decodeFiles(descriptions)
	if err == nil {
		g.transaction.written[g.Folder] = append(g.transaction.written[g.Folder], files...)
	}
	return files, err
}

// SetFields gives the table other columns, with the next Replace. If one is dropped or retyped, no view may read the table.
func (g *Target) SetFields(fields []tabular.Field, drops bool) error {
	if all := g.transaction.withDependents([]*catalog.Entry{g.entry}); drops && len(all) > 1 {
		return sqlerr.New(sqlerr.DependentObjects, `cannot drop or retype a column of table %s because view %s depends on the table`, g.Name, all[1].Name)
	}
	g.Fields = fields
	return checkFields(fields)
}

// Compaction is the operation that leaves a table's rows as they are.
const Compaction = "OPTIMIZE"

// Replace puts new files in the place of the marked ones. operation is for the table's history.
func (g *Target) Replace(operation string, descriptions []string) error {
	added, err := g.Own(descriptions)
	d, altered := g.draft, !slices.Equal(g.Fields, g.draft.fields())
	if err != nil || (len(added)+len(g.chosen) == 0 && !altered) {
		return err
	}
	if altered {
		d.Fields = g.Fields
	}
	// A file that this transaction added is simply never committed.
	d.Removed = slices.Concat(d.Removed, without(g.chosen, d.Added))
	d.Added = append(without(d.Added, g.chosen), added...)
	d.Operation, d.Rearranges = cmp.Or(d.Operation, operation), d.Operation == "" && operation == Compaction
	g.draft, g.chosen = d, nil
	g.transaction.setDraft(g.entry.ID, d)
	return nil
}

// Abandon removes the files of a statement that has failed. What its tasks still write meanwhile is left to VACUUM.
func (g *Target) Abandon(ctx context.Context) {
	ctx = context.WithoutCancel(ctx)
	files, _ := object.At(g.Folder).Walk(ctx, g.Folder)
	_ = object.RemoveAll(ctx, g.Folder, slices.DeleteFunc(files, func(f object.Info) bool { return !strings.HasPrefix(f.Name(), "part-"+g.Batch) }))
}
