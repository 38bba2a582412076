package javaregex

import (
	"strings"
	"testing"
	"time"
)

// replaced holds a pattern, a text, and what Java makes of it with each match in angle brackets.
var replaced = [][3]string{
	{`o`, "foo", "f<o><o>"}, {``, "é1", "<>é<>1<>"}, {`.*`, "ab", "<ab><>"}, {`a*`, "baac", "<>b<aa><>c<>"}, {`a+?`, "aa", "<a><a>"},
	{`.+`, "a\rb\u2028c", "<a>\r<b>\u2028<c>"}, {`(?s).+`, "a\nb", "<a\nb>"}, {`(?d).+`, "a\rb\nc", "<a\rb>\n<c>"},
	{`^a`, "aa", "<a>a"}, {`a$`, "a\na\r\n", "a\n<a>\r\n"}, {`a\z`, "a\n", "a\n"}, {`$`, "a\r\n", "a<>\r\n<>"}, {`\Ga`, "aaba", "<a><a>ba"},
	{`(?m)^`, "a\nb\n", "<>a\n<>b\n"}, {`(?m)^`, "", ""}, {`(?m)^.$`, "a\r\nb\rc", "<a>\r\n<b>\r<c>"}, {`(?m)^.`, "ab\ncd", "<a>b\n<c>d"},
	{`\b\w`, "ab cd", "<a>b <c>d"}, {`\B.`, "abc", "a<b><c>"}, {`(?U)\b\w+\b`, "été x", "<été> <x>"},
	{`\w+`, "café", "<caf>é"}, {`\s`, "\v\u00a0", "<\v>\u00a0"}, {`\h`, "\v\u00a0", "\v<\u00a0>"}, {`\d`, "1٣", "<1>٣"}, {`(?U)\d`, "٣", "<٣>"},
	{`\R`, "\r\n\n", "<\r\n><\n>"}, {`\X`, "e\u0301x", "<e\u0301><x>"},
	{`(?i)é|k`, "ÉK\u212a", "É<K>\u212a"}, {`(?iu)é`, "É", "<É>"}, {`(?i:a)a`, "AAa", "A<Aa>"}, {`(?i)[^a](?-i)b`, "Ab xB xb", "Ab xB <xb>"},
	{`(?x) a \  b # why`, "a b", "<a b>"}, {`\Q.*\E+`, "a.**", "a<.**>"}, {`\x41\u00e9\0141\x{1F600}\uD83D\uDE00\cI\e`, "Aéa😀😀\t\x1b", "<Aéa😀😀\t\x1b>"},
	{`[a-z&&[^aeiou]]+`, "strong", "<str>o<ng>"}, {`[^a[b]]`, "abc", "ab<c>"}, {`[]a-]+`, "]-ab", "<]-a>b"}, {`[\w-.]+`, "a-b.c,", "<a-b.c>,"},
	{`[[:alpha:]]`, "b:", "b<:>"}, {`[a&&b]`, "ab", "ab"}, {`\uD800`, "\ufffd", "\ufffd"},
	{`\p{Alpha}+`, "café", "<caf>é"}, {`\p{IsAlphabetic}+`, "café", "<café>"}, {`\pL\P{L}`, "é1", "<é1>"}, {`\p{Punct}`, "$¿", "<$>¿"},
	{`\p{IsHan}+|\p{sc=cyrillic}`, "a客戶я", "a<客戶><я>"}, {`\p{InCombiningDiacriticalMarks}`, "e\u0301", "e<\u0301>"},
	{`\p{javaWhitespace}`, "\u00a0\x1c", "\u00a0<\x1c>"}, {`(?i)\p{Lower}`, "AÉ", "<A>É"}, {`(?U)\p{Upper}`, "éÉ", "é<É>"},
	{`\d(?=\d{4})`, "é123456", "é<1><2>3456"}, {`(?<!-)\d`, "-1 2", "-1 <2>"}, {`(.)\1`, "aéé", "a<éé>"}, {`(?<q>['"]).*?\k<q>`, `"a'b"`, `<"a'b">`},
	{`(a)\11`, "aa1", "<aa1>"}, {`(?i)(a)\1`, "aA", "<aA>"}, {`a*+a`, "aa", "aa"}, {`(?>a|ab)c`, "abc", "abc"}, {`a{0,2000}b`, "aab", "<aab>"},
}

func replace(source, text, with string) (string, error) {
	p, err := Compile(source)
	if err != nil {
		return "", err
	}
	r, err := p.Replacement(with)
	if err != nil {
		return "", err
	}
	return r.All(text, 1<<20)
}

func TestMatchesAreJavas(t *testing.T) {
	for _, c := range replaced {
		// The lookahead changes nothing but the engine.
		for _, source := range []string{c[0], "(?=)" + c[0]} {
			if got, err := replace(source, c[1], "<$0>"); got != c[2] {
				t.Errorf("%s on %q: got %q, %v; want %q", source, c[1], got, err, c[2])
			}
		}
	}
}

func TestWholeOrPart(t *testing.T) {
	for _, c := range []struct {
		source, text string
		whole, part  bool
	}{
		{`a|ab`, "ab", true, true}, {`b`, "ab", false, true}, {`c`, "ab", false, false}, {`a$`, "a\n", false, true},
		{`(?!b)(a|ab)`, "ab", true, true}, {`(?<=a)b`, "ab", false, true}, {`(?x)a#`, "a", true, true},
	} {
		p, _ := Compile(c.source)
		whole, _ := p.Matches(c.text)
		if part, _ := p.OccursIn(c.text); whole != c.whole || part != c.part {
			t.Errorf("%s on %q: whole %v, part %v", c.source, c.text, whole, part)
		}
	}
}

func TestReplacements(t *testing.T) {
	for with, want := range map[string]string{
		`$3-$1`: "c-a", `${mid}x`: "bx", `$1x$10`: "axa0", `\$1\\\n`: `$1\n`, `[$4]`: "[]", ``: "", `é$0`: "éabc",
		`$5`: "no group 5", `${no}`: "no group named 'no'", `${mid`: "no group named", `5$`: `write \$`, `$x`: `write \$`, `a\`: "ends in a backslash",
	} {
		for _, source := range []string{`(a)(?<mid>b)(c)(d)?`, `(a)(?<mid>b)(?=c)(c)(d)?`} {
			if got, err := replace(source, "abc", with); err == nil && got != want || err != nil && (want == "" || !strings.Contains(err.Error(), want)) {
				t.Errorf("%s with %s: got %q, %v; want %q", source, with, got, err, want)
			}
		}
	}
}

var refused = map[string]string{
	`(a`: "not closed", `a)`: "has no (", `[a`: "not closed", `[]`: "not closed", `*.csv`: "nothing to repeat", `a**`: "nothing to repeat",
	`a{x}`: "starts a count", `a{2,1}`: "starts a count", `a{,2}`: "starts a count", `a{2`: "} is missing", `[b-a]`: "range", `[a-\d]`: "range",
	`a\`: "ends in a backslash", `\y`: "not an escape", `[\b]`: "not an escape", `\xZ`: "code of a character", `\x{110000}`: "code of a character",
	`\p{Nothing}`: "not a known class", `(a)\2`: "no group 2", `\k<a>`: "no group named", `(?<a>.)(?<a>.)`: "unique", `(?P<a>.)`: "flags", "\xff": "UTF-8",
}

func TestRefusedPatterns(t *testing.T) {
	check := func(source, reason string) {
		if _, err := Compile(source); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%.40s: got %v, want %s", source, err, reason)
		}
	}
	for source, reason := range refused {
		check(source, reason)
	}
	check(strings.Repeat("(", 101), "deep")
	check(strings.Repeat("[", 101), "deep")
	check(strings.Repeat("a", maxLength+1), "bytes")
	check(strings.Repeat(`\pL`, 500), "large classes")
}

func TestRunawayWorkIsStopped(t *testing.T) {
	text := strings.Repeat("a", 100) + "!"
	p, _ := Compile(`^(a|aa)+$`)
	if found, err := p.OccursIn(text); found || err != nil {
		t.Errorf("without backtracking: %v, %v", found, err)
	}
	p = &Pattern{source: `^(a|aa)+\1$`, timeLimit: time.Millisecond}
	if err := p.compile(); err != nil {
		t.Fatal(err)
	}
	if _, err := p.OccursIn(text); err == nil || strings.Contains(err.Error(), text) {
		t.Errorf("with backtracking: %v", err)
	}
	if _, err := replace(``, strings.Repeat("a", 2000), strings.Repeat("b", 1000)); err == nil || !strings.Contains(err.Error(), "1 MB") {
		t.Errorf("a large result: %v", err)
	}
}

// FuzzPattern checks that both engines agree wherever the linear one is used.
func FuzzPattern(f *testing.F) {
	for _, c := range replaced {
		f.Add(c[0], c[1], "<$0>")
	}
	for source := range refused {
		f.Add(source, "a", `\$$1${a}`)
	}
	f.Fuzz(func(t *testing.T, source, text, with string) {
		p := &Pattern{source: source, timeLimit: 50 * time.Millisecond}
		if text = strings.ToValidUTF8(text, ""); p.compile() != nil {
			return
		}
		r, err := p.Replacement(with)
		if err != nil {
			return
		}
		first, firstErr := r.All(text, 1<<20)
		p.anywhere = nil
		if second, err := r.All(text, 1<<20); firstErr == nil && err == nil && first != second {
			t.Errorf("regexp gives %q and regexp2 %q", first, second)
		}
	})
}
