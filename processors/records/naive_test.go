package records_test

import (
	"cmp"
	"fmt"
	"math/rand"
	"slices"
	"testing"
	"testing/quick"
)

func TestAggregateAgreesWithNaive(t *testing.T) {
	type row struct{ key, value int }
	functions := []struct {
		name  string
		apply func([]int) int
	}{
		{"MIN", slices.Min[[]int]},
		{"MAX", slices.Max[[]int]},
		{"COUNT", func(values []int) int { return len(values) }},
		{"COUNT_DISTINCT", func(values []int) int { return len(slices.Compact(slices.Sorted(slices.Values(values)))) }},
		{"SUM", func(values []int) (sum int) {
			for _, v := range values {
				sum += v
			}
			return sum
		}},
	}
	agrees := func(table [][2]int8, least, having int8, choice uint8, descending bool) bool {
		function, limit := functions[int(choice)%len(functions)], int(choice%8)-1
		least, having = least/2-32, having/16
		in, groups := "key,value\n", map[int][]int{}
		var result []row
		for _, cells := range table {
			key, value := int(cells[0]%4), int(cells[1])
			if value%7 == 0 {
				in += fmt.Sprintf("%d,\n", key)
				continue
			}
			if in += fmt.Sprintf("%d,%d\n", key, value); value >= int(least) {
				if groups[key] == nil {
					result = append(result, row{key: key})
				}
				groups[key] = append(groups[key], value/8+key)
			}
		}
		for i, r := range result {
			result[i].value = function.apply(groups[r.key])
		}
		result = slices.DeleteFunc(result, func(r row) bool { return r.value == int(having) })
		direction, sign := "asc", 1
		if descending {
			direction, sign = "desc", -1
		}
		slices.SortStableFunc(result, func(a, b row) int { return sign * cmp.Compare(a.value, b.value) })
		want := "key,x\n"
		for i, r := range result {
			if limit < 0 || i < limit {
				want += fmt.Sprintf("%d,%d\n", r.key, r.value)
			}
		}
		checkQuery(t, csvFile(in), fmt.Sprintf(`returnColumns: [key, {column: value / 8 + key, function: %s, alias: x}],
			rowFilters: [{column: value, operator: ">=", value: %d}], groupFilters: [{column: x, operator: "<>", value: %d}],
			orderBy: [{column: x, direction: %s}], limit: %d`, function.name, least, having, direction, limit), want)
		return !t.Failed()
	}
	if err := quick.Check(agrees, &quick.Config{MaxCount: 30, Rand: rand.New(rand.NewSource(1))}); err != nil {
		t.Error(err)
	}
}
