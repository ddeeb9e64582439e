// Package flightsql speaks Arrow Flight SQL to clients. Each of their connections is one session.
package flightsql

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"strings"
	"sync"

	"github.com/apache/arrow/go/v17/arrow/flight"
	protocol "github.com/apache/arrow/go/v17/arrow/flight/flightsql"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/stats"
	"google.golang.org/grpc/status"

	"github.com/zarrowdb/zarrow/cluster/internal/rpc"
	"github.com/zarrowdb/zarrow/cluster/internal/session"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// Config describes a server.
type Config struct {
	Address     string
	MaxSessions int
	TLS         *tls.Config
}

// Server takes clients until Close.
type Server struct {
	Address string
	grpc    *grpc.Server
	// running counts the listener and the connections.
	running sync.WaitGroup
	config  Config
	engine  *session.Engine
}

// Listen starts serving. Off loopback it needs a password and TLS, since the protocol sends passwords as they are.
func Listen(config Config, engine *session.Engine) (*Server, error) {
	const largestMessage = 64 << 20
	if !rpc.IsLoopback(config.Address) && (engine.Verifier == "" || config.TLS == nil) {
		return nil, fmt.Errorf("%s is not on loopback: give --password, --tls-cert and --tls-key", config.Address)
	}
	listener, err := net.Listen("tcp", config.Address)
	if err != nil {
		return nil, err
	}
	s := &Server{Address: listener.Addr().String(), config: config, engine: engine}
	options := []grpc.ServerOption{
		grpc.StatsHandler(connections{s}), grpc.MaxRecvMsgSize(largestMessage), grpc.WaitForHandlers(true),
		grpc.UnaryInterceptor(guardCall), grpc.StreamInterceptor(guardStream),
	}
	if config.TLS != nil {
		options = append(options, grpc.Creds(credentials.NewTLS(config.TLS)))
	}
	s.grpc = grpc.NewServer(options...)
	flight.RegisterFlightServiceServer(s.grpc, service{protocol.NewFlightServer(newCommands())})
	s.running.Go(func() { _ = s.grpc.Serve(listener) }) // Serve ends only with Close.
	return s, nil
}

// Drain takes no more calls, and waits until those under way have ended, or ctx has.
func (s *Server) Drain(ctx context.Context) error {
	drained := make(chan struct{})
	s.running.Go(func() {
		defer close(drained)
		s.grpc.GracefulStop() // Close cuts it short.
	})
	select {
	case <-drained:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Close ends every connection and its statement.
func (s *Server) Close() {
	s.grpc.Stop()
	s.running.Wait()
}

// connections gives each gRPC connection a client, and ends that with it.
type connections struct{ server *Server }

type clientKey struct{}

func clientOf(ctx context.Context) *client {
	c, _ := ctx.Value(clientKey{}).(*client)
	return c
}

func (h connections) TagConn(ctx context.Context, info *stats.ConnTagInfo) context.Context {
	h.server.running.Add(1)
	return context.WithValue(ctx, clientKey{}, newClient(h.server, info.RemoteAddr.String()))
}

func (h connections) HandleConn(ctx context.Context, event stats.ConnStats) {
	if _, hasEnded := event.(*stats.ConnEnd); hasEnded {
		defer h.server.running.Done()
		clientOf(ctx).close(context.WithoutCancel(ctx))
	}
}

func (connections) TagRPC(ctx context.Context, _ *stats.RPCTagInfo) context.Context { return ctx }
func (connections) HandleRPC(context.Context, stats.RPCStats)                       {}

func guardCall(
	ctx context.Context, request any, _ *grpc.UnaryServerInfo, call grpc.UnaryHandler,
) (reply any, err error) {
	err = clientOf(ctx).serve(ctx, func() error {
		reply, err = call(ctx, request)
		return err
	})
	return reply, err
}

func guardStream(server any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, call grpc.StreamHandler) error {
	return clientOf(stream.Context()).serve(stream.Context(), func() error { return call(server, stream) })
}

// statusOf gives an error the gRPC code that is nearest to its SQLSTATE, which stays in the message.
func statusOf(err error) error {
	if _, isStatus := status.FromError(err); isStatus {
		return err
	}
	failure := sqlerr.From(err)
	byClass := map[sqlerr.Code]codes.Code{
		"0A": codes.Unimplemented, "28": codes.Unauthenticated, "40": codes.Aborted, "53": codes.ResourceExhausted,
		"57": codes.Canceled, "58": codes.Internal, "XX": codes.Internal,
	}
	code := cmp.Or(byClass[failure.Code[:2]], codes.InvalidArgument)
	if failure.Code == sqlerr.InsufficientPrivilege {
		code = codes.PermissionDenied
	}
	return status.Error(
		code, strings.TrimSpace(fmt.Sprintf("%s (SQLSTATE %s) %s", failure.Message, failure.Code, failure.Hint)),
	)
}

// service takes the two calls that the library leaves to a server, or serves through a channel.
type service struct{ flight.FlightServer }

// Handshake answers a login, which the client's guard has checked, with a token for the connection's later calls.
func (service) Handshake(stream flight.FlightService_HandshakeServer) error {
	token := metadata.Pairs("authorization", "Bearer "+clientOf(stream.Context()).token)
	stream.SetTrailer(token) // Clients differ in where they look.
	return stream.SendHeader(token)
}

func (s service) DoGet(ticket *flight.Ticket, stream flight.FlightService_DoGetServer) error {
	if !bytes.HasPrefix(ticket.Ticket, []byte(ticketPrefix)) {
		return s.FlightServer.DoGet(ticket, stream)
	}
	return clientOf(stream.Context()).redeem(string(ticket.Ticket), stream)
}
