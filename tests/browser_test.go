package tests

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/zarrowdb/zarrow/tests/internal/rig"
)

var screenshots = flag.String("screenshots", "", "a folder for pictures of the console's pages")

// browser is a Chromium with one tab.
type browser struct {
	t   *testing.T
	ctx context.Context //nolint:containedctx // it names the tab
}

func newBrowser(t *testing.T) browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(needProgram(t, "chromium")),
		chromedp.NoSandbox, chromedp.IgnoreCertErrors, chromedp.UserDataDir(t.TempDir()))
	ctx, stop := context.WithTimeout(context.Background(), 4*time.Minute)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewContext(ctx)
	t.Cleanup(stop)
	t.Cleanup(func() { _ = chromedp.Cancel(ctx) })
	return browser{t, ctx}
}

func (b browser) open(url string) {
	b.t.Helper()
	must(b.t, chromedp.Do(b.ctx, chromedp.Navigate(url)))
}

// await waits until some JavaScript is true. In it, one and all find elements, and text gives the text of one.
func (b browser) await(format string, args ...any) {
	b.t.Helper()
	const helpers = `const one = s => document.querySelector(s), all = s => [...document.querySelectorAll(s)],
		text = s => one(s).innerText ?? one(s).textContent;`
	condition := fmt.Sprintf(format, args...)
	must(b.t, rig.Await(func() error {
		value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("{"+helpers+"String("+condition+")}"))
		if value != "true" {
			return errors.Join(err, fmt.Errorf("%s is %s", condition, value))
		}
		return nil
	}))
}

// follow clicks a link or a button, and waits for the page that comes of it.
func (b browser) follow(selector string) {
	b.t.Helper()
	b.await(`(window.isOld = true, one(%q).click(), true)`, selector)
	b.await(`!window.isOld && document.readyState == "complete"`)
}

func (b browser) resize(width int64) {
	b.t.Helper()
	must(b.t, chromedp.Do(b.ctx, chromedp.EmulateViewport(width, 700)))
}

// photograph saves the page wide and narrow, light and dark, if pictures are wanted.
func (b browser) photograph(name string) {
	b.t.Helper()
	if *screenshots == "" {
		return
	}
	for _, width := range []int64{390, 1280} {
		b.resize(width)
		for _, scheme := range []string{"dark", "light"} {
			b.await(`!!(document.documentElement.style.colorScheme = %q)`, scheme)
			picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
			must(b.t, err)
			file := fmt.Sprintf("%s-%d-%s.png", name, width, scheme)
			must(b.t, os.WriteFile(filepath.Join(*screenshots, file), picture, 0o600))
		}
	}
	b.resize(1280)
}

func TestConsoleFollowsARunningQuery(t *testing.T) {
	b := newBrowser(t)
	conn, all := cluster(t, 2)
	const script = "<script>document.title = 1</script><b>"
	sql := `select count(*) as "` + script + `" from generate_series(1, 300000000000) i group by i % 5 ` +
		strings.Repeat("/* filler */ ", 30) + "limit 9"
	b.open("http://" + all[0].Ready["http"])
	ended := make(chan error, 1)
	go func() {
		_, err := query(t.Context(), conn, sql)
		ended <- err
	}()
	b.await(`one("progress").value > 0`) // The page has not been loaded again.
	b.await(`text(".running ~ .sql").endsWith("…")`)

	b.resize(390)
	b.await(`one(".cancel").getBoundingClientRect().right <= 390 && one(".running ~ .sql").clientWidth > 300`)
	b.await(`document.documentElement.scrollWidth <= 390`)
	b.photograph("list")
	b.follow("tr:has(.running) a")
	b.await(`all(".dag .stage").length == 2 && all(".timeline rect").length > 1`)
	b.await(`all(".operators tr").some(row => /[1-9]/.test(row.cells[2].innerText))`)
	b.await(`one("#sql").textContent == %q && !one("main b, main script")`, sql)
	b.await(`/^Query \d+, running/.test(document.title)`)

	b.resize(390)
	b.await(`(one(".cancel").focus(), getSelection().selectAllChildren(one("#sql")),
		one(".figures").parentNode.scrollLeft = 50, scrollTo(0, 100), window.before = text("h1"), true)`)
	b.await(`text("h1") != before`)
	b.await(`document.activeElement == one(".cancel") && String(getSelection()).startsWith("select count") &&
		one(".figures").parentNode.scrollLeft == 50 && scrollY == 100`)

	all[1].Kill()
	b.await(`text("#verdict").includes("Worker %s was lost")`, all[1].Ready["rpc"])
	b.await(`one(".wasted").textContent.includes("until its worker was lost")`)
	b.photograph("query")
	b.follow(".cancel")
	expectCode(t, <-ended, "57014")
	b.await(`one("h1 .cancelled") != null`)
	b.open("http://" + all[0].Ready["http"] + "/cluster")
	b.await(`all(".alive").length == 1 && /leading/.test(text("main"))`)
}

func TestConsoleShowsProgressWithinOneBatchOfAJoin(t *testing.T) {
	b, p := newBrowser(t), serve(t)
	conn, ended := connect(t, p.DSN()), make(chan error, 1)
	go func() {
		_, err := query(t.Context(), conn, `select count(*)
			from generate_series(1, 2000) a, generate_series(1, 1500) b, generate_series(1, 1000) c, big`)
		ended <- err
	}()
	b.open("http://" + p.Ready["http"])
	b.follow("tr:has(.running) a")
	const status = `all(".stage.running .small").map(e => e.textContent).find(s => /^0\/.*[1-9]\d*%%$/.test(s))`
	b.await(`!!(window.before = ` + status + `?.split(", ").pop())`)
	b.await(`parseFloat(` + status + `.split(", ").pop()) > parseFloat(before)`)
	b.follow(".cancel")
	expectCode(t, <-ended, "57014")
}

func TestConsoleCountsRowsOnceAfterALostWorker(t *testing.T) {
	b, p := newBrowser(t), coordinator(t)
	first := worker(t, p.Ready["rpc"], "--cores", "2")
	conn, watcher, ended := connect(t, p.DSN()), connect(t, p.DSN()), make(chan error, 1)
	go func() {
		_, err := query(t.Context(), conn, slowReducer)
		ended <- err
	}()
	awaitAnswer(t, watcher, "select tasks > 0 and computed_tasks = tasks and output_rows = 64 * tasks"+ofSlow, "t")
	first.Kill()
	worker(t, p.Ready["rpc"], "--cores", "2")
	must(t, <-ended)
	b.open("http://" + p.Ready["http"] + "/queries/" + ask(t, watcher, "select query_id"+ofSlow))
	b.await(`/was lost/.test(text("#verdict")) && /Stage 0 ran \d+ tasks? again/.test(text("#verdict"))`)
	b.await(`all(".figures tr")[1].cells[3].innerText == %q`, ask(t, watcher, "select 64 * tasks"+ofSlow))
	b.await(`all(".operators tr").some(row => /Series/.test(row.innerText) && row.cells[2].innerText == "40.0M")`)
}

func TestConsoleBlamesTheClientOnlyForItsWaits(t *testing.T) {
	b, p := newBrowser(t), serve(t)
	conn := connect(t, p.DSN())
	sleepAndDawdle(t, conn)
	for sql, isBlamed := range map[string]bool{"%pg_sleep%": false, "%repeat%": true} {
		id := ask(t, conn, "select min(id) from zarrow.queries where sql like '"+sql+"'")
		b.open("http://" + p.Ready["http"] + "/queries/" + id)
		b.await(`one("h1 .finished") && text("main").includes("waiting for the client") == %t`, isBlamed)
	}
}

func TestConsoleFindsAnOldQueryOfAnotherCoordinator(t *testing.T) {
	b := newBrowser(t)
	pem, warehouse := certificate(t), t.TempDir()
	address, err := rig.FreeAddress()
	must(t, err)
	flags := []string{
		"--warehouse", warehouse, "--password", "sesame", "--tls-cert", pem, "--tls-key", pem, "--http", address,
	}
	shown, other := serve(t, flags...), serve(t, "--warehouse", warehouse)
	conn := connect(t, other.DSN())
	ask(t, conn,
		"create table totals as select k, count(*) from big, generate_series(1, 100), pg_sleep(0.5) group by 1",
	)
	ask(t, conn, "delete from totals where k < 5")
	_, err = conn.Exec(t.Context(), "select naem from people where id = $1", 1)
	expectCode(t, err, "42703")
	for range 200 {
		ask(t, conn, "select 1")
	}

	logIn := func(password string) {
		b.await(`(one("[name=role]").value = "zarrow", one("[name=password]").value = %q, true)`, password)
		b.follow(".login button")
	}
	b.open("https://" + address + "/?order=slowest")
	logIn("wrong")
	b.await(`text("[role=alert]").includes("password is wrong") && one("#offline").hidden`)
	b.photograph("login")
	logIn("sesame")
	b.await(`text(".sql").startsWith("create table totals") && /\d{4}-\d\d-\d\d \d\d:/.test(text(".queries"))`)
	b.follow(".queries a")
	b.await(`all(".timeline rect").length > 0`)
	b.await(`all(".operators tr").some(row => /Scan big/.test(row.innerText) && row.cells[5].innerText > 0)`)

	b.open("https://" + address + "/")
	b.await(`all(".sql").length == 50`)
	b.follow("[rel=next]")
	b.await(`one("[rel=prev]") != null`)
	b.await(`(one("[name=q]").value = "NAEM", one("[name=state]").value = "failed", true)`)
	b.follow(".search button")
	b.await(`all(".sql").length == 1`)
	b.follow(".queries a")
	b.await(`text("#error").includes('Did you mean "name"')`)

	b.follow(`[href="/tables"]`)
	b.follow(`[href="/tables/public/totals"]`)
	b.await(`document.title.startsWith("public.totals") && text("#versions").includes("DELETE")`)
	b.await(`all("#files tr").length > 1`)
	b.photograph("table")

	b.open("https://" + address + "/")
	shown.Kill()
	b.await(`!one("#offline").hidden`)
	serve(t, flags...)
	b.await(`one("#offline").hidden && !one("#logged-out").hidden`)
	b.follow("#logged-out a")
	logIn("sesame")
	b.follow(`[action="/logout"] button`)
	b.open("https://" + address + "/")
	b.await(`document.title.startsWith("Log in")`)
}
