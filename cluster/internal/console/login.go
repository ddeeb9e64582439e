package console

import (
	"cmp"
	"crypto/rand"
	"errors"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/zarrowdb/zarrow/internal/sqlerr"

	"github.com/zarrowdb/zarrow/cluster/internal/history"
	"github.com/zarrowdb/zarrow/cluster/internal/rpc"
	"github.com/zarrowdb/zarrow/storage"
)

// A browser logs in with a form and keeps a cookie. A program may send a password with each request instead.

const (
	loginLasts = 12 * time.Hour
	maxLogins  = 10_000
)

// login is what a cookie stands for. It lapses if its role is dropped or gets another password.
type login struct {
	role, roleID, verifier string
	began                  time.Time
}

// logins is safe for concurrent use.
type logins struct {
	mu      sync.Mutex
	byToken map[string]login
}

func (l *logins) add(entry login) (token string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byToken == nil {
		l.byToken = map[string]login{}
	}
	// A role that logs in without end pushes out only its own logins.
	maps.DeleteFunc(l.byToken, func(_ string, old login) bool {
		return time.Since(old.began) > loginLasts || (len(l.byToken) >= maxLogins && old.roleID == entry.roleID)
	})
	token = rand.Text()
	l.byToken[token] = entry
	return token
}

func (l *logins) find(token string) (login, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	entry, ok := l.byToken[token]
	return entry, ok && time.Since(entry.began) <= loginLasts
}

func (l *logins) remove(token string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.byToken, token)
}

// cookieFor names the cookie after the port, since a browser sends a host's cookies to all its ports.
func cookieFor(r *http.Request, token string) *http.Cookie {
	return &http.Cookie{
		Name: "zarrow" + (&url.URL{Host: r.Host}).Port(), Value: token, Path: "/",
		HttpOnly: true, Secure: r.TLS != nil, SameSite: http.SameSiteLaxMode,
	}
}

func tokenOf(r *http.Request) string {
	cookie, err := r.Cookie(cookieFor(r, "").Name)
	if err != nil {
		return ""
	}
	return cookie.Value
}

// isLocal also looks at the name that the browser used, since another site can point its own name at loopback.
func isLocal(r *http.Request) bool {
	host := (&url.URL{Host: r.Host}).Hostname()
	return rpc.IsLoopback(r.RemoteAddr) && (host == "localhost" || net.ParseIP(host).IsLoopback())
}

var (
	errWrongPassword = errors.New("the role or the password is wrong")
	errNotLocal      = errors.New("a role with no password can log in only from this machine, at a loopback address")
)

// checkPassword returns the role's verifier, which is empty if it needs no password.
func (s *site) checkPassword(r *http.Request, role, given string) (verifier string, err error) {
	verifier, err = s.engine.CheckPassword(r.Context(), role, r.RemoteAddr, given)
	switch {
	case err != nil && sqlerr.From(err).Code == sqlerr.InvalidPassword:
		return "", errWrongPassword
	case err == nil && verifier == "" && !isLocal(r):
		return "", errNotLocal
	default:
		return verifier, err
	}
}

// identify returns who has sent a request. With no password set, a browser on this machine is the administrator.
func (s *site) identify(r *http.Request) (v visit, ok bool) {
	role, given, hasPassword := r.BasicAuth()
	role = cmp.Or(role, storage.Administrator)
	entry, hasCookie := s.logins.find(tokenOf(r))
	switch {
	case hasPassword:
		_, err := s.checkPassword(r, role, given)
		ok, hasCookie = err == nil, false
	case hasCookie:
		verifier, err := s.engine.Challenge(r.Context(), entry.role)
		role, ok = entry.role, err == nil && verifier == entry.verifier
	default:
		ok = s.engine.Verifier == "" && isLocal(r)
	}
	if !ok {
		return v, false
	}
	account, err := s.engine.Account(r.Context(), role)
	if err != nil || (hasCookie && account.ID != entry.roleID) {
		return v, false
	}
	return visit{r, role, history.Viewer{RoleID: account.ID, SeesAll: account.Superuser}}, true
}

func (s *site) guard(serve func(http.ResponseWriter, visit)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		v, ok := s.identify(r)
		if ok {
			serve(w, v)
			return
		}
		if !strings.Contains(r.Header.Get("Accept"), "text/html") { // A browser would cover the form with a dialog.
			w.Header().Set("WWW-Authenticate", `Basic realm="Zarrow", charset="UTF-8"`)
		}
		form := loginForm{Next: "/"}
		if r.Method == http.MethodGet {
			form.Next = r.URL.RequestURI()
		}
		s.show(w, loginPage(http.StatusUnauthorized, form))
	}
}

type loginForm struct{ Role, Next, Failure string }

func loginPage(status int, form loginForm) page {
	return page{template: "login", status: status, Title: "Log in", Content: form}
}

func (s *site) logIn(w http.ResponseWriter, r *http.Request) {
	const longestForm = 16 << 10
	r.Body = http.MaxBytesReader(w, r.Body, longestForm)
	form := loginForm{Role: r.PostFormValue("role"), Next: ownPath(r.PostFormValue("next"))}
	verifier, err := s.checkPassword(r, form.Role, r.PostFormValue("password"))
	var account *storage.Entry
	if err == nil {
		account, err = s.engine.Account(r.Context(), form.Role)
	}
	if err != nil {
		form.Failure = "Cannot log in: " + err.Error() + "."
		s.show(w, loginPage(http.StatusUnauthorized, form))
		return
	}
	token := s.logins.add(login{role: form.Role, roleID: account.ID, verifier: verifier, began: time.Now()})
	http.SetCookie(w, cookieFor(r, token))
	http.Redirect(w, r, form.Next, http.StatusSeeOther)
}

// ownPath keeps a login from leading to another site.
func ownPath(next string) string {
	target, err := url.Parse(next)
	if err != nil || target.Host != "" || target.Scheme != "" {
		return "/"
	}
	return (&url.URL{Path: "/" + strings.TrimLeft(target.Path, "/"), RawQuery: target.RawQuery}).String()
}

func (s *site) logOut(w http.ResponseWriter, r *http.Request) {
	s.logins.remove(tokenOf(r))
	gone := cookieFor(r, "")
	gone.MaxAge = -1
	http.SetCookie(w, gone)
	http.Redirect(w, r, "/login", http.StatusSeeOther)
}
