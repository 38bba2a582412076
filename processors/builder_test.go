package processors_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/processors"
)

type greeter interface{ greeting() string }

type greeterConfig struct {
	Word  string  `prop:"word" default:"hello" doc:"The word."`
	Inner greeter `prop:"inner" doc:"Another."`
}

func (c *greeterConfig) greeting() string { return c.Word }

type rowConfig struct {
	Name   string          `prop:"name,required" doc:"The name."`
	Values []expr.Template `prop:"value" doc:"The values."`
}

type config struct {
	Text    string               `prop:"someText" aka:"old-key" doc:"Text."`
	Count   int                  `prop:"count" default:"10" min:"1" doc:"A count."`
	Maybe   *int64               `prop:"maybe" doc:"Unset or a number."`
	On      bool                 `prop:"on" default:"true" doc:"A switch."`
	Wait    time.Duration        `prop:"wait" doc:"A time."`
	Size    processors.Size      `prop:"size" doc:"A size."`
	Mode    string               `prop:"mode" default:"a-b" choices:"a-b:First Way|<>|<=" doc:"A choice."`
	Pattern processors.Pattern   `prop:"pattern" doc:"A pattern."`
	Charset processors.Charset   `prop:"charset" doc:"A character set."`
	Rows    []rowConfig          `prop:"rows" doc:"A table."`
	Greeter greeter              `prop:"greeter" doc:"A service."`
	Dynamic []processors.Dynamic `prop:",dynamic" doc:"Anything."`
}

func (*config) Process(context.Context, processors.Session) error { return nil }

func build(settings string) (*config, error) {
	registry := processors.NewRegistry(
		processors.Define(processors.Spec{Type: "Subject", Source: true}, func(c config) (processors.Processor, error) {
			if c.Text == "bad" {
				return nil, processors.Invalid("someText", "it is bad")
			}
			return &c, nil
		}),
		processors.DefineService(processors.Spec{Type: "Greeter"}, func(c greeterConfig) (*greeterConfig, error) { return &c, nil }),
		processors.DefineService(processors.Spec{Type: "Other"}, func(struct{}) (int, error) { return 0, nil }),
	)
	plan, err := flow.Load("f", []byte(`version: 1
parameters: {n: 7, a b: spaced, empty: ""}
services: {shared: {type: greeter, properties: {word: "#{n}"}}}
processors:
  p:
    type: Subject
    `+settings), registry, nil)
	if err != nil {
		return nil, err
	}
	return plan.Steps[0].Processor.(*config), nil
}

func TestSettingsAreReadAsPeopleTypeThem(t *testing.T) {
	t.Setenv("LIMIT", "3")
	for _, test := range []struct {
		settings string
		got      func(*config) any
		want     string
	}{
		{"{}", func(c *config) any { return []any{c.Count, c.Maybe, c.On, c.Mode} }, "[10 <nil> true a-b]"},
		{"{Some Text: 007}", func(c *config) any { return c.Text }, "007"},
		{"{OLD_KEY: 1.10}", func(c *config) any { return c.Text }, "1.10"},
		{`{someText: "#{n}/#{'a b'} ##{n} ###{n} #x"}`, func(c *config) any { return c.Text }, "7/spaced #{n} #7 #x"},
		{`{count: "#{n}", maybe: 0}`, func(c *config) any { return []any{c.Count, *c.Maybe} }, "[7 0]"},
		{`{count: "#{empty}", on: ~}`, func(c *config) any { return []any{c.Count, c.On} }, "[10 true]"},
		{`{count: "${LIMIT:multiply(#{n})}", wait: "${LIMIT} sec", size: "${NONE:replaceNull(2)} KB"}`, func(c *config) any { return []any{c.Count, c.Wait, c.Size} }, "[21 3s 2 KB]"},
		{`{someText: "${LIMIT} $${a}", rows: ["${a}"]}`, func(c *config) any { return c.Text + c.Rows[0].Name }, "3 ${a}${a}"},
		{"{on: No}", func(c *config) any { return c.On }, "false"},
		{"{wait: 1.5 Mins}", func(c *config) any { return c.Wait }, "1m30s"},
		{"{wait: 250 millis}", func(c *config) any { return c.Wait }, "250ms"},
		{"{wait: 1h30m}", func(c *config) any { return c.Wait }, "1h30m0s"},
		{"{size: 10kb}", func(c *config) any { return int64(c.Size) }, "10240"},
		{"{size: 1.5 GiB}", func(c *config) any { return c.Size }, "1.5 GB"},
		{"{mode: first way}", func(c *config) any { return c.Mode }, "a-b"},
		{`{mode: "<="}`, func(c *config) any { return c.Mode }, "<="},
		{"{pattern: a|b}", func(c *config) any {
			whole, _ := c.Pattern.Match("b")
			part, _ := c.Pattern.Match("ab")
			return []bool{whole, part}
		}, "[true false]"},
		{"{charset: cp1251}", func(c *config) any { return c.Charset.Encoding }, "Windows 1251"},
		{`{rows: [a, {name: b, value: ""}, {Name: c, value: [1, 2]}]}`, func(c *config) any { return fmt.Sprintf("%q", c.Rows) }, `[{"a" []} {"b" [""]} {"c" ["1" "2"]}]`},
		{"{greeter: shared}", func(c *config) any { return c.Greeter.greeting() }, "7"},
		{"{greeter: {type: Greeter}}", func(c *config) any { return c.Greeter.greeting() }, "hello"},
		{"{}\n    dynamic: {z: '${a}!', a: ''}", func(c *config) any {
			value, _ := c.Dynamic[0].Value.Eval(&flowfile.FlowFile{Attributes: flowfile.Attributes{}.With("a", "1")})
			return fmt.Sprint(c.Dynamic[0].Name, value, c.Dynamic[1].Name)
		}, "z1!a"},
	} {
		c, err := build("properties: " + test.settings)
		if err != nil {
			t.Errorf("%s: %v", test.settings, err)
		} else if got := fmt.Sprint(test.got(c)); got != test.want {
			t.Errorf("%s gives %s, want %s", test.settings, got, test.want)
		}
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	for settings, want := range map[string]string{
		"{cuont: 1}":                 `unknown property "cuont"; did you mean "count"?`,
		"{count: 0}":                 "count: 0 is too small; the least is 1",
		"{count: 1.5}":               `count: "1.5" is not a whole number`,
		"{count: [1]}":               "count: expected one value",
		"{count: 1, Count: 2}":       "count: it is set twice",
		`{count: "#{m}"}`:            `count: unknown parameter "m"`,
		`{count: "#{n"}`:             `count: "#{" is not closed`,
		`{count: "${n}"}`:            "count: ${n}: this is worked out once",
		"{on: maybe}":                `on: "maybe" is neither true nor false`,
		"{wait: 1000000 days}":       `wait: "1000000 days" is longer`,
		"{wait: 5}":                  `wait: "5" is not a time with a unit`,
		"{size: 5 pages}":            `size: "5 pages" is not a size`,
		"{size: 99999999 TB}":        `size: "99999999 TB" is not a size`,
		"{mode: sideways}":           `mode: unknown value "sideways"; choose from a-b, <>, <=`,
		`{pattern: "*.csv"}`:         `pattern: the regular expression '*.csv' is not valid`,
		"{charset: klingon}":         `charset: unknown character set "klingon"`,
		"{rows: [a, {value: 1}]}":    "rows[2].name: it is required",
		"{someText: bad}":            "someText: it is bad",
		"{greeter: shard}":           `greeter: unknown service "shard"; did you mean "shared"?`,
		"{greeter: Greeter}":         `greeter: unknown service "Greeter"; define it under services, or write {type: Greeter}`,
		"{greeter: {type: Other}}":   "greeter: Other does not fit here; choose from Greeter",
		"{greeter: {type: Subject}}": "greeter: Subject is a processor, not a service",
		"{greeter: {type: Greeter, properties: {wrod: x}}}": `greeter: unknown property "wrod"; did you mean "word"?`,
	} {
		if _, err := build("properties: " + settings); err == nil || !strings.HasPrefix(err.Error(), "f:7: processor p: "+want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s gives %v, want only %s", settings, err, want)
		}
	}
}

func TestAServiceCannotDependOnItself(t *testing.T) {
	b := processors.Builder{
		Registry: processors.NewRegistry(processors.DefineService(processors.Spec{Type: "Greeter"}, func(c greeterConfig) (*greeterConfig, error) { return &c, nil })),
		Services: map[string]processors.Component{"a": {Type: "Greeter", Properties: []processors.Setting{
			{Key: "inner", Value: processors.Value{Shape: processors.Scalar, Text: "a"}},
		}}},
	}
	if problems := b.CheckService("a"); len(problems) != 1 || problems[0].Error() != `inner: the service "a" depends on itself` {
		t.Errorf("got %v", problems)
	}
}

func TestDefinePanicsOnABadDefault(t *testing.T) {
	type wrong struct {
		Count int `prop:"count" default:"many"`
	}
	defer func() {
		if cause := fmt.Sprint(recover()); !strings.Contains(cause, `wrong.Count: "many" is not a whole number`) {
			t.Errorf("got %s", cause)
		}
	}()
	processors.Define(processors.Spec{}, func(wrong) (processors.Processor, error) { return nil, nil })
}
