// Package xml reads the children of a document's root as records, and writes
// records that way. It expands no entity but XML's own five, and fetches
// nothing. It imports only layers 0 and 1.
package xml

import (
	"bufio"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync/atomic"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/internal/charset"
	"github.com/weirflow/weir/flowfile/record/internal/infer"
	"github.com/weirflow/weir/flowfile/record/internal/scan"
)

// ReadOptions say how to read.
type ReadOptions struct {
	record.ReadOptions
	// RootIsRecord reads the root as the only record.
	RootIsRecord bool
	// IgnoreAttributes leaves attributes out. Otherwise they are fields, named with AttributePrefix.
	IgnoreAttributes bool
	AttributePrefix  string
	// ContentField names the text of an element that has fields as well; "value" if empty.
	ContentField string
	// Encoding overrides the document's declaration. A byte order mark overrides both.
	Encoding encoding.Encoding
}

var declaredEncoding = regexp.MustCompile(`^<\?xml[^>]*\sencoding\s*=\s*["']([^"']+)`)

// A declaration that is readable as it stands is in UTF-8, even if it says UTF-16.
var isUnicode = regexp.MustCompile(`^(?i:utf)-?(8|16|32)`).Match

var errTooManyAttributes = fmt.Errorf("an element has more than %d attributes", record.MaxFields)

// spaces are all that XML takes for layout. A no-break space is content.
const spaces = " \t\r\n"

// NewSource returns the records of an XML input.
func NewSource(open record.Opener, options ReadOptions) record.Source {
	options.ContentField = cmp.Or(options.ContentField, "value")
	return scan.NewSource(open, func(r io.Reader) (*scan.Input, error) {
		buffered, e := bufio.NewReader(r), options.Encoding
		start, _ := buffered.Peek(200)
		if found := declaredEncoding.FindSubmatch(start); found != nil && e == nil && !isUnicode(found[1]) {
			if e, _ = ianaindex.IANA.Encoding(string(found[1])); e == nil {
				return nil, fmt.Errorf("the document declares the unknown encoding %q; set the reader's characterSet", found[1])
			}
		}
		f := &file{Input: scan.NewInput(infer.Rules{ReadOptions: options.ReadOptions, Untyped: true}), options: &options}
		f.Converter.LiteralText, f.Notes, f.Envelope = true, f.notes, f.envelope
		f.lines = scan.NewLines(charset.Decode(buffered, e))
		f.decoder = xml.NewDecoder(f.lines)
		f.decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
		f.NewChunk = func() scan.Chunk { return &chunk{file: f} }
		f.Format = func(*infer.Shape) record.Format { return Format{Root: f.root, Record: f.recordTag} }
		return f.Input, nil
	})
}

// A file is one pass over an input.
type file struct {
	*scan.Input
	options *ReadOptions
	lines   *scan.Lines
	decoder *xml.Decoder
	// root, rootTag, rootAttributes and recordTag are set by the first chunk, and not changed after that.
	root, rootTag, recordTag string
	rootAttributes           []string
	// otherTag is the first record's name that differs from recordTag.
	otherTag                  atomic.Pointer[string]
	started, inRoot, pastRoot bool
	// values counts those of the current record.
	values int
}

func (f *file) notes() map[string]string {
	notes := map[string]string{}
	if len(f.rootAttributes) > 0 {
		notes["xml.skipped.root.attributes"] = strings.Join(f.rootAttributes[:min(len(f.rootAttributes), 50)], ", ")
	}
	if other := f.otherTag.Load(); other != nil {
		notes["xml.mixed.record.tags"] = f.recordTag + ", " + *other
	}
	return notes
}

// next returns the next record and the line that it starts on.
func (f *file) next() (record.Value, int64, error) {
	for {
		line := f.lines.At(f.decoder.InputOffset())
		token, err := f.decoder.Token()
		if errors.Is(err, io.EOF) && f.started && !f.pastRoot {
			err = &record.Error{Line: line, Err: errors.New("the document ends before its root element")}
		}
		if err != nil {
			return record.Value{}, line, f.explain(err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			switch name := originalName(token.Name.Local); {
			case f.pastRoot:
				return record.Value{}, line, &record.Error{Line: line, Err: errors.New("the document has a second root element")}
			case len(token.Attr) > record.MaxFields:
				return record.Value{}, line, &record.Error{Line: line, Err: errTooManyAttributes}
			case !f.inRoot && !f.options.RootIsRecord:
				f.inRoot, f.root, f.rootAttributes = true, name, f.attributes(token).names
				f.rootTag = f.lines.Text(f.decoder.InputOffset())
				continue
			case f.recordTag == "":
				f.recordTag = name
			case f.recordTag != name:
				f.otherTag.CompareAndSwap(nil, new(name))
			}
			f.pastRoot, f.values = f.options.RootIsRecord, 0
			v, err := f.element(token, 0)
			return v, line, f.explain(err)
		case xml.EndElement:
			f.pastRoot = true
		case xml.ProcInst, xml.Directive:
			f.started = true
		case xml.CharData:
			if text := strings.TrimSpace(string(token)); text != "" {
				return record.Value{}, line, &record.Error{Line: line, Err: fmt.Errorf("the text %s lies outside any record", record.StringOf(text).Quoted())}
			}
		}
	}
}

func (f *file) explain(err error) error {
	syntax, ok := errors.AsType[*xml.SyntaxError](err)
	if !ok {
		return err
	}
	if err := f.lines.Undecodable(f.decoder.InputOffset() - 1); err != nil {
		return err
	}
	return &record.Error{Line: int64(syntax.Line), Err: fmt.Errorf("this is not valid XML: %s", syntax.Msg)}
}

func (f *file) errorHere(err error) error {
	line, _ := f.decoder.InputPos()
	return &record.Error{Line: int64(line), Err: err}
}

func (f *file) attributes(start xml.StartElement) (fields fieldSet) {
	for _, a := range start.Attr {
		isMarkup := a.Name.Space == "xmlns" || a.Name.Local == "xmlns" || a.Name.Space == "http://www.w3.org/2001/XMLSchema-instance"
		if !isMarkup && !f.options.IgnoreAttributes {
			fields.add(f.options.AttributePrefix+originalName(a.Name.Local), record.StringOf(a.Value))
		}
	}
	return fields
}

// element reads up to an element's end. One with only text gives that text, or
// null if it is empty, unless it is a whole record.
func (f *file) element(start xml.StartElement, depth int) (record.Value, error) {
	if depth >= record.MaxDepth {
		return record.Value{}, f.errorHere(fmt.Errorf("elements are nested more than %d deep", record.MaxDepth))
	}
	if len(start.Attr) > record.MaxFields {
		return record.Value{}, f.errorHere(errTooManyAttributes)
	}
	if f.values += 1 + len(start.Attr); f.values > record.MaxValues {
		return record.Value{}, f.errorHere(fmt.Errorf("the record has more than %d values", record.MaxValues))
	}
	fields := f.attributes(start)
	var text []byte
	laidOut, hasText := false, false
	for {
		if depth == 0 && len(fields.names) > record.MaxFields {
			return record.Value{}, f.errorHere(scan.ErrTooWide)
		}
		offset := f.decoder.InputOffset()
		token, err := f.decoder.Token()
		if err != nil {
			return record.Value{}, err
		}
		switch token := token.(type) {
		case xml.CharData:
			laidOut = laidOut || len(text) == 0 && f.lines.StartsNewLine(offset)
			text, hasText = append(text, token...), true
		case xml.StartElement:
			v, err := f.element(token, depth+1)
			if err != nil {
				return v, err
			}
			fields.add(originalName(token.Name.Local), v)
		case xml.EndElement:
			if hasText && len(text) == 0 && len(fields.names) == 0 && depth > 0 {
				// An empty CDATA section is how empty text differs from null.
				return record.StringOf(""), nil
			}
			return f.finish(&fields, string(text), depth == 0, laidOut), nil
		}
	}
}

// finish trims text that starts on a line of its own, since that space is the document's layout.
func (f *file) finish(fields *fieldSet, text string, isRecord, laidOut bool) record.Value {
	trimmed := strings.Trim(text, spaces)
	if len(fields.names) > 0 || isRecord {
		if trimmed != "" {
			fields.add(f.options.ContentField, record.StringOf(trimmed))
		}
		return fields.record()
	}
	if laidOut {
		text = trimmed
	}
	if text == "" {
		return record.Value{}
	}
	return record.StringOf(text)
}

// A fieldSet collects the children of an element. A repeated name becomes an array.
type fieldSet struct {
	names  []string
	values [][]record.Value
	index  map[string]int
}

func (s *fieldSet) add(name string, v record.Value) {
	i, found := s.index[name]
	if !found {
		if s.index == nil {
			s.index = map[string]int{}
		}
		i, s.index[name] = len(s.names), len(s.names)
		s.names, s.values = append(s.names, name), append(s.values, nil)
	}
	s.values[i] = append(s.values[i], v)
}

func (s *fieldSet) record() record.Value {
	items := make([]record.Value, len(s.names))
	for i, values := range s.values {
		if items[i] = values[0]; len(values) > 1 {
			items[i] = record.ArrayOf(values)
		}
	}
	return record.RecordOf(s.names, items)
}
