package tests

import (
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"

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
	out, code := run(
		"",
		"sql",
		"--data",
		data,
		"-c",
		"copy big to '"+bucket+"/data/big.parquet'; copy mid to '"+bucket+"/data/mid/year=2024/a.csv'",
	)
	if code != 0 {
		t.Fatal(out)
	}
	t.Run("data and warehouse", checkS3Tables)
	t.Run("a listing of several pages", checkS3Listing)
	t.Run("requests", checkS3Requests)
}

func checkS3Tables(t *testing.T) {
	flags := []string{"--data", bucket + "/data", "--warehouse", bucket + "/warehouse", "--set=vacuum_retention=0"}
	a := connect(t, serve(t, flags...).DSN())
	b := connect(t, serve(t, flags...).DSN())
	local := connect(t, serve(t).DSN())
	const summary = "select count(*), sum(big.n), max(big.u), sum(mid.w) from big join mid on mid.id = big.k"
	expect(t, a, summary, ask(t, local, summary))
	expect(t, a, "select distinct year from read_csv('mid/*/*.csv')", "2024")
	expectError(t, a, "select * from read_csv('"+bucket+"/elsewhere.csv')", "42501")
	checkTwoWriters(t, a, b)
	ask(t, a, "vacuum")
	expect(t, b, "select count(*) from shared", "19")
}

func checkS3Listing(t *testing.T) {
	const files, row = 1010, "n\n1\n" // a page has at most 1,000
	client, err := minio.New(
		strings.TrimPrefix(os.Getenv("AWS_ENDPOINT_URL"), "http://"),
		&minio.Options{Creds: credentials.NewEnvAWS(), Region: os.Getenv("AWS_REGION")},
	)
	must(t, err)
	var puts errgroup.Group
	puts.SetLimit(8)
	for i := range files {
		puts.Go(func() error {
			_, err := client.PutObject(
				t.Context(),
				rig.Bucket,
				fmt.Sprintf("pages/many/%d.csv", i),
				strings.NewReader(row),
				int64(len(row)),
				minio.PutObjectOptions{},
			)
			return err
		})
	}
	must(t, puts.Wait())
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
