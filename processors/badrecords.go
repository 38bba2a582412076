package processors

import (
	"errors"
	"fmt"
	"io"
	"path"
	"strconv"
	"strings"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/processors/internal/compressed"
)

const (
	recordCount  = "record.count"
	errorMessage = "record.error.message"
	errorDetails = "record.error.details"
	badCount     = "record.bad.count"

	// These bound the size of errorDetails.
	badPerFile = 1000
	maxReason  = 400
)

// A SiftingReader is a RecordReader that lets a RecordJob send bad records to failure on their own.
type SiftingReader interface {
	// MaxBadRecords returns how many one FlowFile may have. With more, it fails as a whole.
	MaxBadRecords() int
}

// A siftedReader counts the records of one pass. It keeps no bad one: Read may be called
// on any goroutine, where the session is out of reach, and the pass may be discarded.
type siftedReader struct {
	record.Reader
	most, bad int
	hasGood   bool
	first     error
}

func sifted(r record.Reader, service RecordReader) *siftedReader {
	limit, wanted := service.(SiftingReader)
	sifter, able := r.(record.Sifter)
	if !wanted || !able || limit.MaxBadRecords() == 0 {
		return nil
	}
	s := &siftedReader{Reader: r, most: limit.MaxBadRecords()}
	sifter.Sift(s.count)
	return s
}

func (s *siftedReader) count(bad *record.BadRecord) error {
	if s.bad++; s.bad == 1 {
		s.first = bad.Err
	}
	if s.bad > s.most {
		return fmt.Errorf("%w (there are more bad records than the reader's maxBadRecords, %d)", s.first, s.most)
	}
	return nil
}

func (s *siftedReader) Read() (*record.Batch, error) {
	b, err := s.Reader.Read()
	s.hasGood = s.hasGood || err == nil
	return b, err
}

var errAllFound = errors.New("all bad records have been found")

// writeBad reads the input once more, up to its last bad record.
func (j *RecordJob) writeBad(left int) (err error) {
	r, err := j.source()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.Close()) }()
	var open *badFile
	r.(record.Sifter).Sift(func(bad *record.BadRecord) error {
		if open == nil {
			open = j.newBadFile(r.Format())
		}
		err := open.add(bad)
		if left--; err == nil && (left == 0 || len(open.reasons) == badPerFile) {
			open, err = nil, open.close(bad.Envelope)
		}
		if err == nil && left == 0 {
			return errAllFound
		}
		return err
	})
	if err = record.Each(r, func(*record.Batch) error { return nil }); errors.Is(err, errAllFound) {
		return nil
	}
	return errors.Join(errors.New("the bad records could not be read again"), err)
}

// A badFile is a FlowFile of bad records, which the reader that refused them can read once they are repaired.
type badFile struct {
	file    *flowfile.FlowFile
	content io.WriteCloser
	format  record.Format
	// writer is nil for text.
	writer  record.Writer
	reasons []string
}

// newBadFile gives the FlowFile a name of its own, so that after a replay its output does not replace that of the good records.
func (j *RecordJob) newBadFile(format record.Format) *badFile {
	f := j.Session.Create(j.FlowFile)
	name, _ := compressed.TrimExtension(f.Get(flowfile.Filename))
	mark := ".bad"
	if len(j.bad) > 0 {
		mark += "-" + strconv.Itoa(len(j.bad)+1)
	}
	f.Set(flowfile.Filename, strings.TrimSuffix(name, path.Ext(name))+mark+path.Ext(name))
	f.Set(flowfile.MIMEType, format.MIMEType())
	j.bad = append(j.bad, &badFile{file: f, content: j.Session.Write(f), format: format})
	return j.bad[len(j.bad)-1]
}

func (b *badFile) add(bad *record.BadRecord) (err error) {
	reason, before := strings.ReplaceAll(bad.Err.Error(), "\n", " "), bad.Envelope.Between
	if len(reason) > maxReason {
		reason = strings.ToValidUTF8(reason[:maxReason], "") + "…"
	}
	if b.reasons = append(b.reasons, reason); len(b.reasons) == 1 {
		before = bad.Envelope.Head
	}
	if bad.Row == nil {
		_, err = io.WriteString(b.content, before+bad.Text)
		return err
	}
	if b.writer == nil {
		if b.writer, err = b.format.NewWriter(b.content, bad.Row.Schema); err != nil {
			return err
		}
	}
	return b.writer.Write(bad.Row)
}

func (b *badFile) close(envelope record.Envelope) (err error) {
	if b.writer != nil {
		err = b.writer.Close()
	} else {
		_, err = io.WriteString(b.content, envelope.Tail)
	}
	if b.writer = nil; err != nil {
		return err
	}
	return b.content.Close()
}

func (b *badFile) reason() string {
	if more := len(b.reasons) - 1; more > 0 {
		return fmt.Sprintf("%s (and %d more in %s)", b.reasons[0], more, errorDetails)
	}
	return b.reasons[0]
}

// describe gives f the reasons of these records.
func (b *badFile) describe(f *flowfile.FlowFile) {
	f.Set(errorMessage, b.reason())
	f.Set(errorDetails, strings.Join(b.reasons, "\n"))
	f.Set(recordCount, strconv.Itoa(len(b.reasons)))
}

// An onlyBadError fails an input that has no good record.
type onlyBadError struct{ *badFile }

func (e onlyBadError) Error() string { return e.reason() }
