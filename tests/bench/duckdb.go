package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// duckDB is DuckDB's command line, kept running between queries.
type duckDB struct {
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

var errNoDuckDB = exec.ErrNotFound

// rowEnd is a separator that data is unlikely to hold, unlike a line break.
const rowEnd = "\x1e"

func startDuckDB(ctx context.Context, program, data string) (*duckDB, error) {
	cmd := exec.CommandContext(ctx, program, "-batch", "-bail", "-list", "-noheader", "-newline", rowEnd)
	cmd.Stderr = os.Stderr
	in, errIn := cmd.StdinPipe()
	out, errOut := cmd.StdoutPipe()
	if err := errors.Join(errIn, errOut, cmd.Start()); err != nil {
		return nil, err
	}
	d := &duckDB{cmd: cmd, in: in, out: bufio.NewReader(out)}
	// As PostgreSQL has them.
	setup := "set integer_division = true; set default_null_order = 'nulls_last_on_asc_first_on_desc'"
	files, _ := filepath.Glob(filepath.Join(data, "*.parquet"))
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".parquet")
		setup += fmt.Sprintf(
			`; create view "%s" as from read_parquet('%s')`,
			strings.ReplaceAll(name, `"`, `""`),
			strings.ReplaceAll(file, "'", "''"),
		)
	}
	if _, err := d.run(ctx, setup); err != nil {
		d.close()
		return nil, err
	}
	return d, nil
}

func (d *duckDB) run(_ context.Context, sql string) (rows int, err error) {
	const marker = "end of result"
	if _, err := fmt.Fprintf(d.in, "%s\n;\n.print %s\n", sql, marker); err != nil {
		return 0, err
	}
	for {
		line, err := d.out.ReadString('\n')
		if err != nil {
			return 0, fmt.Errorf("DuckDB has ended: %w", err)
		}
		rows += strings.Count(line, rowEnd)
		if strings.HasSuffix(line, marker+"\n") {
			return rows, nil
		}
	}
}

func (d *duckDB) close() {
	_ = d.in.Close()
	_ = d.cmd.Wait()
}
