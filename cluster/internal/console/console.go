// Package console serves a process's HTTP routes.
package console

import (
	"fmt"
	"net"
	"net/http"
	"runtime"
	"sync"
	"time"
)

// Process is what the routes report on.
type Process struct {
	// Ready returns why the process should get no new work, or nil.
	Ready func() error
	// Reserved returns the bytes held against its memory budget.
	Reserved func() int64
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
	routes := http.NewServeMux()
	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	routes.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if err := p.Ready(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		_, _ = fmt.Fprintln(w, "ok")
	})
	routes.HandleFunc("GET /metrics", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4")
		_, _ = fmt.Fprintf(w, "# TYPE zarrow_reserved_bytes gauge\nzarrow_reserved_bytes %d\n# TYPE go_goroutines gauge\ngo_goroutines %d\n",
			p.Reserved(), runtime.NumGoroutine())
	})
	s := &Server{Address: listener.Addr().String(), server: &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second}}
	s.serving.Go(func() { _ = s.server.Serve(listener) }) // Serve ends only with Close
	return s, nil
}

// Close ends all requests.
func (s *Server) Close() {
	_ = s.server.Close()
	s.serving.Wait()
}
