package embeddings

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func serve(t *testing.T, path string, handle http.HandlerFunc) *Client {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	c, err := New(Options{Endpoint: server.URL + path, Model: "m", Key: "sesame", Retries: 2, Timeout: time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

const good = `{"data":[{"index":1,"embedding":[2]},{"index":0,"embedding":[1]}]}`

func TestTheRequest(t *testing.T) {
	for given, want := range map[string]string{"": "/v1/embeddings", "/v1/": "/v1/embeddings", "/a/embeddings?version=2": "/a/embeddings?version=2"} {
		c := serve(t, given, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			got := fmt.Sprint(r.Method, " ", r.URL, " ", r.Header.Get("Authorization"), " ", string(body))
			if got != "POST "+want+` Bearer sesame {"model":"m","input":["a\"b"," "],"encoding_format":"float"}` {
				t.Errorf("the request is %s", got)
			}
			fmt.Fprint(w, good)
		})
		if got, err := c.Embed(t.Context(), []string{`a"b`, ""}); fmt.Sprint(got, err) != "[[1] [2]] <nil>" {
			t.Errorf("got %v, %v", got, err)
		}
	}
}

func TestRetryAfter(t *testing.T) {
	after := []string{"7", "86400"}
	c := serve(t, "", func(w http.ResponseWriter, _ *http.Request) {
		if len(after) == 0 {
			fmt.Fprint(w, good)
			return
		}
		w.Header().Set("Retry-After", after[0])
		after = after[1:]
		w.WriteHeader(http.StatusTooManyRequests)
	})
	var waits []time.Duration
	backoff := c.http.Backoff
	c.http.Backoff = func(least, most time.Duration, attempt int, r *http.Response) time.Duration {
		waits = append(waits, backoff(least, most, attempt, r))
		return 0
	}
	if _, err := c.Embed(t.Context(), []string{"a", "b"}); err != nil || fmt.Sprint(waits) != "[7s 5m0s]" {
		t.Errorf("it waited %v: %v", waits, err)
	}
}

func TestAWaitCanBeCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	c := serve(t, "", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTooManyRequests) })
	c.http.Backoff = func(time.Duration, time.Duration, int, *http.Response) time.Duration {
		cancel()
		return time.Hour
	}
	if _, err := c.Embed(ctx, []string{"a"}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestBadAnswers(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, want string
	}{
		{200, "<html>", "not a list of embeddings"},
		{200, `{"data":[{"index":0,"embedding":[1]}]}`, "1 embeddings for 2 texts"},
		{200, strings.Replace(good, "0", "1", 1), "one embedding for each index"},
		{200, strings.Replace(good, `"index":0,`, "", 1), "one embedding for each index"},
		{200, strings.Replace(good, "[2]", "[2,null]", 1), "null in place of a number"},
		{200, `{"error":{"message":"sesame is over its quota"}}`, "the answer is an error: (secret) is over its quota"},
		{301, "", "/moved; if that is right, make it the endpoint"},
		{404, `{"error":"pull \"m\" first"}`, `status 404: pull "m" first;`},
		{401, `{"error":{"message":"sesame is wrong"}}`, "status 401: (secret) is wrong; check apiKey"},
		{404, "no such\nmodel", "status 404: no such model; check endpoint and model"},
	} {
		client := serve(t, "", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/moved?key=1")
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		})
		if _, err := client.Embed(t.Context(), []string{"a", "b"}); err == nil || errors.Is(err, ErrRefused) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s gave %v, want %s", c.body, err, c.want)
		}
	}
}
