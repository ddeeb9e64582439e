package tests

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/zarrowdb/zarrow/tests/internal/rig"
)

func TestConsoleHasTheLoginsOfSQL(t *testing.T) {
	open, locked := serve(t), serve(t, "--password", "sesame")
	ask(t, connect(t, as(locked.DSN(), "zarrow", "sesame")), "select 'classified'; create user bi password 'pw'")
	for _, c := range []struct {
		server                 *rig.Process
		request, login, header string
		status                 int
	}{
		{locked, "GET /", "", "", 401},
		{locked, "GET /", "zarrow:wrong", "", 401},
		{locked, "GET /metrics", "", "", 200},
		{locked, "GET /queries/1", "zarrow:sesame", "", 200},
		{locked, "GET /queries/1", "bi:pw", "", 404},
		{locked, "GET /", "bi:pw", "", 200},
		{locked, "GET /debug/pprof/heap", "bi:pw", "", 403},
		{locked, "GET /debug/pprof/heap", "zarrow:sesame", "", 200},
		{locked, "GET /healthz", "", "", 200},
		{locked, "GET /readyz", "", "", 200},
		{open, "GET /", "", "", 200},
		{open, "GET /", "", "Host: rebound.example", 401},
		{open, "POST /queries/1/cancel", "", "Sec-Fetch-Site: cross-site", 403},
		{open, "POST /queries/1/cancel", "", "Origin: http://other.example", 403},
	} {
		method, path, _ := strings.Cut(c.request, " ")
		request, err := http.NewRequestWithContext(t.Context(), method, "http://"+c.server.Ready["http"]+path, nil)
		must(t, err)
		if user, password, ok := strings.Cut(c.login, ":"); ok {
			request.SetBasicAuth(user, password)
		}
		if name, value, ok := strings.Cut(c.header, ": "); name == "Host" {
			request.Host = value
		} else if ok {
			request.Header.Set(name, value)
		}
		response, err := http.DefaultClient.Do(request)
		must(t, err)
		body, err := io.ReadAll(response.Body)
		must(t, errors.Join(err, response.Body.Close()))
		sees := c.login == "zarrow:sesame" && path == "/queries/1"
		if response.StatusCode != c.status || strings.Contains(string(body), "classified") != sees {
			t.Errorf("%s as %q with %q: %s\n%.300s", c.request, c.login, c.header, response.Status, body)
		}
	}
}

func TestAQueryShowsInItsPageTheMetricsAndTheLog(t *testing.T) {
	p := serve(t, "--memory", "8MB", "--set", "broadcast_threshold=0", "--set", "shuffle_partitions=8")
	conn := connect(t, p.DSN())
	expect(t, conn,
		"select count(*) from generate_series(1, 2000000) a join generate_series(0, 9) b on a * (a % 10 / 9) = b",
		"1800001",
	)
	expectError(t, conn, "select 1 / (i - 500) from generate_series(1, 1000) i", "22012")
	page := get(t, p, "/queries/1")
	for _, words := range []string{
		"of the tasks&#39; time",
		"is skewed: one of its 8 partitions",
		"to disk, for want of memory",
		`class="bar large"`,
	} {
		if !strings.Contains(page, words) {
			t.Errorf("the page lacks %q:\n%s", words, page)
		}
	}
	for name, want := range map[string]int{
		"queries_finished_total": 1, "queries_failed_total": 1, "queries_running": 0, "sessions": 1, "workers": 1,
	} {
		if got := metric(t, p, "zarrow_"+name); got != want {
			t.Errorf("%s is %d, want %d", name, got, want)
		}
	}
	must(t, rig.Await(func() error {
		if !strings.Contains(p.Log(), "query=2 role=zarrow state=failed") {
			return errors.New("the log does not tell of the query")
		}
		return nil
	}))
}
