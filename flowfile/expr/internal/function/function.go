// Package function has the values and the functions of the Expression Language.
// Those that need more than their arguments are only described here.
package function

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/weirflow/weir/flowfile/names"
)

// MaxText bounds the bytes of any result.
const MaxText = 64 << 20

// ErrTooLong is for a result beyond MaxText.
var ErrTooLong = fmt.Errorf("the result would have more than %d MB", MaxText>>20)

// A Function is one of the language's. Its subject and arguments are converted to the kinds that it takes.
type Function struct {
	Name, Group, Doc string
	Subject, Result  Kind
	Parameters       []Parameter
	// IfNull is the result for a subject that is null.
	IfNull Value
	// Varies reports whether calls with so many arguments can differ though those are the same. It may be nil.
	Varies func(arguments int) bool
	// Choose is set for a function whose result is one of its arguments, or for -1 its subject. The others are not evaluated.
	Choose func(subject Value) int

	// optional is how many of the last parameters may be left out, and repeats says that the last may be given again.
	optional int
	repeats  bool
	// takesNull gives a subject that is null to call.
	takesNull bool
	nullIs    nullArgument
	// call gets a value for every parameter, and must not change them.
	call implementation
}

type implementation = func(subject Value, arguments []Value) (Value, error)

// A Parameter describes an argument.
type Parameter struct {
	Name string
	Kind Kind
}

type parameters = []Parameter

// A nullArgument says what an argument that is null does. By default it is an error.
type nullArgument uint8

const (
	// theEnd gives the same result as a subject that is null.
	theEnd nullArgument = iota + 1
	passedOn
)

func always(int) bool { return true }

var table = sync.OnceValue(func() (all []*Function) {
	for _, group := range []struct {
		name      string
		functions []Function
	}{
		{"Logic", logicFunctions()}, {"Text", textFunctions()}, {"Searching and replacing", searchFunctions()},
		{"Lists in text", listFunctions()}, {"Encoding", encodingFunctions()}, {"JSON", jsonFunctions()},
		{"Numbers", numberFunctions()}, {"Dates", dateFunctions()},
		{"Starting an expression", startingFunctions()}, {"Several values", severalFunctions()},
	} {
		for _, f := range group.functions {
			f.Group = group.name
			all = append(all, &f)
		}
	}
	return all
})

// All returns every function, group by group.
func All() []*Function { return table() }

// Find returns the function for a call, or says what is wrong with that.
func Find(name string, subject Kind, arguments int) (*Function, error) {
	fits := func(f *Function) bool { return (f.Subject == Nothing) == (subject == Nothing) }
	at := slices.IndexFunc(All(), func(f *Function) bool { return f.Name == name && fits(f) })
	if at < 0 {
		var known []string
		for _, f := range All() {
			switch {
			case f.Name == name && subject == Nothing:
				return nil, fmt.Errorf("%s needs a subject, as in ${filename:%s}", name, f.Signature())
			case f.Name == name:
				return nil, fmt.Errorf("%s takes no subject; it starts an expression, as in ${%s}", name, f.Signature())
			case fits(f):
				known = append(known, f.Name)
			}
		}
		return nil, fmt.Errorf("unknown function %s%s", Excerpt(name), names.Hint(name, known))
	}
	f := All()[at]
	if arguments < len(f.Parameters)-f.optional || arguments > len(f.Parameters) && !f.repeats {
		return nil, fmt.Errorf("the number of arguments is wrong; write %s", f.Signature())
	} else if err := subject.Fits(f.Subject); err != nil {
		return nil, fmt.Errorf("%s's subject: %w", name, err)
	}
	return f, nil
}

// Parameter describes the argument at a position.
func (f *Function) Parameter(i int) Parameter { return f.Parameters[min(i, len(f.Parameters)-1)] }

// Signature is such as "substring(start, [end])".
func (f *Function) Signature() string {
	var list []string
	for i, p := range f.Parameters {
		if i >= len(f.Parameters)-f.optional {
			p.Name = "[" + p.Name + "]"
		}
		list = append(list, p.Name)
	}
	if f.repeats {
		list = append(list, "…")
	}
	return f.Name + "(" + strings.Join(list, ", ") + ")"
}

// EndsAt reports whether the result for a subject is IfNull, whatever the arguments.
func (f *Function) EndsAt(subject Value) bool {
	return subject.IsNull() && !f.takesNull && f.Subject != Nothing
}

// Apply calls the function. given is how many of the arguments were written; the others are null.
func (f *Function) Apply(subject Value, arguments []Value, given int) (Value, error) {
	for i, argument := range arguments[:given] {
		switch p := f.Parameter(i); {
		case !argument.IsNull(), f.nullIs == passedOn, p.Kind == zone:
		case f.nullIs == theEnd:
			return f.IfNull, nil
		case p.Kind == Whole:
			return Value{}, fmt.Errorf("its %s is not set, or is not a number", p.Name)
		default:
			return Value{}, fmt.Errorf("its %s is not set; give that a default with replaceNull", p.Name)
		}
	}
	result, err := f.call(subject, arguments)
	if len(result.text) > MaxText {
		return Value{}, ErrTooLong
	}
	return result, err
}
