package tests

import (
	"context"
	"encoding/json"
	"strings"
	"syscall"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/flight"
	"github.com/apache/arrow/go/v17/arrow/flight/flightsql"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	"github.com/zarrowdb/zarrow/tests/internal/rig"
)

func dialFlight(t testing.TB, p *rig.Process) *flightsql.Client {
	t.Helper()
	client, err := flightsql.NewClient(
		p.Ready["flight"], nil, nil, grpc.WithTransportCredentials(insecure.NewCredentials()),
	)
	must(t, err)
	t.Cleanup(func() { _ = client.Close() })
	return client
}

// fetchFlight returns a result as JSON, with a list of rows for each record.
func fetchFlight(ctx context.Context, client *flightsql.Client, info *flight.FlightInfo) (string, error) {
	reader, err := client.DoGet(ctx, info.Endpoint[0].Ticket)
	if err != nil {
		return "", err
	}
	defer reader.Release()
	var text strings.Builder
	for reader.Next() {
		rows, err := json.Marshal(reader.Record())
		if err != nil {
			return "", err
		}
		text.Write(rows)
	}
	return text.String(), reader.Err()
}

func askFlight(ctx context.Context, client *flightsql.Client, sql string) (string, error) {
	info, err := client.Execute(ctx, sql)
	if err != nil {
		return "", err
	}
	return fetchFlight(ctx, client, info)
}

func TestFlightSQLGivesArrow(t *testing.T) {
	p := serve(t, "--flight", anyPort)
	client, ctx := dialFlight(t, p), t.Context()
	for _, c := range [][2]string{
		{"create temp table t (n int, s text)", ""},
		{"insert into t values (1, 'a'), (null, 'ü') returning n", `[{"n":1},{"n":null}]`},
		{"select -1.25::numeric(5, 2) a, 1 / 3.0 b", `[{"a":"-1.25","b":"0.33333333333333333333"}]`},
		{"select array[1, null] a, true b, date '2024-02-29' c", `[{"a":[1,null],"b":true,"c":"2024-02-29"}]`},
		{"select timestamptz '2024-01-01 01:00+01' c", `[{"c":"2024-01-01 00:00:00Z"}]`},
		{"select * from t where false", ""},
	} {
		got, err := askFlight(ctx, client, c[0])
		if err != nil || got != c[1] {
			t.Errorf("%s: got %s, %v", c[0], got, err)
		}
	}
	wide, err := askFlight(ctx, client, "select repeat('x', 5000) as s from generate_series(1, 3000)")
	if err != nil || strings.Count(wide, `"s"`) != 3000 {
		t.Errorf("rows past the size of one message: %v", err)
	}
	_, err = askFlight(ctx, client, "select 1 / (5000 - i) from generate_series(1, 9000) i")
	if status.Code(err) != codes.InvalidArgument || !strings.Contains(err.Error(), "22012") {
		t.Errorf("got %v", err)
	}

	schema := arrow.NewSchema([]arrow.Field{{Name: "n", Type: arrow.PrimitiveTypes.Int64}}, nil)
	params, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(`[{"n": 7}, {"n": 8}]`))
	must(t, err)
	insert, err := client.Prepare(ctx, "insert into t (n) values ($1)")
	must(t, err)
	insert.SetParameters(params)
	if rows, err := insert.ExecuteUpdate(ctx); err != nil || rows != 2 {
		t.Errorf("inserted %d: %v", rows, err)
	}
	above, err := client.Prepare(ctx, "select n from t where n > $1")
	must(t, err)
	above.SetParameters(params.NewSlice(0, 1))
	info, err := above.Execute(ctx)
	must(t, err)
	if got, err := fetchFlight(ctx, client, info); got != `[{"n":8}]` {
		t.Errorf("got %s, %v", got, err)
	}
	info, err = client.GetTables(ctx, &flightsql.GetTablesOpts{TableNameFilterPattern: new("peo%")})
	must(t, err)
	if got, err := fetchFlight(ctx, client, info); !strings.Contains(got, `"table_name":"people"`) {
		t.Errorf("got %s, %v", got, err)
	}
	must(t, client.Client.Close())
	awaitAnswer(t, connect(t, p.DSN()), "select count(*) from pg_stat_activity", "1")
}

func TestFlightSQLHasTheLoginsAndPrivilegesOfSQL(t *testing.T) {
	p := serve(t, "--flight", anyPort, "--password", "sesame")
	ask(t, connect(t, as(p.DSN(), "zarrow", "sesame")), "create user bi password 'pw'; grant select on people to bi")
	client := dialFlight(t, p)
	if _, err := askFlight(t.Context(), client, "select 1"); status.Code(err) != codes.Unauthenticated {
		t.Errorf("with no password: %v", err)
	}
	if _, err := client.Client.AuthenticateBasicToken(t.Context(), "bi", "wrong"); err == nil {
		t.Error("a wrong password was taken")
	}
	ctx, err := client.Client.AuthenticateBasicToken(t.Context(), "bi", "pw")
	must(t, err)
	if got, err := askFlight(ctx, client, "select count(*) from people"); got != `[{"count":5}]` {
		t.Errorf("got %s, %v", got, err)
	}
	if _, err := askFlight(ctx, client, "select * from sales"); status.Code(err) != codes.PermissionDenied {
		t.Errorf("without the privilege: %v", err)
	}
	if _, err := askFlight(ctx, dialFlight(t, p), "select 1"); status.Code(err) != codes.Unauthenticated {
		t.Errorf("with another connection's token: %v", err)
	}
}

func TestADrainWaitsForAFlightResult(t *testing.T) {
	p := serve(t, "--flight", anyPort, "--drain-timeout", "1m")
	client := dialFlight(t, p)
	info, err := client.Execute(t.Context(), "select repeat('x', 1000) from generate_series(1, 100000)")
	must(t, err)
	reader, err := client.DoGet(t.Context(), info.Endpoint[0].Ticket)
	must(t, err)
	defer reader.Release()
	p.Signal(syscall.SIGTERM)
	var rows int64
	for reader.Next() {
		rows += reader.Record().NumRows()
	}
	if rows != 100_000 || reader.Err() != nil || p.Wait() != 0 {
		t.Errorf("got %d rows and %v", rows, reader.Err())
	}
}
