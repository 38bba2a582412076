package json

import (
	"errors"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/internal/infer"
	"github.com/weirflow/weir/flowfile/record/internal/scan"
)

// A chunk holds the pieces of some records.
type chunk struct {
	*file
	scan.Rejects
	text   strings.Builder
	spans  []span
	parser record.JSONParser
}

// A span is a piece that lies in a chunk's text, up to end.
type span struct {
	end   int
	line  int64
	fault error
}

func (c *chunk) Fill(width int) error {
	size := c.text.Len()
	c.text.Reset()
	c.text.Grow(size)
	most := scan.RowLimit(width)
	if c.Rules.Sift {
		most = min(most, scan.SiftRows)
	}
	for c.spans = c.spans[:0]; c.text.Len() < scan.ChunkSize && len(c.spans) < most; {
		p, err := c.next()
		if err != nil {
			return err
		}
		c.text.Write(p.text)
		c.spans = append(c.spans, span{c.text.Len(), p.line, p.fault})
	}
	return nil
}

func (c *chunk) Parse(into *record.Batch, seen *infer.Shape) error {
	rows := scan.Rows{Input: c.Input, Into: into, Seen: seen}
	text, start := c.text.String(), 0
	c.parser.Reset(text)
	c.Bad = c.Bad[:0]
	for _, s := range c.spans {
		if err := c.add(&rows, s); err != nil {
			if !rows.CanSift(err) {
				return err
			}
			c.Bad = append(c.Bad, record.BadRecord{Err: err, Text: text[start:s.end]})
			c.parser.Reset(text[s.end:])
		}
		start = s.end
	}
	return nil
}

func (c *chunk) add(rows *scan.Rows, s span) error {
	if s.fault != nil {
		return &record.Error{Line: s.line, Err: s.fault}
	}
	v, err := c.parser.Next()
	if err == nil {
		return rows.Add(v, s.line)
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		err = reasonOf(syntax)
	}
	return &record.Error{Line: s.line, Err: err}
}
