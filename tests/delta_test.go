package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// deltaTable starts the table d as another engine would. Its protocol and configuration are members of objects.
func (l foreignTables) deltaTable(protocol, configuration string, fields ...string) {
	l.put("d/_delta_log/00000000000000000000.json", []byte(deltaDefinition(protocol, configuration, fields...)))
}

func deltaDefinition(protocol, configuration string, fields ...string) string {
	schema := `{"type":"struct","fields":[` + strings.Join(fields, ",") + `]}`
	return fmt.Sprintf(`{"protocol":{%s}}`+"\n"+`{"metaData":{"id":"1","format":{"provider":"parquet"},`+
		`"schemaString":%q,"partitionColumns":[],"configuration":{%s}}}`+"\n", protocol, schema, configuration)
}

func deltaField(name, kind, metadata string) string {
	return fmt.Sprintf(`{"name":%q,"type":%q,"nullable":true,"metadata":{%s}}`, name, kind, metadata)
}

func withFeatures(features string) string {
	const protocol = `"minReaderVersion":3,"minWriterVersion":7,"readerFeatures":[%s],"writerFeatures":[%[1]s]`
	return fmt.Sprintf(protocol, features)
}

// actions returns a query of one kind of action in a version of d.
func actions(version int, kind string) string {
	const query = "(select %s::jsonb a from read_json('d/_delta_log/%020d.json') where %[1]s is not null) actions"
	return fmt.Sprintf(query, kind, version)
}

const (
	legacyWriter = `"minReaderVersion":1,"minWriterVersion":4`
	adopt        = "create table t () with (location = 'd')"
)

func TestWritesKeepADeltaTablesConstraints(t *testing.T) {
	l := newForeignTables(t)
	const invariant = `"delta.invariants":"{\"expression\":{\"expression\":\"id < 100\"}}"`
	l.deltaTable(legacyWriter,
		`"delta.constraints.priced":"`+"`Unit Price` > 0"+`","delta.constraints.known":"kind IN (\"a\", 'b')"`,
		deltaField("id", "long", invariant), deltaField("Unit Price", "long", ""), deltaField("kind", "string", ""))
	ask(t, l.conn, adopt)
	ask(t, l.conn, "insert into t values (1, 5, 'a'), (2, 6, 'b')")
	const merge = `merge into t using (select 1 id) s on s.id = t.id when matched then update set "Unit Price" = -1`
	for sql, name := range map[string]string{
		"insert into t values (3, 5, 'a'), (4, 0, 'a')": "priced",
		// Unlike SQL's checks, Delta's must be true.
		"insert into t values (3, null, 'a')":  "priced",
		"insert into t values (100, 1, 'a')":   "id_invariant",
		"update t set kind = 'c' where id = 2": "known",
		merge:                                  "priced",
	} {
		expectError(t, l.conn, sql, "23514", name)
	}
	_, err := l.conn.PgConn().CopyFrom(t.Context(), strings.NewReader("3\t0\ta\n"), "copy t from stdin")
	expectCode(t, err, "23514", "priced")
	expect(t, l.conn, "select * from read_delta('d') order by id", "1 | 5 | a\n2 | 6 | b")
}

func TestWritesComputeADeltaTablesGeneratedColumns(t *testing.T) {
	l := newForeignTables(t)
	l.deltaTable(legacyWriter, "", deltaField("id", "long", ""), deltaField("at", "timestamp", ""),
		deltaField("day", "date", `"delta.generationExpression":"CAST(at AS DATE)"`),
		deltaField("year", "integer", `"delta.generationExpression":"YEAR(at)"`))
	ask(t, l.conn, adopt)
	ask(t, l.conn, "insert into t (id, at) values (1, '2024-02-29 10:00+00'), (2, null), (3, '2020-01-01 10:00+00')")
	ask(t, l.conn, "update t set at = at + '1 year' where id = 3")
	ask(t, l.conn, `merge into t using (values (2), (4)) s (id) on s.id = t.id
		when matched then update set at = '1999-12-31 10:00+00'
		when not matched then insert (id, at) values (s.id, '2000-01-01 10:00+00')`)
	_, err := l.conn.PgConn().CopyFrom(t.Context(), strings.NewReader("5\t\\N\n"), "copy t (id, at) from stdin")
	must(t, err)
	for _, sql := range []string{
		"insert into t values (6, '2024-01-01 10:00+00', '2030-01-01', 2024)", "update t set year = 1",
	} {
		if _, err := query(t.Context(), l.conn, sql); err == nil {
			t.Errorf("%s: a generated column took another value", sql)
		}
	}
	expect(t, l.conn, "select id, day, year from read_delta('d') order by id",
		"1 | 2024-02-29 | 2024\n2 | 1999-12-31 | 1999\n3 | 2021-01-01 | 2021\n4 | 2000-01-01 | 2000\n5 | NULL | NULL")
}

func TestWritesListTheirChangesInADeltaTablesFeed(t *testing.T) {
	const feed = `"delta.enableChangeDataFeed":"true"`
	for protocol, configuration := range map[string]string{
		legacyWriter: feed,
		`"minReaderVersion":3,"minWriterVersion":7,"readerFeatures":["deletionVectors"],` +
			`"writerFeatures":["deletionVectors","changeDataFeed"]`: feed + `,"delta.enableDeletionVectors":"true"`,
	} {
		l := newForeignTables(t)
		l.deltaTable(protocol, configuration, deltaField("id", "long", ""), deltaField("v", "string", ""))
		ask(t, l.conn, adopt)
		ask(t, l.conn, "insert into t select i, 'old' from generate_series(1, 100) i")
		for _, step := range [][2]string{
			{"update t set v = 'new' where id = 1", "1 new update_postimage, 1 old update_preimage"},
			{"delete from t where id in (2, 3)", "2 old delete, 3 old delete"},
			{`merge into t using (values (4), (5), (200)) s (id) on s.id = t.id
				when matched and s.id = 4 then delete when matched then update set v = 'merged'
				when not matched then insert values (s.id, 'added')`,
				"200 added insert, 4 old delete, 5 merged update_postimage, 5 old update_preimage"},
			// A version that has a feed is read by it alone, so it must list what the same commit only adds.
			{"begin; insert into t values (300, 'x'); delete from t where id = 6; commit",
				"300 x insert, 6 old delete"},
		} {
			ask(t, l.conn, step[0])
			files := ask(t, l.conn, "select array_agg('d/' || (a ->> 'path')) from "+actions(l.deltaVersion(), "cdc"))
			paths := "array['" + strings.ReplaceAll(strings.Trim(files, "{}"), ",", "', '") + "']"
			expect(t, l.conn, "select string_agg(c, ', ' order by c) from "+
				"(select concat_ws(' ', id, v, _change_type) c from read_parquet("+paths+")) changes", step[1])
		}
		expect(t, l.conn, "select count(*), count(distinct v) from read_delta('d')", "98 | 5")
	}
}

func (l foreignTables) deltaVersion() int {
	commits, err := filepath.Glob(filepath.Join(l.folder, "d/_delta_log/*.json"))
	must(l, err)
	return len(commits) - 1
}

func TestASmallChangeWritesADeletionVectorWhereAllowed(t *testing.T) {
	for configuration, want := range map[string][]string{
		`"delta.enableDeletionVectors":"true"`: {"2", "3", "4", "NULL"},
		"":                                     {"NULL", "NULL", "NULL", "NULL"},
	} {
		l := newForeignTables(t)
		l.deltaTable(withFeatures(`"deletionVectors"`), configuration, deltaField("id", "long", ""))
		ask(t, l.conn, adopt)
		ask(t, l.conn, "insert into t select generate_series(1, 10000)")
		for i, step := range [][2]string{
			{"delete from t where id in (1, 5000)", "9998 | 2"},
			{"update t set id = -2 where id = 2", "9998 | -2"},
			{"merge into t using (select 3 id) s on s.id = t.id when matched then delete", "9997 | -2"},
			{"delete from t where id between 0 and 9000", "1001 | -2"},
		} {
			ask(t, l.conn, step[0])
			const deleted = "select max(a #>> '{deletionVector,cardinality}') from "
			expect(t, l.conn, deleted+actions(l.deltaVersion(), "add"), want[i])
			expect(t, l.conn, "select count(id), min(id) from read_delta('d')", step[1])
		}
	}
}

func TestACheckpointOfTheSecondVersionIsReadWithItsSidecars(t *testing.T) {
	l := newForeignTables(t)
	checkpoint := `{"checkpointMetadata":{"version":7}}` + "\n" +
		deltaDefinition(withFeatures(`"v2Checkpoint"`), "", deltaField("id", "long", ""))
	for _, name := range []string{"1", "20"} {
		size := l.parquet("d/"+name+".parquet", "select "+name+"::int8 id")
		l.put("action.json", fmt.Appendf(nil, `{"add":{"path":"%s.parquet","size":%d}}`, name, size))
		size = l.parquet("sidecar.parquet", "select * from read_json('action.json')")
		sidecar, err := os.ReadFile(filepath.Join(l.folder, "sidecar.parquet"))
		must(t, err)
		l.put("d/_delta_log/_sidecars/"+name+".parquet", sidecar)
		checkpoint += fmt.Sprintf(`{"sidecar":{"path":"%s.parquet","sizeInBytes":%d}}`+"\n", name, size)
	}
	const name = "d/_delta_log/00000000000000000007.checkpoint.80a083e8-7026-4e79-81be-64bd76c43a11.json"
	l.put(name, []byte(checkpoint))
	l.put("d/_delta_log/00000000000000000007.json", []byte(`{"commitInfo":{}}`))
	expect(t, l.conn, "select sum(id) from d", "21")
	l.put("d/_delta_log/00000000000000000008.json", []byte(`{"remove":{"path":"1.parquet"}}`))
	expect(t, l.conn, "select sum(id) from d", "20")

	other := newForeignTables(t)
	must(t, os.CopyFS(other.folder, os.DirFS(l.folder)))
	must(t, os.Remove(filepath.Join(other.folder, "d/_delta_log/_sidecars/20.parquet")))
	expectError(t, other.conn, "select sum(id) from read_delta('d')", "58P01", "20.parquet")
}

func TestADeltaTablesVariantIsJSON(t *testing.T) {
	l := newForeignTables(t)
	file, err := os.ReadFile("testdata/writers/shredded.parquet")
	must(t, err)
	l.put("d/a.parquet", file)
	l.deltaTable(withFeatures(`"variantType","variantShredding"`), "",
		deltaField("id", "integer", ""), deltaField("v", "variant", ""))
	l.put("d/_delta_log/00000000000000000001.json",
		fmt.Appendf(nil, `{"add":{"path":"a.parquet","size":%d}}`, len(file)))
	expect(t, l.conn, "select id, v -> 'in' from d where v ? 'in' order by id",
		`1 | {"b": true}`+"\n"+`4 | {"b": null, "c": 2}`)
}
