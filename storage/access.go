package storage

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
)

// Administrator is the superuser that always exists.
const Administrator = "zarrow"

// The roles that are built in. Every role is a member of Everyone.
const (
	Everyone     = "public"
	ReadAllData  = "pg_read_all_data"
	WriteAllData = "pg_write_all_data"
	ReadFiles    = "pg_read_server_files"
	WriteFiles   = "pg_write_server_files"
)

var builtInRoles = []string{Administrator, ReadAllData, WriteAllData, ReadFiles, WriteFiles}

// Role is a role's entry.
type Role = catalog.Entry

// Account is the part of a role that statements change.
type Account = catalog.Account

// Privileges is a set of letters, as in PostgreSQL's access lists.
type Privileges string

// The privileges that are enforced. Ownership cannot be granted.
const (
	Select          Privileges = "r"
	Insert          Privileges = "a"
	Update          Privileges = "w"
	Delete          Privileges = "d"
	Truncate        Privileges = "D"
	Usage           Privileges = "U"
	Create          Privileges = "C"
	CreateTemporary Privileges = "T"
	Connect         Privileges = "c"
	Ownership       Privileges = "*"
)

// PrivilegeNames gives each privilege's letter by its name in GRANT.
var PrivilegeNames = map[string]Privileges{
	"select": Select, "insert": Insert, "update": Update, "delete": Delete, "truncate": Truncate, "references": "x", "trigger": "t",
	"usage": Usage, "create": Create, "temporary": CreateTemporary, "temp": CreateTemporary, "connect": Connect,
}

// Database stands for the one database, as an object of privileges.
var Database = &Relation{Name: Name{Name: "zarrow"}, Kind: "database"}

// AllPrivileges returns those that an object can have.
func (r *Relation) AllPrivileges() Privileges {
	return cmp.Or(map[Kind]Privileges{Schema: "UC", Database.Kind: "CTc"}[r.Kind], "arwdDxt")
}

// The keys of a schema's other grants.
const (
	futureTables = "future"
	onDatabase   = "database"
	onFiles      = "files:"
)

// Access answers who may do what in one version of the catalog. It does not change.
type Access struct{ state *catalog.State }

// Access returns the roles and privileges as the transaction sees them.
func (t *Transaction) Access(ctx context.Context) (Access, error) {
	err := t.begin(ctx)
	return Access{t.durable}, err
}

// Role returns nil if there is none of that name.
func (a Access) Role(name string) *Role {
	if slices.Contains(builtInRoles, name) || name == Everyone {
		return &Role{ID: name, Name: name, Account: Account{Login: name == Administrator, Superuser: name == Administrator}}
	}
	return a.state.Find("", name)
}

// Roles lists them all, but for Everyone.
func (a Access) Roles() (all []*Role) {
	for _, name := range builtInRoles {
		all = append(all, a.Role(name))
	}
	for _, e := range a.state.All() {
		if e.Kind == catalog.Role {
			all = append(all, e)
		}
	}
	return all
}

// NameOf returns the name of the role with an ID, or "" if that has been dropped.
func (a Access) NameOf(id string) string {
	if id == Everyone || slices.Contains(builtInRoles, id) {
		return id
	}
	return cmp.Or(a.state.Get(id), new(Role)).Name
}

// groups lists a role and all that it is a member of, by name.
func (a Access) groups(role string) []string {
	names := []string{Everyone, role}
	for i := 1; i < len(names); i++ {
		for _, id := range cmp.Or(a.Role(names[i]), new(Role)).MemberOf {
			if name := a.NameOf(id); name != "" && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// IsSuperuser reports whether a role may do anything.
func (a Access) IsSuperuser(role string) bool { return cmp.Or(a.Role(role), new(Role)).Superuser }

// IsMember reports whether a role has the privileges of another.
func (a Access) IsMember(role, of string) bool {
	return a.IsSuperuser(role) || slices.Contains(a.groups(role), of)
}

// Owner returns the name of an object's owner.
func (a Access) Owner(r *Relation) string {
	if r.entry == nil || r.entry.Owner == "" {
		return Administrator
	}
	return a.NameOf(r.entry.Owner)
}

func (a Access) grants(r *Relation) catalog.Grants {
	others := a.state.Get(catalog.Public).Others
	var stored, initial catalog.Grants
	switch {
	case r == Database:
		stored, initial = others[onDatabase], catalog.Grants{Everyone: string(CreateTemporary + Connect)}
	case r.Kind == Source:
		stored, initial = others[onFiles+strings.ToLower(r.Name.Name)], others[futureTables]
	case r.entry == nil:
		initial = catalog.Grants{Everyone: string(map[Kind]Privileges{System: Select, Schema: Usage}[r.Kind])}
	case r.entry.ID == catalog.Public || r.entry.ID == Temporary:
		stored, initial = r.entry.Grants, catalog.Grants{Everyone: string(Usage)}
	default:
		stored = r.entry.Grants
	}
	if stored != nil {
		return stored
	}
	return initial
}

// Grants returns what has been granted on an object, by the roles' names.
func (a Access) Grants(r *Relation) map[string]Privileges {
	all := map[string]Privileges{}
	for id, letters := range a.grants(r) {
		if name := a.NameOf(id); name != "" {
			all[name] = Privileges(letters)
		}
	}
	return all
}

// Allows reports whether a role has one privilege on an object.
func (a Access) Allows(role string, r *Relation, p Privileges) bool {
	if a.IsMember(role, a.Owner(r)) {
		return true
	}
	held, granted := Privileges(""), a.Grants(r)
	for _, group := range a.groups(role) {
		held += granted[group] + map[string]Privileges{ReadAllData: Usage + Select, WriteAllData: Usage + Insert + Update + Delete}[group]
	}
	return strings.Contains(string(held), string(p))
}

// require refuses a role that lacks any of some privileges.
func (t *Transaction) require(role string, r *Relation, needed Privileges) error {
	if role == Administrator {
		return nil
	}
	for _, p := range needed {
		if (Access{t.durable}).Allows(role, r, Privileges(p)) {
			continue
		}
		kind, name := r.Kind, cmp.Or(r.Name.Name, r.Schema)
		if kind == Source || kind == System {
			kind = Table
		}
		if needed == Ownership {
			return sqlerr.New(sqlerr.InsufficientPrivilege, "must be owner of %s %s", kind, name)
		}
		return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied for %s %s", kind, name)
	}
	return nil
}

// requireWithin is require for a relation that is reached by its name, and so through its schema.
func (t *Transaction) requireWithin(r *Relation, needed Privileges) error {
	if r.Kind == System {
		return nil
	}
	return cmp.Or(t.require(t.session.Role(), t.schema(r.Schema), Usage), t.require(t.session.Role(), r, needed))
}

func (t *Transaction) schema(name string) *Relation {
	return t.relation(t.find(name, ""))
}

// RequireMember refuses a role that lacks the privileges of another.
func (t *Transaction) RequireMember(ctx context.Context, role, of string) error {
	if role == Administrator {
		return nil
	}
	access, err := t.Access(ctx)
	switch {
	case err != nil || access.IsMember(role, of) && (of != Administrator || access.IsSuperuser(role)):
		return err
	case of == Administrator:
		return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied: only a superuser may do this")
	default:
		return sqlerr.New(sqlerr.InsufficientPrivilege, `permission denied: this needs the privileges of the role "%s"`, of)
	}
}

// ownerID is what a new object records.
func (t *Transaction) ownerID() (string, error) {
	if t.session.Role() == Administrator {
		return "", nil
	}
	role, err := t.role(t.session.Role())
	if err != nil {
		return "", err
	}
	return role.ID, nil
}

// Access returns the newest roles and privileges.
func (c *Catalog) Access(ctx context.Context) (Access, error) {
	state, err := c.log.Latest(ctx)
	return Access{state}, err
}

// FutureGrants returns what a schema's new tables are granted, by the roles' names.
func (a Access) FutureGrants(schema *Relation) map[string]Privileges {
	return a.Grants(&Relation{entry: &catalog.Entry{Grants: cmp.Or(schema.entry, new(catalog.Entry)).Others[futureTables]}})
}
