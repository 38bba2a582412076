package recordpath

import (
	"errors"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/weirflow/weir/flowfile/record"
)

func TestUpdate(t *testing.T) {
	const before = `{"a":1,"b":{"a":2,"n":null},"c":[0,1,2,3,4,5,6,7,8,9]}`
	for _, c := range [][4]string{
		{`/a`, `add(., 1)`, `"a":1`, `"a":2`},
		{`//a`, `fieldName(..)`, `1,"b":{"a":2`, `"root","b":{"a":"b"`},
		{`/c[0..-1, 0, -1]`, `add(., /a)`, `0,1,2,3,4,5,6,7,8,9`, `1,2,3,4,5,6,7,8,9,10`},
		{`/c[*][. > 7]`, `count(/c[*])`, `8,9`, `10,10`},
		{`/c[10]`, `1`, ``, ``},
		{`/A`, `/a`, `]}`, `],"A":1}`},
		{`/b['x', 'y', 'x']`, `fieldName(.)`, `null}`, `null,"x":"x","y":"y"}`},
		{`/b/n/x/y`, `1`, `null`, `{"x":{"y":1}}`},
		{`/b/n/x`, `trim(.)`, ``, ``},
		{`/b/x`, `trim(.)`, `null}`, `null,"x":null}`},
		{`/b/x`, `.`, ``, ``},
		{`//*[fieldName(.) != 'c']`, `arrayOf(.)`, `1,"b":{"a":2,"n":null}`, `[1],"b":[{"a":[2],"n":null}]`},
		{`/`, `/b`, before, `{"a":2,"n":null}`},
		{`/a/x`, `1`, before, `error: "a" cannot take the field "x", since it is not a record but 1`},
		{`trim(/a)`, `1`, before, `error: "trim(/a)" computes a value, and does not select a field`},
	} {
		root, _ := record.ParseJSON(before)
		target, _ := Compile(c[0])
		value, _ := Compile(c[1])
		within := value.Within(root)
		after, err := target.Update(root, func(at *Match) (record.Value, error) {
			matches, err := within(at)
			return matches[0].Value, err
		})
		if got, want := show([]Match{{Value: after}}, err), strings.Replace(before, c[2], c[3], 1); got != want || root.String() != before {
			t.Errorf("%s = %s\n got %s\nwant %s\nfrom %s", c[0], c[1], got, want, root)
		}
	}
}

func TestEvaluationsWithinARecordShareTheirLimit(t *testing.T) {
	root := record.RecordOf([]string{"l"}, []record.Value{record.ArrayOf(make([]record.Value, 3000))})
	p, _ := Compile(`/l[*]`)
	within := p.Within(root)
	if _, err := p.Update(root, func(at *Match) (record.Value, error) {
		_, err := within(at)
		return at.Value, err
	}); !errors.Is(err, errTooMany) {
		t.Errorf("got %v", err)
	}
}

func isSound(v record.Value) bool {
	for _, item := range v.Items() {
		if !isSound(item) {
			return false
		}
	}
	return v.Kind() != record.String || utf8.ValidString(v.Text())
}

// FuzzPath checks that a path reads no more than it says, makes only valid text, and that putting back what it selects changes nothing.
func FuzzPath(f *testing.F) {
	for _, cases := range []map[string]string{steps, predicates, texts, structures, encodings, dates, sums, faults} {
		for text := range cases {
			if len(text) < 100 && !strings.Contains(text, "999999999") {
				f.Add(text, `{"id": "a", "lines": {"n": [null]}}`)
			}
		}
	}
	f.Fuzz(func(t *testing.T, text, json string) {
		p, err := Compile(text)
		if err != nil {
			return
		}
		roots := []record.Value{sample(t)}
		if other, err := record.ParseJSON(json); err == nil && other.Kind() == record.Record {
			roots = append(roots, other)
		}
		for _, root := range roots {
			matches, err := p.Select(root)
			if whole, inRow := show(matches, err), show(p.SelectRow(batchOf(root), 0)); whole != inRow {
				t.Errorf("%s on a record, but %s on a row", whole, inRow)
			}
			for _, m := range matches {
				if !isSound(m.Value) {
					t.Errorf("%q is not UTF-8", m.Value)
				}
			}
			if same, _ := p.Update(root, func(at *Match) (record.Value, error) { return at.Value, nil }); same.String() != root.String() {
				t.Errorf("%s became %s", root, same)
			}
		}
	})
}
