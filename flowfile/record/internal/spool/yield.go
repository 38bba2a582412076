package spool

import "fmt"

// The records of a file may come to freeYield, and yieldRatio more for each of its bytes.
const (
	freeYield  = 2 << 30
	yieldRatio = 10_000
)

var errYield = fmt.Errorf("the file's values expand to more than %d GB plus %d times its size, which is the limit; if it is genuine, split it",
	freeYield>>30, yieldRatio)

// Yield counts cells, and the bytes of their text, toward a limit. Decompression is not
// the only way to expand: a few bytes can refer to a long text, or stand for a run of nulls.
func (f *File) Yield(cells, bytes int) error {
	if f.yielded += int64(cells) + int64(bytes); f.yielded > freeYield+yieldRatio*f.Size() {
		return errYield
	}
	return nil
}
