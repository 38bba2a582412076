package httpio

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/content"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/processors"
)

const (
	maxStatus = 599
	// A session waits sendWait for its responses to go out. One that takes longer is looked at again every sendRecheck.
	sendWait    = 10 * time.Millisecond
	sendRecheck = 250 * time.Millisecond
)

type handleResponseConfig struct {
	Status     expr.Template        `prop:"httpStatusCode,required" doc:"The status, such as 200."`
	ContextMap contextMap           `prop:"httpContextMap" doc:"Its requestExpiration is how long a client may read nothing before it is cut off. Without it, that is a minute."`
	Attributes processors.Pattern   `prop:"attributesForHttpResponse" aka:"Attributes to add to the HTTP Response (Regex)" doc:"The attributes to send as headers."`
	Headers    []processors.Dynamic `prop:",dynamic" doc:"A header to send, such as Content-Type. One whose value is blank is left out."`
}

func (handleResponseConfig) Placement() processors.Placement {
	return processors.Placement{Need: processors.SameNode, Key: contextAttribute, Harm: "its client gets no answer"}
}

// HandleResponse returns the type HandleHttpResponse.
func HandleResponse() *processors.Type {
	return processors.Define(processors.Spec{
		Type:     "HandleHttpResponse",
		Category: category,
		Summary:  "Sends a FlowFile to the client that waits at a HandleHttpRequest.",
		Doc:      "All that the flow did before is durable by then. A client that reads slowly holds up no other: its FlowFile stays queued until it has all of it.",
		Relationships: []processors.Relationship{
			{Name: processors.Success, Doc: "FlowFiles that were sent."},
			{Name: processors.Failure, Doc: "FlowFiles whose request no longer waits, as after a restart, or that could not be sent."},
		},
		Example: processors.Example{
			Doc:         "Answer with JSON.",
			YAML:        "properties:\n  httpStatusCode: 200\ndynamic:\n  Content-Type: application/json",
			NeedsServer: true,
		},
	}, func(c handleResponseConfig) (processors.Processor, error) {
		var problems []error
		for _, h := range c.Headers {
			problems = append(problems, checkHeaderName(h.Name, h.Name))
		}
		if c.Status.Constant() {
			if _, err := c.status(nil); err != nil {
				problems = append(problems, processors.Invalid("httpStatusCode", "%v", err))
			}
		}
		return &responder{c, limitsOf(c.ContextMap).Expiration}, errors.Join(problems...)
	})
}

func (c handleResponseConfig) status(f *flowfile.FlowFile) (int, error) {
	text, err := c.Status.Eval(f)
	status, _ := strconv.Atoi(strings.TrimSpace(text))
	if err == nil && (status < http.StatusOK || status > maxStatus) {
		err = fmt.Errorf("%.60q is not a status from 200 to %d", text, maxStatus)
	}
	return status, err
}

func (c handleResponseConfig) header(f *flowfile.FlowFile) (http.Header, error) {
	named := http.Header{}
	for _, h := range c.Headers {
		value, err := h.Value.Eval(f)
		if err == nil && strings.TrimSpace(value) != "" {
			err = addHeader(named, h.Name, value)
		}
		if err != nil {
			return nil, err
		}
	}
	copied, err := attributeHeaders(f, c.Attributes, func(_, value string) bool { return strings.TrimSpace(value) == "" })
	maps.Copy(named, copied)
	return named, err
}

var errNoRequest = errors.New("its request no longer waits: it was answered, it expired, its client left, or Weir or HandleHttpRequest was restarted")

type responder struct {
	handleResponseConfig
	patience time.Duration
}

func (p *responder) Process(_ context.Context, s processors.Session) error {
	type sending struct {
		file     *flowfile.FlowFile
		exchange *exchange
		isNew    bool
	}
	var all []sending
	for f := s.Next(); f != nil; f = s.Next() {
		e := findExchange(s, f.Get(contextAttribute))
		isNew := e != nil && e.given() == nil
		err := p.answer(s, f, e)
		if stored, isOurs := errors.AsType[storageError](err); isOurs {
			return stored.error
		} else if err != nil {
			s.Fail(f, err)
		} else {
			all = append(all, sending{f, e, isNew})
		}
	}
	waiting, stop := context.WithTimeout(context.Background(), sendWait)
	defer stop()
	for _, it := range all {
		a := it.exchange.given()
		if it.isNew {
			select {
			case <-a.sent:
			case <-waiting.Done():
			}
		}
		select {
		case <-a.sent:
			conclude(s, it.file, it.exchange, a.err)
		default:
			s.Postpone(it.file, time.Now().Add(sendRecheck))
			s.Requeue(it.file)
		}
	}
	return nil
}

// answer hands the FlowFile to its request's handler, unless an earlier session has.
func (p *responder) answer(s processors.Session, f *flowfile.FlowFile, e *exchange) error {
	if f.Get(contextAttribute) == "" {
		return fmt.Errorf("it has no attribute %s, which HandleHttpRequest sets", contextAttribute)
	} else if e == nil {
		return errNoRequest
	} else if earlier := e.given(); earlier != nil && earlier.by == f.Get(flowfile.UUID) {
		return nil
	}
	status, statusErr := p.status(f)
	header, headerErr := p.header(f)
	if err := cmp.Or(statusErr, headerErr); err != nil {
		return err
	}
	a := &answer{by: f.Get(flowfile.UUID), status: status, header: header, body: spool{dir: s.TempDir()}, patience: p.patience, sent: make(chan struct{})}
	body, err := s.Open(f)
	if err == nil {
		defer body.Close()
		_, err = a.body.add(body, f.Content.Size)
	}
	if err == nil && e.offer(a) {
		return nil
	} else if a.body.close(); err != nil && !errors.Is(err, content.ErrDamaged) {
		return storageError{err}
	}
	return cmp.Or(err, errNoRequest)
}

func conclude(s processors.Session, f *flowfile.FlowFile, e *exchange, err error) {
	if e.forget(); err != nil {
		s.Fail(f, fmt.Errorf("the response could not be sent: %w", err))
		return
	}
	s.Sent(f, e.address)
	s.Transfer(f, processors.Success)
}
