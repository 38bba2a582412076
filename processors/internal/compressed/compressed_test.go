package compressed

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

const text = "id,name\n1,a\n2,b\n"

// packed returns the text in each codec.
func packed(t testing.TB, text string) map[string]string {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, err := io.WriteString(w, text)
	encoder, zstdErr := zstd.NewWriter(nil)
	if err = errors.Join(err, w.Close(), zstdErr); err != nil {
		t.Fatal(err)
	}
	return map[string]string{"gzip": zipped.String(), "zstd": string(encoder.EncodeAll([]byte(text), nil))}
}

func copyTo(out io.Writer, content io.Reader, expected bool) error {
	r, err := NewReader(io.NopCloser(content), expected)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, r)
	return errors.Join(err, r.Close())
}

func read(content string, expected bool) (string, error) {
	var out strings.Builder
	err := copyTo(&out, strings.NewReader(content), expected)
	return out.String(), err
}

func TestReads(t *testing.T) {
	in := packed(t, text)
	for name, c := range map[string]struct{ content, want string }{
		"plain":            {text, text},
		"empty":            {"", ""},
		"gzip":             {in["gzip"], text},
		"gzip of nothing":  {packed(t, "")["gzip"], ""},
		"gzip members":     {in["gzip"] + in["gzip"], text + text},
		"zstd":             {in["zstd"], text},
		"zstd frames":      {in["zstd"] + in["zstd"], text + text},
		"as pzstd writes":  {"\x50" + skippableMagic + "\x01\x00\x00\x00x" + in["zstd"], text},
		"like zstd at all": {"(", "("},
	} {
		if got, err := read(c.content, false); err != nil || got != c.want {
			t.Errorf("%s: got %q and the error %v", name, got, err)
		}
	}
}

func TestEveryCutFails(t *testing.T) {
	for codec, one := range packed(t, text) {
		for size := range 2 * len(one) {
			_, err := read((one + one)[:size], true)
			if size != len(one) && (err == nil || !strings.Contains(err.Error(), "cut short") || errors.Is(err, io.EOF)) {
				t.Errorf("%s cut to %d of %d bytes: got %v", codec, size, 2*len(one), err)
			}
		}
	}
}

func TestDamageNeverChangesTheText(t *testing.T) {
	for codec, content := range packed(t, text) {
		for at := len(zstdMagic); at < len(content); at++ {
			damaged := []byte(content)
			damaged[at] ^= 1 << (at % 8)
			if got, err := read(string(damaged), true); err == nil && got != text {
				t.Errorf("%s with a change at byte %d gives %q", codec, at, got)
			}
		}
		if _, err := read(content+"and some more text", true); err == nil {
			t.Errorf("%s drops what follows it", codec)
		}
	}
}

func TestExpansionIsLimited(t *testing.T) {
	for codec, megabyte := range packed(t, strings.Repeat("a", 1<<20)) {
		content := strings.NewReader(strings.Repeat(megabyte, 2000))
		if err := copyTo(io.Discard, content, true); err == nil || !strings.Contains(err.Error(), "100 MB plus 250 times") || content.Len() == 0 {
			t.Errorf("%s: got %v with %d bytes left", codec, err, content.Len())
		}
	}
}

func TestAFaultOfTheDiskStaysOne(t *testing.T) {
	fault := &fs.PathError{Op: "read", Err: fs.ErrInvalid}
	for codec, content := range packed(t, text) {
		if err := copyTo(io.Discard, io.MultiReader(strings.NewReader(content[:12]), iotest.ErrReader(fault)), true); !errors.Is(err, fault) {
			t.Errorf("%s: got %v", codec, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, content := range packed(f, text) {
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content string) {
		if err := copyTo(io.Discard, strings.NewReader(content), false); errors.Is(err, io.EOF) {
			t.Errorf("%v could pass for the end", err)
		}
		for codec, again := range packed(t, content) {
			if got, err := read(again, false); err != nil || got != content {
				t.Errorf("%s gives %q and the error %v", codec, got, err)
			}
		}
	})
}
