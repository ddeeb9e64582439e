// Package storagetest sets up a warehouse for the tests of storage and of the layers above it.
package storagetest

import (
	"testing"

	"github.com/zarrowdb/zarrow/internal/object/objecttest"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/storage"
)

// Must ends a test that has met an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// ExpectCode wants an error with a SQLSTATE.
func ExpectCode(t testing.TB, err error, code sqlerr.Code) {
	t.Helper()
	if err == nil || sqlerr.From(err).Code != code {
		t.Errorf("got %v, want SQLSTATE %s", err, code)
	}
}

// Data is the data folder of a warehouse from Open.
const Data = "s3://bucket/data"

// Open returns a warehouse in memory that has an empty table t, with the integer columns a and b.
func Open(t testing.TB) *storage.Warehouse {
	t.Helper()
	w, err := storage.Open(t.Context(), storage.Config{
		Places:   storage.Places{Data: []string{Data}, Warehouse: "s3://bucket/warehouse"},
		Files:    storage.NewFiles(objecttest.NewMemory(), 1<<20),
		IsSystem: func(storage.Name) bool { return false },
	})
	Must(t, err)
	t.Cleanup(w.Close)
	tx, integer := Begin(w), types.Of(types.Int4)
	table, err := tx.DDL.CreateTable(
		t.Context(),
		Named("t"),
		storage.TableDefinition{Fields: []tabular.Field{{Name: "a", Type: integer}, {Name: "b", Type: integer}}},
	)
	Must(t, err)
	tx.DDL.Register(table)
	Must(t, tx.Commit(t.Context(), storage.Isolation{}))
	return w
}

// Begin starts a transaction as the administrator.
func Begin(w *storage.Warehouse) *storage.Transaction {
	tx := w.NewTransaction()
	tx.StartStatement(storage.Identity{UserID: storage.Administrator}, []string{"public"})
	return tx
}

// Named returns a name in the schema public.
func Named(name string) storage.Name { return storage.Name{Schema: "public", Name: name} }
