package namespace_test

import (
	"testing"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage"
	"github.com/zarrowdb/zarrow/storage/storagetest"
)

func open(t *testing.T, tx *storage.Transaction, name string) (*tabular.Table, error) {
	t.Helper()
	r, err := tx.Names.Get(t.Context(), storage.Name{Name: name})
	storagetest.Must(t, err)
	return tx.Names.Open(t.Context(), r)
}

func TestATransactionKeepsTheFilesThatItSawFirst(t *testing.T) {
	w := storagetest.Open(t)
	put := func(name, text string) {
		storagetest.Must(t, object.Put(t.Context(), w.Files.Store, storagetest.Data+"/log/"+name, []byte(text)))
	}
	read := func(tx *storage.Transaction) error {
		table, err := open(t, tx, "log")
		if err != nil {
			return err
		}
		return w.Files.EachBatch(t.Context(), table, func(*vector.Batch) error { return nil })
	}
	tx := storagetest.Begin(w)
	for _, name := range []string{"a.csv", "b.csv"} {
		put(name, "n\n1\n")
		table, err := open(t, tx, "log")
		storagetest.Must(t, err)
		if table.Rows != 1 {
			t.Errorf("after %s it has %d rows", name, table.Rows)
		}
	}
	put("a.csv", "n\n2\n")
	storagetest.ExpectCode(t, read(tx), sqlerr.SerializationFailure)
	storagetest.Must(t, w.Files.Store.Remove(t.Context(), storagetest.Data+"/log/a.csv"))
	storagetest.ExpectCode(t, read(tx), sqlerr.SerializationFailure)
}

func TestAViewFindsColumnsByTheirIDs(t *testing.T) {
	ctx, tx := t.Context(), storagetest.Begin(storagetest.Open(t))
	target, err := tx.Names.Target(ctx, storagetest.Named("t"), storage.Ownership)
	storagetest.Must(t, err)
	reads := map[storage.Name]*storage.Relation{{Name: "t"}: tx.Names.RelationOf(target.Entry)}
	storagetest.Must(t, tx.DDL.CreateView(ctx, storagetest.Named("v"), storage.ViewDefinition{Reads: reads}, false))
	target.Fields = []tabular.Field{target.Fields[1]}
	target.Fields[0].Name = "a"
	storagetest.Must(t, target.Replace(ctx, "CHANGE COLUMN", nil))
	view, err := open(t, tx, "v")
	storagetest.Must(t, err)
	table, err := view.View.Table("", "t")
	storagetest.Must(t, err)
	storagetest.ExpectCode(t, table.Use(0), sqlerr.UndefinedColumn)
	if f := table.Fields[1]; f.Name != "b" || f.Stored() != "a" || table.Use(1) != nil {
		t.Errorf("got %+v", f)
	}
}
