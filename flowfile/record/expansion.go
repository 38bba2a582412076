package record

import "fmt"

// Compressed input may expand to freeExpansion, and expansionRatio more for each of its bytes.
const (
	freeExpansion  = 100 << 20
	expansionRatio = 250
)

var errExpansion = fmt.Errorf("the compressed input expands to more than %d MB plus %d times its size, which is the limit; if it is genuine, store it uncompressed",
	freeExpansion>>20, expansionRatio)

// MaxExpansion returns the most that stored bytes of compressed input may expand to.
func MaxExpansion(stored int64) int64 { return freeExpansion + expansionRatio*stored }

// CheckExpansion returns an error if stored bytes of compressed input have expanded further than any real data does.
func CheckExpansion(stored, expanded int64) error {
	if expanded > MaxExpansion(stored) {
		return errExpansion
	}
	return nil
}
