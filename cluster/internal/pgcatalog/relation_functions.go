package pgcatalog

import (
	"cmp"
	"strings"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/storage"
)

// This file holds the functions that tell of schemas, tables and views.

// relationNamed reads a name as regclass does.
func (c *Catalog) relationNamed(written string) (*object, error) {
	parts := append([]string{"", ""}, types.SplitNames(written)...)
	name := storage.Name{Schema: parts[len(parts)-2], Name: parts[len(parts)-1]}
	if o := c.find(name); o != nil && name.Name != "" {
		return o, nil
	}
	return nil, sqlerr.New(sqlerr.UndefinedTable, `relation "%s" does not exist`, name)
}

// relation takes an OID or a name. It gives nil for an OID that is no relation's.
func (c call) relation(i int) (*object, error) {
	if !c.args[i].Type.Kind.IsInteger() {
		return c.relationNamed(c.values[i].Str)
	}
	if o := c.byOID[c.values[i].Int()]; o != nil && o.Kind != storage.Schema && c.byName[o.Name] == o {
		return o, nil
	}
	return nil, nil
}

// onRelation is for a function that is NULL if its first argument is no relation.
func onRelation(f func(c call, o *object) types.Value) body {
	return func(c call) (types.Value, error) {
		o, err := c.relation(0)
		if o == nil {
			return types.Null, err
		}
		return f(c, o), nil
	}
}

// measured is NULL for files that cannot be read. It tells nothing of a table that the role cannot read either.
func measured(pick func(rows, bytes int64) int64) body {
	return onRelation(func(c call, o *object) types.Value {
		if !c.access.Allows(c.session.Role(), o.Relation, storage.Select) {
			return types.Null
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		rows, bytes, err := c.files.Names.Size(c.ctx, o.Relation)
		if err != nil {
			return types.Null
		}
		return number(pick(rows, bytes))
	})
}

func init() {
	define("pg_table_is_visible(oid) bool", onRelation(func(c call, o *object) types.Value {
		return truth(c.isVisible(o))
	}))
	define("pg_get_viewdef(oid|text, bool?) text", onRelation(func(c call, o *object) types.Value {
		if o.definition() == "" {
			return types.Null
		}
		return text(" " + c.queryOf(o) + ";")
	}))
	define("pg_get_expr(text, oid, bool?) text", func(c call) (types.Value, error) { return c.values[0], nil })
	define("obj_description(oid, text?) text", func(c call) (types.Value, error) {
		o := cmp.Or(c.byOID[c.values[0].Int()], c.constraintAt(c.values[0].Int()))
		if o == nil {
			return types.Null, nil
		}
		if class, oid := classOf(o); oid != c.values[0].Int() || (len(c.values) > 1 && c.values[1].Str != class) {
			return types.Null, nil
		}
		return optional(o.Comment("")), nil
	})
	define("col_description(oid, int4) text", onRelation(func(c call, o *object) types.Value {
		if !o.HasColumnComments() {
			return types.Null
		}
		fields, index := c.fieldsOf(c.ctx, o), c.values[1].Int()-1
		if index < 0 || index >= int64(len(fields)) {
			return types.Null
		}
		return optional(o.Comment(fields[index].Name))
	}))
	bytes := measured(func(_, bytes int64) int64 { return bytes })
	define("pg_relation_size(oid|text) int8", bytes)
	define("pg_table_size(oid|text) int8", bytes)
	define("pg_total_relation_size(oid|text) int8", bytes)
	define("pg_indexes_size(oid|text) int8", onRelation(func(call, *object) types.Value { return number(0) }))
	define("pg_stat_get_live_tuples(oid) int8", measured(func(rows, _ int64) int64 { return rows }))
	everything := func(c call) (types.Value, error) {
		var total int64
		for _, o := range c.relations {
			size, _ := bytes(call{c.Catalog, []types.Value{number(o.oid)}, []function.Arg{{Type: types.OID.Type()}}})
			total += size.Int()
		}
		return number(total), nil
	}
	define("pg_database_size(oid|text) int8", everything)
	define("pg_tablespace_size(oid|text) int8", everything) // there is one of each
	define("pg_relation_is_publishable(oid) bool", onRelation(func(call, *object) types.Value { return truth(false) }))
	define("pg_my_temp_schema() oid", func(c call) (types.Value, error) {
		return number(c.schema(storage.Temporary).oid), nil
	})
	define("pg_is_other_temp_schema(oid) bool", constant(truth(false))) // no session sees another's
	define("current_schemas(bool) name[]", func(c call) (types.Value, error) {
		return text(list(append([]string{"pg_catalog"}[:c.values[0].Int()], c.path...)).Str), nil
	})
	define("pg_encoding_to_char(int4) name", func(c call) (types.Value, error) {
		return text(map[int64]string{0: "SQL_ASCII", 6: "UTF8"}[c.values[0].Int()]), nil
	})
	define("pg_char_to_encoding(text) int4", func(c call) (types.Value, error) {
		return number(either(strings.EqualFold(c.values[0].Str, "UTF8"), 6, -1)), nil
	})
	define("getdatabaseencoding() name", constant(text("UTF8")))
	define("pg_client_encoding() name", func(c call) (types.Value, error) {
		name, err := c.session.Setting("client_encoding")
		return text(name), err
	})
	// Scans are not counted, as pg_stat_all_tables shows too.
	define("pg_stat_get_numscans(oid) int8", constant(types.Null))
	define("pg_tablespace_location(oid) text", constant(text("")))

	// These describe objects of kinds that Zarrow lacks, and PostgreSQL gives NULL for an object that does not exist.
	for _, signature := range []string{
		"pg_get_triggerdef(oid, bool?)", "pg_get_ruledef(oid, bool?)",
		"pg_get_partkeydef(oid)",
		"pg_get_partition_constraintdef(oid)",
		"pg_get_statisticsobjdef(oid)",
		"pg_get_statisticsobjdef_columns(oid)",
		"pg_get_function_sqlbody(oid)", "shobj_description(oid, text)",
	} {
		define(signature+" text", constant(types.Null))
	}
	define("pg_partition_ancestors(oid) setof regclass", constant(text("")))
	define("pg_partition_tree(oid) setof record", constant(text(""))) // a partition is no relation of its own
	function.SetColumns["pg_partition_tree"] = []function.ColumnOfSet{
		{Name: "relid", Type: types.RegClass.Type()},
		{Name: "parentrelid", Type: types.RegClass.Type()},
		{Name: "isleaf", Type: typeNamed("bool")},
		{Name: "level", Type: typeNamed("int4")},
	}
}
