package text

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/internal/lines"
	"github.com/weirflow/weir/processors/internal/splitting"
	"github.com/weirflow/weir/processors/internal/textual"
)

const (
	fragmentSize = "fragment.size"
	// maxHeader bounds the memory of a header.
	maxHeader processors.Size = 16 << 20
)

type splitTextConfig struct {
	Lines       int64            `prop:"lineSplitCount,required" min:"0" doc:"How many lines go into each split, beside the header. With 0, only maximumFragmentSize decides."`
	MaxSize     *processors.Size `prop:"maximumFragmentSize" doc:"The most that a split may have, with its header. A line that is too long for that gets a split of its own."`
	HeaderLines int64            `prop:"headerLineCount" default:"0" min:"0" doc:"How many of the first lines are a header, which every split starts with."`
	Marker      string           `prop:"headerLineMarkerCharacters" when:"headerLineCount=0" doc:"If headerLineCount is 0, the header is the first lines that start with this."`
	Trims       bool             `prop:"removeTrailingNewlines" default:"true" doc:"Leave out the line endings at the end of each split, and a split with nothing else. Turn it off to merge the splits again."`
}

// SplitText returns the type SplitText.
func SplitText() *processors.Type {
	return processors.Define(processors.Spec{
		Type:     "SplitText",
		Category: category,
		Summary:  "Cuts text into FlowFiles with a given number of lines, or of a given size.",
		Doc: "A line ends in a line feed, a carriage return or both. The bytes are not decoded, so convert UTF-16 first. " +
			"It knows nothing of quotes; use SplitRecord for CSV. A header may have 16 MB.",
		Relationships: []processors.Relationship{
			{Name: splits, Doc: "The splits, in order."},
			{Name: original, Doc: "The input, once it has been split.", Optional: true},
			{Name: processors.Failure, Doc: "A FlowFile whose header is incomplete or too large, unchanged."},
		},
		Writes: append(splitting.Attributes(1),
			processors.Attribute{Name: lineCount, Doc: "The split's lines, without the header and those that are empty."},
			processors.Attribute{Name: fragmentSize, Doc: "The split's size in bytes."},
		),
		Example: processors.Example{
			Doc:      "Make files of two lines each, under the same heading.",
			YAML:     "properties: {lineSplitCount: 2, headerLineCount: 1}",
			Filename: "list.txt", Input: "Goods\ntea\nrice\nsalt\n", Output: "Goods\ntea\nrice",
		},
		Pure: true,
	}, func(c splitTextConfig) (processors.Processor, error) {
		if c.MaxSize == nil && c.Lines == 0 {
			return nil, processors.Invalid("maximumFragmentSize", "it is required while lineSplitCount is 0")
		} else if c.MaxSize == nil {
			c.MaxSize = new(processors.Size(math.MaxInt64))
		}
		return splitting.Splitter{Parts: splits, Original: original, FirstIndex: 1, Cut: c.cut}, nil
	})
}

// A stretch is some lines, measured but not read.
type stretch struct {
	// size is all their bytes, and trimmed those up to the end of the last that is not empty.
	size, trimmed   int64
	lines, nonEmpty int64
}

func (s *stretch) add(line stretch) {
	if line.trimmed > 0 {
		s.trimmed = s.size + line.trimmed
		s.nonEmpty++
	}
	s.size += line.size
	s.lines++
}

// A textCutter reads its input twice at once: ahead to measure, and behind to copy. No line needs to fit in memory.
type textCutter struct {
	splitTextConfig
	job    *splitting.Job
	behind *bufio.Reader
	header []byte
	// headerEnding is the length of the header's last line ending.
	headerEnding int
	inHeader     bool
	open         stretch
}

func (c splitTextConfig) cut(_ context.Context, j *splitting.Job) error {
	var readers [2]io.Reader
	for i := range readers {
		r, err := j.Session.Open(j.FlowFile)
		if err != nil {
			return err
		}
		defer r.Close()
		readers[i] = r
	}
	t := &textCutter{splitTextConfig: c, job: j, behind: bufio.NewReaderSize(readers[0], textual.BufferFor(j.FlowFile)), inHeader: true}
	ahead := lines.NewScanner(readers[1], j.FlowFile.Content.Size)
	for length := int64(0); ahead.Scan(); {
		if ahead.Starts {
			length = 0
			t.inHeader = t.inHeader && c.isHeader(ahead)
		}
		if length += int64(len(ahead.Text)); !ahead.Ends {
			continue
		}
		if err := t.take(stretch{size: length + int64(len(ahead.Ending)), trimmed: length}); err != nil {
			return err
		}
	}
	switch {
	case ahead.Err() != nil, ahead.Number == 0:
		return ahead.Err()
	case ahead.Number < c.HeaderLines:
		return fmt.Errorf("it ends after line %d, but headerLineCount is %d", ahead.Number, c.HeaderLines)
	}
	return t.send()
}

func (c splitTextConfig) isHeader(line *lines.Scanner) bool {
	if c.HeaderLines > 0 || c.Marker == "" {
		return line.Number <= c.HeaderLines
	}
	return bytes.HasPrefix(line.Text, []byte(c.Marker))
}

func (t *textCutter) take(line stretch) error {
	size := processors.Size(int64(len(t.header)) + t.open.size + line.size)
	switch {
	case t.inHeader && size > *t.MaxSize:
		return fmt.Errorf("its header alone has more than the maximumFragmentSize, %s", t.MaxSize)
	case t.inHeader && size > maxHeader:
		return fmt.Errorf("its header has more than %s; check headerLineCount and headerLineMarkerCharacters", maxHeader)
	case t.inHeader:
		t.header, t.headerEnding = append(t.header, make([]byte, line.size)...), int(line.size-line.trimmed)
		_, err := io.ReadFull(t.behind, t.header[int64(len(t.header))-line.size:])
		return err
	case t.open.lines > 0 && (size > *t.MaxSize || t.open.lines == t.Lines):
		if err := t.send(); err != nil {
			return err
		}
	}
	t.open.add(line)
	return nil
}

// send makes a split of the open lines.
func (t *textCutter) send() error {
	header, size, open := t.header, t.open.size, t.open
	if t.open = (stretch{}); t.Trims {
		if size = open.trimmed; size == 0 {
			header = header[:len(header)-t.headerEnding]
		}
	}
	if size > 0 || t.header != nil {
		_, _ = t.job.Write(header)
		if err := copyN(t.job, t.behind, size); err != nil {
			return err
		}
		own := flowfile.Attributes{}.With(fragmentSize, strconv.FormatInt(int64(len(header))+size, 10)).With(lineCount, strconv.FormatInt(open.nonEmpty, 10))
		if err := t.job.End(own); err != nil {
			return err
		}
	}
	return copyN(io.Discard, t.behind, open.size-size)
}

// copyN is io.CopyN without a new buffer for each call.
func copyN(w io.Writer, r *bufio.Reader, n int64) error {
	for n > 0 {
		piece, err := r.Peek(int(min(n, int64(r.Size()))))
		if err == nil {
			_, err = w.Write(piece)
		}
		if err != nil {
			return err
		}
		_, _ = r.Discard(len(piece))
		n -= int64(len(piece))
	}
	return nil
}
