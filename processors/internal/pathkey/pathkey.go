// Package pathkey makes a key for each record from the RecordPaths in a
// processor's dynamic properties. It imports only layers 0 to 3.
package pathkey

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/recordpath"
	"github.com/weirflow/weir/processors"
)

// Paths are named RecordPaths, in the order of their names.
type Paths []path

type path struct {
	processors.Dynamic
	// compiled is nil if the path depends on attributes.
	compiled *recordpath.Path
}

// New compiles the paths that it can, and blames each property whose path is wrong.
func New(properties []processors.Dynamic) (paths Paths, problems error) {
	for _, property := range properties {
		p := path{Dynamic: property}
		if p.Value.Constant() {
			var err error
			if p.compiled, err = recordpath.Compile(p.Value.Text()); err != nil {
				problems = errors.Join(problems, processors.Invalid(p.Name, "%v", err))
			}
		}
		paths = append(paths, p)
	}
	slices.SortFunc(paths, func(a, b path) int { return strings.Compare(a.Name, b.Name) })
	return paths, problems
}

// Names returns the names of the paths.
func (paths Paths) Names() (names []string) {
	for _, p := range paths {
		names = append(names, p.Name)
	}
	return names
}

// A Key applies the paths to the records of one FlowFile. It is not safe for concurrent use.
type Key struct {
	schema *record.Schema
	parts  []part
	// mixed is a column for values of any type, since only a column makes keys.
	mixed     record.Column
	mixedType record.Type
	values    []record.Value
}

type part struct {
	path
	// column is the one that the path simply names, or -1.
	column int
	// missed and found say that it has selected a field that was not there, and one that was.
	missed, found bool
}

// For prepares the paths for a FlowFile's records.
func (paths Paths) For(f *flowfile.FlowFile, schema *record.Schema) (*Key, error) {
	k := &Key{schema: schema, mixedType: record.Type{Kind: record.Union, Nullable: true}}
	for _, p := range paths {
		if p.compiled == nil {
			text, err := p.Value.Eval(f)
			if err == nil {
				p.compiled, err = recordpath.Compile(text)
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %w", p.Name, err)
			}
		}
		column := -1
		if name, ok := p.compiled.Field(); ok {
			if i, err := schema.Find(name); err == nil {
				column = i
			}
		}
		k.parts = append(k.parts, part{path: p, column: column})
	}
	return k, nil
}

// Columns returns those that the paths name, and whether that is all that they do. Without paths, it returns all.
func (k *Key) Columns() (columns []int, only bool) {
	for i := 0; k.parts == nil && i < len(k.schema.Fields); i++ {
		columns = append(columns, i)
	}
	for _, p := range k.parts {
		columns = append(columns, p.column)
	}
	return columns, !slices.Contains(columns, -1)
}

// Each calls visit with the name of each path and what it selects in a row. That
// is one null where it selects nothing. The values are valid only during the call.
func (k *Key) Each(b *record.Batch, row int, visit func(name string, values []record.Value)) error {
	for i := range k.parts {
		if err := k.selectIn(&k.parts[i], b, row); err != nil {
			return err
		}
		visit(k.parts[i].Name, k.values)
	}
	return nil
}

func (k *Key) selectIn(p *part, b *record.Batch, row int) error {
	if k.values = k.values[:0]; p.column >= 0 {
		k.values = append(k.values, b.Columns[p.column].Value(row))
		return nil
	}
	matches, err := p.compiled.SelectRow(b, row)
	if err != nil {
		return b.ErrorAt(row, "", err)
	}
	for _, m := range matches {
		k.values = append(k.values, m.Value)
		p.missed, p.found = p.missed || m.Value.IsMissing(), p.found || !m.Value.IsMissing()
	}
	if len(matches) == 0 {
		k.values = append(k.values, record.Value{})
	}
	return nil
}

// Append writes a row's key. Within one FlowFile, two are the same if each path selects equal values.
// Without paths it is that of the whole record.
func (k *Key) Append(dst []byte, b *record.Batch, row int) ([]byte, error) {
	for i := 0; k.parts == nil && i < len(b.Columns); i++ {
		dst = b.Columns[i].AppendKey(dst, row)
	}
	for i := range k.parts {
		p := &k.parts[i]
		if p.column >= 0 {
			dst = b.Columns[p.column].AppendKey(dst, row)
			continue
		}
		if err := k.selectIn(p, b, row); err != nil {
			return dst, err
		}
		k.mixed.Reset(&k.mixedType)
		k.mixed.Append(record.ArrayOf(k.values))
		dst = k.mixed.AppendKey(dst, 0)
	}
	return dst, nil
}

// Unmatched describes a path that seems to be mistyped, judging by the rows so far, or returns nil.
// It trusts one that uses coalesce, whose purpose is fields that may be absent.
func (k *Key) Unmatched() error {
	for _, p := range k.parts {
		if strings.Contains(p.compiled.String(), "coalesce(") {
			continue
		}
		names, _ := p.compiled.Fields(false)
		for _, name := range names {
			if _, err := k.schema.Find(name); err != nil {
				return fmt.Errorf("%s: %w", p.Name, err)
			}
		}
		absent := p.compiled.Absent(k.schema)
		if p.missed && !p.found {
			absent = p.compiled.String()
		}
		if absent != "" {
			return fmt.Errorf("%s: no record has %s", p.Name, record.StringOf(absent).Quoted())
		}
	}
	return nil
}
