package gateway

import (
	"context"
	"net"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/zarrowdb/zarrow/cluster/internal/enginetest"
	"github.com/zarrowdb/zarrow/storage/storagetest"
)

func dial(t *testing.T, s *Server) (*pgconn.PgConn, error) {
	t.Helper()
	config, err := pgconn.ParseConfig("host=127.0.0.1 user=zarrow dbname=zarrow sslmode=disable")
	storagetest.Must(t, err)
	config.DialFunc = func(context.Context, string, string) (net.Conn, error) { return s.Connect() }
	return pgconn.ConnectConfig(t.Context(), config)
}

func TestRowsThatSeveralCoresEncodeArriveInOrder(t *testing.T) {
	s := NewServer(Config{MaxConnections: 1}, enginetest.New(t, enginetest.Config{}))
	defer s.Close()
	conn, err := dial(t, s)
	storagetest.Must(t, err)
	results, err := conn.Exec(
		t.Context(), "select i"+strings.Repeat(", repeat('x', i % 99)", 40)+" from generate_series(0, 9999) i",
	).ReadAll()
	storagetest.Must(t, err)
	for i, row := range results[0].Rows {
		if string(row[0]) != strconv.Itoa(i) || len(row[40]) != i%99 {
			t.Fatalf("row %d is %q", i, row)
		}
	}
	if len(results[0].Rows) != 10_000 {
		t.Errorf("there are %d rows", len(results[0].Rows))
	}
}

func TestADrainWaitsForATransactionAndTakesNoNewSession(t *testing.T) {
	s := NewServer(Config{MaxConnections: 9}, enginetest.New(t, enginetest.Config{}))
	defer s.Close()
	conn, err := dial(t, s)
	storagetest.Must(t, err)
	storagetest.Must(t, conn.Exec(t.Context(), "begin").Close())
	short, stop := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer stop()
	if s.Drain(short) == nil {
		t.Error("the drain did not wait")
	}
	if _, err := dial(t, s); err == nil || !strings.Contains(err.Error(), "57P03") {
		t.Errorf("a new session got %v", err)
	}
	storagetest.Must(t, conn.Exec(t.Context(), "commit").Close())
	storagetest.Must(t, s.Drain(t.Context()))
}
