// Package simhash gives texts 64-bit hashes that differ in few bits if the texts
// differ little, and finds the hashes that are near each other.
//
// Datasets store the hashes, so the hash of a text must never change.
package simhash

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// punctuation is left out of the comparison, as spaces are. Signs that carry meaning, such as + - # %, are not in it.
const punctuation = `.,;:!?'"()` + "‘’“”„«»¿¡。、「」『』《》【】،؟।—"

const (
	firstIdeograph = 0x3400
	byteOrderMark  = '\uFEFF'
)

// A Hasher is not safe for concurrent use.
type Hasher struct {
	// seen counts the n-grams of the text at hand, by part of their hash, and touched lists the counts that are not 0.
	seen    [1 << 16]uint32
	touched []uint16
	// last holds the two latest characters.
	last  uint64
	votes votes
}

// Sum returns the hash of a text. Letter case, spaces, punctuation and Unicode's compatibility forms make no difference,
// except within a number, or in a text that has nothing else.
func (h *Hasher) Sum(text []byte) uint64 {
	h.last, h.votes = 0, votes{}
	// before is the last character and previous the last that counts. gap is the first mark since that, else a space, else 0.
	var before, previous, gap rune
	for rest := norm.NFKC.Bytes(text); len(rest) > 0; {
		r, size := utf8.DecodeRune(rest)
		switch rest = rest[size:]; {
		case r >= utf8.RuneSelf && r < firstIdeograph && unicode.Is(unicode.Cf, r) || r == byteOrderMark:
		case isIgnored(r) && !startsFraction(before, r, rest), r == '-' && unicode.IsLetter(before) && startsWith(rest, unicode.IsLetter):
			if before = r; gap == 0 || gap == ' ' {
				gap = r
			}
		default:
			if gap != 0 && unicode.IsDigit(previous) && unicode.IsDigit(r) {
				h.add(gap)
			}
			h.addFolded(r)
			before, previous, gap = r, r, 0
		}
	}
	if h.votes.total == 0 {
		for _, r := range string(text) {
			h.add(r)
		}
	}
	h.add(0)
	for _, slot := range h.touched {
		h.seen[slot] = 0
	}
	h.touched = h.touched[:0]
	return h.votes.majority()
}

func startsWith(text []byte, is func(rune) bool) bool {
	r, _ := utf8.DecodeRune(text)
	return is(r)
}

// startsFraction tells the point in .5 from one that ends a sentence.
func startsFraction(before, r rune, rest []byte) bool {
	return r == '.' && (before == 0 || before == '-' || unicode.IsSpace(before)) && startsWith(rest, unicode.IsDigit)
}

// addFolded goes through upper case, since two small letters can share a capital, as σ and ς do.
func (h *Hasher) addFolded(r rune) {
	if r >= utf8.RuneSelf && r < firstIdeograph {
		r = unicode.ToUpper(r)
	}
	if r = unicode.ToLower(r); r == 'ß' {
		r = 's'
		h.add(r)
	}
	h.add(r)
}

func isIgnored(r rune) bool {
	isCommon := r >= 'A' && r < utf8.RuneSelf || r >= firstIdeograph
	return !isCommon && (unicode.IsSpace(r) || strings.ContainsRune(punctuation, r))
}

// add votes for the n-gram that ends in r: three characters, or two where one character says as much as a syllable.
func (h *Hasher) add(r rune) {
	const runeBits, firstSyllabic = 21, 0x2e80
	gram := h.last<<runeBits | uint64(r)
	if h.last = gram & (1<<(2*runeBits) - 1); r >= firstSyllabic {
		gram = h.last
	}
	// Each repeat of an n-gram votes in its own way. If they all voted alike, the
	// commonest n-grams of a language would give all its long texts the same hash.
	hash := mix(gram + 1)
	slot := uint16(hash)
	if h.seen[slot]++; h.seen[slot] == 1 {
		h.touched = append(h.touched, slot)
	} else {
		hash = mix(hash + uint64(h.seen[slot]))
	}
	h.votes.add(hash)
}

// mix is the finaliser of SplitMix64.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// votes counts how often each bit is set.
type votes struct {
	total int
	first uint64
	// Byte i of lanes[j] counts bit 8i+j, until it is emptied into counts.
	lanes  [8]uint64
	counts [64]int
}

func (v *votes) add(hash uint64) {
	const ones = 0x0101010101010101
	if v.total == 0 {
		v.first = hash
	}
	for j := range v.lanes {
		v.lanes[j] += hash >> j & ones
	}
	if v.total++; v.total%255 == 0 {
		v.empty()
	}
}

func (v *votes) empty() {
	for bit := range v.counts {
		v.counts[bit] += int(uint8(v.lanes[bit%8] >> (bit &^ 7)))
	}
	v.lanes = [8]uint64{}
}

// majority lets the first vote settle a tie.
func (v *votes) majority() (hash uint64) {
	v.empty()
	for bit, count := range v.counts {
		// Taking the sign spares a branch that cannot be predicted.
		against := 2*(v.total-2*count) - int(v.first>>bit&1)
		hash |= uint64(against) >> 63 << bit
	}
	return hash
}
