package tests

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/jackc/pgx/v5"
)

// changeAndCheck puts a table through each kind of write.
func changeAndCheck(t *testing.T, conn *pgx.Conn, table string, readers ...string) {
	t.Helper()
	for _, step := range [][2]string{
		{"insert into % select i, 'shop ' || i / 4, i * 1.5 from generate_series(1, 9) i", "9 | 45 | 67.50"},
		{"update % set price = 0 where id < 3", "9 | 45 | 63.00"},
		{"delete from % where shop = 'shop 2'", "7 | 28 | 37.50"},
		{`merge into % t using (values (1), (20)) v(id) on t.id = v.id
			when matched then delete when not matched then insert values (v.id, null, 1)`, "7 | 47 | 38.50"},
		{"alter table % add column note text", "7 | 47 | 38.50"},
		{"begin; truncate %; rollback", "7 | 47 | 38.50"},
	} {
		ask(t, conn, strings.ReplaceAll(step[0], "%", table))
		for _, reader := range append(readers, table) {
			expect(t, conn, "select count(*), sum(id), sum(price) from "+reader, step[1])
		}
	}
}

const shopColumns = " (id int, shop text, price numeric(8, 2))"

func TestTablesOfEachFormatAreWrittenInPlace(t *testing.T) {
	for _, format := range []string{"delta", "iceberg"} {
		folder := t.TempDir()
		conn := connect(t, serve(t, "--data", folder).DSN())
		place := filepath.Join(folder, "kept")
		options := fmt.Sprintf("format = '%s', location = '%s', partition_by = 'shop'", format, place)
		ask(t, conn, "create table t"+shopColumns+" with ("+options+")")
		changeAndCheck(t, conn, "t", fmt.Sprintf("read_%s('%s')", format, place))

		// Another warehouse adopts the files that DROP TABLE has left.
		ask(t, conn, "drop table t")
		other := connect(t, serve(t, "--data", folder).DSN())
		ask(t, other, fmt.Sprintf(
			"create table adopted () with (location = '%s'); insert into adopted values (100)", place,
		))
		expect(t, conn, "select count(*), sum(id) from kept", "8 | 147")
	}
}

func TestADroppedTableCanBeRestored(t *testing.T) {
	conn := connect(t, serve(t).DSN())
	ask(t, conn, "create table t with (format = 'iceberg') as select 7 as n")
	ask(t, conn, "drop table t")
	ask(t, conn, "call zarrow.restore('t')")
	expect(t, conn, "select * from t", "7")
}

func TestAnIcebergRESTCatalog(t *testing.T) {
	s3 := startS3(t)
	must(t, s3.MakeCatalog("tables"))
	conn := connect(t, serve(t, "--data", "s3://tables").DSN())
	options := fmt.Sprintf("uri '%s', warehouse 's3://tables/', prefix 'tables'", s3.Catalog)
	ask(t, conn, "create server lake foreign data wrapper iceberg options ("+options+")")
	ask(t, conn, "create user mapping for current_user server lake")
	ask(t, conn, "create schema shop; import foreign schema ns from server lake into shop")
	ask(t, conn, "create table shop.t"+shopColumns)
	changeAndCheck(t, conn, "shop.t")
	var writers errgroup.Group
	for range 3 {
		writer := connect(t, conn.Config().ConnString())
		writers.Go(func() (err error) {
			for i := 0; err == nil && i < 5; i++ {
				_, err = writer.Exec(t.Context(), "insert into shop.t values (1000)")
			}
			return err
		})
	}
	must(t, writers.Wait())
	expect(t, conn, "select count(*) from shop.t where id = 1000", "15")
	ask(t, conn, "drop table shop.t")
	expectError(t, conn, "select * from shop.t", "42P01")
}

func TestACatalogsSecretsAreSentToItAndShownToNoOne(t *testing.T) {
	const secret, token = "s3cr3t", "t0k3n"
	catalog := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/v1/oauth/tokens" && r.PostFormValue("client_secret") == secret:
			_, _ = fmt.Fprintf(w, `{"access_token": %q, "expires_in": 3600}`, token)
		case r.Header.Get("Authorization") != "Bearer "+token:
			http.Error(w, `{"error": {"message": "who are you?"}}`, http.StatusUnauthorized)
		case strings.HasSuffix(r.URL.Path, "/tables/broken"):
			http.Error(w, `{"error": {"message": "cannot serve `+token+`"}}`, http.StatusBadRequest)
		default:
			_, _ = io.WriteString(w, `{"identifiers": [{"namespace": ["ns"], "name": "broken"}]}`)
		}
	}))
	defer catalog.Close()
	warehouse := t.TempDir()
	p := serve(t, "--warehouse", warehouse, "--data", t.TempDir())
	conn := connect(t, p.DSN())
	ask(t, conn, fmt.Sprintf(`create server lake foreign data wrapper iceberg options (uri '%s');
		create user mapping for current_user server lake options (credential 'me:%s')`, catalog.URL, secret))
	ask(t, conn, "create schema s; import foreign schema ns from server lake into s")
	expect(t, conn, "select name from zarrow.tables where schema = 's'", "broken")
	_, err := query(t.Context(), conn, "select * from s.broken")
	shown := fmt.Sprint(err) + ask(t, conn, "select sql, error from zarrow.queries") + p.Log()
	ask(t, conn, "create role guest; set role guest")
	shown += ask(t, conn, "select * from pg_user_mappings")
	if !strings.Contains(shown, "cannot serve") || strings.Contains(shown, secret) || strings.Contains(shown, token) {
		t.Errorf("it shows %s", shown)
	}
	ask(t, conn, "reset role")
	for _, path := range filesIn(filepath.Join(warehouse, "_catalog")) {
		expectError(t, conn, "select * from read_csv('"+path+"')", "42501")
	}
}
