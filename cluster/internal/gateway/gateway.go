// Package gateway speaks PostgreSQL's wire protocol to clients.
package gateway

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgproto3/v2"

	"github.com/zarrowdb/zarrow/cluster/internal/rpc"
	"github.com/zarrowdb/zarrow/cluster/internal/session"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// Config describes a server.
type Config struct {
	Address        string
	MaxConnections int
	// With TLS, only a client on loopback may do without it.
	TLS *tls.Config
}

// Server takes client connections.
type Server struct {
	config     Config
	engine     *session.Engine
	listener   net.Listener
	ctx        context.Context //nolint:containedctx // the lifetime of the connections
	stop       context.CancelCauseFunc
	group      sync.WaitGroup
	isDraining atomic.Bool

	mu    sync.Mutex
	conns map[uint32]*conn // those that have logged in, by their sessions' numbers
	// superusers counts those of conns that are.
	superusers int
	// arriving holds the sockets that have not logged in, the oldest first.
	arriving []arrival
}

// NewServer returns one that has only the clients that Connect makes.
func NewServer(config Config, engine *session.Engine) *Server {
	s := &Server{config: config, engine: engine, conns: map[uint32]*conn{}}
	s.ctx, s.stop = context.WithCancelCause(context.Background())
	return s
}

// Listen starts serving. Off loopback it needs a password.
func Listen(config Config, engine *session.Engine) (*Server, error) {
	if _, _, err := net.SplitHostPort(config.Address); err != nil {
		return nil, fmt.Errorf("--listen must be HOST:PORT: %w", err)
	}
	if engine.Verifier == "" && !rpc.IsLoopback(config.Address) {
		return nil, fmt.Errorf("--listen %s is not on loopback: give --password", config.Address)
	}
	listener, err := net.Listen("tcp", config.Address)
	if err != nil {
		return nil, fmt.Errorf("--listen: %w", err)
	}
	s := NewServer(config, engine)
	s.listener = listener
	s.group.Go(s.accept)
	return s, nil
}

// Connect returns a client's end of a connection within this process.
func (s *Server) Connect() (net.Conn, error) {
	if s.ctx.Err() != nil {
		return nil, context.Cause(s.ctx)
	}
	client, own := net.Pipe()
	s.serve(own)
	return client, nil
}

func (s *Server) serve(socket net.Conn) {
	c := newConn(s, socket)
	s.arrive(c)
	s.group.Go(func() { c.serve(s.ctx) })
}

// Address returns where the server listens.
func (s *Server) Address() string { return s.listener.Addr().String() }

// Close ends every connection and its query.
func (s *Server) Close() {
	s.stop(errShutdown)
	if s.listener != nil {
		_ = s.listener.Close()
	}
	s.group.Wait()
}

type arrival struct {
	conn   *conn
	socket net.Conn
}

const (
	// spareSockets leaves room, when all sessions are taken, to cancel statements and to be told why a login fails.
	spareSockets = 256
	// superuserSessions is how many superusers can log in however many sessions the other roles have.
	superuserSessions = 3
)

// arrive notes a new socket. If there are too many, the one that has waited longest to log in makes way for it,
// so that idle sockets shut nobody out.
func (s *Server) arrive(c *conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.arriving) > 0 && len(s.arriving)+len(s.conns) >= s.config.MaxConnections+spareSockets {
		_ = s.arriving[0].socket.Close()
		s.arriving = slices.Delete(s.arriving, 0, 1)
	}
	s.arriving = append(s.arriving, arrival{c, c.socket})
}

// arrived needs the lock.
func (s *Server) arrived(c *conn) {
	s.arriving = slices.DeleteFunc(s.arriving, func(a arrival) bool { return a.conn == c })
}

func (s *Server) accept() {
	for {
		socket, err := s.listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil: // most likely out of file descriptors, which passes
			slog.Warn("cannot accept a client", "cause", err)
			time.Sleep(100 * time.Millisecond)
		default:
			s.serve(socket)
		}
	}
}

// enter counts a connection that has logged in, and returns the key with which its statements can be cancelled.
func (s *Server) enter(c *conn) (*pgproto3.BackendKeyData, error) {
	var secret [4]byte
	_, _ = rand.Read(secret[:]) // it never fails
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.isDraining.Load() {
		return nil, sqlerr.New(sqlerr.CannotConnectNow, "the database system is shutting down")
	}
	c.isSuperuser = c.session.IsSuperuser()
	hasOwnRoom := c.isSuperuser && s.superusers < min(superuserSessions, s.config.MaxConnections)
	if len(s.conns) >= s.config.MaxConnections && !hasOwnRoom {
		return nil, sqlerr.New(sqlerr.TooManyConnections, "sorry, too many clients already").WithHint(
			"The limit is %d; --max-connections sets it.", s.config.MaxConnections,
		)
	}
	s.arrived(c)
	s.superusers += vector.Bit(c.isSuperuser)
	c.secret, s.conns[uint32(c.session.PID())] = binary.BigEndian.Uint32(secret[:]), c
	return &pgproto3.BackendKeyData{ProcessID: uint32(c.session.PID()), SecretKey: c.secret}, nil
}

func (s *Server) leave(c *conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.arrived(c)
	if c.session != nil && s.conns[uint32(c.session.PID())] == c {
		delete(s.conns, uint32(c.session.PID()))
		s.superusers -= vector.Bit(c.isSuperuser)
	}
}

func (s *Server) cancel(request *pgproto3.CancelRequest) {
	s.mu.Lock()
	c := s.conns[request.ProcessID]
	s.mu.Unlock()
	if c != nil && subtle.ConstantTimeEq(int32(c.secret), int32(request.SecretKey)) == 1 {
		c.session.Interrupt(sqlerr.From(context.Canceled))
	}
}
