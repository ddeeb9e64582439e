package ddl_test

import (
	"errors"
	"testing"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/storage"
	"github.com/zarrowdb/zarrow/storage/storagetest"
)

// createView makes one whose query is said to read a relation.
func createView(t *testing.T, tx *storage.Transaction, name, reads string) error {
	t.Helper()
	r, err := tx.Names.Get(t.Context(), storagetest.Named(reads))
	storagetest.Must(t, err)
	view := storage.ViewDefinition{Reads: map[storage.Name]*storage.Relation{{Name: reads}: r}}
	return tx.DDL.CreateView(t.Context(), storagetest.Named(name), view, true)
}

func TestDropFollowsDependents(t *testing.T) {
	tx := storagetest.Begin(storagetest.Open(t))
	storagetest.Must(t, errors.Join(createView(t, tx, "v", "t"), createView(t, tx, "w", "v")))
	names := []storage.Name{storagetest.Named("t"), storagetest.Named("absent")}
	_, err := tx.DDL.Drop(t.Context(), storage.Table, names, true, false)
	storagetest.ExpectCode(t, err, sqlerr.DependentObjects)
	absent, err := tx.DDL.Drop(t.Context(), storage.Table, names, true, true)
	storagetest.Must(t, err)
	if left, _ := tx.Names.Find(t.Context(), storagetest.Named("w")); left != nil || len(absent) != 1 {
		t.Errorf("%v is left, and %v were absent", left, absent)
	}
}

func TestNoViewOrRoleMayFormACycle(t *testing.T) {
	tx := storagetest.Begin(storagetest.Open(t))
	storagetest.Must(t, errors.Join(createView(t, tx, "v", "t"), createView(t, tx, "w", "v")))
	storagetest.ExpectCode(t, createView(t, tx, "v", "w"), sqlerr.InvalidObjectDefinition)
	ctx, roles := t.Context(), tx.DDL.Roles()
	storagetest.Must(t, errors.Join(
		roles.Create(ctx, "a"), roles.Create(ctx, "b"), roles.SetMember(ctx, "a", "b", true),
	))
	storagetest.ExpectCode(t, roles.SetMember(ctx, "b", "a", true), sqlerr.InvalidGrant)
}

func TestANewViewFailsWhoeverIsDroppingAColumn(t *testing.T) {
	w := storagetest.Open(t)
	altering, viewing := storagetest.Begin(w), storagetest.Begin(w)
	target, err := altering.Names.Target(t.Context(), storagetest.Named("t"), storage.Ownership)
	storagetest.Must(t, err)
	_, err = altering.DDL.Views(t.Context(), target.Entry)
	target.Fields = target.Fields[1:]
	storagetest.Must(t, errors.Join(
		err, target.Replace(t.Context(), "CHANGE COLUMN", nil), createView(t, viewing, "v", "t"),
	))
	storagetest.Must(t, viewing.Commit(t.Context(), storage.Isolation{}))
	storagetest.ExpectCode(t, altering.Commit(t.Context(), storage.Isolation{}), sqlerr.SerializationFailure)
}
