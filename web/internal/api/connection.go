package api

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/web/internal/audit"
	"github.com/weirflow/weir/web/internal/editor"
)

// connectionTestLimit is below the minute after which proxies tend to give up.
const connectionTestLimit = 40 * time.Second

// ConnectionTestRequest has settings that need not be saved.
type ConnectionTestRequest struct {
	Body struct {
		Component Settings `json:"component" doc:"The type, properties and dynamic properties of a processor or service. They may refer to the flow's parameters, secrets and services."`
		Flow      Settings `json:"flow,omitempty" doc:"Keys to replace for this test, as in the edit of the flow."`
	}
}

// ConnectionTest is what came of trying to connect.
type ConnectionTest struct {
	Connected bool   `json:"connected"`
	Message   string `json:"message" doc:"What was found, or what went wrong."`
}

// testConnection can send a stored secret to any host. So it is for those who could do that with an edit, and leaves a trace as an edit does.
func (a *API) testConnection(ctx context.Context, in *ConnectionTestRequest) (*JSON[ConnectionTest], error) {
	component, problems := in.Body.Component.Component()
	if problems != nil {
		return nil, editor.Refusal(problems[0].Error())
	}
	// As a part of the flow, it has the secrets that were typed into it taken care of.
	draft, err := a.Editor.Apply(editor.Edit{DryRun: true}, func(c *editor.Change) (err error) {
		if in.Body.Flow.Shape != processors.Unset {
			err = c.UpdateFlow(in.Body.Flow.Value)
		}
		c.Services = append(c.Services, flow.Service{ID: "test-" + strings.ToLower(rand.Text()), Component: component})
		return err
	})
	if err != nil {
		return nil, err
	}
	d := draft.Plan.Definition
	tester, problems := d.Builder(a.Registry).ConnectionTester(d.Services[len(d.Services)-1].Component)
	if problems != nil {
		return nil, editor.Refusal(withoutSecrets(problems[0].Error(), d))
	}
	found, err := tryConnection(ctx, tester)
	if err != nil {
		found = err.Error()
	}
	result := ConnectionTest{Connected: err == nil, Message: clipped(withoutSecrets(found, d), maxError)}
	audit.DraftOf(ctx).Target = component.Type
	audit.Detail(ctx, "%s", clipped(result.Message, maxCell))
	return &JSON[ConnectionTest]{result}, nil
}

// tryConnection ends in time even if a library does not heed the context.
func tryConnection(ctx context.Context, tester processors.ConnectionTester) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, connectionTestLimit)
	defer cancel()
	var found string
	ended := make(chan error, 1)
	go func() {
		var err error
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("panic: %v", cause)
			}
			ended <- err
		}()
		found, err = tester.TestConnection(ctx)
	}()
	select {
	case err := <-ended:
		if err == nil || ctx.Err() == nil {
			return found, err
		}
	case <-ctx.Done():
	}
	if errors.Is(ctx.Err(), context.Canceled) {
		return "", errors.New("the test was given up")
	}
	return "", fmt.Errorf("there was no answer within %s", connectionTestLimit)
}

// withoutSecrets is for a server that repeats what it was sent.
func withoutSecrets(text string, d *flow.Definition) string {
	longestFirst := func(a, b flow.Parameter) int { return cmp.Compare(len(b.Value), len(a.Value)) }
	var pairs []string
	for _, s := range slices.SortedFunc(slices.Values(d.Secrets), longestFirst) {
		if s.Value != "" {
			pairs = append(pairs, s.Value, "(secret)")
		}
	}
	return strings.NewReplacer(pairs...).Replace(text)
}
