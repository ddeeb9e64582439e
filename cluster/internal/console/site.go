package console

import (
	"cmp"
	"embed"
	"fmt"
	"html/template"
	"log/slog"
	"net"
	"net/http"
	"net/http/pprof"
	"net/url"
	"strconv"

	"github.com/zarrowdb/zarrow/cluster/internal/driver"
	"github.com/zarrowdb/zarrow/cluster/internal/password"
	"github.com/zarrowdb/zarrow/cluster/internal/rpc"
	"github.com/zarrowdb/zarrow/cluster/internal/session"
	"github.com/zarrowdb/zarrow/storage"
)

//go:embed pages.html assets
var files embed.FS

// site is a coordinator's pages. They have the same logins and visibility as SQL.
type site struct {
	engine *session.Engine
	pages  *template.Template
}

// page is what a template is given.
type page struct {
	Role    string
	Queries []*driver.Record
	Query   *driver.Record
	Members driver.Members
}

func newSite(engine *session.Engine) *site {
	helpers := template.FuncMap{"duration": duration, "size": size, "count": count, "verdict": verdict, "graph": graphOf, "timeline": timelineOf, "histogram": histogram}
	return &site{engine, template.Must(template.New("").Funcs(helpers).ParseFS(files, "pages.html"))}
}

func (s *site) addRoutes(routes *http.ServeMux) {
	const latest = 100
	d := s.engine.Driver
	routes.Handle("GET /assets/", http.FileServerFS(files))
	routes.Handle("GET /{$}", s.guard(func(w http.ResponseWriter, _ *http.Request, v driver.Viewer) {
		s.show(w, "queries", page{Role: v.Role, Queries: d.Queries(v, latest)})
	}))
	routes.Handle("GET /cluster", s.guard(func(w http.ResponseWriter, _ *http.Request, v driver.Viewer) {
		s.show(w, "cluster", page{Role: v.Role, Members: d.Members()})
	}))
	routes.Handle("GET /queries/{id}", s.guard(func(w http.ResponseWriter, r *http.Request, v driver.Viewer) {
		if record := d.Query(v, idOf(r)); record != nil {
			s.show(w, "query", page{Role: v.Role, Query: record})
		} else {
			http.NotFound(w, r)
		}
	}))
	routes.Handle("POST /queries/{id}/cancel", s.guard(func(w http.ResponseWriter, r *http.Request, v driver.Viewer) {
		d.Cancel(v, idOf(r))
		http.Redirect(w, r, fmt.Sprint("/queries/", idOf(r)), http.StatusSeeOther)
	}))
	for name, profile := range map[string]http.HandlerFunc{"": pprof.Index, "profile": pprof.Profile, "trace": pprof.Trace} {
		routes.Handle("GET /debug/pprof/"+name, s.guard(func(w http.ResponseWriter, r *http.Request, v driver.Viewer) {
			if v.SeesAll {
				profile(w, r)
			} else {
				http.Error(w, "only a superuser may profile", http.StatusForbidden)
			}
		}))
	}
}

// idOf gives 0, which no query has, for what is not a number.
func idOf(r *http.Request) int64 {
	id, _ := strconv.ParseInt(r.PathValue("id"), 10, 64)
	return id
}

func (s *site) show(w http.ResponseWriter, name string, p page) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	if err := s.pages.ExecuteTemplate(w, name, p); err != nil {
		slog.Debug("cannot send a page", "cause", err)
	}
}

func (s *site) guard(serve func(http.ResponseWriter, *http.Request, driver.Viewer)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'self'; frame-ancestors 'none'; form-action 'self'")
		w.Header().Set("Cache-Control", "no-store")
		if viewer, ok := s.logIn(r); ok {
			serve(w, r, viewer)
			return
		}
		w.Header().Set("WWW-Authenticate", `Basic realm="Zarrow", charset="UTF-8"`)
		http.Error(w, "log in as you would with SQL; without a password, only from this machine and at a loopback address", http.StatusUnauthorized)
	}
}

func (s *site) logIn(r *http.Request) (viewer driver.Viewer, ok bool) {
	user, given, hasTried := r.BasicAuth()
	user = cmp.Or(user, storage.Administrator)
	verifier, err := s.engine.Challenge(r.Context(), user)
	// Another site can point its own name at loopback, so the name that the browser used counts too.
	host := (&url.URL{Host: r.Host}).Hostname()
	isLocal := rpc.IsLoopback(r.RemoteAddr) && (host == "localhost" || net.ParseIP(host).IsLoopback())
	isRight := isLocal
	if verifier != "" {
		isRight = password.Matches(verifier, given)
		if hasTried { // A browser first asks without a password.
			s.engine.Throttle.Pass(r.Context(), user, r.RemoteAddr, isRight)
		}
	}
	if err != nil || !isRight {
		return viewer, false
	}
	account, err := s.engine.Account(r.Context(), user)
	return driver.Viewer{Role: user, SeesAll: err == nil && account.Superuser}, err == nil
}
