package dedup

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"hash"
	"strings"
	"sync"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/flowfile/history"
	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/internal/pathkey"
	"github.com/weirflow/weir/processors/internal/spill"
)

const hashAttribute = "record.hash.value"

// acrossFiles is DeduplicateRecord's strategy that looks keys up in a dataset.
type acrossFiles struct {
	dataset          string
	create, remember bool
	identifier       expr.Template
	newHash          func() hash.Hash
	spec             history.Spec
	warning          sync.Once
}

func newAcrossFiles(c deduplicateConfig, paths pathkey.Paths) (*acrossFiles, error) {
	dataset, err := datasetNamed(c.Workspace, c.Dataset)
	a := &acrossFiles{dataset: dataset, create: c.CreateDataset, remember: c.Remember, identifier: c.Identifier, newHash: sha256.New}
	switch c.Algorithm {
	case "SHA-512":
		a.newHash = sha512.New
	case "none":
		err = errors.Join(err, processors.Invalid("recordHashingAlgorithm", "a dataset holds digests, not whole keys; choose SHA-256 or SHA-512"))
	}
	low, lowErr := a.identify(nil, []byte{0})
	if high, _ := a.identify(nil, []byte{0xff}); c.Identifier.String() != "" && lowErr == nil && low == high {
		err = errors.Join(err, processors.Invalid("cacheIdentifier", "it lacks ${%s}, so all records of a FlowFile would have the same key", hashAttribute))
	}
	a.spec = history.Spec{Kind: "key", Field: cmp.Or(strings.Join(paths.Names(), ", "), "*"), Width: a.newHash().Size(), Source: c.Algorithm + " digests"}
	return a, err
}

func (a *acrossFiles) identify(f *flowfile.FlowFile, digest []byte) (string, error) {
	return a.identifier.EvalWith(expr.Scope{FlowFile: f, Variables: func(name string) (string, bool) {
		return hex.EncodeToString(digest), name == hashAttribute
	}})
}

func (a *acrossFiles) separate(ctx context.Context, t *task, key *pathkey.Key, in *spellings) error {
	j := t.job
	sorter := spill.NewSorter(j.Session.TempDir(), t.budget)
	defer sorter.Close()
	digester := a.newHash()
	var entry []byte
	digest := func(of []byte) {
		digester.Reset()
		digester.Write(of)
		entry = digester.Sum(entry[:0])
	}
	var total int64
	collect := func(records record.Batches) error {
		return eachKey(records, key, key.AppendLasting, func(key []byte, row int64) error {
			if digest(key); a.identifier.String() != "" {
				identifier, err := a.identify(j.FlowFile, entry)
				if err != nil {
					return err
				}
				digest([]byte(identifier))
			}
			entry, total = binary.BigEndian.AppendUint64(entry, uint64(row)), row+1
			return sorter.Add(entry, nil)
		})
	}
	err := collect(j.In)
	if err == nil {
		err = in.rescanAsWritten(j, key, collect)
	}
	if err != nil {
		return err
	}
	return j.Session.History(a.dataset, a.create, a.spec, func(past *history.Set) (added int64, err error) {
		kept := bytes.Repeat([]byte{0xff}, int(total/8+1))
		if a.remember {
			err = past.Add(ctx, func(add func([]byte) error) error { return a.decide(ctx, sorter, past, kept, add) })
		} else {
			a.warnIfEmpty(j.Session, past)
			err = a.decide(ctx, sorter, past, kept, nil)
		}
		if err == nil {
			err = j.Rescan(func(in record.Batches) error { return t.writeDecided(in, 0, kept) })
		}
		if err != nil {
			return 0, err
		}
		if a.remember {
			added = t.kept.Count()
		}
		// The outputs end here, so that the FlowFile cannot fail once the history has its keys.
		return added, errors.Join(t.kept.Close(), t.dropped.Close())
	})
}

// decide clears the bit of each row with a digest that is known. Given add, it calls that for a new one, which later rows then find known.
func (a *acrossFiles) decide(ctx context.Context, sorter *spill.Sorter, past *history.Set, kept []byte, add func(digest []byte) error) error {
	var last []byte
	var seen bool
	var lastRow uint64
	return sorter.Each(ctx, func(entry, _ []byte) (err error) {
		digest, row := entry[:a.spec.Width], binary.BigEndian.Uint64(entry[a.spec.Width:])
		if !bytes.Equal(digest, last) {
			last = append(last[:0], digest...)
			seen, err = past.Has(digest)
		} else if row == lastRow {
			// Both spellings of the row are the same.
			return nil
		}
		if lastRow = row; seen {
			kept[row/8] &^= 1 << (row % 8)
		}
		if seen || err != nil || add == nil {
			return err
		}
		seen = true
		return add(digest)
	})
}

// warnIfEmpty points out NiFi's default, with which one processor alone never finds a duplicate.
func (a *acrossFiles) warnIfEmpty(s processors.Session, past *history.Set) {
	if past.Len() == 0 {
		a.warning.Do(func() {
			s.Log().Warn("no record can be a duplicate: the dataset " + a.dataset + " has no keys for " + a.spec.Field + "; turn cacheEntryIdentifier on to add them")
		})
	}
}
