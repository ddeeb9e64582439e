package ddl

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/storage/internal/authz"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
)

// Roles changes roles, and what they own and may do.
type Roles struct{ editor Editor }

// Roles returns them for the editor's transaction.
func (d Editor) Roles() Roles { return Roles{d} }

// own returns the roles and privileges in the transaction's own catalog, from which its changes must start.
func (d Roles) own(ctx context.Context) (authz.Access, error) {
	c, err := d.editor.names.Transaction.Catalog(ctx)
	return authz.In(c.Durable), err
}

// role takes the empty name for the statement's role.
func (d Roles) role(ctx context.Context, name string) (*catalog.Entry, error) {
	access, err := d.own(ctx)
	if err != nil {
		return nil, err
	}
	if name == "" {
		id, err := d.editor.names.Transaction.RoleID(ctx)
		if err != nil {
			return nil, err
		}
		name = access.NameOf(id)
	}
	if role := access.Role(name); role != nil {
		return role, nil
	}
	return nil, errNoRole(name)
}

func errNoRole(name string) error {
	return sqlerr.New(sqlerr.UndefinedObject, `role "%s" does not exist`, name)
}

// Create adds a role that has nothing.
func (d Roles) Create(ctx context.Context, name string) error {
	access, err := d.own(ctx)
	if err == nil {
		err = d.editor.names.RequireMember(ctx, authz.Administrator)
	}
	switch {
	case err != nil:
		return err
	case strings.HasPrefix(name, "pg_"):
		return sqlerr.New(sqlerr.ReservedName, `role name "%s" is reserved`, name)
	case access.Role(name) != nil:
		return sqlerr.New(sqlerr.DuplicateObject, `role "%s" already exists`, name)
	}
	d.editor.put(&catalog.Entry{ID: uuid.NewString(), Kind: catalog.Role, Name: name})
	return nil
}

// changeable returns a role that the statement may change, and whether that is its own.
// Only a superuser may change another, or more than what is personal.
func (d Roles) changeable(ctx context.Context, name string, personal bool) (_ *catalog.Entry, isOwn bool, _ error) {
	role, err := d.role(ctx, name)
	if err != nil {
		return nil, false, err
	}
	if role.Kind != catalog.Role {
		return nil, false, sqlerr.New(sqlerr.ReservedName, `role "%s" is built in, and cannot be changed`, role.Name).
			WithHint("The flags --password and --set serve for %s.", authz.Administrator)
	}
	current, err := d.editor.names.Transaction.RoleID(ctx)
	isOwn = current == role.ID
	if err != nil || (personal && isOwn) {
		return role, isOwn, err
	}
	return role, isOwn, d.editor.names.RequireMember(ctx, authz.Administrator)
}

// Alter stores what change makes of a role's account. personal says that it touches only the password and settings.
func (d Roles) Alter(ctx context.Context, name string, personal bool, change func(*catalog.Account) error) error {
	role, _, err := d.changeable(ctx, name, personal)
	if err != nil {
		return err
	}
	altered := *role
	altered.Settings = cloned(role.Settings)
	if err := change(&altered.Account); err != nil {
		return err
	}
	d.editor.put(&altered)
	return nil
}

// SetMember makes a role a member of another, or ends that.
func (d Roles) SetMember(ctx context.Context, member, of string, is bool) error {
	role, _, err := d.changeable(ctx, member, false)
	if err != nil {
		return err
	}
	group, err := d.role(ctx, of)
	if err != nil {
		return err
	}
	altered := *role
	altered.MemberOf = slices.DeleteFunc(slices.Clone(role.MemberOf), func(id string) bool { return id == group.ID })
	if is {
		altered.MemberOf = append(altered.MemberOf, group.ID)
	}
	c, err := d.editor.names.Transaction.Catalog(ctx)
	if err != nil {
		return err
	}
	if is && (group.ID == authz.Administrator || group.ID == authz.Everyone || c.Durable.IsInCycle(&altered)) {
		return sqlerr.New(sqlerr.InvalidGrant, `role "%s" cannot be a member of "%s"`, role.Name, group.Name)
	}
	d.editor.put(&altered)
	return nil
}

// Drop removes a role that owns nothing. What was granted to it names its ID, and so goes with it.
func (d Roles) Drop(ctx context.Context, name string) error {
	role, isOwn, err := d.changeable(ctx, name, false)
	if err != nil {
		return err
	}
	if isOwn {
		return sqlerr.New(sqlerr.ObjectInUse, "current user cannot be dropped")
	}
	c, err := d.editor.names.Transaction.Catalog(ctx)
	if err != nil {
		return err
	}
	if owned := c.Durable.Dependents(role); len(owned) > 0 {
		const message = `role "%s" cannot be dropped because it owns %s %s`
		return sqlerr.New(sqlerr.DependentObjects, message, name, owned[0].Kind, cmp.Or(owned[0].Name, owned[0].Schema))
	}
	d.editor.names.Transaction.Delete(role)
	return nil
}

// SetOwner gives an object to a role of which the statement's is a member. kind may be empty.
func (d Roles) SetOwner(ctx context.Context, kind catalog.Kind, name catalog.Name, owner string) error {
	r, err := d.editor.ownedHere(ctx, kind, name)
	if err != nil {
		return err
	}
	role, err := d.role(ctx, owner)
	if err != nil {
		return err
	}
	if role.ID == authz.Everyone {
		return errNoRole(owner)
	}
	if err := d.editor.names.RequireMember(ctx, role.ID); err != nil {
		return err
	}
	given := *r.Entry
	given.Owner = role.ID
	d.editor.put(&given)
	c, _ := d.editor.names.Transaction.Catalog(ctx) // The transaction has begun.
	for _, part := range c.Parts(r.Entry) {
		if part.Kind == catalog.Sequence {
			part = new(*part)
			part.Owner = role.ID
			d.editor.put(part)
		}
	}
	return nil
}
