package archive

import (
	"encoding/binary"
	"io"
	"math"

	"github.com/weirflow/weir/flowfile"
)

// In a FlowFile stream each FlowFile is one of these, the number of its attributes, their names
// and values after their lengths, and the content after its length in eight bytes.
const (
	MagicV2 = ""
	MagicV3 = "NiFiFF3"
)

// A StreamWriter writes a FlowFile stream.
type StreamWriter struct {
	Out   io.Writer
	Magic string
}

// Add implements Writer.
func (w StreamWriter) Add(f *flowfile.FlowFile, content io.Reader) (err error) {
	head := appendLength([]byte(w.Magic), f.Attributes.Len())
	for name, value := range f.Attributes.All() {
		head = append(appendLength(head, len(name)), name...)
		head = append(appendLength(head, len(value)), value...)
	}
	if _, err = w.Out.Write(binary.BigEndian.AppendUint64(head, uint64(f.Content.Size))); err == nil {
		_, err = io.Copy(w.Out, content)
	}
	return err
}

// Close implements Writer.
func (StreamWriter) Close() error { return nil }

// appendLength takes two bytes, or if those are all ones, four more.
func appendLength(dst []byte, n int) []byte {
	if dst = binary.BigEndian.AppendUint16(dst, uint16(min(n, math.MaxUint16))); n < math.MaxUint16 {
		return dst
	}
	return binary.BigEndian.AppendUint32(dst, uint32(n))
}
