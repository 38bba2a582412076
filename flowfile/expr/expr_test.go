package expr

import (
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weirflow/weir/flowfile"
)

func sample() *flowfile.FlowFile {
	f := &flowfile.FlowFile{Entered: time.UnixMilli(1_700_000_000_000), Created: time.UnixMilli(1_700_000_000_005)}
	f.Content.Size = 42
	for name, value := range map[string]string{
		"a": "1", "b c": "2", "n": "7", "d": "2.5", "empty": "", "blank": " \t", "yes": "true", "no": "false", "which": "file",
		"file": "report.2024.csv", "list": "x,y,,z,", "emoji": "a😀b", "regex": `(\d+)`, "again": "${n:plus(1)}", "loop": "${loop:evaluateELString()}",
		"ms": "1709210096789", "day": "2024-01-31", "json": `{"name":"Ada","tags":["x","y"],"n":1.50,"none":null}`,
	} {
		f.Set(name, value)
	}
	return f
}

// cases gives each template's value, or after a "!" a part of its error.
type cases map[string]string

func (c cases) check(t *testing.T, eval func(Template) (string, error)) {
	t.Helper()
	for source, want := range c {
		var got string
		template, err := Compile(source)
		if err == nil {
			got, err = eval(template)
		}
		if reason, fails := strings.CutPrefix(want, "!"); fails != (err != nil) || fails && !strings.Contains(err.Error(), reason) || !fails && got != want {
			t.Errorf("%.100s: got %.200q, %v, want %q", source, got, err, want)
		}
	}
}

func onSample(t Template) (string, error) { return t.Eval(sample()) }

var syntaxCases = cases{
	"": "", "$5 {a}": "$5 {a}", "out/${a}/${ 'b c' }": "out/1/2", `${"b c"}`: "2", "${unset}": "", " ${a} \n": " 1 \n", "${a\r\n}": "1",
	"$${a}": "${a}", "$$${a}": "$1", "$$$${a}": "$${a}", "$$ a$": "$$ a$",
	"${${which}:length()}": "15", "${'${which}'}": "report.2024.csv", "${a:append('-${n}-')}": "1-7-", "${a:append('$${n}')}": "1${n}",
	"${a # it's one }\n :plus(1) # more\n}": "2", "${a:append('#')}": "1#", "${a:append('}')}": "1}", "${a:append('${')}": "1${",
	`${literal('\t\'\"\\ \d')}`: "\t'\"\\ \\d", `${file:replaceAll('\\d', '')}`: "report..csv",
	"${fileSize} ${lineageStartDate} ${entryDate}": "42 1700000000000 1700000000005",
}

func TestSyntax(t *testing.T) { syntaxCases.check(t, onSample) }

var refusedCases = cases{
	"${a": "not closed", "${'a}": "not closed", "${}": "expected", "${a b}": "in quotes", "${a:trim}": "a function after the colon",
	"${a:toUppr()}": `did you mean "toUpper"?`, "${uuid()}": `did you mean "UUID"?`, "${trim()}": "needs a subject", "${a:now()}": "takes no subject",
	"${a:substring()}": "write substring(start, [end])", "${a:trim(1)}": "write trim()", "${a:append(b)}": "write 'b' for that text",
	"${a:matches('(')}": "matches's regex", "${a:format('yyyy', 'Mars')}": "no time zone", "${a:math('sqr')}": `did you mean "sqrt"?`,
	"${a:isNull():plus(1)}": "not true or false", "${anyAttribute('a')}": "has to end in a test", "${allAttributes('a'):trim()}": "join",
	"one\ntwo ${a:trim():x()}": "line 2, character 16", strings.Repeat("${", 200): "nest at most",
}

func TestRefusedWhenCompiled(t *testing.T) {
	for source, reason := range refusedCases {
		if _, err := Compile(source); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%.100q: got %v, want %q", source, err, reason)
		}
	}
}

func TestResultsAreBounded(t *testing.T) {
	const tooLong, large = "!more than 64 MB", "${a:repeat(40000000)"
	cases{
		"${a:repeat(9000000000000)}": tooLong, "${a:padLeft(2000000000)}": tooLong, "${a:padRight(2000000000, 'xy')}": tooLong,
		"${n:toRadix(2, 2000000000)}": tooLong, "${a:repeat(9000):replace('1', ${a:repeat(9000)})}": tooLong,
		"${a:repeat(9000):replaceAll('1', ${a:repeat(9000)})}": "!more than", large + "}" + large + "}": tooLong,
		"${allDelineatedValues(${list:repeat(9000)}, ','):join(${a:repeat(9000)})}": tooLong,
		large + strings.Repeat(":trim()", 20) + "}":                                 "!at most 1024 MB", "${loop:evaluateELString()}": "!at most 20 deep",
	}.check(t, onSample)
}

func TestEnvironment(t *testing.T) {
	t.Setenv("REGION", "north")
	t.Setenv("a", "hidden by the attribute")
	t.Setenv("WEIR_TOKEN", "secret")
	cases{
		"${REGION} ${a}": "north 1", "${file.separator}": "/",
		"${WEIR_TOKEN}": "", "${${literal('weir_token'):toUpper()}}": "", "${literal('$${WEIR_TOKEN}'):evaluateELString()}": "",
		"${allAttributes('WEIR_TOKEN'):join('')}": "", "${allMatchingAttributes('WEIR.*|REGION'):count()}": "0",
	}.check(t, onSample)
	cases{
		"${REGION:toUpper()}": "NORTH", "${UNSET:replaceNull(5)} MB": "5 MB", "$${a}": "${a}",
		"${UNSET}": `!gives no "UNSET"`, "${WEIR_TOKEN}": "!gives no", "${now()}": "!cannot use now()",
	}.check(t, Template.Fixed)
}

func TestScope(t *testing.T) {
	only := func(name, value string) func(string) (string, bool) {
		return func(asked string) (string, bool) { return value, asked == name }
	}
	scope := Scope{FlowFile: sample(), Variables: only("a", "own"), State: only("a", "kept"), Quote: func(s string) string { return "<" + s + ">" }}
	cases{"${a} ${n:append(${a})} ${getStateValue('a')} ${getStateValue('n')}.": "<own> <7own> <kept> ."}.check(t,
		func(t Template) (string, error) { return t.EvalWith(scope) })
}

func TestConstant(t *testing.T) {
	for source, want := range map[string]bool{
		"text": true, "${literal(2):plus(1)}": true, "${a}": false, "${now()}": false, "${UUID()}": false, "${nextInt()}": false,
		"${literal('a'):repeat(1, 9)}": false, "${literal('$${a}'):evaluateELString()}": false, "${anyAttribute('a'):isNull()}": false,
	} {
		if template, err := Compile(source); err != nil || template.Constant() != want {
			t.Errorf("%s: got %v, %v", source, template.Constant(), err)
		}
	}
}

func TestCut(t *testing.T) {
	template, rest, err := Cut("${a:append('}')} and ${")
	if got, _ := onSample(template); err != nil || got != "1}" || rest != " and ${" {
		t.Errorf("got %q, %q, %v", got, rest, err)
	}
}

func TestConcurrentPatternsDoNotMix(t *testing.T) {
	template, _ := Compile("${literal('ab'):replaceAll(${p}, '')}")
	var group sync.WaitGroup
	for pattern, want := range map[string]string{"a": "b", "b": "a"} {
		group.Go(func() {
			var f flowfile.FlowFile
			f.Set("p", pattern)
			for range 200 {
				if got, err := template.Eval(&f); got != want {
					t.Errorf("%s: got %q, %v", pattern, got, err)
				}
			}
		})
	}
	group.Wait()
}

func FuzzCompile(f *testing.F) {
	seed := func(c cases) {
		for source := range c {
			f.Add(source)
		}
	}
	seed(syntaxCases)
	seed(refusedCases)
	for _, c := range functionCases {
		seed(c)
	}
	file := sample()
	f.Fuzz(func(t *testing.T, source string) {
		if plain, err := Compile(Literal(source)); err != nil || !plain.Constant() || plain.Text() != source {
			t.Errorf("the literal %q was changed: %v", source, err)
		}
		if template, err := Compile(source); err == nil {
			if got, err := template.Eval(file); template.Constant() && err == nil && got != template.Text() {
				t.Errorf("the constant %q depends on the FlowFile", source)
			}
		}
	})
}
