package tests

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

// BenchmarkOneRowInserts compares the median of a table's last hundred inserts with that of its first.
func BenchmarkOneRowInserts(b *testing.B) {
	const inserts, sampled = 2000, 100
	median := func(times []time.Duration) float64 {
		return float64(slices.Sorted(slices.Values(times))[len(times)/2].Microseconds())
	}
	for b.Loop() {
		conn := connect(b, serve(b).DSN())
		ask(b, conn, "create table log (n int, note text)")
		times := make([]time.Duration, inserts)
		for n := range times {
			began := time.Now()
			ask(b, conn, fmt.Sprintf("insert into log values (%d, 'a note')", n))
			times[n] = time.Since(began)
		}
		expect(b, conn, "select count(distinct n) from log", fmt.Sprint(inserts))
		b.ReportMetric(median(times[:sampled]), "first-µs")
		b.ReportMetric(median(times[inserts-sampled:]), "last-µs")
	}
}

// BenchmarkCreatingTables compares the time for 10,000 tables with that for 1,000.
func BenchmarkCreatingTables(b *testing.B) {
	create := func(tables int) float64 {
		conn, began := connect(b, serve(b).DSN()), time.Now()
		for n := range tables {
			ask(b, conn, fmt.Sprintf("create table t%d (n int)", n))
		}
		return time.Since(began).Seconds()
	}
	for b.Loop() {
		b.ReportMetric(create(10_000)/create(1000), "ratio")
	}
}
