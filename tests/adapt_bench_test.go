package tests

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// timed returns a query's milliseconds.
func timed(b *testing.B, conn *pgx.Conn, sql string) float64 {
	began := time.Now()
	ask(b, conn, sql)
	return time.Since(began).Seconds() * 1000
}

// compare takes turns with two measures, and reports their medians and the ratio of those.
func compare(b *testing.B, name string, measure func() float64, baseName string, base func() float64) {
	var times, baseTimes []float64
	for b.Loop() {
		baseTimes, times = append(baseTimes, base()), append(times, measure())
	}
	median := func(all []float64) float64 { return slices.Sorted(slices.Values(all))[len(all)/2] }
	b.ReportMetric(median(times), name+"-ms")
	b.ReportMetric(median(baseTimes), baseName+"-ms")
	b.ReportMetric(median(times)/median(baseTimes), "ratio")
}

const facts = `set stage_reuse = off; create table facts as select i, i * 7919 % 2000000 as even, i * 7919 % ` +
	`2000000 * (i % 2) as uneven from generate_series(1::bigint, 16000000) i;
	create table keys as select k, k % 100 as class from generate_series(0::bigint, 1999999) k`

func BenchmarkSkewedJoin(b *testing.B) {
	conn := connect(b, serve(b, "--set", "broadcast_threshold=0").DSN())
	ask(b, conn, facts)
	on := func(key string) func() float64 {
		return func() float64 { return timed(b, conn, "select sum(i + class) from facts join keys on k = "+key) }
	}
	compare(b, "skewed", on("uneven"), "uniform", on("even"))
}

func BenchmarkShortBesideLong(b *testing.B) {
	dsn := serve(b, "--set", "stage_reuse=off").DSN()
	conn := connect(b, dsn)
	short := func() float64 {
		return timed(b, conn,
			"select s, count(*), sum(n) from big join (select distinct k from mid) m using (k) group by 1")
	}
	compare(b, "beside", func() float64 {
		other := connect(b, dsn)
		var running sync.WaitGroup
		defer running.Wait()
		running.Go(func() { _, _ = query(b.Context(), other, endless) })
		defer func() { must(b, other.PgConn().CancelRequest(b.Context())) }()
		time.Sleep(time.Second)
		return short()
	}, "alone", short)
}

func BenchmarkReuse(b *testing.B) {
	dsn := serve(b).DSN()
	conn, off := connect(b, dsn), connect(b, dsn)
	ask(b, off, facts)
	const joined, grouped = "select class, uneven, i from facts join keys on k = even where class < 10 and i > %d",
		"select class, sum(i) as n from facts join keys on k = even where i > %d group by 1"
	round := 0 // a constant that keeps one pair from serving the next
	for name, pair := range map[string][2]string{
		"function": {
			"select class, sum(i) from facts join keys on k = even where class < 10 and i > %d group by 1",
			"select class, max(i) from facts join keys on k = even where class < 10 and i > %d group by 1",
		},
		"key": {
			"select class, sum(i) from (" + joined + ") s group by 1",
			"select uneven %% 7, count(*) from (" + joined + ") s group by 1",
		},
		"order": {joined + " order by class, i limit 10", joined + " order by uneven desc, i limit 10"},
		"outer": {"select max(n) from (" + grouped + ") s", "select min(n), count(*) from (" + grouped + ") s"},
	} {
		asking := func(b *testing.B, conn *pgx.Conn, which int) func() float64 {
			return func() float64 {
				round += 1 - which
				return timed(b, conn, fmt.Sprintf(pair[which], round))
			}
		}
		b.Run(name+"/second", func(b *testing.B) {
			compare(
				b, "on", func() float64 { asking(b, conn, 0)(); return asking(b, conn, 1)() }, "off", asking(b, off, 1),
			)
		})
		b.Run(name+"/first", func(b *testing.B) { compare(b, "on", asking(b, conn, 0), "off", asking(b, off, 0)) })
	}
}

// BenchmarkTenTimesTheBudget has 2.5GB of bigints and text go through each operator.
func BenchmarkTenTimesTheBudget(b *testing.B) {
	const rows = "with t as not materialized (select i * 7919 % 40000003 as k, repeat('x', 40) || i as s from " +
		"generate_series(1::bigint, 40000000) i) "
	for name, sql := range map[string]string{
		"sort":     "select s from t order by k offset 39999999",
		"distinct": "select count(distinct s) from t",
		"join":     "select bool_or(a.s < b.s) from t a join t b using (k)",
	} {
		b.Run(name, func(b *testing.B) {
			p := serve(b, "--memory", "256MB")
			conn := connect(b, p.DSN())
			for b.Loop() {
				ask(b, conn, rows+sql)
			}
			b.ReportMetric(resident(b, p, "VmHWM"), "peak-MB")
		})
	}
}
