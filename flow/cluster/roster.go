package cluster

import (
	"cmp"
	"maps"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/flow/internal/bridge"
	"github.com/weirflow/weir/flowfile"
)

const (
	// partitions is how many parts the values of attributes are divided into. It and the hash can never change.
	partitions = 256
	// singlePartition is that of every singleNode connection.
	singlePartition = partitions
)

func partitionOf(value string) int { return int(xxhash.Sum64String(value) % partitions) }

func isPartitioned(l *flow.Link) bool { return bridge.Crosses(l) && !bridge.IsShared(l) }

func partitionIn(l *flow.Link, f *flowfile.FlowFile) int {
	if l.LoadBalance.Strategy == flow.ByAttribute {
		return partitionOf(f.Get(l.LoadBalance.Attribute))
	}
	return singlePartition
}

// State says whether a node takes work.
type State string

// The states of a node.
const (
	Active   State = "active"
	Draining State = "draining"
	Drained  State = "drained"
	// Down is a node that has not been heard from, and Joining one that has yet to reach NATS.
	Down    State = "down"
	Joining State = "joining"
)

// A roster lists the nodes, up or not.
type roster struct {
	Members map[string]member
	// Former is by address.
	Former map[string]former
	// Owners names the node of each partition that has been used.
	Owners map[int]string
}

type member struct {
	// Address names its mailboxes. It gets a new one each time that it joins.
	Address      string
	Folder, Boot string
	URL          string
	State        State
	// Heir takes over from a node that is draining.
	Heir string
}

// A former member's mailboxes are read by its heir, since FlowFiles may be sent to them long after.
type former struct{ Name, Heir string }

// names lists the members that pass a test, in order.
func (r *roster) names(passes func(name string, m member) bool) (names []string) {
	for _, name := range slices.Sorted(maps.Keys(r.Members)) {
		if passes(name, r.Members[name]) {
			names = append(names, name)
		}
	}
	return names
}

// readerOf returns the node that reads the mailboxes of an address, or "".
func (r *roster) readerOf(address string) (name string, isFormer bool) {
	if f, found := r.Former[address]; found {
		return f.Heir, true
	}
	for name, m := range r.Members {
		if m.Address == address {
			return name, false
		}
	}
	return "", false
}

// join enters a member. It keeps the address and state that it had, unless it has another data folder or has left.
func (r *roster) join(name string, m member) {
	if r.Members == nil {
		*r = roster{map[string]member{}, map[string]former{}, map[int]string{}}
	}
	m.Address, m.State = newID(), Active
	switch old, found := r.Members[name]; {
	case !found || old.State == Drained:
	case old.Folder == m.Folder:
		m.Address, m.State, m.Heir = old.Address, old.State, old.Heir
	default:
		r.retire(name, name)
	}
	r.Members[name] = m
}

func (r *roster) beginDrain(name, heir string) {
	r.setState(name, Draining, heir)
	r.bequeath(name, heir)
}

func (r *roster) endDrain(name string) {
	r.retire(name, r.Members[name].Heir)
	r.setState(name, Drained, "")
}

func (r *roster) remove(name, heir string) {
	if r.Members[name].State != Drained {
		r.retire(name, heir)
	}
	delete(r.Members, name)
}

// retire leaves all that a member has to its heir.
func (r *roster) retire(name, heir string) {
	r.Former[r.Members[name].Address] = former{name, heir}
	for address, f := range r.Former {
		if f.Heir == name {
			r.Former[address] = former{f.Name, heir}
		}
	}
	for other, m := range r.Members {
		if m.Heir == name {
			m.Heir = heir
			r.Members[other] = m
		}
	}
	r.bequeath(name, heir)
}

func (r *roster) bequeath(name, heir string) {
	for partition, owner := range r.Owners {
		if owner == name {
			r.Owners[partition] = heir
		}
	}
}

func (r *roster) setState(name string, state State, heir string) {
	m := r.Members[name]
	m.State, m.Heir = state, heir
	r.Members[name] = m
}

// owned counts the partitions of each node.
func (r *roster) owned() map[string]int {
	counts := map[string]int{}
	for _, owner := range r.Owners {
		counts[owner]++
	}
	return counts
}

func leastOwning(candidates []string, owned map[string]int) string {
	return slices.MinFunc(candidates, func(a, b string) int { return cmp.Compare(owned[a], owned[b]) })
}

// assign gives each partition that has no owner to the candidate with the fewest.
func (r *roster) assign(wanted []int, candidates []string) {
	owned := r.owned()
	for _, partition := range wanted {
		if r.Owners[partition] == "" {
			r.Owners[partition] = leastOwning(candidates, owned)
			owned[r.Owners[partition]]++
		}
	}
}

// rebalance evens out the candidates' partitions with as few moves as it takes, and returns their number.
func (r *roster) rebalance(candidates []string) (moved int) {
	for owned := r.owned(); ; moved++ {
		to := leastOwning(candidates, owned)
		from := slices.MaxFunc(candidates, func(a, b string) int { return cmp.Compare(owned[a], owned[b]) })
		if owned[from]-owned[to] < 2 {
			return moved
		}
		// With two or more, it has one that is not singlePartition.
		partition := 0
		for r.Owners[partition] != from {
			partition++
		}
		r.Owners[partition] = to
		owned[from]--
		owned[to]++
	}
}
