package dedup

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"slices"
	"strconv"

	"github.com/weirflow/weir/flowfile/history"
	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/processors/dedup/internal/cosine"
	"github.com/weirflow/weir/processors/dedup/internal/embeddings"
	"github.com/weirflow/weir/processors/internal/spill"
)

// semantic is DedupSemantic's work on one FlowFile.
type semantic struct {
	config  *semanticConfig
	client  *embeddings.Client
	tempDir string
	// texts wait, each with its record's number, until all the input has been read: a bad record should cost no requests.
	texts, vectors *spill.Log
	count          int64
	dimensions     int

	schema *record.Schema
	column int
	vector []float64
	packed []byte
}

func (s *semantic) collect(text []byte, b *record.Batch, row int) (err error) {
	if s.client != nil {
		s.texts.Add(text, b.Place(row).Record)
		return s.texts.Err()
	}
	if s.schema == nil {
		if s.column, err = b.Schema.Find(s.config.VectorField); err != nil {
			return fmt.Errorf("vectorField: %w", err)
		}
		s.schema = b.Schema
	}
	if s.vector, err = appendNumbers(s.vector[:0], b.Columns[s.column].Value(row)); err == nil {
		err = s.add(s.vector)
	}
	if err != nil {
		return b.ErrorAt(row, s.schema.Fields[s.column].Name, err)
	}
	return s.vectors.Err()
}

// appendNumbers takes a list, or the JSON text that stands for one in a CSV file.
func appendNumbers(dst []float64, list record.Value) ([]float64, error) {
	var parsed []*float64
	if list.Kind() == record.String && json.Unmarshal([]byte(list.Text()), &parsed) == nil && !slices.Contains(parsed, nil) {
		for _, f := range parsed {
			dst = append(dst, *f)
		}
		return dst, nil
	}
	if list.Kind() != record.Array || slices.ContainsFunc(list.Items(), func(v record.Value) bool { return !v.Kind().IsNumber() }) {
		return nil, fmt.Errorf("%s is not a list of numbers", list.Quoted())
	}
	for _, v := range list.Items() {
		f := v.Float()
		if v.Kind() != record.Float && v.Kind() != record.Double {
			// A number beyond a double's range becomes infinite, which add refuses.
			f, _ = strconv.ParseFloat(v.String(), 64)
		}
		dst = append(dst, f)
	}
	return dst, nil
}

func (s *semantic) add(vector []float64) error {
	if err := cosine.Check(vector); err != nil {
		return err
	} else if s.count > 0 && len(vector) != s.dimensions {
		return fmt.Errorf("the vector has %d numbers, and those before it have %d", len(vector), s.dimensions)
	}
	s.count, s.dimensions, s.packed = s.count+1, len(vector), s.packed[:0]
	for _, f := range vector {
		s.packed = binary.LittleEndian.AppendUint64(s.packed, math.Float64bits(f))
	}
	s.vectors.Add(s.packed, 0)
	return nil
}

// reader returns a function that gives one vector after another, each valid until the next.
func (s *semantic) reader() func() ([]float64, error) {
	next, vector := s.vectors.Reader(), make([]float64, s.dimensions)
	return func() ([]float64, error) {
		packed, _, err := next()
		for i := 0; err == nil && i < len(vector); i++ {
			vector[i] = math.Float64frombits(binary.LittleEndian.Uint64(packed[8*i:]))
		}
		return vector, err
	}
}

func (s *semantic) prepare(ctx context.Context) (spec history.Spec, err error) {
	source := "given vectors"
	if s.client != nil {
		source, err = "vectors from the model "+s.config.Model, s.embedAll(ctx)
	}
	if spec.Kind = "semantic"; s.count > 0 {
		spec.Width, spec.Source = cosine.EntryWidth(s.dimensions), fmt.Sprintf("%s with %d numbers", source, s.dimensions)
	}
	return spec, err
}

func (s *semantic) embedAll(ctx context.Context) error {
	defer s.client.Close()
	var texts []string
	var records []int64
	for size, next := 0, s.texts.Reader(); ; {
		text, number, err := next()
		isEnd := errors.Is(err, io.EOF)
		if err != nil && !isEnd {
			return err
		}
		if size += len(text); len(texts) > 0 && (isEnd || len(texts) == s.config.BatchSize || size > embeddings.MaxBytes) {
			if err := s.embed(ctx, texts, records); err != nil {
				return err
			}
			texts, records, size = texts[:0], records[:0], len(text)
		}
		if isEnd {
			return s.vectors.Err()
		}
		texts, records = append(texts, string(text)), append(records, number)
	}
}

func (s *semantic) embed(ctx context.Context, texts []string, records []int64) error {
	vectors, err := s.client.Embed(ctx, texts)
	isRefused := errors.Is(err, embeddings.ErrRefused)
	switch half := len(texts) / 2; {
	case isRefused && half > 0:
		// Halving gets under a server's own limit on requests, or else finds the text that it refuses.
		if err := s.embed(ctx, texts[:half], records[:half]); err != nil {
			return err
		}
		return s.embed(ctx, texts[half:], records[half:])
	case isRefused:
		return &record.Error{Record: records[0], Field: s.config.Field, Err: err}
	case err != nil:
		// This kind of error makes the FlowFile wait, since it is not at fault.
		return &fs.PathError{Op: "ask", Path: s.client.Address(), Err: err}
	}
	for i, vector := range vectors {
		if err := s.add(vector); err != nil {
			return &record.Error{Record: records[i], Field: s.config.Field, Err: fmt.Errorf("the endpoint's answer: %w", err)}
		}
	}
	return nil
}

func (s *semantic) decide(ctx context.Context, past *history.Set, keep func(int64)) error {
	isGlobal := past != nil
	if !isGlobal {
		past = scratchHistory(s.tempDir, cosine.EntryWidth(s.dimensions))
		defer past.Close()
	}
	next, block := s.reader(), cosine.NewBlock(s.dimensions, s.config.Threshold.value)
	for text, first := int64(1), int64(0); text <= s.count; text++ {
		vector, err := next()
		if err != nil {
			return err
		}
		if isFull := block.Add(vector); !isFull && text < s.count {
			continue
		}
		if err = block.Thin(ctx, past, func(i int) { keep(first + int64(i)) }); err == nil && (isGlobal || text < s.count) {
			err = block.MoveTo(ctx, past)
		}
		if first = text; err != nil {
			return err
		}
	}
	return nil
}

func (s *semantic) annotator() func([]byte, int64, []record.Column) error {
	next := s.reader()
	return func(_ []byte, number int64, columns []record.Column) error {
		vector, err := next()
		if columns != nil {
			items := make([]record.Value, len(vector))
			for i, f := range vector {
				items[i] = record.DoubleOf(f)
			}
			columns[0].Append(record.ArrayOf(items))
			columns[1].AppendInt(number)
		}
		return err
	}
}

func (s *semantic) close() {
	s.texts.Close()
	s.vectors.Close()
}
