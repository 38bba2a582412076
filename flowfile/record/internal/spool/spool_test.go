package spool

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"testing"
	"testing/iotest"
)

type stream struct {
	io.Reader
	dir    string
	closed bool
}

func (s *stream) TempDir() string              { return s.dir }
func (s *stream) open() (io.ReadCloser, error) { return s, nil }

func (s *stream) Close() error {
	s.closed = true
	return nil
}

func TestCopies(t *testing.T) {
	for _, size := range []int{0, inMemory - 1, inMemory, inMemory + 1} {
		want := strings.Repeat("abcdefg", size/7+1)[:size]
		in := &stream{Reader: strings.NewReader(want), dir: t.TempDir()}
		f, err := Open(in.open)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := io.ReadAll(f); err != nil || string(got) != want || (f.scratch != nil) != (size >= inMemory) {
			t.Errorf("%d bytes came back as %d: %v", size, len(got), err)
		}
		if left, err := os.ReadDir(in.dir); err != nil || len(left) > 0 {
			t.Errorf("a crash would leave %v behind: %v", left, err)
		}
		if err := f.Close(); err != nil || !in.closed {
			t.Errorf("the input is not closed: %v", err)
		}
	}
}

func TestBadDataIsNotBlamedOnTheMachine(t *testing.T) {
	bad := errors.New("bad")
	in := &stream{Reader: io.MultiReader(strings.NewReader(strings.Repeat("a", inMemory+1)), iotest.ErrReader(bad)), dir: t.TempDir()}
	_, err := Open(in.open)
	if _, isMachines := errors.AsType[*fs.PathError](err); isMachines || !errors.Is(err, bad) || !in.closed {
		t.Errorf("got %#v", err)
	}
}

func TestTheCopyStopsWithItsInput(t *testing.T) {
	in := &stream{Reader: strings.NewReader("abc")}
	f, err := Open(in.open)
	if err != nil {
		t.Fatal(err)
	}
	in.Reader = iotest.ErrReader(context.Canceled)
	if _, err := f.ReadAt(make([]byte, 1), 0); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestYield(t *testing.T) {
	f, err := Open((&stream{Reader: strings.NewReader("abc")}).open)
	if err != nil {
		t.Fatal(err)
	}
	if err := f.Yield(freeYield, 3*yieldRatio); err != nil {
		t.Error(err)
	}
	if err := f.Yield(1, 0); !errors.Is(err, errYield) {
		t.Errorf("got %v", err)
	}
}
