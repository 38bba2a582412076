package json

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/internal/charset"
	"github.com/weirflow/weir/flowfile/record/internal/scan"
)

const (
	spaces         = " \t\r\n"
	sampledRecords = 50
)

// sampleLines returns the whole input again, and a lineReader of it if its first records each start a line.
// In any other layout, a part of a broken record could pass for a record.
func sampleLines(r io.Reader) (io.Reader, *lineReader, error) {
	var sample bytes.Buffer
	lines := &lineReader{r: bufio.NewReader(io.TeeReader(r, &sample))}
	var whole, broken int
	var err error
	for whole+broken < sampledRecords && sample.Len() < scan.ChunkSize {
		var p piece
		if p, err = lines.next(); err != nil {
			break
		} else if p.fault == nil {
			whole++
		} else if broken++; whole+broken == 1 && bytes.TrimLeft(p.text, spaces)[0] == '[' {
			break
		}
	}
	ended := err == io.EOF //nolint:errorlint // A wrapped EOF is input that was cut short.
	if _, isData := errors.AsType[*record.Error](err); err != nil && !ended && !isData {
		return nil, nil, err
	}
	r = io.MultiReader(&sample, r)
	if whole == 0 || broken > 0 && isWellFormed(sample.Bytes(), ended) {
		return r, nil, nil
	}
	return r, &lineReader{r: bufio.NewReaderSize(r, 64<<10)}, nil
}

// isWellFormed reports whether text is a run of JSON values or, unless ended, the start of one.
func isWellFormed(text []byte, ended bool) bool {
	d := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true))
	for {
		if err := d.SkipValue(); err != nil {
			return errors.Is(err, io.EOF) || !ended && errors.Is(err, io.ErrUnexpectedEOF)
		}
	}
}

// A lineReader cuts its input by lines, so that it can go on after one that is broken.
type lineReader struct {
	r *bufio.Reader
	// ahead is the text of the line with the number line. ended says that it is the last.
	ahead []byte
	line  int64
	ended bool
	// pieces lie in text.
	text    []byte
	pieces  []piece
	taken   int
	decoder jsontext.Decoder
	source  bytes.Buffer
}

func (l *lineReader) advance() error {
	l.ahead, l.line = l.ahead[:0], l.line+1
	for !l.ended {
		part, err := l.r.ReadSlice('\n')
		l.ahead, l.ended = append(l.ahead, part...), errors.Is(err, io.EOF)
		switch {
		case len(l.ahead) > record.MaxRecordSize:
			return &record.Error{Line: l.line, Err: scan.ErrTooLong}
		case errors.Is(err, bufio.ErrBufferFull):
		case err != nil && !l.ended:
			return err
		case charset.FirstInvalid(l.ahead) >= 0:
			return &record.Error{Line: l.line, Err: charset.ErrUndecodable}
		default:
			return nil
		}
	}
	return nil
}

func (l *lineReader) next() (piece, error) {
	if l.taken == len(l.pieces) {
		line, err := l.gather()
		if err != nil {
			return piece{}, err
		}
		l.cut(line)
	}
	l.taken++
	return l.pieces[l.taken-1], nil
}

// gather takes a line, and those after it that are indented further or start with a comma or a closing bracket.
// One of these marks follows every nested object, so none is taken for a record.
func (l *lineReader) gather() (first int64, err error) {
	l.text = l.text[:0]
	for indent := 0; err == nil; err = l.advance() {
		text := bytes.TrimLeft(l.ahead, spaces)
		switch depth := len(l.ahead) - len(text); {
		case len(l.text) > record.MaxRecordSize:
			return 0, &record.Error{Line: first, Err: scan.ErrTooLong}
		case len(text) == 0 && first == 0 && l.ended:
			return 0, io.EOF
		case len(text) == 0 && first == 0:
			continue
		case first == 0:
			first, indent = l.line, depth
		case len(text) == 0 && l.ended, len(text) > 0 && depth <= indent && text[0] != '}' && text[0] != ']' && text[0] != ',':
			return first, nil
		}
		l.text = append(l.text, l.ahead...)
	}
	return 0, err
}

// cut finds the objects in text. If anything else is there, all of it is one bad record.
func (l *lineReader) cut(first int64) {
	text := bytes.TrimRight(l.text, spaces)
	l.source = *bytes.NewBuffer(text)
	l.decoder.Reset(&l.source, jsontext.AllowDuplicateNames(true))
	l.pieces, l.taken = l.pieces[:0], 0
	for line, counted := first, 0; int(l.decoder.InputOffset()) < len(text); {
		raw, err := l.decoder.ReadValue()
		if err == nil {
			end := int(l.decoder.InputOffset())
			start := end - len(raw)
			line, counted = line+int64(bytes.Count(text[counted:start], []byte{'\n'})), start
			p := pieceOf(text[start:end], line)
			l.pieces, err = append(l.pieces, p), p.fault
		} else if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			err = reasonOf(syntax)
		}
		if err != nil {
			l.pieces = append(l.pieces[:0], piece{text, first, err})
			return
		}
	}
}
