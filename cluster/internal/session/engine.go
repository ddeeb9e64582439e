package session

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/zarrowdb/zarrow/cluster/internal/driver"
	"github.com/zarrowdb/zarrow/cluster/internal/password"
	"github.com/zarrowdb/zarrow/cluster/internal/pgcatalog"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/storage"
)

// Engine is what all of a coordinator's sessions share.
type Engine struct {
	Driver    *driver.Driver
	Warehouse *storage.Warehouse
	Defaults  Settings
	// Verifier checks the administrator's password. With none, a role that has no password needs none.
	Verifier string

	// turns has a channel for each set of tables on which a statement is running again, which closes when that ends.
	turns sync.Map
	// Throttle slows the logins that follow wrong passwords.
	Throttle password.Throttle
	parsing  sync.WaitGroup

	mu       sync.Mutex
	sessions map[int32]*Session
	lastPID  int32
}

// Login is who opens a session.
type Login struct {
	User, Address string
	// Settings are its own defaults.
	Settings map[string]string
}

// Challenge returns the verifier that a user's password must match, or "" if the user needs none.
func (e *Engine) Challenge(ctx context.Context, user string) (string, error) {
	if user == storage.Administrator {
		return e.Verifier, nil
	}
	access, err := e.Warehouse.Access(ctx)
	if err != nil {
		return "", err
	}
	if role := access.Role(user); role != nil && role.Verifier != "" {
		return role.Verifier, nil
	} else if e.Verifier != "" {
		return password.Decoy(user), nil
	}
	return "", nil
}

// CheckPassword judges a password that has come in the clear, and takes longer after repeated wrong ones.
// It returns the user's verifier, which is empty if the user needs no password.
func (e *Engine) CheckPassword(ctx context.Context, user, address, given string) (verifier string, err error) {
	verifier, err = e.Challenge(ctx, user)
	if err != nil || verifier == "" {
		return "", err
	}
	isRight := password.Matches(verifier, given)
	e.Throttle.Pass(ctx, user, address, isRight)
	if !isRight {
		return "", sqlerr.New(sqlerr.InvalidPassword, `password authentication failed for user "%s"`, user)
	}
	return verifier, nil
}

// Account returns a role that may log in.
func (e *Engine) Account(ctx context.Context, user string) (*storage.Entry, error) {
	if user == storage.Administrator { // even when the catalog cannot be read
		return &storage.Entry{ID: user, Account: storage.Account{Superuser: true}}, nil
	}
	access, err := e.Warehouse.Access(ctx)
	if err != nil {
		return nil, err
	}
	switch role := access.Role(user); {
	case role == nil:
		err = sqlerr.New(sqlerr.InvalidAuthorization,
			`role "%s" does not exist`, user).WithHint("The first user is %s.", storage.Administrator)
	case !role.Login:
		err = sqlerr.New(sqlerr.InvalidAuthorization, `role "%s" is not permitted to log in`, user)
	case !access.Allows(user, storage.Database, storage.Connect):
		err = sqlerr.New(sqlerr.InsufficientPrivilege, `permission denied for database "%s"`, Database)
	default:
		return role, nil
	}
	return nil, err
}

// NewSession starts a session for a user who has met the Challenge.
func (e *Engine) NewSession(ctx context.Context, client Client, login Login) (*Session, error) {
	account, err := e.Account(ctx, login.User)
	if err != nil {
		return nil, err
	}
	all := maps.Clone(e.Defaults)
	all["session_authorization"], all["is_superuser"] = login.User, onOrOff(account.Superuser)
	for name, value := range account.Settings {
		if !isLimit(name) {
			continue
		}
		all, err = all.With(name, value)
		if err != nil {
			return nil, err
		}
	}
	s := &Session{
		engine: e, client: client, status: Idle, before: all, lasting: all, current: all,
		prepared: map[string]*Prepared{}, portals: map[string]*Portal{},
	}
	s.roleIDs = map[string]string{}
	s.store, s.userID = e.Warehouse.NewTransaction(), account.ID
	for _, own := range []map[string]string{account.Settings, login.Settings} {
		for name, value := range own {
			if err := s.assign(ctx, name, value, false); err != nil {
				return nil, err
			}
		}
	}
	if err := s.Sync(ctx); err != nil {
		return nil, err
	}
	s.defaults, s.activity = s.current,
		pgcatalog.Backend{User: login.User, Address: login.Address, Started: time.Now(), Stop: s.stop}
	s.Rest()

	e.mu.Lock()
	defer e.mu.Unlock()
	if err := e.checkConnections(account, login.User); err != nil {
		return nil, err
	}
	e.lastPID++
	if e.sessions == nil {
		e.sessions = map[int32]*Session{}
	}
	s.activity.PID, e.sessions[e.lastPID] = e.lastPID, s
	return s, nil
}

func (e *Engine) forget(s *Session) {
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.sessions, s.PID())
}

func (e *Engine) backends() (all []pgcatalog.Backend) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, pid := range slices.Sorted(maps.Keys(e.sessions)) {
		s := e.sessions[pid]
		s.mu.Lock()
		all = append(all, s.activity)
		s.mu.Unlock()
	}
	return all
}

// Sessions returns how many are open.
func (e *Engine) Sessions() int {
	e.mu.Lock()
	defer e.mu.Unlock()
	return len(e.sessions)
}

// Close waits for the parsing of statements that were cancelled. Every session must have closed.
func (e *Engine) Close() { e.parsing.Wait() }
