package main

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/weirflow/weir/flow/engine"
)

// send makes a request for any path with the token.
func (s *server) send(method, path, body string) (status int, answer string) {
	s.t.Helper()
	request := must(http.NewRequest(method, s.base+path, strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

// call sends a request to the API that must succeed, and decodes any answer into result.
func (s *server) call(method, path, body string, result any) {
	s.t.Helper()
	status, answer := s.send(method, "/api/v1/"+path, body)
	if status >= http.StatusBadRequest {
		s.t.Fatalf("%s %s gave %d: %s", method, path, status, answer)
	}
	if result != nil {
		if err := json.Unmarshal([]byte(answer), result); err != nil {
			s.t.Fatal(err)
		}
	}
}

func (s *server) status() (status engine.Status) {
	s.call(http.MethodGet, "status", "", &status)
	return status
}

func TestARestartResumesTheStoredFlowWithItsParametersAndQueues(t *testing.T) {
	f := newFolder(t)
	f.write("flow.yaml", convertFlow)
	f.write("other/a.csv", "price\n1\n")
	s := f.serve("--flow", "flow.yaml", "--param", "in=other")
	s.call(http.MethodPost, "processors/read/start", "", nil)
	await(t, "the file is queued", func() bool { return s.status().Queues["read->convert"].Count == 1 })
	f.run("serve --listen 127.0.0.1:0", 2, "is in use by another Weir process")
	f.run("serve --data second --listen "+strings.TrimPrefix(s.base, "http://"), 2, "--listen")
	s.stop(syscall.SIGKILL, -1)

	f.write("other/b.csv", "price\n2\n")
	f.write("flow.yaml", strings.Replace(convertFlow, "directory: out", "directory: new", 1))
	s = f.serve("--flow", "flow.yaml")
	await(t, "both files are queued", func() bool { return s.status().Queues["read->convert"].Count == 2 })
	if state := s.status().Processors["convert"].State; state != engine.Stopped {
		t.Errorf("convert is %s", state)
	}
	s.stop(syscall.SIGTERM, 0)
	if !strings.Contains(s.stderr.String(), "--replace") {
		t.Errorf("nothing says that the file was not loaded:\n%s", &s.stderr)
	}

	s = f.serve("--flow", "flow.yaml", "--replace", "--param", "in=other", "--start")
	await(t, "the new flow has written both", func() bool { return len(f.list("new/*.csv")) == 2 })
	s.stop(syscall.SIGINT, 0)
}

func TestAnotherFlowNeitherChangesTheStoredOneNorStartsByItself(t *testing.T) {
	f := newFolder(t)
	f.write("old.yaml", convertFlow+"name: Old")
	f.write("new.yaml", convertFlow+"name: New")
	s := f.serve("--flow", "old.yaml", "--start")
	s.call(http.MethodPost, "connections/read->convert/flowfiles", "price\nx\n", nil)
	await(t, "the file is quarantined", func() bool { return s.status().Processors["convert"].Quarantined == 1 })
	var dropped struct{ Count int }
	if s.call(http.MethodDelete, "processors/convert/quarantine", "", &dropped); dropped.Count != 1 || s.status().Processors["convert"].Quarantined != 0 {
		t.Errorf("dropped %d", dropped.Count)
	}
	s.stop(syscall.SIGTERM, 0)

	const serve = "serve --listen 127.0.0.1:0 "
	f.run(serve+"--flow none.yaml", 2, "none.yaml")
	f.run(serve+"--example none", 2, "none")
	f.run(serve+"--flow new.yaml --param in=other", 2, `"Old"`, "--replace", "--data")
	f.run(serve+"--example purchases --param in=other", 2, `"Old"`)

	s = f.serve("--flow", "new.yaml", "--replace")
	for id, p := range s.status().Processors {
		if p.State != engine.Stopped {
			t.Errorf("%s is %s", id, p.State)
		}
	}
	s.stop(syscall.SIGTERM, 0)
}
