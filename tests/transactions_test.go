package tests

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/zarrowdb/zarrow/tests/internal/rig"
)

// twoCoordinators returns a session on each of two servers that share a warehouse.
func twoCoordinators(t *testing.T) (a, b *pgx.Conn) {
	warehouse := t.TempDir()
	return connect(t, serve(t, "--warehouse", warehouse).DSN()), connect(t, serve(t, "--warehouse", warehouse).DSN())
}

func TestATransactionLandsWholeOrNotAtAll(t *testing.T) {
	a, b := twoCoordinators(t)
	ask(t, a, "create table x as select 1 v; create table y as select 1 v")
	const work, sums = "begin; update x set v = v + 1; insert into y values (1); comment on table x is 'c'; create " +
		"view z as select * from y",
		"select (select sum(v) from x), (select sum(v) from y), to_regclass('z')"
	ask(t, a, work)
	ask(t, b, "update x set v = 5")
	expectError(t, a, "commit", "40001")
	expect(t, b, sums, "5 | 1 | NULL")
	ask(t, a, work)
	expect(t, b, "begin; select * from x", "5")
	ask(t, a, "commit")
	expect(t, b, sums, "5 | 1 | NULL")
	expect(t, b, "commit;"+sums, "6 | 2 | z")
}

// Each race runs first in an open transaction, then second on another coordinator, and then commits the first.
func TestWhichRacesConflict(t *testing.T) {
	const (
		upsert = "merge into t using (values (%d)) s (k) on t.k = s.k when matched then update set v = " +
			"'again' when not matched then insert values (s.k, 1, 'new')"
		insertOnly = "merge into t using (values (7)) s (k) on t.k = s.k when not matched then insert values " +
			"(s.k, 1, 'new')"
		aroundSeven  = "insert into t values (6, 1, 'six'), (8, 1, 'eight')"
		serializable = "set transaction isolation level serializable; "
	)
	a, b := twoCoordinators(t)
	for i, race := range []struct{ first, second, code string }{
		{fmt.Sprintf(upsert, 7), fmt.Sprintf(upsert, 7), "40001"},
		{fmt.Sprintf(upsert, 7), aroundSeven, ""},
		{insertOnly, insertOnly, "40001"},
		{insertOnly, aroundSeven, ""},
		{
			"create temp table s as select 7 k; merge into t using s on t.k = s.k when not matched then insert " +
				"values (7); drop table s",
			insertOnly,
			"40001",
		},
		{"insert into t select 7, 1 where not exists (select from t where k + 0 = 7)", insertOnly, "40001"},
		{"insert into t select 7, 1 where not exists (select from t where k + 0 = 7)", aroundSeven, ""},
		{"delete from t where p = 2; insert into t values (1, 2)", "insert into t values (2, 2)", "40001"},
		{
			"delete from t where p = 2; insert into t values (1, 2)",
			"delete from t where p = 3; insert into t values (1, 3)",
			"",
		},
		{"update t set k = 0 where v like '%n%'", "insert into t values (2, 1, 'ten')", "40001"},
		{"update t set k = 0 where v like '%n%'", aroundSeven, ""},
		{"truncate t", aroundSeven, "40001"},
		{"insert into u select count(*) from t", "delete from t", "40001"},
		{"insert into t values (2, 1)", "update t set k = 3", ""},
		{"create table c as select * from t", aroundSeven, ""},
		{"create table c as select * from t; drop table t; alter table c rename to t", aroundSeven, "40001"},
		{"savepoint s; delete from t; rollback to s; insert into u values (1)", aroundSeven, ""},
		{"select * from t; insert into u values (1)", "select * from u; " + aroundSeven, ""},
		{
			serializable + "select * from t; insert into u values (1)",
			serializable + "select * from u; " + aroundSeven,
			"40001",
		},
		{serializable + "select * from t where p = 5; insert into u values (1)", aroundSeven, ""},
		{serializable + "select * from t", aroundSeven, ""},
		{"lock table t in share mode; insert into u values (1)", aroundSeven, "40001"},
		{"lock table t; insert into u values (1)", "begin; lock table t; insert into u values (2); commit", "40001"},
		{"lock table t in row exclusive mode; insert into u values (1)", aroundSeven, ""},
		{"insert into t values (2, 1)", "drop table t; create table t (k int)", "40001"},
		{"insert into t values (2, 1)", "alter table t rename to old; create table t (k int)", "40001"},
		{"insert into t values (2, 1, 'x')", "alter table t drop column v", "40001"},
		{"insert into t values (2, 1)", "grant select on t to public; comment on table t is 'c'", ""},
		{"alter table t rename v to w", aroundSeven, "40001"},
		{"create view w as select v from t", "alter table t drop column v", "40001"},
		{"alter table t drop column v", "create view w as select v from t", "40001"},
		{"grant select on t to r#", "drop role r#", "40001"},
		{"drop role r#", "alter table t owner to r#", "40001"},
		{"grant r# to q#", "grant q# to r#", "40001"},
	} {
		number := strings.NewReplacer("#", strconv.Itoa(i))
		ask(t, a,
			number.Replace(`create schema s#; set search_path = s#; create role r#; create role q#; create table u `+
				`(n int);
			create table t (k int, p int, v text) partition by list (p); insert into t values (1, 1, 'one')`))
		ask(t, a, number.Replace("begin; "+race.first))
		ask(t, b, number.Replace("set search_path = s#; "+race.second))
		code := ""
		if _, err := query(t.Context(), a, "commit"); err != nil {
			failure, _ := errors.AsType[*pgconn.PgError](err)
			code = failure.Code
		}
		if code != race.code {
			t.Errorf("%s\nbeside %s\ngave %q, want %q", race.first, race.second, code, race.code)
		}
	}
	expectError(t, a, "lock table t", "25P01")
}

func TestAStatementOnItsOwnRunsAgain(t *testing.T) {
	const rounds = 10
	a, b := twoCoordinators(t)
	ask(t, a, "create table counters (k int, n int)")
	const upsert = "merge into counters c using (select 1 k) s on c.k = $1 when matched then update set n = n + 1 " +
		"when not matched then insert values (1, 1)"
	var sessions sync.WaitGroup
	for i, conn := range []*pgx.Conn{a, b, connect(t, a.Config().ConnString()), connect(t, b.Config().ConnString())} {
		mode := []pgx.QueryExecMode{pgx.QueryExecModeSimpleProtocol, pgx.QueryExecModeCacheStatement}[i/2]
		sessions.Go(func() {
			for range rounds {
				tag, err := conn.Exec(t.Context(), upsert, mode, 1)
				if err != nil || tag.String() != "MERGE 1" {
					t.Errorf("got %s, %v", tag, err)
				}
			}
		})
	}
	sessions.Wait()
	expect(t, a, "select * from counters", fmt.Sprint("1 | ", 4*rounds))
}

func TestSmallInsertsShareFiles(t *testing.T) {
	warehouse := t.TempDir()
	conn := connect(t, serve(t, "--warehouse", warehouse).DSN())
	ask(t, conn, "create table log (n int)")
	expect(t, conn,
		"begin;"+strings.Repeat("insert into log values (1);", 200)+
			"savepoint s; update log set n = 2; select sum(n) from log",
		"400",
	)
	expect(t, conn, "rollback to s; commit; select sum(n) from log", "200")
	if files := dataFiles(warehouse); files != 1 {
		t.Errorf("%d files", files)
	}
	for range 40 {
		ask(t, conn, "insert into log values (1)")
	}
	must(t, rig.Await(func() error {
		plan := ask(t, conn, "explain select * from log")
		if !regexp.MustCompile(`log, 1?\d row group`).MatchString(plan) {
			return errors.New(plan)
		}
		return nil
	}))
	expect(t, conn, "select sum(n) from log", "240")
}

func TestViewsCommentsAndGrantsFollowTheirColumns(t *testing.T) {
	a, b := twoCoordinators(t)
	ask(t, a,
		`create table p as select 1 a, 'ann' as name, 'hidden' as secret, 4 d; comment on column p.name is 'who'; `+
			`create user r;
		create view v as select y from p as t (x, y) where d > 0; grant select (name), update (name) on p to r; `+
			`create temp view own as select a from p`)
	ask(t, b,
		"alter table p drop column a; alter table p rename name to was; alter table p rename secret to name; alter "+
			"table p add a int",
	)
	expect(t, a, "select * from v", "ann")
	expectError(t, a, "select * from own", "42703")
	expect(t, a,
		"select attname, col_description(attrelid, attnum), attacl from pg_attribute where attrelid = 'p'::regclass "+
			"and attnum < 3 order by attnum",
		"was | who | {r=rw/zarrow}\nname | NULL | NULL")
	r := connect(t, as(a.Config().ConnString(), "r", ""))
	expect(t, r, "update p set was = was || '!'; select was, count(*) from p group by 1", "ann! | 1")
	expect(t, r, "select column_name from information_schema.columns where table_name = 'p'", "was")
	for _, sql := range []string{
		"select name from p",
		"select * from p",
		"select p from p",
		"select 1 from p where d = 4",
		"select 1 from p natural join (select 4 d) s",
		"update p set was = name",
		"update p set d = 1",
		"update p set was = '' where d = 4",
		"insert into p (was) values ('')",
		"copy p to stdout",
	} {
		expectError(t, r, sql, "42501")
	}
	expectError(t, b, "alter table p drop column d", "2BP01")
	expectError(t, b, "alter table p alter d type bigint", "0A000")
	expect(t, b,
		"alter table p alter name type varchar(9); alter table p drop column d cascade; revoke all on p from r; "+
			"select to_regclass('v')",
		"NULL",
	)
	expectError(t, r, "select was from p", "42501")
}

func TestPrivilegesAreThoseInForceNow(t *testing.T) {
	dsn := serve(t).DSN()
	admin := connect(t, dsn)
	ask(t, admin, "create table t as select 1 a; create role team; grant all on t to team")
	for i, c := range []struct{ before, change, after string }{
		{"select * from t", "revoke team from u#", "select * from t"},
		{"insert into t values (2)", "revoke team from u#", "commit"},
		{"set role team; select * from t", "revoke team from u#", "select * from t"},
		{"declare c cursor for select * from t", "revoke team from u#", "fetch c"},
		{"select * from t", "drop role u#; create user u# in role team", "select * from t"},
	} {
		number := strings.NewReplacer("#", strconv.Itoa(i))
		ask(t, admin, number.Replace("create user u# in role team"))
		user := connect(t, as(dsn, number.Replace("u#"), ""))
		ask(t, user, "begin; "+c.before)
		ask(t, admin, number.Replace(c.change))
		expectError(t, user, c.after, "42501")
	}
	ask(t, admin, "create user boss superuser")
	boss := connect(t, as(dsn, "boss", ""))
	ask(t, boss, "begin; alter role team superuser")
	ask(t, admin, "alter role boss nosuperuser")
	expectError(t, boss, "commit", "42501")
	expect(t, admin, "select count(*) from t", "1")
}

func TestAViewHidesItsRows(t *testing.T) {
	p := serve(t)
	admin := connect(t, p.DSN())
	ask(t, admin,
		`create table pay as select * from (values ('open', '111'), ('closed', 'HIDDEN')) t (dept, code), `+
			`generate_series(1, 3000) n;
		create table allowed as select 'open' dept; create user r;
		create view joined as select p.* from pay p join allowed using (dept);
		create view filtered as select * from pay where length(dept) / 4 = 1 and dept < 'p' and dept > 'd';
		create view chosen as select * from pay where dept in (select dept from allowed);
		create view shared as with c as (select * from pay) select c.* from c join allowed using (dept) where `+
			`exists (select from c);
		create view numbers as select code::int as number, n from pay join allowed using (dept);
		grant select on joined, filtered, chosen, shared, numbers to r`)
	r := connect(t, as(p.DSN(), "r", ""))
	for _, view := range []string{"joined", "filtered", "chosen", "shared"} {
		for _, sql := range []string{
			"select count(*) from %s where code::int = 111", "select count(*) from %s where code::int = (select 111)",
			"select count(*) from %s join (values (111)) v (i) on code::int = i", "select sum(code::int) / 111 from %s",
			"select count(*) from %s where code::int = n - n + 111",
			"select count(*) from (select distinct n from %s group by n, code::int) s",
		} {
			expect(t, r, fmt.Sprintf(sql, view), "3000")
		}
	}
	expect(t, r, "select count(*) from numbers where number = n", "1")
	for _, explain := range []string{"explain", "explain analyze"} {
		if plan := ask(t, r, explain+" select * from filtered where n > 5"); strings.ContainsAny(plan, "0123456789") {
			t.Errorf("%s shows:\n%s", explain, plan)
		}
	}
	const stages = "select count(*) > 0 from zarrow.stages s join zarrow.queries q on q.id = query_id where sql " +
		"like 'select count(*) from num%'"
	expect(t, r, stages, "f")
	expect(t, admin, stages, "t")
	if plan := ask(t, admin, "explain select * from filtered"); !strings.Contains(plan, "Scan pay") {
		t.Errorf("a superuser sees:\n%s", plan)
	}
}

func TestVacuumGoesOnPastATableThatItCannotWrite(t *testing.T) {
	warehouse := t.TempDir()
	conn := connect(t, serve(t, "--warehouse", warehouse, "--set=vacuum_retention=0").DSN())
	ask(t, conn, "create table a as select 1 n; create table b as select 1 n")
	ask(t, conn, "truncate a, b")
	log := filepath.Join(
		ask(t, conn, "select location from zarrow.tables where name = 'a'"), "_delta_log", "00000000000000000002.json",
	)
	must(t, os.WriteFile(
		log, []byte(`{"protocol":{"minReaderVersion":1,"minWriterVersion":7,"writerFeatures":["rowTracking"]}}`), 0o600,
	))
	ask(t, conn, "vacuum")
	if dataFiles(warehouse) != 1 {
		t.Errorf("%d files, want only that of the table that cannot be written", dataFiles(warehouse))
	}
	expectError(t, conn, "vacuum a, b", "0A000", "rowTracking")
}
