package jolt

import (
	"fmt"
	"strconv"

	"github.com/weirflow/weir/flowfile/jsonpath"
)

// Limits of one run, beside those of any document.
const (
	// maxGap bounds the nulls that fill arrays, which an index from the input could ask for by the billion.
	maxGap   = 1_000_000
	maxSteps = 20 * jsonpath.MaxValues
)

// A run is one application of a transform. Its first error stops the walk.
type run struct {
	// trail leads from the root to the value in hand.
	trail   []level
	err     error
	markers *markerCache
	// values and bytes count what has been made, and steps the keys that have been tried.
	values, bytes, steps int
}

// A level is a key that a rule has matched.
type level struct {
	value value
	// parts has the key, and then what each * in the rule matched.
	parts []string
	// matches counts the keys below it that have matched, for [#n].
	matches int
}

// walk gives visit a trail on which the root stands twice, which is how far Jolt lets a reference go up.
func (r *run) walk(doc value, visit func()) error {
	root := level{value: doc, parts: []string{"root"}}
	r.trail = append(r.trail[:0], root, root)
	visit()
	return r.err
}

func (r *run) push(v value, parts []string) { r.trail = append(r.trail, level{value: v, parts: parts}) }

func (r *run) pop() { r.trail = r.trail[:len(r.trail)-1] }

// up returns the level that lies n above the last.
func (r *run) up(n int) *level {
	if n >= len(r.trail) {
		r.fail(fmt.Errorf("a reference goes up %d levels, which is above the root", n))
		return &level{parts: []string{""}}
	}
	return &r.trail[len(r.trail)-1-n]
}

func (r *run) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

// goesOn counts a step.
func (r *run) goesOn() bool {
	if r.steps++; r.steps > maxSteps {
		r.fail(fmt.Errorf("it takes more than %d steps; split the document first", maxSteps))
	}
	return r.err == nil
}

// afford counts what is about to be made.
func (r *run) afford(values, bytes int) bool {
	const factor = 4 // A chain may copy the largest document a few times.
	if r.values, r.bytes = r.values+values, r.bytes+bytes; r.values > factor*jsonpath.MaxValues || r.bytes > factor*jsonpath.MaxSize {
		r.fail(fmt.Errorf("it makes more than %d values or %d MB", factor*jsonpath.MaxValues, factor*jsonpath.MaxSize>>20))
	}
	return r.err == nil
}

// weigh counts v as made, to be put at a depth.
func (r *run) weigh(v value, depth int) bool {
	if depth > jsonpath.MaxDepth {
		r.fail(fmt.Errorf("the result is nested more than %d deep", jsonpath.MaxDepth))
	}
	if v.IsScalar() {
		return r.afford(1, len(v.Text()))
	}
	for key, item := range v.All() {
		if !r.afford(0, len(key)) || !r.weigh(item, depth+1) {
			break
		}
	}
	return r.afford(1, 0)
}

// copyOf returns null once the run has failed.
func (r *run) copyOf(v value, depth int) value {
	if !r.weigh(v, depth) {
		return null()
	}
	return v.Clone()
}

// pad fills an array with nulls until it has an index.
func (r *run) pad(array value, index int) bool {
	gap := index - len(array.Items())
	if gap > maxGap {
		r.fail(fmt.Errorf("the index %d would leave more than %d elements empty", index, maxGap))
	}
	if !r.afford(max(0, gap+1), 0) {
		return false
	}
	for range gap + 1 {
		array.Append(null())
	}
	return true
}

// child returns the member or element of that key.
func child(v value, key string) value {
	if is(v, jsonpath.Array) {
		if i, ok := indexOf(key); ok && i < len(v.Items()) {
			return v.Items()[i]
		}
	}
	if v == nil {
		return nil
	}
	return v.Get(key)
}

func indexOf(text string) (int, bool) {
	i, err := strconv.Atoi(text)
	return i, err == nil && i >= 0
}

func newContainer(isArray bool) value {
	if isArray {
		return jsonpath.ArrayOf()
	}
	return jsonpath.NewObject()
}
