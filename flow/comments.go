package flow

import (
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Values without quotes that YAML takes for the start of a comment.
var (
	cutParameter = regexp.MustCompile(`^\s+#+\{`)
	cutHash      = regexp.MustCompile(`^\s+#+(\s*$|\s+#)`)
)

// checkComment reports a comment that was meant as a value, or as its end. key is nil in a list.
func (c *converter) checkComment(key, value *yaml.Node) {
	if value.Kind != yaml.ScalarNode || value.Style != 0 {
		return
	}
	line, rest, prefix := value.Line, c.after(value), ""
	if key != nil {
		if prefix = key.Value + ": "; value.Value == "" {
			_, rest, _ = strings.Cut(c.after(key), ":")
			line = key.Line
		}
	}
	switch {
	case cutParameter.MatchString(rest):
		c.addf("", line, `%sput the value in quotes, as in "#{name}"; without them, # starts a comment`, prefix)
	case value.Value == "" && cutHash.MatchString(rest):
		c.addf("", line, `%s# starts a comment; if it is the value, put it in quotes, as in "#"`, prefix)
	default:
		return
	}
	c.lostValue = true
}

// after returns what follows a scalar on its line.
func (c *converter) after(node *yaml.Node) string {
	const longestLine = 1000
	if node.Line > len(c.lines) || len(c.lines[node.Line-1]) > longestLine {
		return ""
	}
	line := []rune(string(c.lines[node.Line-1]))
	_, rest, _ := strings.Cut(string(line[min(node.Column-1, len(line)):]), node.Value)
	return rest
}
