package route

import (
	"context"
	"errors"
	"fmt"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/processors"
)

const (
	matched   = "matched"
	unmatched = "unmatched"
	routeName = "RouteOnAttribute.Route"

	byName = "Route to Property name"
	ifAll  = "Route to 'match' if all match"
	ifAny  = "Route to 'match' if any matches"
)

type onAttribute struct {
	Strategy   string               `prop:"routingStrategy" default:"Route to Property name" choices:"Route to Property name|Route to 'match' if all match:Route to 'matched' if all match|Route to 'match' if any matches:Route to 'matched' if any matches" doc:"Whether each condition has a relationship of its own, or they decide together."`
	Conditions []processors.Dynamic `prop:",dynamic" doc:"An expression that gives true or false."`
}

// OnAttribute returns the type RouteOnAttribute.
func OnAttribute() *processors.Type {
	return processors.Define(processors.Spec{
		Type:     "RouteOnAttribute",
		Category: "Attributes",
		Summary:  "Sends each FlowFile on by conditions on its attributes.",
		Doc: "By property name, a FlowFile that meets several conditions goes to each of them. " +
			"One for which an expression fails stays in its queue, and the error is reported.",
		Routes:     "FlowFiles that meet this condition.",
		RoutesWhen: "routingStrategy=" + byName,
		Relationships: []processors.Relationship{
			{Name: matched, When: "routingStrategy=" + ifAll + "|" + ifAny, Doc: "FlowFiles that meet all of the conditions, or any."},
			{Name: unmatched, Doc: "The other FlowFiles."},
		},
		Writes: []processors.Attribute{{Name: routeName, Doc: "The relationship that it went to."}},
		Example: processors.Example{
			Doc:      "Pick out the CSV files.",
			YAML:     "dynamic:\n  csv: true",
			Filename: "orders.csv", Input: "id\n1\n", Output: "id\n1\n",
		},
		Pure: true,
	}, func(c onAttribute) (processors.Processor, error) {
		var problems []error
		for _, d := range c.Conditions {
			if !d.Value.Constant() {
				continue
			}
			if _, err := d.Value.Test(expr.Scope{}); err != nil {
				problems = append(problems, processors.Invalid(d.Name, "%v", err))
			}
		}
		return processors.Each(c.route), errors.Join(problems...)
	})
}

func (c onAttribute) route(_ context.Context, s processors.Session, f *flowfile.FlowFile) error {
	routes, err := c.routes(f, make([]string, 0, 4))
	if err != nil {
		return err
	}
	for _, name := range routes[1:] {
		clone := s.Clone(f)
		clone.Set(routeName, name)
		s.Transfer(clone, name)
	}
	f.Set(routeName, routes[0])
	s.Transfer(f, routes[0])
	return nil
}

// routes appends at least one relationship to list.
func (c onAttribute) routes(f *flowfile.FlowFile, list []string) ([]string, error) {
	for _, d := range c.Conditions {
		switch holds, err := d.Value.Test(expr.Scope{FlowFile: f}); {
		case err != nil:
			return nil, fmt.Errorf("%s: %w", d.Name, err)
		case holds && c.Strategy == ifAny:
			return append(list, matched), nil
		case !holds && c.Strategy == ifAll:
			return append(list, unmatched), nil
		case holds && c.Strategy == byName:
			list = append(list, d.Name)
		}
	}
	if c.Strategy == ifAll {
		return append(list, matched), nil
	} else if len(list) == 0 {
		return append(list, unmatched), nil
	}
	return list, nil
}
