package csv

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/internal/charset"
)

// A row with a stray quote is taken to end with its line. But its cell may go on in the
// next lines, which would then pass for records. Only that cell's last quote gives it away.

// An oddQuote is a stray quote, or one that seems to close a cell which was never opened.
type oddQuote struct {
	line   int64
	closes bool
}

func (c *chunk) noteQuotes(cells []cell, row []byte, line int64, fault error) {
	quote := []byte{c.dialect.quote}
	closes := fault != nil && bytes.HasPrefix(row, quote) && (&tokenizer{dialect: c.dialect, text: bytes.TrimRight(row, "\r")}).atCellEnd(1)
	for _, cell := range cells {
		closes = closes || !cell.quoted && bytes.HasSuffix(cell.text, quote) && bytes.Count(cell.text, quote)%2 == 1
	}
	if closes {
		c.quotes = append(c.quotes, oddQuote{line, true})
	}
	if errors.Is(fault, errStrayQuote) {
		c.quotes = append(c.quotes, oddQuote{line, false})
	}
}

// Rejected implements scan.SiftingChunk.
func (c *chunk) Rejected() ([]record.BadRecord, error) {
	for _, q := range c.quotes {
		if !q.closes {
			c.strayLine = q.line
		} else if c.strayLine > 0 {
			return nil, &record.Error{Line: c.strayLine, Err: fmt.Errorf("a cell %w; it may reach to line %d, so the row cannot be passed over", errStrayQuote, q.line)}
		}
	}
	return c.Bad, nil
}

// envelope names the separator wherever a few bad rows might not show it.
func (f *file) envelope() record.Envelope {
	head, separator := f.header, string(f.dialect.separator)
	hasRival := strings.ContainsAny(strings.ReplaceAll(head, separator, ""), marks)
	if f.options.Separator == "" && (head == "" || hasRival || !strings.Contains(marks, separator)) {
		head = "sep=" + separator + string(f.dialect.eol) + head
	}
	return record.Envelope{Head: charset.Mark(f.options.Encoding) + head}
}
