package xmldoc

import (
	"encoding/xml"
	"strings"

	"github.com/antchfx/xpath"
)

// A navigator shows a Document to xpath.
type navigator struct {
	root, node *node
	// attribute counts from 1, and is 0 on the node itself.
	attribute int
	// spend panics to stop an evaluation, since xpath has no other way.
	spend func(steps int)
}

func (n *navigator) NodeType() xpath.NodeType {
	if n.attribute > 0 {
		return xpath.AttributeNode
	}
	return n.node.kind
}

func (n *navigator) name() xml.Name {
	if n.attribute > 0 {
		return n.node.element.Attr[n.attribute-1].Name
	}
	return n.node.element.Name
}

func (n *navigator) LocalName() string { return n.name().Local }

func (n *navigator) Prefix() string { return n.name().Space }

func (n *navigator) Identity() uint64 { return n.node.id + uint64(n.attribute) }

func (n *navigator) NamespaceURL() string {
	declaration := xml.Name{Space: "xmlns", Local: n.Prefix()}
	switch {
	case n.Prefix() == "xml":
		return "http://www.w3.org/XML/1998/namespace"
	case n.Prefix() == "" && n.NodeType() != xpath.ElementNode:
		return ""
	case n.Prefix() == "":
		declaration = xml.Name{Local: "xmlns"}
	}
	for above := n.node; above != nil; above = above.parent {
		n.spend(1 + len(above.element.Attr))
		for _, a := range above.element.Attr {
			if a.Name == declaration {
				return a.Value
			}
		}
	}
	return ""
}

func (n *navigator) Value() (text string) {
	switch n.NodeType() {
	case xpath.AttributeNode:
		text = n.node.element.Attr[n.attribute-1].Value
	case xpath.TextNode, xpath.CommentNode:
		text = n.node.text
	default:
		var all strings.Builder
		n.spend(n.node.appendText(&all))
		text = all.String()
	}
	n.spend(len(text) / 4)
	return text
}

func (n *navigator) Copy() xpath.NodeNavigator {
	c := *n
	return &c
}

func (n *navigator) MoveTo(other xpath.NodeNavigator) bool {
	o, ok := other.(*navigator)
	if ok {
		*n = *o
	}
	return ok
}

func (n *navigator) MoveToRoot() { n.node, n.attribute = n.root, 0 }

func (n *navigator) MoveToNextAttribute() bool {
	for i := n.attribute; i < len(n.node.element.Attr); i++ {
		if n.spend(1); !isDeclaration(n.node.element.Attr[i]) {
			n.attribute = i + 1
			return true
		}
	}
	return false
}

// move fails on an attribute, which has neither children nor siblings.
func (n *navigator) move(to *node) bool {
	if n.spend(1); to == nil || n.attribute > 0 {
		return false
	}
	n.node = to
	return true
}

func (n *navigator) MoveToParent() bool {
	if n.attribute > 0 {
		n.attribute = 0
		return true
	}
	return n.move(n.node.parent)
}

func (n *navigator) MoveToChild() bool { return n.move(n.node.first) }

func (n *navigator) MoveToFirst() bool { return n.node.previous != nil && n.move(n.node.parent.first) }

func (n *navigator) MoveToNext() bool { return n.move(n.node.next) }

func (n *navigator) MoveToPrevious() bool { return n.move(n.node.previous) }
