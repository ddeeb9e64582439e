//go:build linux

package tests

import (
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/zarrowdb/zarrow/tests/internal/rig"
)

var workload = flag.String(
	"workload", "", "a folder with data/*.parquet and queries/*.sql of TPC-H, for some benchmarks",
)

func workloadQueries(b *testing.B, pattern string) (queries []string) {
	paths, _ := filepath.Glob(filepath.Join(*workload, "queries", pattern))
	if paths == nil {
		b.Skip("it needs -workload")
	}
	for _, path := range paths {
		sql, err := os.ReadFile(path)
		must(b, err)
		queries = append(queries, string(sql))
	}
	return queries
}

// slowS3 starts an object store whose every request takes 30 ms longer.
func slowS3(b *testing.B) {
	target, err := url.Parse(startS3(b).Environment["AWS_ENDPOINT_URL"])
	must(b, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorLog = log.New(io.Discard, "", 0) // Clients drop the requests that they have hedged.
	slow := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(30 * time.Millisecond)
		proxy.ServeHTTP(w, r)
	}))
	b.Cleanup(slow.Close)
	b.Setenv("AWS_ENDPOINT_URL", slow.URL)
}

func timing(b *testing.B, conn *pgx.Conn, queries ...string) func() float64 {
	return func() (total float64) {
		for _, sql := range queries {
			total += timed(b, conn, sql)
		}
		return total
	}
}

func BenchmarkShuffleStore(b *testing.B) {
	queries := workloadQueries(b, "*.sql")
	slowS3(b)
	on := func(flags ...string) func() float64 {
		flags = append(
			flags, "--data", filepath.Join(*workload, "data"), "--set=stage_reuse=off", "--set=data_cache=off",
		)
		return timing(b, connect(b, serve(b, flags...).DSN()), queries...)
	}
	compare(b, "store", on("--shuffle-store", "s3://"+rig.Bucket+"/shuffle"), "none", on())
}

// BenchmarkTableFormats runs the workload on its files, and on a copy of them in each format.
func BenchmarkTableFormats(b *testing.B) {
	queries := workloadQueries(b, "*.sql")
	files, _ := filepath.Glob(filepath.Join(*workload, "data", "*.parquet"))
	dsn := serve(b, "--data", filepath.Join(*workload, "data"), "--set=stage_reuse=off", "--set=data_cache=off").DSN()
	for _, format := range []string{"delta", "iceberg"} {
		conn, plain := connect(b, dsn), connect(b, dsn)
		ask(b, conn, "create schema "+format+"; set search_path = "+format)
		for _, file := range files {
			name := strings.TrimSuffix(filepath.Base(file), ".parquet")
			ask(b, conn, fmt.Sprintf(
				"create table %s with (format = '%s') as select * from public.%[1]s", name, format,
			))
		}
		for _, sql := range queries {
			expect(b, conn, sql, ask(b, plain, sql))
		}
		b.Run(format, func(b *testing.B) {
			compare(b, format, timing(b, conn, queries...), "files", timing(b, plain, queries...))
		})
	}
}

// BenchmarkSlowStore runs the workload from an object store with a cold and a warm data cache, beside the local disk.
func BenchmarkSlowStore(b *testing.B) {
	queries := workloadQueries(b, "*.sql")
	files, _ := filepath.Glob(filepath.Join(*workload, "data", "*.parquet"))
	slowS3(b)
	for _, file := range files {
		const copying = "copy (select * from read_parquet('%s')) to 's3://%s/data/%s'"
		if out, code := run("", "sql", "-c", fmt.Sprintf(copying, file, rig.Bucket, filepath.Base(file))); code != 0 {
			b.Fatal(out)
		}
	}
	on := func(b *testing.B, folder, cache string) func() float64 {
		p := serve(b, "--data", folder, "--set=stage_reuse=off", "--set=data_cache="+cache)
		return timing(b, connect(b, p.DSN()), queries...)
	}
	for _, cache := range []string{"off", "on"} {
		b.Run("cache-"+cache, func(b *testing.B) {
			compare(b,
				"store",
				on(b, "s3://"+rig.Bucket+"/data", cache),
				"disk",
				on(b, filepath.Join(*workload, "data"), cache),
			)
		})
	}
}

// BenchmarkAppend times Q1 and Q5 after lineitem has grown by a hundredth.
func BenchmarkAppend(b *testing.B) {
	queries := workloadQueries(b, "q0[15].sql")
	folder := b.TempDir()
	must(b, os.Mkdir(filepath.Join(folder, "lineitem"), 0o700))
	files, _ := filepath.Glob(filepath.Join(*workload, "data", "*.parquet"))
	for _, file := range files {
		must(b,
			os.Symlink(file, filepath.Join(folder, strings.Replace(filepath.Base(file), "lineitem", "lineitem/0", 1))),
		)
	}
	// The server follows the links only into a folder that it has been given. It writes nothing to the warehouse.
	dsn := serve(b, "--data", folder, "--warehouse", *workload, "--history-retention=0", "--set=data_cache=off").DSN()
	on, off := connect(b, dsn), connect(b, dsn)
	ask(b, off, "set stage_reuse = off")
	rows, appended := ask(b, off, "select count(*) / 100 from lineitem"), 0
	for i, sql := range queries {
		ask(b, on, sql)
		b.Run([]string{"Q1", "Q5"}[i], func(b *testing.B) {
			compare(b, "reuse", timing(b, on, sql), "off", func() float64 {
				appended++
				ask(b, off, fmt.Sprintf(
					"copy (select * from lineitem limit %s) to 'lineitem/%d.parquet'", rows, appended,
				))
				return timed(b, off, sql)
			})
			expect(b, on, sql, ask(b, off, sql))
		})
	}
}

// BenchmarkCompression times a shuffled join between two workers, on loopback as it is and at 100 Mbit/s.
func BenchmarkCompression(b *testing.B) {
	if !isolated(b) {
		return
	}
	(&site{t: b}).sh("ip link set lo up mtu 1500")
	for _, link := range []string{"loopback", "100mbit"} {
		if link != "loopback" {
			(&site{t: b}).sh("tc qdisc add dev lo root tbf rate 100mbit burst 64kb latency 50ms")
		}
		b.Run(link, func(b *testing.B) {
			conn, _ := cluster(b, 2)
			ask(b, conn, `set stage_reuse = off; set broadcast_threshold = 0;
				create table orders as select i as id, i * 7919 % 500000 as buyer, 'shop ' || i % 300 as shop,
					(i * 31 % 100000 / 100.0)::numeric(10, 2) as amount from generate_series(1::bigint, 3000000) i;
				create table buyers as select i as id, 'buyer ' || i as name from generate_series(0::bigint, 499999) i`)
			const join = "select max(name), max(shop), sum(amount), sum(s.id) from orders s join buyers b on buyer " +
				"= b.id and shop <> name"
			compare(b, "auto", timing(b, conn, "set shuffle_compression = auto; "+join),
				"off", timing(b, conn, "set shuffle_compression = off; "+join))
		})
	}
}

func BenchmarkPrimaryKey(b *testing.B) {
	conn := connect(b, serve(b, "--set=stage_reuse=off").DSN())
	ask(b, conn,
		`create table source as select i * 7919 % 10000019 as id, 'name ' || i % 1000 as name, i / 7.0::float8 as x
		from generate_series(1::bigint, 10000000) i`)
	load := func(key string) func() float64 {
		return timing(b, conn,
			"drop table if exists t; create table t (id bigint "+key+
				", name text, x float8); insert into t table source",
		)
	}
	compare(b, "key", load("primary key"), "none", load(""))
}

// BenchmarkUpsert reports how many of a large table's files an upsert of neighbouring keys opens.
func BenchmarkUpsert(b *testing.B) {
	conn := connect(b, serve(b).DSN())
	ask(b, conn, `create table t (id bigint primary key, n int);
		insert into t select i, 0 from generate_series(1, 100000000) i`)
	const upsert = `insert into t select i, 1 from generate_series(50000001, 50001000) i
		on conflict (id) do update set n = t.n + excluded.n`
	var times []float64
	for b.Loop() {
		times = append(times, timed(b, conn, upsert))
	}
	b.ReportMetric(median(times), "upsert-ms")
	b.ReportMetric(timed(b, conn, "select sum(id % 7) from t"), "scan-ms")
	for _, sql := range []string{"select sum(n) from t", upsert} {
		b.Log(regexp.MustCompile(`Scan t\b[^:]*`).FindAllString(ask(b, conn, "explain analyze "+sql), -1))
	}
}

// BenchmarkManyFiles compares the planning of a selective query on Delta tables of 100,000 and 10,000 files.
func BenchmarkManyFiles(b *testing.B) {
	folder := b.TempDir()
	conn := connect(b, serve(b, "--data", folder).DSN())
	ask(b, conn, "copy (select 0::bigint as id) to 'row.parquet'")
	row, err := os.ReadFile(filepath.Join(folder, "row.parquet"))
	must(b, err)
	planning := func(files int) func() float64 {
		const start = `{"protocol": {"minReaderVersion": 1, "minWriterVersion": 2}}
{"metaData": {"id": "t", "format": {"provider": "parquet"}, "partitionColumns": [], "schemaString": %q}}
`
		const add = `{"add": {"path": "%d.parquet", "size": %d, "partitionValues": {}, "stats": %q}}` + "\n"
		table := filepath.Join(folder, fmt.Sprint("t", files))
		must(b, os.MkdirAll(filepath.Join(table, "_delta_log"), 0o700))
		const schema = `{"type": "struct", "fields": [{"name": "id", "type": "long", "nullable": true}]}`
		commit := fmt.Appendf(nil, start, schema)
		for i := range files {
			stats := fmt.Sprintf(`{"numRecords": 1, "minValues": {"id": %d}, "maxValues": {"id": %[1]d}}`, i)
			commit = fmt.Appendf(commit, add, i, len(row), stats)
			must(b, os.WriteFile(filepath.Join(table, fmt.Sprint(i, ".parquet")), row, 0o600))
		}
		must(b, os.WriteFile(filepath.Join(table, "_delta_log", fmt.Sprintf("%020d.json", 0)), commit, 0o600))
		explain := fmt.Sprintf("explain select * from t%d where id = 0", files)
		ask(b, conn, explain)
		return timing(b, conn, explain)
	}
	compare(b, "large", planning(100_000), "small", planning(10_000))
}

// BenchmarkHistory compares select 1 on a server that saves its history with one that keeps it in memory.
func BenchmarkHistory(b *testing.B) {
	on := func(retention string) func() float64 {
		dsn := serve(b, "--history-retention", retention).DSN()
		return func() float64 { return selectOne(b, dsn) / 1000 }
	}
	compare(b, "saved", on("1h"), "unsaved", on("0"))
}
