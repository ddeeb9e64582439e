// Package rpc connects the processes of a cluster: it secures and versions their gRPC calls,
// and watches their long-lived streams for silence.
package rpc

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"strconv"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/experimental"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

// version is raised by any change to the messages, the encoding of plans, the hash of rows or the meaning of a
// function. It is a variable so that the linker can set it, as a test of rolling upgrades does.
var version = "14"

// Version returns the protocol's version. Only processes that have the same version work together.
func Version() string { return version }

// versionKey is the metadata key under which every call states its version.
const versionKey = "zarrow-protocol"

const (
	// Plans, map statuses and single rows can all be far larger than gRPC's default of 4MB.
	maxMessage = math.MaxInt32
	// window holds two chunks. With more, frames would leave the processor's cache before their reader came to them.
	window = 2 << 20
	// A connection may keep its buffer for reading, but borrows the one for writing.
	readBuffer, writeBuffer = 256 << 10, 512 << 10
)

// Network is one process's way to the others. It is safe for concurrent use.
type Network struct {
	tls   *tls.Config // nil if only loopback may be used
	mu    sync.Mutex
	conns map[string]*grpc.ClientConn
}

// NewNetwork loads the credentials.
func NewNetwork(security Security) (*Network, error) {
	config, err := security.tlsConfig()
	return &Network{tls: config, conns: map[string]*grpc.ClientConn{}}, err
}

// IsLoopback reports whether an address, as HOST:PORT, is this machine's alone.
func IsLoopback(address string) bool {
	host, _, _ := net.SplitHostPort(address)
	return host == "localhost" || net.ParseIP(host).IsLoopback()
}

// Check refuses an address that is malformed, or that would carry cluster traffic off this machine unprotected.
func (n *Network) Check(address string) error {
	if _, _, err := net.SplitHostPort(address); err != nil {
		return fmt.Errorf("cluster address must be HOST:PORT: %w", err)
	}
	if n.tls == nil && !IsLoopback(address) {
		return fmt.Errorf(
			"cluster address %s is not on loopback: give --rpc-secret, or --rpc-cert, --rpc-key and --rpc-ca", address,
		)
	}
	return nil
}

func (n *Network) credentials() credentials.TransportCredentials {
	if n.tls == nil {
		return insecure.NewCredentials()
	}
	return credentials.NewTLS(n.tls)
}

// Server is a gRPC server that is bound, but takes no calls until Start.
type Server struct {
	*grpc.Server
	// Address is how others reach it.
	Address  string
	listener net.Listener
	serving  sync.WaitGroup
}

// Listen binds an address. If its host means every interface, others are told this machine's name.
func (n *Network) Listen(address string) (*Server, error) {
	if err := n.Check(address); err != nil {
		return nil, err
	}
	host, _, _ := net.SplitHostPort(address)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		var err error
		host, err = os.Hostname()
		if err != nil {
			return nil, err
		}
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--rpc: %w", err)
	}
	bound, _ := listener.Addr().(*net.TCPAddr)
	server := grpc.NewServer(
		grpc.Creds(n.credentials()), grpc.StreamInterceptor(requireVersion), grpc.WaitForHandlers(true),
		grpc.MaxRecvMsgSize(maxMessage), grpc.WriteBufferSize(writeBuffer), grpc.ConnectionTimeout(Silence),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: Silence, Timeout: Silence}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: Silence}),
	)
	return &Server{Server: server, Address: net.JoinHostPort(host, strconv.Itoa(bound.Port)), listener: listener}, nil
}

// Start takes calls for the services registered so far.
func (s *Server) Start() { s.serving.Go(func() { _ = s.Serve(s.listener) }) } // Serve ends only with Close

// Close ends all calls, and waits for their handlers.
func (s *Server) Close() {
	s.Stop()
	_ = s.listener.Close() // in case it never started
	s.serving.Wait()
}

func requireVersion(server any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
	if theirs := append(metadata.ValueFromIncomingContext(stream.Context(), versionKey), "none")[0]; theirs != version {
		return status.Errorf(codes.FailedPrecondition,
			"cluster protocol versions differ: the caller has %s and the server %s; a worker serves only "+
				"coordinators of its own",
			theirs,
			version)
	}
	return handle(server, stream)
}

func stateVersion(
	ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, open grpc.Streamer,
	options ...grpc.CallOption,
) (grpc.ClientStream, error) {
	return open(metadata.AppendToOutgoingContext(ctx, versionKey, version), desc, conn, method, options...)
}

// Dial returns the shared connection to an address.
func (n *Network) Dial(address string) (grpc.ClientConnInterface, error) {
	if err := n.Check(address); err != nil {
		return nil, err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if conn := n.conns[address]; conn != nil {
		if conn.GetState() != connectivity.TransientFailure {
			return conn, nil
		}
		_ = conn.Close() // it would refuse calls until its next retry, though a new process may be there now
	}
	if n.conns == nil {
		return nil, errors.New("the process is shutting down")
	}
	const connectTimeout, pingAfter = 2 * time.Second, 10 * time.Second
	conn, err := grpc.NewClient("passthrough:///"+address,
		grpc.WithTransportCredentials(n.credentials()), grpc.WithStreamInterceptor(stateVersion), grpc.WithNoProxy(),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxMessage)),
		grpc.WithReadBufferSize(readBuffer),
		experimental.WithBufferPool(new(frames)),
		grpc.WithStaticStreamWindowSize(window), grpc.WithStaticConnWindowSize(4*window),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: backoff.DefaultConfig, MinConnectTimeout: connectTimeout}),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: pingAfter, Timeout: Silence}),
	)
	if err != nil {
		return nil, err
	}
	n.conns[address] = conn
	return conn, nil
}

// Close ends all outgoing connections.
func (n *Network) Close() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, conn := range n.conns {
		_ = conn.Close()
	}
	n.conns = nil
}
