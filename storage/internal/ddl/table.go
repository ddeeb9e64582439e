package ddl

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/storage/internal/authz"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
	"github.com/zarrowdb/zarrow/storage/internal/listing"
	"github.com/zarrowdb/zarrow/storage/internal/transaction"
)

// This file makes tables: in the warehouse, in a folder of their own, or in another catalog.

// TableDefinition describes a new table. With no Fields it is the one that is at its Location.
type TableDefinition struct {
	Fields []tabular.Field
	// Format and Location may be empty.
	Format, Location string
	// View is set for a materialized view.
	View *ViewDefinition
	// Replaces lets it take the place of a table that this warehouse once made at the location.
	Replaces bool
}

var unsafeInPath = regexp.MustCompile(`[^A-Za-z0-9]+`)

// CreateTable makes a table under a name that QualifyNew has given. It can be written to at once, but is found
// by its name only after Register.
// If it takes the place of another, that one's files are marked.
func (d Editor) CreateTable(ctx context.Context, name catalog.Name, def TableDefinition) (*transaction.Table, error) {
	tx := d.names.Transaction
	e, err := d.newEntry(ctx, catalog.Table, name)
	switch {
	case err != nil:
		return nil, err
	case def.Format != "" && d.names.Lake.Format(def.Format) == nil:
		return nil, sqlerr.Unsupported("the table format %s", def.Format).WithHint("Use delta or iceberg.")
	case def.Fields != nil || def.Location == "":
		err = CheckFields(def.Fields)
	}
	if def.View != nil && err == nil {
		err = d.materialize(ctx, e, *def.View)
	}
	if err != nil {
		return nil, err
	}
	e.Format = def.Format
	if d.IsRemote(ctx, name.Schema) {
		return d.createRemote(ctx, name, def)
	}
	if def.Location != "" {
		if table, err := d.locate(ctx, e, def); table != nil || err != nil {
			return table, err
		}
	} else {
		parent := transaction.TablesFolder
		if name.Schema == catalog.Temporary {
			parent = transaction.TemporaryFolder
		}
		e.Folder = parent + "/" + strings.TrimLeft(unsafeInPath.ReplaceAllString(name.Name, "_")+"-", "_-") + e.ID
	}
	table := tx.NewTable(e, def.Fields)
	for i := 0; def.View != nil && i < len(def.Fields); i++ {
		table.Entry.Columns[i].Origin = def.View.Fields[i].Source
	}
	return table, table.CheckWritable()
}

// Register gives a new table its name.
func (d Editor) Register(table *transaction.Table) {
	if !table.Entry.IsRemote() {
		d.put(table.Entry)
	}
}

func (d Editor) materialize(ctx context.Context, e *catalog.Entry, v ViewDefinition) error {
	for _, r := range v.Reads {
		if r.Schema == catalog.Temporary {
			return sqlerr.New(sqlerr.FeatureNotSupported, "materialized views must not use temporary tables or views")
		}
	}
	return d.setQuery(ctx, e, v)
}

// locate gives an entry its folder. It returns the table that is there, or nil if a new one is to be made.
func (d Editor) locate(ctx context.Context, e *catalog.Entry, def TableDefinition) (_ *transaction.Table, err error) {
	tx, lake := d.names.Transaction, d.names.Lake
	if e.Schema == catalog.Temporary {
		return nil, sqlerr.Unsupported("a temporary table with a location")
	}
	if err := cmp.Or(
		d.names.RequireMember(ctx, authz.ReadFiles), d.names.RequireMember(ctx, authz.WriteFiles),
	); err != nil {
		return nil, err
	}
	e.Location, err = lake.Destination(def.Location, transaction.ReservedFolders)
	if err != nil {
		return nil, err
	}
	format, err := lake.FormatAt(ctx, e.Location)
	switch {
	case err != nil:
		return nil, err
	case format == nil && def.Fields == nil:
		return nil, sqlerr.New(sqlerr.UndefinedFile, `there is no Delta or Iceberg table in "%s"`, e.Location).
			WithHint("State columns or a query to make one.")
	case format != nil && cmp.Or(def.Format, format.Name()) != format.Name():
		return nil, sqlerr.New(sqlerr.WrongObjectType, `"%s" holds %s table`, e.Location, listing.Indefinite(format))
	}
	predecessor, err := d.claim(ctx, e, def.Replaces && format != nil)
	switch {
	case err != nil:
		return nil, err
	case format == nil:
		return nil, lake.RequireEmpty(ctx, e.Location)
	case def.Fields != nil && (predecessor == nil || !def.Replaces):
		return nil,
			sqlerr.New(sqlerr.DuplicateFile, `"%s" already holds %s table`, e.Location, listing.Indefinite(format)).
				WithHint("CREATE TABLE with no columns adopts it.")
	}
	e.Format, e.IsAdopted = format.Name(), def.Fields == nil
	table, err := tx.Table(ctx, e)
	if err != nil || e.IsAdopted {
		return table, err
	}
	table.ChooseAll()
	table.Redefine(def.Fields)
	return table,
		cmp.Or(table.CheckWritable(), d.names.RequireMember(ctx, cmp.Or(predecessor.Owner, authz.Administrator)))
}

// claim refuses a location that overlaps another table's, now or at the commit. A table that is being replaced may
// share it, since tools make the new one before they drop the old. claim returns the table that was made there, if any.
func (d Editor) claim(ctx context.Context, e *catalog.Entry, replaces bool) (made *catalog.Entry, _ error) {
	overlaps := func(other *catalog.Entry) bool {
		_, isInside := object.Inside(other.Location, e.Location)
		_, holds := object.Inside(e.Location, other.Location)
		return other.Location != "" && (isInside || holds)
	}
	c, _ := d.names.Transaction.Catalog(ctx) // The transaction has begun.
	for _, other := range slices.DeleteFunc(c.Durable.All(), func(other *catalog.Entry) bool {
		return !overlaps(other)
	}) {
		isPredecessor := other.Location == e.Location && !other.IsAdopted
		if other.Exists() && (!isPredecessor || !replaces) {
			return nil, sqlerr.New(sqlerr.ObjectInUse, `"%s" overlaps the folder of table "%s"`, e.Location, other.Name)
		}
		if isPredecessor {
			made = other
		}
	}
	d.names.Transaction.Assume(func(snapshot, head *catalog.State) string {
		if slices.ContainsFunc(head.All(), func(other *catalog.Entry) bool {
			return overlaps(other) && snapshot.Get(other.ID) == nil
		}) {
			return fmt.Sprintf(`made a table in "%s"`, e.Location)
		}
		return ""
	})
	return made, nil
}
