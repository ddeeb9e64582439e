package tests

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
)

func TestConcurrentTransactionsKeepKeys(t *testing.T) {
	a, b := twoCoordinators(t)
	ask(t, a, `create table parent (id int primary key, n int); insert into parent values (1, 0), (2, 0), (3, 0);
		create table child (p int references parent)`)
	for _, c := range []struct {
		first, second string
		bothLand      bool
	}{
		{"insert into parent values (10)", "insert into parent values (10)", false},
		{"insert into parent values (11)", "insert into parent values (12)", true},
		{"update parent set id = 20 where id = 11", "insert into parent values (20)", false},
		{"insert into child values (1)", "delete from parent where id = 1", false},
		{"delete from parent where id = 2", "insert into child values (2)", false},
		{"insert into child values (3)", "insert into child values (3)", true},
		{"alter table parent add check (n < 5)", "insert into parent values (30, 9)", false},
		{"insert into parent values (31, -1)", "alter table parent add check (n >= 0)", false},
	} {
		ask(t, a, "begin; "+c.first)
		ask(t, b, "begin; "+c.second)
		ask(t, a, "commit")
		_, err := query(t.Context(), b, "commit")
		if (err == nil) != c.bothLand {
			t.Errorf("after %q, %q gave %v", c.first, c.second, err)
		}
	}
	expect(t, b, "select count(*) - count(distinct id) from parent", "0")
	expect(t, b, "select count(*) from child where p not in (select id from parent)", "0")
}

func TestConcurrentUpsertsAndSerialsLoseNothing(t *testing.T) {
	a, b := twoCoordinators(t)
	ask(t, a, "create table hits (page int primary key, n int); create table log (id serial primary key)")
	var both sync.WaitGroup
	for _, conn := range []*pgx.Conn{a, b} {
		both.Go(func() {
			for i := range 30 {
				const upsert = "insert into hits values (%d, 1) on conflict (page) do update set n = hits.n + 1"
				_, first := query(t.Context(), conn, fmt.Sprintf(upsert, i%3))
				_, second := query(t.Context(), conn, "insert into log default values")
				if err := errors.Join(first, second); err != nil {
					t.Error(err)
				}
			}
		})
	}
	both.Wait()
	expect(t, a, "select count(*), sum(n), (select count(distinct id) from log) from hits", "3 | 60 | 60")
}

func TestAnUpsertReadsOnlyTheFilesThatCanHoldItsKeys(t *testing.T) {
	warehouse := t.TempDir()
	conn := connect(t, serve(t, "--warehouse", warehouse, "--set", "data_cache=off").DSN())
	ask(t, conn,
		"create table t (id int primary key, n int); insert into t select i, 0 from generate_series(1, 1000) i",
	)
	first := slices.DeleteFunc(filesIn(warehouse), func(path string) bool { return filepath.Ext(path) != ".parquet" })
	ask(t, conn, "insert into t select i, 0 from generate_series(1001, 2000) i")
	for _, path := range first {
		must(t, os.Remove(path))
	}
	ask(t, conn, "insert into t select i, 1 from generate_series(1990, 2010) i on conflict (id) do update set n = 2")
	expect(t, conn, "select sum(n) from t where id > 1000", "32")
	if _, err := query(t.Context(), conn, "select sum(n) from t"); err == nil {
		t.Error("the first rows' files were not needed even for their sum")
	}
}

const application = `create type mood as enum ('sad', 'ok'); create schema app;
	create table app.users (id serial primary key, email text not null unique, age int check (age >= 0),
		m mood default 'ok');
	create table app.orders (id bigint generated always as identity primary key,
		buyer int references app.users on delete cascade, total numeric(10, 2),
		twice numeric generated always as (total * 2) stored);
	create index on app.orders (buyer); create unique index on app.users (lower(email));
	insert into app.users (email, age) values ('a', 1), (e'tab\t', 2);
	insert into app.orders (buyer, total) values (1, 2.5), (2, 3);
	create view spent as select email, sum(total) from app.users u join app.orders o on buyer = u.id group by 1;
	create view all_spent as select sum(sum) from spent; create materialized view kept as select * from spent;
	create function plus(a int, b int default 1) returns int language sql immutable as 'select a + b';
	comment on table app.users is 'People'`

func TestDumpsAreRestored(t *testing.T) {
	sources := map[string]*pgx.Conn{
		"Zarrow": connect(t, serve(t, "--data", t.TempDir()).DSN()), "PostgreSQL": postgres(t),
	}
	for name, source := range sources {
		ask(t, source, application)
		dump, err := exec.Command(needProgram(t, "pg_dump"), source.Config().ConnString()).Output()
		must(t, err)
		target := serve(t, "--data", t.TempDir())
		restore := exec.Command(needProgram(t, "psql"), "-Xq", "-v", "ON_ERROR_STOP=1", target.DSN())
		restore.Stdin = bytes.NewReader(dump)
		if out, err := restore.CombinedOutput(); err != nil {
			t.Fatalf("restoring the dump of %s: %v\n%s", name, err, out)
		}
		conn := connect(t, target.DSN())
		for _, sql := range []string{
			"select * from kept order by 1",
			"select * from all_spent",
			"select plus(1), obj_description('app.users'::regclass)",
			"insert into app.users (email) values ('new') returning id, m::text",
			"insert into app.orders (total) values (1) returning id, twice",
			"delete from app.users where id = 1; select count(*) from app.orders",
		} {
			expect(t, conn, sql, ask(t, source, sql))
		}
		expectError(t, conn, "insert into app.users (email) values ('NEW')", "23505")
	}
}

func TestLoadingSetsBadRowsAsideAndExportingPartitions(t *testing.T) {
	folder := t.TempDir()
	must(t, os.WriteFile(filepath.Join(folder, "in.csv"), []byte("n,shop\n1,a\nx,a\n3\n4,b\n"), 0o600))
	conn := connect(t, serve(t, "--data", folder).DSN())
	ask(t, conn, "create table t (n int, shop text)")
	expectError(t, conn, "copy t from 'in.csv'", "22P02", "line 3")
	ask(t, conn, "copy t from 'in.csv' (format csv, header, reject_table 'bad')")
	expect(t, conn, "select line, column_name, content from bad order by 1", "3 | n | x,a\n4 | NULL | 3")
	for i, options := range []string{
		"format parquet, compression zstd", "format csv, compression gzip", "format json",
	} {
		ask(t, conn, fmt.Sprintf("copy t to 'out%d' (%s, partition_by (shop))", i, options))
		expect(t, conn, fmt.Sprintf("select n, shop from out%d order by 1", i), "1 | a\n4 | b")
		if _, err := os.Stat(filepath.Join(folder, fmt.Sprint("out", i), "shop=b")); err != nil {
			t.Error(err)
		}
	}
	expectError(t, conn, "copy t to 'out0' (partition_by (shop))", "58P02")
	ask(t, conn, "copy t to 'whole.csv.zst'")
	expect(t, conn, "select sum(n) from 'whole.csv.zst'", "5")
}
