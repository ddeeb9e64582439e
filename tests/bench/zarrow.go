package main

import (
	"context"
	"os"
	"syscall"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/zarrowdb/zarrow/tests/internal/rig"
)

type zarrow struct {
	conn   *pgconn.PgConn
	server *rig.Process // nil if it was already running
}

func startZarrow(ctx context.Context, dsn string, flags []string) (z *zarrow, err error) {
	z = new(zarrow)
	if dsn == "" {
		z.server, err = serve(flags)
		if err != nil {
			return nil, err
		}
		dsn = z.server.DSN()
	}
	z.conn, err = pgconn.Connect(ctx, dsn)
	if err == nil {
		_, err = z.run(ctx, "set stage_reuse = off; set data_cache = off")
	}
	if err != nil {
		z.close()
		return nil, err
	}
	return z, nil
}

func serve(flags []string) (*rig.Process, error) {
	folder, err := os.MkdirTemp("", "zarrow-bench-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(folder) }() // a running program does not need its file
	program, err := rig.Build(folder)
	if err != nil {
		return nil, err
	}
	return rig.Start(append(
		[]string{program, "serve", "--listen", "127.0.0.1:0", "--http", "", "--history-retention", "0"}, flags...,
	)...)
}

func (z *zarrow) run(ctx context.Context, sql string) (rows int, err error) {
	results := z.conn.Exec(ctx, sql)
	for results.NextResult() {
		for reader := results.ResultReader(); reader.NextRow(); {
			rows++
		}
	}
	return rows, results.Close()
}

func (z *zarrow) close() {
	if z.server != nil {
		z.server.Signal(syscall.SIGTERM)
		z.server.Wait()
	}
}
