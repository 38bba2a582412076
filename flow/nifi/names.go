package nifi

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

const maxSlug = 48

var (
	wordStart = regexp.MustCompile(`([\p{Ll}\pN])(\p{Lu})|(\p{Lu})(\p{Lu}\p{Ll}{2})`)
	// toBetween is the one word of two letters that wordStart would take for the end of "URLs".
	toBetween = regexp.MustCompile(`(\p{Lu})To(\p{Lu})`)
	notInWord = regexp.MustCompile(`[^\pL\pN\pM]+`)
)

// slug makes "ConvertAvroToJSON (v2)" into "convert-avro-to-json-v2".
func slug(name string) string {
	name = toBetween.ReplaceAllString(strings.ToValidUTF8(name[:min(len(name), 4*maxSlug)], ""), "$1 to $2")
	name = strings.Trim(notInWord.ReplaceAllString(strings.ToLower(wordStart.ReplaceAllString(name, "$1$3-$2$4")), "-"), "-")
	if len(name) <= maxSlug {
		return name
	}
	end := strings.LastIndex(name[:maxSlug+1], "-")
	if end < maxSlug/2 {
		for end = maxSlug; !utf8.RuneStart(name[end]); {
			end--
		}
	}
	return name[:end]
}

// A namer hands out each name once.
type namer struct {
	// counts has the last number that was put after each name.
	counts map[string]int
}

func newNamer() *namer { return &namer{map[string]int{}} }

func (n *namer) has(name string) bool { return n.counts[name] > 0 }

func (n *namer) unique(stem string) string {
	name := stem
	for n.has(name) {
		n.counts[stem]++
		name = stem + "-" + strconv.Itoa(n.counts[stem])
	}
	n.counts[name] = 1
	return name
}

func (n *namer) id(name, kind string) string {
	return n.unique(cmp.Or(slug(name), slug(kind), "unnamed"))
}
