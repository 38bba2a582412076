package route

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/javaregex"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/internal/textual"
)

const contentRoute = "RouteOnContent.Route"

type routeContentConfig struct {
	Routes      []processors.Dynamic `prop:",dynamic" doc:"The name is that of a relationship, and the value a regular expression. What an expression in it gives is plain text."`
	Requirement string               `prop:"matchRequirement" default:"content must match exactly" choices:"content must match exactly|content must contain match" doc:"Whether a regular expression must match all that is read, or some part."`
	Limit       processors.Size      `prop:"contentBufferSize" default:"1 MB" doc:"How much of the content is read."`
	Charset     processors.Charset   `prop:"characterSet" default:"UTF-8" doc:"The content's encoding."`
}

// OnContent returns the type RouteOnContent.
func OnContent() *processors.Type {
	return processors.Define(processors.Spec{
		Type:     "RouteOnContent",
		Category: "Text",
		Summary:  "Sends a FlowFile to each relationship whose regular expression matches its content.",
		Routes:   "The FlowFiles that its regular expression matches.",
		Relationships: []processors.Relationship{
			{Name: unmatched, Doc: "A FlowFile that none matches."},
			{Name: processors.Failure, Doc: "A FlowFile for which an expression fails, or a search takes too long.", Shared: true},
		},
		Writes: []processors.Attribute{{Name: contentRoute, Doc: "The relationship that it took."}},
		Example: processors.Example{
			Doc:      "Pick out the logs with an error.",
			YAML:     "properties: {matchRequirement: content must contain match}\ndynamic: {errors: ERROR|FATAL}",
			Filename: "app.log", Input: "INFO up\nERROR down\n", Output: "INFO up\nERROR down\n",
		},
		Pure: true,
	}, func(c routeContentConfig) (processors.Processor, error) {
		r := contentRouter{routeContentConfig: c, test: (*javaregex.Pattern).OccursIn}
		if c.Requirement == "content must match exactly" {
			r.test = (*javaregex.Pattern).Matches
		}
		var problems error
		for _, route := range c.Routes {
			p := &textual.Pattern{Property: route.Name, Template: route.Value, Quote: javaregex.Quote}
			r.patterns, problems = append(r.patterns, p), errors.Join(problems, p.Check())
		}
		return textual.Each(r.route), problems
	})
}

type contentRouter struct {
	routeContentConfig
	patterns []*textual.Pattern
	test     func(*javaregex.Pattern, string) (bool, error)
}

func (r contentRouter) route(_ context.Context, s processors.Session, f *flowfile.FlowFile, in io.Reader) (string, error) {
	text, err := textual.Head(in, f, r.Limit, r.Charset)
	if err != nil {
		return "", err
	}
	var routes []string
	for _, p := range r.patterns {
		re, err := p.Of(f)
		if err != nil {
			return "", err
		}
		if found, err := r.test(re, text); err != nil {
			return "", fmt.Errorf("%s: %w", p.Property, err)
		} else if found {
			routes = append(routes, p.Property)
		}
	}
	if routes == nil {
		routes = []string{unmatched}
	}
	for _, route := range routes[1:] {
		clone := s.Clone(f)
		clone.Set(contentRoute, route)
		s.Transfer(clone, route)
	}
	f.Set(contentRoute, routes[0])
	return routes[0], nil
}
