package tests

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/zarrowdb/zarrow/tests/internal/rig"
)

func TestConsoleInABrowser(t *testing.T) {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(needProgram(t, "chromium")), chromedp.NoSandbox, chromedp.UserDataDir(t.TempDir()))
	ctx, stop := context.WithTimeout(t.Context(), 2*time.Minute)
	defer stop()
	ctx, stop = chromedp.NewExecAllocator(ctx, options...)
	defer stop()
	ctx, stop = chromedp.NewContext(ctx)
	defer stop()
	defer func() { _ = chromedp.Cancel(ctx) }()

	conn, all := cluster(t, 2)
	const script = "<script>document.title = 1</script><b>"
	const sql = "select count(*) as \"" + script + "\" from generate_series(1, 3000000000) i group by i % 5"

	await := func(condition string) {
		t.Helper()
		must(t, rig.Await(func() error {
			if text, err := chromedp.Run(ctx, chromedp.Evaluate[string]("String("+condition+")")); text != "true" {
				return errors.Join(err, fmt.Errorf("%s is %s", condition, text))
			}
			return nil
		}))
	}
	must(t, chromedp.Do(ctx, chromedp.Navigate("http://"+all[0].Ready["http"])))
	ended := make(chan error, 1)
	go func() {
		_, err := query(t.Context(), conn, sql)
		ended <- err
	}()
	await(`document.querySelector("progress").value > 0`) // without the page being loaded again
	await(`document.querySelector("td.running").parentNode.querySelector("a").click() ?? true`)
	await(`document.querySelectorAll("#dag .stage").length == 2 && /rows/.test(document.querySelector("#dag .label").textContent)`)
	await(`document.querySelectorAll("#timeline rect").length > 1`)
	await(fmt.Sprintf(`document.querySelector("#sql").textContent == %q && document.title == "Zarrow" && !document.querySelector("main b, main script")`, sql))
	await(`document.querySelector("button").click() ?? true`)
	expectCode(t, <-ended, "57014")
	await(`document.querySelector("h1 .cancelled") != null`)
	must(t, chromedp.Do(ctx, chromedp.Navigate("http://"+all[0].Ready["http"]+"/cluster")))
	await(`document.querySelectorAll(".alive").length == 2 && /leading/.test(document.body.textContent)`)
}

func TestConsoleHasTheLoginsOfSQL(t *testing.T) {
	open, locked := serve(t), serve(t, "--password", "sesame")
	ask(t, connect(t, as(locked.DSN(), "zarrow", "sesame")), "select 'classified'; create user bi password 'pw'")
	for _, c := range []struct {
		server                 *rig.Process
		request, login, header string
		status                 int
	}{
		{locked, "GET /", "", "", 401}, {locked, "GET /", "zarrow:wrong", "", 401}, {locked, "GET /metrics", "", "", 200},
		{locked, "GET /queries/1", "zarrow:sesame", "", 200}, {locked, "GET /queries/1", "bi:pw", "", 404}, {locked, "GET /", "bi:pw", "", 200},
		{locked, "GET /debug/pprof/heap", "bi:pw", "", 403}, {locked, "GET /debug/pprof/heap", "zarrow:sesame", "", 200},
		{locked, "GET /healthz", "", "", 200}, {locked, "GET /readyz", "", "", 200}, {open, "GET /", "", "", 200}, {open, "GET /", "", "Host: rebound.example", 401},
		{open, "POST /queries/1/cancel", "", "Sec-Fetch-Site: cross-site", 403}, {open, "POST /queries/1/cancel", "", "Origin: http://other.example", 403},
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
		if sees := c.login == "zarrow:sesame" && path == "/queries/1"; response.StatusCode != c.status || strings.Contains(string(body), "classified") != sees {
			t.Errorf("%s as %q with %q: %s\n%.300s", c.request, c.login, c.header, response.Status, body)
		}
	}
}

func TestAQueryShowsInItsPageTheMetricsAndTheLog(t *testing.T) {
	p := serve(t, "--memory", "8MB", "--set", "broadcast_threshold=0", "--set", "shuffle_partitions=8")
	conn := connect(t, p.DSN())
	expect(t, conn, "select count(*) from generate_series(1, 2000000) a join generate_series(0, 9) b on a * (a % 10 / 9) = b", "1800001")
	expectError(t, conn, "select 1 / (i - 500) from generate_series(1, 1000) i", "22012")
	page := get(t, p, "/queries/1")
	for _, words := range []string{"of the tasks&#39; time", "is skewed: one of its 8 partitions", "to disk, for want of memory", `class="bar large"`} {
		if !strings.Contains(page, words) {
			t.Errorf("the page lacks %q:\n%s", words, page)
		}
	}
	for name, want := range map[string]int{"queries_finished_total": 1, "queries_failed_total": 1, "queries_running": 0, "sessions": 1, "workers": 1} {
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
