package repo

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"
)

func addContent(r *Repo, n int) {
	q, e := r.Queue("q"), withContent(r, n)
	check(r.Update(func(c *Commit) { c.Add(q, e) }))
	r.Content().Release(e.FlowFile.Content)
}

func filesIn(dir, sub string) int { return len(must(filepath.Glob(filepath.Join(dir, sub, "*")))) }

func editDatabase(dir string, change func(stored []byte) []byte) {
	path := filepath.Join(dir, databaseFile)
	check(os.WriteFile(path, change(must(os.ReadFile(path))), 0o600))
}

func flipNewestMeta(stored []byte) []byte {
	const txid = 16 + 48
	at := txid
	if other := txid + os.Getpagesize(); binary.NativeEndian.Uint64(stored[other:]) > binary.NativeEndian.Uint64(stored[at:]) {
		at = other
	}
	stored[at-8] ^= 1
	return stored
}

func rekey(b *bolt.Bucket, change func(key []byte)) error {
	key, value := b.Cursor().First()
	old, changed, value := bytes.Clone(key), bytes.Clone(key), bytes.Clone(value)
	change(changed)
	return errors.Join(b.Delete(old), b.Put(changed, value))
}

func TestContentOfALostCommitIsSetAside(t *testing.T) {
	r := must(Open(t.TempDir(), Options{}))
	for round := 1; round <= 2; round++ {
		addContent(r, round)
		check(r.Close())
		editDatabase(r.dir, flipNewestMeta)
		r = must(Open(r.dir, Options{}))
		if got := filesIn(r.dir, lostDir); got != round || !strings.Contains(r.Warning(), lostDir) {
			t.Errorf("%d files are set aside, want %d; the warning is %q", got, round, r.Warning())
		}
	}
	addContent(r, 3)
	if r = reopen(r); r.Warning() != "" {
		t.Errorf("a sound folder gives %q", r.Warning())
	}
	check(r.Close())
}

func TestOpenNamesDamageAndDeletesNothing(t *testing.T) {
	page := os.Getpagesize()
	inHolds := func(change func(*bolt.Bucket) error) func(string) {
		return func(dir string) {
			tamper(dir, func(tx *bolt.Tx) error { return change(tx.Bucket([]byte(holdsBucket))) })
		}
	}
	raw := func(change func([]byte) []byte) func(string) {
		return func(dir string) { editDatabase(dir, change) }
	}
	for name, damage := range map[string]func(dir string){
		"a changed key":       inHolds(func(b *bolt.Bucket) error { return rekey(b, func(key []byte) { key[7] ^= 2 }) }),
		"a missing hold":      inHolds(func(b *bolt.Bucket) error { return b.Delete(numberKey(1)) }),
		"cut to four pages":   raw(func(b []byte) []byte { return b[:4*page] }),
		"cut to two pages":    raw(func(b []byte) []byte { return b[:2*page] }),
		"cut within a header": raw(func(b []byte) []byte { return b[:100] }),
		"no headers":          raw(func(b []byte) []byte { return append(make([]byte, 2*page), b[2*page:]...) }),
		"only headers":        raw(func(b []byte) []byte { return append(b[:2*page], make([]byte, len(b))...) }),
		"a renamed bucket":    raw(func(b []byte) []byte { return bytes.ReplaceAll(b, []byte(eventsBucket), []byte("eventz")) }),
	} {
		t.Run(name, func(t *testing.T) {
			r := must(Open(t.TempDir(), Options{}))
			addContent(r, 1)
			check(r.Close())
			damage(r.dir)
			// The second try would find the folder locked if the first had left it so.
			for range 2 {
				if _, err := Open(r.dir, Options{}); !errors.Is(err, ErrDamaged) || filesIn(r.dir, contentDir) != 1 {
					t.Fatalf("got %v, and %d content files", err, filesIn(r.dir, contentDir))
				}
			}
		})
	}
}

func TestDamageWhileOpenIsAnError(t *testing.T) {
	for _, pages := range []int{0, 2} {
		r := must(Open(t.TempDir(), Options{}))
		fill(r, r.Queue("q"), 0, 5)
		r = reopen(r)
		check(os.Truncate(filepath.Join(r.dir, databaseFile), int64(pages*os.Getpagesize())))
		_, stateErr := r.State("s", "k")
		_, eventsErr := r.Events(0, 1)
		queueErr := r.Queue("q").Err()
		writeErr := r.Update(func(c *Commit) { c.SetState("s", "k", []byte("v")) })
		for i, err := range []error{stateErr, eventsErr, queueErr, writeErr, r.Close()} {
			if !errors.Is(err, ErrDamaged) {
				t.Errorf("with %d pages left, call %d gave %v", pages, i, err)
			}
		}
	}
}

func TestLostEntriesAreReportedAndNotReadable(t *testing.T) {
	for name, damage := range map[string]func(*bolt.Bucket) error{
		"a changed key": func(b *bolt.Bucket) error { return rekey(b, func(key []byte) { key[7]-- }) },
		"a missing run": func(b *bolt.Bucket) error { return b.Delete(span{maxRunEntries, maxRunEntries}.key()) },
	} {
		r := must(Open(t.TempDir(), Options{}))
		fill(r, r.Queue("q"), 0, maxRunEntries+5)
		check(r.Close())
		tamper(r.dir, func(tx *bolt.Tx) error { return damage(tx.Bucket([]byte(queuesBucket)).Bucket([]byte("q"))) })
		r = must(Open(r.dir, Options{}))
		q := r.Queue("q")
		readable, _ := q.Readable()
		if all, _ := q.Size(); readable != 5 || all != maxRunEntries+5 || !errors.Is(q.Err(), ErrDamaged) {
			t.Errorf("with %s, %d of %d are readable, and the error is %v", name, readable, all, q.Err())
		}
		check(r.Close())
	}
}

func TestTheHeadAndEndedPenaltiesTakeTurns(t *testing.T) {
	r := must(Open(t.TempDir(), Options{}))
	defer func() { check(r.Close()) }()
	q, now := r.Queue("q"), time.Now()
	fill(r, q, 0, 4)
	for _, e := range []*Entry{q.Take(now, true), q.Take(now, true)} {
		r.Penalize(e, now)
	}
	if got := takeAll(q); !slices.Equal(got, []int{0, 2, 1, 3}) {
		t.Errorf("took %v", got)
	}
}
