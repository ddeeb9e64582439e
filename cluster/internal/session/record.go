package session

import (
	"time"

	"github.com/zarrowdb/zarrow/cluster/internal/driver"
	"github.com/zarrowdb/zarrow/cluster/internal/history"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// This file puts the session's statements in the history.

// recording follows one statement to its outcome.
type recording struct {
	*driver.Record
	session *Session
	// waited is how long the session had waited for its client when the statement began.
	waited time.Duration
	// result is nil until the statement has started. rows counts those that it has given.
	result *Result
	rows   int64
}

func (s *Session) roleID() string {
	if role := s.current["role"]; role != noRole {
		return s.roleIDs[role]
	}
	return s.userID
}

func (s *Session) beginRecord(sql string, state history.State) *recording {
	request := driver.Request{
		SQL: sql, Role: s.Role(), RoleID: s.roleID(),
		Client: s.activity.Address, Application: s.current["application_name"], Sender: s.sender(),
	}
	return &recording{Record: s.engine.Driver.Begin(request, state), session: s, waited: s.client.Waited()}
}

// RecordRefusal records a statement that has failed before it could be executed. Its text must hold no password.
func (s *Session) RecordRefusal(sql string, cause error) {
	s.beginRecord(sql, history.Running).end(cause)
}

func (r *recording) end(cause error) {
	outcome := driver.Outcome{Err: cause, ClientWait: r.session.client.Waited() - r.waited}
	if r.result != nil {
		outcome.Tag = r.result.Tag(r.rows)
	}
	r.End(outcome)
}

// finish ends a statement whose rows have all been taken, or that has been closed. A write outside a transaction
// block has no outcome until its transaction commits.
func (r *recording) finish(cause error) {
	s := r.session
	switch {
	case cause != nil || !r.result.isWrite || s.status != Idle || s.began.IsZero():
		r.end(cause)
	case len(s.uncommitted) == 0 || s.uncommitted[len(s.uncommitted)-1] != r:
		s.uncommitted = append(s.uncommitted, r)
	}
}

// endUncommitted gives the statements that were waiting for their commit its outcome.
func (s *Session) endUncommitted(cause error) {
	for _, r := range s.uncommitted {
		r.end(cause)
	}
	s.uncommitted = nil
}

var errRolledBack = sqlerr.New("40000", "the statement was rolled back with its transaction")
