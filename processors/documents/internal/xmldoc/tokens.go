// Package xmldoc splits XML documents and queries them by XPath. It fetches nothing,
// and expands an entity only if the document itself defines it and that is allowed.
package xmldoc

import (
	"bufio"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
)

// Limits of a document.
const (
	maxDepth      = 1000
	maxToken      = 128 << 20
	maxAttributes = 16_384
	maxNamespaces = 1000
)

var errTooManyAttributes = fmt.Errorf("an element has more than %d attributes", maxAttributes)

const spaces = " \t\r\n"

// A tokenizer adds to encoding/xml the checks that make a document well formed. Names keep their prefixes.
type tokenizer struct {
	decoder *xml.Decoder
	in      *bufio.Reader
	// raw is the text of the token in hand, and perhaps a byte more.
	raw        []byte
	equalSigns int
	converted  bool
	entities

	open []openElement
	// declarations are the xmlns attributes of the open elements.
	declarations []xml.Attr
	hasRoot      bool
}

type openElement struct {
	name xml.Name
	// inherited is how many declarations its ancestors have.
	inherited int
}

func newTokenizer(r io.Reader, allowDTD bool) (*tokenizer, error) {
	t := &tokenizer{in: bufio.NewReader(r), entities: entities{allowed: allowDTD}}
	e, err := encodingOf(t.in)
	if t.converted = e != nil; t.converted {
		t.in = bufio.NewReader(e.NewDecoder().Reader(t.in))
	}
	t.decoder = xml.NewDecoder(t)
	t.decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	return t, err
}

var declaredEncoding = regexp.MustCompile(`^<\?xml[^>]*?\sencoding\s*=\s*["'](?:(?i:utf-?(?:8|16))["']|([^"']+))`)

// encodingOf returns nil for UTF-8. A declaration that can be read as it stands is not in UTF-16, whatever it says.
func encodingOf(r *bufio.Reader) (encoding.Encoding, error) {
	start, _ := r.Peek(200)
	switch text := string(start); {
	case strings.HasPrefix(text, "\ufeff"):
		_, err := r.Discard(len("\ufeff"))
		return nil, err
	case strings.HasPrefix(text, "\xff\xfe"), strings.HasPrefix(text, "<\x00"):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), nil
	case strings.HasPrefix(text, "\xfe\xff"), strings.HasPrefix(text, "\x00<"):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM), nil
	}
	found := declaredEncoding.FindSubmatch(start)
	if found == nil || found[1] == nil {
		return nil, nil
	}
	if e, _ := ianaindex.IANA.Encoding(string(found[1])); e != nil {
		return e, nil
	}
	return nil, fmt.Errorf("the XML declares the unknown encoding %q", found[1])
}

// ReadByte feeds the decoder, which has no limits of its own.
func (t *tokenizer) ReadByte() (byte, error) {
	c, err := t.in.ReadByte()
	switch {
	case err != nil:
		return 0, err
	case len(t.raw) > maxToken:
		return 0, fmt.Errorf("a tag or a text is longer than %d MB", maxToken>>20)
	case c == '&':
		err = t.spend(1)
	case c == '=' && len(t.raw) > 1 && t.raw[0] == '<' && t.raw[1] != '!':
		// The decoder would hold all the attributes before they could be counted. A value may have this sign too.
		if t.equalSigns++; t.equalSigns > 64*maxAttributes {
			err = errTooManyAttributes
		}
	}
	t.raw = append(t.raw, c)
	return c, err
}

// Read completes io.Reader. The decoder uses only ReadByte.
func (t *tokenizer) Read([]byte) (int, error) { return 0, errors.ErrUnsupported }

// each calls visit with every token from the root's start to its end, and the comments around it.
// An element is open while its start and its end are visited.
func (t *tokenizer) each(visit func(xml.Token) error) error {
	for {
		token, err := t.next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			line, _ := t.decoder.InputPos()
			if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
				err = fmt.Errorf("%.200s", strings.Replace(syntax.Msg, "unexpected EOF", "it is cut short", 1))
			}
			return fmt.Errorf("the XML is not valid at line %d: %w", line, err)
		}
		if token != nil {
			err = visit(token)
		}
		if _, isEnd := token.(xml.EndElement); isEnd {
			t.declarations = t.inherited()
			t.open = t.open[:len(t.open)-1]
		}
		if err != nil {
			return err
		}
	}
}

// next returns nil for a token that is no part of the data.
func (t *tokenizer) next() (xml.Token, error) {
	start := t.decoder.InputOffset()
	t.equalSigns = 0
	token, err := t.decoder.RawToken()
	switch {
	case errors.Is(err, io.EOF) && len(t.open) > 0:
		return nil, errors.New("it is cut short")
	case errors.Is(err, io.EOF) && !t.hasRoot:
		return nil, errors.New("it has no root element")
	case err != nil:
		return nil, err
	case t.converted && bytes.Contains(t.raw, []byte("\ufffd")):
		return nil, errors.New("the text does not decode in the encoding that it declares")
	}
	raw := t.raw[:t.decoder.InputOffset()-start]
	defer func() { t.raw = append(t.raw[:0], t.raw[len(raw):]...) }()
	switch token := token.(type) {
	case xml.StartElement:
		return t.start(token, raw)
	case xml.EndElement:
		if len(t.open) == 0 || t.open[len(t.open)-1].name != token.Name {
			return nil, fmt.Errorf("</%.60s> closes no open element", qualified(token.Name))
		}
	case xml.CharData:
		if len(t.open) > 0 {
			break
		}
		if len(bytes.Trim(raw, spaces)) > 0 {
			return nil, errors.New("there is text outside the root element")
		}
		return nil, nil
	case xml.Directive:
		if t.hasRoot || t.decoder.Entity != nil || !bytes.HasPrefix(token, []byte("DOCTYPE")) {
			return nil, errors.New("a declaration with <! stands in the wrong place")
		}
		t.decoder.Entity, err = t.declare(string(token))
		return nil, err
	case xml.ProcInst:
		return nil, nil
	}
	return token, nil
}

func (t *tokenizer) start(e xml.StartElement, raw []byte) (xml.Token, error) {
	switch {
	case t.hasRoot && len(t.open) == 0:
		return nil, errors.New("it has a second root element")
	case len(t.open) >= maxDepth:
		return nil, fmt.Errorf("elements are nested more than %d deep", maxDepth)
	case len(e.Attr) > maxAttributes:
		return nil, errTooManyAttributes
	}
	if slices.ContainsFunc(e.Attr, func(a xml.Attr) bool { return strings.ContainsAny(a.Value, spaces[1:]) }) {
		// XML reads a line end or a tab in an attribute as a space, unless it is written as &#10;. encoding/xml does not.
		again := xml.NewDecoder(strings.NewReader(strings.NewReplacer("\r\n", " ", "\r", " ", "\n", " ", "\t", " ").Replace(string(raw))))
		again.Entity = t.decoder.Entity
		token, err := again.RawToken()
		if err != nil {
			return nil, err
		}
		e = token.(xml.StartElement)
	}
	t.hasRoot, t.open = true, append(t.open, openElement{e.Name, len(t.declarations)})
	seen := make(map[xml.Name]bool)
	for _, a := range e.Attr {
		if seen[a.Name] {
			return nil, fmt.Errorf("the attribute %.60s comes twice", qualified(a.Name))
		}
		if seen[a.Name] = true; isDeclaration(a) {
			t.declarations = append(t.declarations, a)
		}
	}
	if len(t.declarations) > maxNamespaces {
		return nil, fmt.Errorf("more than %d namespaces are declared at once", maxNamespaces)
	}
	return e, nil
}

// inherited returns the declarations of the ancestors of the innermost open element.
func (t *tokenizer) inherited() []xml.Attr { return t.declarations[:t.open[len(t.open)-1].inherited] }

func isDeclaration(a xml.Attr) bool {
	return a.Name.Space == "xmlns" || a.Name == xml.Name{Local: "xmlns"}
}

func qualified(name xml.Name) string {
	if name.Space == "" {
		return name.Local
	}
	return name.Space + ":" + name.Local
}
