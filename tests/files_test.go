package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// lake writes some files into a new folder.
func lake(t *testing.T, files map[string]string) string {
	t.Helper()
	folder := t.TempDir()
	for name, contents := range files {
		path := filepath.Join(folder, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, []byte(contents), 0o600))
	}
	return folder
}

func TestTextFilesAndFolders(t *testing.T) {
	folder := lake(t, map[string]string{
		"Prices.CSV": "Item;Unit Price\nbolt;1,50\n",
		"events.jsonl": `{"id": 1, "at": "2024-01-01T10:00:00Z", "tags": ["a"]}` + "\n" +
			`{"id": 2, "note": "x"}`,
		"list.json":           `[{"a": 1.5}, {"a": null}]`,
		"broken.json":         "{\"a\": 1}\n{\"a\": }",
		"log/year=2023/a.csv": "id,n\n1,1\n",
		"log/year=2024/a.csv": "n,ID,extra\n2.5,2,x\n",
		"log/year=2025/a.csv": "id,n\n\"",
	})
	conn := connect(t, serve(t, "--data", folder, "--workers", "2").DSN())
	expect(t, conn, `select item, "unit price" * 2 from prices`, "bolt | 3.00")
	expect(t, conn, "select * from events", `1 | 2024-01-01 10:00:00+00 | ["a"] | NULL`+"\n2 | NULL | NULL | x")
	expect(t, conn, "select sum(a), count(*) from list", "1.5 | 2")
	expectError(t, conn, "select * from broken", "22P04", "broken.json", "line 2, column 7")
	expect(t, conn, "select * from log where year < 2025", "1 | 1.0 | NULL | 2023\n2 | 2.5 | x | 2024")
	expectError(t, conn, "select * from log", "22P04", "year=2025")
	expect(t, conn, "select count(*) from read_csv('log/*=202[34]/*.csv')", "2")
	expectError(t, conn, "select * from read_csv('Prices.CSV', delim => ';')", "22023", "delimiter")
	ask(t, conn, "create view raw as select * from read_csv('Prices.CSV', delimiter => ';', all_text => true)")
	expect(t, conn, "select * from raw", "bolt | 1,50")
	must(t, os.WriteFile(filepath.Join(folder, "late.tsv"), []byte("a\tb\n1\t2\n"), 0o600))
	expect(t, conn, "select a + b from late", "3")
	expectError(t, conn, "insert into late values (1, 2)", "42809", "data folder")
}

func TestAServerStaysInItsFolders(t *testing.T) {
	outside := lake(t, map[string]string{"secret.csv": "a\n1\n"})
	folder := lake(t,
		map[string]string{"borrowed/_delta_log/00000000000000000000.json": `{"protocol":{"minReaderVersion":1,` +
			`"minWriterVersion":2}}
		{"metaData":{"format":{"provider":"parquet"},"schemaString":"{\"fields\":[{\"name\":\"id\",` +
			`\"type\":\"integer\",\"nullable\":true}]}"}}
		{"add":{"path":"` + data + `/people.parquet","size":1}}`})
	warehouse := t.TempDir()
	must(t, os.Symlink(outside, filepath.Join(folder, "link")))
	conn := connect(t, serve(t, "--data", folder, "--warehouse", warehouse).DSN())
	ask(t, conn,
		`create table "../../t" (p text, n int) partition by list (p); insert into "../../t" values ('../../../x', 1)`,
	)
	relative, err := filepath.Rel(folder, outside)
	must(t, err)
	for _, way := range []string{outside, relative, "link", "file://" + outside} {
		expectError(t, conn, "select * from read_csv('"+way+"/secret.csv')", "42501")
		expectError(t, conn, "select * from read_csv('"+way+"/*')", "42501")
		expectError(t, conn, `copy "../../t" from '`+way+"/secret.csv'", "42501")
		expectError(t, conn, "copy (select 1) to '"+way+"/new.csv'", "42501")
	}
	expectError(t, conn, "select * from read_csv('l*/*.csv')", "42501")
	expectError(t, conn, "select id from borrowed", "42501")
	expectError(t, conn, "copy (select 1) to '"+warehouse+"/_catalog/00000000000000000002.json' (format csv)", "42501")
	expect(t, conn, `select * from "../../t"`, "../../../x | 1")
	if files := filesIn(filepath.Join(warehouse, "tables")); len(files) != 2 || len(filesIn(outside)) != 1 {
		t.Errorf("the warehouse has %v", files)
	}
	out, _ := run("", "sql", "--format=csv", "-c", "select * from read_csv('"+outside+"/secret.csv')")
	if out != "a\n1\n" {
		t.Errorf("zarrow sql gave %s", out)
	}
}

func TestEachRowCanSayWhereItIsFrom(t *testing.T) {
	folder := t.TempDir()
	var long strings.Builder
	long.WriteString("n,s\r\n")
	for line := 2; line < 1_500_000; line += 3 {
		fmt.Fprintf(&long, "%d,\"two\r\nlines\"\r\n\r\n", line)
	}
	for name, text := range map[string]string{
		"a.csv": "A title\n\nn,s\n4,x\n5,y\n", "b.csv": long.String(), "c.json": "[\n{\"n\": 2},\n\n{\"n\": 4}]",
	} {
		must(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	conn := connect(t, serve(t, "--data", folder).DSN())
	const options = ", filename => true, line_number => true) where n % 5 <> 1 group by 1 order by 1"
	const check = "select split_part(filename, '/', -1), count(*), bool_and(n = line_number) from "
	expect(t, conn, check+"read_csv('*.csv'"+options, "a.csv | 2 | t\nb.csv | 400000 | t")
	expect(t, conn, check+"read_json('c.json'"+options, "c.json | 2 | t")
	ask(t, conn, "create table t as select * from read_csv('a.csv', filename => true); copy t to 't.parquet'")
	expect(t, conn, "select count(*) from t where filename like '%/a.csv'", "2")
	expectError(t, conn, "select * from read_parquet('t.parquet', filename => true)", "42701")
}
