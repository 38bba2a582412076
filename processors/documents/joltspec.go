package documents

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/documents/internal/jolt"
	"github.com/weirflow/weir/processors/internal/loosejson"
)

// joltSpecs gives each FlowFile its compiled specification.
type joltSpecs struct {
	operation string
	template  expr.Template
	size      int

	mu       sync.Mutex
	compiled map[string]*jolt.Transform
}

func newJoltSpecs(c joltConfig) (*joltSpecs, error) {
	s := &joltSpecs{operation: strings.TrimPrefix(c.Transform, "jolt-transform-"), template: c.Spec, size: c.CacheSize, compiled: map[string]*jolt.Transform{}}
	switch s.operation {
	case "sort":
		s.template = expr.Template{}
	case "card":
		s.operation = "cardinality"
	}
	if s.template.Constant() && !isPath(s.template.Text()) {
		if _, err := s.get(nil); err != nil {
			return nil, processors.Invalid("joltSpecification", "%v", err)
		}
	}
	return s, nil
}

func isPath(spec string) bool {
	spec = strings.TrimSpace(spec)
	return spec != "" && !strings.ContainsAny(spec, "{[\n")
}

func (s *joltSpecs) get(f *flowfile.FlowFile) (*jolt.Transform, error) {
	spec, err := s.fill(f)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if t := s.compiled[spec]; t != nil {
		return t, nil
	}
	text := spec
	if isPath(spec) {
		if text, err = s.load(strings.TrimSpace(spec)); err != nil {
			return nil, fmt.Errorf("the Jolt specification is neither JSON nor a file that can be read: %w", err)
		}
	}
	t, err := jolt.Compile(s.operation, text)
	if err != nil {
		return nil, err
	}
	for other := range s.compiled {
		if len(s.compiled) >= s.size {
			delete(s.compiled, other)
		}
	}
	s.compiled[spec] = t
	return t, nil
}

// fill evaluates the template. A result within a string is escaped, so that no value can end the string and add rules.
func (s *joltSpecs) fill(f *flowfile.FlowFile) (string, error) {
	if s.template.Constant() {
		return s.template.Text(), nil
	}
	const mark = "\x00"
	var results []string
	outline, err := s.template.EvalWith(expr.Scope{FlowFile: f, Quote: func(result string) string {
		results = append(results, result)
		return mark + strconv.Itoa(len(results)-1) + mark
	}})
	if err == nil && strings.Count(outline, mark) != 2*len(results) {
		err = errors.New("the Jolt specification has a NUL character")
	}
	if err == nil && !isPath(outline) {
		outline, err = loosejson.Uncomment(outline)
	}
	if err != nil {
		return "", err
	}
	var spec strings.Builder
	inString := false
	for i, piece := range strings.Split(outline, mark) {
		if i%2 == 0 {
			inString = inString != (strings.Count(strings.NewReplacer(`\\`, "", `\"`, "").Replace(piece), `"`)%2 == 1)
		} else if n, _ := strconv.Atoi(piece); !inString {
			piece = results[n]
		} else if piece, err = s.escape(results[n]); err != nil {
			return "", fmt.Errorf("a value in the Jolt specification: %w", err)
		}
		spec.WriteString(piece)
	}
	return spec.String(), nil
}

// escape leaves a text alone if the specification seems to have escaped it already.
func (s *joltSpecs) escape(text string) (string, error) {
	if strings.Contains(s.template.String(), "escapeJson") && jsontext.Value(`"`+text+`"`).IsValid() {
		return text, nil
	}
	quoted, err := jsontext.AppendQuote(nil, text)
	return string(quoted[1 : len(quoted)-1]), err
}

// load reads a file. If attributes chose it, it must lie in the folder that the template starts with.
func (s *joltSpecs) load(path string) (string, error) {
	open := os.OpenFile
	if fixed, err := s.template.Eval(nil); err != nil || strings.TrimSpace(fixed) != path {
		start, _, _ := strings.Cut(strings.TrimSpace(s.template.String()), "${")
		folder, _ := filepath.Split(start)
		if folder == "" {
			return "", errors.New("an attribute can choose a file only in a fixed folder, as in specs/${kind}.json")
		}
		root, err := os.OpenRoot(folder)
		if err != nil {
			return "", err
		}
		defer func() { _ = root.Close() }()
		open, path = root.OpenFile, strings.TrimPrefix(path, folder)
	}
	// Opening a pipe would otherwise wait for a writer.
	file, err := open(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return "", errors.Join(err, fmt.Errorf("%s is no ordinary file", path))
	}
	text, err := io.ReadAll(io.LimitReader(file, jolt.MaxSpecSize+1))
	return string(text), err
}
