package route_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/proctest"
	"github.com/weirflow/weir/processors/route"
)

// routed holds the content of each FlowFile, by its relationship and then its group.
type routed = map[string]string

func routeText(t *testing.T, properties, conditions, input string) proctest.Result {
	return proctest.New(t, route.Text(), "properties: {matchingStrategy: "+properties+"}\ndynamic: {"+conditions+"}").Run(proctest.Named("tea", input))
}

func wantRouted(t *testing.T, result proctest.Result, input string, want routed) {
	t.Helper()
	got := routed{}
	for name, files := range result.Files {
		for _, f := range files {
			if got[strings.TrimSpace(name+" "+f.Attributes["RouteText.Group"])] = f.Content; f.Attributes["RouteText.Route"] != name {
				t.Errorf("%q went to %s", f.Attributes, name)
			}
		}
	}
	if want["original"] = input; !maps.Equal(got, want) {
		t.Errorf("got %.80q, want %.80q", got, want)
	}
}

func TestText(t *testing.T) {
	const goods = "tea\r\n green tea \nTEAPOT"
	long := strings.Repeat("é", 100_000) + "\n"
	for _, c := range []struct {
		properties, conditions, input string
		want                          routed
	}{
		{"Starts With", "a: tea, b: green", goods, routed{"a": "tea\r\n", "b": " green tea \n", "unmatched": "TEAPOT"}},
		{"Starts With, ignoreCase: true", "a: Tea", goods, routed{"a": "tea\r\nTEAPOT", "unmatched": " green tea \n"}},
		{"Ends With", "a: '${filename}'", goods, routed{"a": "tea\r\n green tea \n", "unmatched": "TEAPOT"}},
		{"Ends With, Ignore Leading/Trailing Whitespace: false", "a: tea", goods, routed{"a": "tea\r\n", "unmatched": " green tea \nTEAPOT"}},
		{"Contains", "a: tea, b: ' '", goods, routed{"a": "tea\r\n green tea \n", "b": " green tea \n", "unmatched": "TEAPOT"}},
		{"Equals", "a: tea", goods, routed{"a": "tea\r\n", "unmatched": " green tea \nTEAPOT"}},
		{"Matches Regular Expression", "empty: ^$", "a\n\n \nb\n", routed{"empty": "\n \n", "unmatched": "a\nb\n"}},
		{"Matches Regular Expression, ignoreCase: true", "a: '${filename}.*'", goods, routed{"a": "tea\r\nTEAPOT", "unmatched": " green tea \n"}},
		{"Contains Regular Expression", `a: '(.)\1'`, goods, routed{"a": " green tea \n", "unmatched": "tea\r\nTEAPOT"}},
		{"Satisfies Expression", "a: '${lineNo:le(2)}', b: '${line:startsWith(${filename})}'", goods, routed{"a": "tea\r\n green tea \n", "b": "tea\r\n", "unmatched": "TEAPOT"}},
		{"Satisfies Expression", "a: '${line:length():equals(5)}'", goods, routed{"a": "tea\r\n", "unmatched": " green tea \nTEAPOT"}},
		{`Contains, routingStrategy: "Route to 'matched' if line matches all conditions"`, "a: green, b: tea", goods, routed{"matched": " green tea \n", "unmatched": "tea\r\nTEAPOT"}},
		{`Contains, routingStrategy: "Route to 'matched' if lines matches any condition"`, "a: green, b: POT", goods, routed{"matched": " green tea \nTEAPOT", "unmatched": "tea\r\n"}},
		{`Contains, groupingRegularExpression: '(\w),(\w).*'`, "a: '!'", "x,y!\nx,z!\nx,y\nx,y!!\n!", routed{"a x, y": "x,y!\nx,y!!\n", "a x, z": "x,z!\n", "a": "!", "unmatched x, y": "x,y\n"}},
		{"Equals, characterSet: UTF-16LE", "a: é", "\xe9\x00\n\x00b\x00", routed{"a": "\xe9\x00\n\x00", "unmatched": "b\x00"}},
		{"Contains", "failure: é", long + "\xff", routed{"failure": long, "unmatched": "\xff"}},
		{"Contains", "a: a", "", routed{}},
	} {
		t.Run(c.properties, func(t *testing.T) { wantRouted(t, routeText(t, c.properties, c.conditions, c.input), c.input, c.want) })
	}
}

func TestTextKeepsTheOrderInManyGroups(t *testing.T) {
	var input strings.Builder
	want := routed{}
	for i := range 3000 {
		line := fmt.Sprintf("%d,%d\n", i*7%300, -i)
		input.WriteString(line)
		want[fmt.Sprint("a ", i*7%300)] += line
	}
	wantRouted(t, routeText(t, "Contains, groupingRegularExpression: '(.*),.*'", "a: ','", input.String()), input.String(), want)
}

func TestTextFailsAsAWhole(t *testing.T) {
	var numbers strings.Builder
	for i := range 100_001 {
		fmt.Fprintln(&numbers, i)
	}
	for _, c := range []struct{ properties, conditions, input, reason string }{
		{"Satisfies Expression", "a: '${lineNo}'", "a\n", "line 1: a: "},
		{"Contains, characterSet: US-ASCII", "a: a", "a\n\xe9", "line 2 does not decode"},
		{"Contains, groupingRegularExpression: (.*)", "a: a", "a\n\xe9", "line 2: its group does not decode"},
		{"Contains, groupingRegularExpression: (.*)", "a: a", numbers.String(), "more than 100,000 groups"},
	} {
		result := routeText(t, c.properties, c.conditions, c.input)
		if result.One(t, processors.Failure).Content != c.input || len(result.Files) > 1 || !strings.Contains(result.Log, c.reason) {
			t.Errorf("want only a failure with %q; the log is %s", c.reason, result.Log)
		}
	}
}

func TestTextProblems(t *testing.T) {
	for settings, want := range map[string]string{
		"Equals}":                         "add a dynamic property",
		"Equals}\ndynamic: {a: ''}":       "it is empty",
		"Equals}\ndynamic: {original: a}": "of that name already",
		"Equals, groupingRegularExpression: a}\ndynamic: {a: a}": "needs a group",
		"Matches Regular Expression}\ndynamic: {broken: (}":      "broken",
		"Satisfies Expression}\ndynamic: {a: lineNo > 1}":        "true or false",
	} {
		if err := proctest.New(t, route.Text(), "properties: {matchingStrategy: "+settings).Problems(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", settings, err, want)
		}
	}
}
