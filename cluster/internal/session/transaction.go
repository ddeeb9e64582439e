package session

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/storage"
)

// savepoint is what ROLLBACK TO restores.
type savepoint struct {
	name             string
	undo             func()
	lasting, current Settings
	portals          map[string]*Portal
}

const maxSavepoints = 10_000

// admit starts a statement. In a failed transaction it refuses any that does not end the failure.
func (s *Session) admit(statement ast.Statement) error {
	mark, _ := statement.(*ast.Savepoint)
	ends := statement == ast.Statement(ast.Commit) || statement == ast.Statement(ast.Rollback) ||
		(mark != nil && mark.Command == string(ast.Rollback))
	if s.status == Failed && !ends {
		return sqlerr.New(sqlerr.InFailedTransaction,
			"current transaction is aborted, commands ignored until end of transaction block",
		)
	}
	s.startStatement()
	return nil
}

func (s *Session) startStatement() {
	s.scope = nil
	if s.began.IsZero() {
		s.began, s.current = time.Now(), s.current.withDefaultModes()
	}
	identity := storage.Identity{UserID: s.userID}
	if role := s.current["role"]; role != noRole {
		identity.Role = role
	}
	s.store.StartStatement(identity, s.searchPath.of(s.current))
}

// searchPath remembers the schemas that the setting names, since every statement needs them.
type searchPath struct {
	setting, role string
	schemas       []string
}

func (p *searchPath) of(settings Settings) []string {
	setting, role := settings["search_path"], settings.role()
	if setting != p.setting || role != p.role {
		*p = searchPath{setting, role, types.SplitNames(setting)}
		// The administrator's name is a system schema's.
		if i := slices.Index(p.schemas, "$user"); i >= 0 && role != storage.Administrator {
			p.schemas[i] = role
		}
	}
	return p.schemas
}

func (s *Session) isolation() storage.Isolation {
	return storage.Isolation{Serializable: s.current["transaction_isolation"] == "serializable"}
}

// Fail must be called after any error. It undoes the transaction, unless a savepoint may yet rescue part of it.
func (s *Session) Fail(ctx context.Context) {
	if s.status != Idle {
		s.status = Failed
	}
	s.runAgain = nil
	if len(s.savepoints) > 0 {
		return
	}
	s.endUncommitted(errRolledBack)
	s.store.Rollback(ctx)
	s.lasting, s.current = s.before, s.before
	s.closePortals(context.Canceled, func(p *Portal) bool { return !p.committed })
}

// Sync commits, unless an explicit transaction is open. The transaction ends even if that fails.
func (s *Session) Sync(ctx context.Context) error {
	if s.status != Idle {
		return nil
	}
	s.closePortals(nil, func(p *Portal) bool { return !p.hold })
	err := s.commit(ctx, s.isolation())
	s.endUncommitted(err)
	if err != nil {
		s.Fail(ctx)
	}
	for _, p := range s.portals {
		p.committed = true
	}
	s.before, s.current, s.began = s.lasting, s.lasting, time.Time{}
	s.statements, s.runAgain = 0, nil
	return err
}

func (s *Session) transaction(ctx context.Context, statement ast.Transaction) (*Result, error) {
	if statement == ast.Begin {
		if s.status != Idle {
			s.Notice(sqlerr.New(sqlerr.ActiveTransaction, "there is already a transaction in progress"))
		}
		s.status = InTransaction
		s.endUncommitted(nil) // They are now part of the block, whose COMMIT has its own outcome.
		return done(string(statement)), nil
	}
	s.savepoints = nil
	if s.status == Idle {
		s.Notice(sqlerr.New(sqlerr.NoActiveTransaction, "there is no transaction in progress"))
	}
	if statement == ast.Rollback || s.status == Failed {
		statement = ast.Rollback
		s.Fail(ctx)
	}
	s.status = Idle
	return done(string(statement)), s.Sync(ctx)
}

func (s *Session) setModes(ctx context.Context, statement *ast.SetModes) (*Result, error) {
	for _, mode := range statement.Modes {
		if _, err := s.set(ctx, mode); err != nil {
			return nil, err
		}
	}
	if !statement.Begin {
		return done("SET"), nil
	}
	return s.transaction(ctx, ast.Begin)
}

func (s *Session) savepoint(ctx context.Context, statement *ast.Savepoint) error {
	if s.status == Idle {
		return sqlerr.New(sqlerr.NoActiveTransaction, "savepoints can only be used in transaction blocks")
	}
	if statement.Command == "SAVEPOINT" {
		if len(s.savepoints) >= maxSavepoints {
			return sqlerr.New(sqlerr.ProgramLimitExceeded,
				"a transaction can have at most %d savepoints", maxSavepoints)
		}
		undo, err := s.store.Savepoint(ctx)
		if err == nil {
			s.savepoints = append(s.savepoints, savepoint{
				statement.Name, undo, s.lasting, s.current, maps.Clone(s.portals),
			})
		}
		return err
	}
	for i, mark := range slices.Backward(s.savepoints) {
		if mark.name != statement.Name {
			continue
		}
		s.savepoints = s.savepoints[:i]
		if statement.Command != "RELEASE" {
			mark.undo()
			s.savepoints = append(s.savepoints, mark)
			s.status = InTransaction
			s.lasting = mark.lasting
			s.current = mark.current
			s.closePortals(context.Canceled, func(p *Portal) bool { return mark.portals[p.name] != p })
		}
		return nil
	}
	return sqlerr.New(sqlerr.InvalidSavepoint, `savepoint "%s" does not exist`, statement.Name)
}
