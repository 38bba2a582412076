package history

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/weirflow/weir/flowfile/disk"
)

func add(t *testing.T, s *Set, entries [][]byte) {
	t.Helper()
	slices.SortFunc(entries, bytes.Compare)
	err := s.Add(t.Context(), func(add func([]byte) error) (err error) {
		for _, e := range entries {
			err = errors.Join(err, add(e))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func between(s *Set, low, high uint64) (found [][]byte, err error) {
	err = s.Find(low, high, func(entries []byte) error {
		found = slices.AppendSeq(found, slices.Chunk(bytes.Clone(entries), s.width))
		return nil
	})
	slices.SortFunc(found, bytes.Compare)
	return found, err
}

// randomEntries have few prefixes, so that equal ones cross the ends of pages.
func randomEntries(r *rand.Rand, n, width, prefixes int) (entries [][]byte) {
	for range n {
		e := binary.BigEndian.AppendUint64(nil, uint64(r.IntN(prefixes)))
		for len(e) < width {
			e = append(e, byte(r.Uint32()))
		}
		entries = append(entries, e)
	}
	return entries
}

func TestASetAgreesWithAList(t *testing.T) {
	for _, c := range []struct{ width, prefixes, most int }{{9, 5, 600}, {32, 3000, 300}, {3000, 40, 20}} {
		r := rand.New(rand.NewPCG(1, uint64(c.width)))
		folder := In(disk.OS{}, t.TempDir())
		s := folder.Open(c.width, nil)
		var all [][]byte
		for range 40 {
			entries := randomEntries(r, r.IntN(c.most), c.width, c.prefixes)
			add(t, s, entries)
			all = append(all, entries...)
			low := uint64(r.IntN(c.prefixes))
			high := low + uint64(r.IntN(3))
			want := slices.DeleteFunc(slices.Clone(all), func(e []byte) bool { n := binary.BigEndian.Uint64(e); return n < low || n > high })
			slices.SortFunc(want, bytes.Compare)
			if got, err := between(s, low, high); err != nil || !slices.EqualFunc(got, want, bytes.Equal) {
				t.Fatalf("width %d: found %d entries, want %d: %v", c.width, len(got), len(want), err)
			}
		}
		files := s.Files()
		s.Close()
		if left, _ := os.ReadDir(folder.dir); len(files) > 4 || len(left) != len(files) {
			t.Errorf("the set lies in %d files, and the folder has %d", len(files), len(left))
		}
		s = In(disk.OS{}, folder.dir).Open(c.width, files)
		if found, err := s.Has(all[0]); !found || err != nil || s.Len() != int64(len(all)) {
			t.Errorf("opened again it has %d entries, and the first is found: %t, %v", s.Len(), found, err)
		}
		s.Close()
	}
}

func TestEntriesWithTheSameFirstBytesAreToldApart(t *testing.T) {
	s := In(disk.OS{}, t.TempDir()).Open(9, nil)
	defer s.Close()
	add(t, s, [][]byte{[]byte("12345678a")})
	if found, err := s.Has([]byte("12345678b")); found || err != nil {
		t.Errorf("found: %t, %v", found, err)
	}
}

func TestDamageIsAnErrorAndNeverAMiss(t *testing.T) {
	dir := t.TempDir()
	s := In(disk.OS{}, dir).Open(32, nil)
	add(t, s, randomEntries(rand.New(rand.NewPCG(1, 2)), 150, 32, 1000))
	files := s.Files()
	s.Close()
	path := s.folder.path(files[0].Name)
	whole, _ := os.ReadFile(path)
	for at := 0; at < len(whole); at += 7 {
		flipped := bytes.Clone(whole)
		flipped[at] ^= 4
		for _, damaged := range [][]byte{flipped, whole[:at]} {
			if err := os.WriteFile(path, damaged, 0o600); err != nil {
				t.Fatal(err)
			}
			s := In(disk.OS{}, dir).Open(32, files)
			_, err := between(s, 0, math.MaxUint64)
			if _, isPath := errors.AsType[*fs.PathError](err); !isPath || !errors.Is(err, errDamaged) {
				t.Fatalf("damage at byte %d gave %v", at, err)
			}
			s.Close()
		}
	}
}

func TestDatasetNames(t *testing.T) {
	for name, isValid := range map[string]bool{
		"my-ws/my-ds": true, "工作區/問 答": true, "a": false, "a/": false, "/a": false, "a/b/c": false, "../a": false, "a/ b": false, "a/b\n": false,
	} {
		if err := CheckDataset(name); (err == nil) != isValid {
			t.Errorf("%q: %v", name, err)
		}
	}
}
