package pgcatalog

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage"
)

// This file fills the tables that describe schemas, tables and views.

const (
	tableMethodOID      = 2
	defaultCollationOID = 100
	internalLanguageOID = 12
	sqlLanguageOID      = 14
)

func init() {
	fill("pg_namespace", "oid nspname nspowner nspacl", func(_ context.Context, c *Catalog, r *rows) {
		for _, o := range c.schemas {
			r.add(number(o.oid), text(o.Schema), c.ownerOf(o), c.accessList(o.Relation))
		}
	})
	// pg_dump leaves out the privileges that the system's objects have had from the start.
	fill("pg_init_privs", "objoid classoid objsubid privtype initprivs", func(_ context.Context, c *Catalog, r *rows) {
		for _, o := range slices.Concat(c.schemas, c.relations) {
			if o.Schema == "pg_catalog" {
				class, oid := classOf(o)
				r.add(number(oid), catalogOIDOf(class), number(0), text("i"), c.accessList(o.Relation))
			}
		}
	})
	fill("pg_class", "oid relname relnamespace relowner relkind relam relpersistence relnatts relacl "+
		"relhasindex relchecks relhastriggers relispopulated reloptions relhasrules", fillClasses)
	fill("pg_attribute",
		"attrelid attname attnum atttypid atttypmod attlen attbyval attndims attstorage attcollation attnotnull "+
			"atthasdef attacl "+
			"attidentity attgenerated",
		eachColumn("attrelid", true, func(c *Catalog, r *rows, o *object, n int, f tabular.Field) {
			t, modifier, identity := f.Type, f.Type.Modifier(), c.identityOf(o, f)
			r.add(number(o.oid), text(f.Name), number(n), number(c.typeOID(o, f)), number(modifier),
				number(t.WireSize()), truth(isByValue(t)),
				number(vector.Bit(t.Kind.IsArray())),
				storageOf(t),
				collationOf(t),
				truth(f.NotNull),
				truth(c.defaultOf(o, f) != ""),
				c.columnAccessList(o, f), text(identity), text(either(c.generationOf(o, f) != nil, "s", "")))
		}))
	fill("pg_attrdef", "oid adrelid adnum adbin", eachColumn("adrelid", false,
		func(c *Catalog, r *rows, o *object, n int, f tabular.Field) {
			if sql := c.defaultOf(o, f); sql != "" {
				r.add(defaultOID(o, f), number(o.oid), number(n), text(sql))
			}
		}))
	fill("pg_description", "objoid classoid objsubid description", fillDescriptions)
	fill("pg_rewrite", "oid ev_class ev_action", func(_ context.Context, c *Catalog, r *rows) {
		for _, o := range c.relations {
			if o.Definition() != "" {
				r.add(ruleOf(o), number(o.oid), text(o.Definition()))
			}
		}
	})
	fill("pg_depend", "classid objid refclassid refobjid deptype refobjsubid", fillDependencies)
	fill("pg_database", "datacl", func(_ context.Context, c *Catalog, r *rows) {
		r.add(c.accessList(storage.Database))
	})
	fill("pg_collation", "oid collname", func(_ context.Context, _ *Catalog, r *rows) {
		r.add(number(defaultCollationOID), text("default"))
		r.add(number(950), text("C"))
		r.add(number(951), text("POSIX"))
	})
	fill("pg_am", "oid amname amtype", func(_ context.Context, _ *Catalog, r *rows) {
		for i, format := range storage.TableFormats() {
			r.add(number(tableMethodOID+i), text(format), text("t"))
		}
		for _, method := range slices.Sorted(maps.Keys(indexMethods)) {
			r.add(number(indexMethods[method]), text(method), text("i"))
		}
	})
	fill("pg_language", "oid lanname", func(_ context.Context, _ *Catalog, r *rows) {
		r.add(number(internalLanguageOID), text("internal"))
		r.add(number(sqlLanguageOID), text("sql"))
	})
	fill("pg_tablespace", "", func(_ context.Context, _ *Catalog, r *rows) { r.add() })
}

// definition returns a view's query, and "" for a table.
func (o *object) definition() string {
	if o.Kind == storage.System {
		return definitions()[o.String()].sql
	}
	return o.Definition()
}

func fillClasses(ctx context.Context, c *Catalog, r *rows) {
	counted, listed := r.reads("relnatts"), r.reads("relacl")
	for _, o := range c.relations {
		if !r.admits("oid", o.oid) {
			continue
		}
		persistence, columns, acl, options := either(o.Schema == storage.Temporary, "t", "p"), 0, types.Null, types.Null
		if counted {
			columns = len(c.fieldsOf(ctx, o))
		}
		if listed {
			acl = c.accessList(o.Relation)
		}
		if o.Kind == storage.Table && r.reads("reloptions") {
			options = c.optionsOf(ctx, o)
		}
		kind, method := kindOf(o)
		indexes, checks, hasForeignKeys := c.countParts(o)
		r.add(number(o.oid), text(o.Name.Name), number(c.schema(o.Schema).oid), c.ownerOf(o), text(kind),
			number(method),
			text(persistence), number(columns), acl, truth(indexes > 0), number(checks), truth(hasForeignKeys),
			truth(o.Entry == nil || !o.Entry.Unpopulated), options, truth(o.definition() != ""))
	}
}

// kindOf returns a relation's relkind and relam.
func kindOf(o *object) (kind string, method int) {
	switch o.Kind {
	case storage.Index:
		return "i", indexMethods[cmp.Or(o.Entry.Rule.Method, "btree")]
	case storage.Sequence:
		return "S", 0
	case storage.Table:
		return either(o.Entry.IsMaterialized(), "m", "r"),
			tableMethodOID + max(slices.Index(storage.TableFormats(), o.Entry.Format), 0)
	default:
		return either(o.definition() != "", "v", "r"), 0
	}
}

// optionsOf shows a table's partition columns as the option that makes them.
func (c *Catalog) optionsOf(ctx context.Context, o *object) types.Value {
	var columns []string
	for _, f := range c.fieldsOf(ctx, o) {
		if f.Partition {
			columns = append(columns, f.Name)
		}
	}
	if columns == nil {
		return types.Null
	}
	return list([]string{"partition_by=" + strings.Join(columns, ",")})
}

// eachColumn opens only the relations that the query's conditions on a column leave. Without all, it takes only created
// tables.
func eachColumn(
	owner string, all bool, add func(c *Catalog, r *rows, o *object, number int, f tabular.Field),
) func(context.Context, *Catalog, *rows) {
	return func(ctx context.Context, c *Catalog, r *rows) {
		for _, o := range c.relations {
			if (all || o.Kind == storage.Table) && r.admits(owner, o.oid) && ctx.Err() == nil {
				for i, f := range c.fieldsOf(ctx, o) {
					add(c, r, o, i+1, f)
				}
			}
		}
	}
}

func fillDescriptions(ctx context.Context, c *Catalog, r *rows) {
	for _, o := range slices.Concat(c.schemas, c.relations, c.entries) {
		class, oid := classOf(o)
		if comment := o.Comment(""); comment != "" {
			r.add(number(oid), catalogOIDOf(class), number(0), text(comment))
		}
		if !o.HasColumnComments() {
			continue
		}
		for i, f := range c.fieldsOf(ctx, o) {
			if comment := o.Comment(f.Name); comment != "" {
				r.add(number(o.oid), number(classOID), number(i+1), text(comment))
			}
		}
	}
}

func ruleOf(view *object) types.Value { return number(oidOf("rule " + view.ID())) }

func catalogOIDOf(table string) types.Value { return number(definitions()["pg_catalog."+table].oid) }

// classOf returns the table that lists an object, and its OID there. A key counts as its constraint.
func classOf(o *object) (table string, oid int64) {
	if o.Entry != nil && o.Entry.Noun() == string(storage.Constraint) {
		return "pg_constraint", constraintOID(o)
	}
	return cmp.Or(map[storage.Kind]string{
		storage.Schema:   "pg_namespace",
		storage.Function: "pg_proc",
		storage.Enum:     "pg_type",
		storage.Server:   "pg_foreign_server",
	}[o.Kind], "pg_class"), o.oid
}

func fillDependencies(ctx context.Context, c *Catalog, r *rows) {
	add := func(table string, oid types.Value, on *object, kind string, column int) {
		if on != nil {
			class, other := classOf(on)
			r.add(catalogOIDOf(table), oid, catalogOIDOf(class), number(other), text(kind), number(column))
		}
	}
	for _, o := range slices.Concat(c.relations, c.entries) {
		table, own := classOf(o)
		oid := number(own)
		if o.Kind != storage.System && o.Kind != storage.Server && (o.Entry == nil || o.Entry.Rule == nil) {
			add(table, oid, c.schema(o.Schema), "n", 0)
		}
		e := o.Entry
		switch {
		case e == nil || e.IsRemote() || (e.Rule != nil && e.Rule.Type == storage.Generation):
			continue
		case e.Series != nil && e.Of != "":
			column := tabular.FieldIndex(c.fieldsOf(ctx, c.byID[e.Of]), e.Series.Column) + 1
			add(table, oid, c.byID[e.Of], either(e.Series.Identity != "", "i", "a"), column)
		case e.Of != "":
			add(table, oid, c.byID[e.Of], "a", 0)
		case o.Kind == storage.Table:
			c.addColumnDependencies(ctx, o, add)
		}
		if e.SQL != "" {
			table, oid = "pg_rewrite", ruleOf(o)
			add(table, oid, o, "i", 0)
		}
		for _, id := range append(o.Reads(), e.Uses...) {
			add(table, oid, c.byID[id], "n", 0)
		}
	}
}

func (c *Catalog) addColumnDependencies(
	ctx context.Context, o *object, add func(string, types.Value, *object, string, int),
) {
	for _, column := range o.Entry.Columns {
		add("pg_class", number(o.oid), c.byID[column.Enum], "n", 0)
	}
	if len(c.entries) == 0 &&
		!slices.ContainsFunc(c.relations, func(o *object) bool { return o.Kind == storage.Sequence }) {
		return // No default can depend on anything, so no table need be opened.
	}
	for i, f := range c.fieldsOf(ctx, o) {
		if c.defaultOf(o, f) == "" {
			continue
		}
		add("pg_attrdef", defaultOID(o, f), o, "a", i+1)
		for _, call := range storage.SequenceCall.FindAllStringSubmatch(f.Default, -1) {
			add("pg_attrdef", defaultOID(o, f), c.byID[call[1]], "n", 0)
		}
	}
}
