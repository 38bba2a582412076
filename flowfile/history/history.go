// Package history keeps large sets of equally long entries, such as hashes, in
// sorted, immutable and checksummed files. Looking up an entry reads about one
// page of each file, and a set has only a few. It imports only layer 0.
//
// Its errors are *fs.PathError, for damage too: neither is the fault of the data at hand.
package history

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"slices"
)

// growth is how much larger each file of a set is than the next. A higher one
// means fewer files to look in, and more rewriting.
const growth = 8

// A Set is a history. Changing it writes new files and touches no old one, so
// the list that Files gave stays valid until someone removes them. It is not safe for concurrent use.
type Set struct {
	folder  *Folder
	width   int
	readers []*reader
	// own holds the files that this set wrote, and that nobody has been told of.
	own map[string]bool
}

// A File is one part of a set.
type File struct {
	Name    string `json:"name"`
	Entries int64  `json:"entries"`
	Size    int64  `json:"size"`
}

// Open returns the set that lies in the given files, whose entries have width bytes: at least 8.
func (f *Folder) Open(width int, files []File) *Set {
	s := &Set{folder: f, width: width, own: map[string]bool{}}
	for _, file := range files {
		s.readers = append(s.readers, newReader(f, file, width))
	}
	return s
}

// Len returns the number of entries.
func (s *Set) Len() (n int64) {
	for _, r := range s.readers {
		n += r.Entries
	}
	return n
}

// Find calls visit with runs of the entries whose first 8 bytes, as a big-endian
// number, lie from low to high. It is quickest if low rises from call to call.
func (s *Set) Find(low, high uint64, visit func(entries []byte) error) error {
	for _, r := range s.readers {
		if err := r.find(low, high, visit); err != nil {
			return err
		}
	}
	return nil
}

// Has reports whether the set holds an entry. It is quickest if the entries rise from call to call.
func (s *Set) Has(entry []byte) (found bool, err error) {
	prefix := binary.BigEndian.Uint64(entry)
	err = s.Find(prefix, prefix, func(entries []byte) error {
		for other := range slices.Chunk(entries, s.width) {
			found = found || bytes.Equal(other, entry)
		}
		return nil
	})
	return found, err
}

// Add calls fill, which gives new entries to add in the order of their bytes. Find
// sees them only afterwards, and may be called meanwhile. On an error, none is added.
func (s *Set) Add(ctx context.Context, fill func(add func(entry []byte) error) error) error {
	added, err := s.write(fill)
	if err != nil || added == nil {
		return err
	}
	from, entries := len(s.readers), added.Entries
	for from > 0 && entries*growth > s.readers[from-1].Entries {
		from--
		entries += s.readers[from].Entries
	}
	if from < len(s.readers) {
		small := added
		added, err = s.write(func(add func([]byte) error) error {
			return merge(ctx, append(slices.Clone(s.readers[from:]), small), add)
		})
		if s.drop(small); err != nil {
			return err
		}
		s.drop(s.readers[from:]...)
	}
	s.readers = append(s.readers[:from], added)
	return nil
}

// write returns nil if fill adds nothing.
func (s *Set) write(fill func(add func([]byte) error) error) (*reader, error) {
	w := &writer{folder: s.folder, layout: layoutFor(s.width)}
	err := fill(w.add)
	if err = errors.Join(err, w.close()); err != nil || w.file.Entries == 0 {
		s.folder.Remove(w.file.Name)
		return nil, err
	}
	s.own[w.file.Name] = true
	return newReader(s.folder, w.file, s.width), nil
}

func (s *Set) drop(readers ...*reader) {
	for _, r := range readers {
		if r.close(); s.own[r.Name] {
			delete(s.own, r.Name)
			s.folder.Remove(r.Name)
		}
	}
}

// Files returns the files that the set now lies in. From then on, removing them is the caller's job.
func (s *Set) Files() (files []File) {
	clear(s.own)
	for _, r := range s.readers {
		files = append(files, r.File)
	}
	return files
}

// Close removes what was written since the last call of Files.
func (s *Set) Close() {
	s.drop(s.readers...)
	s.readers = nil
}
