package web_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const (
	anyone        = "anyone"
	viewer        = "viewer"
	operator      = "operator"
	administrator = "administrator"

	password = "correct-horse"
)

var roles = []string{anyone, viewer, operator, administrator}

// operationRoles has the least role of every operation in the OpenAPI document, by its id.
var operationRoles = map[string][]string{
	viewer: {"status", "live", "flow", "flow-file", "export", "types", "examples", "functions", "revisions", "revision", "datasets", "charts", "sparklines", "cluster", "outboxes"},
	operator: {
		"start-flow", "stop-flow", "start-group", "stop-group", "start-processor", "stop-processor",
		"sample", "upload", "replay", "drop-quarantine", "drop-orphans", "run-once", "cancel",
		"list-queued", "get-queued", "view-queued", "download-queued", "drop-queued", "empty-queue",
		"quarantine", "list-quarantined", "get-quarantined", "view-quarantined", "download-quarantined", "drop-quarantined", "replay-quarantined", "correct",
		"events", "export-events", "event", "lineage", "view-event", "download-event", "replay-event",
	},
	administrator: {
		"add-processor", "connect", "insert", "add-group", "add-label", "move", "delete", "revert", "restore",
		"update-processors", "update-connections", "update-groups", "update-labels", "update-flow",
		"open-example", "import", "import-report", "preview", "preview-test", "test-connection", "evaluate", "create-dataset", "clear-dataset", "delete-dataset",
		"users", "add-user", "set-role", "reset-password", "delete-user", "tokens", "add-token", "revoke-token", "audit", "export-audit", "backup",
		"drain-node", "resume-node", "remove-node", "rebalance",
	},
}

// pageRoles has the least role of every other route, by its pattern.
var pageRoles = map[string][]string{
	anyone: {"GET /healthz", "GET /static/", "GET /login", "POST /login"},
	viewer: {
		"GET /{$}", "GET /history", "GET /datasets", "GET /password", "POST /password", "POST /logout", "GET /api/v1/live",
		"GET /parts/canvas/{id...}", "GET /parts/inspector/{id}", "GET /parts/service/{id}", "GET /parts/forms/flow/{id...}",
		"GET /parts/forms/processors/{id}", "GET /parts/forms/connections/{id}", "GET /parts/forms/groups/{id}", "GET /parts/forms/labels/{id}",
		"GET /metrics", "GET /overview", "GET /processors/{id}", "GET /connections/{id}",
		"GET /cluster", "GET /parts/cluster", "GET /parts/outage", "GET /parts/connections/{id}/nodes",
	},
	operator: {
		"GET /parts/sample/{id}", "GET /parts/connections/{id}", "GET /connections/{id}/flowfiles/{number}", "GET /quarantine", "GET /parts/quarantine",
		"GET /processors/{id}/quarantine", "GET /parts/processors/{id}/quarantine", "GET /processors/{id}/quarantine/flowfiles/{number}",
		"GET /provenance", "GET /parts/provenance", "GET /provenance/{id}", "GET /parts/lineage/{id}", "GET /parts/events/{id}",
		"GET /parts/processors/{id}/quarantine/nodes",
	},
	administrator: {"GET /users", "GET /audit", "POST /parts/import"},
}

// A caller sends requests straight to the handler, with the same headers each time.
type caller struct {
	*site
	header  http.Header
	address string
}

func (s *site) stranger(address string) caller { return caller{s, http.Header{}, address} }

func (s *site) bearer(token string) caller {
	return caller{s, http.Header{"Authorization": {"Bearer " + token}}, "192.0.2.1"}
}

func (c caller) with(name, value string) caller {
	c.header = c.header.Clone()
	c.header.Set(name, value)
	return c
}

func (c caller) do(line string, body io.Reader) *httptest.ResponseRecorder {
	method, path, _ := strings.Cut(line, " ")
	request, response := httptest.NewRequest(method, path, body), httptest.NewRecorder()
	request.Header, request.RemoteAddr = c.header.Clone(), c.address+":1234"
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if strings.Contains(path, "/api/") {
		request.Header.Set("Content-Type", "application/json")
	}
	c.ServeHTTP(response, request)
	return response
}

// send takes a request such as "POST /login a=b".
func (c caller) send(status int, line string) string {
	c.t.Helper()
	parts := append(strings.SplitN(line, " ", 3), "")
	response := c.do(parts[0]+" "+parts[1], strings.NewReader(parts[2]))
	if response.Code != status {
		c.t.Fatalf("%s gave %d, want %d: %.300s", line, response.Code, status, response.Body)
	}
	return response.Body.String()
}

// logIn returns the caller with the cookies and the CSRF token of a new session.
func (c caller) logIn(name, password string) caller {
	c.t.Helper()
	response := c.do("POST /login", strings.NewReader(url.Values{"username": {name}, "password": {password}}.Encode()))
	if response.Code != http.StatusSeeOther {
		c.t.Fatalf("the login of %s gave %d", name, response.Code)
	}
	var cookies []string
	for _, line := range response.Header().Values("Set-Cookie") {
		cookies = append(cookies, strings.Split(line, ";")[0])
	}
	c = c.with("Cookie", strings.Join(cookies, "; "))
	return c.with("X-CSRF-Token", regexp.MustCompile(`data-csrf="(\w+)"`).FindStringSubmatch(c.send(http.StatusOK, "GET /"))[1])
}

// addUser returns the new user, logged in.
func (s *site) addUser(name, role string) caller {
	s.t.Helper()
	s.bearer(token).send(http.StatusNoContent, fmt.Sprintf(`POST /api/v1/users {"name": %q, "role": %q, "password": %q}`, name, role, password))
	return s.stranger("192.0.2.2").logIn(name, password)
}

func (c caller) addToken(name, role string) (secret string) {
	c.t.Helper()
	return decode[struct{ Token string }](c.send(http.StatusOK, fmt.Sprintf(`POST /api/v1/tokens {"name": %q, "role": %q}`, name, role))).Token
}

func decode[T any](text string) (value T) {
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		panic(err)
	}
	return value
}

// A route has the least role that the tables here expect of it.
type route struct{ pattern, least string }

func (r route) line(id string) string {
	return regexp.MustCompile(`\{[^}]+\}`).ReplaceAllString(strings.TrimSuffix(r.pattern, "{$}"), id)
}

// routes returns all that the server has, and fails for any that the tables lack or have too many.
func (s *site) routes() (list []route) {
	s.t.Helper()
	unseen := map[string]string{}
	for _, role := range roles {
		for _, name := range slices.Concat(operationRoles[role], pageRoles[role]) {
			unseen[name] = role
		}
	}
	add := func(name, pattern string) string {
		least, listed := unseen[name]
		if delete(unseen, name); !listed {
			s.t.Fatalf("%s is in no table of roles; add %q to one", pattern, name)
		}
		list = append(list, route{pattern, least})
		return least
	}
	type operation struct {
		OperationID string
		Role        string `json:"x-role"`
	}
	document := decode[struct {
		Paths map[string]map[string]operation
	}](s.bearer(token).send(http.StatusOK, "GET /api/v1/openapi.json"))
	for path, methods := range document.Paths {
		for method, o := range methods {
			if least := add(o.OperationID, strings.ToUpper(method)+" "+path); o.Role != least {
				s.t.Errorf("the document gives %s the role %q, want %s", o.OperationID, o.Role, least)
			}
		}
	}
	for _, pattern := range s.Patterns() {
		add(pattern, pattern)
	}
	if len(unseen) > 0 {
		s.t.Errorf("the server lacks %v", unseen)
	}
	// Logging out must come last.
	list = slices.DeleteFunc(list, func(r route) bool { return r.pattern == "POST /logout" })
	return append(list, route{"GET /api/v1/openapi.json", viewer}, route{"POST /logout", viewer})
}

// A watchedBody is not valid for any route.
type watchedBody struct{ wasRead bool }

func (b *watchedBody) Read(p []byte) (int, error) {
	b.wasRead = true
	return copy(p, "{"), io.EOF
}

func TestEveryRouteLetsInItsRoleAndThoseAboveIt(t *testing.T) {
	s := newSite(t, token)
	routes := s.routes()
	callers := map[string][]caller{anyone: {s.stranger("192.0.2.3"), s.bearer("wrong")}}
	for _, role := range roles[1:] {
		callers[role] = []caller{s.addUser(role, role), s.bearer(s.bearer(token).addToken(role, role))}
	}
	for _, r := range routes {
		for rank, role := range roles {
			for _, c := range callers[role] {
				body := new(watchedBody)
				response := c.do(r.line("none"), body)
				status, text := response.Code, response.Body.String()
				needsLogin := status == http.StatusUnauthorized && r.pattern != "POST /login" ||
					response.Header().Get("Location") == "/login" && r.pattern != "POST /logout"
				var isRight bool
				switch {
				case rank >= slices.Index(roles, r.least):
					isRight = !needsLogin && status != http.StatusForbidden && status < http.StatusInternalServerError
				case role == anyone:
					isRight = needsLogin && !body.wasRead
				default:
					isRight = status == http.StatusForbidden && strings.Contains(text, "needs the role "+r.least) && !body.wasRead
				}
				if !isRight {
					t.Errorf("%s, which is for %s, gave %s %d (body read: %t): %.200s", r.pattern, r.least, role, status, body.wasRead, text)
				}
			}
		}
	}
}

func TestNoRouteShowsASecretAndNoneShowsAViewerContent(t *testing.T) {
	const secret, content = "hunter2-typed", "content-of-the-file"
	s := newSite(t, token)
	admin, looker := s.bearer(token), s.addUser("vera", viewer)
	admin.send(http.StatusOK, `POST /api/v1/flow/import {"revision": 1, "replace": true, "parameters": {"key": "`+secret+`"}, "yaml": `+string(must(json.Marshal(`version: 1
secrets: [key]
processors:
  make: {type: GenerateFlowFile}
  pass: {type: UpdateAttribute}
  "2": {type: UnpackContent, properties: {password: "#{key}"}}
connections: [{from: make, to: pass}, {from: pass, to: "2"}]`)))+"}")
	admin.send(http.StatusOK, `PATCH /api/v1/processors/2 {"revision": 2, "settings": {"properties": {"password": "`+secret+`-too"}}}`)
	admin.send(http.StatusOK, "POST /api/v1/connections/make->pass/flowfiles?filename="+content+" "+content)
	conn, _ := s.dial(s.url)
	admin.send(http.StatusNoContent, "POST /api/v1/processors/pass/start")
	for !strings.Contains(admin.send(http.StatusOK, "GET /parts/sample/pass"), content) {
		if _, _, err := conn.ReadMessage(); err != nil {
			t.Fatal(err)
		}
	}
	for _, r := range s.routes() {
		if !strings.HasPrefix(r.pattern, "GET ") {
			continue
		}
		// The id 2 is also a revision.
		for _, id := range []string{"", "pass", "2", "3"} {
			if strings.Contains(admin.do(r.line(id), nil).Body.String(), secret) {
				t.Errorf("%s shows a secret", r.line(id))
			}
			if text := looker.do(r.line(id), nil).Body.String(); strings.Contains(text, secret) || strings.Contains(text, content) {
				t.Errorf("%s shows a viewer content or a secret", r.line(id))
			}
		}
	}
}
