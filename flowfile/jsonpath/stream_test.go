package jsonpath

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestStream(t *testing.T) {
	for text, want := range map[string]string{
		"\ufeff{\n}\n\n[1,\n[2]] 3": "1:{} 4:1 5:[2] 5:3 ", "": "", "[]": "",
		"[1,\n2":      "1:1 2:2 the JSON is not valid at line 2: it is cut short",
		"{\n\n\"a\"}": "the JSON is not valid at line 3: invalid character '}' after object name (expecting ':')",
	} {
		got := ""
		for s := NewStream(iotest.OneByteReader(strings.NewReader(text))); ; {
			v, err := s.Next()
			if err != nil {
				if !errors.Is(err, io.EOF) {
					got += err.Error()
				}
				break
			}
			got += fmt.Sprintf("%d:%s ", s.Line(), v)
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

// FuzzEach checks that streaming agrees with selecting.
func FuzzEach(f *testing.F) {
	for _, path := range []string{"$", "$.*", "$.items", "$.items[*]", "$.limit", "$.limit.*", "$.no[*]", "$.z.a", "$..tags", "$.items[0].tags", "$.items[0]"} {
		for _, text := range []string{shop, shop + "{}", shop[:len(shop)-1], "", "[1,[]]", `{"items":[],"items":[]}`} {
			f.Add(path, text)
		}
	}
	f.Fuzz(func(t *testing.T, path, text string) {
		p, err := Compile(path)
		if err != nil || len(text) > maxDigits {
			return
		}
		got := ArrayOf()
		gotErr := p.Each(strings.NewReader(text), func(v *Value) error {
			got.Append(v)
			return nil
		})
		want, err := Parse(text)
		if err == nil {
			want, err = p.Select(want)
		}
		if err == nil && want.kind != Array {
			err = notArray(want.kind)
		}
		if (err == nil) != (gotErr == nil) || errors.Is(err, ErrNotFound) != errors.Is(gotErr, ErrNotFound) || err == nil && got.String() != want.String() {
			t.Errorf("got %s, %v; want %v, %v", got, gotErr, want, err)
		}
	})
}
