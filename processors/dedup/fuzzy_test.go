package dedup_test

import (
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/dedup"
	"github.com/weirflow/weir/processors/dedup/internal/simhash"
	"github.com/weirflow/weir/processors/proctest"
)

func TestFuzzyKeepsTheLongest(t *testing.T) {
	result := harness(t, dedup.Fuzzy(), `field: q, threshold: "3", output: "q,__dedup_weight"`).Run(csvFile("q 什麼是機器學習 什麼是深度學習？ 什麼是機器學習？ 什麼是機器學習!"))
	expect(t, result, processors.Success, "q,__dedup_weight 什麼是深度學習？,8 什麼是機器學習？,8")
	expect(t, result, "duplicate", "q 什麼是機器學習 什麼是機器學習!")
}

func TestFuzzyAgreesWithANaiveVersion(t *testing.T) {
	const distance = 6
	r := rand.New(rand.NewPCG(5, 5))
	var hasher simhash.Hasher
	var past []uint64
	var files []proctest.File
	var want []string
	// At 1 MB the first file takes more than one block.
	for _, n := range []int{7_000, 30, 1_000} {
		texts, order := make([]string, n), make([]int, n)
		for i := range texts {
			topic := rand.New(rand.NewPCG(r.Uint64N(500), 0))
			texts[i], order[i] = fmt.Sprintf("t%x%x%x%x", topic.Uint64(), topic.Uint64(), topic.Uint64(), r.IntN(1<<r.IntN(12))), i
		}
		slices.SortStableFunc(order, func(a, b int) int { return len(texts[b]) - len(texts[a]) })
		kept := slices.Clone(texts)
		for _, i := range order {
			hash := hasher.Sum([]byte(texts[i]))
			if slices.ContainsFunc(past, func(other uint64) bool { return bits.OnesCount64(hash^other) <= distance }) {
				kept[i] = ""
			} else {
				past = append(past, hash)
			}
		}
		files, want = append(files, csvFile("q "+strings.Join(texts, " "))), append(want, strings.Join(strings.Fields("q "+strings.Join(kept, " ")), " "))
	}
	for _, budget := range []string{"1 MB", "256 MB"} {
		properties := fmt.Sprintf("field: q, output: q, threshold: %d, memoryBudget: %s", distance, budget)
		expect(t, harness(t, dedup.Fuzzy(), properties).Run(files[0]), processors.Success, want[0])
		expect(t, harness(t, dedup.Fuzzy(), properties+", "+global).Run(files...), processors.Success, strings.Join(want, " | "))
	}
}
