package xmldoc

import (
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/antchfx/xpath"
)

const maxNodes = 5_000_000

// A Document is XML in memory.
type Document struct{ root *node }

type node struct {
	kind xpath.NodeType
	// id grows in document order. The ids after an element's are those of its attributes.
	id uint64
	// element has the name and the attributes, with the declarations among them.
	element                             xml.StartElement
	text                                string
	parent, first, last, previous, next *node
}

// Parse reads a document. With allowDTD it may have a DOCTYPE that refers to nothing outside it.
func Parse(r io.Reader, allowDTD bool) (*Document, error) {
	t, err := newTokenizer(r, allowDTD)
	if err != nil {
		return nil, err
	}
	root := &node{kind: xpath.RootNode}
	parent, count := root, uint64(1)
	add := func(n *node) {
		n.id, n.parent, n.previous = count, parent, parent.last
		if count += 1 + uint64(len(n.element.Attr)); parent.last == nil {
			parent.first = n
		} else {
			parent.last.next = n
		}
		parent.last = n
	}
	// CDATA and the text beside it are one node.
	var text []byte
	return &Document{root}, t.each(func(token xml.Token) error {
		if data, isText := token.(xml.CharData); isText {
			text = append(text, data...)
		} else if len(text) > 0 {
			add(&node{kind: xpath.TextNode, text: string(text)})
			text = text[:0]
		}
		switch token := token.(type) {
		case xml.StartElement:
			add(&node{kind: xpath.ElementNode, element: token})
			parent = parent.last
		case xml.EndElement:
			parent = parent.parent
		case xml.Comment:
			add(&node{kind: xpath.CommentNode, text: string(token)})
		}
		if count > maxNodes {
			return fmt.Errorf("the XML has more than %d nodes; split it first", maxNodes)
		}
		return nil
	})
}

// appendText gathers the text below n, and counts the nodes there.
func (n *node) appendText(to *strings.Builder) (visited int) {
	if n.kind == xpath.TextNode {
		to.WriteString(n.text)
	}
	for child := n.first; child != nil; child = child.next {
		visited += child.appendText(to)
	}
	return visited + 1
}

// inherited returns the declarations of n's ancestors, the outermost first.
func (n *node) inherited() (declarations []xml.Attr) {
	for above := n.parent; above != nil; above = above.parent {
		for _, a := range above.element.Attr {
			if isDeclaration(a) {
				declarations = append(declarations, a)
			}
		}
	}
	slices.Reverse(declarations)
	return declarations
}

func (n *node) write(w *writer, inherited []xml.Attr) {
	switch n.kind {
	case xpath.TextNode:
		w.escape(n.text, false)
	case xpath.CommentNode:
		w.WriteString("<!--" + n.text + "-->")
	case xpath.ElementNode:
		w.start(n.element, inherited)
		defer w.end(n.element.Name)
	}
	for child := n.first; child != nil; child = child.next {
		child.write(w, nil)
	}
}
