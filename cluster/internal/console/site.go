package console

import (
	"cmp"
	"embed"
	"fmt"
	"html/template"
	"log/slog"
	"net/http"
	"net/http/pprof"
	"net/url"
	"strconv"

	"github.com/zarrowdb/zarrow/cluster/internal/history"
	"github.com/zarrowdb/zarrow/cluster/internal/session"
)

//go:embed pages assets
var files embed.FS

// site is a coordinator's pages. They have the same logins and visibility as SQL.
type site struct {
	engine *session.Engine
	pages  *template.Template
	logins logins
}

// visit is a request of someone who has logged in.
type visit struct {
	*http.Request
	role   string
	viewer history.Viewer
}

// page is what a template is given. Its Content is of the type that the template expects.
type page struct {
	template    string
	status      int
	Title, Role string
	// IsLive makes the browser refresh the page every second.
	IsLive  bool
	Content any
}

func newSite(engine *session.Engine) *site {
	helpers := template.FuncMap{
		"duration": duration, "size": size, "count": count, "instant": instant, "cut": cut,
		"verdict": verdict, "graph": graphOf, "timeline": timelineOf, "histogram": histogram, "operators": operatorsOf,
		"pathEscape": url.PathEscape, "next": func(i int) int { return i + 1 },
	}
	pages := template.Must(template.New("").Funcs(helpers).ParseFS(files, "pages/*.html"))
	return &site{engine: engine, pages: pages}
}

func (s *site) addRoutes(routes *http.ServeMux) {
	routes.Handle("GET /assets/", http.FileServerFS(files))
	routes.HandleFunc("GET /login", func(w http.ResponseWriter, _ *http.Request) {
		s.show(w, loginPage(http.StatusOK, loginForm{Next: "/"}))
	})
	routes.HandleFunc("POST /login", s.logIn)
	routes.HandleFunc("POST /logout", s.logOut)
	routes.Handle("GET /{$}", s.serve(s.queries))
	routes.Handle("GET /queries/{id}", s.serve(s.query))
	routes.Handle("GET /tables", s.serve(s.tables))
	routes.Handle("GET /tables/{schema}/{name}", s.serve(s.table))
	routes.Handle("GET /cluster", s.serve(func(visit) (page, error) {
		return page{template: "cluster", Title: "Cluster", IsLive: true, Content: s.engine.Driver.Members()}, nil
	}))
	routes.Handle("POST /queries/{id}/cancel", s.guard(func(w http.ResponseWriter, v visit) {
		s.engine.Driver.Cancel(v.viewer, v.id())
		http.Redirect(w, v.Request, fmt.Sprint("/queries/", v.id()), http.StatusSeeOther)
	}))
	profiles := map[string]http.HandlerFunc{"": pprof.Index, "profile": pprof.Profile, "trace": pprof.Trace}
	for name, profile := range profiles {
		routes.Handle("GET /debug/pprof/"+name, s.guard(func(w http.ResponseWriter, v visit) {
			if v.viewer.SeesAll {
				profile(w, v.Request)
			} else {
				http.Error(w, "only a superuser may profile", http.StatusForbidden)
			}
		}))
	}
}

// id gives 0, which no query has, for what is not a number.
func (v visit) id() int64 {
	id, _ := strconv.ParseInt(v.PathValue("id"), 10, 64)
	return id
}

func (s *site) serve(makePage func(visit) (page, error)) http.HandlerFunc {
	return s.guard(func(w http.ResponseWriter, v visit) {
		p, err := makePage(v)
		if err != nil {
			p = message(http.StatusInternalServerError, "Cannot show this page", err.Error())
		}
		p.Role = v.role
		s.show(w, p)
	})
}

func message(status int, title, text string) page {
	return page{template: "message", status: status, Title: title, Content: text}
}

func (s *site) show(w http.ResponseWriter, p page) {
	w.Header().Set("Content-Security-Policy", "default-src 'self'; frame-ancestors 'none'; form-action 'self'")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(cmp.Or(p.status, http.StatusOK))
	if err := s.pages.ExecuteTemplate(w, p.template, p); err != nil {
		slog.Debug("cannot send a page", "cause", err)
	}
}
