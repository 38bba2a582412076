package repo

import (
	"bytes"
	"cmp"
	"fmt"

	bolt "go.etcd.io/bbolt"
)

type stateKey struct{ scope, key string }

type stateChange struct {
	stateKey
	value  []byte
	ticket Ticket
}

// State returns a copy of a value as of the latest submitted commit, or nil.
func (r *Repo) State(scope, key string) (value []byte, err error) {
	r.mu.Lock()
	change, found := r.unwritten[stateKey{scope, key}]
	r.mu.Unlock()
	if found {
		return bytes.Clone(change.value), nil
	}
	err = r.viewScope(scope, func(b *bolt.Bucket) error {
		c := b.Cursor()
		found, stored := c.Seek([]byte(key))
		if string(found) == key {
			value, err = unsealed(found, bytes.Clone(stored))
			return err
		}
		// A search that a damaged key has misled ends beside that key.
		before, storedBefore := c.Prev()
		return cmp.Or(checkNeighbour(found, stored), checkNeighbour(before, storedBefore))
	})
	return value, err
}

func checkNeighbour(key, stored []byte) error {
	if key == nil {
		return nil
	}
	_, err := unsealed(key, stored)
	return err
}

// States returns a copy of every value in a scope. With ErrDamaged it still
// returns those that can be read, and nil for the others.
func (r *Repo) States(scope string) (map[string][]byte, error) {
	// The lock keeps a change from leaving unwritten between the two reads.
	r.mu.Lock()
	defer r.mu.Unlock()
	values := map[string][]byte{}
	err := r.viewScope(scope, func(b *bolt.Bucket) error {
		var damage error
		c := b.Cursor()
		for key, stored := c.First(); key != nil; key, stored = c.Next() {
			value, err := unsealed(key, stored)
			values[string(key)], damage = bytes.Clone(value), cmp.Or(damage, err)
		}
		return damage
	})
	for _, change := range r.unwritten {
		switch {
		case change.scope != scope:
		case change.value == nil:
			delete(values, change.key)
		default:
			values[change.key] = bytes.Clone(change.value)
		}
	}
	return values, err
}

// HasStates reports whether a scope may have a value. It is quicker than looking for many that are not there.
func (r *Repo) HasStates(scope string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	for key := range r.unwritten {
		if key.scope == scope {
			return true
		}
	}
	var first []byte
	err := r.viewScope(scope, func(b *bolt.Bucket) error {
		first, _ = b.Cursor().First()
		return nil
	})
	return first != nil || err != nil
}

func (r *Repo) viewScope(scope string, view func(*bolt.Bucket) error) error {
	err := r.db.view(func(tx *bolt.Tx) error {
		if b := tx.Bucket([]byte(stateBucket)).Bucket([]byte(scope)); b != nil {
			return view(b)
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("state of %s: %w", scope, err)
	}
	return nil
}

func writeState(tx *bolt.Tx, group []*Commit) error {
	for _, c := range group {
		for _, change := range c.state {
			b, err := namedBucket(tx.Bucket([]byte(stateBucket)), []byte(change.scope))
			if err != nil {
				return err
			}
			if change.value == nil {
				err = b.Delete([]byte(change.key))
			} else {
				err = b.Put([]byte(change.key), sealed([]byte(change.key), bytes.Clone(change.value)))
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
