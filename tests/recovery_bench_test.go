package tests

import (
	"slices"
	"testing"
	"time"

	"github.com/zarrowdb/zarrow/tests/internal/rig"
)

func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}

// BenchmarkLosingAWorker runs a shuffled join on three workers, and again with one of them killed halfway.
func BenchmarkLosingAWorker(b *testing.B) {
	const sql = "select count(*) from (select a % 100000 from generate_series(1, 30000000) a join " +
		"generate_series(1, 30000000, 2) b on a = b group by 1) g"
	conn, all := cluster(b, 3)
	ask(b, conn, shuffleAllJoins+sql)
	timed := func() time.Duration {
		began := time.Now()
		expect(b, conn, sql, "50000")
		return time.Since(began)
	}
	var ratios []float64
	for b.Loop() {
		undisturbed := timed()
		time.AfterFunc(undisturbed/2, all[1].Kill)
		ratios = append(ratios, timed().Seconds()/undisturbed.Seconds())
		expect(b, conn, "select sum(retried_tasks) > 0"+ofLatestQuery, "t")
		all[1] = worker(b, all[0].Ready["rpc"])
		awaitWorkers(b, conn, 3)
		timed()
	}
	b.ReportMetric(median(ratios), "median-ratio")
	b.ReportMetric(slices.Max(ratios), "worst-ratio")
}

// BenchmarkFailover times from kill -9 of the master until the other coordinator leads and has registered.
func BenchmarkFailover(b *testing.B) {
	address, err := rig.FreeAddress()
	must(b, err)
	zooKeeper(b, b.TempDir(), address)
	const master = "select address from zarrow.coordinators where is_master"
	leader := coordinator(b, "--zookeeper", address)
	awaitAnswer(b, connect(b, leader.DSN()), master, leader.Ready["rpc"])
	var seconds []float64
	for b.Loop() {
		next := coordinator(b, "--zookeeper", address)
		conn := connect(b, next.DSN())
		awaitAnswer(b, conn, master, leader.Ready["rpc"])
		began := time.Now()
		leader.Kill()
		awaitAnswer(b, conn, master, next.Ready["rpc"])
		leader, seconds = next, append(seconds, time.Since(began).Seconds())
	}
	b.ReportMetric(median(seconds), "median-s")
	b.ReportMetric(slices.Max(seconds), "worst-s")
}
