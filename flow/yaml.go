package flow

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/weirflow/weir/processors"
)

// Limits on a flow file. Aliases could otherwise make a small one expand without bound.
const (
	// MaxSize is the most bytes that a flow file may have.
	MaxSize   = 16 << 20
	maxValues = 2_000_000
	maxDepth  = 100
)

var yamlError = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)

// syntaxHints turn the YAML library's messages into what to do.
var syntaxHints = [][2]string{
	{"cannot start any token", "indent with spaces, not tabs, and put a value in quotes if it starts with @, % or `"},
	{"tab character", "indent with spaces, not tabs"},
	{"mapping values are not allowed", `check the indentation, and put a value in quotes if it contains ": "`},
	{"expected ',' or", `close every { and [, and put a value in quotes if it contains #{…}, ${…} or a comma`},
	{"unknown escape", `write a backslash twice between double quotes, or use single quotes`},
	{"alphabetic or numeric character", `put a value in quotes if it starts with * or &`},
	{"unexpected end of stream", "close every quote"},
	{"UTF-8", "save the file as UTF-8"},
	{"", "check the indentation and the quotes on this line and the ones after it"},
}

// readYAML turns a document into plain values. ok is false if nothing could be read.
func (r *report) readYAML(text []byte) (v processors.Value, ok bool) {
	if len(text) > MaxSize {
		r.addf("", 0, "the file is larger than %s", processors.Size(MaxSize))
		return v, false
	}
	var document, second yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	err := decoder.Decode(&document)
	if errors.Is(err, io.EOF) {
		r.addf("", 1, "the file is empty; a flow starts with version: %d", version)
		return v, false
	}
	if err == nil {
		if err = decoder.Decode(&second); err == nil {
			r.addf("", second.Line, "a second YAML document starts here; a file holds one flow")
		}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		r.addSyntaxError(err)
		return v, false
	}
	c := converter{report: r, lines: bytes.Split(text, []byte("\n"))}
	v = c.value(document.Content[0], 0)
	if c.count > maxValues {
		r.problems = nil
		r.addf("", 0, "the file nests too deep, or its aliases expand to too many values")
	}
	return v, c.count <= maxValues
}

func (r *report) addSyntaxError(err error) {
	line, message := 1, err.Error()
	if parts := yamlError.FindStringSubmatch(message); parts != nil {
		line, _ = strconv.Atoi(parts[1])
		message = parts[2]
	}
	for _, hint := range syntaxHints {
		if strings.Contains(message, hint[0]) {
			r.addf("", max(line, 1), "this is not valid YAML (%s); %s", message, hint[1])
			return
		}
	}
}

type converter struct {
	*report
	lines [][]byte
	count int
}

// cutParameter is a parameter without quotes, which YAML takes for the start of a comment.
var cutParameter = regexp.MustCompile(`^[^"']*\s#\{`)

func (c *converter) value(node *yaml.Node, depth int) processors.Value {
	v := processors.Value{Line: node.Line}
	if c.count++; depth > maxDepth {
		c.count += maxValues
	}
	if c.count > maxValues {
		return v
	}
	switch node.Kind {
	case yaml.AliasNode:
		return c.value(node.Alias, depth+1)
	case yaml.SequenceNode:
		v.Shape = processors.List
		for _, item := range node.Content {
			v.Items = append(v.Items, c.value(item, depth+1))
		}
	case yaml.MappingNode:
		v.Shape, v.Fields = processors.Object, c.fields(node, depth)
	default:
		if strings.HasPrefix(node.Tag, "!") && !strings.HasPrefix(node.Tag, "!!") {
			c.addf("", node.Line, "put a value in quotes if it starts with !")
		}
		if node.Tag != "!!null" {
			v.Shape, v.Text = processors.Scalar, node.Value
		}
	}
	return v
}

func (c *converter) fields(node *yaml.Node, depth int) (fields []processors.Setting) {
	seen := make(map[string]int, len(node.Content)/2)
	for i := 0; i+1 < len(node.Content); i += 2 {
		key, valueNode := node.Content[i], node.Content[i+1]
		value := c.value(valueNode, depth+1)
		value.Line = key.Line
		if valueNode.Kind == yaml.ScalarNode && valueNode.Style == 0 && c.hasCutParameter(key) {
			c.addf("", key.Line, `%s: put the value in quotes, as in "#{name}"; without them, # starts a comment`, key.Value)
			value.Shape, value.Text = processors.Scalar, "#"
		}
		switch line, twice := seen[key.Value]; {
		case key.Kind != yaml.ScalarNode:
			c.addf("", key.Line, "a key must be plain text")
		case twice:
			c.addf("", key.Line, "%q is already defined on line %d; rename or remove one", key.Value, line)
		default:
			seen[key.Value], fields = key.Line, append(fields, processors.Setting{Key: key.Value, Value: value})
		}
	}
	return fields
}

func (c *converter) hasCutParameter(key *yaml.Node) bool {
	const longestLine = 1000
	if key.Line > len(c.lines) {
		return false
	}
	line := c.lines[key.Line-1]
	if len(line) > longestLine || key.Column > len(line) {
		return false
	}
	beforeComment, _, _ := bytes.Cut(line[key.Column-1:], []byte(" # "))
	return cutParameter.Match(beforeComment)
}
