package parquet

import (
	"fmt"
	"slices"

	"github.com/weirflow/weir/flowfile/record"
)

var (
	errRecordTooLarge = fmt.Errorf("the record is larger than %d MB", record.MaxRecordSize>>20)
	errTooManyValues  = fmt.Errorf("the record has more than %d values", record.MaxValues)
)

// An assembler puts the nested values of one record together from their columns.
type assembler struct {
	values, bytes int
	// err is the first fault. Values after it mean nothing.
	err error
}

func (a *assembler) fail(err error) {
	if a.err == nil {
		a.err = err
	}
}

// value reads a node. Its entries must start at the repetition level rep, and be defined at least to the level floor.
func (a *assembler) value(n *node, rep, floor uint8) record.Value {
	if a.values++; a.values > record.MaxValues {
		a.fail(errTooManyValues)
	}
	def := a.peek(n.columns[0], rep)
	if def < floor {
		a.fail(errDamaged)
	}
	switch {
	case a.err != nil:
		return record.Value{}
	case def < n.def:
		a.skip(n, rep, def)
		return record.Value{}
	case n.column != nil:
		return a.leaf(n.column)
	case n.typ.Elem != nil:
		return a.collection(n, rep, def)
	}
	items := make([]record.Value, len(n.children))
	for i, child := range n.children {
		items[i] = a.value(child, rep, n.def)
	}
	if n.typ.Kind == record.Record {
		return record.RecordOf(n.names, items[:len(n.names)])
	}
	isSet := func(v record.Value) bool { return v.Kind() != record.Null }
	branch := slices.IndexFunc(items, isSet)
	if branch < 0 || slices.ContainsFunc(items[branch+1:], isSet) {
		a.fail(errDamaged)
		return record.Value{}
	}
	return items[branch].InBranch(branch)
}

// peek returns the definition level of a column's next entry.
func (a *assembler) peek(c *column, rep uint8) uint8 {
	if a.err == nil {
		a.err = c.need()
	}
	if a.err != nil {
		return 0
	}
	actual, def := c.levels()
	if actual != rep {
		a.fail(errDamaged)
	}
	return def
}

// skip passes over the one entry that each column has for a null or an empty collection.
func (a *assembler) skip(n *node, rep, def uint8) {
	for _, c := range n.columns {
		if a.peek(c, rep) != def {
			a.fail(errDamaged)
		}
		c.entry++
	}
}

func (a *assembler) leaf(c *column) record.Value {
	stored := c.stored(c.value)
	if a.bytes += len(stored); a.bytes > record.MaxRecordSize {
		a.fail(errRecordTooLarge)
	}
	c.entry, c.value = c.entry+1, c.value+1
	v, err := c.valueOf(stored)
	a.fail(err)
	return v
}

func (a *assembler) collection(n *node, rep, def uint8) record.Value {
	var keys []string
	var items []record.Value
	if def == n.def {
		a.skip(n, rep, def)
	}
	for more := def > n.def; more; rep, more = n.rep, a.continues(n) {
		if n.typ.Kind == record.Map {
			key := a.value(n.children[0], rep, n.def+1)
			if keys = append(keys, key.String()); key.Kind() == record.Null {
				a.fail(fmt.Errorf("%w: the key of a map is null", errDamaged))
			}
		}
		items = append(items, a.value(n.children[len(n.children)-1], rep, n.def+1))
	}
	if n.typ.Kind == record.Array {
		return record.ArrayOf(items)
	}
	for sorted := slices.Sorted(slices.Values(keys)); len(sorted) > 1; sorted = sorted[1:] {
		if sorted[0] == sorted[1] {
			a.fail(fmt.Errorf("the map has the key %s twice", record.StringOf(sorted[0]).Quoted()))
			break
		}
	}
	return record.MapOf(keys, items)
}

// continues reports whether a collection has another item.
func (a *assembler) continues(n *node) bool {
	if a.err != nil {
		return false
	}
	more, err := n.columns[0].more()
	if a.fail(err); !more {
		return false
	}
	rep, _ := n.columns[0].levels()
	return rep == n.rep
}
