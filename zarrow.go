// Package zarrow runs the Zarrow query engine inside a Go program, behind database/sql. It opens no port.
//
// Import it for its side effect, and open a database:
//
//	db, err := sql.Open("zarrow", "data=./lake warehouse=./w")
//
// The second argument is a list of key=value, with spaces between. Put a value that has spaces in single quotes, and
// write a quote within it twice. The keys are those of the zarrow command's flags:
//
//   - data: a folder or URL whose files are tables. It may be repeated.
//   - warehouse: the folder or URL for created tables.
//   - memory, cores and scratch: what queries may use.
//
// Any other key is a setting's default, as in TimeZone=Europe/Paris.
//
// Each sql.DB has an engine of its own, which its Close stops. SQL, parameters and types are PostgreSQL's, as the
// driver pgx has them, and an error of the engine is a *pgconn.PgError. Statements run as the superuser.
//
// This package is the module's whole API. Its other packages may change in any release.
package zarrow

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/zarrowdb/zarrow/cluster"
	"github.com/zarrowdb/zarrow/internal/memory"
)

func init() { sql.Register("zarrow", sqlDriver{}) }

type sqlDriver struct{}

// Open is never called by database/sql, which prefers OpenConnector. One connection could not own an engine.
func (sqlDriver) Open(string) (driver.Conn, error) {
	return nil, errors.New("zarrow: use sql.Open")
}

func (sqlDriver) OpenConnector(source string) (driver.Connector, error) {
	config, err := parseSource(source)
	if err != nil {
		return nil, fmt.Errorf("zarrow: %w", err)
	}
	// All that matters is stated, lest it come from the PG variables of the environment.
	client, err := pgx.ParseConfig("host=127.0.0.1 port=5433 user=zarrow dbname=zarrow sslmode=disable")
	if err != nil {
		return nil, fmt.Errorf("zarrow: %w", err)
	}
	engine, err := cluster.StartCoordinator(config)
	if err != nil {
		return nil, fmt.Errorf("zarrow: %w", err)
	}
	client.RuntimeParams = map[string]string{}
	client.DefaultQueryExecMode = pgx.QueryExecModeDescribeExec // A table's columns may change between two queries.
	client.DialFunc = func(context.Context, string, string) (net.Conn, error) { return engine.Connect() }
	return connector{stdlib.GetConnector(*client), engine}, nil
}

// connector joins pgx to an engine through pipes.
type connector struct {
	driver.Connector
	engine *cluster.Coordinator
}

func (connector) Driver() driver.Driver { return sqlDriver{} }

// Close is called by sql.DB's.
func (c connector) Close() error {
	c.engine.Close()
	return nil
}

var pair = regexp.MustCompile(`^([\w.]+)\s*=\s*(?:'((?:[^']|'')*)'|([^\s']\S*))(?:\s+|$)`)

func parseSource(source string) (config cluster.CoordinatorConfig, err error) {
	config = cluster.CoordinatorConfig{Workers: 1, Resources: cluster.DefaultResources()}
	for rest := strings.TrimSpace(source); rest != ""; {
		parts := pair.FindStringSubmatch(rest)
		if parts == nil {
			return config, fmt.Errorf("expected key=value at %q", rest)
		}
		rest = rest[len(parts[0]):]
		key, value := parts[1], strings.ReplaceAll(parts[2], "''", "'")+parts[3]
		switch key {
		case "data":
			config.Data = append(config.Data, value)
		case "warehouse":
			config.Warehouse = value
		case "scratch":
			config.Scratch = value
		case "cores":
			config.Cores, err = strconv.Atoi(value)
		case "memory":
			var size memory.Size
			size, err = memory.ParseSize(value)
			config.Memory = int64(size)
		default:
			config.Settings = append(config.Settings, key+"="+value)
		}
		if err != nil {
			return config, fmt.Errorf("%s: %w", key, err)
		}
	}
	return config, nil
}
