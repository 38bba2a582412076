// Package jsonpath selects and changes parts of JSON documents by JSONPath, in the
// dialect of Jayway's library, which NiFi uses. It imports only javaregex from Weir.
//
// ojg parses and applies the selectors that all dialects share: names, indexes, slices and
// wildcards. Filters, scans and functions are written here, since ojg's compare numbers as
// floats, filter the members of an object instead of the object, and scan in another order.
package jsonpath

import (
	"errors"
	"fmt"
	"strings"
)

// ErrNotFound says that a document lacks what a path names. A null is not missing, and
// neither is the empty array that a wildcard or a filter gives when nothing matches.
var ErrNotFound = errors.New("the document has no such path")

// A Path is a compiled JSONPath. It is safe for concurrent use.
type Path struct {
	source string
	query  *query
}

// Compile parses a path. The leading "$." may be left out.
func Compile(source string) (*Path, error) {
	q, err := parse(strings.TrimSpace(source))
	if err != nil {
		return nil, fmt.Errorf("the JSONPath %.80q is not valid: %w", source, err)
	}
	return &Path{source, q}, nil
}

// String returns the path as it was written.
func (p *Path) String() string { return p.source }

// Select returns the value that a definite path names, or an array of all that any other
// path matches. The result shares its parts with doc.
func (p *Path) Select(doc *Value) (*Value, error) {
	e := &evaluation{root: doc}
	v, err := e.result(p.query, doc)
	if err == nil && !p.query.isPlain() && sizeWithin(v, MaxSize) < 0 {
		err = fmt.Errorf("the result takes more than %d MB", MaxSize>>20)
	}
	if err != nil {
		return nil, p.blame(err)
	}
	return v, nil
}

func (p *Path) blame(err error) error { return fmt.Errorf("%.80s: %w", p.source, err) }

// sizeWithin returns about how much of room is left after v as JSON, and stops once none is.
func sizeWithin(v *Value, room int) int {
	room -= len(v.text) + 2
	for i, item := range v.Items() {
		if room < 0 {
			break
		}
		if v.kind == Object {
			room -= len(v.nested.keys[i])
		}
		room = sizeWithin(item, room)
	}
	return room
}

// Set replaces each match in doc with a copy of v. Like Add, Put and Delete, it
// returns ErrNotFound if nothing matches, and leaves doc as it was after any error.
func (p *Path) Set(doc, v *Value) error {
	targets, err := p.targets(doc, sizeWithin(v, MaxSize))
	if err == nil && targets[doc] {
		return p.blame(errors.New("the whole document cannot be replaced"))
	}
	for target := range targets {
		*target = *v.Clone()
	}
	return err
}

// Add appends a copy of v to each match, which must be an array or null.
func (p *Path) Add(doc, v *Value) error {
	return p.extend(doc, Array, sizeWithin(v, MaxSize), func(target *Value) { target.Append(v.Clone()) })
}

// Put sets a key to a copy of v in each match, which must be an object or null.
func (p *Path) Put(doc *Value, key string, v *Value) error {
	return p.extend(doc, Object, sizeWithin(v, MaxSize-len(key)), func(target *Value) { target.Put(key, v.Clone()) })
}

func (p *Path) extend(doc *Value, kind Kind, room int, change func(*Value)) error {
	targets, err := p.targets(doc, room)
	for target := range targets {
		if target.kind != kind && target.kind != Null {
			return p.blame(fmt.Errorf("a match is not %v", kind))
		}
	}
	for target := range targets {
		if target.kind == kind {
			change(target)
		}
	}
	return err
}

// Delete removes each match from doc.
func (p *Path) Delete(doc *Value) error {
	targets, err := p.targets(doc, MaxSize)
	if err != nil {
		return err
	}
	if targets[doc] {
		return p.blame(errors.New("the whole document cannot be deleted"))
	}
	prune(doc, targets)
	return nil
}

func prune(v *Value, unwanted map[*Value]bool) {
	v.DeleteFunc(func(_ string, item *Value) bool { return unwanted[item] })
	for _, item := range v.Items() {
		prune(item, unwanted)
	}
}

// targets returns the matches to change. room is what one change leaves of MaxSize.
func (p *Path) targets(doc *Value, room int) (map[*Value]bool, error) {
	if p.query.calls() {
		return nil, p.blame(errors.New("the result of a function cannot be changed"))
	}
	e := &evaluation{root: doc}
	matches, err := e.follow(p.query.steps, doc, forChange)
	switch {
	case err != nil:
		return nil, p.blame(err)
	case len(matches) == 0:
		return nil, p.blame(ErrNotFound)
	case len(matches)*(MaxSize-room) > MaxSize:
		return nil, p.blame(fmt.Errorf("the change would add more than %d MB", MaxSize>>20))
	}
	targets := make(map[*Value]bool, len(matches))
	for _, match := range matches {
		targets[match] = true
	}
	return targets, nil
}
