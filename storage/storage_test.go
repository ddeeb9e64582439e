package storage_test

import (
	"testing"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage"
	"github.com/zarrowdb/zarrow/storage/storagetest"
)

func TestAFileGoesFromAWorkerToATableAndAForkKeepsItsView(t *testing.T) {
	ctx, w := t.Context(), storagetest.Open(t)
	tx := storagetest.Begin(w)
	target, err := tx.Names.Target(ctx, storagetest.Named("t"), storage.Insert)
	storagetest.Must(t, err)
	writer := storage.NewTableWriter(w.Files.Store, target.Sink, 0)
	b := vector.NewBatch([]types.Type{target.Fields[0].Type, target.Fields[1].Type})
	b.AppendNulls()
	storagetest.Must(t, writer.Write(ctx, b))
	written, err := writer.Close()
	storagetest.Must(t, err)
	received, err := storage.DecodeFile(storage.EncodeFile(written[0]))
	storagetest.Must(t, err)
	before := tx.Fork()
	storagetest.Must(t, target.Replace(ctx, "WRITE", []*storage.File{received}))
	storagetest.Must(t, tx.Commit(ctx, storage.Isolation{}))
	for want, tx := range []*storage.Transaction{before, tx} {
		if rows, _, err := tx.Names.Size(ctx, tx.Names.RelationOf(target.Entry)); rows != int64(want) || err != nil {
			t.Errorf("got %d rows and %v, want %d", rows, err, want)
		}
	}
}

func TestNoStatementWritesAmongTheWarehousesOwnFiles(t *testing.T) {
	w := storagetest.Open(t)
	for _, path := range []string{
		w.Folder + "/_catalog/1.json", w.Folder + "/tables/x", storagetest.Data + "/t/_delta_log/0.json",
	} {
		_, err := w.Export(t.Context(), path)
		storagetest.ExpectCode(t, err, sqlerr.InsufficientPrivilege)
	}
}
