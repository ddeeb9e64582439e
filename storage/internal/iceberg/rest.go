package iceberg

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/storage/internal/gate"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

// This file speaks Iceberg's REST catalog protocol.

// Catalog is a client of one catalog, for one set of credentials. It is safe for concurrent use.
type Catalog struct {
	format  *Format
	options map[string]string

	mu sync.Mutex
	// base is the URL with its prefix, once the catalog has given its configuration.
	base    string
	token   string
	expires time.Time
}

// NewCatalog makes no request yet. The options are those of a server and of a user mapping together.
func (f *Format) NewCatalog(options map[string]string) tableformat.Catalog {
	return &Catalog{format: f, options: options, token: options["token"]}
}

// client follows no redirect, which could take a secret to another host.
var client = &http.Client{
	Timeout:       time.Minute,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// refusal is an answer that is no success.
type refusal struct {
	status  int
	message string
}

func (r refusal) Error() string { return fmt.Sprintf("status %d: %s", r.status, r.message) }

func statusOf(err error) int {
	r, _ := errors.AsType[refusal](err)
	return r.status
}

func (c *Catalog) send(request *http.Request, token string, answer any) error {
	const largest = 1 << 28
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	request.Header.Set("X-Iceberg-Access-Delegation", "vended-credentials")
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, largest))
	err = cmp.Or(err, response.Body.Close())
	switch {
	case err != nil:
		return err
	case response.StatusCode/100 != 2:
		var failure struct{ Error struct{ Message string } }
		_ = json.Unmarshal(body, &failure) // The status says enough without it.
		message := cmp.Or(failure.Error.Message, http.StatusText(response.StatusCode))
		_, secret, _ := strings.Cut(c.options["credential"], ":")
		for _, hidden := range []string{token, c.options["credential"], secret} {
			if hidden != "" {
				message = strings.ReplaceAll(message, hidden, "…")
			}
		}
		return refusal{response.StatusCode, message}
	case answer == nil:
		return nil
	default:
		return json.Unmarshal(body, answer)
	}
}

// prepare returns the URL under which the catalog's routes lie, and a token that is still good.
func (c *Catalog) prepare(ctx context.Context) (base, token string, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	root := strings.TrimSuffix(c.options["uri"], "/") + "/v1/"
	if c.options["credential"] != "" && time.Now().After(c.expires) {
		if err := c.logIn(ctx, root); err != nil {
			return "", "", err
		}
	}
	if c.base != "" {
		return c.base, c.token, nil
	}
	route := root + "config"
	if warehouse := c.options["warehouse"]; warehouse != "" {
		route += "?warehouse=" + url.QueryEscape(warehouse)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, route, nil)
	var config struct{ Defaults, Overrides map[string]string }
	if err == nil {
		err = c.send(request, c.token, &config)
	}
	if err == nil {
		prefix := cmp.Or(config.Overrides["prefix"], c.options["prefix"], config.Defaults["prefix"])
		c.base = strings.TrimSuffix(root+prefix, "/") + "/"
	}
	return c.base, c.token, err
}

// logIn trades a client's credentials for a token, by OAuth 2. It needs the lock.
func (c *Catalog) logIn(ctx context.Context, root string) error {
	form := url.Values{"grant_type": {"client_credentials"}, "scope": {cmp.Or(c.options["scope"], "catalog")}}
	if id, secret, hasID := strings.Cut(c.options["credential"], ":"); hasID {
		form["client_id"], form["client_secret"] = []string{id}, []string{secret}
	} else {
		form.Set("client_secret", id)
	}
	route := cmp.Or(c.options["oauth2_server_uri"], root+"oauth/tokens")
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, route, strings.NewReader(form.Encode()))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	var granted struct {
		Token   string `json:"access_token"`
		Seconds int64  `json:"expires_in"`
	}
	if err := c.send(request, "", &granted); err != nil {
		return refusal{http.StatusUnauthorized, "it gave no token: " + err.Error()}
	}
	c.token, c.expires = granted.Token, time.Now().Add(time.Duration(cmp.Or(granted.Seconds, 3600))*time.Second/2)
	return nil
}

// call logs in again once if its token is refused.
func (c *Catalog) call(ctx context.Context, method, route string, body, answer any) (err error) {
	var text []byte
	if body != nil {
		text, _ = json.Marshal(body) // Every part of it has a form.
	}
	for range 2 {
		base, token, failure := c.prepare(ctx)
		if failure != nil {
			return refusal{cmp.Or(statusOf(failure), http.StatusBadRequest), failure.Error()}
		}
		request, failure := http.NewRequestWithContext(ctx, method, base+route, bytes.NewReader(text))
		if failure != nil {
			return failure
		}
		request.Header.Set("Content-Type", "application/json")
		err = c.send(request, token, answer)
		if statusOf(err) != http.StatusUnauthorized {
			break
		}
		c.mu.Lock()
		c.expires = time.Time{}
		c.mu.Unlock()
	}
	return err
}

// explain gives a failed request its SQLSTATE.
func explain(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		return context.Cause(ctx)
	}
	code := map[int]sqlerr.Code{
		http.StatusUnauthorized: sqlerr.InsufficientPrivilege, http.StatusForbidden: sqlerr.InsufficientPrivilege,
		http.StatusNotFound: sqlerr.UndefinedObject, http.StatusConflict: sqlerr.DuplicateTable,
	}[statusOf(err)]
	return sqlerr.New(cmp.Or(code, sqlerr.ForeignDataError), "the Iceberg catalog: %v", err)
}

func tablesRoute(namespace string) string {
	return "namespaces/" + url.PathEscape(strings.ReplaceAll(namespace, ".", "\x1f")) + "/tables"
}

func tableRoute(namespace, name string) string {
	return tablesRoute(namespace) + "/" + strings.ReplaceAll(url.PathEscape(name), ".", "%2E")
}

func (c *Catalog) List(ctx context.Context, namespace string) (names []string, err error) {
	for route := tablesRoute(namespace); ; {
		var page struct {
			Identifiers []struct{ Name string }
			Next        string `json:"next-page-token"`
		}
		if err := c.call(ctx, http.MethodGet, route, nil, &page); err != nil {
			return nil, explain(ctx, err)
		}
		for _, table := range page.Identifiers {
			names = append(names, table.Name)
		}
		if page.Next == "" {
			return names, nil
		}
		route = tablesRoute(namespace) + "?pageToken=" + url.QueryEscape(page.Next)
	}
}

func (c *Catalog) Drop(ctx context.Context, namespace, name string) error {
	return explain(ctx, c.call(ctx, http.MethodDelete, tableRoute(namespace, name), nil, nil))
}

func (c *Catalog) Create(ctx context.Context, namespace string, sink tabular.Sink) error {
	own(c.format.Empty()).Complete(&sink)
	l := new(version).layoutOf(&sink)
	l.Properties["format-version"] = "2"
	request := map[string]any{
		"name":           sink.Name,
		"schema":         schema{Type: "struct", Fields: l.Fields},
		"partition-spec": l.Spec,
		"properties":     l.Properties,
	}
	return explain(ctx, c.call(ctx, http.MethodPost, tablesRoute(namespace), request, nil))
}

func (c *Catalog) Open(
	ctx context.Context, place tableformat.Place, namespace, name string,
) (_ tableformat.Remote, folder string, _ error) {
	p := &restPointer{catalog: c, place: place, route: tableRoute(namespace, name)}
	first, err := p.load(ctx)
	if statusOf(err) == http.StatusNotFound {
		return nil, "", nil
	} else if err != nil {
		return nil, "", p.explain(ctx, err)
	}
	p.unread.Store(first)
	return remoteLog{&tableLog{pointer: p, gate: gate.New()}, first.version}, first.folder, nil
}
