// Package replacement fills in ReplaceText's replacement for a match, and the variables in a text.
package replacement

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/expr"
)

// hole stands for the result of an expression, which is data and must never be parsed. It cannot occur in UTF-8.
const hole = "\xff"

// A piece is text, and then a group or a hole.
type piece struct {
	text  string
	group int
}

// The groups that are none.
const (
	nothing = -1 - iota
	result
)

// looseDollar makes a whole replacement plain text, as it does in NiFi.
var looseDollar = regexp.MustCompile(`\$[^0-9\x{fffd}]`)

// parse reads a replacement in which holes have taken the place of the expressions.
func parse(text string, groups int) (pieces []piece, err error) {
	isPlain := looseDollar.MatchString(text)
	var plain []byte
	end := func(group int) { pieces, plain = append(pieces, piece{string(plain), group}), nil }
	for at := 0; at < len(text); at++ {
		c, rest := text[at], text[at+1:]
		switch {
		case c == hole[0]:
			end(result)
		case isPlain:
			plain = append(plain, c)
		case c == '\\' && rest == "":
			return nil, errors.New(`it ends in a backslash; write \\ for that character`)
		case c == '\\' && rest[0] == hole[0]:
		case c == '\\':
			plain, at = append(plain, rest[0]), at+1
		case c == '$':
			group, digits := reference(rest, groups)
			if digits > 0 {
				at += digits
				end(group)
			} else if plain = append(plain, c); groups == 0 && rest != "" && isDigit(rest[0]) {
				return nil, fmt.Errorf(`the searchValue has no group for $%c; write $0 for the whole match, or \$ for that character`, rest[0])
			}
		default:
			plain = append(plain, c)
		}
	}
	end(nothing)
	return pieces, nil
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// reference takes as many digits as still name a group.
func reference(text string, groups int) (group, digits int) {
	for ; digits < len(text) && isDigit(text[digits]); digits++ {
		longer := group*10 + int(text[digits]-'0')
		if longer > groups {
			break
		}
		group = longer
	}
	return group, digits
}

// Check reports what is wrong with a replacement that has no expressions, for a pattern with that many groups.
func Check(text string, groups int) error {
	_, err := parse(text, groups)
	return err
}

// A Filler writes a replacement for the matches in one FlowFile.
type Filler struct {
	template expr.Template
	groups   int
	scope    expr.Scope
	// pieces were parsed from skeleton, which changes only when an expression gives null.
	skeleton string
	pieces   []piece

	text    string
	at      []int
	results []string
	err     error
}

// NewFiller takes the number of groups that the pattern has.
func NewFiller(template expr.Template, groups int, f *flowfile.FlowFile) *Filler {
	r := &Filler{template: template, groups: groups}
	r.scope = expr.Scope{FlowFile: f, Variables: r.variable, Quote: func(value string) string {
		r.results = append(r.results, value)
		return hole
	}}
	return r
}

func (r *Filler) group(n int) (value string, tookPart bool) {
	if r.at[2*n] < 0 {
		return "", false
	}
	return r.text[r.at[2*n]:r.at[2*n+1]], true
}

func (r *Filler) variable(name string) (value string, isSet bool) {
	digits, isGroup := strings.CutPrefix(name, "$")
	if !isGroup {
		return "", false
	}
	n, err := strconv.Atoi(digits)
	if err != nil || n < 0 || n > r.groups {
		return "", false
	}
	if value, isSet = r.group(n); !utf8.ValidString(value) {
		r.err = fmt.Errorf("%s is not UTF-8; set characterSet to the text's encoding, such as Windows-1252 or GBK", name)
	}
	return value, isSet
}

// Write writes the replacement for one match, whose groups lie at the given offsets of text. It leaves w's errors to its owner.
func (r *Filler) Write(w *bufio.Writer, text string, at []int) error {
	r.text, r.at, r.results = text, at, r.results[:0]
	if r.pieces == nil || !r.template.Constant() {
		skeleton, err := r.template.EvalWith(r.scope)
		if err = cmp.Or(r.err, err); err == nil && (r.pieces == nil || skeleton != r.skeleton) {
			r.skeleton = skeleton
			r.pieces, err = parse(skeleton, r.groups)
		}
		if err != nil {
			return fmt.Errorf("replacementValue: %w", err)
		}
	}
	results := r.results
	for _, p := range r.pieces {
		var value string
		switch {
		case p.group >= 0:
			value, _ = r.group(p.group)
		case p.group == result && len(results) > 0:
			value, results = results[0], results[1:]
		case p.group == result:
			// The template itself was not UTF-8.
			value = hole
		}
		_, _ = w.WriteString(p.text)
		_, _ = w.WriteString(value)
	}
	return nil
}
