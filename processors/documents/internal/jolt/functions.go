package jolt

import (
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/flowfile/jsonpath"
)

// A function gives nil for arguments that it cannot use, which leaves the key as it is. It must not change them.
type function func(r *run, args []value) value

func functionNamed(name string) function {
	for _, family := range []func(string) function{textFunction, numberFunction, listFunction} {
		if f := family(name); f != nil {
			return f
		}
	}
	return nil
}

// listOf returns the elements of a lone array, or else the arguments if there are several.
func listOf(r *run, args []value) []value {
	switch {
	case len(args) != 1:
		return args
	case is(args[0], jsonpath.Array):
		r.steps += len(args[0].Items())
		return args[0].Items()
	}
	return nil
}

func onList(f function) function {
	return func(r *run, args []value) value {
		if list := listOf(r, args); len(list) > 0 {
			return f(r, list)
		}
		return nil
	}
}

// onEach converts one value, or each of a list. What cannot be converted stays in the list as it is.
func onEach(convert func(*run, value) value) function {
	return func(r *run, args []value) value {
		list := slices.Clone(listOf(r, args))
		for i, v := range list {
			if converted := convert(r, v); converted != nil {
				list[i] = converted
			}
		}
		switch {
		case len(list) > 0:
			return jsonpath.ArrayOf(list...)
		case len(args) == 0, isNothing(args[0]), is(args[0], jsonpath.Array):
			return nil
		}
		return convert(r, args[0])
	}
}

// led is for a function whose first argument says what to do with the rest, or with a list.
func led(f func(r *run, lead value, rest []value) value) function {
	return onList(func(r *run, args []value) value {
		if list := listOf(r, args[1:]); len(list) > 0 || len(args) == 2 && is(args[1], jsonpath.Array) {
			return f(r, args[0], list)
		}
		return nil
	})
}

func firstIf(test func(value) bool) function {
	return func(_ *run, args []value) value {
		if len(args) > 0 && test(args[0]) {
			return args[0]
		}
		return nil
	}
}

func listFunction(name string) function {
	switch name {
	case "noop":
		return firstIf(func(value) bool { return false })
	case "isPresent":
		return firstIf(func(value) bool { return true })
	case "notNull":
		return firstIf(func(v value) bool { return !isNothing(v) })
	case "isNull":
		return firstIf(isNothing)
	case "firstElement":
		return onList(func(_ *run, list []value) value { return list[0] })
	case "lastElement":
		return onList(func(_ *run, list []value) value { return list[len(list)-1] })
	case "elementAt":
		return led(func(_ *run, index value, list []value) value {
			if i, ok := smallInt(index); ok && i >= 0 && i < len(list) {
				return list[i]
			}
			return nil
		})
	case "toList":
		return toList
	case "sort":
		return sorted
	case "size":
		return size
	case "squashNulls":
		return squash(func(v value) { dropNulls(v, false) })
	case "recursivelySquashNulls":
		return squash(func(v value) { dropNulls(v, true) })
	case "squashDuplicates":
		return squash(dropDuplicates)
	}
	return nil
}

func smallInt(v value) (int, bool) {
	i, err := strconv.Atoi(v.Text())
	return i, err == nil && is(v, jsonpath.Number)
}

func toList(r *run, args []value) value {
	if len(args) == 1 && !isNothing(args[0]) && !is(args[0], jsonpath.Array) {
		return jsonpath.ArrayOf(args[0])
	}
	if list := listOf(r, args); len(list) > 0 {
		return jsonpath.ArrayOf(list...)
	}
	return nil
}

// sorted takes scalars of one kind.
func sorted(r *run, args []value) value {
	list := slices.Clone(listOf(r, args))
	if len(list) == 0 && len(args) == 1 && !isNothing(args[0]) && !is(args[0], jsonpath.Array) {
		return args[0]
	}
	if len(list) == 0 || len(list) > 1 && slices.ContainsFunc(list, func(v value) bool { return isNothing(v) || !v.IsScalar() || v.Kind() != list[0].Kind() }) {
		return nil
	}
	slices.SortStableFunc(list, func(a, b value) int {
		if is(a, jsonpath.Number) {
			return r.exact(a).Cmp(r.exact(b))
		}
		return strings.Compare(a.Text(), b.Text())
	})
	return jsonpath.ArrayOf(list...)
}

func size(_ *run, args []value) value {
	switch {
	case len(args) > 1:
		return jsonpath.IntOf(int64(len(args)))
	case len(args) == 0:
	case is(args[0], jsonpath.String):
		return jsonpath.IntOf(int64(len(units(args[0].Text()))))
	case !args[0].IsScalar():
		return jsonpath.IntOf(int64(len(args[0].Items())))
	}
	return nil
}

func squash(thin func(value)) function {
	return func(r *run, args []value) value {
		v := jsonpath.ArrayOf(args...)
		if len(args) == 1 {
			v = args[0]
		}
		if isNothing(v) || is(v, jsonpath.Array) && len(v.Items()) == 0 {
			return nil
		}
		v = r.copyOf(v, 0)
		thin(v)
		return v
	}
}

func dropNulls(v value, deep bool) {
	v.DeleteFunc(func(_ string, item value) bool {
		if deep {
			dropNulls(item, true)
		}
		return isNothing(item)
	})
}

func dropDuplicates(v value) {
	seen := map[string]bool{}
	v.DeleteFunc(func(_ string, item value) bool {
		canonical := item.Clone()
		_ = sortKeys(&run{}, canonical)
		text := canonical.String()
		defer func() { seen[text] = true }()
		return is(v, jsonpath.Array) && seen[text]
	})
}
