package bins

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/weirflow/weir/flowfile"
)

// The attributes that mark the parts of one FlowFile.
const (
	FragmentID    = "fragment.identifier"
	FragmentIndex = "fragment.index"
	FragmentCount = "fragment.count"
)

// fragments is what has arrived of one set.
type fragments struct {
	// count is 0 until a fragment has given it.
	count   int
	byIndex map[int]*flowfile.FlowFile
}

// wholeNumber returns -1 for an attribute that is not set.
func wholeNumber(f *flowfile.FlowFile, name string) (int, error) {
	text := strings.TrimSpace(f.Get(name))
	if text == "" {
		return -1, nil
	}
	n, err := strconv.ParseUint(text, 10, 62)
	if err != nil {
		return 0, fmt.Errorf("its %s is %.60q, which is not a whole number from 0 up", name, text)
	}
	return int(n), nil
}

// admit notes a fragment, unless it contradicts those that have arrived.
func (set *fragments) admit(f *flowfile.FlowFile, arrived int, needsIndex bool) error {
	count, err := wholeNumber(f, FragmentCount)
	if err != nil {
		return err
	}
	index, err := wholeNumber(f, FragmentIndex)
	switch {
	case err != nil:
		return err
	case f.Get(FragmentID) == "":
		return fmt.Errorf("it has no %s, which the Defragment strategy needs", FragmentID)
	case index < 0 && needsIndex:
		return fmt.Errorf("it has no %s, which the Defragment strategy needs", FragmentIndex)
	case count > MaxWaiting:
		return fmt.Errorf("its %s is %d, and a set can have at most %s fragments", FragmentCount, count, humanize.Comma(MaxWaiting))
	case count >= 0 && set.count > 0 && count != set.count:
		return fmt.Errorf("its %s is %d, but an earlier fragment of its set says %d", FragmentCount, count, set.count)
	case count >= 0 && count <= arrived:
		return fmt.Errorf("its %s is %d, but with it the set has %d", FragmentCount, count, arrived+1)
	case set.byIndex[index] != nil:
		return fmt.Errorf("its set already has a FlowFile with %s %d", FragmentIndex, index)
	}
	if set.count = max(set.count, count); set.byIndex == nil {
		set.byIndex = map[int]*flowfile.FlowFile{}
	}
	if index >= 0 {
		set.byIndex[index] = f
	}
	return nil
}

// sort leaves the files as they came unless all have an index.
func (set *fragments) sort(files []*flowfile.FlowFile) {
	if len(set.byIndex) < len(files) {
		return
	}
	for i, index := range slices.Sorted(maps.Keys(set.byIndex)) {
		files[i] = set.byIndex[index]
	}
}

// incomplete says what a set lacks, and why it cannot wait any longer.
func (set *fragments) incomplete(files []*flowfile.FlowFile, why reason) error {
	when := map[reason]string{
		ended:   "at the end of the run",
		tooOld:  "after maxBinAge",
		tooMany: "when more than maximumNumberOfBins sets were open",
		crowded: "when " + humanize.Comma(MaxWaiting) + " FlowFiles were waiting",
	}[why]
	lacks := fmt.Sprintf("only %d of its %d fragments had come", len(files), set.count)
	if set.count == 0 {
		lacks = "none of its fragments had a " + FragmentCount
	} else if len(set.byIndex) == len(files) {
		lacks += "; it lacks " + FragmentIndex + " " + set.missing()
	}
	return fmt.Errorf("the set %.60s was incomplete %s: %s", files[0].Get(FragmentID), when, lacks)
}

// missing lists the first gaps among the indexes, such as "2, 5-7". Some processors count from 1.
func (set *fragments) missing() string {
	const most = 10
	next := 0
	if set.byIndex[0] == nil && set.byIndex[set.count] != nil {
		next = 1
	}
	end := next + set.count
	var gaps []string
	for _, index := range append(slices.Sorted(maps.Keys(set.byIndex)), end) {
		switch index = min(index, end); {
		case index <= next:
		case len(gaps) == most:
			return strings.Join(gaps, ", ") + " and more"
		case index == next+1:
			gaps = append(gaps, strconv.Itoa(next))
		default:
			gaps = append(gaps, fmt.Sprintf("%d-%d", next, index-1))
		}
		next = index + 1
	}
	return strings.Join(gaps, ", ")
}
