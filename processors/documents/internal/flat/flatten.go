// Package flat joins the keys of nested JSON, and takes them apart again.
package flat

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weirflow/weir/flowfile/jsonpath"
)

// A Mode says what becomes of arrays.
type Mode string

// The modes, by NiFi's names.
const (
	Normal              Mode = "normal"
	KeepArrays          Mode = "keep arrays"
	DotNotation         Mode = "dot notation"
	KeepPrimitiveArrays Mode = "keep primitive arrays"
)

// A Style says how keys are joined.
type Style struct {
	Separator      string
	Mode           Mode
	IgnoreReserved bool
}

type flattener struct {
	Style
	// keyBytes is bounded since every joined key repeats all the keys above it.
	keyBytes int
}

// Flatten returns doc with joined keys. Empty objects and arrays stay as they are.
func (s Style) Flatten(doc *jsonpath.Value) (*jsonpath.Value, error) {
	return (&flattener{Style: s}).flatten(doc)
}

func (f *flattener) isKept(v *jsonpath.Value) bool {
	switch {
	case len(v.Items()) == 0:
		return true
	case v.Kind() == jsonpath.Object:
		return false
	case f.Mode == KeepPrimitiveArrays:
		return !slices.ContainsFunc(v.Items(), func(item *jsonpath.Value) bool { return !item.IsScalar() })
	}
	return f.Mode == KeepArrays
}

func (f *flattener) flatten(v *jsonpath.Value) (_ *jsonpath.Value, err error) {
	if !f.isKept(v) {
		into := jsonpath.NewObject()
		return into, f.spread(into, nil, v)
	}
	for i, item := range v.Items() {
		if v.Items()[i], err = f.flatten(item); err != nil {
			return nil, err
		}
	}
	return v, nil
}

func (f *flattener) spread(into *jsonpath.Value, prefix []byte, v *jsonpath.Value) error {
	for name, item := range v.All() {
		key, err := f.join(prefix, name, v.Kind() == jsonpath.Array)
		switch {
		case err != nil:
		case f.isKept(item):
			err = f.put(into, string(key), item)
		default:
			err = f.spread(into, key, item)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *flattener) put(into *jsonpath.Value, key string, v *jsonpath.Value) error {
	if f.keyBytes += len(key); f.keyBytes > jsonpath.MaxSize {
		return fmt.Errorf("the joined keys take more than %d MB", jsonpath.MaxSize>>20)
	}
	if into.Get(key) != nil {
		return fmt.Errorf("two values would get the key %.80q; choose another separator, or turn ignoreReservedCharacters off", key)
	}
	v, err := f.flatten(v)
	into.Put(key, v)
	return err
}

func (f *flattener) join(prefix []byte, name string, isIndex bool) ([]byte, error) {
	dotted, checked := f.Mode == DotNotation, !f.IgnoreReserved
	switch {
	case isIndex && dotted:
		return append(append(prefix, f.Separator...), name...), nil
	case isIndex:
		return append(prefix, "["+name+"]"...), nil
	case checked && dotted && strings.Contains(name, f.Separator):
		return nil, fmt.Errorf("the key %.80q has the separator, which dot notation cannot write; choose another", name)
	case name == "" && !dotted, checked && strings.ContainsAny(name, f.Separator+"[]"):
		return append(prefix, `["`+name+`"]`...), nil
	case len(prefix) > 0:
		prefix = append(prefix, f.Separator...)
	}
	return append(prefix, name...), nil
}
