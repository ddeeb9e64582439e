package session

import (
	"strings"
	"time"

	"github.com/zarrowdb/zarrow/cluster/internal/driver"
	"github.com/zarrowdb/zarrow/exchange"
	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/storage"
)

// This file holds the limits of a role, which only a superuser can change.

func isLimit(name string) bool {
	entry, err := findSetting(name)
	return err == nil && entry.isLimit
}

// checkLimit refuses to change a limit for a user who is no superuser.
func (s *Session) checkLimit(name string, changed Settings) error {
	name = strings.ToLower(name)
	if isLimit(name) && !s.IsSuperuser() && changed[name] != s.current[name] {
		return sqlerr.New(sqlerr.InsufficientPrivilege, `permission denied to set parameter "%s"`, name)
	}
	return nil
}

// IsSuperuser reports whether the user was one at login.
func (s *Session) IsSuperuser() bool { return s.current["is_superuser"] == "on" }

// sender describes the session to the driver. The limits are those of the role that logged in, whatever SET ROLE says.
func (s *Session) sender() driver.Sender {
	return driver.Sender{
		Session: s.PID(), Interrupt: s.interruptStatement,
		User: s.userID, MaxRunning: s.current.integer("max_running_queries"), Quota: s.quota(),
	}
}

func (s *Session) quota() exchange.Quota {
	if s.IsSuperuser() {
		return exchange.Quota{}
	}
	percent := func(name string) int32 { return int32(s.current.integer(name)) }
	return exchange.Quota{
		Role: s.userID, Memory: percent("max_memory_percent"), Scratch: percent("max_scratch_percent"),
	}
}

// Reserve opens a reservation in the coordinator's budget, within the role's share.
func (s *Session) Reserve(holder string) *memory.Reservation {
	return s.engine.Driver.NewTask(s.quota()).Reserve(holder)
}

// timeout returns how long a statement may take, or 0.
func (s *Session) timeout() time.Duration {
	own, limit := s.current.duration("statement_timeout"), s.current.duration("max_statement_time")
	if own == 0 || limit == 0 {
		return own + limit
	}
	return min(own, limit)
}

// checkConnections applies a role's CONNECTION LIMIT. It needs the engine's lock.
func (e *Engine) checkConnections(account *storage.Entry, user string) error {
	if account.ConnectionLimit == nil || account.Superuser {
		return nil
	}
	var open int32
	for _, s := range e.sessions {
		if s.userID == account.ID {
			open++
		}
	}
	if open >= *account.ConnectionLimit {
		return sqlerr.New(sqlerr.TooManyConnections, `too many connections for role "%s"`, user)
	}
	return nil
}
