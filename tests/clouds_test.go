package tests

import (
	"testing"

	"github.com/zarrowdb/zarrow/tests/internal/rig"
)

func TestGooglesStore(t *testing.T) { checkEmulator(t, "gs://", rig.StartGoogle) }

func TestAzuresStore(t *testing.T) { checkEmulator(t, "az://", rig.StartAzure) }

func checkEmulator(t *testing.T, scheme string, start func() (*rig.Emulator, error)) {
	emulator, err := start()
	if emulator != nil {
		t.Cleanup(emulator.Kill)
	}
	need(t, err)
	for name, value := range emulator.Environment {
		t.Setenv(name, value)
	}
	root := scheme + rig.Bucket
	uploadSamples(t, root)
	checkTablesInStore(t, root)

	conn := connect(t, serve(t, "--data", root+"/data").DSN())
	for _, value := range []string{"1", "2"} { // The file's size stays the same.
		ask(t, conn, "copy (select "+value+" as n) to 'changing.parquet'")
		expect(t, conn, "select n from changing", value)
	}
	// This file is sent in several parts, and read in several ranges.
	const large = "select i, md5(i::text) || md5((-i)::text) m from generate_series(1, 300000) i"
	ask(t, conn, "copy ("+large+") to 'large.parquet' (compression none)")
	expect(t, conn, "select count(*) from large where m = md5(i::text) || md5((-i)::text)", "300000")
	expectError(t, conn, "select * from read_parquet('absent.parquet')", "58P01", "absent.parquet")
	for _, format := range []string{"delta", "iceberg"} {
		place := root + "/data/" + format
		ask(t, conn, "create table "+format+"_t"+shopColumns+" with (format = '"+format+"', location = '"+place+"')")
		changeAndCheck(t, conn, format+"_t", "read_"+format+"('"+place+"')")
	}
}
