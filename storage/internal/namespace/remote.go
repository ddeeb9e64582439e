package namespace

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"maps"

	"github.com/zarrowdb/zarrow/storage/internal/authz"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
	"github.com/zarrowdb/zarrow/storage/internal/transaction"
)

// This file finds the tables of a schema that shows a namespace of another catalog.

// Connect returns the catalog of a server, with the secrets of the statement's role.
func (r *Resolver) Connect(ctx context.Context, server *catalog.Entry) (tableformat.Catalog, error) {
	role, err := r.Transaction.RoleID(ctx)
	if err != nil {
		return nil, err
	}
	secrets, isMapped := server.Link.Mappings[role]
	if !isMapped {
		secrets = server.Link.Mappings[authz.Everyone]
	}
	options := map[string]string{}
	maps.Copy(options, server.Link.Options)
	maps.Copy(options, secrets)
	text, _ := json.Marshal(options) // It holds only strings.
	connector, _ := r.Lake.Format(server.Link.Format).(tableformat.Connector)
	known, _ := r.Connections.LoadOrStore(sha256.Sum256(text), connector.NewCatalog(options))
	connection, _ := known.(tableformat.Catalog)
	return connection, nil
}

// CatalogOf returns the one that a schema shows, and the name of its tables' format.
func (r *Resolver) CatalogOf(
	ctx context.Context, schema *catalog.Entry,
) (_ tableformat.Catalog, format string, _ error) {
	c, err := r.Transaction.Catalog(ctx)
	if err != nil {
		return nil, "", err
	}
	server := c.Get(schema.Uses[0])
	connection, err := r.Connect(ctx, server)
	return connection, server.Link.Format, err
}

func remoteEntry(schema *catalog.Entry, name, format string) *catalog.Entry {
	return &catalog.Entry{
		ID: catalog.RemotePrefix + schema.ID + " " + name, Kind: catalog.Table, Schema: schema.Schema, Name: name,
		Of: schema.ID, Format: format,
	}
}

// findRemote gives a transaction one version of each table.
func (r *Resolver) findRemote(ctx context.Context, schema *catalog.Entry, name string) (*catalog.Relation, error) {
	remote, format, err := r.CatalogOf(ctx, schema)
	if err != nil {
		return nil, err
	}
	role, _ := r.Transaction.RoleID(ctx) // That has just succeeded.
	e := remoteEntry(schema, name, format)
	e, err = transaction.Pin(ctx, r.Transaction, role+e.ID, func() (_ *catalog.Entry, err error) {
		e.Remote, e.Location, err = remote.Open(ctx, r.Transaction.Place(""), schema.Link.Namespace, name)
		if e.Remote == nil && err == nil {
			err = fs.ErrNotExist // so that a table which the transaction has yet to make can be found
		}
		return e, err
	})
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	default:
		return r.RelationOf(e), nil
	}
}

// listRemote opens no table. A catalog that does not answer must fail only the statements that use its tables.
func (r *Resolver) listRemote(ctx context.Context, schema *catalog.Entry) (all []*catalog.Relation) {
	if r.Require(ctx, r.RelationOf(schema), authz.Usage) != nil {
		return nil
	}
	remote, format, err := r.CatalogOf(ctx, schema)
	var names []string
	if err == nil {
		names, err = remote.List(ctx, schema.Link.Namespace)
	}
	if err != nil {
		slog.Warn("cannot list the tables of another catalog", "schema", schema.Schema, "cause", err)
	}
	for _, name := range names {
		all = append(all, r.RelationOf(remoteEntry(schema, name, format)))
	}
	return all
}

// entryOf opens a table that has only been listed.
func (r *Resolver) entryOf(ctx context.Context, relation *catalog.Relation) (*catalog.Entry, error) {
	if !relation.Entry.IsRemote() || relation.Entry.Remote != nil {
		return relation.Entry, nil
	}
	found, err := r.Get(ctx, relation.Name)
	return cmp.Or(found, relation).Entry, err
}

func (r *Resolver) table(ctx context.Context, relation *catalog.Relation) (*transaction.Table, error) {
	e, err := r.entryOf(ctx, relation)
	if err != nil {
		return nil, err
	}
	return r.Transaction.Table(ctx, e)
}
