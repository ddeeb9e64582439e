package pgcatalog

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/parser"
	"github.com/zarrowdb/zarrow/storage"
)

// This file describes indexes and constraints.

var indexMethods = map[string]int{"btree": 403, "hash": 405, "gist": 783, "gin": 2742, "brin": 3580, "spgist": 4000}

func init() {
	fill("pg_index",
		"indexrelid indrelid indnatts indnkeyatts indisunique indnullsnotdistinct indisprimary indimmediate "+
			"indkey indoption indclass indcollation indexprs indpred", fillIndexes)
	fill("pg_constraint", "oid conname connamespace contype condeferrable condeferred convalidated conrelid conindid "+
		"confrelid confupdtype confdeltype confmatchtype conkey confkey conbin connoinherit", fillConstraints)
	define("pg_get_constraintdef(oid, bool?) text", func(c call) (types.Value, error) {
		if o := c.constraintAt(c.values[0].Int()); o != nil {
			return text(c.constraintDefinition(o, len(c.values) > 1 && c.values[1].IsTrue())), nil
		}
		return types.Null, nil
	})
	define("pg_get_indexdef(oid, int4?, bool?) text", func(c call) (types.Value, error) {
		o := c.entryAt(storage.Index, c.values[0].Int())
		if o == nil {
			return types.Null, nil
		}
		if columns := c.indexColumns(o); len(c.values) > 1 && c.values[1].Int() != 0 {
			at := int(c.values[1].Int())
			return text(strings.Join(columns[min(max(at-1, 0), len(columns)):min(max(at, 0), len(columns))], "")), nil
		}
		return text(c.indexDefinition(o, len(c.values) > 2 && c.values[2].IsTrue())), nil
	})
}

// constraintOID differs from that of a key's index. It is derived by a step that can be undone.
func constraintOID(o *object) int64 { return o.oid ^ int64(vector.Bit(o.Kind == storage.Index))<<13 }

func (c *Catalog) constraintAt(oid int64) *object {
	o := cmp.Or(c.entryAt(storage.Constraint, oid), c.entryAt(storage.Index, oid^1<<13))
	if o != nil && isConstraint(o) {
		return o
	}
	return nil
}

func isConstraint(o *object) bool {
	return o.Entry != nil && o.Entry.Noun() == string(storage.Constraint) && o.Entry.Rule.Type != storage.Generation
}

func (c *Catalog) partsOf(o *object) []*storage.Entry {
	if o.Kind != storage.Table {
		return nil
	}
	return c.all.Parts(o.Entry)
}

// countParts counts a foreign key for both its tables, as the triggers do by which clients look for one.
func (c *Catalog) countParts(o *object) (indexes, checks int, hasForeignKeys bool) {
	for _, part := range c.partsOf(o) {
		switch {
		case part.Kind == storage.Index:
			indexes, hasForeignKeys = indexes+1, hasForeignKeys || len(c.all.Dependents(part)) > 0
		case part.Rule != nil:
			checks += vector.Bit(part.Rule.Type == storage.Check)
			hasForeignKeys = hasForeignKeys ||
				part.Rule.Type == storage.ForeignKey
		}
	}
	return indexes, checks, hasForeignKeys
}

// identityOf returns a column's attidentity.
func (c *Catalog) identityOf(o *object, f tabular.Field) string {
	for _, part := range c.partsOf(o) {
		if part.Series != nil && part.Series.Column == f.ID && part.Series.Identity != "" {
			return either(part.Series.Identity == "always", "a", "d")
		}
	}
	return ""
}

func (c *Catalog) generationOf(o *object, f tabular.Field) *storage.Entry {
	for _, part := range c.partsOf(o) {
		if part.Rule != nil && part.Rule.Type == storage.Generation && part.Rule.Keys[0].Column == f.ID {
			return part
		}
	}
	return nil
}

func defaultOID(o *object, f tabular.Field) types.Value { return number(oidOf(o.ID() + "." + f.Name)) }

// defaultOf returns a column's default, or the expression that generates it, as PostgreSQL shows those.
func (c *Catalog) defaultOf(o *object, f tabular.Field) string {
	if rule := c.generationOf(o, f); rule != nil {
		return c.expression(rule, rule.Rule.SQL)
	}
	if f.Default == "" || c.identityOf(o, f) != "" {
		return ""
	}
	return storage.SequenceCall.ReplaceAllStringFunc(f.Default, func(call string) string {
		if sequence := c.byID[storage.SequenceCall.FindStringSubmatch(call)[1]]; sequence != nil {
			return "nextval(" + types.QuoteString(c.qualified(sequence)) + "::regclass)"
		}
		return call
	})
}

// indexFields returns an index's columns. One that is an expression is shown as text.
func (c *Catalog) indexFields(ctx context.Context, o *object) (fields []tabular.Field) {
	own := c.fieldsOf(ctx, c.byID[o.Entry.Of])
	for _, id := range append(o.Entry.Rule.Columns(), o.Entry.Rule.Included...) {
		f := tabular.Field{Name: "expr", Type: types.Of(types.Text)}
		if i := tabular.FieldIndex(own, id); i >= 0 {
			f.Name, f.Type = own[i].Name, own[i].Type
		}
		fields = append(fields, f)
	}
	return fields
}

// numbers returns the array of the numbers that some columns have in a table. That of an expression is 0.
func (c *Catalog) numbers(table *object, ids []int32) types.Value {
	var array []byte
	for _, id := range ids {
		array = types.AppendElement(
			array, types.Of(types.Int2), number(tabular.FieldIndex(c.fieldsOf(c.ctx, table), id)+1),
		)
	}
	return optional(string(array))
}

func fillIndexes(_ context.Context, c *Catalog, r *rows) {
	for _, o := range c.ofKind(storage.Index) {
		rule, table := o.Entry.Rule, c.byID[o.Entry.Of]
		if !r.admits("indrelid", table.oid) {
			continue
		}
		var options, zeros []byte
		var exprs []string
		for _, k := range rule.Keys {
			isDescending := strings.Contains(k.Options, " DESC")
			nullsFirst := strings.HasSuffix(k.Options, " FIRST") ||
				(isDescending && !strings.HasSuffix(k.Options, " LAST"))
			options = types.AppendElement(
				options, types.Of(types.Int2), number(vector.Bit(isDescending)+2*vector.Bit(nullsFirst)),
			)
			zeros = types.AppendElement(zeros, types.OID.Type(), number(0))
			if k.SQL != "" {
				exprs = append(exprs, c.expression(o.Entry, k.SQL))
			}
		}
		r.add(number(o.oid), number(table.oid), number(len(rule.Keys)+len(rule.Included)), number(len(rule.Keys)),
			truth(rule.IsUnique()),
			truth(rule.NullsEqual),
			truth(rule.Type == storage.PrimaryKey),
			truth(!rule.Deferrable),
			c.numbers(table, append(rule.Columns(), rule.Included...)),
			text(string(options)),
			text(string(zeros)),
			text(string(zeros)),
			optional(strings.Join(exprs, ", ")), optional(parenthesized(c.expression(o.Entry, rule.SQL))))
	}
}

func parenthesized(sql string) string { return either(sql == "", "", "("+sql+")") }

var actionLetters = map[string]string{"": "a", "RESTRICT": "r", "CASCADE": "c", "SET NULL": "n", "SET DEFAULT": "d"}

func fillConstraints(ctx context.Context, c *Catalog, r *rows) {
	for _, o := range slices.Concat(c.relations, c.entries) {
		if !isConstraint(o) || !r.admits("conrelid", c.byID[o.Entry.Of].oid) {
			continue
		}
		rule, table := o.Entry.Rule, c.byID[o.Entry.Of]
		columns, index, parent, referenced := rule.Columns(), o.oid, int64(0), types.Null
		onUpdate, onDelete, match := " ", " ", " "
		switch rule.Type {
		case storage.ForeignKey:
			key := c.byID[o.Entry.Uses[0]]
			index = key.oid
			parent = c.byID[key.Entry.Of].oid
			referenced = c.numbers(c.byID[key.Entry.Of], rule.Referenced)
			onUpdate = actionLetters[rule.OnUpdate]
			onDelete = actionLetters[rule.OnDelete]
			match = either(rule.MatchFull, "f", "s")
		case storage.Check:
			index = 0
			for _, name := range parser.ColumnsIn(rule.SQL) {
				if i, err := tabular.FindField(c.fieldsOf(ctx, table), "", name); err == nil {
					columns = append(columns, c.fieldsOf(ctx, table)[i].ID)
				}
			}
		default:
		}
		r.add(number(constraintOID(o)), text(o.Name.Name), number(c.schema(o.Schema).oid), text(string(rule.Type[:1])),
			truth(rule.Deferrable), truth(rule.Deferred), truth(!rule.NotValid), number(table.oid), number(index),
			number(parent),
			text(onUpdate), text(onDelete), text(match), c.numbers(table, columns), referenced,
			optional(parenthesized(c.expression(o.Entry, rule.SQL))), truth(rule.Type != storage.Check))
	}
}

func (c *Catalog) columnList(table *object, ids []int32) string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = types.QuoteName(storage.FieldName(c.fieldsOf(c.ctx, table), id))
	}
	return "(" + strings.Join(names, ", ") + ")"
}

func (c *Catalog) constraintDefinition(o *object, isPretty bool) string {
	rule, table := o.Entry.Rule, c.byID[o.Entry.Of]
	sql := strings.ToUpper(string(rule.Type)) + either(rule.NullsEqual, " NULLS NOT DISTINCT ", " ")
	switch rule.Type {
	case storage.Check:
		condition := parenthesized(c.expression(o.Entry, rule.SQL))
		sql += either(isPretty, condition, parenthesized(condition))
	case storage.ForeignKey:
		parent := c.byID[c.byID[o.Entry.Uses[0]].Entry.Of]
		sql += c.columnList(table, rule.Columns()) + " REFERENCES " + c.qualified(parent) +
			c.columnList(parent, rule.Referenced)
		sql += either(rule.MatchFull, " MATCH FULL", "") + either(rule.OnUpdate != "", " ON UPDATE "+rule.OnUpdate, "")
		sql += either(rule.OnDelete != "", " ON DELETE "+rule.OnDelete, "")
	default:
		sql += c.columnList(table, rule.Columns()) +
			either(rule.Included != nil, " INCLUDE "+c.columnList(table, rule.Included), "")
	}
	sql += either(rule.Deferrable, " DEFERRABLE", "") + either(rule.Deferred, " INITIALLY DEFERRED", "")
	return sql + either(rule.NotValid, " NOT VALID", "")
}

var functionCall = regexp.MustCompile(`^[\w.]+\([^()]*\)$`)

// indexColumns returns an index's keys as SQL, and then its other columns.
func (c *Catalog) indexColumns(o *object) (columns []string) {
	for i, f := range c.indexFields(c.ctx, o) {
		sql := types.QuoteName(f.Name)
		if keys := o.Entry.Rule.Keys; i < len(keys) && keys[i].SQL != "" {
			sql = c.expression(o.Entry, keys[i].SQL)
			if !functionCall.MatchString(sql) {
				sql = parenthesized(sql)
			}
		}
		columns = append(columns, sql)
	}
	return columns
}

func (c *Catalog) indexDefinition(o *object, isPretty bool) string {
	rule, table := o.Entry.Rule, c.byID[o.Entry.Of]
	keys := c.indexColumns(o)[:len(rule.Keys)]
	for i, k := range rule.Keys {
		keys[i] += k.Options
	}
	name := either(isPretty, c.qualified(table), types.QuoteName(table.Schema)+"."+types.QuoteName(table.Name.Name))
	sql := fmt.Sprintf("CREATE %sINDEX %s ON %s USING %s (%s)", either(rule.IsUnique(), "UNIQUE ", ""),
		types.QuoteName(o.Name.Name), name, cmp.Or(rule.Method, "btree"), strings.Join(keys, ", "))
	sql += either(rule.Included != nil, " INCLUDE "+c.columnList(table, rule.Included), "") +
		either(rule.NullsEqual, " NULLS NOT DISTINCT", "")
	return sql + either(rule.SQL != "", " WHERE "+parenthesized(c.expression(o.Entry, rule.SQL)), "")
}
