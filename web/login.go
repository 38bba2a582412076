package web

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/weirflow/weir/ui"
	"github.com/weirflow/weir/web/internal/auth"
)

// LoginPath returns the path of a new one-time login link. Once the administrator
// has a password it returns "", unless always is set.
func (s *Server) LoginPath(always bool) string {
	if !always && s.accounts.HasPassword(auth.Administrator) {
		return ""
	}
	return "/login?token=" + s.accounts.NewLink()
}

// A caller is who sent a request.
type caller struct {
	auth.Session
	// secret is the session's, and empty for a bearer token.
	secret string
}

// csrfToken proves that a request comes from a page of this session.
func (c caller) csrfToken() string { return auth.Hash("csrf " + c.secret) }

type callerKey struct{}

func callerOf(ctx context.Context) caller {
	c, _ := ctx.Value(callerKey{}).(caller)
	return c
}

func (s *Server) identify(r *http.Request) (c caller, known bool) {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		c.User = auth.Administrator
		return c, s.config.Token != "" && auth.Same(strings.TrimSpace(token), s.config.Token)
	}
	cookie, err := r.Cookie(s.cookie)
	if err != nil {
		return c, false
	}
	c.secret = cookie.Value
	c.Session, known = s.accounts.Session(c.secret)
	return c, known
}

func (s *Server) requireLogin(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c, known := s.identify(r)
		reads := r.Method == http.MethodGet || r.Method == http.MethodHead
		switch {
		case !known && reads && (r.URL.Path == "/" || r.Header.Get("Sec-Fetch-Mode") == "navigate") && !strings.HasPrefix(r.URL.Path, "/api/"):
			http.Redirect(w, r, "/login", http.StatusSeeOther)
		case !known:
			w.Header().Set("WWW-Authenticate", "Bearer")
			writeProblem(w, http.StatusUnauthorized, "Log in, or send Authorization: Bearer with the server's WEIR_TOKEN.")
		case !reads && c.secret != "" && !auth.Same(sentCSRFToken(r), c.csrfToken()):
			writeProblem(w, http.StatusForbidden, "The request lacks this session's CSRF token. Reload the page.")
		default:
			next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), callerKey{}, c)))
		}
	})
}

func sentCSRFToken(r *http.Request) string {
	if token := r.Header.Get("X-CSRF-Token"); token != "" || strings.HasPrefix(r.URL.Path, "/api/") {
		return token
	}
	return r.PostFormValue("csrf")
}

func (s *Server) loginPage(w http.ResponseWriter, r *http.Request) {
	link := r.URL.Query().Get("token")
	_, known := s.identify(r)
	// A HEAD request, as from a link checker, must not use the link up.
	if link != "" && r.Method == http.MethodGet {
		if secret, err := s.accounts.UseLink(link); err == nil || !known {
			s.finishLogin(w, r, secret, err)
			return
		}
	}
	if known {
		http.Redirect(w, r, "/", http.StatusSeeOther)
		return
	}
	s.render(w, r, http.StatusOK, ui.LoginPage(ui.Login{HasPassword: s.accounts.HasPassword(auth.Administrator)}))
}

func (s *Server) logIn(w http.ResponseWriter, r *http.Request) {
	secret, err := s.accounts.LogIn(strings.TrimSpace(r.PostFormValue("username")), r.PostFormValue("password"))
	s.finishLogin(w, r, secret, err)
}

func (s *Server) finishLogin(w http.ResponseWriter, r *http.Request, secret string, err error) {
	if refusal, ok := errors.AsType[auth.Refusal](err); ok {
		s.config.Log.Warn("a login was refused", "from", r.RemoteAddr)
		s.render(w, r, http.StatusUnauthorized, ui.LoginPage(ui.Login{Refusal: string(refusal), HasPassword: s.accounts.HasPassword(auth.Administrator)}))
		return
	}
	if err != nil {
		s.writeError(w, err)
		return
	}
	s.setCookie(w, r, secret, int(auth.SessionLifetime.Seconds()))
	http.Redirect(w, r, "/", http.StatusSeeOther)
}

func (s *Server) setCookie(w http.ResponseWriter, r *http.Request, value string, maxAge int) {
	http.SetCookie(w, &http.Cookie{
		Name: s.cookie, Value: value, Path: "/", MaxAge: maxAge, HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https",
	})
}

func (s *Server) logOut(w http.ResponseWriter, r *http.Request) {
	if err := s.accounts.LogOut(callerOf(r.Context()).secret); err != nil {
		s.writeError(w, err)
		return
	}
	s.setCookie(w, r, "", -1)
	http.Redirect(w, r, "/login", http.StatusSeeOther)
}

func (s *Server) passwordPage(w http.ResponseWriter, r *http.Request) {
	s.renderPassword(w, r, http.StatusOK, "")
}

func (s *Server) renderPassword(w http.ResponseWriter, r *http.Request, status int, refusal string) {
	s.render(w, r, status, ui.PasswordPage(ui.Password{
		Viewer: s.viewer(r), NeedsOld: s.accounts.NeedsOldPassword(callerOf(r.Context()).Session), MinLength: auth.MinPassword, Refusal: refusal,
	}))
}

func (s *Server) setPassword(w http.ResponseWriter, r *http.Request) {
	var err error = auth.Refusal("The two new passwords differ.")
	if password := r.PostFormValue("password"); password == r.PostFormValue("again") {
		err = s.accounts.SetPassword(callerOf(r.Context()).secret, r.PostFormValue("old"), password)
	}
	switch refusal, refused := errors.AsType[auth.Refusal](err); {
	case refused:
		s.renderPassword(w, r, http.StatusUnprocessableEntity, string(refusal))
	case err != nil:
		s.writeError(w, err)
	default:
		http.Redirect(w, r, "/", http.StatusSeeOther)
	}
}
