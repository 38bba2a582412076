package recordpath

import (
	"fmt"

	"github.com/weirflow/weir/flowfile/record"
)

// An evaluator returns what a part of a path gives when "." is here. Only the caller of a Path may change the result.
type evaluator func(e *evaluation, here *Match) []Match

// A node is a compiled part of a path.
type node struct {
	eval evaluator
	// at is where it starts in the text.
	at int
	// isTest says that it gives booleans, and isPlace that it gives parts of the record.
	isTest, isPlace bool
	literal         *literal
	// field is the name in a node that is just "/name".
	field string
	// isRoot says that it is just "/".
	isRoot bool
}

type literal struct {
	value record.Value
	// raw keeps doubled backslashes, which a regular expression reads for itself.
	raw string
}

// An evaluation is the work of one path on one record.
type evaluation struct {
	*budget
	root Match
	own  budget
	// known holds what absolute paths gave, which is the same wherever "." is.
	known map[int][]Match
	// repeats says that parts of the path are being evaluated once for each of several values.
	repeats bool
	// given counts the matches that Within has returned.
	given int
	// exact says that a name never selects a field that has it in another case.
	exact bool
}

func newEvaluation(root record.Value) *evaluation {
	e := &evaluation{root: Match{Name: rootName, Value: root}}
	e.budget = &e.own
	return e
}

// A budget keeps the first error, and stops work that gets out of hand.
type budget struct {
	visits, text int
	err          error
}

func (b *budget) fail(err error) {
	if b.err == nil {
		b.err = err
	}
}

// visit counts n values, and reports whether to go on.
func (b *budget) visit(n int) bool {
	if b.visits += n; b.visits > maxVisits && b.err == nil {
		b.err = fmt.Errorf("it visits more than %d values in one record", maxVisits)
	}
	return b.err == nil
}

// affords reports whether n more bytes of text may be made.
func (b *budget) affords(n int) bool {
	if b.text+n > maxText && b.err == nil {
		b.err = fmt.Errorf("it makes more than %d MB of text from one record", maxText>>20)
	}
	return b.err == nil
}

// made counts text that a function has made.
func (b *budget) made(text string) {
	b.affords(len(text))
	b.text += len(text)
}

// first returns the first value that n gives, or null.
func (e *evaluation) first(n node, here *Match) record.Value {
	if n.literal != nil {
		return n.literal.value
	}
	if n.field != "" {
		if v := e.root.Value.Member(n.field); !v.IsMissing() {
			return v
		}
	}
	if matches := n.eval(e, here); len(matches) > 0 {
		return matches[0].Value
	}
	return record.Value{}
}

// remembered spares an absolute path from being followed once for each of many values.
func remembered(key int, eval evaluator, inPredicate bool) evaluator {
	return func(e *evaluation, here *Match) []Match {
		if !inPredicate && !e.repeats {
			return eval(e, here)
		}
		matches, found := e.known[key]
		if !found {
			if matches = eval(e, here); e.known == nil {
				e.known = map[int][]Match{}
			}
			e.known[key] = matches
		}
		return matches
	}
}

func isNull(v record.Value) bool { return v.Kind() == record.Null }

func isObject(v record.Value) bool { return v.Kind() == record.Record || v.Kind() == record.Map }
