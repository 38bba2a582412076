package javaregex

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// A set of characters is spans in order that do not touch. Only tidy takes any other.
type set []span

type span struct{ lo, hi rune }

func setOf(characters string) (s set) {
	for _, r := range characters {
		s = append(s, span{r, r})
	}
	return s.tidy()
}

// spansOf takes the first and the last character of each span, as in "azAZ".
func spansOf(ends string) (s set) {
	for pair := range slices.Chunk([]rune(ends), 2) {
		s = append(s, span{pair[0], pair[1]})
	}
	return s.tidy()
}

func setIn(tables ...*unicode.RangeTable) (s set) {
	add := func(lo, hi, stride rune) {
		if stride == 1 {
			s = append(s, span{lo, hi})
			return
		}
		for r := lo; r <= hi; r += stride {
			s = append(s, span{r, r})
		}
	}
	for _, table := range tables {
		for _, r := range table.R16 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
		for _, r := range table.R32 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
	}
	return s.tidy()
}

func (s set) tidy() (out set) {
	for _, next := range slices.SortedFunc(slices.Values(s), func(a, b span) int { return cmp.Compare(a.lo, b.lo) }) {
		if last := len(out) - 1; last >= 0 && next.lo <= out[last].hi+1 {
			out[last].hi = max(out[last].hi, next.hi)
		} else {
			out = append(out, next)
		}
	}
	return out
}

func (s set) union(other set) set { return slices.Concat(s, other).tidy() }

func (s set) intersect(other set) set { return s.negated().union(other.negated()).negated() }

func (s set) negated() (out set) {
	var from rune
	for _, gap := range s {
		if gap.lo > from {
			out = append(out, span{from, gap.lo - 1})
		}
		from = gap.hi + 1
	}
	if from <= unicode.MaxRune {
		out = append(out, span{from, unicode.MaxRune})
	}
	return out
}

func (s set) withCases(beyondASCII bool) set {
	out := slices.Clone(s)
	for _, cased := range unicode.CaseRanges {
		if !beyondASCII && cased.Lo > unicode.MaxASCII {
			break
		}
		for _, own := range s {
			for r := max(own.lo, rune(cased.Lo)); r <= min(own.hi, rune(cased.Hi)); r++ {
				for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
					if beyondASCII || other <= unicode.MaxASCII {
						out = append(out, span{other, other})
					}
				}
			}
		}
	}
	return out.tidy()
}

// String writes the set as one atom that both engines read alike.
func (s set) String() string {
	// No text has a surrogate, but an engine that turns one into text would look for U+FFFD.
	if s = s.intersect(set{{0, 0xd7ff}, {0xe000, unicode.MaxRune}}); len(s) == 0 {
		return `[^\s\S]`
	}
	var out strings.Builder
	for _, part := range s {
		if fmt.Fprintf(&out, `\x{%x}`, part.lo); part.hi > part.lo {
			fmt.Fprintf(&out, `-\x{%x}`, part.hi)
		}
	}
	return "[" + out.String() + "]"
}
