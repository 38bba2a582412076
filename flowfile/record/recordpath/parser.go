package recordpath

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/weirflow/weir/flowfile/record"
)

// A parser compiles a path as it reads it:
//
//	expression = operand [ ("=" | "!=" | "<" | "<=" | ">" | ">=") operand ]
//	operand    = text | number | name "(" [ expression { "," expression } ] ")" | "/" | [ "." | ".." ] { step }
//	step       = ("/" | "//") (name | text | "*") | "/." | "/.." | "[" ("*" | keys | indexes | expression) "]"
type parser struct {
	scanner
	// context is the level of ".".
	context level
	reach   [2]reach
	nested  [][]string
	// These count what encloses the current position.
	nesting, predicates, anchors int
}

func (p *parser) expression() node {
	if p.nesting++; p.nesting > maxNesting {
		p.failAt(p.at, fmt.Errorf("it is nested more than %d deep", maxNesting))
	}
	defer func() { p.nesting-- }()
	left := p.operand()
	for _, operator := range []string{"<=", ">=", "!=", "=", "<", ">"} {
		if p.takes(operator) {
			return node{eval: comparison(left, operator, p.operand()), at: left.at, isTest: true}
		}
	}
	return left
}

func (p *parser) operand() node {
	if p.sees("/") || p.sees(".") {
		return p.path()
	}
	start := p.at
	if text := p.quoted(); text != nil {
		return constant(start, text)
	}
	if text := p.number(); text != "" {
		v, ok := record.NumberOf(text)
		if !ok {
			p.failAt(start, errors.New("the number has too many digits"))
		}
		return constant(start, &literal{v, text})
	}
	switch name := p.name(); {
	case name == "":
		p.unexpected("a path such as /name, a function, a number or text in quotes")
	case p.takes("("):
		return p.call(start, name)
	case name == "true" || name == "false":
		return constant(start, &literal{record.BoolOf(name == "true"), name})
	default:
		p.failAt(start, fmt.Errorf("a field starts with a slash and text goes in quotes: write /%s or '%[1]s'", name))
	}
	return node{}
}

func constant(at int, l *literal) node {
	return node{at: at, literal: l, eval: func(*evaluation, *Match) []Match { return []Match{{Value: l.value}} }}
}

// A route is a path while it is being read.
type route struct {
	steps []step
	level
	// field is the name in the last child step.
	field string
	// names are those of the child steps that it starts with.
	names []string
}

func (r *route) add(s step, depth int) {
	r.steps, r.depth = append(r.steps, s), r.depth+depth
}

func (p *parser) path() node {
	n := node{at: p.at, isPlace: true}
	var r route
	isAbsolute := p.sees("/")
	if !isAbsolute {
		if r.level = p.context; p.takes("..") {
			r.add(parent, -1)
		} else {
			p.expect(".")
		}
	}
	for p.step(&r) {
	}
	p.reads(r.level, nil)
	if n.eval = follow(r.steps, isAbsolute); isAbsolute {
		n.eval = remembered(n.at, n.eval, p.predicates > 0)
	}
	if isAbsolute && len(r.names) > 1 && p.anchors == 0 {
		p.nested = append(p.nested, r.names)
	}
	if n.isRoot = isAbsolute && len(r.steps) == 0; isAbsolute && len(r.steps) == 1 {
		n.field = r.field
	}
	return n
}

// step reads one step, and reports whether more may follow.
func (p *parser) step(r *route) bool {
	switch {
	case p.takes("["):
		p.brackets(r)
		p.expect("]")
	case p.takes("//"):
		p.reads(r.level, nil)
		if p.takes("*") {
			r.add(descendants(nil), 1)
		} else if name, ok := p.fieldName(); ok {
			r.add(descendants(&name), 1)
		} else {
			p.unexpected("a field's name or *")
		}
	case !p.takes("/"):
		return false
	case p.takes(".."):
		r.add(parent, -1)
	case p.takes("."):
	case p.takes("*"):
		p.reads(r.level, nil)
		r.add(children, 1)
	default:
		name, ok := p.fieldName()
		if !ok {
			if len(r.steps) > 0 {
				p.unexpected("a field's name or *")
			}
			return p.sees("[")
		}
		p.reads(r.level, &name)
		if len(r.names) == len(r.steps) {
			r.names = append(r.names, name)
		}
		r.add(child(name), 1)
		r.field = name
	}
	return true
}

func (p *parser) fieldName() (string, bool) {
	if text := p.quoted(); text != nil {
		return text.value.Text(), true
	}
	name := p.name()
	return name, name != ""
}

// brackets reads what is between them. A predicate can start like a list, so a list only counts if it reaches the end.
func (p *parser) brackets(r *route) {
	start := p.at
	for _, list := range []func() step{p.wildcard, p.keys, p.indexes} {
		if s := list(); p.err != nil || s != nil && (p.sees("]") || p.at == len(p.text)) {
			p.reads(r.level, nil)
			r.add(s, 1)
			return
		}
		p.at = start
	}
	outer := p.context
	p.context = r.level
	p.predicates++
	test := p.test(p.expression())
	p.predicates--
	p.context = outer
	r.add(where(test), 0)
}

func (p *parser) test(n node) node {
	if !n.isTest {
		p.failAt(n.at, errors.New("expected a comparison such as ./state = 'NY', or a filter such as contains(., 'x')"))
	}
	return n
}

func (p *parser) wildcard() step {
	if p.takes("*") {
		return elements
	}
	return nil
}

func (p *parser) keys() step {
	var keys []string
	for more := true; more; more = p.takes(",") {
		key := p.quoted()
		if key == nil {
			return nil
		}
		keys = append(keys, key.value.Text())
	}
	return entries(keys)
}

func (p *parser) indexes() step {
	var spans []span
	for more := true; more; more = p.takes(",") {
		from, err := strconv.Atoi(p.number())
		to := from
		if err == nil && p.takes("..") {
			if to, err = strconv.Atoi(p.number()); err != nil {
				p.unexpected("the last index of the range, such as -1")
			}
		}
		if err != nil {
			return nil
		}
		spans = append(spans, span{from, to})
	}
	return indexed(spans)
}
