package tests

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

// converseIn returns what a server answers to a client that sends a word in its own character set.
func converseIn(t *testing.T, conn *pgconn.PgConn, encoding, word string) string {
	var log strings.Builder
	run := func(sql string, params [][]byte, oids []uint32, format int16) [][][]byte {
		r := conn.ExecParams(t.Context(), sql, params, oids, []int16{format}, []int16{format}).Read()
		for _, f := range r.FieldDescriptions {
			fmt.Fprintf(&log, "%q ", f.Name)
		}
		fmt.Fprintf(&log, "%q %s\n", r.Rows[:min(len(r.Rows), 4)], codeOf(r.Err))
		return r.Rows
	}
	run("set client_encoding = '"+encoding+"'", nil, nil, 0)
	run("select pg_client_encoding()", nil, nil, 0)
	for format := range int16(2) {
		rows := run(fmt.Sprintf(`select '%s'::text as "%[1]s", array['%[1]s', null], to_jsonb('%[1]s'::text),
			row(1, '%[1]s'::text), '\xe9'::bytea, length('%[1]s')`, word), nil, nil, format)
		run("select length($1), length($2[1]), length($3::text)", rows[0][:3],
			[]uint32{pgtype.TextOID, pgtype.TextArrayOID, pgtype.JSONBOID}, format)
		run("select chr(128512)", nil, nil, format)
	}
	run("select '"+word+"'::text as w from generate_series(1, 30000)", nil, nil, 0)
	run("create temporary table words as select '"+word+"'::text as w", nil, nil, 0)
	for _, options := range []string{"format text", "format csv", "format binary", "encoding 'utf8'"} {
		var data bytes.Buffer
		_, err := conn.CopyTo(t.Context(), &data, "copy words to stdout ("+options+")")
		must(t, err)
		fmt.Fprintf(&log, "%q\n", data.String())
		_, err = conn.CopyFrom(t.Context(), &data, "copy words from stdin ("+options+")")
		must(t, err)
	}
	run("reset client_encoding", nil, nil, 0)
	run("select w, count(*) from words group by w", nil, nil, 0)
	run("drop table words", nil, nil, 0)
	return log.String()
}

func codeOf(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code
	}
	return fmt.Sprint(err)
}

func TestClientEncodingsAreAsInPostgres(t *testing.T) {
	conn, oracle := connect(t, serve(t).DSN()).PgConn(), postgres(t).PgConn()
	for encoding, word := range map[string]string{"latin1": "Zo\xeb", "WIN1252": "\x80uro", "shift_jis": "\x95\\a"} {
		if got, want := converseIn(t, conn, encoding, word), converseIn(t, oracle, encoding, word); got != want {
			t.Errorf("%s gives\n%s\nwant\n%s", encoding, got, want)
		}
	}
}
