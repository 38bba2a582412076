package simhash

import (
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weirflow/weir/flowfile/disk"
	"github.com/weirflow/weir/flowfile/history"
)

func TestHashesNeverChange(t *testing.T) {
	var h Hasher
	for _, c := range []struct {
		text string
		want uint64
	}{
		{"", 0x5692161d100b05e5}, {"What is a weir?", 0x17fe3170bb842f8a}, {"什麼是機器學習？", 0xf068331b10cb4758},
		{"Цена: 1,5 ₽", 0x90a086b36a836b15}, {"?!", 0x89b49d6f2f742156}, {strings.Repeat("on and ", 200), 0x24d5dc0ab9364d71},
	} {
		if got := h.Sum([]byte(c.text)); got != c.want {
			t.Errorf("%.20q has the hash %#x, want %#x", c.text, got, c.want)
		}
	}
}

func TestWhatMakesADifference(t *testing.T) {
	var h Hasher
	for _, c := range []struct {
		a, b   string
		isSame bool
	}{
		{"What is a weir?", "  what is a\u00a0WEIR", true},
		{"caf\u00e9", "cafe\u0301", true},
		{"如何學習Ｐｙｔｈｏｎ？", "如何學習 python。", true},
		{"ΟΔΟΣ", "οδος", true}, {"STRASSE", "Straße", true}, {"ISPARTA", "ısparta", true},
		{"a well-known dam", "a well known dam", true}, {"yes — no", "yes, no", true}, {"1, 2", "1,2", true}, {"1 ,2", "1,2", true},
		{"\ufeffhy\u00adphen\u200b", "hyphen", true}, {"Done.5 left", "Done. 5 left", true},
		{".5", "5", false}, {"add .5", "add 5", false}, {"-.5", "-5", false}, {"x-5", "x5", false}, {"A-", "A", false},
		{"1.5", "15", false}, {"1 2", "12", false}, {"-5", "5", false}, {"C++", "C", false}, {"?", "!", false}, {"", " ", false},
		{"ha ha", "ha ha ha ha ha ha", false}, {"是", "否", false},
	} {
		if distance := bits.OnesCount64(h.Sum([]byte(c.a)) ^ h.Sum([]byte(c.b))); c.isSame && distance > 0 || !c.isSame && distance <= 3 {
			t.Errorf("%q and %q are %d bits apart", c.a, c.b, distance)
		}
	}
}

func TestThinAgreesWithComparingAllPairs(t *testing.T) {
	for _, distance := range []int{0, 3, 4, 7, 9, 13, 22, 64} {
		r := rand.New(rand.NewPCG(1, uint64(distance)))
		past := history.In(disk.OS{}, t.TempDir()).Open(EntryWidth, nil)
		all, kept := []uint64{0}, []uint64{}
		for _, n := range []int{1, 2, 1500, 5, 300} {
			var hashes []uint64
			var want []bool
			for range n {
				hash := all[r.IntN(len(all))]
				for range r.IntN(2*distance + 3) {
					hash ^= 1 << r.IntN(64)
				}
				isNear := slices.ContainsFunc(kept, func(other uint64) bool { return bits.OnesCount64(hash^other) <= distance })
				if all, hashes, want = append(all, hash), append(hashes, hash), append(want, isNear); !isNear {
					kept = append(kept, hash)
				}
			}
			if got, err := Thin(t.Context(), hashes, distance, past); err != nil || !slices.Equal(got, want) {
				t.Fatalf("at distance %d, %d hashes gave another result: %v", distance, n, err)
			}
			if err := Remember(t.Context(), past, kept[past.Len()/bands:]); err != nil {
				t.Fatal(err)
			}
		}
		past.Close()
	}
}
