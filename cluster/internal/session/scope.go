package session

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/zarrowdb/zarrow/cluster/internal/pgcatalog"
	"github.com/zarrowdb/zarrow/cluster/internal/query"
	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/planner"
	"github.com/zarrowdb/zarrow/storage"
)

// scope is the session as one statement's catalog and functions see it. Those may run on workers' goroutines
// while the session goes on, so they read settings as they were, and leave what they would change for settle.
type scope struct {
	changed            atomic.Pointer[Settings]
	session            *Session
	settings, defaults Settings
	catalog            *pgcatalog.Catalog

	mu      sync.Mutex
	effects []func(context.Context) error
}

func (s *Session) pgCatalog(ctx context.Context) *pgcatalog.Catalog {
	if s.scope == nil {
		s.scope = &scope{session: s, settings: s.current, defaults: s.defaults}
		s.scope.catalog = pgcatalog.New(ctx, s.scope, s.store)
	}
	return s.scope.catalog
}

func (c *scope) later(effect func(context.Context) error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.effects = append(c.effects, effect)
}

// settle carries out what functions have asked for. c may be nil.
func (c *scope) settle(ctx context.Context) error {
	if c == nil {
		return nil
	}
	c.mu.Lock()
	effects := c.effects
	c.effects = nil
	c.mu.Unlock()
	for _, effect := range effects {
		if err := effect(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (c *scope) Counts() *pgcatalog.Counts { return &c.session.counts }
func (c *scope) Role() string              { return c.settings.role() }
func (c *scope) PID() int32                { return c.session.PID() }

// Setting sees what set_config has changed within the statement.
func (c *scope) Setting(name string) (string, error) { return c.changedSettings().get(name) }

func (c *scope) changedSettings() Settings {
	if changed := c.changed.Load(); changed != nil {
		return *changed
	}
	return c.settings
}

func (c *scope) Backends() []pgcatalog.Backend { return c.session.engine.backends() }

func (c *scope) Settings() (all []pgcatalog.Setting) {
	for _, s := range settings {
		all = append(all, pgcatalog.Setting{
			Name: s.name, Value: c.settings[s.name], Initial: s.initial, Default: c.defaults[s.name],
			Description: s.description, Fixed: s.canonical == nil,
		})
	}
	return all
}

func (c *scope) SetLater(name, value string, local bool) (string, error) {
	changed, err := c.changedSettings().With(name, value)
	if err != nil {
		return "", err
	}
	c.changed.Store(&changed)
	c.later(func(ctx context.Context) error { return c.session.assign(ctx, name, value, local) })
	return changed.get(name)
}

func (c *scope) SleepLater(d time.Duration) {
	c.later(func(ctx context.Context) error {
		select {
		case <-time.After(d):
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	})
}

func (c *scope) Statements() (all []pgcatalog.Statement) {
	for name, p := range c.session.prepared {
		if name != "" {
			all = append(all, pgcatalog.Statement{
				Name: name, SQL: p.Source.SQL, Created: p.created, Params: p.Params, FromSQL: p.fromSQL,
			})
		}
	}
	return all
}

func (c *scope) Cursors() (all []pgcatalog.Statement) {
	for name, p := range c.session.portals {
		if name != "" {
			all = append(all, pgcatalog.Statement{
				Name: name, SQL: p.Source.SQL, Created: p.created, Hold: p.hold, Binary: p.binary,
				Scroll: p.scroll != nil,
			})
		}
	}
	return all
}

func (c *scope) Columns(ctx context.Context, name storage.Name) ([]tabular.Field, error) {
	return c.session.runner("", nil).Fields(ctx, planner.Statement{Syntax: query.SelectFrom(ast.Name(name))})
}
