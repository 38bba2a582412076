package flat

import (
	"strings"
	"testing"

	"github.com/weirflow/weir/flowfile/jsonpath"
)

func FuzzUnflattenUndoesFlatten(f *testing.F) {
	f.Add(`{"a":{"b.c":[1,{"":null},[]],"d[":{}},"0":2.50}`)
	f.Add(`[[{"a[1].b":1}],{"x[\"y":{"z":1}}]`)
	f.Fuzz(func(t *testing.T, text string) {
		doc, err := jsonpath.Parse(text)
		if err != nil {
			return
		}
		_, _ = Style{Separator: ".", Mode: DotNotation}.Unflatten(doc.Clone())
		// NiFi's notation has no way to write this within a quoted name.
		if strings.Contains(doc.String(), `\"]`) {
			return
		}
		for _, mode := range []Mode{Normal, KeepArrays, KeepPrimitiveArrays} {
			style := Style{Separator: ".", Mode: mode}
			got, err := style.Flatten(doc.Clone())
			if err == nil {
				got, err = style.Unflatten(got)
			}
			if err != nil || got.String() != doc.String() {
				t.Errorf("%s: got %v, %v", mode, got, err)
			}
		}
	})
}
