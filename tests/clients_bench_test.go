package tests

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/zarrowdb/zarrow/tests/internal/rig"
)

// beside runs a measure on Zarrow and on PostgreSQL in turn, and reports the best of each and their ratio.
func beside(b *testing.B, p *rig.Process, setup, unit string, measure func(dsn string) float64) {
	dsns := []string{p.DSN(), postgres(b).Config().ConnString()}
	for _, dsn := range dsns {
		ask(b, connect(b, dsn), setup)
	}
	best := []float64{math.Inf(1), math.Inf(1)}
	for b.Loop() {
		for i, dsn := range dsns {
			best[i] = min(best[i], measure(dsn))
		}
	}
	b.ReportMetric(best[0], "zarrow-"+unit)
	b.ReportMetric(best[1], "postgres-"+unit)
	b.ReportMetric(best[0]/best[1], "ratio")
}

func psqlTime(b *testing.B, args ...string) func(dsn string) float64 {
	return func(dsn string) float64 {
		began := time.Now()
		must(b, exec.Command(needProgram(b, "psql"), append([]string{"-XAt", dsn}, args...)...).Run())
		return time.Since(began).Seconds() * 1000
	}
}

// resident returns a line of a process's status in megabytes: VmRSS, or its peak VmHWM.
func resident(t testing.TB, p *rig.Process, line string) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID()))
	must(t, err)
	kilobytes, err := strconv.Atoi(string(regexp.MustCompile(line + `:\s*(\d+)`).FindSubmatch(status)[1]))
	must(t, err)
	return float64(kilobytes) / 1024
}

// selectOne returns the microseconds that the statement takes under pgbench.
func selectOne(b *testing.B, dsn string) float64 {
	script := filepath.Join(b.TempDir(), "one.sql")
	must(b, os.WriteFile(script, []byte("select 1;\n"), 0o600))
	out, err := exec.Command(
		needProgram(b, "pgbench"), "-n", "-M", "prepared", "-T", "3", "-f", script, dsn,
	).CombinedOutput()
	must(b, err)
	rate, err := strconv.ParseFloat(string(regexp.MustCompile(`tps = ([\d.]+)`).FindSubmatch(out)[1]), 64)
	must(b, err)
	return 1e6 / rate
}

func BenchmarkSelectOne(b *testing.B) {
	beside(b, serve(b), "", "µs", func(dsn string) float64 { return selectOne(b, dsn) })
}

func BenchmarkManyRows(b *testing.B) {
	const setup = "create table many as select n, 'row ' || n as name, (n / 4.0)::numeric(12,2) as price, date " +
		"'2020-01-01' + n % 999 as day from generate_series(1, 5000000) n"
	c := coordinator(b)
	worker(b, c.Ready["rpc"], "--cores", "2")
	beside(b, c, setup, "ms", psqlTime(b, "-c", "select * from many"))
	b.ReportMetric(resident(b, c, "VmHWM"), "peak-MB")
	for _, times := range []int{10, 20} {
		psqlTime(
			b, "-v", "FETCH_COUNT=100000", "-c", fmt.Sprintf("select * from many, generate_series(1, %d)", times),
		)(c.DSN())
		b.ReportMetric(resident(b, c, "VmHWM"), fmt.Sprintf("peak-MB-for-%dx", times))
	}
}

func BenchmarkDescribe(b *testing.B) {
	var setup strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&setup, "create table t%d (id int, name text, price numeric(9,2));", i)
	}
	for name, command := range map[string]string{"all": `\d`, "one": `\d t500`} {
		b.Run(name, func(b *testing.B) { beside(b, serve(b), setup.String(), "ms", psqlTime(b, "-c", command)) })
	}
}

// BenchmarkManyConnections holds 500 open, and keeps 50 of them busy. Each round is half a minute.
func BenchmarkManyConnections(b *testing.B) {
	p := serve(b)
	var conns []*pgx.Conn
	for range 500 {
		conns = append(conns, connect(b, p.DSN()))
	}
	var answered atomic.Int64
	var sizes []float64
	for b.Loop() {
		var busy sync.WaitGroup
		end := time.Now().Add(30 * time.Second)
		for _, conn := range conns[:50] {
			busy.Go(func() {
				for ; time.Now().Before(end); answered.Add(1) {
					_, err := conn.Exec(
						b.Context(),
						"select s, count(*) from mid join few using (k, s) where mid.id > $1 group by 1",
						5,
					)
					if err != nil {
						b.Error(err)
						return
					}
				}
			})
		}
		busy.Wait()
		sizes = append(sizes, resident(b, p, "VmRSS"))
	}
	b.Logf("resident MB after each round: %.0f", sizes)
	b.ReportMetric(float64(answered.Load()), "queries")
}
