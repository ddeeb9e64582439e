package pgcatalog

import (
	"context"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
)

// This file describes sessions, and acts on them.

func init() {
	fill("pg_settings", "name setting short_desc context source boot_val reset_val",
		func(_ context.Context, c *Catalog, r *rows) {
			for _, s := range c.session.Settings() {
				r.add(text(s.Name), text(s.Value), text(s.Description), text(either(s.Fixed, "internal", "user")),
					text(either(s.Value == s.Initial, "default", "session")), text(s.Initial), text(s.Default))
			}
		})
	fill(
		"pg_stat_activity",
		"pid usesysid usename application_name client_addr client_port backend_start xact_start query_start "+
			"state_change state query backend_type",
		fillActivity,
	)
	fill("pg_prepared_statements", "name statement prepare_time parameter_types from_sql",
		func(_ context.Context, c *Catalog, r *rows) {
			for _, s := range c.session.Statements() {
				var params []byte
				for _, t := range s.Params {
					params = types.AppendElement(params, types.OID.Type(), number(t.OID()))
				}
				r.add(text(s.Name), text(s.SQL), instant(s.Created), text(string(params)), truth(s.FromSQL))
			}
		})
	fill("pg_cursors", "name statement creation_time is_holdable is_binary is_scrollable",
		func(_ context.Context, c *Catalog, r *rows) {
			for _, s := range c.session.Cursors() {
				r.add(text(s.Name), text(s.SQL), instant(s.Created), truth(s.Hold), truth(s.Binary), truth(s.Scroll))
			}
		})

	// The catalog has no transaction ids. Each row passes for just changed, so that a tool which caches it reads it
	// again.
	//nolint:unparam // it has the type of a function's body
	transactionID := func(c call) (types.Value, error) { return number(firstUserOID + c.all.Durable.Position()), nil }
	define("txid_current() int8", transactionID)
	define("zarrow.xmin() xid", transactionID)
	define("age(xid) int4", func(c call) (types.Value, error) {
		now, err := transactionID(c)
		return number(int32(now.Int() - c.values[0].Int())), err
	})
	with(function.Volatile, define("pg_cancel_backend(int4) bool", stopping(false)))
	with(function.Volatile, define("pg_terminate_backend(int4) bool", stopping(true)))
	for _, o := range slices.Concat(
		define("pg_backend_pid() int4", func(c call) (types.Value, error) { return number(c.session.PID()), nil }),
		define("pg_is_in_recovery() bool", constant(truth(false))),
		define("pg_advisory_unlock_all() void", constant(text(""))), // pools send it, and there are no such locks
		define("pg_postmaster_start_time() timestamptz", constant(instant(time.Now()))),
		define("current_setting(text, bool?) text", func(c call) (types.Value, error) {
			value, err := c.session.Setting(c.values[0].Str)
			if missingOK := len(c.values) > 1 && c.values[1].IsTrue(); missingOK {
				return types.Value{Str: value, Null: err != nil}, nil
			}
			return text(value), err
		}),
		with(function.Volatile, define("set_config(text, text, bool) text", func(c call) (types.Value, error) {
			value, err := c.session.SetLater(
				strings.Clone(c.values[0].Str), strings.Clone(c.values[1].Str), c.values[2].IsTrue(),
			)
			return text(value), err
		})),
		with(function.Volatile, define("pg_sleep(float8) void", func(c call) (types.Value, error) {
			c.session.SleepLater(time.Duration(min(c.values[0].Float(), 1e9) * float64(time.Second)))
			return text(""), nil
		})),
	) {
		o.bare = true
	}
}

// backends lists the sessions that the role may see: all for a superuser, and otherwise its own.
func (c *Catalog) backends() []Backend {
	return slices.DeleteFunc(c.session.Backends(), func(b Backend) bool {
		return b.PID != c.session.PID() && b.User != c.session.Role() && !c.access.IsSuperuser(c.session.Role())
	})
}

func fillActivity(_ context.Context, c *Catalog, r *rows) {
	for _, b := range c.backends() {
		host, digits, _ := net.SplitHostPort(b.Address)
		port, _ := strconv.Atoi(digits)
		r.add(number(b.PID), number(c.roleOID(b.User)), text(b.User), text(b.Application), address(host), number(port),
			instant(b.Started),
			instant(b.TransactionStarted), instant(b.QueryStarted), instant(b.Changed), text(b.State), text(b.Query),
			text("client backend"))
	}
}

func stopping(terminate bool) body {
	return func(c call) (types.Value, error) {
		isNamed := func(b Backend) bool { return int64(b.PID) == c.values[0].Int() }
		own := c.backends()
		if i := slices.IndexFunc(own, isNamed); i >= 0 {
			own[i].Stop(terminate)
			return truth(true), nil
		}
		if slices.ContainsFunc(c.session.Backends(), isNamed) {
			return types.Null, sqlerr.New(sqlerr.InsufficientPrivilege,
				"permission denied: only a superuser may stop another role's session")
		}
		return truth(false), nil
	}
}

// address is NULL for a client that has none.
func address(host string) types.Value {
	v, _ := types.Parse(types.Of(types.Inet), host)
	return v
}
