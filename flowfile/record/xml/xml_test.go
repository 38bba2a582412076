package xml

import (
	"strings"
	"testing"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/internal/recordtest"
)

type want = recordtest.Want

func source(text string, o ReadOptions) record.Source { return NewSource(recordtest.Open(text), o) }

var inputs = map[string]want{
	"":                                    {},
	"<d/>":                                {},
	`<d><r id="1"><a>007</a><b/></r></d>`: {Rows: `{"id":1,"a":"007","b":null}`},
	`<d><r><a>1</a></r><r><a>2</a><a>3</a></r></d>`:          {Rows: `{"a":[1]} {"a":[2,3]}`},
	`<d><r><a>[1,2]</a></r><r><a>x</a><a>y</a></r></d>`:      {Rows: `{"a":["[1,2]"]} {"a":["x","y"]}`},
	`<d><r><a u="kg">5</a></r><r><a>6</a></r></d>`:           {Rows: `{"a":{"u":"kg","value":5}} {"a":6}`},
	`<d><r a=""/><r><a><b>1</b></a></r></d>`:                 {Rows: `{"a":null} {"a":{"b":1}}`},
	"<d><r><a>\n  x\u00a0\n</a><b> y </b></r></d>":           {Rows: "{\"a\":\"x\u00a0\",\"b\":\" y \"}"},
	`<d xmlns:n="u"><r><n:a>&lt;<![CDATA[&]]></n:a></r></d>`: {Rows: `{"a":"<&"}`},
	`<d v="2"><head a="1"/><r a="2"/></d>`: {
		Rows: `{"a":1} {"a":2}`, Notes: map[string]string{"xml.skipped.root.attributes": "v", "xml.mixed.record.tags": "head, r"},
	},
	"<?xml version='1.0' encoding='ISO-8859-1'?><d><r>\xe9</r></d>": {Rows: `{"value":"é"}`},
	"<?xml version='1.0' encoding='utf8'?><d><r>é</r></d>":          {Rows: `{"value":"é"}`},
	"<?xml version='1.0' encoding='x'?><d/>":                        {Err: "unknown encoding"},
	"<d>\n<r>\xe9</r></d>":                                          {Err: "line 2: the text does not decode"},
	"<d>\n<r></x></d>":                                              {Err: "line 2: this is not valid XML"},
	"<d/><d/>":                                                      {Err: "second root"},
	"<d>x</d>":                                                      {Err: "outside any record"},
	`<!DOCTYPE d [<!ENTITY e SYSTEM "e.txt">]><d><r>&e;</r></d>`:    {Err: "invalid character entity"},
	strings.Repeat("<a>", 300):                                      {Err: "nested more than 200 deep"},
}

func TestRead(t *testing.T) {
	for text, w := range inputs {
		t.Run(text[:min(len(text), 50)], func(t *testing.T) { w.Check(t, source(text, ReadOptions{})) })
	}
	const text = `<r id="1"><a u="kg">5</a></r>`
	want{Rows: `{"@id":1,"a":{"@u":"kg","n":5}}`}.Check(t, source(text, ReadOptions{RootIsRecord: true, AttributePrefix: "@", ContentField: "n"}))
	want{Rows: `{"a":5}`}.Check(t, source(text, ReadOptions{RootIsRecord: true, IgnoreAttributes: true}))
}

func TestEveryCutFails(t *testing.T) {
	const text = `<?xml version="1.0"?> <d><r><a>1</a></r></d>`
	for end := 1; end < len(text); end++ {
		want{Err: "line 1"}.Check(t, source(text[:end], ReadOptions{}))
	}
}

func TestLateRepeatKeepsTheDocument(t *testing.T) {
	text := `<?xml version="1.0" ?><my_x0020_list>` + strings.Repeat("<r><a>1</a></r>", 2000) + "<r><a>x</a><a>y</a></r></my_x0020_list>"
	recordtest.CheckCopies(t, func() record.Source { return source(text, ReadOptions{}) }, text)
}

func TestWrite(t *testing.T) {
	schema := recordtest.Schema(record.String, record.String)
	schema.Fields[0].Name = "unit price"
	rows := []record.Value{record.RecordOf(schema.Names(), []record.Value{record.StringOf("<\n"), {}})}
	const expected = "<root>\n  <record>\n    <unit_x0020_price>&lt;&#10;</unit_x0020_price>\n  </record>\n</root>\n"
	if got := recordtest.Write(t, Format{Pretty: true, OmitDeclaration: true, OmitNull: true}, schema, rows); got != expected {
		t.Errorf("got %q", got)
	}
	rows[0].Items()[1] = record.StringOf("\x01")
	w, _ := Format{}.NewWriter(&strings.Builder{}, schema)
	if err := w.Write(recordtest.Batch(schema, rows)); err == nil || err.Error() != "record 1, column b: XML cannot hold the character U+0001" {
		t.Errorf("got %v", err)
	}
}

func TestRoundTrip(t *testing.T) {
	for seed := range uint64(100) {
		r, schema := recordtest.Seeded(seed), recordtest.Schema(recordtest.Scalars...)
		schema.Fields = append(schema.Fields, record.Field{Name: r.Text() + "q" + r.Text(), Type: &record.Type{Kind: record.Record, Fields: schema.Fields}})
		rows := r.Rows(schema, 5)
		text := recordtest.Write(t, Format{Pretty: seed%2 == 0}, schema, rows)
		want{Rows: recordtest.JSON(rows)}.Check(t, source(text, ReadOptions{ReadOptions: record.ReadOptions{Schema: schema}}))
	}
}

func TestNamesComeBack(t *testing.T) {
	r := recordtest.Seeded(1)
	for range 5000 {
		if name := r.Text() + r.Text(); originalName(legalName(name)) != name {
			t.Fatalf("%q comes back from %q as %q", name, legalName(name), originalName(legalName(name)))
		}
	}
}

func TestCoresGiveTheSameBytes(t *testing.T) {
	recordtest.CheckCores(t, Format{}, func(text string, o record.ReadOptions) record.Source {
		return source(text, ReadOptions{ReadOptions: o})
	})
}

func TestLimits(t *testing.T) {
	attributes := recordtest.Numbered(` a%d=""`, record.MaxFields+1)
	for text, reason := range map[string]string{
		"<d>\n<r>" + recordtest.Numbered("<a%d/>", record.MaxFields+1): "line 2: the record has more than 16384 fields",
		"<d" + attributes + ">":       "more than 16384 attributes",
		"<d><r><a" + attributes + ">": "more than 16384 attributes",
	} {
		want{Err: reason}.Check(t, source(text, ReadOptions{}))
	}
}

func FuzzRead(f *testing.F) {
	for text := range inputs {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		recordtest.CheckOtherReadings(t, source(text, ReadOptions{}), source(text, ReadOptions{ReadOptions: record.ReadOptions{Sift: true}}))
		if _, ok := recordtest.Survives(t, source(text, ReadOptions{})); !ok {
			return
		}
		if written, err := recordtest.Copy(source(text, ReadOptions{}), Format{}); err == nil {
			if _, err := recordtest.Read(source(written, ReadOptions{})); err != nil {
				t.Errorf("%q cannot be read back: %v", written, err)
			}
		}
	})
}
