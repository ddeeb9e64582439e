package tests

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/zarrowdb/zarrow/tests/internal/sample"
)

var (
	seed    = flag.Uint64("seed", 1, "first seed of the random tests")
	queries = flag.Uint64("queries", 60, "how many random queries to run")
)

func rowsOf(t *testing.T, conn *pgx.Conn, q sample.Query) []string {
	t.Helper()
	a, err := query(t.Context(), conn, q.SQL)
	if err != nil {
		t.Errorf("%s: %v", q.SQL, err)
	}
	if !q.Ordered {
		slices.Sort(a.rows)
	}
	return a.rows
}

// difference describes the first row that differs, or gives "".
func difference(got, want []string) string {
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			return fmt.Sprintf("row %d is %q, want %q", i+1, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		return fmt.Sprintf("%d rows, want %d", len(got), len(want))
	}
	return ""
}

func randomSettings(r *rand.Rand) string {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	return fmt.Sprintf("set shuffle_manager = %s; set shuffle_partitions = %s; set max_bytes_in_flight = '%s'; set "+
		"broadcast_threshold = '%s'",
		pick("hash", "sort"), pick("0", "1", "2", "7", "33"), pick("16kB", "1MB", "48MB"), pick("0", "0", "1kB", "1GB"))
}

func TestSameRowsUnderAnyConfiguration(t *testing.T) {
	plain := connect(t, serve(t, "--cores", "1", "--set", "stage_reuse=off").DSN())
	two, _ := cluster(t, 2)
	others := map[string]*pgx.Conn{
		"two processes": two,
		"three workers": connect(t, serve(t, "--workers", "3").DSN()),
		"no memory":     connect(t, serve(t, "--memory", "64kB").DSN()),
	}
	rows := 0
	for s := *seed; s < *seed+*queries; s++ {
		q, r := sample.Generate(s), rand.New(rand.NewPCG(s, 2))
		want := rowsOf(t, plain, q)
		rows += len(want)
		for _, name := range []string{"two processes", "three workers", "no memory"} {
			settings := randomSettings(r)
			ask(t, others[name], settings)
			if diff := difference(rowsOf(t, others[name], q), want); diff != "" {
				t.Errorf("seed %d on %s: %s\n%s;\n%s", s, name, diff, settings, q.SQL)
			}
		}
	}
	if rows == 0 {
		t.Error("no query gave a row")
	}
}

func TestRandomQueriesAgreeWithPostgres(t *testing.T) {
	oracle, conn := postgres(t), connect(t, serve(t, "--workers", "2").DSN())
	for s := *seed + 1<<32; s < *seed+1<<32+3**queries; s++ {
		q, settings := sample.Generate(s), randomSettings(rand.New(rand.NewPCG(s, 2)))
		ask(t, conn, settings)
		if diff := difference(rowsOf(t, conn, q), rowsOf(t, oracle, q)); diff != "" {
			t.Errorf("seed %d: %s\n%s;\n%s", s-1<<32, diff, settings, q.SQL)
		}
	}
}
