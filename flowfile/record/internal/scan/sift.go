package scan

import "github.com/weirflow/weir/flowfile/record"

// SiftRows bounds the records of a chunk that may all be bad, since each then takes memory for its error.
const SiftRows = 32 << 10

// Rejects holds the bad records that a chunk's last Parse passed over. Embed it in the chunk.
type Rejects struct{ Bad []record.BadRecord }

// Rejected implements SiftingChunk.
func (r *Rejects) Rejected() ([]record.BadRecord, error) { return r.Bad, nil }

// A SiftingChunk is a Chunk whose Parse passes over bad records if Rules.Sift is set.
type SiftingChunk interface {
	// Rejected is called after Parse, for one chunk after another in their order.
	Rejected() ([]record.BadRecord, error)
}

func (r *reader) Sift(reject func(*record.BadRecord) error) { r.reject = reject }

// sift hands on the bad records of a chunk. If nobody takes them, the first is an error, so that none is lost.
func (r *reader) sift(chunk Chunk) error {
	sifting, ok := chunk.(SiftingChunk)
	if !ok {
		return nil
	}
	bad, err := sifting.Rejected()
	for i := 0; i < len(bad) && err == nil; i++ {
		if r.reject == nil {
			return bad[i].Err
		}
		bad[i].Envelope = r.Envelope()
		err = r.reject(&bad[i])
	}
	return err
}
