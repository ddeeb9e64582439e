package tests

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
)

// Each query must give the same on child vectors as on a table that holds the values as plain jsonb.
func TestChildVectorsGiveWhatFlatValuesDo(t *testing.T) {
	var rows []string
	for i := range 5000 {
		tags := strings.TrimSuffix(strings.Repeat(fmt.Sprintf(`"t%d",`, i%13), i%4), ",")
		s := fmt.Sprintf(`{"n": %d, "tags": [%s], "in": [{"x": %d.5}, null]}`, i%700, tags, i%3)
		if i%11 == 0 {
			s = "null"
		}
		rows = append(rows, fmt.Sprintf(`{"id": %d, "s": %s, "l": [%s], "m": [{"key": "k%d", "value": %d}]}`,
			i, s, tags, i%5, i%7))
	}
	folder, texts := t.TempDir(), arrow.ListOf(arrow.BinaryTypes.String)
	writeArrow(t, filepath.Join(folder, "e.parquet"), "["+strings.Join(rows, ",")+"]",
		nullable("id", arrow.PrimitiveTypes.Int32),
		nullable("s", arrow.StructOf(
			nullable("n", arrow.PrimitiveTypes.Int64), nullable("tags", texts),
			nullable("in", arrow.ListOf(arrow.StructOf(nullable("x", arrow.PrimitiveTypes.Float64)))),
		)),
		nullable("l", texts),
		nullable("m", arrow.MapOf(arrow.BinaryTypes.String, arrow.PrimitiveTypes.Int32)))
	for _, memory := range []string{"1GB", "64kB"} {
		conn := connect(t, serve(t, "--data", folder, "--workers", "3", "--memory", memory).DSN())
		ask(t, conn, `create table plain as select id, s::text::jsonb s, l::text l, m::text::jsonb m from e;
			create view flat as select id, s, l::text[] l, m from plain; set shuffle_partitions = 3;
			create table sorted as select * from e order by id % 10; copy flat to 'lines.json';
			create view parsed as select id, s, flat.l, lines.m
			from lines join (select id, l from flat) flat using (id)`)
		for _, sql := range []string{
			"select * from $t order by id % 97, id",
			"select * from $t order by s desc, m, id limit 20",
			"select s, l, count(*) from $t group by 1, 2 order by 1, 2",
			"select a.id, b.s, b.l, b.m -> 'k1', b.s ->> 'tags' from $t a left join $t b on b.id = 2 * a.id order by 1",
			"select a.s, b.m from $t a full join $t b on b.id = a.id + 2000 order by a.id, b.id",
			"select count(*) from $t a join $t b on a.s = b.s and a.l = b.l and a.id < 500",
			"select id, u, n, cardinality(l), s from $t, unnest(l) with ordinality x(u, n) " +
				"where id % 3 = 0 order by 1, 3",
			"select id, unnest(l), unnest(l[2:]) from $t where id < 99 order by 1, 2, 3",
			"select l[1], l[2], l[id % 4 - 1], l[1][1], l[9], l[nullif(id % 2, 0)] from $t order by id",
			"select array_length(l, 1), array_lower(l, id::int % 3), array_upper(l, nullif(id::int % 2, 0)) " +
				"from $t order by id",
			"select array_position(l, 't1'), array_position(l, null), array_position(l, l[2]), " +
				"array_position(l, 't2', 2) from $t order by id",
			"select s, lag(m) over (partition by l order by id), rank() over (order by s) from $t order by id",
			"select distinct on (id % 50) s, m from $t order by id % 50, id desc",
			"select case when id % 2 = 0 then s else m end, coalesce(s, '{}'), s is null from $t order by id",
			"select s from $t where id < 50 union all select m from $t where id < 9 union all select '1' order by 1",
			"select jsonb_agg(s order by id), max(l) from $t where l in ('{t1}', '{t2,t2}') and s @> '{\"n\": 1}'",
			"with recursive r as (select id, s from $t where id < 5 union select id / 2, s from r) " +
				"table r order by 1, 2",
		} {
			want := ask(t, conn, strings.ReplaceAll(sql, "$t", "flat"))
			for _, table := range []string{"e", "sorted", "parsed"} {
				expect(t, conn, strings.ReplaceAll(sql, "$t", table), want)
			}
		}
	}
}

func TestFieldsOfJSONObjectsHaveTypes(t *testing.T) {
	folder := lake(t, map[string]string{
		"e/a.json": `{"id": 1, "s": {"n": 1, "price": 1.50, "user": {"name": "x"}, "tags": ["a"]}}`,
		"e/b.json": `{"id": 2, "s": {"n": 2.5, "odd": 1}} {"id": 3, "s": {"odd": "one", "n": null}}`,
	})
	conn := connect(t, serve(t, "--data", folder).DSN())
	expect(t, conn, `select s.n + 1, s.price, (s).user.name, s.tags, s.odd, s ? 'n', s ? 'tags' from e order by id`,
		"2 | 1.50 | x | {a} | NULL | t | t\n3.5 | NULL | NULL | NULL | 1 | t | f\n"+
			`NULL | NULL | NULL | NULL | "one" | t | f`)
	// A table takes any object later, and keeps a missing key apart from null.
	ask(t, conn, `begin; create table t as select * from read_json('e/a.json'); insert into t select * from e`)
	expect(t, conn, "select s from t where id = 3", `{"n": null, "odd": "one"}`)
	expectError(t, conn, "select (s).n from t", "42809", "jsonb")
}

func TestRegularJSONObjectsAreExportedAsStructs(t *testing.T) {
	folder := lake(t, map[string]string{"e.json": `
		{"s": {"n": 1, "x": 1.5, "in": {"tags": ["a"]}, "no": null}, "keys": {"a": 1}, "mixed": {"a": [1]},
			"long": {"a": 0.12345678901234567890123}, "empty": {}, "cased": {"a": 1, "A": 2}}
		{"s": {"n": 2, "x": 3, "in": null, "no": null}, "keys": {"b": 1}, "mixed": {"a": "b"},
			"long": {"a": 1}, "empty": {}, "cased": {"a": 1, "A": 2}}`})
	conn := connect(t, serve(t, "--data", folder).DSN())
	ask(t, conn, fmt.Sprintf("copy (select *, s.in inner_part from e) to '%s/out.parquet'", folder))
	expect(t, conn, "select s, pg_typeof(s.x), inner_part.tags from out order by s.n",
		`{"n": 1, "x": 1.5, "in": {"tags": ["a"]}, "no": null} | double precision | {a}`+"\n"+
			`{"n": 2, "x": 3, "in": null, "no": null} | double precision | NULL`)
	// No struct holds the others as they are.
	const others = "select keys::jsonb, mixed::jsonb, long::jsonb, empty::jsonb, cased::jsonb from "
	expect(t, conn, others+"out", ask(t, conn, others+"e"))
}
