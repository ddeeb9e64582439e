// Package tests runs zarrow as its users do: as processes, through pgx and psql.
package tests

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/zarrowdb/zarrow/tests/internal/rig"
	"github.com/zarrowdb/zarrow/tests/internal/sample"
)

// zarrow is the program under test, and data the folder with the sample tables.
var zarrow, data string

// fixtureVariable passes the folder with both to a test that runs itself again in other namespaces.
const fixtureVariable = "TEST_FIXTURE"

func TestMain(m *testing.M) {
	code, err := withFixture(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func withFixture(m *testing.M) (code int, err error) {
	folder := os.Getenv(fixtureVariable)
	if folder == "" {
		folder, err = os.MkdirTemp("", "zarrow-tests-")
		if err != nil {
			return 0, err
		}
		defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
		if _, err := rig.Build(folder); err != nil {
			return 0, err
		}
		if err := sample.WriteAll(filepath.Join(folder, "data")); err != nil {
			return 0, err
		}
	}
	zarrow, data = filepath.Join(folder, "zarrow"), filepath.Join(folder, "data")
	return m.Run(), nil
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// need skips a test that lacks a service, unless the run has promised them all.
func need(t testing.TB, err error) {
	t.Helper()
	if errors.Is(err, rig.ErrNotInstalled) && os.Getenv("TEST_NO_SKIP") == "" {
		t.Skip(err)
	}
	must(t, err)
}

// start runs a server until the test ends, and then checks that it met no race.
func start(t testing.TB, command ...string) *rig.Process {
	t.Helper()
	p, err := rig.Start(command...)
	must(t, err)
	t.Cleanup(func() {
		p.Kill()
		if strings.Contains(p.Log(), "DATA RACE") || strings.Contains(p.Log(), "panic") {
			t.Errorf("a process met a race or a panic:\n%.6000s", p.Log())
		}
		if log := p.Log(); t.Failed() {
			t.Logf("%v:\n%s", command[1:], log[max(len(log)-4000, 0):])
		}
	})
	return p
}

const anyPort = "127.0.0.1:0"

func server(t testing.TB, role string, flags ...string) *rig.Process {
	t.Helper()
	if !slices.Contains(flags, "--data") {
		flags = append(flags, "--data", data)
	}
	return start(t, append(
		[]string{
			zarrow, role, "--listen", anyPort, "--http", anyPort, "--scratch", t.TempDir(), "--warehouse", t.TempDir(),
		},
		flags...,
	)...)
}

func serve(t testing.TB, flags ...string) *rig.Process { return server(t, "serve", flags...) }

func coordinator(t testing.TB, flags ...string) *rig.Process {
	return server(t, "coordinator", append([]string{"--rpc", anyPort}, flags...)...)
}

func worker(t testing.TB, join string, flags ...string) *rig.Process {
	return start(t, append(
		[]string{
			zarrow, "worker", "--join", join, "--rpc", anyPort, "--http", anyPort, "--cores", "1", "--scratch",
			t.TempDir(),
		},
		flags...,
	)...)
}

// cluster starts a coordinator and some worker processes, and connects once all have registered.
func cluster(t testing.TB, workers int, workerFlags ...string) (*pgx.Conn, []*rig.Process) {
	t.Helper()
	all := []*rig.Process{coordinator(t)}
	for range workers {
		all = append(all, worker(t, all[0].Ready["rpc"], workerFlags...))
	}
	conn := connect(t, all[0].DSN())
	awaitWorkers(t, conn, workers)
	return conn, all
}

func awaitWorkers(t testing.TB, conn *pgx.Conn, n int) {
	t.Helper()
	awaitAnswer(t, conn, "select count(*) from zarrow.workers where state = 'alive'", strconv.Itoa(n))
}

func awaitAnswer(t testing.TB, conn *pgx.Conn, sql, want string) {
	t.Helper()
	must(t, rig.Await(func() error {
		if got := ask(t, conn, sql); got != want {
			return fmt.Errorf("%s: got %s, want %s", sql, got, want)
		}
		return nil
	}))
}

func connect(t testing.TB, dsn string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), dsn)
	must(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

// needProgram returns the path of a program that the test cannot do without.
func needProgram(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		need(t, fmt.Errorf("%s is %w", name, rig.ErrNotInstalled))
	}
	return path
}

// postgres starts a real PostgreSQL with the sample tables.
func postgres(t testing.TB) *pgx.Conn {
	t.Helper()
	folder, err := os.MkdirTemp("", "zarrow-postgres-") // another user cannot enter t.TempDir
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(folder)) })
	p, dsn, err := rig.StartPostgres(folder)
	need(t, err)
	t.Cleanup(func() {
		p.Signal(syscall.SIGQUIT)
		p.Wait()
	})
	conn := connect(t, dsn)
	for _, table := range sample.Tables() {
		must(t, table.Load(t.Context(), conn))
	}
	return conn
}

// answer is a result as the server sends it in text, with a line for each row.
type answer struct {
	heading, tag string
	rows         []string
}

// query returns the result of the last statement in sql.
func query(ctx context.Context, conn *pgx.Conn, sql string) (a answer, err error) {
	results := conn.PgConn().Exec(ctx, sql)
	for results.NextResult() {
		a = read(conn, results.ResultReader())
	}
	return a, results.Close()
}

func read(conn *pgx.Conn, result *pgconn.ResultReader) (a answer) {
	var names []string
	for _, f := range result.FieldDescriptions() {
		name := fmt.Sprint(f.DataTypeOID)
		if kind, known := conn.TypeMap().TypeForOID(f.DataTypeOID); known {
			name = kind.Name
		}
		names = append(names, f.Name+":"+name)
	}
	for result.NextRow() {
		cells := make([]string, len(names))
		for i, cell := range result.Values() {
			cells[i] = cmp.Or(string(cell), "(empty)")
			if cell == nil {
				cells[i] = "NULL"
			}
		}
		a.rows = append(a.rows, strings.Join(cells, " | "))
	}
	tag, _ := result.Close() // the error is the whole query's too
	a.heading, a.tag = strings.Join(names, " | "), tag.String()
	return a
}

// ask returns a query's rows, one to a line.
func ask(t testing.TB, conn *pgx.Conn, sql string) string {
	t.Helper()
	a, err := query(t.Context(), conn, sql)
	if err != nil {
		t.Fatalf("%.300s: %v", sql, err)
	}
	return strings.Join(a.rows, "\n")
}

func expect(t testing.TB, conn *pgx.Conn, sql, want string) {
	t.Helper()
	if got := ask(t, conn, sql); got != want {
		t.Errorf("%.300s:\ngot  %s\nwant %s", sql, got, want)
	}
}

// expectCode returns the position that the error points at.
func expectCode(t testing.TB, err error, code string, mentions ...string) int32 {
	t.Helper()
	failure, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || failure.Code != code {
		t.Fatalf("got %v, want SQLSTATE %s", err, code)
	}
	for _, word := range mentions {
		if !strings.Contains(failure.Message+failure.Hint, word) {
			t.Errorf("%q does not mention %q", failure.Message, word)
		}
	}
	return failure.Position
}

func expectError(t testing.TB, conn *pgx.Conn, sql, code string, mentions ...string) int32 {
	t.Helper()
	_, err := query(t.Context(), conn, sql)
	return expectCode(t, err, code, mentions...)
}

func get(t testing.TB, p *rig.Process, path string) string {
	t.Helper()
	response, err := http.Get("http://" + p.Ready["http"] + path)
	must(t, err)
	body, err := io.ReadAll(response.Body)
	must(t, errors.Join(err, response.Body.Close()))
	return string(body)
}

func metric(t testing.TB, p *rig.Process, name string) int {
	t.Helper()
	value, err := strconv.ParseFloat(
		regexp.MustCompile(`(?m)^` + name + ` (\S+)`).FindStringSubmatch(get(t, p, "/metrics"))[1], 64,
	)
	must(t, err)
	return int(value)
}

func filesIn(folder string) (paths []string) {
	_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error { // files come and go meanwhile
		if err == nil && !entry.IsDir() {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

// awaitIdle waits until the processes hold no memory, and the scratch folder no file.
func awaitIdle(t testing.TB, scratch string, processes ...*rig.Process) {
	t.Helper()
	must(t, rig.Await(func() error {
		for _, p := range processes {
			if bytes := metric(t, p, "zarrow_reserved_bytes"); bytes != 0 {
				return fmt.Errorf("%s still holds %d bytes", p.Ready["rpc"], bytes)
			}
		}
		if left := filesIn(scratch); left != nil {
			return fmt.Errorf("files are left: %v", left)
		}
		return nil
	}))
}
