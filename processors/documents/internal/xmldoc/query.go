package xmldoc

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/antchfx/xpath"
)

// Limits of a query.
const (
	maxLength = 16 << 10
	maxSteps  = 100 * maxNodes
)

// A Query is a compiled XPath. It is safe for concurrent use.
type Query struct {
	source string
	// An xpath.Expr has state, so each evaluation needs its own.
	plain, asText sync.Pool
}

// anyNamespace finds XPath 2's *:name, and passes over string literals.
var anyNamespace = regexp.MustCompile(`"[^"]*"|'[^']*'|\*:[\pL_][\pL\pN_.-]*`)

// Compile parses XPath 1.0, in which *:name also stands for a name in any namespace.
func Compile(source string) (*Query, error) {
	if len(source) > maxLength {
		return nil, fmt.Errorf("the XPath is longer than %d KB", maxLength>>10)
	}
	plain := anyNamespace.ReplaceAllStringFunc(source, func(found string) string {
		if name, ok := strings.CutPrefix(found, "*:"); ok {
			return "*[local-name()='" + name + "']"
		}
		return found
	})
	q := &Query{source: source}
	for pool, text := range map[*sync.Pool]string{&q.plain: plain, &q.asText: "string(" + plain + ")"} {
		if _, err := xpath.Compile(text); err != nil {
			return nil, fmt.Errorf("%.80q is not valid XPath 1.0: %.200s", source, err.Error())
		}
		pool.New = func() any { return xpath.MustCompile(text) }
	}
	return q, nil
}

// Text returns the result as XPath's string() does: of several nodes, the text of the first.
func (q *Query) Text(ctx context.Context, d *Document) (text string, err error) {
	err = q.evaluate(ctx, d, &q.asText, func(e *xpath.Expr, root *navigator) error {
		text = e.Evaluate(root).(string)
		return nil
	})
	return text, err
}

// XML returns the one node that matches as a document, or "" if none does.
func (q *Query) XML(ctx context.Context, d *Document) (text string, err error) {
	err = q.evaluate(ctx, d, &q.plain, func(e *xpath.Expr, root *navigator) error {
		nodes, ok := e.Evaluate(root).(*xpath.NodeIterator)
		if !ok {
			return errors.New("it gives a value and no node; set returnType to string")
		}
		if !nodes.MoveNext() {
			return nil
		}
		found := nodes.Current().Copy().(*navigator)
		for nodes.MoveNext() {
			if nodes.Current().(*navigator).Identity() != found.Identity() {
				return errors.New("it matches more than one node; pick one, as in (//item)[1]")
			}
		}
		var w writer
		if w.WriteString(prologue); found.attribute > 0 {
			w.escape(found.Value(), false)
		} else {
			found.node.write(&w, found.node.inherited())
		}
		text = w.String()
		return nil
	})
	return text, err
}

func (q *Query) evaluate(ctx context.Context, d *Document, pool *sync.Pool, use func(*xpath.Expr, *navigator) error) (err error) {
	defer func() {
		// xpath also panics for an argument of the wrong type.
		if reason := recover(); reason != nil {
			err = fmt.Errorf("%.200v", reason)
		}
		if err != nil {
			err = fmt.Errorf("%.80s: %w", q.source, err)
		}
	}()
	steps, nextCheck := 0, 0
	e := pool.Get().(*xpath.Expr)
	err = use(e, &navigator{root: d.root, node: d.root, spend: func(n int) {
		if steps += n; steps < nextCheck {
			return
		}
		if nextCheck = steps + 1<<16; steps > maxSteps || ctx.Err() != nil {
			panic(fmt.Sprintf("it takes more than %d steps; use fewer // or split the document first", maxSteps))
		}
	}})
	pool.Put(e)
	return err
}
