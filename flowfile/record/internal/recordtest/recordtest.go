// Package recordtest holds what the tests of all formats share. Only tests import it.
package recordtest

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"runtime"
	"strings"
	"testing"

	"github.com/weirflow/weir/flowfile/record"
)

// Open returns an opener of text.
func Open(text string) record.Opener {
	return func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(text)), nil }
}

// Endless returns an opener of start, and then of more without an end.
func Endless(start, more string) record.Opener {
	return func() (io.ReadCloser, error) {
		return io.NopCloser(io.MultiReader(strings.NewReader(start), &cycle{text: strings.Repeat(more, 4096)})), nil
	}
}

type cycle struct {
	text string
	at   int
}

func (c *cycle) Read(p []byte) (int, error) {
	n := copy(p, c.text[c.at:])
	c.at = (c.at + n) % len(c.text)
	return n, nil
}

// Numbered joins a format with one verb for each number below count.
func Numbered(format string, count int) string {
	var b strings.Builder
	for i := range count {
		fmt.Fprintf(&b, format, i)
	}
	return b.String()
}

// A Result is all that a source gave in its last pass.
type Result struct {
	Schema *record.Schema
	Rows   []record.Value
	Notes  map[string]string
	Passes int
}

// Read reads a whole source.
func Read(source record.Source) (result Result, err error) {
	err = source.Scan(func(r record.Reader) error {
		result = Result{Schema: r.Schema(), Passes: result.Passes + 1}
		defer func() { result.Notes = r.Notes() }()
		return record.Each(r, func(b *record.Batch) error {
			for row := range b.Len {
				result.Rows = append(result.Rows, b.Record(row))
			}
			return nil
		})
	})
	return result, err
}

// JSON returns the rows as JSON, with a space between them.
func JSON(rows []record.Value) string {
	texts := make([]string, len(rows))
	for i, row := range rows {
		texts[i] = row.String()
	}
	return strings.Join(texts, " ")
}

// Types lists the types of the fields.
func (r Result) Types() string {
	var types []string
	for _, f := range r.Schema.Fields {
		types = append(types, f.Type.String())
	}
	return strings.Join(types, ", ")
}

// A Want is what reading should give: a part of an error, or rows as JSON with
// their notes. Types are checked if they are set.
type Want struct {
	Rows, Types, Err string
	Notes            map[string]string
}

// Check reads a source and compares.
func (w Want) Check(t *testing.T, source record.Source) {
	t.Helper()
	got, err := Read(source)
	switch {
	case w.Err != "" && (err == nil || !strings.Contains(err.Error(), w.Err)):
		t.Errorf("got %.300s and the error %v, want the error %s", JSON(got.Rows), err, w.Err)
	case w.Err != "":
	case err != nil:
		t.Error(err)
	case JSON(got.Rows) != w.Rows:
		t.Errorf("got  %.2000s\nwant %.2000s", JSON(got.Rows), w.Rows)
	case w.Types != "" && got.Types() != w.Types:
		t.Errorf("got the types %s, want %s", got.Types(), w.Types)
	case !maps.Equal(got.Notes, w.Notes):
		t.Errorf("got the notes %v, want %v", got.Notes, w.Notes)
	}
}

// Batch puts rows that have the schema's types into columns.
func Batch(schema *record.Schema, rows []record.Value) *record.Batch {
	b := &record.Batch{}
	b.Reset(schema)
	for _, row := range rows {
		for i, v := range row.Items() {
			b.Columns[i].Append(v)
		}
	}
	b.Len = len(rows)
	return b
}

// Write encodes rows.
func Write(t testing.TB, format record.Format, schema *record.Schema, rows []record.Value) string {
	t.Helper()
	var out strings.Builder
	w, err := format.NewWriter(&out, schema)
	if err == nil {
		err = errors.Join(w.Write(Batch(schema, rows)), w.Close())
	}
	if err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// Copy writes a source in a format, or in its own if that is nil.
func Copy(source record.Source, format record.Format) (string, error) {
	var out strings.Builder
	err := source.Scan(func(r record.Reader) error {
		out.Reset()
		f := format
		if f == nil {
			f = r.Format()
		}
		w, err := f.NewWriter(&out, r.Schema())
		if err != nil {
			return err
		}
		return errors.Join(record.Each(r, w.Write), w.Close())
	})
	return out.String(), err
}

// CheckCopies copies fresh sources in their own format, on one core and on several, and expects want each time.
func CheckCopies(t *testing.T, newSource func() record.Source, want string) {
	t.Helper()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, cores := range []int{1, 4} {
		runtime.GOMAXPROCS(cores)
		if got, err := Copy(newSource(), nil); err != nil || got != want {
			t.Errorf("on %d cores: got %d bytes and the error %v, want the same %d", cores, len(got), err, len(want))
		}
	}
}

// Survives reads any input. It may be refused, but neither by a panic that a
// worker caught, nor for a value that does not fit the type inferred from it.
func Survives(t *testing.T, source record.Source) (result Result, ok bool) {
	t.Helper()
	result, err := Read(source)
	if err != nil {
		e, _ := errors.AsType[*record.Error](err)
		if strings.Contains(err.Error(), "panicked") || e != nil && e.Line > 0 && e.Field != "" {
			t.Fatal(err)
		}
	}
	return result, err == nil
}

// CheckOtherReadings compares a source of any input with its verbatim records, and with
// sifting, which has ReadOptions.Sift. Input without a fault has the same records in all.
func CheckOtherReadings(t *testing.T, source, sifting record.Source) {
	t.Helper()
	plain, ok := Survives(t, source)
	var bad []error
	sifted, siftedOK := Survives(t, func() (record.Reader, error) {
		r, err := sifting()
		if bad = nil; err == nil {
			r.(record.Sifter).Sift(func(b *record.BadRecord) error {
				bad = append(bad, b.Err)
				return nil
			})
		}
		return r, err
	})
	if ok != (siftedOK && bad == nil) || ok && JSON(sifted.Rows) != JSON(plain.Rows) {
		t.Fatalf("got %s (%t), and by sifting %s (%t) without %v", JSON(plain.Rows), ok, JSON(sifted.Rows), siftedOK, bad)
	}
	if !ok {
		return
	}
	verbatim, err := source.Verbatim()
	if err != nil {
		t.Fatal(err)
	}
	if got, err := Read(verbatim.Source); err != nil || len(got.Rows) != len(plain.Rows) {
		t.Fatalf("got %s, and verbatim %s, %v", JSON(plain.Rows), JSON(got.Rows), err)
	}
}

// CheckCores writes seeded rows that fill several chunks, and expects copies of them to be the same on any number of cores.
func CheckCores(t *testing.T, format record.Format, read func(text string, o record.ReadOptions) record.Source) {
	t.Helper()
	schema := Schema(record.Long, record.String, record.Double, record.Date, record.Boolean)
	schema.Fields[0].Type.Nullable = false
	text := Write(t, format, schema, Seeded(1).Rows(schema, 5000))
	for _, o := range []record.ReadOptions{{}, {Schema: schema}} {
		CheckCopies(t, func() record.Source { return read(text, o) }, text)
	}
}

// Schema returns nullable fields named a, b, c and so on. Times count milliseconds.
func Schema(kinds ...record.Kind) *record.Schema {
	schema := &record.Schema{}
	for i, kind := range kinds {
		schema.Fields = append(schema.Fields, record.Field{Name: string(rune('a' + i)), Type: Type(kind)})
	}
	return schema
}

// Type returns a nullable scalar type.
func Type(kind record.Kind) *record.Type {
	t := &record.Type{Kind: kind, Nullable: true}
	if kind.IsTemporal() && kind != record.Date {
		t.Scale = 3
	} else if kind == record.Decimal {
		t.Precision, t.Scale = 30, 2
	}
	return t
}
