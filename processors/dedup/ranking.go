package dedup

import (
	"encoding/binary"
	"unicode/utf8"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/internal/spill"
)

func hashFields() []record.Field {
	return []record.Field{
		{Name: "__dedup_hash", Type: &record.Type{Kind: record.Long}},
		{Name: "__dedup_weight", Type: &record.Type{Kind: record.Int}},
		{Name: "__dedup_rnk", Type: &record.Type{Kind: record.Int}},
	}
}

// A ranking is what DedupExact and DedupFuzzy collect: the texts' hashes, both in input order and in the order of a key.
type ranking struct {
	hashes *spill.Log
	sorter *spill.Sorter
	texts  int64
	entry  []byte
}

func newRanking(j *processors.RecordJob, budget int64) ranking {
	return ranking{hashes: spill.NewLog(j.Session.TempDir()), sorter: spill.NewSorter(j.Session.TempDir(), budget)}
}

// add ranks the next text by group, then with the greatest weight first, then in input order.
func (r *ranking) add(hash uint64, group []byte, weight int) error {
	r.hashes.Add(nil, int64(hash))
	r.entry = binary.BigEndian.AppendUint64(append(r.entry[:0], group...), ^uint64(weight))
	// With the number in the key, no two keys tie, which the sorter settles more slowly.
	r.entry = binary.BigEndian.AppendUint64(r.entry, uint64(r.texts))
	r.texts++
	key := len(r.entry)
	r.entry = binary.BigEndian.AppendUint64(r.entry, hash)
	return r.sorter.Add(r.entry[:key], r.entry[key:])
}

// ranked takes apart one of the sorter's entries.
func ranked(key, payload []byte) (group []byte, text int64, hash uint64) {
	return key[:len(key)-16], int64(binary.BigEndian.Uint64(key[len(key)-8:])), binary.BigEndian.Uint64(payload)
}

func (r *ranking) annotator() func([]byte, int64, []record.Column) error {
	r.sorter.Close()
	next := r.hashes.Reader()
	return func(text []byte, _ int64, columns []record.Column) error {
		_, hash, err := next()
		if columns != nil {
			columns[0].AppendInt(hash)
			columns[1].AppendInt(int64(utf8.RuneCount(text)))
			columns[2].AppendInt(1)
		}
		return err
	}
}

func (r *ranking) close() {
	r.hashes.Close()
	r.sorter.Close()
}
