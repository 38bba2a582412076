package javaregex

import (
	"slices"
	"testing"
)

func TestQuote(t *testing.T) {
	for _, text := range []string{"", "a.*(", `\E`, `a\`, `\\E\Q\E.`, "# \n"} {
		p, err := Compile("(?x)" + Quote(text) + "!")
		if err != nil {
			t.Fatal(err)
		}
		if found, _ := p.Matches(text + "!"); !found {
			t.Errorf("%q does not match itself", text)
		}
	}
}

func TestWhole(t *testing.T) {
	for _, source := range []string{`(?<first>.+?),(.*?)`, `(?<first>.+?)(?=,),(.*?)`} {
		p, err := Compile(source)
		if err != nil {
			t.Fatal(err)
		}
		if at, _ := p.Whole("é,b,c"); !slices.Equal(at, []int{0, 6, 0, 2, 3, 6}) || !slices.Equal(p.GroupNames(), []string{"first", ""}) {
			t.Errorf("%s gives %v and the names %q", source, at, p.GroupNames())
		}
		if at, _ := p.Whole("a,b\nc"); at != nil {
			t.Errorf("%s matches a part: %v", source, at)
		}
	}
}
