package authz

import (
	"cmp"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/storage/internal/catalog"
)

// Access is the roles and privileges that are in force. It does not change.
//
// A transaction reads rows from its snapshot, but never privileges. Those come from the newest state of the catalog,
// together with what the transaction has itself changed and nobody else has.
type Access struct{ snapshot, own, newest *catalog.State }

// In returns the privileges in one state.
func In(state *catalog.State) Access { return Access{state, state, state} }

// Merged returns the privileges of a transaction that has made own of its snapshot.
func Merged(snapshot, own, newest *catalog.State) Access { return Access{snapshot, own, newest} }

func (a Access) get(id string) *catalog.Entry {
	if e := a.newest.Get(id); e != a.snapshot.Get(id) {
		return e
	}
	return a.own.Get(id)
}

// Role returns nil if there is none of that name.
func (a Access) Role(name string) *catalog.Entry {
	if IsBuiltIn(name) {
		isAdministrator := name == Administrator
		return &catalog.Entry{
			ID: name, Name: name, Account: catalog.Account{Login: isAdministrator, Superuser: isAdministrator},
		}
	}
	for _, state := range []*catalog.State{a.own, a.newest} {
		if found := state.Find("", name); found != nil && found.Kind == catalog.Role && a.get(found.ID) != nil {
			return a.get(found.ID)
		}
	}
	return nil
}

// Roles lists them all, but for Everyone.
func (a Access) Roles() (all []*catalog.Entry) {
	var stored []string
	for _, e := range slices.Concat(a.own.Roles(), a.newest.Roles()) {
		stored = append(stored, e.Name)
	}
	slices.Sort(stored)
	for _, name := range slices.Concat(builtInRoles, slices.Compact(stored)) {
		if role := a.Role(name); role != nil {
			all = append(all, role)
		}
	}
	return all
}

var nothing catalog.Entry

// NameOf returns the name of the role with an ID, or "" if that has been dropped.
func (a Access) NameOf(id string) string {
	if IsBuiltIn(id) {
		return id
	}
	return cmp.Or(a.get(id), &nothing).Name
}

// IDOf returns the ID of the role with a name, or "" if there is none.
func (a Access) IDOf(name string) string { return cmp.Or(a.Role(name), &nothing).ID }

// groups lists by ID a role and all that it is a member of. A role that does not exist is in none.
func (a Access) groups(id string) []string {
	if a.NameOf(id) == "" {
		return nil
	}
	ids := []string{Everyone, id}
	for i := 1; i < len(ids); i++ {
		for _, group := range cmp.Or(a.get(ids[i]), &nothing).MemberOf {
			if a.NameOf(group) != "" && !slices.Contains(ids, group) {
				ids = append(ids, group)
			}
		}
	}
	return ids
}

func (a Access) isSuperuser(id string) bool {
	return id == Administrator || cmp.Or(a.get(id), &nothing).Superuser
}

func (a Access) isMember(id, group string) bool {
	return a.isSuperuser(id) || slices.Contains(a.groups(id), group)
}

// IsSuperuser reports whether the role with a name may do anything.
func (a Access) IsSuperuser(role string) bool { return a.isSuperuser(a.IDOf(role)) }

// IsMember reports whether a role has the privileges of another, both by name.
func (a Access) IsMember(role, of string) bool { return a.isMember(a.IDOf(role), a.IDOf(of)) }

// entry returns an object's entry as it is now, or nil. What is temporary has only the one that it was found with.
func (a Access) entry(r *catalog.Relation) *catalog.Entry {
	if r.Entry == nil || r.Entry.Schema == catalog.Temporary {
		return r.Entry
	}
	if !r.Entry.IsRemote() {
		return a.get(r.Entry.ID)
	}
	// The tables of another catalog come and go unseen, so all have the privileges that their schema gives new ones.
	if schema := a.get(r.Entry.Of); schema != nil {
		return &catalog.Entry{Owner: schema.Owner, Grants: schema.Others[FutureTables]}
	}
	return nil
}

// Has reports whether an object that has an entry still exists.
func (a Access) Has(r *catalog.Relation) bool { return a.entry(r) != nil }

// OwnerID returns the ID of the role that owns an object.
func (a Access) OwnerID(r *catalog.Relation) string {
	return cmp.Or(cmp.Or(a.entry(r), &nothing).Owner, Administrator)
}

// Owner returns the name of an object's owner.
func (a Access) Owner(r *catalog.Relation) string { return a.NameOf(a.OwnerID(r)) }

// GrantsByID returns what has been granted on an object, or else what it has from the start.
func (a Access) GrantsByID(r *catalog.Relation) catalog.Grants {
	others := a.get(catalog.Public).Others
	var stored, initial catalog.Grants
	switch e := a.entry(r); {
	case r.Kind == catalog.Database:
		stored, initial = others[OtherKey(r)], catalog.Grants{Everyone: string(CreateTemporary + Connect)}
	case r.Kind == catalog.Source:
		stored, initial = others[OtherKey(r)], others[FutureTables]
	case r.Kind == catalog.System:
		initial = catalog.Grants{Everyone: string(Select)}
	case r.Entry == nil: // a system schema
		initial = catalog.Grants{Everyone: string(Usage)}
	case e == nil:
	case e.ID == catalog.Public || e.ID == catalog.Temporary:
		stored, initial = e.Grants, catalog.Grants{Everyone: string(Usage)}
	default:
		stored = e.Grants
	}
	if stored != nil {
		return stored
	}
	return initial
}

func (a Access) byName(grants catalog.Grants) map[string]Privileges {
	all := map[string]Privileges{}
	for id, letters := range grants {
		if name := a.NameOf(id); name != "" {
			all[name] = Privileges(letters)
		}
	}
	return all
}

// Grants returns what has been granted on an object, by the roles' names.
func (a Access) Grants(r *catalog.Relation) map[string]Privileges { return a.byName(a.GrantsByID(r)) }

// ColumnGrants returns what has been granted on one of its columns alone.
func (a Access) ColumnGrants(r *catalog.Relation, column int32) map[string]Privileges {
	for _, c := range cmp.Or(a.entry(r), &nothing).Columns {
		if c.ID == column {
			return a.byName(c.Grants)
		}
	}
	return nil
}

// FutureGrants returns what a schema's new tables are granted.
func (a Access) FutureGrants(schema *catalog.Relation) map[string]Privileges {
	return a.byName(cmp.Or(a.entry(schema), &nothing).Others[FutureTables])
}

// These stand in place of a column's ID.
const (
	WholeObject int32 = 0
	AnyColumn   int32 = -1
)

// Allows reports whether the role with a name has one privilege on an object.
func (a Access) Allows(role string, r *catalog.Relation, p Privileges) bool {
	return a.allows(a.IDOf(role), r, p, WholeObject)
}

// AllowsColumn is Allows for a privilege that may also have been granted on a column.
func (a Access) AllowsColumn(role string, r *catalog.Relation, p Privileges, column int32) bool {
	return a.allows(a.IDOf(role), r, p, column)
}

var implied = map[string]Privileges{ReadAllData: Usage + Select, WriteAllData: Usage + Insert + Update + Delete}

func (a Access) allows(id string, r *catalog.Relation, p Privileges, column int32) bool {
	if a.isMember(id, a.OwnerID(r)) {
		return true
	}
	granted := []catalog.Grants{a.GrantsByID(r)}
	for _, c := range cmp.Or(a.entry(r), &nothing).Columns {
		if c.Grants != nil && (column == AnyColumn || column == c.ID) {
			granted = append(granted, c.Grants)
		}
	}
	for _, group := range a.groups(id) {
		held := string(implied[group])
		if r.Kind == catalog.Sequence || r.Kind == catalog.Server { // The use of schemas is all that is implied.
			held = strings.ReplaceAll(held, string(Usage), "")
		}
		for _, grants := range granted {
			held += grants[group]
		}
		if strings.Contains(held, string(p)) {
			return true
		}
	}
	return false
}
