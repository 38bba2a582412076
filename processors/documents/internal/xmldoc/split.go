package xmldoc

import (
	"encoding/xml"
	"io"
)

// Split writes each element that lies depth below the root to out as a document, and then calls end.
// It holds only one tag or text at a time, so an error may follow some parts.
func Split(r io.Reader, depth int, out io.Writer, end func() error) error {
	t, err := newTokenizer(r, false)
	if err != nil {
		return err
	}
	var w writer
	return t.each(func(token xml.Token) error {
		if len(t.open) <= depth {
			return nil
		}
		isTop, isDone := len(t.open) == depth+1, false
		switch token := token.(type) {
		case xml.StartElement:
			var inherited []xml.Attr
			if isTop {
				w.WriteString(prologue)
				inherited = t.inherited()
			}
			w.start(token, inherited)
		case xml.CharData:
			w.escape(string(token), false)
		case xml.EndElement:
			w.end(token.Name)
			isDone = isTop
		}
		if !isDone && w.Len() < 64<<10 {
			return nil
		}
		if _, err := w.WriteTo(out); err != nil || !isDone {
			return err
		}
		return end()
	})
}
