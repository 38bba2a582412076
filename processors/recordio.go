package processors

import (
	"errors"
	"io"
	"path"
	"strings"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/avro"
	"github.com/weirflow/weir/flowfile/record/csv"
	"github.com/weirflow/weir/flowfile/record/json"
	"github.com/weirflow/weir/flowfile/record/xml"
)

// A RecordReader is a service that reads records from a FlowFile with the given attributes.
type RecordReader interface {
	Source(open record.Opener, attributes flowfile.Attributes) (record.Source, error)
}

// A RecordWriter is a service that writes the records of a FlowFile with the given attributes.
type RecordWriter interface {
	// Format returns the format, and the schema to give the records or nil to keep theirs.
	Format(attributes flowfile.Attributes) (record.Format, *record.Schema, error)
}

// RecordIO holds the properties of a processor that reads and writes records. Embed it in the config struct.
type RecordIO struct {
	Reader RecordReader `prop:"recordReader" doc:"How to read the input. Without it, the format follows from mime.type, else from the file's name or Avro's first bytes."`
	Writer RecordWriter `prop:"recordWriter" doc:"How to write the output. Without it, the output has the input's format."`
}

// Source returns the records of the content that f has now.
func (c RecordIO) Source(s Session, f *flowfile.FlowFile) (record.Source, error) {
	input := *f
	open := func() (io.ReadCloser, error) { return s.Open(&input) }
	if c.Reader != nil {
		return c.Reader.Source(open, f.Attributes)
	}
	mimeType, _, _ := strings.Cut(strings.ToLower(f.Get(flowfile.MIMEType)), ";")
	if source := sourceFor(open, strings.TrimSpace(mimeType)); source != nil {
		return source, nil
	}
	// Converted content keeps its old name, so what it starts with counts for more.
	content, err := open()
	if err != nil {
		return nil, err
	}
	start, err := io.ReadAll(io.LimitReader(content, int64(len(avro.Magic))))
	if err = errors.Join(err, content.Close()); err != nil {
		return nil, err
	}
	if string(start) == avro.Magic {
		return avro.NewSource(open), nil
	}
	if source := sourceFor(open, strings.ToLower(path.Ext(f.Get(flowfile.Filename)))); source != nil {
		return source, nil
	}
	return nil, errors.New("neither its name nor mime.type tells its format; set recordReader, such as {type: CSVReader}")
}

// sourceFor returns nil for a MIME type or an extension that it does not know.
func sourceFor(open record.Opener, kind string) record.Source {
	switch {
	case strings.HasSuffix(kind, "csv"), kind == "text/tab-separated-values", kind == ".tsv", kind == ".tab", kind == ".psv":
		return csv.NewSource(open, csv.ReadOptions{})
	case strings.HasSuffix(kind, "json"), strings.HasSuffix(kind, "jsonl"), strings.HasSuffix(kind, "jsonlines"):
		return json.NewSource(open, json.ReadOptions{})
	case strings.HasSuffix(kind, "xml"):
		return xml.NewSource(open, xml.ReadOptions{})
	case strings.Contains(kind, "avro"):
		return avro.NewSource(open)
	}
	return nil
}
