package ddl

import (
	"cmp"
	"context"
	"log/slog"
	"net/url"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/storage/internal/authz"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
	"github.com/zarrowdb/zarrow/storage/internal/transaction"
)

// This file defines the ways to other catalogs, and makes and drops their tables.

// The options of a server, and those of a user mapping, which are secret.
var (
	serverOptions  = []string{"uri", "warehouse", "prefix", "scope", "oauth2_server_uri"}
	mappingOptions = []string{"token", "credential"}
)

func checkOption(name string, known []string) error {
	if slices.Contains(known, name) {
		return nil
	}
	return sqlerr.New(sqlerr.InvalidForeignOption,
		`invalid option "%s"`, name).WithHint("A server takes %s. A user mapping takes %s.",
		strings.Join(serverOptions, ", "), strings.Join(mappingOptions, " or "))
}

// CreateServer is for superusers, since the coordinator will send requests to the address.
func (d Editor) CreateServer(ctx context.Context, name, format string, options map[string]string) error {
	err := d.names.RequireMember(ctx, authz.Administrator)
	for option := range options {
		err = cmp.Or(err, checkOption(option, serverOptions))
	}
	_, isConnector := d.names.Lake.Format(format).(tableformat.Connector)
	address, malformed := url.Parse(options["uri"])
	switch {
	case err != nil:
		return err
	case !isConnector:
		return sqlerr.New(sqlerr.UndefinedObject,
			`foreign-data wrapper "%s" does not exist`, format).WithHint("Use iceberg.")
	case malformed != nil || (address.Scheme != "http" && address.Scheme != "https") || address.User != nil:
		return sqlerr.New(sqlerr.InvalidForeignOption,
			"the option uri must be an HTTP or HTTPS address, with no password in it")
	}
	if _, err := d.Object(ctx, catalog.Server, catalog.Name{Schema: name}); err == nil {
		return sqlerr.New(sqlerr.DuplicateObject, `server "%s" already exists`, name)
	}
	e, err := d.newEntry(ctx, catalog.Server, catalog.Name{Name: name})
	if err == nil {
		e.Link = &catalog.Link{Format: format, Options: options}
		d.put(e)
	}
	return err
}

// DefineMapping changes a role's secrets for a server, as verb says. A role that may use the server can change its own.
func (d Editor) DefineMapping(ctx context.Context, verb, server, role string, options map[string]*string) error {
	r, err := d.Object(ctx, catalog.Server, catalog.Name{Schema: server})
	if err != nil {
		return err
	}
	mapped, err := d.Roles().role(ctx, role)
	if err != nil {
		return err
	}
	needed := authz.Ownership
	if own, _ := d.names.Transaction.RoleID(ctx); own == mapped.ID {
		needed = authz.Usage
	}
	secrets, exists := r.Entry.Link.Mappings[mapped.ID]
	switch err := d.names.Require(ctx, r, needed); {
	case err != nil:
		return err
	case exists && verb == "CREATE":
		return sqlerr.New(sqlerr.DuplicateObject,
			`user mapping for "%s" already exists for server "%s"`, mapped.Name, server)
	case !exists && verb != "CREATE":
		return sqlerr.New(sqlerr.UndefinedObject,
			`user mapping for "%s" does not exist for server "%s"`, mapped.Name, server)
	}
	secrets = cloned(secrets)
	for name, value := range options {
		if err := checkOption(name, mappingOptions); err != nil {
			return err
		}
		delete(secrets, name)
		if value != nil {
			secrets[name] = *value
		}
	}
	e, link := *r.Entry, *r.Entry.Link
	e.Link, link.Mappings = &link, cloned(link.Mappings)
	link.Mappings[mapped.ID] = secrets
	if verb == "DROP" {
		delete(link.Mappings, mapped.ID)
	}
	d.put(&e)
	return nil
}

// ImportSchema makes an empty schema, or a new one, show a namespace of a server.
func (d Editor) ImportSchema(ctx context.Context, server, namespace, name string) error {
	r, err := d.Object(ctx, catalog.Server, catalog.Name{Schema: server})
	if err == nil {
		err = d.names.Require(ctx, r, authz.Usage)
	}
	if _, absent := d.names.GetSchema(ctx, name); err == nil && absent != nil {
		err = d.CreateSchema(ctx, name)
	}
	if err != nil {
		return err
	}
	schema, err := d.owned(ctx, catalog.Schema, catalog.Name{Schema: name})
	if err != nil {
		return err
	}
	c, _ := d.names.Transaction.Catalog(ctx) // The transaction has begun.
	if name == catalog.Public || len(c.Dependents(schema.Entry)) > 0 {
		return sqlerr.New(sqlerr.ObjectInUse,
			`the schema "%s" has objects of its own, and cannot show another catalog`, name)
	}
	remote, err := d.names.Connect(ctx, r.Entry)
	if err == nil {
		_, err = remote.List(ctx, namespace)
	}
	if err == nil {
		e := *schema.Entry
		e.Uses, e.Link = []string{r.Entry.ID}, &catalog.Link{Namespace: namespace}
		d.put(&e)
	}
	return err
}

// IsRemote reports whether a schema shows another catalog.
func (d Editor) IsRemote(ctx context.Context, schema string) bool {
	r, err := d.names.GetSchema(ctx, schema)
	return err == nil && r.Entry.Link != nil
}

// createRemote makes the table at once, since only then does it have a folder. A rollback drops it.
func (d Editor) createRemote(ctx context.Context, name catalog.Name, def TableDefinition) (*transaction.Table, error) {
	schema, err := d.names.GetSchema(ctx, name.Schema)
	if err != nil {
		return nil, err
	}
	remote, format, err := d.names.CatalogOf(ctx, schema.Entry)
	if err == nil && (def.Location != "" || def.View != nil || cmp.Or(def.Format, format) != format) {
		err = sqlerr.Unsupported("a location, another format or a materialized view in another catalog")
	}
	namespace := schema.Entry.Link.Namespace
	if err == nil {
		err = remote.Create(ctx, namespace, tabular.Sink{Name: name.Name, Fields: def.Fields})
	}
	if err != nil {
		return nil, err
	}
	d.names.Transaction.OnRollback(func(ctx context.Context) {
		if err := remote.Drop(ctx, namespace, name.Name); err != nil {
			slog.Warn("cannot drop a table whose creation was rolled back", "table", name, "cause", err)
		}
	})
	return d.names.Target(ctx, name, authz.Insert)
}

// dropRemote takes effect at once.
func (d Editor) dropRemote(ctx context.Context, e *catalog.Entry) error {
	c, _ := d.names.Transaction.Catalog(ctx) // The transaction has begun.
	remote, _, err := d.names.CatalogOf(ctx, c.Get(e.Of))
	if err != nil {
		return err
	}
	transaction.Unpin[*catalog.Entry](d.names.Transaction)
	return remote.Drop(ctx, c.Get(e.Of).Link.Namespace, e.Name)
}
