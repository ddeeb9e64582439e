package transaction

import (
	"context"
	"slices"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/storage/internal/authz"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
)

// Identity is who runs a statement.
type Identity struct {
	// UserID identifies the role that logged in. Role names the role whose privileges count, if that is another.
	UserID, Role string
}

var administrator = Identity{UserID: authz.Administrator}

// privileges is what a transaction keeps to check them.
type privileges struct {
	identity Identity
	// newest is the state that the statement takes them from, once it has needed one.
	newest *catalog.State
	// required is what must still hold at commit, and byStatement is the latest statement's part of it.
	required    map[authz.Requirement]bool
	byStatement []authz.Requirement
}

// StartStatement makes the transaction look at the privileges anew.
func (t *Transaction) StartStatement(identity Identity) {
	t.identity, t.newest, t.byStatement = identity, nil, nil
}

// Access returns the roles and privileges that are in force for the statement.
func (t *Transaction) Access(ctx context.Context) (authz.Access, error) {
	if err := t.begin(ctx); err != nil {
		return authz.Access{}, err
	}
	if t.newest == nil {
		newest, err := t.log.Latest(ctx)
		if err != nil {
			return authz.Access{}, err
		}
		t.newest = newest
	}
	return authz.Merged(t.snapshot, t.durable, t.newest), nil
}

// RoleID returns the ID of the role whose privileges count, if the user may still act as that role.
func (t *Transaction) RoleID(ctx context.Context) (string, error) {
	if t.identity.Role == "" {
		return t.identity.UserID, nil
	}
	access, err := t.Access(ctx)
	if err != nil {
		return "", err
	}
	id := access.IDOf(t.identity.Role)
	if id == "" {
		return "",
			sqlerr.New(sqlerr.InsufficientPrivilege, `permission denied: role "%s" has been dropped`, t.identity.Role)
	}
	return id, t.Require(ctx, authz.Requirement{Role: t.identity.UserID, MemberOf: id})
}

// roleName is for a table's history.
func (t *Transaction) roleName() string {
	if t.identity.Role != "" {
		return t.identity.Role
	}
	return authz.In(t.snapshot).NameOf(t.identity.UserID)
}

// Require checks a requirement, now and at commit. One with no Role is for the statement's.
func (t *Transaction) Require(ctx context.Context, r authz.Requirement) (err error) {
	if r.Role == "" {
		r.Role, err = t.RoleID(ctx)
		if err != nil {
			return err
		}
	}
	if r.Role == authz.Administrator {
		return nil
	}
	access, err := t.Access(ctx)
	if err != nil {
		return err
	}
	if err := access.Check(r); err != nil {
		return err
	}
	// What holds only by the transaction's own changes rests on the privileges that those needed.
	if t.durable == t.snapshot || authz.In(t.newest).Check(r) == nil {
		if t.required == nil {
			t.required = map[authz.Requirement]bool{}
		}
		t.required[r], t.byStatement = true, append(t.byStatement, r)
	}
	return nil
}

// Requirements returns what the statement has needed so far.
func (t *Transaction) Requirements() []authz.Requirement { return slices.Clip(t.byStatement) }
