package cluster

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAValueKeepsItsPartitionInEveryRelease(t *testing.T) {
	// These are the low bytes of the values that xxHash publishes for XXH64.
	for value, want := range map[string]int{"": 0x99, "a": 0x5b, "abc": 0x99} {
		if got := partitionOf(value); got != want {
			t.Errorf("%q is in %#x, want %#x", value, got, want)
		}
	}
}

func TestEveryAddressAndPartitionKeepsAReader(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	var r roster
	addresses := map[string]bool{}
	for range 3000 {
		name := string(rune('a' + random.IntN(5)))
		m, isMember := r.Members[name]
		others := r.names(func(other string, m member) bool { return other != name && m.State == Active })
		switch action := random.IntN(6); {
		case action == 0 || !isMember:
			r.join(name, member{Folder: string(rune('x' + random.IntN(2)))})
			addresses[r.Members[name].Address] = true
		case others == nil:
		case action == 1:
			r.assign([]int{random.IntN(partitions + 1)}, others)
		case action == 2 && m.State == Active:
			r.beginDrain(name, others[0])
		case action == 3 && m.State == Draining:
			r.endDrain(name)
		case action == 4:
			r.remove(name, others[0])
		case action == 5:
			single := r.Owners[singlePartition]
			r.rebalance(others)
			counts := r.owned()
			if slices.ContainsFunc(others, func(other string) bool { return counts[other] > counts[leastOwning(others, counts)]+1 }) || r.Owners[singlePartition] != single {
				t.Fatalf("%v own %v after rebalancing", others, counts)
			}
		}
		for address := range addresses {
			if reader, _ := r.readerOf(address); r.Members[reader].State != Active && r.Members[reader].State != Draining {
				t.Fatalf("%s is read by %q in %+v", address, reader, r.Members)
			}
		}
		for owner := range maps.Values(r.Owners) {
			if r.Members[owner].State != Active {
				t.Fatalf("%s owns a partition in %+v", owner, r.Members)
			}
		}
		for name, m := range r.Members {
			if heir := r.Members[m.Heir].State; m.State == Draining && (m.Heir == name || heir != Active && heir != Draining) {
				t.Fatalf("%s has no heir in %+v", name, r.Members)
			}
		}
	}
}

func TestReceiptsKnowJustWhatHasArrived(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for range 200 {
		var own, inherited receipts
		var arrived [40]bool
		for range 6 {
			after := random.Uint64N(30)
			s := stretch{after, after + 1 + random.Uint64N(8)}
			if random.IntN(2) == 0 {
				own = own.with("span", s).with("other", stretch{0, 40})
			} else {
				inherited = inherited.with("span", s)
			}
			for number := s.After + 1; number <= s.Last; number++ {
				arrived[number] = true
			}
		}
		for number := uint64(1); number < 40; number++ {
			if all := own.joined(inherited); all.of("span").covers(stretch{number - 1, number}) != arrived[number] {
				t.Fatalf("%v is wrong about %d", all, number)
			}
		}
	}
}
