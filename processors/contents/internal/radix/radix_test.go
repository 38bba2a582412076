package radix

import (
	"bufio"
	"bytes"
	"io"
	"strings"
	"testing"
)

func FuzzRoundTrip(f *testing.F) {
	for n := range 70 {
		f.Add([]byte(strings.Repeat("a\xffZ= 7", 12)[:n]), uint8(n))
	}
	f.Fuzz(func(t *testing.T, data []byte, width uint8) {
		small := func(r io.Reader) *bufio.Reader { return bufio.NewReaderSize(r, 16) }
		for _, e := range []*Encoding{Base64(), Base32(), Hex()} {
			_ = e.Decode(io.Discard, small(bytes.NewReader(data)))
			var text, back bytes.Buffer
			if err := e.Encode(&text, small(bytes.NewReader(data)), int(width), "\n"); err != nil {
				t.Fatal(err)
			}
			if got, want := strings.ReplaceAll(text.String(), "\n", ""), string(e.encode(nil, data)); got != want {
				t.Errorf("%s: got %q, want %q", e.name, got, want)
			}
			if err := e.Decode(&back, small(&text)); err != nil || !bytes.Equal(back.Bytes(), data) {
				t.Errorf("%s: got %q, %v, want %q", e.name, &back, err, data)
			}
		}
	})
}
