// Package names matches names as people type them, and suggests the one that a
// misspelling was meant to be. It imports nothing else from Weir.
package names

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// longestCompared bounds the quadratic cost of an edit distance.
const longestCompared = 200

// Fold keeps only a name's letters and digits, in lower case, so that
// "Record Reader", "record-reader" and "recordReader" fold alike.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// Index returns the position of name among known: the exact spelling if it is
// there, else the only one that folds alike, else -1.
func Index(name string, known []string) int {
	if i := slices.Index(known, name); i >= 0 {
		return i
	}
	folded, at := Fold(name), -1
	for i, k := range known {
		if folded != "" && Fold(k) == folded {
			if at >= 0 {
				return -1
			}
			at = i
		}
	}
	return at
}

// Nearest returns the known name that is fewest edits from name, and whether
// it is near enough to be a likely misspelling.
func Nearest(name string, known []string) (nearest string, likely bool) {
	folded := clip(Fold(name))
	length := utf8.RuneCountInString(folded)
	best := -1
	for _, k := range known {
		candidate := clip(Fold(k))
		distance := levenshtein.ComputeDistance(folded, candidate)
		if min(length, len(candidate)) >= 3 && (strings.Contains(candidate, folded) || strings.Contains(folded, candidate)) {
			distance = min(distance, 2)
		}
		if best < 0 || distance < best {
			nearest, best = k, distance
		}
	}
	return nearest, best >= 0 && length > 0 && best <= max(min(length-1, 2), length/3)
}

func clip(s string) string { return s[:min(len(s), longestCompared)] }

// Hint returns the end of a message about an unknown name: a likely spelling,
// else the choices when they are few, else the nearest. It starts with "; ",
// and is empty when nothing is known.
func Hint(name string, known []string) string {
	const fewChoices = 16
	nearest, likely := Nearest(name, known)
	switch {
	case len(known) == 0:
		return ""
	case likely:
		return fmt.Sprintf("; did you mean %q?", nearest)
	case len(known) <= fewChoices:
		return "; choose from " + strings.Join(known, ", ")
	}
	return fmt.Sprintf("; the nearest is %q", nearest)
}
