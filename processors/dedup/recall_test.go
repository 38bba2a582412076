package dedup_test

import (
	"compress/gzip"
	"encoding/csv"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"

	"github.com/weirflow/weir/processors/dedup"
	"github.com/weirflow/weir/processors/proctest"
)

// paragraphs returns the different paragraphs of prose in Osamu Aoki's Debian Reference.
func paragraphs(b *testing.B, language string) (list [][]rune) {
	file, err := os.Open("/usr/share/debian-reference/debian-reference." + language + ".txt.gz")
	if err != nil {
		b.Skip("Debian's package debian-reference-" + language + " is not installed")
	}
	defer file.Close()
	var text []byte
	unpacked, err := gzip.NewReader(file)
	if err == nil {
		text, err = io.ReadAll(unpacked)
	}
	if err != nil {
		b.Fatal(err)
	}
	seen := map[string]bool{}
	for block := range strings.SplitSeq(string(text), "\n\n") {
		p := strings.Join(strings.Fields(block), " ")
		isProse := strings.HasSuffix(p, map[string]string{"en": ".", "zh-cn": "。"}[language]) && !strings.ContainsAny(p, "|$#")
		if key := strings.ReplaceAll(p, " ", ""); isProse && !seen[key] && len(p) >= 30 {
			list, seen[key] = append(list, []rune(p)), true
		}
	}
	return list
}

// edits change a copy of a text at a random letter.
var edits = []struct {
	name string
	do   func(text []rune, at int, r *rand.Rand) []rune
}{
	{"case-and-punctuation", func(text []rune, at int, _ *rand.Rand) []rune {
		return []rune(strings.ToUpper(string(text[:at])) + ", " + string(text[at:len(text)-1]))
	}},
	{"one-character", func(text []rune, at int, r *rand.Rand) []rune {
		other := 'a' + (unicode.ToLower(text[at])-'a'+1+r.Int32N(25))%26
		if unicode.Is(unicode.Han, text[at]) {
			other = text[at] + 1 + r.Int32N(100)
		}
		return [][]rune{slices.Concat(text[:at], text[at+1:]), slices.Concat(text[:at], []rune{other}, text[at:]), slices.Concat(text[:at], []rune{other}, text[at+1:])}[r.IntN(3)]
	}},
	{"one-word", func(text []rune, at int, _ *rand.Rand) []rune {
		if unicode.Is(unicode.Han, text[at]) {
			return slices.Concat(text[:at], text[at+2:])
		}
		return []rune(strings.TrimRightFunc(string(text[:at]), unicode.IsLetter) + strings.TrimLeftFunc(string(text[at:]), unicode.IsLetter))
	}},
}

// BenchmarkRecall gives DedupFuzzy real paragraphs, each with an edited copy. One drop in a pair is right, and a second is wrong.
func BenchmarkRecall(b *testing.B) {
	for _, language := range []string{"en", "zh-cn"} {
		for _, threshold := range []int{3, 8} {
			for _, edit := range edits {
				b.Run(fmt.Sprintf("%s/threshold-%d/%s", language, threshold, edit.name), func(b *testing.B) {
					texts, r := paragraphs(b, language), rand.New(rand.NewPCG(7, 7))
					table := [][]string{{"q", "pair"}}
					for pair, text := range texts {
						at := r.IntN(len(text))
						for !unicode.IsLetter(text[at]) {
							at = r.IntN(len(text))
						}
						table = append(table, []string{string(text), strconv.Itoa(pair)}, []string{string(edit.do(text, at, r)), strconv.Itoa(pair)})
					}
					var in strings.Builder
					_ = csv.NewWriter(&in).WriteAll(table)
					h := proctest.New(b, dedup.Fuzzy(), fmt.Sprintf("properties: {field: q, threshold: %d}", threshold))
					var dropped [][]string
					for b.Loop() {
						dropped, _ = csv.NewReader(strings.NewReader(h.Run(proctest.Named("in.csv", in.String())).One(b, "duplicate").Content)).ReadAll()
					}
					reportRecall(b, texts, dropped[1:])
				})
			}
		}
	}
}

func reportRecall(b *testing.B, texts [][]rune, dropped [][]string) {
	found := map[string]bool{}
	for _, row := range dropped {
		found[row[1]] = true
	}
	var long, longFound float64
	for pair, text := range texts {
		if len(string(text)) >= 300 {
			if long++; found[strconv.Itoa(pair)] {
				longFound++
			}
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(texts)), "pairs")
	b.ReportMetric(float64(len(found))/float64(len(dropped)), "precision")
	b.ReportMetric(float64(len(found))/float64(len(texts)), "recall")
	b.ReportMetric(longFound/long, "recall-from-300-bytes")
}
