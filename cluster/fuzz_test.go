package cluster

import (
	"bytes"
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
)

func encoded(f *testing.F, messages ...pgproto3.FrontendMessage) (data []byte) {
	for _, m := range messages {
		var err error
		data, err = m.Encode(data)
		if err != nil {
			f.Fatal(err)
		}
	}
	return data
}

// FuzzMessages sends any bytes as a client. The server must end the connection when the client does, and meet no
// internal error.
func FuzzMessages(f *testing.F) {
	c, err := StartCoordinator(CoordinatorConfig{
		Listen:         "127.0.0.1:0",
		MaxConnections: 100,
		Warehouse:      f.TempDir(),
		Workers:        1,
		Settings:       []string{"statement_timeout=200"},
		Resources:      Resources{Cores: 1, Memory: 64 << 20, Scratch: f.TempDir()},
	})
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(c.Close)
	login := &pgproto3.StartupMessage{
		ProtocolVersion: pgproto3.ProtocolVersion30, Parameters: map[string]string{"user": "zarrow"},
	}
	f.Add(encoded(
		f,
		&pgproto3.SSLRequest{},
		login,
		&pgproto3.Query{String: "begin; declare c cursor for values (1), (2); savepoint s; fetch c"},
		&pgproto3.Execute{Portal: "c"},
		&pgproto3.Sync{},
	))
	f.Add(encoded(f, login, &pgproto3.Parse{
		Name: "s", Query: "select $1, $2, $3", ParameterOIDs: []uint32{1700, 1007, 26},
	}, &pgproto3.Describe{ObjectType: 'S', Name: "s"},
		&pgproto3.Bind{
			PreparedStatement:    "s",
			ParameterFormatCodes: []int16{1},
			Parameters:           [][]byte{make([]byte, 8), make([]byte, 12), make([]byte, 4)},
			ResultFormatCodes:    []int16{1},
		},
		&pgproto3.Execute{MaxRows: 1}, &pgproto3.Close{ObjectType: 'P'}, &pgproto3.Flush{}, &pgproto3.Sync{}))
	f.Add(encoded(
		f,
		login,
		&pgproto3.Query{String: "create temp table t (n int); copy t from stdin"},
		&pgproto3.CopyData{Data: []byte("1\n")},
		&pgproto3.CopyDone{},
	))
	f.Fuzz(func(t *testing.T, data []byte) {
		address, _ := net.ResolveTCPAddr("tcp", c.Listen)
		socket, err := net.DialTCP("tcp", nil, address)
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = socket.Close() }()
		_, _ = socket.SetLinger(0), socket.SetDeadline(time.Now().Add(20*time.Second))
		_, _ = socket.Write(data) // the server may hang up first
		_ = socket.CloseWrite()
		if reply, err := io.ReadAll(socket); errors.Is(err, os.ErrDeadlineExceeded) ||
			bytes.Contains(reply, []byte("\x00CXX000\x00")) {
			t.Errorf("%v: %q", err, reply)
		}
	})
}
