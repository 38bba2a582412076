package expr

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/weirflow/weir/flowfile/expr/internal/function"
)

// Limits of one evaluation, each far above real use.
const (
	// maxHandled bounds the bytes that all functions together take and give.
	maxHandled = 16 * function.MaxText
	maxTime    = 10 * time.Second
	// maxRecursion bounds how deep evaluateELString may call itself.
	maxRecursion = 20
)

type value = function.Value

// An evaluation is one filling in of a template.
type evaluation struct {
	Scope
	// needsNames makes it an error to use a name that is not set.
	needsNames         bool
	handled, recursion int
	deadline           time.Time
}

func (e *evaluation) spend(bytes int) error {
	if e.handled += bytes; e.handled > maxHandled {
		return fmt.Errorf("the functions of one value can handle at most %d MB", maxHandled>>20)
	}
	return nil
}

// tick is called wherever the data decides how often something is done.
func (e *evaluation) tick() error {
	if e.deadline.IsZero() {
		e.deadline = time.Now().Add(maxTime)
	} else if time.Until(e.deadline) < 0 {
		return fmt.Errorf("it takes more than %v", maxTime)
	}
	return nil
}

// A node gives a value. One that is constant has no eval.
type node struct {
	kind  function.Kind
	value value
	eval  func(*evaluation) (value, error)
}

func constant(v value) node { return node{kind: v.Kind(), value: v} }

func (n *node) get(e *evaluation) (value, error) {
	if n.eval == nil {
		return n.value, nil
	}
	return n.eval(e)
}

// A part of a template is plain text, or an expression with its source.
type part struct {
	node
	isText bool
	source string
}

func allConstant(parts []part) bool {
	for i := range parts {
		if parts[i].eval != nil {
			return false
		}
	}
	return true
}

// A failure names the innermost expression that has failed.
type failure struct{ error }

func (e *evaluation) fill(parts []part, quote func(string) string) (string, error) {
	var out strings.Builder
	for i := range parts {
		p := &parts[i]
		v, err := p.get(e)
		if _, isNamed := errors.AsType[failure](err); isNamed {
			return "", err
		} else if err != nil {
			return "", failure{fmt.Errorf("%s: %w", function.Shorten(p.source), err)}
		}
		text := v.String()
		if quote != nil && !p.isText && !v.IsNull() {
			text = quote(text)
		}
		if len(parts) == 1 {
			return text, nil
		} else if out.Len()+len(text) > function.MaxText {
			return "", function.ErrTooLong
		}
		out.WriteString(text)
	}
	return out.String(), e.spend(out.Len())
}

// evaluateAgain is the function evaluateELString.
func (e *evaluation) evaluateAgain(source value) (value, error) {
	// Compiling costs far more than copying.
	const weight = 64
	if e.recursion++; e.recursion > maxRecursion {
		return source, fmt.Errorf("evaluateELString can nest at most %d deep", maxRecursion)
	} else if err := errors.Join(e.tick(), e.spend(weight*len(source.String()))); err != nil {
		return source, err
	}
	t, err := Compile(source.String())
	if err != nil {
		return source, err
	}
	text, err := e.fill(t.parts, nil)
	e.recursion--
	return function.TextOf(text), err
}
