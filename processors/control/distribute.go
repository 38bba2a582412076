package control

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/internal/whole"
)

const distributedTo = "distribute.load.relationship"

type distributeConfig struct {
	Count    int                  `prop:"numberOfRelationships" default:"1" min:"1" doc:"How many relationships there are."`
	Strategy string               `prop:"distributionStrategy" default:"round robin" choices:"round robin|next available|overflow" doc:"round robin takes turns, and waits while any queue is full. next available passes over the full ones. overflow takes the first that has room."`
	Weights  []processors.Dynamic `prop:",dynamic" doc:"Named as a relationship: how many FlowFiles it gets in its turn, instead of 1."`
}

// Distribute returns the type DistributeLoad.
func Distribute() *processors.Type {
	return processors.Define(processors.Spec{
		Type:          "DistributeLoad",
		Category:      category,
		Summary:       "Deals FlowFiles out to numbered relationships.",
		Relationships: []processors.Relationship{{Name: "1", Count: "numberOfRelationships", Doc: "One share of the FlowFiles."}},
		Writes:        []processors.Attribute{{Name: distributedTo, Doc: "The relationship that it went to."}},
		Example:       processors.Example{Doc: "Send three of four FlowFiles one way.", YAML: "properties: {numberOfRelationships: 2}\ndynamic: {1: 3}", Filename: "a.txt", Input: "work", Output: "work"},
		Pure:          true,
	}, newDealer)
}

func newDealer(c distributeConfig) (_ processors.Processor, err error) {
	d := &dealer{weights: slices.Repeat([]int64{1}, min(c.Count, 1<<16)), keepsTurns: c.Strategy != "overflow"}
	for _, w := range c.Weights {
		n, _ := strconv.Atoi(strings.TrimSpace(w.Name))
		weight, bad := whole.Property{Key: w.Name, Template: w.Value, Least: 1}.Of(nil)
		if n < 1 || n > len(d.weights) {
			bad = processors.Invalid(w.Name, "a weight is named as a relationship, from 1 to %d", c.Count)
		} else {
			d.weights[n-1] = weight
		}
		err = errors.Join(err, bad)
	}
	if c.Strategy == "round robin" {
		return d, err
	}
	return balancer{d}, err
}

type dealer struct {
	weights    []int64
	keepsTurns bool

	mu sync.Mutex
	// turn is the relationship's position, and dealt how many it has had in this turn.
	turn  int
	dealt int64
}

// next returns "" if no relationship has room.
func (d *dealer) next(hasRoom func(string) bool) string {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.keepsTurns {
		d.turn, d.dealt = 0, 0
	}
	for range len(d.weights) + 1 {
		if name := strconv.Itoa(d.turn + 1); d.dealt < d.weights[d.turn] && hasRoom(name) {
			d.dealt++
			return name
		}
		d.turn, d.dealt = (d.turn+1)%len(d.weights), 0
	}
	return ""
}

func (d *dealer) deal(s processors.Session, hasRoom func(string) bool) {
	for f := s.Next(); f != nil; f = s.Next() {
		name := d.next(hasRoom)
		if name == "" {
			s.Requeue(f)
			return
		}
		f.Set(distributedTo, name)
		s.Transfer(f, name)
	}
}

func (d *dealer) Process(ctx context.Context, s processors.Session) error {
	if processors.IsPreview(ctx) {
		d = &dealer{weights: d.weights}
	}
	d.deal(s, func(string) bool { return true })
	return nil
}

type balancer struct{ *dealer }

func (b balancer) Balance(_ context.Context, s processors.Session, hasRoom func(string) bool) error {
	b.deal(s, hasRoom)
	return nil
}
