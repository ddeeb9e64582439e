package session

import (
	"cmp"
	"context"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/zarrowdb/zarrow/cluster/internal/command"
	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/storage"
)

// This file hands the statements that write to their commands, and runs one again if its commit meets a conflict.

func (s *Session) env(sql string, params []*plan.Expr) *command.Env {
	return &command.Env{
		Runner: s.runner(sql, params), Warehouse: s.engine.Warehouse, Client: s.client, InBlock: s.status != Idle,
		Locale: s.Locale(), Dialect: string(s.Dialect()), Retention: s.current.duration("vacuum_retention"),
		IsLimit: isLimit,
		CheckSetting: func(name, value string) error {
			_, err := Defaults().With(name, value)
			return err
		},
	}
}

// command returns the command that carries out a statement, if the transaction may run it.
func (s *Session) command(statement ast.Write) (command.Command, error) {
	copying, isCopy := statement.(*ast.Copy)
	_, isLock := statement.(*ast.Lock)
	_, isMode := statement.(*ast.SetConstraints)
	isRead := isLock || isMode || (isCopy && !copying.In && copying.Path == "")
	if s.isReadOnly() && !isRead {
		return nil,
			sqlerr.New(sqlerr.ReadOnlyTransaction, "cannot execute %s in a read-only transaction", statement.Command())
	}
	return command.For(statement)
}

func (s *Session) write(ctx context.Context, sql string, statement ast.Write, params []*plan.Expr) (*Result, error) {
	c, err := s.command(statement)
	if err != nil {
		return nil, err
	}
	var returned *command.Rows
	result := &Result{close: func() { returned.Close() }, isWrite: true}
	run := func(ctx context.Context) (err error) {
		returned.Close()
		env := s.env(sql, params)
		result.tag, err = c.Run(ctx, env)
		if env.Returned != nil {
			returned = env.Returned
			result.Fields, result.next = returned.Fields, returned.Next
		}
		err = cmp.Or(err, s.scope.settle(ctx))
		if err != nil {
			returned.Close()
		}
		return err
	}
	// What a client has sent to COPY is not kept.
	copying, isCopy := statement.(*ast.Copy)
	if s.status == Idle && s.statements == 1 && (!isCopy || copying.Path != "") {
		s.runAgain = run
	}
	return result, run(ctx)
}

// Limits on running a statement again.
const (
	maxAttempts = 50
	// From this attempt on, the statement no longer fails for blind appends.
	patientAttempts = 3
	longestBackoff  = 200 * time.Millisecond
)

// MayRunAgain reports whether the last statement is a write that is alone in its transaction.
func (s *Session) MayRunAgain() bool { return s.runAgain != nil }

// Land commits such a statement, of which the client must have been told nothing. The statement runs again after
// each conflict, and its Result then has the tag and the rows of the run that has committed. Sync must follow.
func (s *Session) Land(ctx context.Context) error {
	if !s.MayRunAgain() {
		return nil
	}
	run, tables := s.runAgain, s.store.Written()
	s.runAgain = nil
	err := s.commit(ctx, s.isolation())
	if storage.IsConflict(err) {
		err = s.engine.inTurn(ctx, tables, func() error { return s.retry(ctx, run) })
	}
	return err
}

// commit first checks the constraints that have been deferred.
func (s *Session) commit(ctx context.Context, isolation storage.Isolation) error {
	if len(s.store.Unchecked) > 0 {
		if err := command.CheckDeferred(ctx, s.env("COMMIT", nil), true); err != nil {
			s.store.Rollback(ctx)
			return err
		}
	}
	return s.store.Commit(ctx, isolation)
}

func (s *Session) retry(ctx context.Context, run func(context.Context) error) (err error) {
	defer sqlerr.Recover(&err)
	for attempt := 2; ; attempt++ {
		s.lasting, s.current, s.began = s.before, s.before, time.Time{}
		s.startStatement()
		began := time.Now()
		err = run(ctx)
		if err != nil {
			return err
		}
		isolation := s.isolation()
		isolation.BeforeBlindAppends = attempt >= patientAttempts
		err = s.commit(ctx, isolation)
		if !storage.IsConflict(err) || attempt == maxAttempts {
			return err
		}
		// The rival may be on another coordinator. A random pause of about a run's length gets the two out of step.
		if err := object.Pause(ctx, rand.N(min(2*time.Since(began), longestBackoff)+1)); err != nil {
			return err
		}
	}
}

// inTurn lets the statements that have met a conflict on the same tables run again one at a time.
// Together they would only fail one another again.
func (e *Engine) inTurn(ctx context.Context, tables []string, work func() error) error {
	key := strings.Join(tables, " ")
	for {
		ended := make(chan struct{})
		other, isTaken := e.turns.LoadOrStore(key, ended)
		if !isTaken {
			defer close(ended)
			defer e.turns.Delete(key)
			return work()
		}
		ended, _ = other.(chan struct{})
		select {
		case <-ended:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
