// Package gateway speaks PostgreSQL's wire protocol to clients.
package gateway

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/jackc/pgproto3/v2"
	"github.com/xdg-go/scram"

	"github.com/zarrowdb/zarrow/cluster/internal/rpc"
	"github.com/zarrowdb/zarrow/cluster/internal/session"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// Server takes client connections.
type Server struct {
	engine   *session.Engine
	listener net.Listener
	verifier *scram.Server // nil if there is no password
	stop     context.CancelCauseFunc
	group    sync.WaitGroup

	mu     sync.Mutex
	conns  map[uint32]*conn
	lastID uint32
}

// Listen starts serving. Off loopback it needs a password.
func Listen(address, password string, engine *session.Engine) (s *Server, err error) {
	s = &Server{engine: engine, conns: map[uint32]*conn{}}
	if _, _, err := net.SplitHostPort(address); err != nil {
		return nil, fmt.Errorf("--listen must be HOST:PORT: %w", err)
	}
	if password != "" {
		if s.verifier, err = newVerifier(password); err != nil {
			return nil, err
		}
	} else if !rpc.IsLoopback(address) {
		return nil, fmt.Errorf("--listen %s is not on loopback: give --password", address)
	}
	if s.listener, err = net.Listen("tcp", address); err != nil {
		return nil, fmt.Errorf("--listen: %w", err)
	}
	ctx, stop := context.WithCancelCause(context.Background())
	s.stop = stop
	s.group.Go(func() { s.accept(ctx) })
	return s, nil
}

// Address returns where the server listens.
func (s *Server) Address() string { return s.listener.Addr().String() }

// Close ends every connection and its query.
func (s *Server) Close() {
	s.stop(sqlerr.New(sqlerr.AdminShutdown, "terminating connection because the server is shutting down"))
	_ = s.listener.Close()
	s.group.Wait()
}

func (s *Server) accept(ctx context.Context) {
	for {
		socket, err := s.listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil: // most likely out of file descriptors, which passes
			slog.Warn("cannot accept a client", "cause", err)
			time.Sleep(100 * time.Millisecond)
		default:
			s.group.Go(func() { newConn(s, socket).serve(ctx) })
		}
	}
}

// register gives a connection the key with which its queries can be cancelled.
func (s *Server) register(c *conn) (unregister func()) {
	var secret [4]byte
	_, _ = rand.Read(secret[:]) // it never fails
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastID++
	c.key, s.conns[s.lastID] = pgproto3.BackendKeyData{ProcessID: s.lastID, SecretKey: binary.BigEndian.Uint32(secret[:])}, c
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.conns, c.key.ProcessID)
	}
}

func (s *Server) cancel(request *pgproto3.CancelRequest) {
	s.mu.Lock()
	c := s.conns[request.ProcessID]
	s.mu.Unlock()
	if c != nil && subtle.ConstantTimeEq(int32(c.key.SecretKey), int32(request.SecretKey)) == 1 {
		c.interrupt(sqlerr.From(context.Canceled))
	}
}
