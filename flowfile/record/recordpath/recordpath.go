// Package recordpath implements NiFi's RecordPath, a language that selects and
// computes values in a record, as in "/phones[*][./kind = 'work']/number". It
// imports only layers 0 and 1.
package recordpath

import (
	"fmt"
	"slices"

	"github.com/weirflow/weir/flowfile/record"
)

// Limits, each far above real use.
const (
	maxLength  = 64 << 10
	maxNesting = 100
	// maxVisits bounds the work on one record, which a few descendant steps multiply.
	maxVisits = 4 * record.MaxValues
	// maxText bounds all the text that functions make from one record.
	maxText = 2 * record.MaxRecordSize
)

// A Path is a compiled RecordPath. It is safe for concurrent use. The zero value selects nothing.
type Path struct {
	source string
	node
	// reach is what the path reads when "." is the record, and when it is a field.
	reach [2]reach
	// nested has the names in each part that starts like /a/b.
	nested [][]string
}

// A Match is one value that a path selects or computes.
type Match struct {
	// Name is that of the field, map entry or array that the value is from, else of the function that made it.
	Name  string
	Value record.Value

	// parent is nil for the record itself and for a computed value.
	parent *Match
	// index is the position in parent, or absent.
	index int
	// inDescent marks an array's element that "//" went through. Its ".." is the record that has the array.
	inDescent bool
}

const (
	absent   = -1
	rootName = "root"
)

// Compile parses a path. An error gives the position of the fault.
func Compile(text string) (*Path, error) {
	if len(text) > maxLength {
		return nil, fmt.Errorf("the RecordPath has more than %d bytes", maxLength)
	}
	p := parser{scanner: scanner{text: text}, context: level{relative: true}}
	n := p.expression()
	if p.skipSpace(); p.at < len(text) {
		p.unexpected("the end; a name with spaces or punctuation goes in quotes, as in /'unit price'")
	}
	if p.err != nil {
		return nil, p.err
	}
	return &Path{source: text, node: n, reach: p.reach, nested: p.nested}, nil
}

// UnmarshalText compiles a path, so that a config struct can hold one.
func (p *Path) UnmarshalText(text []byte) error {
	compiled, err := Compile(string(text))
	if err == nil {
		*p = *compiled
	}
	return err
}

// String returns the path as it was written.
func (p *Path) String() string { return p.source }

// Field returns the name in a path that is just "/name". record.Schema.Find
// gives the column that such a path selects.
func (p *Path) Field() (name string, ok bool) { return p.field, p.field != "" }

// Select evaluates the path on a record. A field that is named but not there
// matches as record.Missing. An error is a fault in the data.
func (p *Path) Select(root record.Value) ([]Match, error) {
	e := newEvaluation(root)
	return p.evaluate(e, &e.root)
}

// Within returns a function that evaluates the path with "." standing for from, which another
// path selected in root. Its calls share their work and their limits, so do not change the matches.
func (p *Path) Within(root record.Value) func(from *Match) ([]Match, error) {
	e := newEvaluation(root)
	return func(from *Match) ([]Match, error) {
		matches, err := p.evaluate(e, from)
		if e.repeats, e.given = true, e.given+len(matches); e.given > record.MaxValues {
			return nil, fmt.Errorf("%s: %w", excerpt(p.source), errTooMany)
		}
		return matches, err
	}
}

func (p *Path) evaluate(e *evaluation, here *Match) ([]Match, error) {
	if p.eval == nil {
		return nil, nil
	}
	matches := p.eval(e, here)
	if e.err != nil {
		return nil, fmt.Errorf("%s: %w", excerpt(p.source), e.err)
	}
	return matches, nil
}

// SelectRow is Select on one row of a batch. It builds only the fields that the
// path can reach. The matches outlive the batch.
func (p *Path) SelectRow(b *record.Batch, row int) ([]Match, error) {
	if p.reach[0].all {
		return p.Select(b.Record(row))
	}
	if p.field != "" {
		if i := slices.IndexFunc(b.Schema.Fields, func(f record.Field) bool { return f.Name == p.field }); i >= 0 {
			return []Match{{Name: p.field, Value: b.Columns[i].Value(row)}}, nil
		}
	}
	wanted := p.reach[0].fields
	names, items := make([]string, 0, len(wanted)), make([]record.Value, 0, len(wanted))
	for i := range b.Schema.Fields {
		if name := b.Schema.Fields[i].Name; p.reach[0].covers(name) {
			names, items = append(names, name), append(items, b.Columns[i].Value(row))
		}
	}
	return p.Select(record.RecordOf(names, items))
}
