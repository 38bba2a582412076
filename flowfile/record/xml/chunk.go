package xml

import (
	"strings"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/internal/charset"
	"github.com/weirflow/weir/flowfile/record/internal/infer"
	"github.com/weirflow/weir/flowfile/record/internal/scan"
)

// A chunk holds parsed records. XML cannot be cut without parsing it, so only
// their conversion to columns runs in parallel.
type chunk struct {
	*file
	scan.Rejects
	records []parsed
}

type parsed struct {
	record.Value
	line int64
	// text is kept only if bad records are to be passed over.
	text string
}

func (c *chunk) Fill(width int) error {
	c.records = c.records[:0]
	for end := c.decoder.InputOffset() + scan.ChunkSize; c.decoder.InputOffset() < end && len(c.records) < scan.RowLimit(width); {
		v, line, err := c.next()
		if err != nil {
			return err
		}
		p := parsed{Value: v, line: line}
		if c.options.Sift {
			p.text = c.lines.Text(c.decoder.InputOffset())
		}
		c.records = append(c.records, p)
	}
	return nil
}

func (c *chunk) Parse(into *record.Batch, seen *infer.Shape) error {
	rows := scan.Rows{Input: c.Input, Into: into, Seen: seen}
	c.Bad = c.Bad[:0]
	for _, p := range c.records {
		if err := rows.Add(p.Value, p.line); err != nil {
			if !rows.CanSift(err) {
				return err
			}
			c.Bad = append(c.Bad, record.BadRecord{Err: err, Text: p.text})
		}
	}
	return nil
}

// envelope repeats the root's start tag, since it may declare namespaces.
func (f *file) envelope() record.Envelope {
	e := record.Envelope{Head: charset.Mark(f.options.Encoding), Between: "\n", Tail: "\n"}
	if end := strings.IndexAny(f.rootTag, spaces+">"); end > 0 {
		e.Head, e.Tail = e.Head+f.rootTag+"\n", "\n</"+f.rootTag[1:end]+">\n"
	}
	return e
}
