package loosejson

import (
	"io"
	"strings"
	"testing"

	"github.com/weirflow/weir/flowfile/jsonpath"
)

func TestMending(t *testing.T) {
	for _, c := range []struct {
		mend       func(io.Reader) io.Reader
		text, want string
	}{
		{WithoutComments, "[1/* a\n*b */2, \"//\\\"/*\" // c\n,'x',]", "[1\n 2, \"//\\\"/*\" \n ,'x',]"},
		{WithoutComments, "1 /*", "1 a comment is never closed"},
		{Lenient, "# c\n{a_1:'it\\'s \"\t', 'b':[,+1,,-007.50,2.,1.e3,0,],}", "\n {\"a_1\":\"it's \\u0022\\u0009\" ,\"b\":[null,1,null,-7.50,2,1e3,0]}"},
		{Lenient, "[nope, 1x],", "[nope ,1x],"},
	} {
		got, err := io.ReadAll(c.mend(strings.NewReader(c.text)))
		if err != nil {
			got = append(got, err.Error()...)
		}
		if string(got) != c.want {
			t.Errorf("%q: got %q, want %q", c.text, got, c.want)
		}
	}
}

func FuzzStrictJSONKeepsItsValue(f *testing.F) {
	f.Add(`{"a":[0,-0.10,1E+02,"#'//\\"],"b":{}}`)
	f.Fuzz(func(t *testing.T, text string) {
		want, invalid := jsonpath.Parse(text)
		for _, mend := range []func(io.Reader) io.Reader{WithoutComments, Lenient} {
			mended, _ := io.ReadAll(mend(strings.NewReader(text)))
			if got, err := jsonpath.Parse(string(mended)); invalid == nil && (err != nil || got.String() != want.String()) {
				t.Errorf("got %s, %v", mended, err)
			}
		}
	})
}
