package dedup

import (
	"strconv"
	"testing"
)

func TestTheRepeatFilterClearsMostSingleKeys(t *testing.T) {
	const keys, repeated = 20_000, 1000
	f := newRepeatFilter(keys, 0.1, 1<<20)
	for n := range keys + repeated {
		f.add([]byte(strconv.Itoa(n % keys)))
	}
	mistaken := 0
	for n := range keys {
		if suspect := f.mayRepeat([]byte(strconv.Itoa(n))); n < repeated && !suspect {
			t.Fatalf("%d is not taken for repeated", n)
		} else if n >= repeated && suspect {
			mistaken++
		}
	}
	if mistaken > keys/10 {
		t.Errorf("%d of %d single keys are taken for repeated", mistaken, keys-repeated)
	}
}
