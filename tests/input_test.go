package tests

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/storage"
	"github.com/zarrowdb/zarrow/tests/internal/sample"
)

func TestBadSQLNamesItsCause(t *testing.T) {
	conn := connect(t, serve(t).DSN())
	for _, c := range []struct {
		sql, code, mentions string
		position            int32
	}{
		{"select 'ü' frm people", "42601", "people", 16},
		{"select id from peple", "42P01", "peple", 16},
		{"select 1; select id, nme from people", "42703", "nme", 22},
		{"select id from people where born > 'soon'", "22007", "soon", 36},
		{"select to_tsvector(name) from people", "0A000", "to_tsvector", 8},
		{"select naem from people", "42703", `Did you mean "name"?`, 8},
		{"select * from sale", "42P01", `Did you mean "sales"?`, 15},
		{"select lengt(name) from people", "42883", `Did you mean "length"?`, 8},
		{"create table t (a int, exclude (a with =))", "0A000", "exclusion", 24},
		{"set shuffle_partition = 3", "42704", "shuffle_partition", 0},
		{"set shuffle_manager = tungsten", "22023", "hash, sort", 0},
		{"set max_bytes_in_flight = 'lots'", "22023", "not a size", 0},
		{`select * from "../data/people"`, "42P01", "../data/people", 15},
	} {
		if position := expectError(t, conn, c.sql, c.code, c.mentions); position != c.position {
			t.Errorf("%s: position %d, want %d", c.sql, position, c.position)
		}
	}
}

func TestDeepStatementsAreRefusedAndLongOnesAreNot(t *testing.T) {
	conn := connect(t, serve(t).DSN())
	const n = 100_000
	for _, dialect := range []string{"postgres", "mysql"} {
		ask(t, conn, "set sql_dialect = "+dialect)
		expectError(t, conn, "select 1"+strings.Repeat("+1", n), "54001")
		expectError(t, conn, "select "+strings.Repeat("(", n)+"1"+strings.Repeat(")", n), "54001")
		expect(t, conn, "select 1"+strings.Repeat("+1", 900), "901")
		expect(t, conn, "select count(*) from people where id in (2"+strings.Repeat(", 77", n)+")", "1")
		expect(t, conn, "select count(*) from people where id = 2"+strings.Repeat(" or id = 77", 5000), "1")
	}
	ask(t, conn, "set sql_dialect = postgres")
	expect(t, conn, "select count(*) from (values (1)"+strings.Repeat(", (2)", n)+") v", "100001")
	expect(t, conn, "select "+strings.Repeat("(", 40)+"true"+strings.Repeat(" between true and true)", 40), "t")
	expectError(t, conn,
		"select "+strings.Repeat("(", 40)+"true"+strings.Repeat(" between symmetric true and true)", 40),
		"54001",
	)
	expectError(t, conn,
		"select (select 0"+strings.Repeat(" + (select count(*) from few where k < m.k)", 40)+
			" from mid m where m.id = p.id) from people p",
		"54001",
	)
}

func TestBadFilesFailOnlyTheirQueries(t *testing.T) {
	folder := t.TempDir()
	good, err := os.ReadFile(filepath.Join(data, "mid.parquet"))
	must(t, err)
	scrambled := bytes.Clone(good)
	copy(scrambled[4:], bytes.Repeat([]byte{0xff}, 200))
	for name, contents := range map[string][]byte{
		"good.parquet":      good,
		"truncated.parquet": good[:len(good)/2],
		"blank.parquet":     nil,
		"scrambled.parquet": scrambled,
		"sheet.csv":         []byte("a,b\n1,2\n3,4\n5,6,7\n"),
	} {
		must(t, os.WriteFile(filepath.Join(folder, name), contents, 0o600))
	}
	must(t, os.Symlink(filepath.Join(folder, "nowhere"), filepath.Join(folder, "missing.parquet")))
	must(t, os.Symlink(data, filepath.Join(folder, "outside")))
	must(t, os.Symlink("good.parquet", filepath.Join(folder, "inside.parquet")))
	conn := connect(t, serve(t, "--data", folder).DSN())
	expectError(t, conn, "select * from outside", "42501", "leads out")
	expect(t, conn, "select count(id) from inside", "700")
	expectError(t, conn, "select * from truncated", "XX001", "truncated.parquet", "is truncated")
	expectError(t, conn, "select * from blank", "XX001", "blank.parquet")
	expectError(t, conn, "select * from scrambled", "XX001", "scrambled.parquet", `column "id" of row group 0`)
	expectError(t, conn, "select * from missing", "58P01", "missing.parquet")
	expectError(t, conn, "select * from sheet", "22P04", "sheet.csv", "line 4, column 3")
	expect(t, conn, "select count(id) from good", "700")
}

// withFirstGroupDamaged returns a folder with the table big, in which a query succeeds only if it skips that row group.
func withFirstGroupDamaged(t *testing.T) string {
	t.Helper()
	folder := t.TempDir()
	file, err := os.ReadFile(filepath.Join(data, "big.parquet"))
	must(t, err)
	copy(file[4:], bytes.Repeat([]byte{0xff}, 200))
	must(t, os.WriteFile(filepath.Join(folder, "big.parquet"), file, 0o600))
	return folder
}

func TestAJoinSkipsRowGroupsOutsideItsKeys(t *testing.T) {
	conn := connect(t, serve(t, "--data", withFirstGroupDamaged(t)).DSN())
	expect(t, conn, "select count(*) from big join generate_series(9000, 18000) i on id = i", "9001")
	expectError(t, conn, "select count(*) from big join generate_series(8999, 18000) i on id = i", "XX001")
}

func TestTheFirstRowsNeedOnlyTheirRowGroups(t *testing.T) {
	conn := connect(t, serve(t, "--data", withFirstGroupDamaged(t), "--cores", "1").DSN())
	last := ask(t, connect(t, serve(t).DSN()), "select count(*) - 1 from big")
	expect(t, conn, "select id from big order by id desc limit 1", last)
	expect(t, conn, "select max(id) from big", last)
	expectError(t, conn, "select id from big order by id limit 1", "XX001")
	expectError(t, conn, "select min(id) from big", "XX001")
}

func TestFolderIsOneTableAndChangesAreSeen(t *testing.T) {
	folder := t.TempDir()
	write := func(name string, columns []string, rows ...[]string) {
		must(t, sample.Table{Columns: columns, Rows: rows, GroupRows: 1}.Write(filepath.Join(folder, "log", name)))
	}
	write("a.parquet", []string{"id int", "Note text"}, []string{"1", "x"}, []string{"2", "y"})
	write("b/c.parquet", []string{"extra date", "id int"}, []string{"2024-01-01", "3"})
	must(t, os.WriteFile(filepath.Join(folder, "log", "_SUCCESS"), nil, 0o600))
	conn := connect(t, serve(t, "--data", folder).DSN())
	expect(t, conn, "select id, note, extra from log", "1 | x | NULL\n2 | y | NULL\n3 | NULL | 2024-01-01")
	write("a.parquet", []string{"id int", "extra text"}, []string{"7", "z"})
	expect(t, conn, "select id from log", "7\n3")
	expect(t, conn, "select extra, pg_typeof(extra) from log", "z | text\n2024-01-01 | text")
}

func TestAFileThatChangesUnderAQueryIsNotMisread(t *testing.T) {
	folder, files := t.TempDir(), storage.NewFiles(object.NewStore(nil), 1<<20)
	write := func(rows ...[]string) {
		must(t, sample.Table{Columns: []string{"id int"}, Rows: rows}.Write(filepath.Join(folder, "t.parquet")))
	}
	write([]string{"1"})
	places := storage.Places{Data: []string{folder}, Warehouse: folder}
	warehouse, err := storage.Open(t.Context(), storage.Config{Places: places, Files: files})
	must(t, err)
	table, err := warehouse.NewTransaction().Names.ReadFiles(t.Context(), "parquet", []string{"t.parquet"}, nil)
	must(t, err)
	splits, err := table.Splits(nil)
	must(t, err)
	reading, err := files.Open(t.Context(), splits[0], table.Fields, nil)
	must(t, err)
	write([]string{"2"}, []string{"3"})
	_, late := files.Open(t.Context(), splits[0], table.Fields, nil)
	for _, err := range []error{reading.Close(), late} {
		if err == nil || sqlerr.From(err).Code != sqlerr.SerializationFailure {
			t.Errorf("got %v", err)
		}
	}
}
