package tests

import (
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib" // the driver for database/sql

	"github.com/zarrowdb/zarrow/tests/internal/rig"
)

const shop = `create schema shop; create table shop.goods (id int not null, name varchar(12), price numeric(8,2));
	insert into shop.goods select n, 'item ' || n, n * 0.25 from generate_series(1, 500) n;
	create view shop.dear as select * from shop.goods where price > 100; comment on table shop.goods is 'For sale'`

func TestDatabaseSQL(t *testing.T) {
	db, err := sql.Open("pgx", serve(t).DSN())
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	_, err = db.Exec(shop)
	must(t, err)
	tx, err := db.BeginTx(t.Context(), &sql.TxOptions{Isolation: sql.LevelRepeatableRead})
	must(t, err)
	changed, err := tx.Exec("update shop.goods set name = $1 where id <= $2", nil, 7)
	must(t, err)
	must(t, tx.Commit())
	var named int
	must(t, db.QueryRow("select count(name) from shop.goods where price < $1", "5").Scan(&named))
	if n, _ := changed.RowsAffected(); n != 7 || named != 12 {
		t.Errorf("changed %d rows and left %d names", n, named)
	}
}

func TestRowDescriptionNamesItsSource(t *testing.T) {
	conn := connect(t, serve(t).DSN())
	ask(t, conn, shop)
	described, err := conn.Prepare(
		t.Context(), "", "select g.price, d.name, g.id + 1, born from shop.goods g, shop.dear d, people",
	)
	must(t, err)
	var got []string
	for _, f := range described.Fields {
		got = append(got, fmt.Sprint(
			ask(t, conn, fmt.Sprintf("select %d::regclass", f.TableOID)),
			" ",
			f.TableAttributeNumber,
			" ",
			f.TypeModifier,
		))
	}
	if want := "shop.goods 3 524294, shop.dear 2 16, - 0 -1, people 4 -1"; strings.Join(got, ", ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestOIDsAreStable(t *testing.T) {
	warehouse := t.TempDir()
	first := connect(t, serve(t, "--warehouse", warehouse).DSN())
	second := connect(t, serve(t, "--warehouse", warehouse).DSN())
	want := ask(t, first, shop+"; select 'shop.goods'::regclass::oid, 'people'::regclass::oid")
	expect(t,
		second,
		"alter table shop.goods rename to wares; select 'shop.wares'::regclass::oid, 'people'::regclass::oid",
		want,
	)
}

func TestEveryCatalogRelationCanBeRead(t *testing.T) {
	conn := connect(t, serve(t).DSN())
	ask(t, conn, shop)
	names := strings.Fields(ask(t, conn, "select oid::regclass from pg_class where relnatts > 0"))
	if len(names) < 80 {
		t.Errorf("only %d relations have columns", len(names))
	}
	for _, name := range names {
		ask(t, conn, "select * from "+name+" limit 20000")
	}
}

func TestPsqlDescribes(t *testing.T) {
	dsn := serve(t).DSN()
	ask(t, connect(t, dsn), shop)
	for command, want := range map[string]string{
		`\d`:            "public|people|table|zarrow",
		`\dt+ shop.*`:   "|For sale",
		`\d shop.goods`: "price|numeric(8,2)",
		`\d+ sales`:     "weight|double precision",
		`\sv shop.dear`: "price > 100", `\dn`: "shop|zarrow", `\du`: "zarrow|Superuser", `\l`: "zarrow|zarrow|UTF8",
		`\df lower`: "lower|text|text",
		`\do ||`:    "|text|text|text", `\da sum`: "sum|bigint|integer",
	} {
		out, err := exec.Command(needProgram(t, "psql"), "-XAt", dsn, "-c", command).CombinedOutput()
		if err != nil || !strings.Contains(string(out), want) {
			t.Errorf("%s does not show %q: %v\n%s", command, want, err, out)
		}
	}
}

func TestJDBC(t *testing.T) {
	const driver = "/usr/share/java/postgresql.jar"
	if _, err := os.Stat(driver); err != nil {
		need(t, fmt.Errorf("the JDBC driver is %w", rig.ErrNotInstalled))
	}
	needProgram(t, "javac")
	p := serve(t)
	ask(t, connect(t, p.DSN()), shop)
	out, err := exec.Command(
		"java", "-cp", driver, "testdata/Browse.java", "jdbc:postgresql://"+p.Ready["listen"]+"/zarrow?user=zarrow",
	).CombinedOutput()
	const want = "goods TABLE For sale\ndear VIEW null\nid int4 NO\nname varchar YES\nprice numeric YES\ngoods 500 " +
		"31312.50\n502\n"
	if err != nil || string(out) != want {
		t.Errorf("got %v\n%swant\n%s", err, out, want)
	}
}

func TestMySQLShowsTheCatalog(t *testing.T) {
	conn := connect(t, serve(t).DSN())
	ask(t, conn, shop+"; set sql_dialect = mysql")
	expect(t, conn, "show tables like 'p%'", "people")
	expect(t, conn, "show full tables from shop", "dear | VIEW\ngoods | BASE TABLE")
	expect(t, conn,
		"describe `shop`.goods",
		"id | integer | NO | (empty) | NULL | (empty)\nname | character varying(12) | YES | (empty) | NULL | "+
			"(empty)\nprice | numeric(8,2) | YES | (empty) | NULL | (empty)",
	)
}
