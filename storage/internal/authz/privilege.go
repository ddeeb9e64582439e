// Package authz answers who may do what.
package authz

import (
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/storage/internal/catalog"
)

// Administrator is the superuser that always exists.
const Administrator = "zarrow"

// The roles that are built in. Every role is a member of Everyone. Their IDs are their names.
const (
	Everyone     = "public"
	ReadAllData  = "pg_read_all_data"
	WriteAllData = "pg_write_all_data"
	ReadFiles    = "pg_read_server_files"
	WriteFiles   = "pg_write_server_files"
)

var builtInRoles = []string{Administrator, ReadAllData, WriteAllData, ReadFiles, WriteFiles}

// IsBuiltIn reports whether a name or ID is that of a role which has no entry.
func IsBuiltIn(role string) bool { return role == Everyone || slices.Contains(builtInRoles, role) }

// Privileges is a set of letters, as in PostgreSQL's access lists.
type Privileges string

// The privileges that are enforced. Ownership cannot be granted.
const (
	Select          Privileges = "r"
	Insert          Privileges = "a"
	Update          Privileges = "w"
	Delete          Privileges = "d"
	Truncate        Privileges = "D"
	References      Privileges = "x"
	Usage           Privileges = "U"
	Create          Privileges = "C"
	CreateTemporary Privileges = "T"
	Connect         Privileges = "c"
	Ownership       Privileges = "*"
)

// ColumnPrivileges are those that can be granted on a column.
const ColumnPrivileges Privileges = "arwx"

// PrivilegeNames gives each privilege's letter by its name in GRANT.
var PrivilegeNames = map[string]Privileges{
	"select": Select, "insert": Insert, "update": Update, "delete": Delete, "truncate": Truncate,
	"references": References, "trigger": "t",
	"usage": Usage, "create": Create, "temporary": CreateTemporary, "temp": CreateTemporary, "connect": Connect,
}

// AllPrivileges returns the privileges that an object of a kind can have.
func AllPrivileges(kind catalog.Kind) Privileges {
	switch kind {
	case catalog.Schema:
		return Usage + Create
	case catalog.Sequence:
		return Select + Update + Usage
	case catalog.Server:
		return Usage
	case catalog.Database:
		return Create + CreateTemporary + Connect
	default:
		return "arwdDxt"
	}
}

// Database stands for the one database, as an object of privileges.
var Database = &catalog.Relation{Name: catalog.Name{Name: "zarrow"}, Kind: catalog.Database}

// FutureTables is the key among a schema's other grants of those with which its tables start.
const FutureTables = "future"

// OtherKey returns the key, among the other grants of the schema public, of the database or of a table of files.
func OtherKey(r *catalog.Relation) string {
	if r.Kind == catalog.Database {
		return "database"
	}
	return "files:" + strings.ToLower(r.Name.Name)
}
