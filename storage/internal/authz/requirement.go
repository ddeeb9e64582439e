package authz

import (
	"cmp"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
)

// Requirement is something that a statement needs of a role. It is a value, so that it can be checked again at commit.
type Requirement struct {
	// Role is an ID, so that a new role with an old name meets nothing of the old one's.
	Role string
	// The role must have the privileges of the one with the ID MemberOf, if that is set.
	MemberOf string
	// Otherwise it must have one privilege on an object, or on a column of that.
	Object    catalog.Relation
	Privilege Privileges
	Column    int32
}

// Check returns nil if a requirement is met.
func (a Access) Check(r Requirement) error {
	switch {
	case r.Role == Administrator:
		return nil
	case a.NameOf(r.Role) == "":
		return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied: the role has been dropped")
	case r.MemberOf == "":
		return a.checkPrivilege(r)
	case a.isMember(r.Role, r.MemberOf):
		return nil
	case r.MemberOf == Administrator:
		return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied: only a superuser may do this")
	default:
		const message = `permission denied: this needs the privileges of the role "%s"`
		return sqlerr.New(sqlerr.InsufficientPrivilege, message, a.NameOf(r.MemberOf))
	}
}

func (a Access) checkPrivilege(r Requirement) error {
	object := &r.Object
	if a.allows(r.Role, object, r.Privilege, r.Column) {
		return nil
	}
	kind, name := object.Kind, cmp.Or(object.Name.Name, object.Schema)
	if kind == catalog.Source || kind == catalog.System {
		kind = catalog.Table
	}
	switch {
	case object.Entry != nil && a.entry(object) == nil:
		const message = `could not serialize access: a concurrent transaction dropped %s "%s"`
		return sqlerr.New(sqlerr.SerializationFailure, message, kind, name).WithHint("Run the transaction again.")
	case r.Privilege == Ownership:
		return sqlerr.New(sqlerr.InsufficientPrivilege, "must be owner of %s %s", kind, name)
	default:
		return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied for %s %s", kind, name)
	}
}
