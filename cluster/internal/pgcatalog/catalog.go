// Package pgcatalog shows the catalog as PostgreSQL does: as the tables and views of pg_catalog and
// information_schema, and through functions. Rows are made when a query is planned, and only those of the tables that
// it reads.
package pgcatalog

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/storage"
)

// Session is what the catalog shows of the session that reads it. Functions call its methods from any goroutine.
type Session interface {
	Role() string
	PID() int32
	Setting(name string) (string, error)
	Settings() []Setting
	Backends() []Backend
	Counts() *Counts
	// These take effect before the client gets the row that asked for them.
	SetLater(name, value string, local bool) (string, error)
	SleepLater(time.Duration)

	// These are called only while a query is being planned.
	Statements() []Statement
	Cursors() []Statement
	Columns(ctx context.Context, name storage.Name) ([]tabular.Field, error)
}

// Setting is a row of pg_settings.
type Setting struct {
	Name, Value, Initial, Default, Description string
	Fixed                                      bool
}

// Backend is a row of pg_stat_activity.
type Backend struct {
	PID                                                int32
	User, Application, Address, State, Query           string
	Started, TransactionStarted, QueryStarted, Changed time.Time
	// Stop cancels its statement, and may end its connection too.
	Stop func(terminate bool)
}

// Statement is a prepared statement or a cursor.
type Statement struct {
	Name, SQL                     string
	Created                       time.Time
	Params                        []types.Type
	FromSQL, Hold, Binary, Scroll bool
}

// Catalog is what one statement sees. Once loaded it does not change, but for what its lock guards.
type Catalog struct {
	session Session
	store   *storage.Transaction
	ctx     context.Context //nolint:containedctx // the statement's, without its end, since a cursor's rows come later

	access    storage.Access
	path      []string
	schemas   []*object
	relations []*object
	byOID     map[int64]*object
	byName    map[storage.Name]*object
	// entries holds the constraints, functions, types and servers, which are no relations.
	entries []*object
	byID    map[string]*object
	all     storage.Catalog

	// files serves for what only a table's files tell.
	mu    sync.Mutex
	files *storage.Transaction
	// sequences holds those that the statement has been allowed to use, by its way of naming them and the privileges.
	sequences map[[2]string]*storage.Entry
}

// object is a schema, table or view.
type object struct {
	*storage.Relation
	oid    int64
	fields []tabular.Field // nil until needed
}

// New reads nothing yet.
func New(ctx context.Context, session Session, store *storage.Transaction) *Catalog {
	return &Catalog{session: session, store: store, ctx: context.WithoutCancel(ctx)}
}

// OIDs that are the same in every PostgreSQL.
const (
	administratorOID = 10
	catalogOID       = 11
	classOID         = 1259
	namespaceOID     = 2615
	firstUserOID     = 16384
)

var fixedOIDs = map[string]int64{storage.Administrator: administratorOID, "pg_catalog.": catalogOID, "public": 2200}

// oidOf derives a number from an ID, so that it is the same on every coordinator and never changes. It fits an int4.
func oidOf(id string) int64 {
	if schema, name, _ := strings.Cut(id, "."); Has(schema, name) && definitions()[id].oid != 0 {
		return definitions()[id].oid
	}
	return cmp.Or(fixedOIDs[id], firstUserOID+int64(xxh3.HashString(id)%(math.MaxInt32-2*firstUserOID)))
}

// OID returns the number by which pg_catalog knows a relation.
func OID(r *storage.Relation) uint32 { return uint32(oidOf(r.ID())) }

func (c *Catalog) load(ctx context.Context) (err error) {
	if c.byOID != nil {
		return nil
	}
	all, err := c.store.Names.List(ctx)
	if err != nil {
		return err
	}
	c.access, err = c.store.Access(ctx)
	if err != nil {
		return err
	}
	c.path, _ = c.store.Names.Schemas(ctx) // the transaction has begun, so this cannot fail
	c.all, _ = c.store.Catalog(ctx)
	c.fork()
	c.byOID, c.byName, c.byID = map[int64]*object{}, map[storage.Name]*object{}, map[string]*object{}
	for _, e := range slices.Concat(c.all.Durable.Named(), c.all.Temporary.Named()) {
		if e.Rule != nil || e.Series != nil || e.Routine != nil || e.Kind == storage.Enum || e.Kind == storage.Server {
			all = append(all, c.store.Names.RelationOf(e))
		}
	}
	for _, r := range slices.Concat(systemRelations(), all) {
		o := &object{Relation: r, oid: oidOf(r.ID())}
		for c.byOID[o.oid] != nil {
			o.oid++
		}
		c.byOID[o.oid], c.byID[r.ID()] = o, o
		switch r.Kind {
		case storage.Schema:
			c.schemas, c.byName[r.Name] = append(c.schemas, o), o
		case storage.Constraint, storage.Function, storage.Enum, storage.Server:
			c.entries = append(c.entries, o)
		default:
			c.relations, c.byName[r.Name] = append(c.relations, o), o
		}
	}
	return nil
}

// fork prepares what functions need once the query runs. The transaction must have begun.
func (c *Catalog) fork() {
	if c.files == nil {
		c.files, c.sequences = c.store.Fork(), map[[2]string]*storage.Entry{}
	}
}

// ofKind lists the objects of one kind.
func (c *Catalog) ofKind(kind storage.Kind) []*object {
	return slices.DeleteFunc(slices.Concat(c.relations, c.entries), func(o *object) bool { return o.Kind != kind })
}

// entryAt returns the object of a kind that has an OID, or nil.
func (c *Catalog) entryAt(kind storage.Kind, oid int64) *object {
	if o := c.byOID[oid]; o != nil && o.Kind == kind {
		return o
	}
	return nil
}

// qualified returns an object's name as SQL, with its schema unless the search path finds it.
func (c *Catalog) qualified(o *object) string {
	if (o.Kind == storage.Function || o.Kind == storage.Enum) && slices.Contains(c.path, o.Schema) || c.isVisible(o) {
		return types.QuoteName(o.Name.Name)
	}
	return types.QuoteName(o.Schema) + "." + types.QuoteName(o.Name.Name)
}

func (c *Catalog) schema(name string) *object { return c.byName[storage.Name{Schema: name}] }

// find returns nil if there is no such relation.
func (c *Catalog) find(name storage.Name) *object {
	if name.Schema != "" {
		return c.byName[name]
	}
	for _, name.Schema = range slices.Concat([]string{storage.Temporary, "pg_catalog"}, c.path) {
		if o := c.byName[name]; o != nil {
			return o
		}
	}
	return nil
}

func (c *Catalog) isVisible(o *object) bool { return c.find(storage.Name{Name: o.Name.Name}) == o }

// systemFields holds the columns of the system's relations, which are the same for every session.
var systemFields sync.Map

// fieldsOf gives none for files that cannot be read, which must fail only the queries that use them.
func (c *Catalog) fieldsOf(ctx context.Context, o *object) []tabular.Field {
	if o.Kind == storage.System {
		known, _ := systemFields.Load(o.Name)
		fields, ok := known.([]tabular.Field)
		if !ok {
			var err error
			fields, err = c.session.Columns(ctx, o.Name)
			if err == nil {
				systemFields.Store(o.Name, fields)
			}
		}
		return fields
	}
	if o.Kind == storage.Index {
		return c.indexFields(ctx, o)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if o.fields == nil {
		o.fields, _ = c.files.Names.Fields(ctx, o.Relation)
	}
	return o.fields
}

func (c *Catalog) roleOID(name string) int64 {
	if role := c.access.Role(name); role != nil && name != storage.Everyone {
		return oidOf(role.ID)
	}
	return 0
}

// roleName gives "" for an OID that is no role's.
func (c *Catalog) roleName(oid int64) string {
	if oid == administratorOID {
		return storage.Administrator
	}
	for _, role := range c.access.Roles() {
		if oidOf(role.ID) == oid {
			return role.Name
		}
	}
	return ""
}

func (c *Catalog) ownerOf(o *object) types.Value {
	if o.Kind == storage.Index {
		o = c.byID[o.Entry.Of]
	}
	return number(c.roleOID(c.access.Owner(o.Relation)))
}

func number[N int | int16 | int32 | int64 | uint32](n N) types.Value { return types.IntValue(int64(n)) }

// either is for a cell that has one of two values.
func either[T any](condition bool, then, otherwise T) T {
	if condition {
		return then
	}
	return otherwise
}

// optional is NULL for the empty string.
func optional(s string) types.Value { return types.Value{Str: s, Null: s == ""} }

// list is an array of text, or NULL for none.
func list(items []string) types.Value {
	var array []byte
	for _, item := range items {
		array = types.AppendElement(array, types.Of(types.Text), text(item))
	}
	return optional(string(array))
}

func instant(t time.Time) types.Value {
	if t.IsZero() {
		return types.Null
	}
	return number(t.UnixMicro())
}

var (
	text  = types.TextValue
	truth = types.BoolValue
)
