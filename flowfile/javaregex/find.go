package javaregex

import (
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
)

// Quote returns a pattern that stands for text as it is.
func Quote(text string) string {
	return `\Q` + strings.ReplaceAll(text, `\E`, `\E\\E\Q`) + `\E`
}

// GroupNames has an entry for each group from the first, which is empty if the group has no name.
func (p *Pattern) GroupNames() []string {
	names := make([]string, p.groups)
	for name, group := range p.names {
		names[group-1] = name
	}
	return names
}

// Whole returns the offsets of the groups, as Each does, if the pattern matches all of text. Otherwise they are nil.
func (p *Pattern) Whole(text string) (offsets []int, err error) {
	if p.isLinearOn(text) {
		if re, err := p.whole(); err == nil {
			return re.FindStringSubmatchIndex(text), nil
		}
	}
	if p.eachByTrial(p.wholeByTrial, text, func(at []int) bool { offsets = slices.Clone(at); return false }) != nil {
		return nil, p.gaveUp()
	}
	return offsets, nil
}

// Each calls use for one match after another, until it returns false. at holds the start and the end of the match and
// then of each group, and is valid only during the call. A group that took no part starts at -1. The only error is a limit.
func (p *Pattern) Each(text string, use func(at []int) bool) (err error) {
	var deadline time.Time
	count, isLate, isLinear := 0, false, p.isLinearOn(text)
	timed := func(at []int) bool {
		// Each search is bounded, but there can be one for each character. The clock is too slow to read for all.
		if count++; count == 2 {
			deadline = time.Now().Add(p.timeLimit * time.Duration(1+len(text)/bytesPerLimit))
		} else if count > 2 && (!isLinear || count%16 == 0) {
			isLate = time.Now().After(deadline)
		}
		return !isLate && use(at)
	}
	if isLinear {
		err = p.eachLinear(text, timed)
	} else {
		err = p.eachByTrial(p.backtracking, text, timed)
	}
	if err != nil || isLate {
		return p.gaveUp()
	}
	return nil
}

// eachLinear gives use the offsets of each match's groups. regexp's own
// iteration passes over an empty match that follows another, and Java's does not.
func (p *Pattern) eachLinear(text string, use func(at []int) bool) (err error) {
	for from := 0; from <= len(text); {
		re, start := p.anywhere, from
		if p.seesBack && from > 0 {
			_, size := utf8.DecodeLastRuneInString(text[:from])
			start -= size
			if re, err = p.resumed(); err != nil {
				return err
			}
		}
		at := findFrom(re, text, start)
		if at == nil {
			break
		}
		if at = at[len(at)-2*(p.groups+1):]; !use(at) {
			break
		}
		if from = at[1]; at[0] == at[1] {
			_, size := utf8.DecodeRuneInString(text[from:])
			from += max(size, 1)
		}
	}
	return nil
}

func findFrom(re *regexp.Regexp, text string, start int) []int {
	at := re.FindStringSubmatchIndex(text[start:])
	for i := range at {
		if at[i] >= 0 {
			at[i] += start
		}
	}
	return at
}

func (p *Pattern) eachByTrial(engine func() (*regexp2.Regexp, error), text string, use func(at []int) bool) error {
	re, err := engine()
	if err != nil {
		return err
	}
	runes := []rune(text)
	var offsets []int32
	if len(runes) < len(text) {
		for offset := range text + "." {
			offsets = append(offsets, int32(offset))
		}
	}
	at := make([]int, 2*(p.groups+1))
	return re.FindRunesMatches(runes, -1, func(m regexp2.MatchView) bool {
		for group := range p.groups + 1 {
			start, length, took := m.GroupRange(group)
			end := start + length
			if !took {
				start = -1
			} else if offsets != nil {
				start, end = int(offsets[start]), int(offsets[end])
			}
			at[2*group], at[2*group+1] = start, end
		}
		return use(at)
	})
}
