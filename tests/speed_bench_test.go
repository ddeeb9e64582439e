package tests

import (
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

func BenchmarkTwoCores(b *testing.B) {
	warehouse := b.TempDir()
	on := func(cores string) func() float64 {
		b.Setenv("GOMAXPROCS", cores) // so that the collector has no core of its own either
		conn := connect(b, serve(b, "--warehouse", warehouse, "--cores", cores, "--set", "stage_reuse=off").DSN())
		if cores == "1" {
			ask(b, conn, facts)
		}
		return func() float64 {
			return timed(b, conn,
				"select class, sum(i), max(uneven) from facts join keys on k = even group by 1 order by 1; select "+
					"count(distinct even) from facts",
			)
		}
	}
	compare(b, "one", on("1"), "two", on("2"))
}

func BenchmarkStartUp(b *testing.B) {
	running := func(command ...string) func() float64 {
		return func() float64 {
			began := time.Now()
			must(b, exec.Command(command[0], command[1:]...).Run())
			return time.Since(began).Seconds() * 1000
		}
	}
	compare(b,
		"zarrow",
		running(zarrow, "sql", "-c", "select 1"),
		"duckdb",
		running(needProgram(b, "duckdb"), "-c", "select 1"),
	)
}

// BenchmarkWorkloadOnTwoCores is BenchmarkTwoCores for all the queries of a workload.
func BenchmarkWorkloadOnTwoCores(b *testing.B) {
	queries := workloadQueries(b, "*.sql")
	on := func(cores string) func() float64 {
		b.Setenv("GOMAXPROCS", cores)
		server := serve(b, "--data", filepath.Join(*workload, "data"), "--cores", cores,
			"--set=stage_reuse=off", "--set=data_cache=off")
		return timing(b, connect(b, server.DSN()), queries...)
	}
	compare(b, "one", on("1"), "two", on("2"))
}
