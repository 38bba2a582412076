package dedup

import (
	"bytes"
	"fmt"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/processors/internal/spill"
)

// runs follows sorted input from one run of equal keys to the next.
type runs struct {
	columns  []int
	previous [][]byte
	wasNull  []bool
	// directions has 1 or -1 for each field, once two of its values have shown which way it is sorted.
	// Changes to or from null have their own, since some sorts put nulls lowest and others highest.
	directions, nullDirections []int
	current                    []byte
	// length is the number of records in this run so far.
	length int64
}

// add takes the next record. If it starts a new run, ended is the length of the one before.
func (r *runs) add(b *record.Batch, row int) (ended int64, err error) {
	changed := false
	for i, column := range r.columns {
		r.current = b.Columns[column].AppendKey(r.current[:0], row)
		if direction := bytes.Compare(r.current, r.previous[i]); direction != 0 && !changed && r.length > 0 {
			known := &r.directions[i]
			if isNull := b.Columns[column].IsNull(row); isNull != r.wasNull[i] {
				known = &r.nullDirections[i]
			}
			if *known == -direction {
				return 0, b.ErrorAt(row, b.Schema.Fields[column].Name, fmt.Errorf(
					"%s in record %d is out of order, though sorted is on; sort the input by the key, or turn sorted off",
					b.Columns[column].Value(row).Quoted(), b.Place(row).Record))
			}
			*known, changed = direction, true
		}
		r.previous[i], r.current, r.wasNull[i] = r.current, r.previous[i], b.Columns[column].IsNull(row)
	}
	if changed {
		ended, r.length = r.length, 0
	}
	r.length++
	return ended, nil
}

// sorted needs no table. Where the rule needs each run's length, a first pass writes those to a log.
func (t *task) sorted() error {
	n := len(t.columns)
	r := &runs{columns: t.columns, previous: make([][]byte, n), wasNull: make([]bool, n), directions: make([]int, n), nullDirections: make([]int, n)}
	if !t.rule.needsTotal() {
		return record.Each(t.job.In, func(b *record.Batch) error {
			return t.split(b, func(row int) (bool, error) {
				_, err := r.add(b, row)
				return t.rule.keeps(r.length-1, 0), err
			})
		})
	}
	lengths := spill.NewLog(t.job.Session.TempDir())
	defer lengths.Close()
	err := record.Each(t.job.In, func(b *record.Batch) error {
		for row := range b.Len {
			if ended, err := r.add(b, row); err != nil {
				return err
			} else if ended > 0 {
				lengths.Add(nil, ended)
			}
		}
		return lengths.Err()
	})
	if lengths.Add(nil, r.length); err != nil {
		return err
	}
	next := lengths.Reader()
	var position, total int64
	return t.job.Rescan(func(in record.Batches) error {
		return record.Each(in, func(b *record.Batch) error {
			return t.split(b, func(int) (_ bool, err error) {
				if position++; position >= total {
					position = 0
					_, total, err = next()
				}
				return t.rule.keeps(position, total), err
			})
		})
	})
}
