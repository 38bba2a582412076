package contents_test

import (
	"compress/gzip"
	"io"
	"strings"
	"testing"

	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/contents"
)

func TestCompressAndBackByType(t *testing.T) {
	for _, test := range []struct{ format, extension, mimeType string }{
		{"gzip", ".gz", "gzip"}, {"deflate", ".zlib", "deflate"}, {"bzip2", ".bz2", "x-bzip2"}, {"xz-lzma2", ".xz", "x-xz"},
		{"lzma", ".lzma", "x-lzma"}, {"snappy", ".snappy", "x-snappy"}, {"snappy-hadoop", ".snappy", "x-snappy-hadoop"},
		{"snappy framed", ".sz", "x-snappy-framed"}, {"lz4-framed", ".lz4", "x-lz4-framed"}, {"zstd", ".zst", "zstd"}, {"brotli", ".br", "x-brotli"},
	} {
		plain := strings.Repeat("tea ", 500)
		f := run(t, contents.Compress(), "updateFilename: true, compressionFormat: "+test.format, file(plain, "filename", "a.txt")).One(t, processors.Success)
		wantAttributes(t, f, "filename", "a.txt"+test.extension, "mime.type", "application/"+test.mimeType)
		if len(f.Content) > len(plain)/4 {
			t.Errorf("%s gives %d bytes", test.format, len(f.Content))
		}
		r := run(t, contents.Compress(), "updateFilename: true, mode: decompress", f)
		wantContents(t, r, processors.Success, plain)
		wantAttributes(t, r.One(t, processors.Success), "filename", "a.txt", "mime.type", "")
	}
}

func gzipped(times int, piece string) string {
	var out strings.Builder
	w := gzip.NewWriter(&out)
	must(io.WriteString(w, piece))
	must(0, w.Close())
	return strings.Repeat(out.String(), times)
}

func TestDecompress(t *testing.T) {
	whole := gzipped(1, "hello")
	typed := []string{"mime.type", "Application/X-Gzip; a=b", "filename", "a.gz"}
	r := run(t, contents.Compress(), "mode: decompress, maximumExpandedSize: 5 B",
		file(whole, typed...), file("plain", "mime.type", "text/plain"), file("plain", "mime.type", "gzip"),
		file(whole), file(whole[:len(whole)-1], typed...), file("this is not gzip", typed...), file(whole+whole, typed...))
	wantContents(t, r, processors.Success, "hello", "plain", "plain")
	wantAttributes(t, r.Files[processors.Success][0], "filename", "a.gz")
	wantFailures(t, r, "it has no mime.type", "the gzip input is cut short", "cannot be read as gzip", "expands to more than 5 B")
	wantAttributes(t, r.Files[processors.Failure][1], typed...)
}

func TestDecompressHasALimitByDefault(t *testing.T) {
	r := run(t, contents.Compress(), "mode: decompress, compressionFormat: gzip", file(gzipped(150, strings.Repeat("\x00", 1<<20))))
	wantFailures(t, r, "raise maximumExpandedSize")
}

func TestCompressionLevel(t *testing.T) {
	plain := strings.Repeat("a", 1000)
	if f := run(t, contents.Compress(), "compressionFormat: gzip, compressionLevel: 0", file(plain)).One(t, processors.Success); !strings.Contains(f.Content, plain) {
		t.Errorf("level 0 gives %q", f.Content)
	}
}
