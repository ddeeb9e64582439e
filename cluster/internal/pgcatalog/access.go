package pgcatalog

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/storage"
)

// This file describes roles and privileges.

func init() {
	fill("pg_roles", "oid rolname rolsuper rolcreaterole rolcreatedb rolcanlogin rolconfig rolconnlimit",
		func(_ context.Context, c *Catalog, r *rows) {
			for _, role := range c.access.Roles() {
				limit := types.IntValue(int64(*cmp.Or(role.ConnectionLimit, new(int32(-1)))))
				r.add(number(oidOf(role.ID)), text(role.Name), truth(role.Superuser), truth(role.Superuser),
					truth(false),
					truth(role.Login), settingsOf(role), limit)
			}
		})
	fill("pg_db_role_setting", "setrole setconfig", func(_ context.Context, c *Catalog, r *rows) {
		for _, role := range c.access.Roles() {
			if len(role.Settings) > 0 {
				r.add(number(oidOf(role.ID)), settingsOf(role))
			}
		}
	})
	fill("pg_auth_members", "roleid member", func(_ context.Context, c *Catalog, r *rows) {
		for _, role := range c.access.Roles() {
			for _, id := range role.MemberOf {
				if c.access.NameOf(id) != "" {
					r.add(number(oidOf(id)), number(oidOf(role.ID)))
				}
			}
		}
	})
	fill("pg_default_acl", "oid defaclrole defaclnamespace defaclacl", func(_ context.Context, c *Catalog, r *rows) {
		for _, o := range c.schemas {
			if items := accessItems(c.access.FutureGrants(o.Relation), c.access.Owner(o.Relation)); items != nil {
				r.add(number(oidOf("future "+o.ID())), c.ownerOf(o), number(o.oid), list(items))
			}
		}
	})

	define("pg_get_userbyid(oid) name", func(c call) (types.Value, error) {
		return text(cmp.Or(c.roleName(c.values[0].Int()), fmt.Sprintf("unknown (OID=%d)", c.values[0].Int()))), nil
	})
	for _, user := range []string{"", "oid|text, "} {
		define("has_table_privilege("+user+"oid|text, text) bool", allowed(relationArgument))
		define("has_sequence_privilege("+user+"oid|text, text) bool", allowed(relationArgument))
		define("has_any_column_privilege("+user+"oid|text, text) bool", allowedOn(2, relationArgument, anyColumn))
		define(
			"has_column_privilege("+user+"oid|text, int4|text, text) bool",
			allowedOn(3, relationArgument, columnArgument),
		)
		define("has_schema_privilege("+user+"oid|text, text) bool", allowed(schemaArgument))
		define("has_database_privilege("+user+"oid|text, text) bool", allowed(
			func(call, int) (*storage.Relation, error) {
				return storage.Database, nil
			}))
		// Every role may call every function.
		define("has_function_privilege("+user+"oid|text, text) bool", constant(truth(true)))
		define("pg_has_role("+user+"oid|text, text) bool", hasRole)
	}
	define("acldefault(text, oid) aclitem[]", func(c call) (types.Value, error) {
		owner := c.roleName(c.values[1].Int())
		of := &storage.Relation{Kind: map[string]storage.Kind{
			"n": storage.Schema, "s": storage.Sequence, "S": storage.Server, "d": storage.Database.Kind,
		}[c.values[0].Str]}
		return list(accessItems(map[string]storage.Privileges{owner: storage.AllPrivileges(of.Kind)}, owner)), nil
	})
	function.SetColumns["aclexplode"] = []function.ColumnOfSet{
		{Name: "grantor", Type: typeNamed("oid")},
		{Name: "grantee", Type: typeNamed("oid")},
		{Name: "privilege_type", Type: typeNamed("text")},
		{Name: "is_grantable", Type: typeNamed("bool")},
	}
	define("aclexplode(aclitem[]) setof record", explode)
}

func settingsOf(role *storage.Entry) types.Value { return assignments(role.Settings) }

func assignments(values map[string]string) types.Value {
	var items []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		items = append(items, name+"="+values[name])
	}
	return list(items)
}

func accessItems(grants map[string]storage.Privileges, grantor string) (items []string) {
	for _, role := range slices.Sorted(maps.Keys(grants)) {
		grantee := ""
		if role != storage.Everyone {
			grantee = types.QuoteName(role)
		}
		items = append(items, fmt.Sprintf("%s=%s/%s", grantee, grants[role], types.QuoteName(grantor)))
	}
	return items
}

// accessList is NULL where nothing is granted.
func (c *Catalog) accessList(r *storage.Relation) types.Value {
	owner, grants := c.access.Owner(r), c.access.Grants(r)
	delete(grants, owner)
	if len(grants) == 0 {
		return types.Null
	}
	return list(append(
		accessItems(map[string]storage.Privileges{owner: storage.AllPrivileges(r.Kind)}, owner),
		accessItems(grants, owner)...,
	))
}

func (c *Catalog) columnAccessList(o *object, f tabular.Field) types.Value {
	grants := c.access.ColumnGrants(o.Relation, f.ID)
	if len(grants) == 0 {
		return types.Null
	}
	return list(accessItems(grants, c.access.Owner(o.Relation)))
}

var accessItem = regexp.MustCompile(`^("(?:[^"]|"")*"|[^=]*)=(\w*)/(.+)$`)

func explode(c call) (types.Value, error) {
	role := func(written string) types.Value {
		return number(c.roleOID(strings.Join(types.SplitNames(written), "")))
	}
	var all [][]types.Value
	for item := range types.Elements(types.ACLItem.Type(), c.values[0]) {
		parts := accessItem.FindStringSubmatch(item.Str)
		if parts == nil {
			return types.Null, sqlerr.New(sqlerr.InvalidText, `invalid input syntax for type aclitem: "%s"`, item.Str)
		}
		for _, name := range slices.Sorted(maps.Keys(storage.PrivilegeNames)) {
			if name != "temp" && strings.Contains(parts[2], string(storage.PrivilegeNames[name])) {
				all = append(all, []types.Value{
					role(parts[3]), role(parts[1]), text(strings.ToUpper(name)), truth(false),
				})
			}
		}
	}
	return records("aclexplode", all), nil
}

// role takes an OID or a name. Before the first argument stands the session's.
func (c call) role(i int) (string, error) {
	switch {
	case i < 0:
		return c.session.Role(), nil
	case c.args[i].Type.Kind.IsInteger():
		return c.roleName(c.values[i].Int()), nil
	case c.access.Role(c.values[i].Str) == nil:
		return "", sqlerr.New(sqlerr.UndefinedObject, `role "%s" does not exist`, c.values[i].Str)
	default:
		return c.values[i].Str, nil
	}
}

func hasRole(c call) (types.Value, error) {
	member, err := c.role(len(c.values) - 3)
	of, otherErr := c.role(len(c.values) - 2)
	return truth(c.access.IsMember(member, of)), cmp.Or(err, otherErr)
}

func relationArgument(c call, i int) (*storage.Relation, error) {
	o, err := c.relation(i)
	return cmp.Or(o, new(object)).Relation, err
}

func schemaArgument(c call, i int) (_ *storage.Relation, err error) {
	oid := c.values[i].Int()
	if !c.args[i].Type.Kind.IsInteger() {
		oid, err = c.oidNamed(types.RegNamespace, types.QuoteName(c.values[i].Str))
	}
	return cmp.Or(c.byOID[oid], new(object)).Relation, err
}

// allowed is for a function whose last two arguments are an object and privileges, of which the role
// needs one.
func allowed(find func(call, int) (*storage.Relation, error)) body {
	return allowedOn(2, find, func(call) (int32, bool, error) { return storage.WholeObject, true, nil })
}

func anyColumn(call) (int32, bool, error) { return storage.AnyColumn, true, nil }

// columnArgument returns the ID of the column that the last argument but one names or numbers, if there is one.
func columnArgument(c call) (id int32, exists bool, err error) {
	i := len(c.values) - 2
	o, err := c.relation(i - 1)
	if err != nil {
		return 0, false, err
	}
	fields, index := c.fieldsOf(c.ctx, o), int(c.values[i].Int())-1
	if !c.args[i].Type.Kind.IsInteger() {
		index, err = tabular.FindField(fields, o.Name.Name, c.values[i].Str)
	}
	if err != nil || index < 0 || index >= len(fields) {
		return 0, false, err
	}
	return fields[index].ID, true, nil
}

// allowedOn is allowed for a function whose object is n arguments from the end, and for privileges that may have been
// granted on a column.
func allowedOn(n int, find func(call, int) (*storage.Relation, error), columnOf func(call) (int32, bool, error)) body {
	return func(c call) (types.Value, error) {
		role, roleErr := c.role(len(c.values) - n - 1)
		r, err := find(c, len(c.values)-n)
		err = cmp.Or(roleErr, err)
		if r == nil || err != nil {
			return types.Null, err
		}
		column, exists, err := columnOf(c)
		if !exists {
			return types.Null, err
		}
		for written := range strings.SplitSeq(strings.ToLower(c.values[len(c.values)-1].Str), ",") {
			name, toGrant := strings.CutSuffix(strings.TrimSpace(written), " with grant option")
			privilege, known := storage.PrivilegeNames[name]
			if !known {
				return types.Null, sqlerr.New(sqlerr.InvalidParameterValue, `unrecognized privilege type: "%s"`, name)
			}
			if toGrant {
				privilege = storage.Ownership
			}
			if c.access.AllowsColumn(role, r, privilege, column) {
				return truth(true), nil
			}
		}
		return truth(false), nil
	}
}
