package tests

import (
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"golang.org/x/sync/errgroup"

	"github.com/zarrowdb/zarrow/tests/internal/rig"
)

const bucket = "s3://" + rig.Bucket

// startS3 also sets the environment in which the test's servers reach it.
func startS3(t testing.TB) *rig.S3 {
	t.Helper()
	s3, err := rig.StartS3(t.TempDir())
	if s3 != nil {
		t.Cleanup(s3.Kill)
	}
	need(t, err)
	for name, value := range s3.Environment {
		t.Setenv(name, value)
	}
	return s3
}

func TestS3(t *testing.T) {
	startS3(t)
	uploadSamples(t, bucket)
	t.Run("data and warehouse", func(t *testing.T) { checkTablesInStore(t, bucket) })
	t.Run("a listing of several pages", checkS3Listing)
	t.Run("requests", checkS3Requests)
	t.Run("footers", checkS3Footers)
	t.Run("partitions", checkS3Partitions)
	t.Run("a large row group", checkS3RowGroup)
	t.Run("reading ahead", checkS3ReadingAhead)
	t.Run("the budget of what is read ahead", checkS3Budget)
	t.Run("caches of several workers", checkS3Affinity)
}

func uploadSamples(t *testing.T, root string) {
	copies := "copy big to '" + root + "/data/big.parquet'; copy mid to '" + root + "/data/mid/year=2024/a.csv'"
	if out, code := run("", "sql", "--data", data, "-c", copies); code != 0 {
		t.Fatal(out)
	}
}

func checkTablesInStore(t *testing.T, root string) {
	flags := []string{"--data", root + "/data", "--warehouse", root + "/warehouse", "--set=vacuum_retention=0"}
	a := connect(t, serve(t, flags...).DSN())
	b := connect(t, serve(t, flags...).DSN())
	local := connect(t, serve(t).DSN())
	const summary = "select count(*), sum(big.n), max(big.u), sum(mid.w) from big join mid on mid.id = big.k"
	expect(t, a, summary, ask(t, local, summary))
	expect(t, a, "select distinct year from read_csv('mid/*/*.csv')", "2024")
	expectError(t, a, "select * from read_csv('"+root+"/elsewhere.csv')", "42501")
	checkTwoWriters(t, a, b)
	ask(t, a, "vacuum")
	expect(t, b, "select count(*) from shared", "19")
}

// putAll stores an object for each number below n.
func putAll(t *testing.T, n int, object func(i int) (name, content string)) {
	client, err := minio.New(
		strings.TrimPrefix(os.Getenv("AWS_ENDPOINT_URL"), "http://"),
		&minio.Options{Creds: credentials.NewEnvAWS(), Region: os.Getenv("AWS_REGION")},
	)
	must(t, err)
	var puts errgroup.Group
	puts.SetLimit(8)
	for i := range n {
		name, content := object(i)
		puts.Go(func() error {
			_, err := client.PutObject(
				t.Context(), rig.Bucket, name, strings.NewReader(content), int64(len(content)),
				minio.PutObjectOptions{},
			)
			return err
		})
	}
	must(t, puts.Wait())
}

func checkS3Listing(t *testing.T) {
	const files = 1010 // a page has at most 1,000
	putAll(t, files, func(i int) (string, string) { return fmt.Sprintf("pages/many/%d.csv", i), "n\n1\n" })
	expect(t, connect(t, serve(t, "--data", bucket+"/pages").DSN()), "select sum(n) from many", fmt.Sprint(files))
}

// checkS3Requests stands between Zarrow and the server, to count the reads of one file and to fail some.
func checkS3Requests(t *testing.T) {
	var reads, whole, toFail atomic.Int64
	server, err := url.Parse(os.Getenv("AWS_ENDPOINT_URL"))
	must(t, err)
	forward := httputil.NewSingleHostReverseProxy(server)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, "big.parquet") {
			reads.Add(1)
			if r.Header.Get("Range") == "" {
				whole.Add(1)
			}
			if toFail.Add(-1) >= 0 {
				http.Error(w, "", http.StatusServiceUnavailable)
				return
			}
		}
		forward.ServeHTTP(w, r)
	}))
	defer proxy.Close()
	t.Setenv("AWS_ENDPOINT_URL", proxy.URL)
	conn := connect(
		t, serve(t, "--data", bucket+"/data", "--set=stage_reuse=off", "--set=data_cache=off").DSN(),
	)
	local := connect(t, serve(t).DSN())
	const sums = "select sum(id), sum(k), sum(b), sum(n) from big"
	want := ask(t, local, sums)
	toFail.Store(2)
	expect(t, conn, sums, want)
	reads.Store(0)
	expect(t, conn, sums, want)
	if reads.Load() != 1 || whole.Load() > 0 {
		t.Errorf(
			"four neighbouring columns of one row group took %d requests, and %d had no range",
			reads.Load(),
			whole.Load(),
		)
	}
	ask(t, conn, "set data_cache = on")
	expect(t, conn, sums, want)
	reads.Store(0)
	expect(t, conn, sums, want)
	if reads.Load() > 0 {
		t.Errorf("with the data cache, a repeat took %d requests", reads.Load())
	}
	for _, value := range []string{"1", "2"} { // The file's size stays the same.
		ask(t, conn, "copy (select "+value+" as n) to 'changing.parquet'")
		expect(t, conn, "select n from changing", value)
	}
	ask(t, conn, "set data_cache = off")
	toFail.Store(math.MaxInt32)
	expectError(t, conn, sums, "58030", "big.parquet")
}

// watchRequests sends the requests of the servers that start after it through a proxy, and counts the chosen ones.
func watchRequests(t *testing.T, endpoint string, isChosen func(*http.Request) bool) *atomic.Int64 {
	server, err := url.Parse(endpoint)
	must(t, err)
	count, forward := new(atomic.Int64), httputil.NewSingleHostReverseProxy(server)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if isChosen(r) {
			count.Add(1)
		}
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)
	t.Setenv("AWS_ENDPOINT_URL", proxy.URL)
	return count
}

func parquetOf(t *testing.T, query string) string {
	path := filepath.Join(t.TempDir(), "rows.parquet")
	if out, code := run("", "sql", "-c", "copy ("+query+") to '"+path+"'"); code != 0 {
		t.Fatal(out)
	}
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

func checkS3Footers(t *testing.T) {
	content, endpoint := parquetOf(t, "select generate_series(1, 200) n"), os.Getenv("AWS_ENDPOINT_URL")
	putAll(t, 30, func(i int) (string, string) { return fmt.Sprintf("footers/t/%d.parquet", i), content })
	putAll(t, 1, func(int) (string, string) { return "footers/damaged.parquet", content[:100] })
	isRead := func(r *http.Request) bool { return r.Method == http.MethodGet && strings.Contains(r.URL.Path, "/t/") }
	ofCoordinator := watchRequests(t, endpoint, isRead)
	p := coordinator(t, "--data", bucket+"/footers")
	ofWorker := watchRequests(t, endpoint, isRead)
	worker(t, p.Ready["rpc"])
	conn := connect(t, p.DSN())
	awaitWorkers(t, conn, 1)
	expect(t, conn, "select sum(n) from t", "603000")
	if ofCoordinator.Load() != 0 || ofWorker.Load() != 30 {
		t.Errorf("30 small files took %d requests of the coordinator, and %d of the worker",
			ofCoordinator.Load(), ofWorker.Load())
	}
	expectError(t, conn, "select * from damaged", "XX001", "damaged.parquet", "truncated")
}

func checkS3Partitions(t *testing.T) {
	usual, wider := parquetOf(t, "select 1 n"), parquetOf(t, "select 1.5 n, 'x' note")
	putAll(t, 1100, func(i int) (string, string) {
		if i == 1050 {
			return "parts/t/day=40/wider.parquet", wider
		}
		return fmt.Sprintf("parts/t/day=%d/%d.parquet", 10+i/25, i), usual
	})
	requests := watchRequests(t, os.Getenv("AWS_ENDPOINT_URL"), func(*http.Request) bool { return true })
	fresh := func() *pgx.Conn { return connect(t, serve(t, "--data", bucket+"/parts").DSN()) }
	conn := fresh()
	expect(t, conn, "select sum(n) from t where day = 30", "25")
	if requests.Load() > 70 {
		t.Errorf("one partition of 25 files took %d requests", requests.Load())
	}
	expect(t, conn, "select count(note) from t where day = 30", "0")
	expect(t, conn, "select * from t where day = 40 order by n desc limit 1", "1.5 | x | 40")
	for sql, want := range map[string]string{
		"select * from t where day = 30 limit 1":                                    "1.0 | NULL | 30",
		"select to_jsonb(t) ? 'note' from t where day = 30 limit 1":                 "t",
		"select count(*) from t natural join (select 'x' note) x where day = 30":    "0",
		"select * from read_parquet('t/*/*.parquet') where day = 30 limit 1":        "1.0 | NULL | 30",
		"select count(*) from read_parquet('t/day=*0/*5.parquet') where day > 25":   "6",
		"select count(*) from read_parquet('t/**/w*.parquet') where day > 25":       "1",
		"select sum(n) from read_parquet('t/day=[1-4]*/*.parquet') where day >= 40": "251.5",
	} {
		expect(t, fresh(), sql, want)
	}
	conn = fresh()
	requests.Store(0)
	expect(t, conn, "select sum(n) from read_parquet('t/*/*.parquet') where day = 30", "25")
	if requests.Load() > 70 {
		t.Errorf("one partition of a pattern took %d requests", requests.Load())
	}
	conn = fresh()
	ask(t, conn, "create temp table copied as select * from t where day = 40")
	expect(t, conn, "select sum(n), max(note) from copied", "26.5 | x")
}

func checkS3RowGroup(t *testing.T) {
	putAll(t, 1, func(int) (string, string) { return "groups/one.parquet", oneRowGroup(t, sharedGroupRows) })
	checkSharedRowGroup(t, bucket+"/groups")
}

// putNumbered makes a Delta table of many files, each with one value of the column part.
func putNumbered(t *testing.T, folder string, files int) {
	conn := connect(t, serve(t, "--data", folder).DSN())
	ask(t, conn, fmt.Sprintf(`create table t with (location = '%s/t', partition_by = 'part') as
		select i %% %d part, i from generate_series(1, %[2]d * 300) i`, folder, files))
}

func isDataRead(r *http.Request) bool {
	return r.Method == http.MethodGet && strings.Contains(r.URL.Path, "/part=")
}

// delayReads makes the store slow, and counts the reads of data files: all of them, and the most at one time.
func delayReads(t *testing.T) (reads, most *atomic.Int64) {
	var mu sync.Mutex
	var inFlight int64
	most = new(atomic.Int64)
	count := func(change int64) {
		mu.Lock()
		defer mu.Unlock()
		inFlight += change
		most.Store(max(most.Load(), inFlight))
	}
	return watchRequests(t, os.Getenv("AWS_ENDPOINT_URL"), func(r *http.Request) bool {
		if isDataRead(r) {
			count(1)
			time.Sleep(50 * time.Millisecond)
			count(-1)
		}
		return isDataRead(r)
	}), most
}

func checkS3Budget(t *testing.T) {
	content := parquetOf(t, "select md5(i::text) m from generate_series(1, 25000) i")
	putAll(t, 40, func(i int) (string, string) { return fmt.Sprintf("budget/t/part=%d/a.parquet", i), content })
	_, most := delayReads(t)
	inFlightWith := func(memory string) int64 {
		conn := connect(t, serve(t, "--data", bucket+"/budget", "--cores", "1", "--memory", memory).DSN())
		ask(t, conn, "set data_cache = off; explain select * from t") // which reads the footers
		most.Store(0)
		expect(t, conn, "select sum(length(m)) from t", "32000000")
		return most.Load()
	}
	if roomy, tight := inFlightWith("1GB"), inFlightWith("16MB"); tight > 8 || roomy <= 8 {
		t.Errorf("%d requests were in flight with much memory, and %d with little", roomy, tight)
	}
}

func checkS3ReadingAhead(t *testing.T) {
	const files, cores = 600, 1
	putNumbered(t, bucket+"/ahead", files)
	reads, most := delayReads(t)
	p := serve(t, "--data", bucket+"/ahead", "--cores", fmt.Sprint(cores), "--set=data_cache=off")
	conn := connect(t, p.DSN())
	expect(t, conn, "select count(i) from (select i from t limit 5) few", "5")
	awaitIdle(t, t.TempDir(), p)
	if reads.Load() > files/3 {
		t.Errorf("five rows took %d requests for %d files", reads.Load(), files)
	}
	expect(t, conn, "select max(i % 7) from t", "6")
	if most.Load() < 8*cores {
		t.Errorf("one core had at most %d requests in flight", most.Load())
	}
}

func checkS3Affinity(t *testing.T) {
	const files = 40
	putNumbered(t, bucket+"/affinity", files)
	reads := watchRequests(t, os.Getenv("AWS_ENDPOINT_URL"), isDataRead)
	p := coordinator(t, "--data", bucket+"/affinity", "--set=stage_reuse=off")
	for range 3 {
		worker(t, p.Ready["rpc"])
	}
	conn := connect(t, p.DSN())
	awaitWorkers(t, conn, 3)
	expect(t, conn, "select max(i % 7) from t", "6")
	first := reads.Swap(0)
	expect(t, conn, "select max(i % 5) from t", "4")
	// Were splits placed by chance, two thirds would go to a worker that lacks them.
	if first < files || reads.Load() > files/4 {
		t.Errorf("%d files took %d requests, and then %d", files, first, reads.Load())
	}
}
