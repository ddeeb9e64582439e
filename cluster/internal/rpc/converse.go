package rpc

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"google.golang.org/grpc/status"
)

// Each end of a stream sends something every heartbeat, and takes the other for dead or frozen after Silence.
const (
	heartbeat = time.Second
	Silence   = 5 * time.Second
)

var errSilent = fmt.Errorf("no heartbeat for %s", Silence)

// Outbox queues messages without ever making the sender wait. It is safe for concurrent use.
type Outbox[T any] struct {
	mu     sync.Mutex
	queue  []func() *T
	posted chan struct{}
}

// NewOutbox returns an outbox that holds the given messages.
func NewOutbox[T any](first ...*T) *Outbox[T] {
	o := &Outbox[T]{posted: make(chan struct{}, 1)}
	for _, m := range first {
		o.Post(m)
	}
	return o
}

// Post queues a message.
func (o *Outbox[T]) Post(m *T) { o.PostLater(func() *T { return m }) }

// PostLater queues a message that is built when its turn comes, on the goroutine that sends.
func (o *Outbox[T]) PostLater(build func() *T) {
	o.mu.Lock()
	o.queue = append(o.queue, build)
	o.mu.Unlock()
	select {
	case o.posted <- struct{}{}:
	default:
	}
}

func (o *Outbox[T]) take() []func() *T {
	o.mu.Lock()
	defer o.mu.Unlock()
	queue := o.queue
	o.queue = nil
	return queue
}

// Stream is either end of a two-way gRPC stream.
type Stream[Out, In any] interface {
	Send(*Out) error
	Recv() (*In, error)
	Context() context.Context
}

// Converse sends what is posted and passes what arrives to handle, heartbeats too, until either end fails or falls
// silent.
//
// The caller must then end the stream, by cancelling it or by returning from its handler. Only that can
// interrupt the two goroutines that wait on it, so they outlive this call by a moment; handle is not called again.
func Converse[Out, In any](stream Stream[Out, In], outbox *Outbox[Out], handle func(*In) error) error {
	ctx, stop := context.WithCancelCause(context.WithoutCancel(stream.Context()))
	defer stop(nil)
	inbox := make(chan *In)
	go send(ctx, stream, outbox)
	go func() { stop(receive(ctx, stream, inbox)) }()
	watchdog := time.NewTimer(Silence)
	defer watchdog.Stop()
	for {
		select {
		case m := <-inbox:
			if err := handle(m); err != nil {
				return err
			}
			watchdog.Reset(Silence)
		case <-watchdog.C:
			return errSilent
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// send ends quietly when the stream fails, since receive learns the cause.
func send[Out, In any](ctx context.Context, stream Stream[Out, In], outbox *Outbox[Out]) {
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			outbox.Post(new(Out))
		case <-outbox.posted:
			for _, build := range outbox.take() {
				if ctx.Err() != nil || stream.Send(build()) != nil {
					return
				}
			}
		}
	}
}

func receive[Out, In any](ctx context.Context, stream Stream[Out, In], inbox chan<- *In) error {
	for {
		m, err := stream.Recv()
		if err != nil {
			return err
		}
		select {
		case inbox <- m:
		case <-ctx.Done():
			return nil
		}
	}
}

// Persist calls attempt until ctx ends, with a short pause after each failure. It logs a cause unless it has lately.
func Persist(ctx context.Context, what string, attempt func(context.Context) error) {
	const pause, repeatAfter = 100 * time.Millisecond, time.Minute
	logged, since := map[string]bool{}, time.Now()
	for ctx.Err() == nil {
		call, hangUp := context.WithCancel(ctx)
		cause := Plain(attempt(call))
		hangUp()
		if time.Since(since) > repeatAfter {
			logged, since = map[string]bool{}, time.Now()
		}
		if ctx.Err() == nil && cause != nil && !logged[cause.Error()] {
			slog.Warn(what+"; trying again", "cause", cause)
			logged[cause.Error()] = true
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

// Plain strips gRPC's wrapping from an error's message.
func Plain(err error) error {
	if failure, ok := status.FromError(err); ok && err != nil {
		return errors.New(failure.Message())
	}
	return err
}
