package xmldoc

import (
	"bytes"
	"encoding/xml"
	"maps"
	"slices"
)

const prologue = `<?xml version="1.0" encoding="UTF-8"?>`

// A writer spells XML as NiFi's SplitXml does.
type writer struct{ bytes.Buffer }

// start writes a tag with the inherited declarations that it does not have itself. Of those, the later count.
func (w *writer) start(e xml.StartElement, inherited []xml.Attr) {
	w.WriteString("<" + qualified(e.Name))
	lacking := map[string]string{}
	for _, a := range inherited {
		lacking[qualified(a.Name)] = a.Value
	}
	for _, a := range e.Attr {
		w.attribute(qualified(a.Name), a.Value)
		delete(lacking, qualified(a.Name))
	}
	for _, name := range slices.Sorted(maps.Keys(lacking)) {
		w.attribute(name, lacking[name])
	}
	w.WriteByte('>')
}

func (w *writer) attribute(name, value string) {
	w.WriteString(" " + name + `="`)
	w.escape(value, true)
	w.WriteByte('"')
}

func (w *writer) end(name xml.Name) { w.WriteString("</" + qualified(name) + ">") }

// escape also protects the white space that a parser would change.
func (w *writer) escape(text string, inAttribute bool) {
	for i := range len(text) {
		switch c := text[i]; {
		case c == '<':
			w.WriteString("&lt;")
		case c == '>':
			w.WriteString("&gt;")
		case c == '&':
			w.WriteString("&amp;")
		case c == '"':
			w.WriteString("&quot;")
		case c == '\'':
			w.WriteString("&apos;")
		case c == '\r':
			w.WriteString("&#13;")
		case c == '\n' && inAttribute:
			w.WriteString("&#10;")
		case c == '\t' && inAttribute:
			w.WriteString("&#9;")
		default:
			w.WriteByte(c)
		}
	}
}
