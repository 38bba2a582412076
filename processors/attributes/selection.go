package attributes

import (
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/processors"
)

const toContent = "flowfile-content"

// coreNames are NiFi's core attributes, in its order.
func coreNames() []string {
	return []string{flowfile.Path, "absolute.path", flowfile.Filename, flowfile.UUID, "priority", flowfile.MIMEType, "discard.reason", "alternate.identifier"}
}

// selectNames returns the listed names and then those of f that match, or all of f's if there is neither list nor pattern.
func selectNames(f *flowfile.FlowFile, listed []string, pattern *namePattern) ([]string, error) {
	matching, err := pattern.matching(f)
	if listed == nil && pattern == nil {
		for name := range f.Attributes.All() {
			matching = append(matching, name)
		}
	}
	return distinct(slices.Concat(listed, matching)), err
}

// distinct keeps the first of each name.
func distinct(names []string) []string {
	seen := make(map[string]bool, len(names))
	return slices.DeleteFunc(names, func(name string) bool {
		repeated := seen[name]
		seen[name] = true
		return repeated
	})
}

func checkText(name, value string) error {
	if !utf8.ValidString(name) || !utf8.ValidString(value) {
		return fmt.Errorf("the attribute %q is not valid UTF-8; leave it out or encode it", name)
	}
	return nil
}

func replaceContent(s processors.Session, f *flowfile.FlowFile, mimeType, text string) error {
	w := s.Write(f)
	if _, err := io.WriteString(w, text); err != nil {
		return err
	}
	f.Set(flowfile.MIMEType, mimeType)
	return w.Close()
}
