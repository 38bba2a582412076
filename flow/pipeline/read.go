package pipeline

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/processors"
)

const (
	maxNodes      = 1000
	byteOrderMark = "\uFEFF"
)

// Matches reports whether text is a JSON object with the key nodes, or a single node with its type
// and parameters. It need not be well formed beyond those keys.
func Matches(text []byte) bool {
	decoder := jsontext.NewDecoder(bytes.NewReader(bytes.TrimPrefix(text, []byte(byteOrderMark))))
	if start, err := decoder.ReadToken(); err != nil || start.Kind() != '{' {
		return false
	}
	for has := map[string]bool{}; decoder.PeekKind() == '"'; {
		key, err := decoder.ReadToken()
		if err != nil {
			break
		}
		if has[key.String()] = true; has["nodes"] || has["type"] && has["parameters"] {
			return true
		}
		if decoder.SkipValue() != nil {
			break
		}
	}
	return false
}

// read returns a pipeline whose nodes are objects that each have a type.
func read(file string, text []byte) (root processors.Value, err error) {
	fault := func(line int, format string, args ...any) error {
		return flow.Problems{{File: file, Problem: processors.Problem{Line: line, Message: fmt.Sprintf(format, args...)}}}
	}
	text = bytes.TrimPrefix(text, []byte(byteOrderMark))
	if err := root.UnmarshalJSON(text); err != nil {
		line := 0
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			line, err = 1+bytes.Count(text[:min(int(syntax.ByteOffset), len(text))], []byte("\n")), syntax.Err
		}
		if errors.Is(err, io.ErrUnexpectedEOF) {
			err = errors.New("it is cut short")
		}
		return root, fault(line, "this is not valid JSON: %v", err)
	}
	if root.Get("nodes").Shape == processors.Unset && root.Get("type").Text != "" {
		list := processors.Value{Shape: processors.List, Items: []processors.Value{root}}
		root = processors.Value{Shape: processors.Object, Fields: []processors.Setting{{Key: "nodes", Value: list}}}
	}
	nodes := root.Get("nodes")
	if nodes.Shape != processors.List {
		return root, fault(0, `nodes must be a list, such as [{"type": "limit", "parameters": {"n": 10}}]`)
	} else if len(nodes.Items) > maxNodes {
		return root, fault(0, "a pipeline can have at most %d nodes", maxNodes)
	}
	for i, n := range nodes.Items {
		if shape := n.Get("parameters").Shape; n.Get("type").Text == "" || shape != processors.Object && shape != processors.Unset {
			return root, fault(0, "node %d must be an object with a type, and with its parameters in an object", i+1)
		}
	}
	return root, nil
}
