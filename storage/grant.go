package storage

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
)

// This file holds the statements about roles and privileges.

func (t *Transaction) role(name string) (*Role, error) {
	if role := (Access{t.durable}).Role(cmp.Or(name, t.session.Role())); role != nil {
		return role, nil
	}
	return nil, sqlerr.New(sqlerr.UndefinedObject, `role "%s" does not exist`, name)
}

// CreateRole adds a role that has nothing.
func (t *Transaction) CreateRole(ctx context.Context, name string) error {
	switch err := cmp.Or(t.begin(ctx), t.RequireMember(ctx, t.session.Role(), Administrator)); {
	case err != nil:
		return err
	case strings.HasPrefix(name, "pg_"):
		return sqlerr.New(sqlerr.ReservedName, `role name "%s" is reserved`, name)
	case (Access{t.durable}).Role(name) != nil:
		return sqlerr.New(sqlerr.DuplicateObject, `role "%s" already exists`, name)
	default:
		return t.put(&Role{ID: uuid.NewString(), Kind: catalog.Role, Name: name})
	}
}

// storedRole returns a role that the session may change. Only a superuser may change another's, or more than what is personal.
func (t *Transaction) storedRole(ctx context.Context, name string, personal bool) (*Role, error) {
	if err := t.begin(ctx); err != nil {
		return nil, err
	}
	role, err := t.role(name)
	switch {
	case err != nil:
		return nil, err
	case role.Kind != catalog.Role:
		return nil, sqlerr.New(sqlerr.ReservedName, `role "%s" is built in, and cannot be changed`, role.Name).WithHint("The flags --password and --set serve for %s.", Administrator)
	case personal && role.Name == t.session.Role():
		return role, nil
	default:
		return role, t.RequireMember(ctx, t.session.Role(), Administrator)
	}
}

// AlterRole stores what change makes of a role's account. personal says that it touches only the password and settings.
func (t *Transaction) AlterRole(ctx context.Context, name string, personal bool, change func(*Account) error) error {
	role, err := t.storedRole(ctx, name, personal)
	if err != nil {
		return err
	}
	altered := *role
	altered.Settings = cloned(role.Settings)
	if err := change(&altered.Account); err != nil {
		return err
	}
	return t.put(&altered)
}

// cloned returns a copy that is never nil.
func cloned[M ~map[string]V, V any](m M) M {
	clone := M{}
	maps.Copy(clone, m)
	return clone
}

// SetMember makes a role a member of another, or ends that.
func (t *Transaction) SetMember(ctx context.Context, member, of string, is bool) error {
	return t.AlterRole(ctx, member, false, func(a *Account) error {
		group, err := t.role(of)
		switch {
		case err != nil:
			return err
		case is && (of == Administrator || slices.Contains(Access{t.durable}.groups(of), cmp.Or(member, t.session.Role())) || of == Everyone):
			return sqlerr.New(sqlerr.InvalidGrant, `role "%s" cannot be a member of "%s"`, member, of)
		}
		if a.MemberOf = slices.DeleteFunc(slices.Clone(a.MemberOf), func(id string) bool { return id == group.ID }); is {
			a.MemberOf = append(a.MemberOf, group.ID)
		}
		return nil
	})
}

// DropRole removes a role that owns nothing. What was granted to it names its ID, and so goes with it.
func (t *Transaction) DropRole(ctx context.Context, name string) error {
	role, err := t.storedRole(ctx, name, false)
	if err != nil {
		return err
	}
	if role.Name == t.session.Role() {
		return sqlerr.New(sqlerr.ObjectInUse, "current user cannot be dropped")
	}
	for _, e := range t.durable.All() {
		if e.Owner == role.ID {
			return sqlerr.New(sqlerr.DependentObjects, `role "%s" cannot be dropped because it owns %s %s`, name, e.Kind, cmp.Or(e.Name, e.Schema))
		}
	}
	return t.change(catalog.Public, catalog.Change{Delete: []string{role.ID}})
}

// SetOwner gives an object to a role of which the session's is a member. kind may be empty.
func (t *Transaction) SetOwner(ctx context.Context, kind Kind, name Name, owner string) error {
	e, err := t.owned(ctx, kind, name)
	if err != nil {
		return err
	}
	role, err := t.role(owner)
	if err != nil {
		return err
	}
	if err := t.RequireMember(ctx, t.session.Role(), role.Name); err != nil {
		return err
	}
	if role.Name == Everyone {
		return sqlerr.New(sqlerr.UndefinedObject, `role "%s" does not exist`, Everyone)
	}
	given := *e
	given.Owner = role.ID
	return t.put(&given)
}

// Grant is a change of privileges.
type Grant struct {
	// Privileges holds their names. With none it means all.
	Privileges, Roles []string
	Revoke            bool
}

// applied returns the grants on an object after the change.
func (t *Transaction) applied(g Grant, on *Relation, before catalog.Grants) (catalog.Grants, error) {
	all, after := string(on.AllPrivileges()), cloned(before)
	var named string
	if g.Privileges == nil {
		named = all
	}
	for _, name := range g.Privileges {
		letter := string(cmp.Or(PrivilegeNames[name], Ownership))
		if named += letter; !strings.Contains(all, letter) {
			return nil, sqlerr.New(sqlerr.InvalidGrant, "invalid privilege type %s for %s", strings.ToUpper(name), on.Kind)
		}
	}
	for _, name := range g.Roles {
		role, err := t.role(name)
		if err != nil {
			return nil, err
		}
		after[role.ID] = strings.Map(func(letter rune) rune {
			if isNamed := strings.ContainsRune(named, letter); (isNamed && !g.Revoke) || (!isNamed && strings.ContainsRune(before[role.ID], letter)) {
				return letter
			}
			return -1
		}, all)
	}
	maps.DeleteFunc(after, func(_, letters string) bool { return letters == "" })
	return after, nil
}

// GetSchema returns a schema that must exist.
func (t *Transaction) GetSchema(ctx context.Context, name string) (*Relation, error) {
	if err := t.begin(ctx); err != nil {
		return nil, err
	}
	if t.durable.Find(name, "") == nil {
		return nil, errNoSchema(name)
	}
	return t.schema(name), nil
}

// Grant changes the privileges on an object.
func (t *Transaction) Grant(ctx context.Context, g Grant, r *Relation) error {
	if err := t.begin(ctx); err != nil {
		return err
	}
	if r.Kind == System {
		return sqlerr.Unsupported("changing the privileges on a system table")
	}
	grants, err := t.applied(g, r, Access{t.durable}.grants(r))
	switch err = cmp.Or(t.require(t.session.Role(), r, Ownership), err); {
	case err != nil:
		return err
	case r == Database:
		return t.putOther(catalog.Public, onDatabase, grants)
	case r.Kind == Source:
		return t.putOther(catalog.Public, onFiles+strings.ToLower(r.Name.Name), grants)
	}
	e := *t.entry(r.entry.ID)
	e.Grants = grants
	return t.put(&e)
}

// GrantFuture changes the privileges with which a schema's tables and views start, whoever makes them.
func (t *Transaction) GrantFuture(g Grant, schema *Relation) error {
	grants, err := t.applied(g, &Relation{Kind: Table}, schema.entry.Others[futureTables])
	if err = cmp.Or(t.require(t.session.Role(), schema, Ownership), err); err != nil {
		return err
	}
	return t.putOther(schema.Schema, futureTables, grants)
}

func (t *Transaction) putOther(schema, key string, grants catalog.Grants) error {
	e := *t.durable.Find(schema, "")
	e.Others = cloned(e.Others)
	e.Others[key] = grants
	return t.put(&e)
}

// adopt gives a new entry its owner and its first grants.
func (t *Transaction) adopt(e *catalog.Entry) (err error) {
	if e.Kind != Schema {
		e.Grants = t.schema(e.Schema).entry.Others[futureTables]
	}
	e.Owner, err = t.ownerID()
	return err
}
