// Package console serves a process's HTTP routes: health, metrics, and on a coordinator the pages that show its
// queries.
package console

import (
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/zarrowdb/zarrow/cluster/internal/session"
	"github.com/zarrowdb/zarrow/cluster/internal/worker"
	"github.com/zarrowdb/zarrow/internal/object"
)

// Process is what the routes report on.
type Process struct {
	Cache *object.Cache
	// Ready returns why the process should get no new work, or nil.
	Ready   func() error
	Workers []*worker.Worker
	// Engine is nil on a worker. TLS may be nil.
	Engine *session.Engine
	TLS    *tls.Config
}

// Server serves the routes until Close.
type Server struct {
	Address string
	server  *http.Server
	serving sync.WaitGroup
}

// Listen starts serving.
func Listen(address string, p Process) (*Server, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--http: %w", err)
	}
	if p.TLS != nil {
		listener = tls.NewListener(listener, p.TLS)
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	routes.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if err := p.Ready(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		_, _ = fmt.Fprintln(w, "ok")
	})
	routes.Handle("GET /metrics", metrics(p))
	if p.Engine != nil {
		newSite(p.Engine).addRoutes(routes)
	}
	server := &http.Server{
		Handler:           http.NewCrossOriginProtection().Handler(routes),
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       time.Minute,
	}
	s := &Server{Address: listener.Addr().String(), server: server}
	s.serving.Go(func() { _ = s.server.Serve(listener) }) // Serve ends only with Close
	return s, nil
}

// Close ends all requests.
func (s *Server) Close() {
	_ = s.server.Close()
	s.serving.Wait()
}
