package xml

import (
	"cmp"
	"fmt"
	"io"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/internal/encode"
)

// Format writes XML in UTF-8. An array is a repeated element, and null an empty one.
type Format struct {
	// Root and Record name the elements; "root" and "record" if empty.
	Root, Record    string
	Pretty          bool
	OmitDeclaration bool
	// OmitNull leaves out every field without a value, and OmitMissing those that the input did not have.
	OmitNull, OmitMissing bool
	Times                 record.TimeFormats
}

// MIMEType implements record.Format.
func (Format) MIMEType() string { return "application/xml" }

// NewWriter implements record.Format.
func (f Format) NewWriter(out io.Writer, _ *record.Schema) (record.Writer, error) {
	f.Root, f.Record = legalName(cmp.Or(f.Root, "root")), cmp.Or(f.Record, "record")
	w := &writer{Format: f, out: encode.NewOutput(out, nil)}
	var start []byte
	if !f.OmitDeclaration {
		start = f.newLine([]byte(`<?xml version="1.0" ?>`), 0)
	}
	return w, w.out.Text(string(start) + "<" + f.Root + ">")
}

type writer struct {
	Format
	out *encode.Output
}

func (f *Format) newLine(dst []byte, depth int) []byte {
	if f.Pretty {
		dst = append(dst, '\n')
		for range depth {
			dst = append(dst, "  "...)
		}
	}
	return dst
}

func (w *writer) Write(b *record.Batch) error {
	return w.out.Write(b.Len, func(dst []byte, from, to int) ([]byte, error) {
		e := encoder{Format: &w.Format, dst: dst, tags: map[string]string{}}
		for row := from; row < to; row++ {
			if err := e.element(w.Record, b.Record(row), 1); err != nil {
				return e.dst, b.ErrorAt(row, e.field, err)
			}
		}
		return e.dst, nil
	})
}

func (w *writer) Close() error {
	return w.out.Close(string(w.newLine(append(w.newLine(nil, 0), "</"+w.Root+">"...), 0)))
}

type encoder struct {
	*Format
	dst, scratch []byte
	tags         map[string]string
	// field is the element that is being written.
	field string
}

func (e *encoder) member(name string, v record.Value, depth int) error {
	switch {
	case v.Kind() == record.Null && (e.OmitNull || e.OmitMissing && v.IsMissing()):
		return nil
	case v.Kind() != record.Array:
		return e.element(name, v, depth)
	}
	for _, item := range v.Items() {
		if err := e.element(name, item, depth); err != nil {
			return err
		}
	}
	return nil
}

func (e *encoder) element(name string, v record.Value, depth int) (err error) {
	tag, known := e.tags[name]
	if !known {
		tag = legalName(name)
		e.tags[name] = tag
	}
	e.field = name
	e.dst = append(append(append(e.newLine(e.dst, depth), '<'), tag...), '>')
	start := len(e.dst)
	switch v.Kind() {
	case record.Record, record.Map:
		for i := 0; i < len(v.Items()) && err == nil; i++ {
			err = e.member(v.Names()[i], v.Items()[i], depth+1)
		}
	case record.Array:
		// An array within an array needs an element of its own to keep its items together.
		err = e.member(name, v, depth+1)
	default:
		err = e.text(v)
		start = len(e.dst)
	}
	if len(e.dst) > start {
		e.dst = e.newLine(e.dst, depth)
	}
	e.dst = append(append(append(e.dst, "</"...), tag...), '>')
	return err
}

func (e *encoder) text(v record.Value) error {
	e.scratch = v.AppendText(e.scratch[:0], e.Times)
	if len(e.scratch) == 0 && v.Kind() != record.Null {
		e.dst = append(e.dst, "<![CDATA[]]>"...)
	}
	for _, r := range string(e.scratch) {
		switch {
		case r == '<':
			e.dst = append(e.dst, "&lt;"...)
		case r == '>':
			e.dst = append(e.dst, "&gt;"...)
		case r == '&':
			e.dst = append(e.dst, "&amp;"...)
		case r == '\r', r == '\n':
			// A parser would turn the one into the other, and either could pass for layout.
			e.dst = fmt.Appendf(e.dst, "&#%d;", r)
		case r < ' ' && r != '\t', r == 0xfffe, r == 0xffff:
			return fmt.Errorf("XML cannot hold the character %U", r)
		default:
			e.dst = append(e.dst, string(r)...)
		}
	}
	return nil
}
