package tests

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgproto3"
)

func as(dsn, user, password string) string { return dsn + "&user=" + user + "&password=" + password }

func TestRolesLogInWithTheirPasswords(t *testing.T) {
	p := serve(t, "--password", "hunter1")
	admin := connect(t, as(p.DSN(), "zarrow", "hunter1"))
	ask(t,
		admin,
		"create user bi password 'hunter2'; create role team password 'hunter3'; create user open; alter role bi "+
			"set statement_timeout = '9s'",
	)
	for _, c := range [][3]string{
		{"bi", "hunter1", "28P01"}, {"nobody", "x", "28P01"}, {"open", "x", "28P01"}, {"team", "hunter3", "28000"},
	} {
		_, err := pgx.Connect(t.Context(), as(p.DSN(), c[0], c[1]))
		expectCode(t, err, c[2])
	}
	bi := connect(t, as(p.DSN(), "bi", "hunter2"))
	expect(t, bi,
		"alter role bi password 'hunter4'; select current_user, current_setting('statement_timeout')", "bi | 9s")
	connect(t, as(p.DSN(), "bi", "hunter4"))

	ask(t, bi, "alter role bi password 'hunter5'")
	_, mistyped := query(t.Context(), admin, "alter role team password = 'hunter6' 'hunter7")
	seen := ask(t,
		admin,
		"select query from pg_stat_activity union all select sql from zarrow.queries union all select rolpassword "+
			"from pg_roles",
	)
	if all := seen + p.Log() + mistyped.Error(); strings.Contains(all, "hunter") {
		t.Errorf("a password shows in:\n%s", all)
	}

	ask(t, admin, "revoke connect on database zarrow from public")
	_, err := pgx.Connect(t.Context(), as(p.DSN(), "bi", "hunter5"))
	expectCode(t, err, "42501")
}

func TestAReadOnlyAccount(t *testing.T) {
	dsn := serve(t).DSN()
	admin := connect(t, dsn)
	ask(t, admin, shop+
		`; create user bi; create role readers; grant readers to bi; create table secret as select 1 as n;
	create view file as select id from read_parquet('sales.parquet'); grant select on people, file, shop.dear to `+
		`readers`)
	bi := connect(t, as(dsn, "bi", ""))
	expectError(t, bi, "select * from shop.dear", "42501", "schema shop")
	ask(t, admin, "grant usage on schema shop to bi")
	expect(t,
		bi,
		"select count(*) from shop.dear union all select count(*) from people union all select count(*) from file "+
			"order by 1",
		"5\n7\n100",
	)
	expect(t,
		bi,
		"select table_name from information_schema.tables where table_schema in ('public', 'shop') order by 1",
		"dear\nfile\npeople",
	)
	for _, sql := range []string{
		"select * from secret", "select count(*) from sales", "select * from shop.goods",
		"explain select * from secret", "copy secret to stdout",
		"select * from read_parquet('people.parquet')",
		"copy people to 'out.csv'",
		"create temp table t (n int); copy t from 'people.parquet'",
		"create temp view peek as select * from secret", "create temp table t as select * from secret",
		"insert into shop.goods values (1)",
		"update shop.goods set id = 1",
		"delete from shop.goods",
		"truncate shop.goods",
		"copy shop.goods from stdin",
		"merge into shop.goods using people on false when not matched then insert default values",
		"merge into shop.goods using people on false when matched then delete",
		"create table t (n int)",
		"create schema s",
		"drop view shop.dear",
		"create or replace view shop.dear as select 1",
		"drop schema shop cascade",
		"alter table secret add column m int",
		"alter table secret rename to s",
		"alter table secret owner to bi",
		"comment on table secret is ''",
		"vacuum",
		"grant select on secret to bi", "grant select on sales to bi", "grant pg_read_all_data to bi",
		"alter role bi superuser", "create user other",
		"alter role readers password 'x'",
		"drop role readers",
		"set role zarrow",
		"select set_config('role', 'zarrow', false)",
		fmt.Sprintf("select pg_terminate_backend(%d)", admin.PgConn().PID()),
	} {
		expectError(t, bi, sql, "42501")
	}
	_, err := pgx.Connect(t.Context(), as(dsn, "bi", "")+"&role=zarrow")
	expectCode(t, err, "42501")
	expect(t, bi, "select distinct role from zarrow.queries union select usename from pg_stat_activity", "bi")
	expect(t, bi, "select count(*) from zarrow.stages where query_id not in (select id from zarrow.queries)", "0")

	ask(t,
		admin,
		"alter default privileges in schema shop grant select on tables to readers; create table shop.later as "+
			"select 2 as n",
	)
	expect(t, bi, "set role readers; select current_user, session_user", "readers | bi")
	expect(t, bi, "reset role; select * from shop.later", "2")
	ask(t, admin, "revoke readers from bi")
	expectError(t, bi, "select * from people", "42501")
	ask(t, admin, "drop role bi; create user bi; grant select on all tables in schema shop to bi")
	expectError(t, connect(t, as(dsn, "bi", "")), "select * from shop.goods", "42501", "schema shop")
}

func TestAViewHasItsOwnersPrivileges(t *testing.T) {
	dsn := serve(t).DSN()
	admin := connect(t, dsn)
	ask(t,
		admin,
		"create user maker; create user reader; grant create on schema public to maker; grant select on sales to "+
			"maker; grant pg_read_server_files to maker",
	)
	maker, reader := connect(t, as(dsn, "maker", "")), connect(t, as(dsn, "reader", ""))
	ask(t,
		maker,
		"create view v as select id from sales; create view f as select id from read_parquet('people.parquet'); "+
			"grant select on v, f to reader",
	)
	expect(t, reader, "select count(*) from v, f", "35")
	ask(t, admin, "revoke select on sales from maker; revoke pg_read_server_files from maker")
	expectError(t, reader, "select * from v", "42501", "sales")
	expectError(t, reader, "select * from f", "42501", "pg_read_server_files")
	expectError(t, admin, "drop role maker", "2BP01")
}

// certificate returns a file with a certificate for loopback and its key.
func certificate(t *testing.T) string {
	t.Helper()
	web := httptest.NewTLSServer(nil) // for its certificate, which is good for loopback
	web.Close()
	key, err := x509.MarshalPKCS8PrivateKey(web.TLS.Certificates[0].PrivateKey)
	must(t, err)
	path := filepath.Join(t.TempDir(), "server.pem")
	must(t, os.WriteFile(
		path,
		append(
			pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: web.Certificate().Raw}),
			pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...,
		),
		0o600,
	))
	return path
}

func TestTLS(t *testing.T) {
	path := certificate(t)
	p := serve(t, "--tls-cert", path, "--tls-key", path, "--password", "sesame")
	dsn := strings.Replace(p.DSN(), "disable", "verify-full&password=sesame&sslrootcert="+path, 1)
	expect(t, connect(t, dsn), "select count(*) from people, pg_sleep(0.1)", "5")
	out, err := exec.Command(
		needProgram(t, "psql"),
		"-X",
		strings.Replace(dsn, "-full", "-ca&channel_binding=require", 1),
		"-c",
		`\conninfo`,
	).CombinedOutput()
	if err != nil || !strings.Contains(string(out), "TLSv1.3") {
		t.Errorf("psql: %v\n%s", err, out)
	}
	if got := dialRaw(t, p).exchange(t, &pgproto3.SSLRequest{}, startup(3<<16)); got != "FATAL:08P01" {
		t.Errorf("plain text after a request for TLS: %s", got)
	}
}

func TestLimitsOnSessions(t *testing.T) {
	dsn := serve(t, "--max-connections", "2").DSN()
	first, second := connect(t, dsn), connect(t, dsn)
	_, err := pgx.Connect(t.Context(), dsn)
	expectCode(t, err, "53300", "--max-connections")

	var cursors strings.Builder
	for i := range 1001 {
		fmt.Fprintf(&cursors, "declare c%d cursor for select 1;", i)
	}
	expectError(t, first, "begin;"+cursors.String(), "54000", "1000")
	ask(t, first, "rollback; set idle_in_transaction_session_timeout = 20; begin")
	awaitAnswer(t, second, "select count(*) from pg_stat_activity", "1")
	expectError(t, first, "select 1", "25P03")

	third := connect(t, dsn)
	expect(t, second, fmt.Sprintf("select pg_terminate_backend(%d)", third.PgConn().PID()), "t")
	awaitAnswer(t, second, "select count(*) from pg_stat_activity", "1")
	expectError(t, third, "select 1", "57P01")
}

func TestAPasswordThatSASLprepRefusesIsTakenAsItIs(t *testing.T) {
	const odd = "bell\u0007 \U0001F511"
	p := serve(t)
	ask(t, connect(t, p.DSN()), "create user u password '"+odd+"'")
	t.Setenv("PGPASSWORD", odd)
	out, err := exec.Command(needProgram(t, "psql"), "-XAtc", "select current_user", p.DSN()+"&user=u").CombinedOutput()
	if string(out) != "u\n" {
		t.Errorf("psql: %v\n%s", err, out)
	}
}
