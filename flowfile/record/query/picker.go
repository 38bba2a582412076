package query

import (
	"errors"
	"io"

	"github.com/weirflow/weir/flowfile/record"
)

// A picker gives the records whose numbers a query returned, in rising order. They never
// cross into the database, so they keep all that it would lose, such as how a number was spelled.
type picker struct {
	in      record.Batches
	numbers record.Batches
	// wanted is the batch of numbers at hand, and next the first of them that is still to pick.
	wanted *record.Batch
	next   int
	// seen counts the records that have been read.
	seen int64
	rows []int
	out  record.Batch
	err  error
}

func (p *picker) Schema() *record.Schema { return p.in.Schema() }

func (p *picker) Read() (*record.Batch, error) {
	for p.hasNext() {
		b, err := p.in.Read()
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if p.err, p.rows = err, p.rows[:0]; err != nil {
			break
		}
		first := p.seen
		for p.seen += int64(b.Len); p.hasNext() && p.number() < p.seen; p.next++ {
			p.rows = append(p.rows, int(p.number()-first))
		}
		if len(p.rows) == b.Len {
			return b, nil
		} else if len(p.rows) > 0 {
			p.out.Select(b, p.rows)
			return &p.out, nil
		}
	}
	return nil, p.err
}

func (p *picker) number() int64 { return p.wanted.Columns[0].Int(p.next) }

func (p *picker) hasNext() bool {
	if p.err == nil && (p.wanted == nil || p.next == p.wanted.Len) {
		p.wanted, p.err = p.numbers.Read()
		p.next = 0
	}
	return p.err == nil
}
