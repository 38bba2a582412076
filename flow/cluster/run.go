package cluster

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"hash/crc32"
	"io"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/content"
	"github.com/weirflow/weir/flowfile/repo"
)

const copySize = 64 << 10

var errMalformed = errors.New("a message from another node is damaged")

// A run is some FlowFiles of one lane, and one message. That has their body unless it is in objects, then this as JSON, then its length.
type run struct {
	Format int
	// From is the sending node. Lane and Span are from its ledger.
	From, Lane, Span string
	// It has all the entries with a number above After and up to Last. Opens says that its span has none before.
	After, Last uint64
	Opens       bool
	Queue       string
	// Processor is the one whose progress with some of the FlowFiles comes with them.
	Processor string
	Count     int
	Checksum  uint32
	objects
}

func (r *run) message(body []byte) []byte {
	header := encoded(r)
	return binary.BigEndian.AppendUint32(append(body, header...), uint32(len(header)))
}

func parseRun(message []byte) (r run, body []byte, err error) {
	end := len(message) - 4
	if end < 0 || uint64(binary.BigEndian.Uint32(message[end:])) > uint64(end) {
		return r, nil, errMalformed
	}
	start := end - int(binary.BigEndian.Uint32(message[end:]))
	err = json.Unmarshal(message[start:end], &r)
	if r.Format > format {
		return r, nil, errNewer
	} else if err != nil || r.Queue == "" || r.Lane == "" {
		return r, nil, errMalformed
	}
	return r, message[:start], nil
}

// A passenger is a FlowFile in a run.
type passenger struct {
	number uint64
	file   flowfile.FlowFile
	// progress is what the next processor has stored under its UUID, such as how many parts it has split off.
	progress []byte
}

// size is no less than what it takes in a body.
func (p *passenger) size() int64 {
	const numbers, lengths = 8 * binary.MaxVarintLen64, 2 * binary.MaxVarintLen32
	size := numbers + len(p.progress)
	for name, value := range p.file.Attributes.All() {
		size += lengths + len(name) + len(value)
	}
	return int64(size) + p.file.Content.Size
}

// An unreadable is the index of a passenger whose content is damaged.
type unreadable struct {
	index int
	error
}

// allListed stands in place of one more than the number of attributes that differ from the passenger's before.
const allListed = 0

func writeBody(to io.Writer, store *content.Store, passengers []passenger) (checksum uint32, err error) {
	sum := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	to = io.MultiWriter(to, sum)
	var w wireWriter
	var last flowfile.Attributes
	var changes []flowfile.Change
	space := make([]byte, copySize)
	for i := range passengers {
		p := &passengers[i]
		w.buf = w.buf[:0]
		w.number(p.number)
		w.time(p.file.Entered)
		w.time(p.file.Created)
		w.optional(p.progress)
		var hasSameNames bool
		changes, hasSameNames = p.file.Attributes.AppendChanges(changes[:0], last)
		if last = p.file.Attributes; hasSameNames {
			w.number(uint64(len(changes)) + 1)
			for _, c := range changes {
				w.number(uint64(c.At))
				w.text(c.Value)
			}
		} else {
			w.number(allListed)
			w.number(uint64(last.Len()))
			for name, value := range last.All() {
				w.text(name)
				w.text(value)
			}
		}
		w.number(uint64(p.file.Content.Size))
		if _, err = to.Write(w.buf); err == nil {
			err = copyContent(to, store, p.file.Content, space)
		}
		if errors.Is(err, content.ErrDamaged) {
			return 0, unreadable{i, err}
		} else if err != nil {
			return 0, err
		}
	}
	return sum.Sum32(), nil
}

func copyContent(to io.Writer, store *content.Store, claim flowfile.Claim, space []byte) error {
	from, err := store.Read(claim)
	if err != nil {
		return err
	}
	_, err = io.CopyBuffer(to, from, space)
	return errors.Join(err, from.Close())
}

// A bodyReader stores the content of a run's passengers.
type bodyReader struct {
	wireReader
	repo *repo.Repo
	// node is the name that each passenger gets.
	node string
	// names are those of last, as they were sent.
	names, changed, values []string
	last                   flowfile.Attributes
	space                  []byte
}

// readBody returns the passengers that are wanted, each with a hold on its content, also after an error.
func readBody(from io.Reader, r *run, into *repo.Repo, node string, isWanted func(number uint64) bool) (passengers []passenger, err error) {
	sum := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	buffered := bufio.NewReaderSize(io.TeeReader(from, sum), copySize)
	b := bodyReader{wireReader: wireReader{from: buffered}, repo: into, node: node, space: make([]byte, copySize)}
	for i := 0; i < r.Count && b.err == nil; i++ {
		p := passenger{number: b.number(), file: flowfile.FlowFile{Entered: b.time(), Created: b.time()}, progress: b.optional()}
		p.file.Attributes = b.attributes()
		if size := int64(b.number()); b.err != nil {
			break
		} else if !isWanted(p.number) {
			_, b.err = io.CopyN(io.Discard, buffered, size)
		} else if p.file.Content, b.err = b.content(size); b.err == nil {
			passengers = append(passengers, p)
		}
	}
	if b.err == nil {
		_, b.err = io.Copy(io.Discard, buffered)
	}
	if errors.Is(b.err, io.EOF) || errors.Is(b.err, io.ErrUnexpectedEOF) || b.err == nil && sum.Sum32() != r.Checksum {
		b.err = errMalformed
	}
	return passengers, b.err
}

func (b *bodyReader) attributes() flowfile.Attributes {
	b.changed, b.values = b.changed[:0], b.values[:0]
	changes := b.number()
	if changes == allListed {
		b.names = b.names[:0]
		b.last = flowfile.NewAttributes(func(yield func(string, string) bool) {
			for count := b.number(); count > 0 && b.err == nil; count-- {
				name := b.text()
				b.names = append(b.names, name)
				yield(name, b.text())
			}
		})
	}
	for ; changes > 1 && b.err == nil; changes-- {
		if at := b.number(); at < uint64(len(b.names)) {
			b.changed, b.values = append(b.changed, b.names[at]), append(b.values, b.text())
		} else {
			b.err = cmp.Or(b.err, errMalformed)
		}
	}
	b.last = b.last.WithAll(append(b.changed, flowfile.Node), append(b.values, b.node))
	return b.last
}

func (b *bodyReader) content(size int64) (flowfile.Claim, error) {
	w := b.repo.Content().Create()
	defer w.Abort()
	if copied, err := io.CopyBuffer(w, io.LimitReader(b.from, size), b.space); err != nil || copied != size {
		return flowfile.Claim{}, cmp.Or(err, errMalformed)
	}
	return w.Finish()
}
