package export

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
)

const (
	// maxNesting leaves room for maxGroupDepth groups, each of which takes two levels.
	maxNesting = 250
	maxNodes   = 2_000_000
)

// A node is an XML element or a JSON value. An array's items are children with
// the array's name, as XML has them, and an XML attribute is a child too. A nil node is empty.
type node struct {
	name, value string
	isNull      bool
	children    []*node
}

// all returns the children that have any of the names, null ones aside.
func (n *node) all(names ...string) (list []*node) {
	for _, child := range n.fields() {
		if !child.isNull && slices.Contains(names, child.name) {
			list = append(list, child)
		}
	}
	return list
}

func (n *node) fields() []*node {
	if n == nil {
		return nil
	}
	return n.children
}

// child returns the child with the earliest of the names.
func (n *node) child(names ...string) *node {
	for _, name := range names {
		for _, child := range n.fields() {
			if child.name == name && !child.isNull {
				return child
			}
		}
	}
	return nil
}

func (n *node) text(names ...string) string {
	if child := n.child(names...); child != nil {
		return child.value
	}
	return ""
}

// word is text for a value in which white space means nothing.
func (n *node) word(names ...string) string { return strings.TrimSpace(n.text(names...)) }

func (n *node) words(names ...string) (list []string) {
	for _, child := range n.all(names...) {
		if child.value != "" {
			list = append(list, child.value)
		}
	}
	return list
}

// A budget counts the nodes of a tree.
type budget int

func (b *budget) add(parent *node, name string, depth int) (*node, error) {
	if *b++; *b > maxNodes {
		return nil, fmt.Errorf("the flow has more than %d values; import its groups one at a time", maxNodes)
	}
	if depth > maxNesting {
		return nil, fmt.Errorf("the file nests more than %d levels deep", maxNesting)
	}
	n := &node{name: name}
	parent.children = append(parent.children, n)
	return n, nil
}

var errCutShort = errors.New("the file is cut short; download or export it again")

// parseXML returns the root element.
func parseXML(text []byte) (*node, error) {
	decoder := xml.NewDecoder(bytes.NewReader(text))
	decoder.CharsetReader = func(name string, r io.Reader) (io.Reader, error) {
		// UTF-16 has been decoded already, by its byte order mark.
		if strings.HasPrefix(strings.ToUpper(name), "UTF") {
			return r, nil
		}
		charset, err := htmlindex.Get(name)
		if err != nil {
			return nil, err
		}
		return charset.NewDecoder().Reader(r), nil
	}
	var nodes budget
	open, texts := []*node{{}}, [][]byte{nil}
	for {
		token, err := decoder.Token()
		if err != nil {
			return nil, xmlFault(err)
		}
		last := len(open) - 1
		switch t := token.(type) {
		case xml.Directive:
			if bytes.Contains(t, []byte("<!ENTITY")) {
				return nil, errors.New("the file declares XML entities, which no flow of NiFi's does and Weir does not expand")
			}
		case xml.StartElement:
			n, err := nodes.element(open[last], t, last)
			if err != nil {
				return nil, err
			}
			open, texts = append(open, n), append(texts, nil)
		case xml.CharData:
			texts[last] = append(texts[last], t...)
		case xml.EndElement:
			if open[last].value = string(texts[last]); last == 1 {
				return open[last], nil
			}
			open, texts = open[:last], texts[:last]
		}
	}
}

func (b *budget) element(parent *node, start xml.StartElement, depth int) (*node, error) {
	n, err := b.add(parent, start.Name.Local, depth)
	for i := 0; i < len(start.Attr) && err == nil; i++ {
		var attribute *node
		if attribute, err = b.add(n, start.Attr[i].Name.Local, depth); err == nil {
			attribute.value = start.Attr[i].Value
		}
	}
	return n, err
}

func xmlFault(err error) error {
	syntax, isSyntax := errors.AsType[*xml.SyntaxError](err)
	switch {
	case errors.Is(err, io.EOF), isSyntax && strings.HasPrefix(syntax.Msg, "unexpected EOF"):
		return errCutShort
	case isSyntax:
		return fmt.Errorf("line %d is not valid XML: %.200s", syntax.Line, syntax.Msg)
	}
	return fmt.Errorf("the XML cannot be read: %w", err)
}

// parseJSON returns the top object. With an error it has what could be read.
func parseJSON(text []byte) (*node, error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var nodes budget
	document := &node{}
	err := nodes.value(decoder, document, "", 0)
	if _, isSyntax := errors.AsType[*json.SyntaxError](err); isSyntax {
		err = fmt.Errorf("line %d is not valid JSON: %w", 1+bytes.Count(text[:decoder.InputOffset()], []byte("\n")), err)
	} else if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errCutShort
	}
	return document.child(""), err
}

func (b *budget) value(decoder *json.Decoder, parent *node, name string, depth int) error {
	token, err := decoder.Token()
	if err != nil {
		return err
	}
	isArray := token == json.Delim('[')
	n, err := b.add(parent, name, depth)
	switch {
	case err != nil:
		return err
	case isArray:
		parent.children, n = parent.children[:len(parent.children)-1], parent
	case token == nil:
		n.isNull = true
		return nil
	case token != json.Delim('{'):
		n.value = fmt.Sprint(token)
		return nil
	}
	for decoder.More() {
		if !isArray {
			key, err := decoder.Token()
			if err != nil {
				return err
			}
			name, _ = key.(string)
		}
		if err := b.value(decoder, n, name, depth+1); err != nil {
			return err
		}
	}
	_, err = decoder.Token()
	return err
}
