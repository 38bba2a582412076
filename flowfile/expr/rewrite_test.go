package expr

import (
	"strings"
	"testing"
)

// bound evaluates a template in which the parameter p has a value.
func bound(source, value string) (string, error) {
	source, _ = Bind(source, func(text string) (string, error) { return strings.ReplaceAll(text, "#{p}", value), nil })
	template, err := Compile(source)
	if err != nil {
		return "", err
	}
	return onSample(template)
}

func FuzzParameterIsAValue(f *testing.F) {
	for _, value := range []string{"", "plain", `it's "so"`, `C:\new\`, `\\`, "${a}", "$${a}", "$", "${", "'):toUpper():append('", "a\n#b}"} {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, value string) {
		for source, want := range map[string]string{
			"${#{p}}": value, "${a:append(#{p})}": "1" + value, "${a:append('<#{p}>')}": "1<" + value + ">",
			"${a:append(${n:append(#{p})})}": "17" + value, `${a:append("#{p}${n:append('#{p}')}")}`: "1" + value + "7" + value,
		} {
			if got, err := bound(source, value); got != want || err != nil {
				t.Errorf("%s with %q: got %q, %v", source, value, got, err)
			}
		}
	})
}

func TestParameterBetweenExpressionsMayHoldOne(t *testing.T) {
	if got, err := bound("#{p}/${a}", "${n}"); got != "7/1" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestParameterize(t *testing.T) {
	parameter := func(name string) string { return map[string]string{"v": "p", "a": "p"}[name] }
	for source, want := range map[string]struct{ source, value string }{
		"x/${v}/${ 'v' }/${n}":         {"x/#{p}/#{p}/${n}", "x/file/file/7"},
		"${v:toUpper()}":               {"${#{p}:toUpper()}", "FILE"},
		"${n:append(${v})}":            {"${n:append(#{p})}", "7file"},
		`${n:append("'${v}'")}`:        {`${n:append("'#{p}'")}`, "7'file'"},
		"${${v}}":                      {"${${#{p}}}", "report.2024.csv"},
		"#${v} $${v} ${n:append('v')}": {"#${#{p}} $${v} ${n:append('v')}", "#file ${v} 7v"},
	} {
		rewritten := Parameterize(source, parameter, false)
		if got, err := bound(rewritten, "file"); rewritten != want.source || got != want.value {
			t.Errorf("%s: got %s, which gives %q, %v", source, rewritten, got, err)
		}
	}
	if got, err := bound(Parameterize("${a} ${v:toUpper()}", parameter, true), "file"); got != "1 FILE" {
		t.Errorf("an attribute comes first: got %q, %v", got, err)
	}
}
