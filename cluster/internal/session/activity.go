package session

import (
	"context"
	"strings"
	"time"

	"github.com/zarrowdb/zarrow/cluster/internal/driver"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// This file holds what other goroutines may see of a session, and do to it.

// PID returns the number by which other sessions know this one.
func (s *Session) PID() int32 { return s.activity.PID }

// Interruptible returns the context for one statement, which its timeout and Interrupt end.
func (s *Session) Interruptible(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	s.setCancel(cancel)
	var timer *time.Timer
	if timeout := s.timeout(); timeout > 0 {
		timer = time.AfterFunc(timeout, func() { cancel(driver.ErrTimeout) })
	}
	return ctx, func() {
		if timer != nil {
			timer.Stop()
		}
		s.setCancel(nil)
		cancel(nil)
	}
}

func (s *Session) setCancel(cancel context.CancelCauseFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cancel = cancel
}

// Interrupt ends the running statement, or if there is none the work behind the session's cursors.
// Any goroutine may call it.
func (s *Session) Interrupt(cause error) {
	s.mu.Lock()
	cancel := s.cancel
	s.mu.Unlock()
	if cancel != nil {
		cancel(cause)
	} else {
		s.engine.Driver.CancelCursors(s.PID(), cause)
	}
}

func (s *Session) interruptStatement(cause error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cancel != nil {
		s.cancel(cause)
	}
}

func (s *Session) stop(terminate bool) {
	if terminate {
		s.client.Terminate(sqlerr.New(sqlerr.AdminShutdown, "terminating connection due to administrator command"))
	} else {
		s.Interrupt(sqlerr.From(context.Canceled))
	}
}

func (s *Session) noteStatement(sql string) {
	const longest = 32 << 10
	s.mu.Lock()
	defer s.mu.Unlock()
	a := &s.activity
	if len(sql) > longest {
		sql = strings.ToValidUTF8(sql[:longest], "")
	}
	a.Query, a.State, a.TransactionStarted, a.Changed = sql, "active", s.began, time.Now()
	a.QueryStarted = a.Changed
}

// Patience returns how long the session may wait for its client, or 0, and the error that ends it after that.
func (s *Session) Patience() (time.Duration, error) {
	if s.status == Idle {
		return s.current.duration("idle_session_timeout"), errIdle
	}
	return s.current.duration("idle_in_transaction_session_timeout"), errIdleInTransaction
}

// Rest notes that the session waits for its client.
func (s *Session) Rest() {
	s.mu.Lock()
	defer s.mu.Unlock()
	a := &s.activity
	a.State, a.Application, a.TransactionStarted, a.Changed = "idle", s.current["application_name"], s.began, time.Now()
	switch s.status {
	case Idle:
	case Failed:
		a.State = "idle in transaction (aborted)"
	default:
		a.State = "idle in transaction"
	}
}

var (
	errIdle              = sqlerr.New(sqlerr.IdleSession, "terminating connection due to idle-session timeout")
	errIdleInTransaction = sqlerr.New(sqlerr.IdleInTransaction,
		"terminating connection due to idle-in-transaction timeout")
)
