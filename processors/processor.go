// Package processors is all that the author of a processor needs: the Processor
// and Session interfaces, and the means to define a type from a config struct.
// docs/writing-a-processor.md is the guide. It imports only layers 0 to 2.
package processors

import (
	"context"
	"fmt"
	"reflect"
	"time"

	"github.com/weirflow/weir/flowfile"
)

// A Processor does one step of a flow. If it is an io.Closer, it is closed when it stops.
type Processor interface {
	// Process does some work in a session. Returning nil commits the session. An
	// error, a panic or a FlowFile left unaccounted for rolls it back, and it is
	// tried again later. Bad data is not an error: send it on with Session.Fail.
	//
	// Unless the Spec says Serial, calls may run concurrently.
	Process(ctx context.Context, s Session) error
}

// A Starter is a Processor that has work to do each time it starts, such as connecting.
type Starter interface {
	// Start is tried again after an error. Process is not called before it succeeds.
	Start(ctx context.Context) error
}

// A Flusher is a Processor that holds data back until it has enough.
type Flusher interface {
	// Flush is called like Process when a single run has no more input for the
	// processor, which should then pass on what it has.
	Flush(ctx context.Context, s Session) error
}

// A Balancer is a Processor that can pass over its full relationships. Back pressure stops it only when all are full.
type Balancer interface {
	// Balance is called in place of Process. hasRoom says whether a relationship takes another FlowFile.
	Balance(ctx context.Context, s Session, hasRoom func(relationship string) bool) error
}

// Each returns a Processor that calls handle for one FlowFile after another. It
// takes as many per commit as the engine allows.
func Each(handle func(ctx context.Context, s Session, f *flowfile.FlowFile) error) Processor {
	return each(handle)
}

type each func(context.Context, Session, *flowfile.FlowFile) error

func (handle each) Process(ctx context.Context, s Session) error {
	for f := s.Next(); f != nil; f = s.Next() {
		if err := handle(ctx, s, f); err != nil {
			return err
		}
	}
	return nil
}

// An Attribute is one that a processor writes.
type Attribute struct {
	Name string `json:"name"`
	Doc  string `json:"doc"`
}

// An Example shows a processor at work. It appears in the reference, and runs as a test.
type Example struct {
	Doc string `json:"doc"`
	// YAML is the processor's entry in a flow file, without its type.
	YAML string `json:"yaml"`
	// Filename and Input make the FlowFile that goes in. Output is the content of the first
	// FlowFile for Relationship, which is the first one if empty. A Filename with a folder is also put on disk.
	Filename     string `json:"filename,omitempty"`
	Input        string `json:"input,omitempty"`
	Output       string `json:"output,omitempty"`
	Relationship string `json:"relationship,omitempty"`
	// NeedsServer marks an example that cannot run by itself. The test only validates it.
	NeedsServer bool `json:"-"`
}

// A Spec describes a type of processor. For a service only the first four fields and Connects apply.
type Spec struct {
	// Type is the name in a flow file.
	Type     string `json:"type"`
	Category string `json:"category"`
	// Summary is one sentence. Doc is the rest, in Markdown.
	Summary       string         `json:"summary"`
	Doc           string         `json:"doc,omitempty"`
	Relationships []Relationship `json:"relationships,omitempty"`
	// Routes, if set, makes each dynamic property a relationship of the same name, and says what goes there.
	Routes string `json:"routes,omitempty"`
	// RoutesWhen, as "key=a|b", lets Routes hold only while a property has one of those choices.
	RoutesWhen string      `json:"routesWhen,omitempty"`
	Writes     []Attribute `json:"writes,omitempty"`
	Example    Example     `json:"example,omitzero"`
	// Source marks a processor that takes no input, and runs on its schedule.
	Source bool `json:"source,omitempty"`
	// Listens marks a Listener, which has no schedule.
	Listens bool `json:"listens,omitempty"`
	// InputOptional marks a processor that is a Source while no other leads to it. Every only applies then.
	InputOptional bool `json:"inputOptional,omitempty"`
	// Pure promises that the processor has no effect outside its session. It may
	// then work on FlowFiles that are not durable yet.
	Pure bool `json:"pure,omitempty"`
	// Serial forbids concurrent tasks. A processor that keeps state needs it.
	Serial bool `json:"serial,omitempty"`
	// SerialWhen, as "key=a|b", makes it Serial while a property has one of those choices.
	SerialWhen string `json:"serialWhen,omitempty"`
	// Connects marks a ConnectionTester. A processor that uses such a service is not Pure, whatever its own Spec says.
	Connects bool `json:"connects,omitempty"`
	// RunsCommands marks a processor that starts programs. It is invalid unless the Registry allows that.
	RunsCommands bool `json:"runsCommands,omitempty"`
	// Watches gives a Serial processor a session when it starts, even without input, in which it can call Keeper.Wake.
	Watches bool `json:"-"`
	// Junction marks a funnel or a port. It always runs, and while it leads nowhere its input waits.
	Junction bool `json:"junction,omitempty"`
	// Every is the default time between runs.
	Every time.Duration `json:"-"`
}

// A Type is a kind of processor or service that a flow can name.
type Type struct {
	Spec
	// Properties are derived from the config struct.
	Properties []Property `json:"properties"`
	// Dynamic describes the properties that the user names, if the type takes any.
	Dynamic *Property `json:"dynamic,omitempty"`

	config reflect.Type
	// service is what a service type builds, and nil for a processor.
	service reflect.Type
	build   func(config reflect.Value) (reflect.Value, error)

	placement Placement
}

// IsService reports whether the type is a service, such as a reader, and not a processor.
func (t *Type) IsService() bool { return t.service != nil }

// Wired returns the type as it is with, or without, a connection from another processor.
func (t *Type) Wired(hasInput bool) *Type {
	if !t.InputOptional {
		return t
	}
	wired := *t
	if wired.Source = !hasInput; hasInput {
		wired.Every = 0
	}
	return &wired
}

// TakesInput reports whether a connection may lead to the processor.
func (t *Type) TakesInput() bool { return !t.Source || t.InputOptional }

// Define makes a type of processor. The tags of the struct C declare its
// properties; see Property. build must do no I/O, since it also serves to
// validate. It reports a bad combination of settings with Invalid.
//
// Define panics if the tags are wrong.
func Define[C any](spec Spec, build func(C) (Processor, error)) *Type {
	return define(spec, build)
}

// DefineService makes a type of service. A property whose Go type is an
// interface accepts every service whose S implements it.
func DefineService[C, S any](spec Spec, build func(C) (S, error)) *Type {
	t := define(spec, build)
	t.service = reflect.TypeFor[S]()
	return t
}

func define[C, R any](spec Spec, build func(C) (R, error)) *Type {
	t := &Type{Spec: spec, config: reflect.TypeFor[C]()}
	t.Properties, t.Dynamic = describe(t.config)
	t.build = func(config reflect.Value) (reflect.Value, error) {
		built, err := build(config.Interface().(C))
		return reflect.ValueOf(&built).Elem(), err
	}
	return t
}

// Invalid returns an error that blames one property. It may be joined with others.
func Invalid(property, format string, args ...any) error {
	return Problem{Property: property, Message: fmt.Sprintf(format, args...)}
}

// A Problem is a fault in the settings of a processor or service.
type Problem struct {
	// Line is where it lies in the flow file, or 0.
	Line int
	// Property is a path such as "recordReader.schemaText" or "rowFilters[2].value", counted from 1.
	Property string
	Message  string
}

func (p Problem) Error() string {
	if p.Property == "" {
		return p.Message
	}
	return p.Property + ": " + p.Message
}
