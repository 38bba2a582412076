package documents

import (
	"bufio"
	"fmt"
	"io"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/weirflow/weir/flowfile/jsonpath"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/internal/loosejson"
)

type stringLimit struct {
	MaxString processors.Size `prop:"maxStringLength" default:"20 MB" min:"1 B" doc:"The most characters in one string."`
}

func (l stringLimit) parse(text string) (*jsonpath.Value, error) {
	doc, err := jsonpath.Parse(text)
	if err == nil && int64(len(text)) > int64(l.MaxString) {
		err = loosejson.CheckStrings(doc, int64(l.MaxString))
	}
	return doc, err
}

type nullConfig struct {
	Null string `prop:"nullValueRepresentation" default:"empty string" choices:"empty string|the string 'null'" doc:"What a result of null is written as."`
}

// textOf gives a string without its quotes, and anything else as JSON.
func (c nullConfig) textOf(v *jsonpath.Value) string {
	if v.Kind() == jsonpath.Null && c.Null == "empty string" {
		return ""
	}
	return v.Text()
}

// A printer writes JSON. Its pretty layout is NiFi's, with an array's elements on one line.
type printer struct {
	*bufio.Writer
	pretty, ascii bool
}

func newPrinter(w io.Writer, pretty, ascii bool) printer {
	return printer{bufio.NewWriter(w), pretty, ascii}
}

// put leaves errors for Flush to report.
func (p printer) put(compact, pretty string) {
	if p.pretty {
		compact = pretty
	}
	_, _ = p.WriteString(compact)
}

func (p printer) newline(depth int) {
	for p.put("", "\n"); p.pretty && depth > 0; depth-- {
		p.put("", "  ")
	}
}

func (p printer) print(v *jsonpath.Value, depth int) {
	switch {
	case v.IsScalar():
		p.scalar(v)
	case v.Kind() == jsonpath.Array:
		p.put("[", "[")
		for i, item := range v.Items() {
			if i > 0 {
				p.put(",", ",")
			}
			p.put("", " ")
			p.print(item, depth)
		}
		p.put("]", " ]")
	case len(v.Items()) == 0:
		p.put("{}", "{ }")
	default:
		mark := "{"
		for key, item := range v.All() {
			p.put(mark, mark)
			p.newline(depth + 1)
			p.scalar(jsonpath.StringOf(key))
			p.put(":", " : ")
			p.print(item, depth+1)
			mark = ","
		}
		p.newline(depth)
		p.put("}", "}")
	}
}

func (p printer) scalar(v *jsonpath.Value) {
	if !p.ascii {
		_, _ = p.Write(v.AppendJSON(p.AvailableBuffer()))
		return
	}
	for _, r := range v.String() {
		if r < utf8.RuneSelf {
			_, _ = p.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(p, `\u%04X`, unit)
		}
	}
}
