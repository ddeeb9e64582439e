package tests

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/zarrowdb/zarrow/tests/internal/rig"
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
	t.Run("vended keys", func(t *testing.T) { checkVendedKeys(t, s3) })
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

// evolve writes the next metadata file of a table in a folder as another engine would. changes is an expression
// of the last one, m.
func evolve(t *testing.T, conn *pgx.Conn, folder, changes string) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(folder, "metadata", "*.metadata.json"))
	must(t, err)
	text, err := os.ReadFile(slices.Max(paths))
	must(t, err)
	next := ask(t, conn, fmt.Sprintf("select %s from (select $m$%s$m$::jsonb m) metadata", changes, text))
	name := fmt.Sprintf("%05d-%s.metadata.json", len(paths), uuid.NewString())
	must(t, os.WriteFile(filepath.Join(folder, "metadata", name), []byte(next), 0o600))
}

func TestIcebergPartitionsFollowTheirTransformsAsThoseChange(t *testing.T) {
	folder := t.TempDir()
	place := filepath.Join(folder, "events")
	conn := connect(t, serve(t, "--data", folder).DSN())
	ask(t, conn, "create table t (id int8, at timestamptz, code text) with (format = 'iceberg', location = 'events')")
	const rows = `select i, timestamptz '2024-01-30 22:00+00' + i * interval '20 hours', chr(97 + i % 3) || i
		from generate_series(1, 6) i`
	ask(t, conn, "create table plain (id int8, at timestamptz, code text)")
	for i, step := range []struct {
		source    int
		transform string
		files     int
	}{{2, "month", 2}, {2, "day", 5}, {3, "truncate[1]", 3}, {1, "truncate[4]", 2}, {1, "bucket[2]", 2}} {
		spec := fmt.Sprintf(`{"spec-id": %d, "fields": [{"source-id": %d, "field-id": %d, "name": "p%[1]d", `+
			`"transform": %[4]q}]}`, i+1, step.source, 1000+i, step.transform)
		evolve(t, conn, place, fmt.Sprintf(`m || jsonb_build_object('default-spec-id', %d, 'last-partition-id', %d,
			'partition-specs', m -> 'partition-specs' || '%s')`, i+1, 1000+i, spec))
		before := len(filesIn(filepath.Join(place, "data")))
		ask(t, conn, "insert into t "+rows+"; insert into plain "+rows)
		if added := len(filesIn(filepath.Join(place, "data"))) - before; added != step.files {
			t.Errorf("%s made %d files, want %d", step.transform, added, step.files)
		}
	}
	for _, condition := range []string{
		"id = 3", "id in (4, 5)", "at < '2024-02-01 00:00+00'", "at >= '2024-02-02 10:00+00'",
		"code = 'b4'", "code > 'b'",
	} {
		const count = "select count(code), sum(id) from "
		expect(t, conn, count+"events where "+condition, ask(t, conn, count+"plain where "+condition))
	}

	// Files know their columns by ids, so two that swap their names keep their values.
	evolve(t, conn, place, `jsonb_set(jsonb_set(m, '{schemas,-1,fields,0,name}', '"code"'),
		'{schemas,-1,fields,2,name}', '"id"')`)
	expect(t, conn, "select distinct id from events where code = 3", "a3")
}

func TestIcebergManifestsOfOtherPartitionsAreNotRead(t *testing.T) {
	folder := t.TempDir()
	writer := connect(t, serve(t, "--data", folder).DSN())
	ask(t, writer, "create table t (id int, shop int) with (format = 'iceberg', location = 'i', partition_by = 'shop')")
	var manifests []string
	for shop := range 7 {
		ask(t, writer, fmt.Sprintf("insert into t values (1, %d)", shop))
		for _, path := range filesIn(filepath.Join(folder, "i", "metadata")) {
			isManifest := strings.HasSuffix(path, ".avro") && !strings.HasPrefix(filepath.Base(path), "snap-")
			if isManifest && !slices.Contains(manifests, path) {
				manifests = append(manifests, path)
			}
		}
	}
	must(t, os.Remove(manifests[3]))
	conn := connect(t, serve(t, "--data", folder).DSN())
	expect(t, conn, "select sum(id) from i where shop in (2, 4)", "2")
	expectError(t, conn, "select sum(id) from i where shop = 3", "58P01", filepath.Base(manifests[3]))
}

func TestAnIcebergTableOfFormat1IsRead(t *testing.T) {
	l := newForeignTables(t)
	size := l.parquet("i/a.parquet", "select generate_series(1, 4)::int8 id")
	l.avro("i/metadata/m.avro", manifestSchema, map[string]any{"status": 1, "data_file": map[string]any{
		"content": 0, "file_path": icebergHome + "a.parquet", "file_format": "PARQUET",
		"record_count": int64(4), "file_size_in_bytes": size,
	}})
	// It has one schema and one partition spec, and its snapshot names its manifests itself.
	l.put("i/metadata/v1.metadata.json", []byte(`{"format-version": 1, "location": "s3://elsewhere/i",
		"schema": {"fields": [{"id": 1, "name": "id", "type": "long"}]}, "partition-spec": [], "current-snapshot-id": 1,
		"snapshots": [{"snapshot-id": 1, "manifests": ["`+icebergHome+`metadata/m.avro"]}]}`))
	expect(t, l.conn, "select sum(id) from i", "10")
}

// lendingCatalog stands before a catalog, and adds keys to each table that it serves.
func lendingCatalog(t *testing.T, s3 *rig.S3) string {
	target, err := url.Parse(s3.Catalog)
	must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ModifyResponse = func(r *http.Response) error {
		var answer map[string]json.RawMessage
		body, err := io.ReadAll(r.Body)
		if json.Unmarshal(body, &answer) == nil && answer["metadata"] != nil {
			answer["storage-credentials"] = fmt.Appendf(nil,
				`[{"prefix": "s3://tables/", "config": {"s3.access-key-id": %q, "s3.secret-access-key": %q}}]`,
				s3.Environment["AWS_ACCESS_KEY_ID"], s3.Environment["AWS_SECRET_ACCESS_KEY"])
			body, err = json.Marshal(answer)
		}
		r.Header.Del("Content-Length")
		err, r.Body = errors.Join(err, r.Body.Close()), io.NopCloser(bytes.NewReader(body))
		return err
	}
	server := httptest.NewServer(proxy)
	t.Cleanup(server.Close)
	return server.URL
}

func checkVendedKeys(t *testing.T, s3 *rig.S3) {
	t.Setenv("AWS_SECRET_ACCESS_KEY", "one that the store refuses")
	p := coordinator(t, "--data", "s3://tables")
	w := worker(t, p.Ready["rpc"])
	conn := connect(t, p.DSN())
	awaitWorkers(t, conn, 1)
	ask(t, conn, fmt.Sprintf(`create server lake foreign data wrapper iceberg
		options (uri '%s', warehouse 's3://tables/', prefix 'tables');
		create user mapping for current_user server lake`, lendingCatalog(t, s3)))
	ask(t, conn, "create schema shop; import foreign schema ns from server lake into shop")
	ask(t, conn, "create table shop.lent"+shopColumns)
	changeAndCheck(t, conn, "shop.lent")
	shown := ask(t, conn, "explain (analyze, format json) select * from shop.lent") + p.Log() + w.Log()
	if strings.Contains(shown, s3.Environment["AWS_SECRET_ACCESS_KEY"]) {
		t.Errorf("it shows %s", shown)
	}
	// The keys are for that table, and no other path has them.
	expectError(t, conn, "select * from read_parquet('s3://tables/**/*.parquet')", "58030")
}
