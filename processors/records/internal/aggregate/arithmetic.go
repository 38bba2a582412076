package aggregate

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/weirflow/weir/flowfile/names"
	"github.com/weirflow/weir/flowfile/record/query"
)

const (
	operators = "+-*/%"
	// maxArithmetic bounds the length of an expression, and with it the depth.
	maxArithmetic = 2000
)

var (
	numberLiteral = regexp.MustCompile(`^(\d+(?:\.\d+)?|\.\d+)\s*(?:[-+*/%)]|$)`)
	nonZero       = regexp.MustCompile(`^[\d.]*[1-9][\d.]*$`)
)

// quotedName reads a name in double quotes, in which a quote is doubled.
func quotedName(text string) (name, rest string, ok bool) {
	if rest, ok = strings.CutPrefix(text, `"`); !ok {
		return "", text, false
	}
	for {
		var part string
		if part, rest, ok = strings.Cut(rest, `"`); !ok || !strings.HasPrefix(rest, `"`) {
			return name + part, rest, ok
		}
		name, rest = name+part+`"`, rest[1:]
	}
}

// A parser reads sums of products of numbers, columns and brackets.
type parser struct {
	*columns
	rest     string
	isDouble bool
	// hasColumn is false for a name such as 2024-01, and lacksColumn true for one such as unit-price.
	hasColumn, lacksColumn bool
	err                    error
}

func (c *columns) arithmetic(text string, u use) (operand, error) {
	if len(text) > maxArithmetic {
		return operand{}, fmt.Errorf("arithmetic can have at most %d characters", maxArithmetic)
	}
	p := parser{columns: c, rest: text}
	sql := p.chain("+-")
	if p.rest = strings.TrimSpace(p.rest); p.err == nil && p.rest != "" {
		p.err = fmt.Errorf("expected one of %s before %q", operators, p.rest)
	}
	nearest, misspelt := names.Nearest(text, c.input.Names())
	misspelt = misspelt && strings.ContainsAny(nearest, operators+"()")
	if p.err == nil && !p.hasColumn || p.lacksColumn && misspelt || p.err != nil && len(c.input.Fields) == 0 {
		return c.byName(text, u)
	}
	if p.err != nil {
		return operand{}, fmt.Errorf("in %q, %w", text, p.err)
	}
	if c.readable == nil {
		sql = "(" + sql + ")"
	}
	return operand{sql: sql, isDouble: p.isDouble}, nil
}

// accept takes the next character if it is one of chars, and else returns 0.
func (p *parser) accept(chars string) (c byte) {
	if p.rest = strings.TrimSpace(p.rest); p.err == nil && p.rest != "" && strings.IndexByte(chars, p.rest[0]) >= 0 {
		c, p.rest = p.rest[0], p.rest[1:]
	}
	return c
}

// chain reads operands joined by the given operators: either those of a sum or those of a product.
func (p *parser) chain(joiners string) string {
	next := p.factor
	if joiners == "+-" {
		next = func() string { return p.chain("*/%") }
	}
	sql := next()
	for op := p.accept(joiners); op != 0; op = p.accept(joiners) {
		right := next()
		if (op == '/' || op == '%') && !nonZero.MatchString(right) {
			right = "NULLIF(" + right + ", 0)"
		}
		sql = fmt.Sprintf("%s %c %s", sql, op, right)
	}
	return sql
}

func (p *parser) factor() string {
	if p.accept("-") != 0 {
		return "(- " + p.factor() + ")"
	}
	if p.accept("(") != 0 {
		sql := p.chain("+-")
		if p.accept(")") == 0 && p.err == nil {
			p.err = errors.New("a bracket is not closed")
		}
		return "(" + sql + ")"
	}
	if found := numberLiteral.FindStringSubmatch(p.rest); found != nil {
		p.rest = p.rest[len(found[1]):]
		return p.number(found[1])
	}
	name := p.name()
	if p.err != nil {
		return ""
	}
	_, lacking := p.input.Find(name)
	p.hasColumn, p.lacksColumn = true, lacking != nil
	column, err := p.byName(name, computed)
	p.isDouble, p.err = p.isDouble || column.isDouble, err
	return column.sql
}

func (p *parser) number(digits string) string {
	switch isWhole := !strings.Contains(digits, "."); {
	case len(strings.Replace(digits, ".", "", 1)) > query.MaxPrecision:
		// The database would round it to a double.
		p.err = fmt.Errorf("a number can have at most %d digits", query.MaxPrecision)
	case p.readable != nil:
	case isWhole && (p.wide || len(digits) >= 19):
		return digits + "::HUGEINT"
	case isWhole:
		return digits + "::BIGINT"
	}
	return digits
}

// name takes the longest name that the input has, so that one may contain spaces
// and operators. Failing that, it takes all up to the next operator.
func (p *parser) name() (name string) {
	if quoted, rest, ok := quotedName(p.rest); ok {
		p.rest = rest
		return quoted
	}
	end := strings.IndexAny(p.rest+")", operators+"()")
	isCall := strings.HasPrefix(p.rest[end:], "(")
	for _, field := range p.input.Fields {
		n := len(field.Name)
		if n > end && n <= len(p.rest) && strings.EqualFold(p.rest[:n], field.Name) &&
			strings.IndexAny(strings.TrimSpace(p.rest[n:])+")", operators+")") == 0 {
			end, isCall = n, false
		}
	}
	name, p.rest = strings.TrimSpace(p.rest[:end]), p.rest[end:]
	switch {
	case p.err != nil:
	case name == "":
		p.err = errors.New("a column or a number is missing")
	case isCall:
		_, err := p.input.Find(name + p.rest)
		p.err = errors.Join(fmt.Errorf("%s(…) is not arithmetic; an aggregate goes under function", name), err)
	}
	return name
}
