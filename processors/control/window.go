package control

import "time"

// A window holds what has passed within the last period, up to a limit. What one FlowFile
// has beyond the limit is a debt, which takes the place of the amounts that leave.
type window struct {
	amounts   []amount
	sum, debt int64
}

type amount struct {
	leaves time.Time
	size   int64
}

// A rate is the most that may pass in any one period.
type rate struct {
	limit  int64
	period time.Duration
}

// opens returns when the window next has room, which may be now.
func (w *window) opens(r rate, now time.Time) time.Time {
	for len(w.amounts) > 0 && !w.amounts[0].leaves.After(now) {
		gone, debt := w.amounts[0], w.debt
		w.amounts, w.sum, w.debt = w.amounts[1:], w.sum-gone.size, 0
		w.add(r, gone.leaves, debt)
	}
	if w.sum < r.limit {
		return now
	}
	return w.amounts[0].leaves
}

func (w *window) add(r rate, now time.Time, size int64) {
	fits := min(size, r.limit-w.sum)
	if w.sum, w.debt = w.sum+fits, size-fits; fits == 0 {
		return
	}
	// Amounts that come close together leave together, so that there are never many.
	leaves := now.Add(r.period)
	if last := len(w.amounts) - 1; last >= 0 && !w.amounts[last].leaves.Before(leaves) {
		w.amounts[last].size += fits
		return
	}
	w.amounts = append(w.amounts, amount{leaves.Add(r.period / 200), fits})
}
