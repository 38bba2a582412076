package jolt

import (
	"slices"
	"strings"

	"github.com/weirflow/weir/flowfile/jsonpath"
)

// sortKeys orders every object by key, with the keys that start with ~ first.
func sortKeys(r *run, v value) error {
	var plain, first []string
	for key, item := range v.All() {
		if !r.goesOn() || sortKeys(r, item) != nil {
			return r.err
		}
		if strings.HasPrefix(key, "~") {
			first = append(first, key)
		} else if is(v, jsonpath.Object) {
			plain = append(plain, key)
		}
	}
	if is(v, jsonpath.Object) {
		slices.Sort(first)
		slices.Sort(plain)
		sorted := jsonpath.NewObject()
		for _, key := range append(first, plain...) {
			sorted.Put(key, v.Get(key))
		}
		*v = *sorted
	}
	return nil
}
