package replacement

import (
	"bufio"
	"strings"

	"github.com/weirflow/weir/flowfile"
)

// Variables writes text with the attributes in place of ${name} and ${name:-default}. One that
// is not set stays as it is, and "$${" stands for "${". It leaves w's errors to its owner.
func Variables(w *bufio.Writer, text string, attributes flowfile.Attributes) {
	for canClose := true; ; {
		before, rest, found := strings.Cut(text, "${")
		if _, _ = w.WriteString(before); !found {
			return
		}
		if strings.HasSuffix(before, "$") {
			_ = w.WriteByte('{')
			text = rest
			continue
		}
		var inner string
		if canClose {
			inner, text, canClose = strings.Cut(rest, "}")
		}
		if !canClose {
			_, _ = w.WriteString("${")
			text = rest
			continue
		}
		name, value, hasDefault := strings.Cut(inner, ":-")
		if own, isSet := attributes.Lookup(name); isSet {
			value = own
		} else if !hasDefault {
			value = "${" + inner + "}"
		}
		_, _ = w.WriteString(value)
	}
}
