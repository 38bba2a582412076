package dedup

import (
	"slices"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/internal/pathkey"
)

// spellings is an input that can be read with its inferred types, or as it was written.
//
// The cell 1.50 is the number 1.5 in one CSV file, and text in another whose column also has "n/a".
// Only a key of its written form tells that the two are the same.
type spellings struct {
	typed record.Source
	// written is set only during rescanAsWritten.
	written record.Source
}

func (s *spellings) open() (record.Reader, error) {
	if s.written != nil {
		return s.written()
	}
	return s.typed()
}

// rescanAsWritten gives use the records as text, if that can change their keys.
// A path that computes may mean something else on text, so the key has to be one of whole columns.
func (s *spellings) rescanAsWritten(j *processors.RecordJob, key *pathkey.Key, use func(record.Batches) error) error {
	hasSpellings := func(column int) bool {
		kind := j.In.Schema().Fields[column].Type.Kind
		return kind != record.String && kind != record.Long
	}
	if columns, only := key.Columns(); !only || !slices.ContainsFunc(columns, hasSpellings) {
		return nil
	}
	verbatim, err := s.typed.Verbatim()
	if err != nil || verbatim.Given != nil || !verbatim.NewConverter().Untyped {
		return err
	}
	s.written = verbatim.Source
	defer func() { s.written = nil }()
	return j.Rescan(use)
}
