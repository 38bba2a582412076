package attributes

import (
	"errors"
	"fmt"
	"slices"

	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/processors"
)

type rule struct {
	Name        string        `prop:"name,required" doc:"The rule's name."`
	Description string        `prop:"description" doc:"A note for readers of the flow."`
	Delete      expr.Template `prop:"delete" doc:"A regular expression that takes the place of deleteAttributesExpression."`
	Conditions  []condition   `prop:"conditions" doc:"All must be true. A rule without any always applies."`
	Actions     []action      `prop:"actions" doc:"The attributes to set."`
}

type condition struct {
	Expression expr.Template `prop:"expression,required" doc:"An expression that gives true or false."`
}

type action struct {
	Attribute string        `prop:"attribute,required" doc:"The attribute's name."`
	Value     expr.Template `prop:"value" doc:"Its value."`
}

// A change is what is done to one FlowFile.
type change struct {
	// names are sorted, and values has the template for each.
	names   []string
	values  []expr.Template
	deletes *namePattern
}

func (c *change) set(name string, value expr.Template) {
	if i, found := slices.BinarySearch(c.names, name); found {
		c.values[i] = value
	} else {
		c.names, c.values = slices.Insert(c.names, i, name), slices.Insert(c.values, i, value)
	}
}

// then returns both changes as one, in which the later wins.
func (c change) then(later change) change {
	c.names, c.values = slices.Clone(c.names), slices.Clone(c.values)
	for i, name := range later.names {
		c.set(name, later.values[i])
	}
	if later.deletes != nil {
		c.deletes = later.deletes
	}
	return c
}

type compiledRule struct {
	rule
	// change is the rule's own, and alone includes what is done to every FlowFile.
	change, alone change
}

func (r rule) compile(where string) (compiledRule, error) {
	compiled := compiledRule{rule: r}
	deletes, err := newNamePattern(where+".delete", r.Delete)
	problems := []error{err}
	compiled.change.deletes = deletes
	for i, c := range r.Conditions {
		if !c.Expression.Constant() {
			continue
		}
		if _, err := c.Expression.Test(expr.Scope{}); err != nil {
			problems = append(problems, processors.Invalid(fmt.Sprintf("%s.conditions[%d]", where, i+1), "%v", err))
		}
	}
	for _, a := range r.Actions {
		compiled.change.set(a.Attribute, a.Value)
	}
	name, err := expr.Compile(expr.Literal(r.Name))
	compiled.change.set(matchedRule, name)
	return compiled, errors.Join(append(problems, err)...)
}

func (r *compiledRule) matches(scope expr.Scope) (bool, error) {
	for _, c := range r.Conditions {
		if holds, err := c.Expression.Test(scope); err != nil {
			return false, fmt.Errorf("the rule %q: %w", r.Name, err)
		} else if !holds {
			return false, nil
		}
	}
	return true, nil
}
