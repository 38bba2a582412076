package scan

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/internal/infer"
)

// maxWorkers bounds the memory that one reader takes on a machine with many cores.
const maxWorkers = 8

// A slot carries one chunk through filling, parsing and use, and is then reused.
type slot struct {
	chunk Chunk
	batch record.Batch
	seen  *infer.Shape
	// last marks the final chunk. err is what follows its records, if anything does.
	last  bool
	err   error
	ready chan struct{}
}

// A pipe fills slots one after another, parses them on every core, and hands them out in order.
type pipe struct {
	free, ordered chan *slot
	stop          chan struct{}
	running       sync.WaitGroup
}

func startPipe(newChunk func() Chunk, fill, parse func(*slot)) *pipe {
	slots := min(runtime.GOMAXPROCS(0), maxWorkers) + 2
	p := &pipe{free: make(chan *slot, slots+1), ordered: make(chan *slot, slots+1), stop: make(chan struct{})}
	for range slots {
		p.free <- &slot{chunk: newChunk()}
	}
	p.running.Go(func() {
		for last := false; !last; {
			select {
			case <-p.stop:
				return
			case s := <-p.free:
				s.ready = make(chan struct{})
				s.guard(fill)
				last = s.last
				p.ordered <- s
				p.running.Go(func() {
					defer close(s.ready)
					s.guard(parse)
				})
			}
		}
	})
	return p
}

// guard turns a panic into the slot's error. On a goroutine of its own it would end the process.
func (s *slot) guard(step func(*slot)) {
	defer func() {
		if cause := recover(); cause != nil {
			s.last, s.err = true, fmt.Errorf("the reader panicked: %v\n%s", cause, debug.Stack())
		}
	}()
	step(s)
}

func (s *slot) fill(width int) {
	err := s.chunk.Fill(width)
	if s.last, s.err = err != nil, err; errors.Is(err, io.EOF) {
		s.err = nil
	}
}

func (p *pipe) next() *slot {
	s := <-p.ordered
	<-s.ready
	return s
}

func (p *pipe) close() {
	close(p.stop)
	p.running.Wait()
}
