package history

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"slices"
	"sort"

	"github.com/weirflow/weir/flowfile/disk"
)

var errDamaged = errors.New("this file of a dataset is damaged; restore it, or clear the dataset")

// A reader opens its file on first use.
type reader struct {
	File
	layout
	folder *Folder
	seed   uint32
	in     disk.File
	index  []uint64
	// buffer holds the pages from first up to end, verified.
	buffer     []byte
	first, end int
}

func newReader(folder *Folder, file File, width int) *reader {
	return &reader{File: file, layout: layoutFor(width), folder: folder, seed: seedOf(file.Name)}
}

func (r *reader) damaged() error {
	return &fs.PathError{Op: "read", Path: r.folder.path(r.Name), Err: errDamaged}
}

func (r *reader) readAt(p []byte, offset int64) error {
	n, err := r.in.ReadAt(p, offset)
	if n == len(p) {
		return nil
	} else if errors.Is(err, io.EOF) {
		return r.damaged()
	}
	return err
}

func (r *reader) verified(page int, stored []byte) bool {
	end := len(stored) - checksumSize
	return binary.BigEndian.Uint32(stored[end:]) == checksum(r.seed, page, stored[:end])
}

func (r *reader) pages() int { return int((r.Entries + int64(r.perPage) - 1) / int64(r.perPage)) }

// indexAt is also where the pages end.
func (r *reader) indexAt() int64 { return r.Entries*int64(r.width) + int64(r.pages())*checksumSize }

func (r *reader) open() (err error) {
	if r.index != nil {
		return nil
	}
	f := r.folder
	r.close()
	if r.in, err = f.fs.Open(f.path(r.Name)); err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if r.index = f.indexes[r.Name]; r.index != nil {
		return nil
	}
	stored := make([]byte, r.pages()*prefixSize+checksumSize)
	if err := r.readAt(stored, r.indexAt()); err != nil {
		return err
	} else if !r.verified(-1, stored) {
		return r.damaged()
	}
	r.index = make([]uint64, r.pages())
	for i := range r.index {
		r.index[i] = binary.BigEndian.Uint64(stored[i*prefixSize:])
	}
	f.indexes[r.Name] = r.index
	return nil
}

func (r *reader) close() {
	if r.in != nil {
		_ = r.in.Close()
	}
	r.in, r.index = nil, nil
}

// page returns the entries of page n. If it has to read, it reads ahead towards until.
func (r *reader) page(n, until int) ([]byte, error) {
	if n < r.first || n >= r.end {
		r.first, r.end = n, n
		offset := int64(n) * int64(r.stride)
		count := max(1, min(until-n, bufferSize/r.stride))
		size := int(min(int64(count*r.stride), r.indexAt()-offset))
		r.buffer = slices.Grow(r.buffer[:0], size)[:size]
		if err := r.readAt(r.buffer, offset); err != nil {
			return nil, err
		}
		for stored := range slices.Chunk(r.buffer, r.stride) {
			if !r.verified(r.end, stored) {
				return nil, r.damaged()
			}
			r.end++
		}
	}
	stored := r.buffer[(n-r.first)*r.stride:]
	return stored[:min(len(stored), r.stride)-checksumSize], nil
}

func (r *reader) find(low, high uint64, visit func([]byte) error) error {
	if err := r.open(); err != nil {
		return err
	}
	// The page before the first that starts at low may end in such entries too.
	from, _ := slices.BinarySearch(r.index, low)
	until := from
	for until < len(r.index) && r.index[until] <= high {
		until++
	}
	for n := max(from-1, 0); n < until; n++ {
		page, err := r.page(n, until)
		if err != nil {
			return err
		}
		count := len(page) / r.width
		start := sort.Search(count, func(i int) bool { return binary.BigEndian.Uint64(page[i*r.width:]) >= low })
		end := sort.Search(count, func(i int) bool { return binary.BigEndian.Uint64(page[i*r.width:]) > high })
		if start == end {
			continue
		}
		if err := visit(page[start*r.width : end*r.width]); err != nil {
			return err
		}
	}
	return nil
}

// merge gives add the entries of a few files in order.
func merge(ctx context.Context, readers []*reader, add func([]byte) error) error {
	rest, next := make([][]byte, len(readers)), make([]int, len(readers))
	for {
		least := -1
		for i, r := range readers {
			if len(rest[i]) == 0 && next[i] < r.pages() {
				err := errors.Join(ctx.Err(), r.open())
				if err == nil {
					rest[i], err = r.page(next[i], r.pages())
				}
				if next[i]++; err != nil {
					return err
				}
			}
			if len(rest[i]) > 0 && (least < 0 || bytes.Compare(rest[i][:r.width], rest[least][:r.width]) < 0) {
				least = i
			}
		}
		if least < 0 {
			return nil
		}
		width := readers[least].width
		if err := add(rest[least][:width]); err != nil {
			return err
		}
		rest[least] = rest[least][width:]
	}
}
