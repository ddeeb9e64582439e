package storagetest

import (
	"testing"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

func TestAWarehouseStartsWithOneTable(t *testing.T) {
	tx := Begin(Open(t))
	_, err := tx.DDL.QualifyNew(t.Context(), Named("t"))
	ExpectCode(t, err, sqlerr.DuplicateTable)
	_, err = tx.DDL.QualifyNew(t.Context(), Named("u"))
	Must(t, err)
}
