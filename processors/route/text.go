package route

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/flowfile/javaregex"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/internal/charset"
	"github.com/weirflow/weir/processors/internal/lines"
	"github.com/weirflow/weir/processors/internal/textual"
)

const (
	textRoute = "RouteText.Route"
	textGroup = "RouteText.Group"

	original     = "original"
	characterSet = "characterSet"

	toEach   = "Route to each matching Property Name"
	meetsAll = "Route to 'matched' if line matches all conditions"
	meetsAny = "Route to 'matched' if lines matches any condition"

	maxLine processors.Size = 64 << 20
)

type routeTextConfig struct {
	Conditions []processors.Dynamic `prop:",dynamic" doc:"The name of a condition, and what a line is compared with. At least one is required."`
	Matching   string               `prop:"matchingStrategy,required" choices:"Starts With|Ends With|Contains|Equals|Matches Regular Expression|Contains Regular Expression|Satisfies Expression" doc:"How a line is compared. An expression that it must satisfy can use lineNo, from 1, and line, which is untrimmed and has its ending."`
	Routing    string               `prop:"routingStrategy" default:"Route to each matching Property Name" choices:"Route to each matching Property Name|Route to 'matched' if line matches all conditions|Route to 'matched' if lines matches any condition" doc:"Whether each condition is a relationship, or they decide together."`
	Trims      bool                 `prop:"ignoreLeadingTrailingWhitespace" default:"true" doc:"Compare and group a line without the white space around it. It is written as it came."`
	IgnoreCase bool                 `prop:"ignoreCase" when:"matchingStrategy!=Satisfies Expression" doc:"Compare whatever the case; in a regular expression, that of ASCII letters."`
	Grouping   processors.Pattern   `prop:"groupingRegularExpression" doc:"Lines share a FlowFile only if its groups take the same from them. It must match the whole line, as (.*?),.* does."`
	Charset    processors.Charset   `prop:"characterSet" default:"UTF-8" doc:"The content's encoding, before and after."`
}

// Text returns the type RouteText.
func Text() *processors.Type {
	return processors.Define(processors.Spec{
		Type:       "RouteText",
		Category:   "Text",
		Summary:    "Shares out the lines of a text by the conditions that they meet.",
		Doc:        "Each relationship gets one FlowFile with its lines in order, or one for each group. A line may have 64 MB, and an input may make 100,000 FlowFiles.",
		Routes:     "The lines that meet its condition.",
		RoutesWhen: "routingStrategy=" + toEach,
		Relationships: []processors.Relationship{
			{Name: matched, Doc: "The lines that meet all conditions, or any.", When: "routingStrategy=" + meetsAll + "|" + meetsAny},
			{Name: unmatched, Doc: "The lines that go nowhere else."},
			{Name: original, Doc: "The input, once its lines have been routed.", Optional: true},
			{Name: processors.Failure, Doc: "A FlowFile that does not decode, is past a limit, or for which an expression fails, unchanged.", Shared: true},
		},
		Writes: []processors.Attribute{
			{Name: textRoute, Doc: "The relationship that it took."},
			{Name: textGroup, Doc: "What the grouping expression's groups took, with a comma and a space between them."},
		},
		Example: processors.Example{
			Doc:      "Pick out the errors of a log.",
			YAML:     "properties: {matchingStrategy: Starts With}\ndynamic: {errors: ERROR}",
			Filename: "app.log", Input: "INFO up\nERROR down\n", Output: "ERROR down\n",
		},
		Pure: true,
	}, newTextRouter)
}

type textRouter struct {
	routeTextConfig
	// patterns are the conditions, if those are regular expressions.
	patterns []*textual.Pattern
}

func newTextRouter(c routeTextConfig) (_ processors.Processor, problems error) {
	r := textRouter{routeTextConfig: c}
	if len(c.Conditions) == 0 {
		problems = errors.New("add a dynamic property with a condition, such as errors: ERROR")
	}
	if c.Grouping.IsSet() && len(c.Grouping.Regexp.GroupNames()) == 0 {
		problems = errors.Join(problems, processors.Invalid("groupingRegularExpression", "it needs a group in parentheses, as in (.*?),.*"))
	}
	for _, d := range c.Conditions {
		switch {
		case d.Value.String() == "":
			problems = errors.Join(problems, processors.Invalid(d.Name, "it is empty; to find empty lines, match the regular expression ^$"))
		case c.Matching == "Satisfies Expression" && d.Value.Constant():
			if _, err := d.Value.Test(expr.Scope{}); err != nil {
				problems = errors.Join(problems, processors.Invalid(d.Name, "it must be an expression that gives true or false, such as ${lineNo:gt(1)}"))
			}
		case strings.HasSuffix(c.Matching, "Regular Expression"):
			p := &textual.Pattern{Property: d.Name, Template: d.Value}
			if c.IgnoreCase {
				p.Flags = "(?i)"
			}
			r.patterns, problems = append(r.patterns, p), errors.Join(problems, p.Check())
		}
	}
	return textual.Each(r.route), problems
}

// A line is the one in hand. bare is what is compared.
type line struct {
	text, bare string
	number     int64
}

func (l *line) variable(name string) (string, bool) {
	if name == "lineNo" {
		return strconv.FormatInt(l.number, 10), true
	}
	return l.text, name == "line"
}

// test returns the ith condition for a FlowFile, which looks at whatever l then holds.
func (r textRouter) test(i int, f *flowfile.FlowFile, l *line) (func() (bool, error), error) {
	d := r.Conditions[i]
	if r.Matching == "Satisfies Expression" {
		scope := expr.Scope{FlowFile: f, Variables: l.variable}
		return func() (bool, error) { return d.Value.Test(scope) }, nil
	} else if r.patterns != nil {
		re, err := r.patterns[i].Of(f)
		test := (*javaregex.Pattern).OccursIn
		if r.Matching == "Matches Regular Expression" {
			test = (*javaregex.Pattern).Matches
		}
		return func() (bool, error) { return test(re, l.bare) }, err
	}
	compare, fold := func(a, b string) bool { return a == b }, func(text string) string { return text }
	switch r.Matching {
	case "Starts With":
		compare = strings.HasPrefix
	case "Ends With":
		compare = strings.HasSuffix
	case "Contains":
		compare = strings.Contains
	}
	if r.IgnoreCase {
		fold = strings.ToLower
	}
	value, err := textual.Eval(d.Name, d.Value, f)
	value = fold(value)
	return func() (bool, error) { return compare(fold(l.bare), value), nil }, err
}

func (r textRouter) route(ctx context.Context, s processors.Session, f *flowfile.FlowFile, in io.Reader) (_ string, err error) {
	var l line
	tests := make([]func() (bool, error), len(r.Conditions))
	for i := range tests {
		if tests[i], err = r.test(i, f, &l); err != nil {
			return "", err
		}
	}
	out := newGroups(s, f, r.Charset)
	defer out.close()
	scanner := lines.NewScanner(charset.Decode(in, r.Charset.Encoding, characterSet), f.Content.Size)
	var routes []string
	for scanner.Scan() {
		text := scanner.Line(maxLine, "is it text?")
		if text == nil {
			break
		}
		l.text, l.number = string(text), scanner.Number
		if l.bare = strings.TrimRight(l.text, "\r\n"); r.Trims {
			l.bare = strings.TrimFunc(l.bare, func(c rune) bool { return c <= ' ' })
		}
		var group []string
		if routes, err = r.routesOf(routes[:0], tests); err == nil {
			group, err = r.groupOf(l.bare)
		}
		for i := 0; err == nil && i < len(routes); i++ {
			err = out.add(routes[i], group, text)
		}
		if err != nil {
			return "", fmt.Errorf("line %d: %w", l.number, err)
		}
	}
	if err = scanner.Err(); err == nil {
		err = out.send(ctx)
	}
	if err == nil {
		f.Set(textRoute, original)
	}
	return original, err
}

func (r textRouter) routesOf(routes []string, tests []func() (bool, error)) ([]string, error) {
	for i, test := range tests {
		switch holds, err := test(); {
		case err != nil:
			return nil, fmt.Errorf("%s: %w", r.Conditions[i].Name, err)
		case holds && r.Routing == toEach:
			routes = append(routes, r.Conditions[i].Name)
		case holds && (r.Routing == meetsAny || i == len(tests)-1):
			return append(routes, matched), nil
		case !holds && r.Routing == meetsAll:
			return append(routes, unmatched), nil
		}
	}
	if len(routes) == 0 {
		routes = append(routes, unmatched)
	}
	return routes, nil
}

func (r textRouter) groupOf(text string) (group []string, err error) {
	if !r.Grouping.IsSet() {
		return nil, nil
	}
	at, err := r.Grouping.Regexp.Whole(text)
	for i := 2; i < len(at); i += 2 {
		group = append(group, text[max(at[i], 0):max(at[i+1], 0)])
	}
	return group, err
}
