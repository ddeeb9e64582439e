package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zarrowdb/zarrow/tests/internal/sample"
)

// Here every data file but March's is damaged, so a query that answers has opened no other.
func TestALakeTablesFilesArePrunedBeforeTheyAreOpened(t *testing.T) {
	for _, options := range []string{
		"format = 'delta'", "format = 'delta', partition_by = 'day'",
		"format = 'iceberg'", "format = 'iceberg', partition_by = 'day'",
	} {
		t.Run(options, func(t *testing.T) {
			folder := t.TempDir()
			writer := connect(t, serve(t, "--data", folder).DSN())
			ask(t, writer, "create table t (id int, day date, note text) with (location = 'sales', "+options+")")
			isSeen := map[string]bool{}
			var others []string
			for month := 1; month <= 4; month++ {
				ask(t, writer, fmt.Sprintf(`insert into t select %d * 100000 + i, make_date(2024, %[1]d, 10 + i %% 10),
					md5(i::text) from generate_series(1, 40000) i`, month))
				for _, path := range filesIn(filepath.Join(folder, "sales")) {
					if !isSeen[path] && month != 3 && strings.HasSuffix(path, ".parquet") {
						others = append(others, path)
					}
					isSeen[path] = true
				}
			}
			for _, path := range others {
				must(t, os.WriteFile(path, []byte("damaged"), 0o600))
			}

			conn := connect(t, serve(t, "--data", folder).DSN())
			expect(t, conn, "select count(*) from sales", "160000")
			for _, condition := range []string{
				"id between 300000 and 399999",
				"day between '2024-03-01' and '2024-03-31'",
				"date_trunc('month', day) = '2024-03-01'",
				"day + 1 > '2024-03-01' and day::timestamp < '2024-04-01'",
			} {
				expect(t, conn, "select count(distinct note) from sales where "+condition, "40000")
			}
			const twoDays = "day in (select date '2024-03-09' + i from generate_series(1, 2) i)"
			expect(t, conn, "select count(distinct note) from sales where "+twoDays, "8000")
			if _, err := query(t.Context(), conn, "select max(note) from sales where day > '2024-03-01'"); err == nil {
				t.Error("April's damage was not met")
			}
		})
	}
}

func TestARuntimeFilterSparesThePartitionsThatItLacks(t *testing.T) {
	folder := t.TempDir()
	writer := connect(t, serve(t, "--data", folder).DSN())
	ask(t, writer, `create table t with (location = 'sales', partition_by = 'shop, week') as
		select nullif('s' || i % 5, 's0') shop, i % 7 week, i from generate_series(1, 350000) i`)
	for _, path := range filesIn(filepath.Join(folder, "sales")) {
		if strings.Contains(path, "shop=s2") || strings.Contains(path, "week=3") {
			must(t, os.WriteFile(path, []byte("damaged"), 0o600))
		}
	}
	expect(t, connect(t, serve(t, "--data", folder).DSN()), `select count(i) from sales
		join (select 's' || 2 * i - 1 shop from generate_series(1, 2) i) shops using (shop)
		join (select 2 * i week from generate_series(1, 2) i) weeks using (week)`, "40000")
}

// Such a file is read whole by a task that has had no footer to go by.
func TestAFileThatThePlannerHasNotOpenedGivesTheSameRows(t *testing.T) {
	l := newForeignTables(t)
	l.deltaTable(withFeatures(`"deletionVectors"`), "", deltaField("id", "long", ""), deltaField("note", "string", ""))
	var adds string
	for file := range 3 {
		table, name := sample.Table{Columns: []string{"ID int"}, GroupRows: 4000}, fmt.Sprintf("%d.parquet", file)
		for i := range 20000 {
			table.Rows = append(table.Rows, []string{fmt.Sprint(file*20000 + i)})
		}
		must(t, table.Write(filepath.Join(l.folder, "d", name)))
		stats := fmt.Sprintf(
			`{"numRecords":20000,"minValues":{"id":%d},"maxValues":{"id":%d}}`, file*20000, file*20000+19999,
		)
		adds += fmt.Sprintf(`{"add":{"path":%q,"size":1,"stats":%q,"deletionVector":{"storageType":"p","offset":1,`+
			`"pathOrInlineDv":"file://%s/d/v.bin","sizeInBytes":%d,"cardinality":2}}}`+"\n",
			name, stats, l.folder, l.vector("d/v.bin", 0, 12001))
	}
	l.put("d/_delta_log/00000000000000000001.json", []byte(adds))
	expect(t, l.conn, "select count(*), sum(id), count(note) from (select * from d limit 100000) d",
		ask(t, l.conn, "select count(*), sum(id), 0 from d"))
	expect(t, l.conn, "select id from d join generate_series(31999, 32002) i on id = i order by id",
		"31999\n32000\n32002")

	l.put("d/_delta_log/00000000000000000002.json",
		fmt.Appendf(nil, `{"add":{"path":"file://%s/big.parquet","size":1,"stats":"{\"numRecords\":1}"}}`, data))
	expectError(t, l.conn, "select id from d limit 1", "42501", "big.parquet")
}
