// Package embeddings is a client for OpenAI's embeddings protocol, which many servers speak.
package embeddings

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

const (
	// MaxTexts is the protocol's limit on one request.
	MaxTexts = 2048
	// MaxBytes of text in one request stay within its limit of 300,000 tokens.
	MaxBytes = 300_000

	// answerPerText is room for the longest vector, written at length.
	answerPerText = 1 << 20
	maxComplaint  = 4 << 10
	// maxWait bounds what Retry-After can ask for.
	maxWait = 5 * time.Minute
)

// ErrRefused says that the fault lies in the texts, so that sending them again will not help.
var ErrRefused = errors.New("the endpoint refused the text")

// Options configure a Client.
type Options struct {
	// Endpoint may lack the end of its path: /embeddings, or all of /v1/embeddings.
	Endpoint, Model, Key string
	Retries              int
	Timeout              time.Duration
}

// A Client is safe for concurrent use.
type Client struct {
	options Options
	url     *url.URL
	http    *retryablehttp.Client
}

// New opens no connection.
func New(o Options) (*Client, error) {
	u, err := url.Parse(strings.TrimSpace(o.Endpoint))
	switch {
	case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https":
		return nil, errors.New("write an address that starts with http:// or https://")
	case u.User != nil:
		return nil, errors.New("the address must not hold a password; set apiKey")
	case strings.Trim(u.Path, "/") == "":
		u.Path = "/v1/embeddings"
	case !strings.HasSuffix(strings.TrimRight(u.Path, "/"), "/embeddings"):
		u = u.JoinPath("embeddings")
	}
	c := retryablehttp.NewClient()
	c.Logger, c.RetryMax, c.RetryWaitMin, c.ErrorHandler = nil, o.Retries, 250*time.Millisecond, retryablehttp.PassthroughErrorHandler
	c.HTTPClient.Timeout = o.Timeout
	// Following one would turn the request into a GET, or send the texts to a server that the flow does not name.
	c.HTTPClient.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	c.Backoff = func(least, most time.Duration, attempt int, r *http.Response) time.Duration {
		return min(retryablehttp.DefaultBackoff(least, most, attempt, r), maxWait)
	}
	return &Client{o, u, c}, nil
}

// Address returns the endpoint without its query, which may hold a key.
func (c *Client) Address() string { return addressOf(c.url) }

func addressOf(u *url.URL) string { return u.Scheme + "://" + u.Host + u.Path }

// Close closes the connections that are not in use.
func (c *Client) Close() { c.http.HTTPClient.CloseIdleConnections() }

type request struct {
	Model    string   `json:"model"`
	Input    []string `json:"input"`
	Encoding string   `json:"encoding_format"`
}

type answer struct {
	Data []struct {
		Index     *int     `json:"index"`
		Embedding []number `json:"embedding"`
	} `json:"data"`
	Error fault `json:"error"`
}

// A number refuses null, which some servers write for NaN, and which a float64 would take as 0.
type number float64

func (n *number) UnmarshalJSON(text []byte) error {
	f, err := strconv.ParseFloat(string(text), 64)
	if *n = number(f); err != nil {
		return fmt.Errorf("a vector has %.30s in place of a number", text)
	}
	return nil
}

// A fault is a server's message, which OpenAI puts in an object and others do not.
type fault struct{ message string }

func (f *fault) UnmarshalJSON(text []byte) error {
	var object struct{ Message string }
	if json.Unmarshal(text, &f.message) != nil && json.Unmarshal(text, &object) == nil {
		f.message = object.Message
	}
	return nil
}

// Embed returns a vector for each text.
func (c *Client) Embed(ctx context.Context, texts []string) ([][]float64, error) {
	asked := request{Model: c.options.Model, Encoding: "float"}
	for _, text := range texts {
		// The protocol forbids an empty text.
		asked.Input = append(asked.Input, cmp.Or(text, " "))
	}
	body, _ := json.Marshal(asked)
	req, err := retryablehttp.NewRequestWithContext(ctx, http.MethodPost, c.url.String(), body)
	if err != nil {
		return nil, err
	}
	if req.Header.Set("Content-Type", "application/json"); c.options.Key != "" {
		req.Header.Set("Authorization", "Bearer "+c.options.Key)
	}
	response, err := c.http.Do(req)
	if withAddress, found := errors.AsType[*url.Error](err); found {
		return nil, withAddress.Err
	} else if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, c.complaint(response)
	}
	var got answer
	if err := json.NewDecoder(io.LimitReader(response.Body, int64(len(texts))*answerPerText)).Decode(&got); err != nil {
		return nil, fmt.Errorf("the answer is not a list of embeddings: %w", err)
	}
	if got.Data == nil && got.Error.message != "" {
		return nil, fmt.Errorf("the answer is an error: %s", c.quote(got.Error.message))
	}
	return got.inOrder(len(texts))
}

func (a answer) inOrder(n int) ([][]float64, error) {
	if len(a.Data) != n {
		return nil, fmt.Errorf("the answer has %d embeddings for %d texts", len(a.Data), n)
	}
	vectors := make([][]float64, n)
	for _, d := range a.Data {
		if d.Index == nil || *d.Index < 0 || *d.Index >= n || vectors[*d.Index] != nil || d.Embedding == nil {
			return nil, errors.New("the answer does not have one embedding for each index")
		}
		vectors[*d.Index] = make([]float64, len(d.Embedding))
		for i, f := range d.Embedding {
			vectors[*d.Index][i] = float64(f)
		}
	}
	return vectors, nil
}

// quote passes on what the server says, except for the key.
func (c *Client) quote(text string) string {
	if c.options.Key != "" {
		text = strings.ReplaceAll(text, c.options.Key, "(secret)")
	}
	return fmt.Sprintf("%.300s", strings.Join(strings.Fields(text), " "))
}

func (c *Client) complaint(r *http.Response) error {
	if target, err := r.Location(); err == nil && r.StatusCode/100 == 3 {
		return fmt.Errorf("status %d: it redirects to %s; if that is right, make it the endpoint", r.StatusCode, c.quote(addressOf(target)))
	}
	body, _ := io.ReadAll(io.LimitReader(r.Body, maxComplaint))
	var parsed answer
	_ = json.Unmarshal(body, &parsed)
	err := fmt.Errorf("status %d: %s", r.StatusCode, c.quote(cmp.Or(parsed.Error.message, string(body))))
	switch r.StatusCode {
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		return fmt.Errorf("%w with %w", ErrRefused, err)
	case http.StatusUnauthorized, http.StatusForbidden:
		return fmt.Errorf("%w; check apiKey", err)
	case http.StatusNotFound:
		return fmt.Errorf("%w; check endpoint and model", err)
	}
	return err
}
