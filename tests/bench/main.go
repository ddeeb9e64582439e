// Bench times a folder's queries on zarrow, and on DuckDB if its command line is installed.
//
//	go run ./tests/bench FOLDER
//
// FOLDER holds data/TABLE.parquet and queries/NAME.sql. Arguments after it go to zarrow serve.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// engine runs a query to its end, and returns its number of rows.
type engine interface {
	run(ctx context.Context, sql string) (rows int, err error)
	close()
}

func main() {
	runs := flag.Int("runs", 3, "timed runs of each query, after one to warm up; the best counts")
	duckdb := flag.String("duckdb", "duckdb", "DuckDB's command line")
	dsn := flag.String("dsn", "", "a running server to time, in place of a fresh zarrow serve")
	flag.Parse()
	if flag.NArg() == 0 || *runs < 1 {
		fmt.Fprintln(os.Stderr, "usage: bench [flags] FOLDER [flags of zarrow serve]")
		flag.PrintDefaults()
		os.Exit(2)
	}
	if err := bench(context.Background(), flag.Arg(0), flag.Args()[1:], *dsn, *duckdb, *runs); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func bench(ctx context.Context, folder string, serveFlags []string, dsn, duckdb string, runs int) error {
	queries, _ := filepath.Glob(filepath.Join(folder, "queries", "*.sql"))
	if queries == nil {
		return fmt.Errorf("%s holds no queries/*.sql", folder)
	}
	data := filepath.Join(folder, "data")
	ours, err := startZarrow(ctx, dsn, append(serveFlags, "--data", data))
	if err != nil {
		return err
	}
	defer ours.close()
	engines := []engine{ours}
	switch peer, err := startDuckDB(ctx, duckdb, data); {
	case errors.Is(err, errNoDuckDB):
		fmt.Println("DuckDB is not installed, so zarrow runs alone.")
	case err != nil:
		return err
	default:
		defer peer.close()
		engines = append(engines, peer)
	}
	return report(ctx, queries, engines, runs)
}

func report(ctx context.Context, queries []string, engines []engine, runs int) error {
	fmt.Printf("%-12s %10s %10s %6s\n", "query", "zarrow ms", "duckdb ms", "ratio")
	var logSum, worst float64
	for _, path := range queries {
		name := strings.TrimSuffix(filepath.Base(path), ".sql")
		best, err := race(ctx, path, engines, runs)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if len(best) == 1 {
			fmt.Printf("%-12s %10.1f\n", name, best[0])
			continue
		}
		ratio := best[0] / best[1]
		logSum, worst = logSum+math.Log(ratio), max(worst, ratio)
		fmt.Printf("%-12s %10.1f %10.1f %6.2f\n", name, best[0], best[1], ratio)
	}
	if len(engines) > 1 {
		fmt.Printf("zarrow / duckdb: geometric mean %.2f, worst %.2f\n", math.Exp(logSum/float64(len(queries))), worst)
	}
	return nil
}

// race returns each engine's best time in milliseconds. They take turns, so that both meet the same noise.
func race(ctx context.Context, path string, engines []engine, runs int) ([]float64, error) {
	sql, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	best, rows := make([]float64, len(engines)), make([]int, len(engines))
	for run := range runs + 1 {
		for i, e := range engines {
			start := time.Now()
			rows[i], err = e.run(ctx, string(sql))
			if err != nil {
				return nil, err
			}
			if took := time.Since(start).Seconds() * 1000; run <= 1 || took < best[i] {
				best[i] = took
			}
			if rows[i] != rows[0] {
				return nil, fmt.Errorf("zarrow gives %d rows and DuckDB %d", rows[0], rows[i])
			}
		}
	}
	return best, nil
}
