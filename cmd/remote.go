package cmd

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
)

// A remote is the address of a running server, as --url gives it.
type remote string

// A refusal is a server's answer to a request that it has not met.
type refusal struct {
	code           int
	status, detail string
}

func (r refusal) Error() string { return "the server answers " + r.status + ". " + r.detail }

// request sends WEIR_TOKEN to a path below /api/v1, which is escaped already. The caller closes the body.
func (r remote) request(ctx context.Context, method, path string) (io.ReadCloser, error) {
	address, err := url.Parse(string(r))
	if err != nil || address.Host == "" {
		return nil, fmt.Errorf("--url takes an address such as http://127.0.0.1:8080, not %q", string(r))
	}
	request, err := http.NewRequestWithContext(ctx, method, address.JoinPath("api/v1", path).String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+os.Getenv("WEIR_TOKEN"))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, unfinished{err}
	} else if response.StatusCode < http.StatusMultipleChoices {
		return response.Body, nil
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden {
		return nil, fmt.Errorf("the server answers %s; set WEIR_TOKEN to an administrator's token", response.Status)
	}
	var problem struct{ Detail string }
	_ = json.NewDecoder(io.LimitReader(response.Body, 1<<16)).Decode(&problem)
	return nil, unfinished{refusal{response.StatusCode, response.Status, problem.Detail}}
}

// call takes a request such as "GET cluster", and returns its answer, which is the zero value if there is none.
func call[T any](ctx context.Context, r remote, line string) (answer T, err error) {
	method, path, _ := strings.Cut(line, " ")
	body, err := r.request(ctx, method, path)
	if err != nil {
		return answer, inItsOwnWords(err)
	}
	defer body.Close()
	if err := json.NewDecoder(body).Decode(&answer); err != nil && !errors.Is(err, io.EOF) {
		return answer, unfinished{fmt.Errorf("the answer of %s cannot be read: %w", r, err)}
	}
	return answer, nil
}

// inItsOwnWords leaves out the status of a refusal that has a reason. To name what the server does not have is a wrong call.
func inItsOwnWords(err error) error {
	u, _ := errors.AsType[unfinished](err)
	switch r, _ := errors.AsType[refusal](u.error); {
	case r.detail == "":
		return err
	case r.code == http.StatusNotFound:
		return errors.New(r.detail)
	default:
		return unfinished{errors.New(r.detail)}
	}
}
