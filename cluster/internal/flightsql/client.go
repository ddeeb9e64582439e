package flightsql

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"io"
	"strings"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/zarrowdb/zarrow/cluster/internal/session"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/storage"
)

// client is one connection. Its calls take turns, and all its fields below turn belong to the one whose turn it is.
type client struct {
	server  *Server
	address string
	token   string
	// terminated holds the reason, once an administrator has ended the session.
	terminated atomic.Pointer[error]
	current    atomic.Pointer[session.Session]
	turn       chan struct{}

	// session is nil until a login. credentials is the header with which that came.
	session     *session.Session
	credentials string
	isClosed    bool
	waited      time.Duration
	// bound holds the parameters of prepared statements, by their handles.
	bound map[string][]*plan.Expr
	// tickets holds the results that have been announced and not fetched, the oldest first.
	tickets []ticket
}

func newClient(server *Server, address string) *client {
	return &client{
		server: server, address: address, token: rand.Text(), turn: make(chan struct{}, 1),
		bound: map[string][]*plan.Expr{},
	}
}

func (c *client) close(ctx context.Context) {
	c.turn <- struct{}{}
	defer func() { <-c.turn }()
	c.closeSession(ctx)
}

func (c *client) closeSession(ctx context.Context) {
	if c.session != nil && !c.isClosed {
		c.session.Close(ctx)
	}
	c.isClosed = true
}

// serve runs one call in its turn, for a client that has logged in.
func (c *client) serve(ctx context.Context, call func() error) (err error) {
	const patience = 10 * time.Second
	select {
	case c.turn <- struct{}{}:
	case <-ctx.Done():
		return status.FromContextError(ctx.Err()).Err()
	case <-time.After(patience):
		return status.Error(
			codes.FailedPrecondition, "another statement is still running or being read on this connection",
		)
	}
	defer func() { <-c.turn }()
	defer func() { err = statusOf(err) }()
	defer sqlerr.Recover(&err)
	if cause := c.terminated.Load(); cause != nil {
		c.closeSession(ctx)
		return *cause
	}
	if err := c.authenticate(ctx); err != nil {
		return err
	}
	defer c.session.Rest()
	return call()
}

func (c *client) authenticate(ctx context.Context) error {
	header := strings.Join(metadata.ValueFromIncomingContext(ctx, "authorization"), ",")
	isSame := func(known string) bool { return subtle.ConstantTimeCompare([]byte(header), []byte(known)) == 1 }
	switch {
	case c.session != nil && !c.isClosed && (isSame(c.credentials) || isSame("Bearer "+c.token)):
		return nil
	case c.session != nil || c.isClosed || strings.HasPrefix(header, "Bearer"):
		return status.Error(
			codes.Unauthenticated, "these are not the credentials of this connection's session; connect again",
		)
	}
	role, given := storage.Administrator, ""
	if header != "" {
		encoded := strings.TrimRight(strings.TrimPrefix(header, "Basic "), "=") // Some clients pad it, and some do not.
		decoded, err := base64.RawStdEncoding.DecodeString(encoded)
		if err != nil {
			return status.Error(codes.Unauthenticated, "log in with a user name and a password")
		}
		role, given, _ = strings.Cut(string(decoded), ":")
	}
	err := c.logIn(ctx, role, given)
	c.credentials = header
	return err
}

func (c *client) logIn(ctx context.Context, role, given string) error {
	engine := c.server.engine
	_, err := engine.CheckPassword(ctx, role, c.address, given)
	if err != nil {
		return err
	}
	if engine.Sessions() >= c.server.config.MaxSessions {
		return sqlerr.New(sqlerr.TooManyConnections, "sorry, too many clients already")
	}
	settings := map[string]string{"application_name": "Flight SQL"}
	c.session, err = engine.NewSession(ctx, c, session.Login{User: role, Address: c.address, Settings: settings})
	c.current.Store(c.session)
	return err
}

// Terminate implements session.Client. The session closes with the client's next call, or with its connection.
func (c *client) Terminate(cause error) {
	c.terminated.Store(&cause)
	if s := c.current.Load(); s != nil {
		s.Interrupt(cause)
	}
}

// Waited implements session.Client.
func (c *client) Waited() time.Duration { return c.waited }

// Notice implements session.Client. The protocol has no place for one.
func (*client) Notice(*sqlerr.Error) {}

// CopyIn implements session.Client.
func (*client) CopyIn(context.Context, bool, int) io.Reader { return noCopy{} }

// CopyOut implements session.Client.
func (*client) CopyOut(bool, int) io.WriteCloser { return noCopy{} }

type noCopy struct{}

func (n noCopy) Read([]byte) (int, error)  { return 0, n.Close() }
func (n noCopy) Write([]byte) (int, error) { return 0, n.Close() }
func (noCopy) Close() error                { return sqlerr.Unsupported("COPY with STDIN or STDOUT over Flight SQL") }
