package pgcatalog

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/storage"
)

// This file describes sequences, and holds the functions that count with them.

// Counts holds the values that sequences have last given a session. It is safe for concurrent use.
type Counts struct {
	mu   sync.Mutex
	byID map[string]int64
}

// note takes the empty ID for whichever sequence has counted last.
func (c *Counts) note(value int64, ids ...string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byID == nil {
		c.byID = map[string]int64{}
	}
	for _, id := range ids {
		c.byID[id] = value
	}
}

func (c *Counts) get(id, what string) (types.Value, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if value, ok := c.byID[id]; ok {
		return number(value), nil
	}
	return types.Null, sqlerr.New(sqlerr.NotInPrerequisiteState, "%s is not yet defined in this session", what)
}

// Reset forgets them all.
func (c *Counts) Reset() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.byID = nil
}

// sequence returns the one with an ID if the role has any of some privileges on it. Using it needs no more than
// the right to insert into its table.
func (c *Catalog) sequence(id string, sufficient storage.Privileges) (*storage.Entry, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e := c.sequences[[2]string{id, string(sufficient)}]; e != nil {
		return e, nil
	}
	all, _ := c.files.Catalog(c.ctx) // The transaction has begun.
	e, names := all.Get(id), c.files.Names
	if e == nil || e.Series == nil {
		return nil,
			sqlerr.New(sqlerr.WrongObjectType, "the relation is not a sequence, or the sequence has been dropped")
	}
	mode, _ := c.session.Setting("transaction_read_only")
	if mode == "on" && !strings.Contains(string(sufficient), string(storage.Select)) {
		return nil, sqlerr.New(sqlerr.ReadOnlyTransaction, "cannot change a sequence in a read-only transaction")
	}
	var err error
	for _, p := range sufficient {
		err = names.Require(c.ctx, names.RelationOf(e), storage.Privileges(p))
		if err != nil && e.Of != "" && storage.Privileges(p) == storage.Usage {
			err = either(
				names.RequireColumn(c.ctx, names.RelationOf(all.Get(e.Of)), storage.Insert, storage.AnyColumn) == nil,
				nil,
				err,
			)
		}
		if err == nil {
			c.sequences[[2]string{strings.Clone(id), string(sufficient)}] = e
			break
		}
	}
	return e, err
}

// sequenceArgument is sequence for a call's first argument.
func (c call) sequenceArgument(sufficient storage.Privileges) (*storage.Entry, error) {
	o, err := c.relation(0)
	if o == nil {
		return nil,
			cmp.Or[error](err, sqlerr.New(sqlerr.UndefinedTable, "no relation has the OID %d", c.values[0].Int()))
	}
	return c.sequence(o.ID(), sufficient)
}

func (c *Catalog) nextValue(e *storage.Entry, err error) (types.Value, error) {
	var value int64
	if err == nil {
		value, err = c.files.NextValue(c.ctx, e)
	}
	if err == nil {
		c.session.Counts().note(value, e.ID, "")
	}
	return number(value), err
}

func setValue(c call) (types.Value, error) {
	value, isCalled := c.values[1].Int(), len(c.values) < 3 || c.values[2].IsTrue()
	e, err := c.sequenceArgument(storage.Update)
	if err == nil {
		err = c.files.SetValue(c.ctx, e, value, isCalled)
	}
	if err == nil && isCalled {
		c.session.Counts().note(value, e.ID)
	}
	return number(value), err
}

func init() {
	const counting, reading = storage.Usage + storage.Update, storage.Usage + storage.Select
	// A default calls this one, for each row, so it does without the rest of the catalog.
	with(function.Volatile, define("zarrow.nextval(text) int8", func(c call) (types.Value, error) {
		return c.nextValue(c.sequence(c.values[0].Str, counting))
	}))[0].bare = true
	for _, o := range slices.Concat(
		define("nextval(oid|text) int8", func(c call) (types.Value, error) {
			return c.nextValue(c.sequenceArgument(counting))
		}),
		define("setval(oid|text, int8, bool?) int8", setValue),
		define("lastval() int8", func(c call) (types.Value, error) { return c.session.Counts().get("", "lastval") }),
		define("currval(oid|text) int8", func(c call) (types.Value, error) {
			e, err := c.sequenceArgument(reading)
			if err != nil {
				return types.Null, err
			}
			return c.session.Counts().get(e.ID, `currval of sequence "`+e.Name+`"`)
		}),
	) {
		o.traits = function.Volatile
	}
	define("pg_sequence_last_value(oid) int8", func(c call) (types.Value, error) {
		e, refusal := c.sequenceArgument(reading)
		if refusal == nil && c.files.Counter(e).IsCalled {
			return number(c.files.Counter(e).Last), nil
		}
		return types.Null, nil
	})
	define("pg_get_serial_sequence(text, text) text", func(c call) (types.Value, error) {
		table, err := c.relation(0)
		if err != nil {
			return types.Null, err
		}
		fields := c.fieldsOf(c.ctx, table)
		index, err := tabular.FindField(fields, table.Name.Name, c.values[1].Str)
		for _, part := range c.partsOf(table) {
			if err == nil && part.Series != nil && part.Series.Column == fields[index].ID {
				return text(types.QuoteName(part.Schema) + "." + types.QuoteName(part.Name)), nil
			}
		}
		return types.Null, err
	})
	fill("pg_sequence", "seqrelid seqtypid seqstart seqincrement seqmax seqmin seqcache seqcycle",
		func(_ context.Context, c *Catalog, r *rows) {
			for _, o := range c.ofKind(storage.Sequence) {
				s := o.Entry.Series
				r.add(number(o.oid), number(typeNamed(s.Type).OID()), number(s.Start), number(s.Increment),
					number(s.Max),
					number(s.Min),
					number(s.Cache), truth(s.Cycle))
			}
		})
}
