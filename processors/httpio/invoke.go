package httpio

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/weirflow/weir/processors"
)

// The relationships of InvokeHTTP, beside failure.
const (
	toResponse = "Response"
	toOriginal = "Original"
	toRetry    = "Retry"
	toNoRetry  = "No Retry"
)

type invokeConfig struct {
	requestConfig
	clientConfig
	replyConfig
}

func (invokeConfig) Placement() processors.Placement {
	return processors.Placement{Need: processors.OneNode, Harm: "each node makes the same request"}
}

// Invoke returns the type InvokeHTTP.
func Invoke() *processors.Type {
	return processors.Define(processors.Spec{
		Type:     "InvokeHTTP",
		Category: category,
		Summary:  "Calls a URL for each FlowFile, or on a schedule.",
		Doc: "While no connection leads to it, it is a source that calls once a minute, unless its schedule says otherwise. " +
			"While the server cannot be reached, FlowFiles stay queued. A request whose response is lost is sent again. " +
			"Bodies of any size are streamed. [HTTP](http.md) says where each status goes.",
		Relationships: []processors.Relationship{
			{Name: toResponse, Doc: "The body of a 2xx response, with the request's attributes and the response's headers."},
			{Name: toOriginal, Optional: true, OptionalWhen: "responseBodyAttributeName=", Doc: "The request, after a 2xx response. With responseBodyAttributeName it holds the result, and cannot be left out."},
			{Name: toRetry, Optional: true, Doc: "The request after a 5xx response, penalized. If this is left out, it stays queued and is sent again."},
			{Name: toNoRetry, Optional: true, Doc: "The request after any other response. If this is left out, it goes to failure, but stays queued after 401, 407, 408 and 429."},
			{Name: processors.Failure, Doc: "A request that cannot be made, or that was refused."},
		},
		Writes: []processors.Attribute{
			{Name: "invokehttp.status.code", Doc: "The status, such as 200."},
			{Name: "invokehttp.status.message", Doc: "The text beside the status."},
			{Name: bodyAttribute, Doc: "The start of the body, after a response other than 2xx."},
			{Name: truncatedAttribute, Doc: "With responseBodyAttributeName, whether the body was longer than responseBodyAttributeSize."},
			{Name: "invokehttp.request.url", Doc: "The URL that was called."},
			{Name: "invokehttp.response.url", Doc: "The URL that answered, after any redirects."},
			{Name: "invokehttp.request.duration", Doc: "The milliseconds until the response began."},
			{Name: "invokehttp.tx.id", Doc: "An id that a request and its response share."},
			{Name: "invokehttp.remote.dn", Doc: "The subject of the server's certificate."},
			{Name: "invokehttp.java.exception.message", Doc: "Why the request went to failure."},
			{Name: "mime.type", Doc: "The response's Content-Type."},
		},
		Example: processors.Example{
			Doc: "Send each order to an API that wants a key.",
			YAML: "properties:\n  httpMethod: PUT\n  httpUrl: https://api.example.com/orders/${order:urlEncode()}\n" +
				"  secretHeaders: [{name: X-Api-Key, value: \"#{key}\"}]\ndynamic:\n  Accept: application/json",
			NeedsServer: true,
		},
		InputOptional: true,
		Every:         time.Minute,
		SerialWhen:    "fetchStrategy=changed",
		Connects:      true,
	}, func(c invokeConfig) (processors.Processor, error) {
		target, err := newTarget(c.URL)
		if err != nil {
			err = processors.Invalid("httpUrl", "%v", err)
		}
		if c.IgnoresBody && c.BodyAttribute.String() != "" {
			err = errors.Join(err, processors.Invalid("responseBodyAttributeName", "it would stay unset, since responseBodyIgnored is on"))
		}
		return &invoker{invokeConfig: c, target: target}, errors.Join(err, c.requestConfig.check(), c.clientConfig.check())
	})
}

type invoker struct {
	invokeConfig
	target target
	client *client
}

func (p *invoker) Start(context.Context) (err error) {
	if p.client, err = p.newClient(); err == nil {
		p.client.hasSecretForm = slices.ContainsFunc(p.SecretHeaders, func(h secretHeader) bool { return strings.HasPrefix(h.Name, formPrefix) })
	}
	return err
}

func (p *invoker) Close() error {
	p.client.transport.CloseIdleConnections()
	return nil
}

func (p *invoker) Process(ctx context.Context, s processors.Session) error {
	f := s.Next()
	if f == nil {
		return p.poll(ctx, s)
	}
	for ; f != nil; f = s.Next() {
		// A stop in a later call would roll this one back, and so repeat it.
		c := &call{invoker: p, session: s, file: f, isQueued: true}
		if err := c.run(ctx); err != nil || c.writes {
			return err
		}
	}
	return nil
}

// poll only reads. Otherwise, to delete the connection to a processor that writes would set it off.
func (p *invoker) poll(ctx context.Context, s processors.Session) error {
	method, err := p.method(nil)
	if err != nil {
		return err
	} else if !onlyReads(method) {
		return fmt.Errorf("%s needs a FlowFile, but nothing leads to it; add a connection, such as from a GenerateFlowFile", method)
	}
	c := &call{invoker: p, session: s}
	if p.BodyAttribute.String() != "" {
		c.file = s.Create()
	}
	return c.run(ctx)
}

// TestConnection sends HEAD whatever the method, since that changes nothing.
func (p *invoker) TestConnection(ctx context.Context) (string, error) {
	address := p.target.origin
	if p.target.Constant() {
		_, address, _ = p.target.eval(nil)
	} else if address == nil {
		return "", errors.New("the server depends on the FlowFile, so there is none to try")
	}
	client, err := p.newClient()
	if err != nil {
		return "", err
	}
	defer client.transport.CloseIdleConnections()
	request, err := p.newRequest(ctx, http.MethodHead, address.String(), nil)
	if err != nil {
		return "", err
	}
	response, err := client.do(request)
	if err != nil {
		return "", fmt.Errorf("%s cannot be reached: %w", address.Host, err)
	}
	defer response.Body.Close()
	if status := response.StatusCode; status == http.StatusUnauthorized || status == http.StatusProxyAuthRequired || isOverloaded(status) {
		return "", fmt.Errorf("%s answered %s", shown(address), response.Status)
	}
	return fmt.Sprintf("Connected to %s, which answers HEAD with %s.", shown(address), response.Status), nil
}
