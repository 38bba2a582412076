package cache

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"github.com/weirflow/weir/processors"
)

// An entry stands in one of several lines, and the first in the lowest line is evicted. By
// frequency, each use moves an entry up a line. By recency, it moves to the end of its own.
const lines = 16

// The store has an entry's value and its place under separate keys, so that a use rewrites no value.
const (
	valuePrefix = "v"
	placePrefix = "p"
	// Under slotPrefix, a line and a position lead back to the entry.
	slotPrefix = "s"
	ledgerKey  = "ledger"
	maxKey     = 200
)

var errMalformed = errors.New("an entry of the cache is malformed")

// A cache is one session's view.
type cache struct {
	store processors.Store
	// most is 0 for no limit. Entries that are put without a limit stand in no line, and are never evicted.
	most     int64
	eviction string
}

type ledger struct {
	Entries int64
	// Lines has the first position that may be taken, and the next free one.
	Lines [lines]struct{ First, Next uint64 }
}

type place struct {
	Line     uint8
	Position uint64
}

func (p place) slot() string { return fmt.Sprintf("%s%x%016x", slotPrefix, p.Line, p.Position) }

// stored gives a long key a fixed length. No other key has that one.
func stored(key string) string {
	if len(key) < maxKey {
		return key
	}
	digest := sha256.Sum256([]byte(key))
	return key[:maxKey] + string(digest[:])
}

func load[T any](store processors.Store, key string) (v T, found bool, err error) {
	data, err := store.State(key)
	if data != nil {
		_, err = binary.Decode(data, binary.BigEndian, &v)
	}
	return v, data != nil, err
}

func save[T any](store processors.Store, key string, v T) {
	data, _ := binary.Append(nil, binary.BigEndian, v)
	store.SetState(key, data)
}

// get returns nil for a key that the cache lacks. since is when the value was put.
func (c *cache) get(key string) (value []byte, since time.Time, err error) {
	data, err := c.store.State(valuePrefix + stored(key))
	if data == nil || err != nil {
		return nil, since, err
	} else if len(data) < 8 {
		return nil, since, errMalformed
	}
	if c.most > 0 && c.eviction != "First In, First Out" {
		err = c.queue(stored(key), true)
	}
	return data[8:], time.UnixMilli(int64(binary.BigEndian.Uint64(data))), err
}

func (c *cache) put(key string, value []byte) error {
	c.store.SetState(valuePrefix+stored(key), append(binary.BigEndian.AppendUint64(nil, uint64(time.Now().UnixMilli())), value...))
	if c.most == 0 {
		return nil
	}
	return c.queue(stored(key), false)
}

func (c *cache) remove(key string) error {
	l, _, err := load[ledger](c.store, ledgerKey)
	if err == nil {
		_, err = c.leave(&l, stored(key))
		c.store.SetState(valuePrefix+stored(key), nil)
		save(c.store, ledgerKey, l)
	}
	return err
}

// leave takes an entry out of its line, and returns the place that it had, if any.
func (c *cache) leave(l *ledger, key string) (place, error) {
	p, found, err := load[place](c.store, placePrefix+key)
	if found {
		l.Entries--
		c.store.SetState(p.slot(), nil)
		c.store.SetState(placePrefix+key, nil)
	}
	return p, err
}

// queue moves an entry to the end of its line, after making room for it.
func (c *cache) queue(key string, isUse bool) error {
	l, _, err := load[ledger](c.store, ledgerKey)
	p, leaveErr := c.leave(&l, key)
	if err = errors.Join(err, leaveErr); err == nil {
		err = c.evict(&l)
	}
	if isUse && c.eviction == "Least Frequently Used" {
		p.Line++
	}
	p.Line = min(p.Line, lines-1)
	p.Position = l.Lines[p.Line].Next
	l.Lines[p.Line].Next++
	l.Entries++
	c.store.SetState(p.slot(), []byte(key))
	save(c.store, placePrefix+key, p)
	save(c.store, ledgerKey, l)
	return err
}

func (c *cache) evict(l *ledger) error {
	for i := range l.Lines {
		for line := &l.Lines[i]; l.Entries >= c.most && line.First < line.Next; line.First++ {
			key, err := c.store.State(place{uint8(i), line.First}.slot())
			if key != nil {
				c.store.SetState(valuePrefix+string(key), nil)
				_, err = c.leave(l, string(key))
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
