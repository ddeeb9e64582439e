package pgcatalog

import (
	"context"
	"slices"

	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage"
)

// This file fills the tables that describe schemas, tables and views.

const (
	tableMethodOID      = 2
	defaultCollationOID = 100
)

func init() {
	fill("pg_namespace", "oid nspname nspowner nspacl", func(_ context.Context, c *Catalog, r *rows) {
		for _, o := range c.schemas {
			r.add(number(o.oid), text(o.Schema), c.ownerOf(o), c.accessList(o.Relation))
		}
	})
	fill("pg_class", "oid relname relnamespace relowner relkind relam relpersistence relnatts relacl", fillClasses)
	fill("pg_attribute", "attrelid attname attnum atttypid atttypmod attlen attbyval attndims attstorage attcollation attnotnull atthasdef attacl",
		eachColumn("attrelid", true, func(c *Catalog, r *rows, o *object, n int, f tabular.Field) {
			t, modifier := f.Type, f.Type.Modifier()
			r.add(number(o.oid), text(f.Name), number(n), number(t.OID()), number(modifier), number(t.WireSize()), truth(isByValue(t)),
				number(vector.Bit(t.Kind.IsArray())), storageOf(t), collationOf(t), truth(f.NotNull), truth(f.Default != ""),
				c.columnAccessList(o, f))
		}))
	fill("pg_attrdef", "oid adrelid adnum adbin", eachColumn("adrelid", false, func(_ *Catalog, r *rows, o *object, n int, f tabular.Field) {
		if f.Default != "" {
			r.add(number(oidOf(o.ID()+"."+f.Name)), number(o.oid), number(n), text(f.Default))
		}
	}))
	fill("pg_description", "objoid classoid objsubid description", fillDescriptions)
	fill("pg_rewrite", "oid ev_class ev_action", func(_ context.Context, c *Catalog, r *rows) {
		for _, o := range c.relations {
			if o.Kind == storage.View {
				r.add(ruleOf(o), number(o.oid), text(o.Definition()))
			}
		}
	})
	fill("pg_depend", "classid objid refclassid refobjid deptype", fillDependencies)
	fill("pg_database", "datacl", func(_ context.Context, c *Catalog, r *rows) { r.add(c.accessList(storage.Database)) })
	fill("pg_collation", "oid collname", func(_ context.Context, _ *Catalog, r *rows) {
		r.add(number(defaultCollationOID), text("default"))
		r.add(number(950), text("C"))
		r.add(number(951), text("POSIX"))
	})
	fill("pg_am", "amname", func(_ context.Context, _ *Catalog, r *rows) { r.add(text(storage.TableFormat())) })
	for _, table := range []string{"pg_tablespace", "pg_language"} {
		fill(table, "", func(_ context.Context, _ *Catalog, r *rows) { r.add() })
	}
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
		kind, persistence, columns, acl := either(o.definition() != "", "v", "r"), either(o.Schema == storage.Temporary, "t", "p"), 0, types.Null
		if counted {
			columns = len(c.fieldsOf(ctx, o))
		}
		if listed {
			acl = c.accessList(o.Relation)
		}
		r.add(number(o.oid), text(o.Name.Name), number(c.schema(o.Schema).oid), c.ownerOf(o), text(kind),
			number(either(o.Kind == storage.Table, tableMethodOID, 0)), text(persistence), number(columns), acl)
	}
}

// eachColumn opens only the relations that the query's conditions on a column leave. Without all, it takes only created tables.
func eachColumn(owner string, all bool, add func(c *Catalog, r *rows, o *object, number int, f tabular.Field)) func(context.Context, *Catalog, *rows) {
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
	for _, o := range slices.Concat(c.schemas, c.relations) {
		class, comment := either(o.Kind == storage.Schema, namespaceOID, classOID), o.Comment("")
		if comment != "" {
			r.add(number(o.oid), number(class), number(0), text(comment))
		}
		if !o.HasColumnComments() {
			continue
		}
		for i, f := range c.fieldsOf(ctx, o) {
			if comment := o.Comment(f.Name); comment != "" {
				r.add(number(o.oid), number(class), number(i+1), text(comment))
			}
		}
	}
}

func ruleOf(view *object) types.Value { return number(oidOf("rule " + view.ID())) }

func fillDependencies(_ context.Context, c *Catalog, r *rows) {
	byID := map[string]*object{}
	for _, o := range c.relations {
		byID[o.ID()] = o
	}
	catalog := func(name string) types.Value { return number(definitions()["pg_catalog."+name].oid) }
	classes, schemas, rules := catalog("pg_class"), catalog("pg_namespace"), catalog("pg_rewrite")
	normal, internal := text("n"), text("i")
	for _, o := range c.relations {
		if o.Kind != storage.System {
			r.add(classes, number(o.oid), schemas, number(c.schema(o.Schema).oid), normal)
		}
		if o.Kind == storage.View {
			r.add(rules, ruleOf(o), classes, number(o.oid), internal)
		}
		for _, id := range o.Reads() {
			if read := byID[id]; read != nil {
				r.add(rules, ruleOf(o), classes, number(read.oid), normal)
			}
		}
	}
}
