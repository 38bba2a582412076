package recordsets

import (
	"errors"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/processors"
)

// A chain is a record.Reader for the records of several FlowFiles. It has one of them open at a time.
type chain struct {
	io      processors.RecordIO
	session processors.Session
	// files are those that have not been opened, and members their families.
	files   []*flowfile.FlowFile
	members []*family

	schema  *record.Schema
	format  record.Format
	notes   map[string]string
	current record.Reader
	batches record.Batches
	err     error
}

// Source makes a chain the reader of a record job, whose own FlowFile it ignores. Each pass has a copy.
func (c chain) Source(record.Opener, *flowfile.FlowFile) (record.Source, error) {
	return func() (record.Reader, error) {
		pass := c
		pass.notes = map[string]string{}
		if err := pass.open(); err != nil {
			return nil, errors.Join(err, pass.Close())
		}
		pass.format = pass.current.Format()
		return &pass, nil
	}, nil
}

func (c *chain) open() error {
	f, member := c.files[0], c.members[0]
	c.files, c.members = c.files[1:], c.members[1:]
	source, err := c.io.Source(c.session, f)
	if err == nil && member.restarts {
		err = source.Scan(func(r record.Reader) error {
			passOver(c.io, r)
			return nil
		})
	}
	if err == nil {
		c.current, err = source()
	}
	if err != nil {
		return err
	}
	passOver(c.io, c.current)
	if member.evidence != nil {
		c.current.(record.Inferrer).Assume(member.evidence)
	}
	if c.batches = c.current; c.current.Schema() != c.schema {
		sources, _ := record.Match(c.schema.Fields, c.current.Schema().Names())
		c.batches = record.NewCaster(c.schema, sources, &record.Converter{Strict: true}).Over(c.current)
	}
	return nil
}

func (c *chain) Schema() *record.Schema   { return c.schema }
func (c *chain) Format() record.Format    { return c.format }
func (c *chain) Notes() map[string]string { return maps.Clone(c.notes) }

func (c *chain) Read() (*record.Batch, error) {
	for c.err == nil {
		b, err := c.batches.Read()
		if c.err = err; err == nil {
			return b, nil
		} else if err != io.EOF { //nolint:errorlint // A wrapped EOF is input that was cut short.
			break
		}
		c.note(c.current.Notes())
		if err := c.Close(); err != nil {
			c.err = err
		} else if len(c.files) > 0 {
			c.err = c.open()
		}
	}
	return nil, c.err
}

// note adds up the rows that the readers passed over and joins the fields that they left out. Of any other note the first counts.
func (c *chain) note(notes map[string]string) {
	const mostFields = 50
	for name, value := range notes {
		switch old, noted := c.notes[name]; {
		case !noted:
			c.notes[name] = value
		case name == record.DroppedFields:
			fields := slices.Compact(slices.Sorted(strings.SplitSeq(old+", "+value, ", ")))
			c.notes[name] = strings.Join(fields[:min(len(fields), mostFields)], ", ")
		case strings.HasSuffix(name, ".rows"):
			before, _ := strconv.Atoi(old)
			more, _ := strconv.Atoi(value)
			c.notes[name] = strconv.Itoa(before + more)
		}
	}
}

func (c *chain) Close() error {
	current := c.current
	if c.current = nil; current == nil {
		return nil
	}
	return current.Close()
}
