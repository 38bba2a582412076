package jsonpath

import (
	"fmt"
	"strings"

	"github.com/weirflow/weir/flowfile/javaregex"
)

// A condition decides whether a filter keeps a value.
type condition func(e *evaluation, current *Value) (bool, error)

func (p *parser) anyOf() (condition, error) { return p.series("||", true, p.allOf) }

func (p *parser) allOf() (condition, error) { return p.series("&&", false, p.condition) }

// series parses conditions between operators. The first one that comes out as decisive settles it.
func (p *parser) series(operator string, decisive bool, part func() (condition, error)) (condition, error) {
	var parts []condition
	for more := true; more; more = p.token(operator) {
		c, err := part()
		if err != nil {
			return nil, err
		}
		parts = append(parts, c)
	}
	if len(parts) == 1 {
		return parts[0], nil
	}
	return func(e *evaluation, current *Value) (bool, error) {
		for _, c := range parts {
			if ok, err := c(e, current); err != nil || ok == decisive {
				return ok, err
			}
		}
		return !decisive, nil
	}, nil
}

func (p *parser) condition() (condition, error) {
	if err := p.descend(); err != nil {
		return nil, err
	}
	defer func() { p.depth-- }()
	switch {
	case p.token("!"):
		c, err := p.condition()
		return func(e *evaluation, current *Value) (bool, error) {
			ok, err := c(e, current)
			return !ok, err
		}, err
	case p.take("("):
		c, err := p.anyOf()
		if err == nil && !p.token(")") {
			err = p.expected("an operator or )")
		}
		return c, err
	case p.isAt("/"):
		pattern, err := p.pattern()
		if err != nil {
			return nil, err
		}
		if !p.token("=~") {
			return nil, p.expected("=~")
		}
		subject, err := p.operand()
		return matching(subject, pattern), err
	case p.isAt("$@"):
		q, err := p.query(operandEnds)
		if err != nil {
			return nil, err
		}
		if p.token(""); p.isAt("&|)]") {
			return present(q.operand(forPresence)), nil
		}
		return p.comparison(q.operand(forValue))
	}
	left, err := p.operand()
	if err != nil {
		return nil, err
	}
	return p.comparison(left)
}

func present(subject operand) condition {
	return func(e *evaluation, current *Value) (bool, error) {
		v, err := subject(e, current)
		return v != nil, err
	}
}

func (p *parser) comparison(left operand) (condition, error) {
	if p.token("=~") {
		pattern, err := p.pattern()
		return matching(left, pattern), err
	}
	start := *p
	if p.isAt("<>=!") {
		p.rest = strings.TrimLeft(p.rest, "<>=!")
	} else {
		p.until(spaces + `['"$@`)
	}
	holds := operator(strings.ToLower(start.rest[:len(start.rest)-len(p.rest)]))
	if holds == nil {
		return nil, start.expected("an operator such as ==, <, =~ or in")
	}
	right, err := p.operand()
	return func(e *evaluation, current *Value) (bool, error) {
		a, err := left(e, current)
		if err != nil {
			return false, err
		}
		b, err := right(e, current)
		if err != nil {
			return false, err
		}
		return holds(e, a, b), e.spend(1)
	}, err
}

func (p *parser) pattern() (*javaregex.Pattern, error) {
	if !p.token("/") {
		return nil, p.expected("a regular expression between slashes")
	}
	for i := 0; i < len(p.rest); i++ {
		switch p.rest[i] {
		case '\\':
			i++
		case '/':
			source := p.rest[:i]
			p.rest = p.rest[i+1:]
			flags := p.until(operandEnds + spaces)
			if strings.Trim(flags, "dixmsuUg") != "" {
				return nil, fmt.Errorf("%.20q are not flags of a regular expression", flags)
			}
			if flags = strings.ReplaceAll(flags, "g", ""); flags != "" {
				source = "(?" + flags + ")" + source
			}
			return javaregex.Compile(source)
		}
	}
	return nil, p.expected("a closing slash")
}

// matching tests a whole value, or each element of an array. What has no text counts as empty.
func matching(subject operand, pattern *javaregex.Pattern) condition {
	return func(e *evaluation, current *Value) (bool, error) {
		v, err := subject(e, current)
		if err != nil {
			return false, err
		}
		candidates := []*Value{v}
		if isKind(v, Array) {
			candidates = v.Items()
		}
		for _, candidate := range candidates {
			text := ""
			if candidate != nil {
				text = candidate.text
			}
			if err := e.spend(1 + len(text)/16); err != nil {
				return false, err
			}
			if ok, err := pattern.Matches(text); ok || err != nil {
				return ok, err
			}
		}
		return false, nil
	}
}
