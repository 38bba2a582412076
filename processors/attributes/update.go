// Package attributes has the processors that set attributes, or turn them into
// something else. It imports only layers 0 to 3.
package attributes

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/processors"
)

const (
	category    = "Attributes"
	storesState = "Store state locally"
	matchedRule = "UpdateAttribute.matchedRule"
)

type updateConfig struct {
	Delete       expr.Template        `prop:"deleteAttributesExpression" doc:"A regular expression. Attributes that came in and whose whole name matches are deleted, except for uuid, filename and path."`
	StoreState   string               `prop:"storeState" default:"Do not store state" choices:"Do not store state|Store state locally" doc:"Whether to remember each value that is set, which the next FlowFile reads with getStateValue('name')."`
	InitialValue string               `prop:"statefulVariablesInitialValue" when:"storeState=Store state locally" doc:"What getStateValue gives for an attribute that has not been set yet."`
	Rules        []rule               `prop:"rules" panel:"Rules" doc:"Actions for the FlowFiles that meet certain conditions. They take precedence over the dynamic properties."`
	Policy       string               `prop:"flowFilePolicy" panel:"When several rules match" when:"rules.name!=" otherwise:"Add a rule first." default:"USE_CLONE" choices:"USE_CLONE:Use a clone for each|USE_ORIGINAL:Use the original for all" doc:"Whether each rule gets a FlowFile of its own, or all apply to one, where the later wins."`
	Values       []processors.Dynamic `prop:",dynamic" doc:"The value for the attribute of that name."`
}

// Update returns the type UpdateAttribute.
func Update() *processors.Type {
	const stateful = "storeState=" + storesState
	return processors.Define(processors.Spec{
		Type:     "UpdateAttribute",
		Category: category,
		Summary:  "Sets and deletes attributes.",
		Doc: "Every expression sees the FlowFile and the state as they came in, so one property cannot use the result of another. " +
			"State commits together with the FlowFiles. A FlowFile for which an expression fails stays in its queue, and the error is reported.",
		Relationships: []processors.Relationship{
			{Name: processors.Success, Doc: "Every FlowFile."},
			{Name: "set state fail", When: stateful, Optional: true, Doc: "Nothing, since the state cannot fail apart from its FlowFile. NiFi's flows may connect it."},
		},
		Writes: []processors.Attribute{{Name: matchedRule, Doc: "The name of the last rule that was applied, if any."}},
		Example: processors.Example{
			Doc: "Rename each FlowFile, and mark the orders as urgent.",
			YAML: "dynamic:\n  filename: old-${filename}\nproperties:\n  rules:\n    - name: orders\n" +
				"      conditions: [\"${urgent}\"]\n      actions: [{attribute: priority, value: 1}]",
			Filename: "orders.csv", Input: "id\n1\n", Output: "id\n1\n",
		},
		Pure: true, SerialWhen: stateful,
	}, newUpdate)
}

type update struct {
	// always is for a FlowFile that meets no rule.
	always change
	rules  []compiledRule
	clones bool
	// variables are the names in the state, and nil without it.
	variables    []string
	initialValue string
}

func newUpdate(c updateConfig) (processors.Processor, error) {
	u := &update{clones: c.Policy == "USE_CLONE", initialValue: c.InitialValue}
	deletes, err := newNamePattern("deleteAttributesExpression", c.Delete)
	problems := []error{err}
	u.always.deletes = deletes
	for _, d := range c.Values {
		if d.Name == "" {
			problems = append(problems, errors.New("a dynamic property needs a name, which is that of its attribute"))
		}
		u.always.set(d.Name, d.Value)
	}
	all := u.always
	for i, r := range c.Rules {
		compiled, err := r.compile(fmt.Sprintf("rules[%d]", i+1))
		compiled.alone = u.always.then(compiled.change)
		u.rules, all, problems = append(u.rules, compiled), all.then(compiled.change), append(problems, err)
	}
	if c.StoreState == storesState {
		u.variables = slices.DeleteFunc(slices.Clone(all.names), func(name string) bool { return name == matchedRule })
	}
	return u, errors.Join(problems...)
}

func (u *update) Process(_ context.Context, s processors.Session) error {
	state, err := loadState(s, u.variables, u.initialValue)
	if err != nil {
		return err
	}
	run := updating{update: u, session: s, state: state}
	if state != nil {
		run.scope.State = state.lookup
	}
	for f := s.Next(); f != nil; f = s.Next() {
		if err := run.flowFile(f); err != nil {
			return err
		}
	}
	state.save(s)
	return nil
}

// updating is one session's work, with the buffers that its FlowFiles share.
type updating struct {
	*update
	session processors.Session
	state   *state
	scope   expr.Scope
	changes []change
	values  []string
}

func (u *updating) flowFile(f *flowfile.FlowFile) error {
	u.scope.FlowFile = f
	if err := u.chooseChanges(); err != nil {
		return err
	}
	var first flowfile.Attributes
	for i, c := range u.changes {
		changed, err := u.apply(c)
		if err != nil {
			return err
		}
		if i == 0 {
			first = changed
			continue
		}
		clone := u.session.Clone(f)
		clone.Attributes = changed.With(flowfile.UUID, clone.Get(flowfile.UUID))
		u.session.Transfer(clone, processors.Success)
	}
	f.Attributes = first
	u.session.Transfer(f, processors.Success)
	u.state.advance()
	return nil
}

// chooseChanges leaves one change for each FlowFile that is to go out.
func (u *updating) chooseChanges() error {
	u.changes = u.changes[:0]
	for i := range u.rules {
		r := &u.rules[i]
		switch matches, err := r.matches(u.scope); {
		case err != nil:
			return err
		case !matches:
		case u.clones || len(u.changes) == 0:
			u.changes = append(u.changes, r.alone)
		default:
			u.changes[0] = u.changes[0].then(r.change)
		}
	}
	if len(u.changes) == 0 {
		u.changes = append(u.changes, u.always)
	}
	return nil
}

// apply returns the attributes of the FlowFile in scope after a change.
func (u *updating) apply(c change) (flowfile.Attributes, error) {
	before := u.scope.FlowFile.Attributes
	u.values = u.values[:0]
	for i, template := range c.values {
		value, err := template.EvalWith(u.scope)
		if err != nil {
			return before, fmt.Errorf("%s: %w", c.names[i], err)
		}
		u.values = append(u.values, value)
	}
	u.state.note(c.names, u.values)
	after := before.WithAll(c.names, u.values)
	doomed, err := c.deletes.matching(u.scope.FlowFile)
	if err != nil || doomed == nil {
		return after, err
	}
	return flowfile.NewAttributes(func(yield func(string, string) bool) {
		for name, value := range after.All() {
			_, isDoomed := slices.BinarySearch(doomed, name)
			isNeeded := name == flowfile.UUID || name == flowfile.Filename || name == flowfile.Path
			if (isNeeded || !isDoomed) && !yield(name, value) {
				return
			}
		}
	}), nil
}
