package function

import (
	"fmt"
	"strings"
	"time"

	"github.com/weirflow/weir/flowfile/datefmt"
	"github.com/weirflow/weir/flowfile/digest"
	"github.com/weirflow/weir/flowfile/javaregex"
	"github.com/weirflow/weir/flowfile/jsonpath"
)

// A notation is the compiled form of an argument. Its Kind says which field is set.
type notation struct {
	regexp   *javaregex.Pattern
	pattern  *datefmt.Pattern
	zone     *time.Location
	duration period
	path     *jsonpath.Path
	mappings []mapping
	digest   digest.Algorithm
	method   method
}

// IsNotation reports whether converting to the kind means compiling.
func (k Kind) IsNotation() bool { return k >= Regexp }

// Regexp returns the pattern of a value of that kind.
func (v Value) Regexp() *javaregex.Pattern { return v.notation.regexp }

// location returns a zone, or for null the machine's.
func (v Value) location() *time.Location {
	if v.IsNull() {
		return time.Local
	}
	return v.notation.zone
}

func compileNotation(text string, kind Kind) (_ Value, err error) {
	n := &notation{}
	switch kind {
	case Regexp:
		n.regexp, err = javaregex.Compile(text)
	case datePattern:
		n.pattern, err = datefmt.CompileLenient(text)
	case zone:
		n.zone, err = datefmt.Zone(text)
	case duration:
		n.duration, err = parsePeriod(text)
	case jsonPath:
		n.path, err = jsonpath.Compile(text)
	case mappings:
		n.mappings, err = parseMappings(text)
	case algorithm:
		n.digest, err = digest.Named(text)
	case mathMethod:
		n.method, err = findMethod(text)
	}
	return Value{kind: kind, text: text, notation: n}, err
}

type mapping struct {
	from *javaregex.Pattern
	to   string
}

func parseMappings(text string) (list []mapping, err error) {
	const most = 10_000
	for item := range strings.SplitSeq(text, ",") {
		from, to, found := strings.Cut(trim(item), ":")
		switch {
		case !found && from != "":
			return nil, fmt.Errorf("%s lacks a colon; write such as 'a.*:first,b.*:second'", Excerpt(item))
		case len(list) == most:
			return nil, fmt.Errorf("there can be at most %d", most)
		case isBlank(from) || isBlank(to):
			continue
		}
		pattern, err := javaregex.Compile(from)
		if err != nil {
			return nil, err
		}
		list = append(list, mapping{pattern, to})
	}
	return list, nil
}
