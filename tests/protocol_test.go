package tests

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"os/exec"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/zarrowdb/zarrow/tests/internal/rig"
)

// endless runs until it is stopped, and holds memory and blocks meanwhile.
const endless = "select i % 100000, count(*) from generate_series(1, 20000000000) i group by 1"

func TestParametersInEveryQueryMode(t *testing.T) {
	conn := connect(t, serve(t).DSN())
	const sql = `select s.id, p.name, p.born, p.active, amount, weight, sold, sold - born, p.team from sales s join ` +
		`people p on p.id = person
		where amount > $1 and name like $2 and sold < $3 and active = $4 and s.id in ($5, 99) limit $6`
	for _, mode := range []pgx.QueryExecMode{
		pgx.QueryExecModeCacheStatement, pgx.QueryExecModeCacheDescribe, pgx.QueryExecModeDescribeExec,
		pgx.QueryExecModeExec, pgx.QueryExecModeSimpleProtocol,
	} {
		var (
			id, team   int
			name       string
			born, sold time.Time
			active     bool
			amount     pgtype.Numeric
			weight     float64
			age        pgtype.Interval
		)
		row := conn.QueryRow(
			t.Context(), sql, mode, 10.499, "I%", time.Date(2024, 1, 2, 0, 0, 0, 0, time.UTC), true, 1, 5,
		)
		must(t, row.Scan(&id, &name, &born, &active, &amount, &weight, &sold, &age, &team))
		got := fmt.Sprint(
			id, " ", name, " ", born.Format(time.DateOnly), " ", active, amount.Int, amount.Exp, weight, " ",
			sold.Format(time.DateTime), " ", age.Days, team,
		)
		if want := "1 Ines 1990-01-31 true 1050 -2 0.5 2024-01-01 08:00:00 12388 10"; got != want {
			t.Errorf("%v: got %s, want %s", mode, got, want)
		}
	}
}

func TestEveryTypeInBinaryIsAsInPostgres(t *testing.T) {
	conn, oracle := connect(t, serve(t).DSN()).PgConn(), postgres(t).PgConn()
	binary := []int16{pgtype.BinaryFormatCode}
	for name, text := range map[string]string{
		"bool":          "t",
		"int2":          "-3",
		"int4":          "70000",
		"int8":          "-9000000000",
		"float4":        "0.1",
		"float8":        "-Infinity",
		"numeric(30,3)": "-12345678901234567890.05",
		"text":          "é",
		"varchar(4)":    "ab",
		"char(4)":       "ab",
		"bytea":         `\x00ff`,
		"date":          "1999-12-31",
		"time":          "23:59:59.5",
		"timestamp":     "1969-07-20 20:17:40.25",
		"timestamptz":   "2024-06-01 12:00+02",
		"interval":      "1 mon -2 days 00:00:03.5",
		"uuid":          "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
		"json":          `{"b": 1,  "a": 2}`,
		"jsonb":         `{"b": 1, "a": [2]}`,
		"oid":           "4000000000",
		"regclass":      "pg_class",
		"regtype[]":     "{text,date}", "int2vector": "1 2", "name": "n", "int4[]": "{1,NULL}", "text[]": `{"a b"}`,
		"date[]":     "{}",
		"date array": "{infinity,-infinity}", "timestamp[]": "{infinity,-infinity}", "timestamptz(0)": "-infinity",
	} {
		sql := "select $1::" + name
		want := oracle.ExecParams(t.Context(), sql, [][]byte{[]byte(text)}, nil, nil, binary).Read()
		must(t, want.Err)
		for format, param := range [][]byte{
			pgtype.TextFormatCode: []byte(text), pgtype.BinaryFormatCode: want.Rows[0][0],
		} {
			got := conn.ExecParams(
				t.Context(),
				sql,
				[][]byte{param},
				[]uint32{want.FieldDescriptions[0].DataTypeOID},
				[]int16{int16(format)},
				binary,
			).Read()
			if got.Err != nil || !reflect.DeepEqual(got.Rows, want.Rows) ||
				got.FieldDescriptions[0] != want.FieldDescriptions[0] {
				t.Errorf("%s from format %d: got %v, want %v", name, format, got, want)
			}
		}
	}
}

func TestFlushNoticesAndParameterStatus(t *testing.T) {
	p := serve(t)
	c := dialRaw(t, p)
	c.exchange(t, startup(3<<16))
	c.Send(&pgproto3.Parse{Query: "select 1"})
	c.Send(&pgproto3.Flush{})
	must(t, c.Flush())
	if m, err := c.Receive(); !reflect.DeepEqual(m, &pgproto3.ParseComplete{}) {
		t.Errorf("before Sync: got %v, %v", m, err)
	}
	got := c.exchange(t, &pgproto3.Query{String: "drop table if exists absent"})
	if got != "NoticeResponse CommandComplete" {
		t.Errorf("got %s", got)
	}
	conn := connect(t, p.DSN())
	ask(t, conn, "set time zone 'Asia/Tokyo'")
	if conn.PgConn().ParameterStatus("TimeZone") != "Asia/Tokyo" {
		t.Error("the new time zone is not reported")
	}
}

func TestDescribeInfersTypesWithoutRunning(t *testing.T) {
	conn := connect(t, serve(t).DSN())
	described, err := conn.Prepare(
		t.Context(), "s", "select 1 / (id - id), $4 from people where id = $1 and born > $2 and name = $3",
	)
	must(t, err)
	got, want := fmt.Sprint(described.ParamOIDs, described.Fields[0].DataTypeOID), "[23 1082 25 25] 23"
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	expect(t, conn, "select count(*) from zarrow.queries", "0")
}

func TestParameterTypesAndBinaryCursorsAreAsInPostgres(t *testing.T) {
	answers := func(conn *pgconn.PgConn) string {
		described, err := conn.Prepare(
			t.Context(),
			"s",
			"select $1::oid, $2::name, $3::varchar(3), $4::regclass, $4, $5::oid[], $6::numeric(4,1)",
			nil,
		)
		must(t, err)
		params := bytes.Fields([]byte("7 n v pg_class {1} 2.5"))
		executed := conn.ExecPrepared(t.Context(), "s", params, nil, nil).Read()
		must(t, executed.Err)
		fetched, err := conn.Exec(
			t.Context(), "begin; declare c binary cursor for select 7, 'date'::regtype; fetch c",
		).ReadAll()
		must(t, err)
		return fmt.Sprint(described.ParamOIDs, executed.Rows, fetched[2].FieldDescriptions, fetched[2].Rows)
	}
	if got, want := answers(connect(t, serve(t).DSN()).PgConn()), answers(postgres(t).PgConn()); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestBatchStopsAtItsFirstError(t *testing.T) {
	conn := connect(t, serve(t).DSN())
	batch := new(pgx.Batch)
	batch.Queue("set shuffle_partitions = 9")
	batch.Queue("select 1 / $1::int", 0)
	batch.Queue("select count(*) from people")
	expectCode(t, conn.SendBatch(t.Context(), batch).Close(), "22012")
	expect(t, conn, "show shuffle_partitions", "0")
	expect(t, conn, "select count(*) from zarrow.queries where sql like '%people'", "0")
}

func TestSettingsAndTransactions(t *testing.T) {
	conn := connect(t, serve(t, "--set", "shuffle_partitions=5").DSN()+"&options=-c%20max_bytes_in_flight%3D2048kB")
	for _, step := range [][2]string{
		{"show max_bytes_in_flight", "2MB"},
		{"set shuffle_manager = 'SoRt'; show shuffle_manager", "sort"},
		{"set shuffle_partitions to 8; reset shuffle_partitions; show shuffle_partitions", "5"},
		{
			"begin; set stage_reuse = false; set local shuffle_partitions = 2; select " +
				"current_setting('shuffle_partitions')",
			"2",
		},
		{"commit; select current_setting('stage_reuse'), current_setting('shuffle_partitions')", "off | 5"},
		{"begin; set shuffle_manager = hash; rollback; show shuffle_manager", "sort"},
		{"reset all; show shuffle_manager", "hash"},
	} {
		expect(t, conn, step[0], step[1])
	}
	expectError(t, conn, "begin; select nope", "42703")
	expectError(t, conn, "select 1", "25P02")
	if status := conn.PgConn().TxStatus(); status != 'E' {
		t.Errorf("transaction status %c", status)
	}
	expect(t, conn, "rollback; select 1", "1")
}

func TestStoppingAQueryFreesEveryWorker(t *testing.T) {
	scratch := t.TempDir()
	watcher, all := cluster(t, 2, "--scratch", scratch, "--memory", "24MB")
	for name, stop := range map[string]func(*pgx.Conn) error{
		"cancel": func(c *pgx.Conn) error { return c.PgConn().CancelRequest(t.Context()) },
		"by SQL": func(*pgx.Conn) error {
			expect(t, watcher,
				"select pg_cancel_backend(pid) from pg_stat_activity where state = 'active' "+
					"and pid <> pg_backend_pid()",
				"t",
			)
			return nil
		},
		"hang up": func(c *pgx.Conn) error { return c.PgConn().Conn().Close() },
	} {
		conn, ended := connect(t, all[0].DSN()), make(chan error)
		go func() {
			_, err := query(t.Context(), conn, endless)
			ended <- err
		}()
		must(t, rig.Await(func() error {
			if filesIn(scratch) == nil {
				return fmt.Errorf("%s: no block has reached the disk", name)
			}
			return nil
		}))
		must(t, stop(conn))
		if err := <-ended; name != "hang up" {
			expectCode(t, err, "57014")
			expect(t, conn, "select 1", "1")
		}
		awaitIdle(t, scratch, all...)
	}
	expectError(t, watcher, "set statement_timeout = 100; "+endless, "57014", "timeout")
	expect(t, watcher, "select count(*) from zarrow.queries where state = 'cancelled'", "4")
	awaitIdle(t, scratch, all...)
}

func TestSlowClientHoldsBackItsQuery(t *testing.T) {
	p := serve(t, "--cores", "2")
	ctx, hangUp := context.WithCancel(t.Context())
	rows, err := connect(t, p.DSN()).Query(ctx, "select * from generate_series(1, 2000000000)")
	must(t, err)
	defer rows.Close()
	defer hangUp()
	rows.Next()
	watcher := connect(t, p.DSN())
	const ahead = "select output_rows / 1048576 from zarrow.stages where query_id = 1"
	awaitAnswer(t, watcher, ahead, "5") // the part being sent, and two for each slot
	ask(t, watcher, "select count(*) from generate_series(1, 30000000)")
	expect(t, watcher, ahead, "5")
}

// rawClient speaks the protocol message by message.
type rawClient struct {
	*pgproto3.Frontend
	socket net.Conn
}

func dialRaw(t *testing.T, p *rig.Process) rawClient {
	t.Helper()
	socket, err := net.Dial("tcp", p.Ready["listen"])
	must(t, err)
	t.Cleanup(func() { _ = socket.Close() })
	return rawClient{pgproto3.NewFrontend(socket, socket), socket}
}

// exchange sends messages, and names the replies up to ReadyForQuery or the end of the connection.
func (c rawClient) exchange(t *testing.T, messages ...pgproto3.FrontendMessage) string {
	t.Helper()
	for _, m := range messages {
		c.Send(m)
	}
	must(t, c.Flush())
	var replies []string
	for {
		switch m, _ := c.Receive(); m := m.(type) {
		case nil, *pgproto3.ReadyForQuery:
			return strings.Join(replies, " ")
		case *pgproto3.ParameterStatus:
		case *pgproto3.DataRow:
			replies = append(replies, string(m.Values[0]))
		case *pgproto3.ErrorResponse:
			replies = append(replies, m.Severity+":"+m.Code)
		default:
			replies = append(replies, strings.TrimPrefix(fmt.Sprintf("%T", m), "*pgproto3."))
		}
	}
}

func startup(version uint32) *pgproto3.StartupMessage {
	return &pgproto3.StartupMessage{ProtocolVersion: version, Parameters: map[string]string{"user": "zarrow"}}
}

func TestExtendedProtocolMessages(t *testing.T) {
	c := dialRaw(t, serve(t))
	for _, step := range []struct {
		messages []pgproto3.FrontendMessage
		want     string
	}{
		{[]pgproto3.FrontendMessage{startup(3<<16 | 2)}, "NegotiateProtocolVersion AuthenticationOk BackendKeyData"},
		{[]pgproto3.FrontendMessage{
			&pgproto3.Parse{Query: "select id from people"},
			&pgproto3.Bind{},
			&pgproto3.Execute{MaxRows: 3},
			&pgproto3.Execute{MaxRows: 3},
			&pgproto3.Sync{},
		}, "ParseComplete BindComplete 1 2 3 PortalSuspended 4 5 CommandComplete"},
		{
			[]pgproto3.FrontendMessage{
				&pgproto3.Parse{Query: "selec"}, &pgproto3.Bind{}, &pgproto3.Execute{}, &pgproto3.Sync{},
			},
			"ERROR:42601",
		},
		{[]pgproto3.FrontendMessage{&pgproto3.Execute{Portal: "gone"}, &pgproto3.Sync{}}, "ERROR:34000"},
		{[]pgproto3.FrontendMessage{&pgproto3.Query{String: " ; "}}, "EmptyQueryResponse"},
	} {
		if got := c.exchange(t, step.messages...); got != step.want {
			t.Errorf("got %s, want %s", got, step.want)
		}
	}
}

func TestBadMessageEndsOnlyItsConnection(t *testing.T) {
	p := serve(t)
	for message, want := range map[string]string{
		"Q" + string(binary.BigEndian.AppendUint32(nil, 1<<31-1)): "FATAL:54000",
		"B\x00\x00\x00\x05x": "FATAL:08P01",
		"?\x00\x00\x00\x04":  "FATAL:08P01",
	} {
		c := dialRaw(t, p)
		c.exchange(t, startup(3<<16))
		_, err := io.WriteString(c.socket, message)
		must(t, err)
		if got := c.exchange(t); got != want {
			t.Errorf("%q: got %s, want %s", message, got, want)
		}
	}
	expect(t, connect(t, p.DSN()), "select 1", "1")
}

func TestPassword(t *testing.T) {
	dsn := serve(t, "--password", "open sesame").DSN()
	_, err := pgx.Connect(t.Context(), dsn+"&password=wrong")
	expectCode(t, err, "28P01")
	expect(t, connect(t, dsn+"&password=open%20sesame"), "select current_user", "zarrow")
}

func TestEveryListingOfPsql(t *testing.T) {
	const listings = "d da dA dAc dAf dAp db dc dC dconfig dd dD ddp dE des det deu dew df dF dFd dFp dFt dg di dl " +
		"dL dm dn do dO dp dP drds dRp dRs ds dt dT du dv dx dX dy l"
	psql := exec.Command(needProgram(t, "psql"), "-X", serve(t).DSN())
	psql.Stdin = strings.NewReader(`\` + strings.ReplaceAll(listings, " ", "+\n\\") + "+\n")
	var complaints strings.Builder
	psql.Stderr = &complaints
	if psql.Run() != nil || strings.Contains(complaints.String(), "ERROR") {
		t.Error(complaints.String())
	}
}

func TestPsql(t *testing.T) {
	needProgram(t, "psql")
	_, all := cluster(t, 2)
	psql := exec.Command("psql", "-X", "-At", all[0].DSN())
	psql.Stdin = strings.NewReader("set broadcast_threshold = 0;\n" +
		"select name, sum(amount) from people p join sales on person = p.id group by 1 order by 2;\n" +
		"select 'é', nope from people;\n")
	out, err := psql.CombinedOutput()
	must(t, err)
	want := "SET\nSøren|7.25\nInes|110.49\n" +
		"ERROR:  column \"nope\" does not exist\nLINE 1: select 'é', nope from people;\n                    " +
		"^\nHINT:  Did you mean \"name\"?\n"
	if string(out) != want {
		t.Errorf("got\n%s\nwant\n%s", out, want)
	}
}
