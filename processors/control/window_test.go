package control

import (
	"math/rand/v2"
	"testing"
	"time"
)

func TestNoPeriodHasMoreThanTheLimit(t *testing.T) {
	r, random, now := rate{limit: 7, period: time.Second}, rand.New(rand.NewPCG(1, 2)), time.Unix(0, 0)
	var w window
	var passed []time.Time
	for range 1000 {
		now = now.Add(time.Duration(random.IntN(20)) * time.Millisecond)
		for w.opens(r, now).After(now) {
			now = w.opens(r, now)
		}
		w.add(r, now, 1)
		if passed = append(passed, now); len(passed) > 7 && now.Sub(passed[len(passed)-8]) < r.period {
			t.Fatalf("eight passed within %s", now.Sub(passed[len(passed)-8]))
		}
	}
	if perSecond := 1000 / now.Sub(passed[0]).Seconds(); perSecond < 6.8 {
		t.Errorf("only %.2f pass each second", perSecond)
	}
}

func TestExcessCountsAgainstLaterPeriods(t *testing.T) {
	r, start := rate{limit: 10, period: time.Second}, time.Unix(0, 0)
	var w window
	w.add(r, start, 35)
	now := start
	for w.opens(r, now).After(now) {
		now = w.opens(r, now)
	}
	if waited := now.Sub(start).Round(time.Second / 10); waited != 3*time.Second {
		t.Errorf("it opens after %s", waited)
	}
}
