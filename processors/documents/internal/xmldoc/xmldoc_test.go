package xmldoc

import (
	"bytes"
	"context"
	"strings"
	"testing"
)

func TestAStoppedQueryEnds(t *testing.T) {
	doc, err := Parse(strings.NewReader("<a>"+strings.Repeat("<b/>", 1000)+"</a>"), false)
	if err != nil {
		t.Fatal(err)
	}
	q, err := Compile("count(//*[count(//*[count(//*[count(//*) > 1]) > 1]) > 1])")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if text, err := q.Text(ctx, doc); err == nil {
		t.Errorf("got %q", text)
	}
}

// FuzzDocument checks that the parts of a document are documents, with the text that XPath finds in them.
func FuzzDocument(f *testing.F) {
	f.Add("<a xmlns:p='u'><p:b c='&#9;\n'>x&#13;<![CDATA[]]]]><!--d--></p:b><b/></a>", "//*:b[@c]/..")
	f.Add(`<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>`, "sum(/a) div 0")
	first, _ := Compile("/*/*[1]")
	whole, _ := Compile("/")
	f.Fuzz(func(t *testing.T, text, path string) {
		doc, err := Parse(strings.NewReader(text), true)
		if err != nil {
			return
		}
		if q, err := Compile(path); err == nil {
			_, _ = q.XML(t.Context(), doc)
		}
		var part bytes.Buffer
		var texts []string
		err = Split(strings.NewReader(text), 1, &part, func() error {
			parsed, err := Parse(&part, false)
			if err != nil {
				t.Fatal(err)
			}
			text, err := whole.Text(t.Context(), parsed)
			texts = append(texts, text)
			return err
		})
		if want, _ := first.Text(t.Context(), doc); err == nil && append(texts, "")[0] != want {
			t.Errorf("got %q, want %q first", texts, want)
		}
	})
}
