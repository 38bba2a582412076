package contents_test

import (
	"archive/tar"
	"archive/zip"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/contents"
	"github.com/weirflow/weir/processors/proctest"
)

type entry struct {
	name, content string
	kind          fs.FileMode
}

func noon() time.Time { return time.Date(2024, 5, 31, 12, 0, 0, 0, time.Local) }

func zipOf(entries ...entry) proctest.File {
	var out strings.Builder
	w := zip.NewWriter(&out)
	for _, e := range entries {
		h := &zip.FileHeader{Name: e.name, Modified: noon()}
		h.SetMode(e.kind | 0o640)
		must(io.WriteString(must(w.CreateHeader(h)), e.content))
	}
	must(0, w.Close())
	return file(out.String(), "filename", "all.zip", "mime.type", "application/zip")
}

func tarOf(entries ...entry) proctest.File {
	var out strings.Builder
	w := tar.NewWriter(&out)
	for _, e := range entries {
		kind := map[fs.FileMode]byte{0: tar.TypeReg, fs.ModeDir: tar.TypeDir, fs.ModeSymlink: tar.TypeSymlink}[e.kind]
		must(0, w.WriteHeader(&tar.Header{Name: e.name, Typeflag: kind, Size: int64(len(e.content)), Mode: 0o640, ModTime: noon(), Uname: "app"}))
		must(io.WriteString(w, e.content))
	}
	must(0, w.Close())
	return file(out.String(), "filename", "all.tar", "mime.type", "application/x-tar")
}

func eachArchive(t *testing.T, test func(t *testing.T, pack func(...entry) proctest.File)) {
	t.Run("zip", func(t *testing.T) { test(t, zipOf) })
	t.Run("tar", func(t *testing.T) { test(t, tarOf) })
}

func TestUnpack(t *testing.T) {
	eachArchive(t, func(t *testing.T, pack func(...entry) proctest.File) {
		in := pack(entry{"./a.txt", "one", 0}, entry{"x/", "", fs.ModeDir}, entry{"x/link.txt", "", fs.ModeSymlink}, entry{"/x/y/b.txt", "", 0}, entry{"c.csv", "three", 0})
		r := run(t, contents.Unpack(), `fileFilter: '\.txt$'`, in)
		wantContents(t, r, processors.Success, "one", "")
		parts, stamp := r.Files[processors.Success], noon().Format("2006-01-02T15:04:05-0700")
		wantAttributes(t, parts[0], "filename", "a.txt", "path", "./", "mime.type", "application/octet-stream", "file.size", "3", "file.permissions", "rw-r-----",
			"file.lastModifiedTime", stamp, "file.creationTime", stamp, "fragment.index", "1", "fragment.count", "2", "segment.original.filename", "all")
		own := map[string][]string{"all.zip": {"path", "x/y", "file.encryptionMethod", "NONE"}, "all.tar": {"path", "x/y/", "file.owner", "app"}}
		wantAttributes(t, parts[1], own[in.Attributes["filename"]]...)
		wantAttributes(t, r.One(t, "original"), "fragment.count", "2", "fragment.identifier", parts[0].Attributes["fragment.identifier"])
		if !strings.Contains(r.Log, "x/link.txt") {
			t.Errorf("no word of the link:\n%s", r.Log)
		}
	})
}

func TestUnpackFailsWhole(t *testing.T) {
	eachArchive(t, func(t *testing.T, pack func(...entry) proctest.File) {
		good := entry{"a", "one", 0}
		cut, other := pack(good, good), pack()
		cut.Content, other.Content = cut.Content[:len(cut.Content)/3*2], strings.Repeat("text ", 500)
		r := run(t, contents.Unpack(), "maximumExpandedSize: 8 B",
			pack(good, entry{name: "x/../../b"}), pack(good, entry{name: `..\b`}), pack(good, good, good), cut, other, pack(), file("untyped"))
		wantContents(t, r, processors.Success)
		wantFailures(t, r, "leads out of its folder", "leads out of its folder", `at the entry "a": it expands to more than 8 B`, "cut short", "it is not a", "has no file", "no mime.type")
	})
}

func TestUnpackTakesNoInnerZipForTheWhole(t *testing.T) {
	inner := zipOf(entry{"a", "one", 0}).Content
	outer := zipOf(entry{"inner.zip", inner, 0}, entry{"b", "two", 0})
	outer.Content = outer.Content[:strings.Index(outer.Content, inner)+len(inner)+5]
	wantFailures(t, run(t, contents.Unpack(), "", outer), "cut short")
}

func TestUnpackBlamesABadOffsetOnTheZip(t *testing.T) {
	f := zipOf(entry{"a", strings.Repeat("large", 1<<20), 0})
	// The archive ends with the offset of its list, and the length of a comment.
	f.Content = f.Content[:len(f.Content)-6] + "\x00\x00\x00\x7f\x00\x00"
	wantFailures(t, run(t, contents.Unpack(), "", f), "damaged")
}

func TestUnpackPassesOtherTypes(t *testing.T) {
	r := run(t, contents.Unpack(), "", file("a", "mime.type", "text/plain"), zipOf(entry{"b", "b", 0}), file("c", "mime.type", "application/gzip"))
	got := []string{}
	for _, f := range r.Files[processors.Success] {
		got = append(got, f.Content+" "+f.Attributes["mime.type"])
	}
	if slices.Sort(got); !slices.Equal(got, []string{"a text/plain", "b application/octet-stream", "c application/gzip"}) || len(r.Files["original"]) != 1 {
		t.Errorf("got %q and %d originals", got, len(r.Files["original"]))
	}
	wantFailures(t, run(t, contents.Unpack(), "packagingFormat: tar", file(gzipped(1, tarOf().Content))), "put CompressContent first")
}

func TestUnpackZipNames(t *testing.T) {
	for _, test := range []struct{ properties, stored, want string }{
		{"", "счёт", "счёт"}, {"", "caf\x82", "café"}, {"", `folder\a`, "a"},
		{"filenameCharacterSet: IBM866", "\xe1\xe7\xf1\xe2", "счёт"}, {"filenameCharacterSet: Cp437", "счёт", "счёт"},
	} {
		wantAttributes(t, run(t, contents.Unpack(), test.properties, zipOf(entry{name: test.stored})).One(t, processors.Success), "filename", test.want)
	}
}

func TestUnpackALargeZip(t *testing.T) {
	entries, want := make([]entry, 2500), make([]string, 2500)
	for i := range entries {
		want[i] = strconv.Itoa(i) + strings.Repeat(".", 2000)
		entries[i] = entry{strconv.Itoa(i), want[i], 0}
	}
	r := run(t, contents.Unpack(), "", zipOf(entries...))
	wantContents(t, r, processors.Success, want...)
	wantAttributes(t, r.Files[processors.Success][2499], "filename", "2499", "fragment.index", "2500", "segment.original.filename", "all")
}

func TestUnpackUndoesMerge(t *testing.T) {
	note := "<a>\r\n" + strings.Repeat("é", 40_000)
	for _, format := range []string{"FlowFile Stream, v3", "FlowFile Stream, v2", "FlowFile Tar, v1"} {
		pack := func(files ...proctest.File) proctest.File {
			return run(t, contents.Merge(), "mergeFormat: '"+format+"'", files...).One(t, "merged")
		}
		r := run(t, contents.Unpack(), "", pack(file("one", "filename", "a", "note", note, "mime.type", "text/plain"), file("", "fragment.index", "7")), pack(file("", "path", "../x")))
		wantContents(t, r, processors.Success, "one", "")
		wantAttributes(t, r.Files[processors.Success][0], "filename", "a", "note", note, "mime.type", "text/plain")
		wantAttributes(t, r.Files[processors.Success][1], "note", "", "mime.type", "application/octet-stream", "fragment.index", "7")
		wantFailures(t, r, "leads out of its folder")
	}
	wantFailures(t, run(t, contents.Merge(), "mergeFormat: 'FlowFile Tar, v1'", file("", "note", "\x01")), `the attribute "note"`)
}

func TestMergeUndoesUnpack(t *testing.T) {
	parts := run(t, contents.Unpack(), "", tarOf(entry{"a", "one", 0}, entry{"x/b", "two", 0})).Files[processors.Success]
	again := run(t, contents.Merge(), "mergeStrategy: Defragment, mergeFormat: TAR, keepPath: true", parts[1], parts[0]).One(t, "merged")
	wantAttributes(t, again, "filename", "all.tar")
	r := run(t, contents.Unpack(), "", again)
	wantContents(t, r, processors.Success, "one", "two")
	wantAttributes(t, r.Files[processors.Success][1], "path", "x/", "file.lastModifiedTime", parts[1].Attributes["file.lastModifiedTime"])
}
