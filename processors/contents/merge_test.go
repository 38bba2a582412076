package contents_test

import (
	"archive/tar"
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/linkedin/goavro/v2"

	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/contents"
	"github.com/weirflow/weir/processors/proctest"
)

func TestMergeFillsBins(t *testing.T) {
	const entries, bytes, signal, end = "MAX_ENTRIES_THRESHOLD_REACHED", "MAX_BYTES_THRESHOLD_REACHED", "BIN_TERMINATION_SIGNAL", "END_OF_INPUT"
	const stop = `binTerminationCheck: "${stop}", minimumNumberOfEntries: 9`
	for _, test := range []struct {
		name, properties, in string
		want, reasons        []string
	}{
		{"the defaults", "", "a b c", []string{"abc"}, []string{end}},
		{"a count, whatever the minimum size", "maximumNumberOfEntries: 2, minimumGroupSize: 1 MB", "a b c", []string{"ab", "c"}, []string{entries, end}},
		{"a size is never passed", "maximumGroupSize: 4 B", "aaa bb c d e", []string{"aaa", "bbcd", "e"}, []string{bytes, bytes, end}},
		{"a bin waits for its minimum", "minimumGroupSize: 4 B, maximumGroupSize: 4 B", "aaa bb c dd", []string{"aaac", "bbdd"}, []string{bytes, bytes}},
		{"one that is too large goes alone", "minimumNumberOfEntries: 2, maximumGroupSize: 3 B", "a bbbb c", []string{"bbbb", "ac"}, []string{bytes, end}},
		{"correlation", "correlationAttributeName: first", "a1 b1 a2", []string{"a1a2", "b1"}, []string{end, end}},
		{"correlation by an expression", `correlationAttributeName: "${by}"`, "a1 b1 a2", []string{"a1a2", "b1"}, []string{end, end}},
		{"too many bins", "correlationAttributeName: first, maximumNumberOfBins: 1", "a1 b1", []string{"a1", "b1"}, []string{"BIN_MANAGER_FULL", end}},
		{"last in its bin", stop, "a ! b", []string{"a!", "b"}, []string{signal, end}},
		{"first in a new bin", stop + ", flowFileInsertionStrategy: First in New Bin", "a ! b", []string{"a", "!b"}, []string{signal, end}},
		{"isolated", stop + ", flowFileInsertionStrategy: Isolated", "a ! b", []string{"a", "!", "b"}, []string{signal, signal, end}},
		{"delimiters", `delimiterStrategy: Text, Header File: "${first}<", demarcator: "\n", footer: ">"`, "a b c", []string{"a<a\nb\nc>"}, []string{end}},
		{"unused delimiters", `demarcator: ","`, "a b", []string{"ab"}, []string{end}},
	} {
		t.Run(test.name, func(t *testing.T) {
			var in []proctest.File
			for word := range strings.FieldsSeq(test.in) {
				in = append(in, file(word, "first", word[:1], "by", "first", "stop", fmt.Sprint(word == "!")))
			}
			r := run(t, contents.Merge(), test.properties, in...)
			wantContents(t, r, "merged", test.want...)
			for i, f := range r.Files["merged"][:len(test.reasons)] {
				wantAttributes(t, f, "merge.reason", test.reasons[i])
			}
			if len(r.Files["original"]) != len(in) {
				t.Errorf("%d originals of %d", len(r.Files["original"]), len(in))
			}
		})
	}
}

func TestMergeAttributes(t *testing.T) {
	a := file("a", "filename", "a.txt", "mime.type", "text/plain", "same", "1", "differs", "a", "own", "a")
	b := file("b", "filename", "a.txt", "same", "1", "differs", "b")
	r := run(t, contents.Merge(), "", a, b)
	got := r.One(t, "merged")
	wantAttributes(t, got, "same", "1", "differs", "", "own", "", "mime.type", "application/octet-stream", "merge.count", "2")
	wantAttributes(t, r.Files["original"][1], "merge.uuid", got.Attributes["uuid"])
	if name := got.Attributes["filename"]; name == "" || strings.Trim(name, "0123456789") != "" {
		t.Errorf("the filename is %q, want a number", name)
	}
	got = run(t, contents.Merge(), "attributeStrategy: Keep All Unique Attributes", a, b).One(t, "merged")
	wantAttributes(t, got, "same", "1", "differs", "", "own", "a", "mime.type", "application/octet-stream")
	wantAttributes(t, run(t, contents.Merge(), "", a).One(t, "merged"), "filename", "a.txt", "mime.type", "text/plain")
}

func fragment(content, index, count string) proctest.File {
	return file(content, "filename", content, "fragment.identifier", "set", "fragment.index", index, "fragment.count", count, "segment.original.filename", "whole")
}

func TestMergeDefragments(t *testing.T) {
	const defragment = "mergeStrategy: Defragment, maximumNumberOfEntries: 1, maximumGroupSize: 1 B"
	r := run(t, contents.Merge(), defragment, fragment("c", "10", ""), fragment("a", "1", "3"), fragment("x", "", "3"), fragment("b", "2", "3"))
	wantContents(t, r, "merged", "abc")
	wantAttributes(t, r.One(t, "merged"), "filename", "whole")
	wantFailures(t, r, "it has no fragment.index")

	wantFailures(t, run(t, contents.Merge(), defragment, fragment("a", "0", "2")), "it lacks fragment.index 1")

	r = run(t, contents.Merge(), defragment+", mergeFormat: TAR", fragment("a", "0", "2"), fragment("..", "1", "2"))
	wantContents(t, r, "merged")
	wantFailures(t, r, "another fragment of its set failed, with fragment.index 1", "leads out of its folder")
}

func TestMergeSurvivesARollback(t *testing.T) {
	h, failed := proctest.New(t, contents.Merge(), "properties: {maximumNumberOfEntries: 2}"), false
	h.Around = func(ctx context.Context, s processors.Session, p processors.Processor) error {
		err := p.Process(ctx, s)
		if !failed {
			failed, err = true, errors.New("the commit failed")
		}
		return err
	}
	wantContents(t, h.Run(file("a"), file("b"), file("c")), "merged", "ab", "c")
}

func TestMergeDelimiterFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	h := proctest.New(t, contents.Merge(), "properties: {delimiterStrategy: Filename, demarcator: comma}")
	if r := h.Run(file("a"), file("b")); len(r.Files) > 0 || !strings.Contains(fmt.Sprint(r.Unfinished), "set delimiterStrategy to Text") {
		t.Errorf("without the file: %v", r)
	}
	if err := errors.Join(os.WriteFile("comma", []byte(","), 0o600), os.Mkdir("heads", 0o700)); err != nil {
		t.Fatal(err)
	}
	wantContents(t, h.Run(), "merged", "a,b")
	for name, reason := range map[string]string{"../comma": "leads out of its folder", "none": "no such file", ".": "not a plain file"} {
		wantFailures(t, run(t, contents.Merge(), `delimiterStrategy: Filename, header: "heads/${kind}"`, file("a", "kind", name)), reason)
	}
}

func archiveInputs() []proctest.File {
	return []proctest.File{
		file("one", "filename", "a.txt", "path", "./", "segment.original.filename", "all", "tar.permissions", "750", "file.lastModifiedTime", "2024-05-31T14:02:11+0200"),
		file("bad", "filename", `..\b`),
		file("", "filename", "счёт", "path", "/x/y/", "file.lastModifiedTime", "2024-06-01T00:00:00Z"),
		file("two", "filename", "a.txt", "path", "z", "file.lastModifiedTime", "2024-06-01T00:00:00Z"),
	}
}

func TestMergeZip(t *testing.T) {
	for properties, test := range map[string]struct{ entries, failures []string }{
		"keepPath: true, compressionLevel: 0": {[]string{"a.txt=one", "x/y/счёт=", "z/a.txt=two"}, []string{"leads out"}},
		"":                                    {[]string{"a.txt=one", "счёт="}, []string{"leads out", `already has an entry "a.txt"`}},
	} {
		r := run(t, contents.Merge(), "mergeFormat: ZIP, "+properties, archiveInputs()...)
		wantFailures(t, r, test.failures...)
		f := r.One(t, "merged")
		wantAttributes(t, f, "filename", "all.zip", "mime.type", "application/zip", "merge.count", fmt.Sprint(len(test.entries)))
		var got []string
		for _, entry := range must(zip.NewReader(strings.NewReader(f.Content), int64(len(f.Content)))).File {
			got = append(got, entry.Name+"="+string(must(io.ReadAll(must(entry.Open())))))
		}
		if !slices.Equal(got, test.entries) {
			t.Errorf("got %q, want %q", got, test.entries)
		}
	}
}

func TestMergeTar(t *testing.T) {
	f := run(t, contents.Merge(), "mergeFormat: TAR, keepPath: true", archiveInputs()...).One(t, "merged")
	wantAttributes(t, f, "filename", "all.tar", "mime.type", "application/tar")
	r := tar.NewReader(strings.NewReader(f.Content))
	for _, want := range []string{"a.txt=one 750 May 31 12:02", "x/y/счёт= 644 Jun 1 00:00", "z/a.txt=two 644 Jun 1 00:00"} {
		h := must(r.Next())
		if got := fmt.Sprintf("%s=%s %o %s", h.Name, must(io.ReadAll(r)), h.Mode, h.ModTime.UTC().Format("Jan 2 15:04")); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if _, err := r.Next(); !errors.Is(err, io.EOF) {
		t.Errorf("at the end: %v", err)
	}
}

func TestMergeFlowFileStream(t *testing.T) {
	for version, start := range map[string]string{"3": "NiFiFF3", "2": ""} {
		f := run(t, contents.Merge(), "mergeFormat: 'FlowFile Stream, v"+version+"'", file("hello", "a", "bc", "filename", "f")).One(t, "merged")
		wantAttributes(t, f, "filename", "f.pkg", "mime.type", "application/flowfile-v"+version)
		if !strings.HasPrefix(f.Content, start+"\x00\x04\x00\x01a\x00\x02bc") || !strings.HasSuffix(f.Content, "\x00\x00\x00\x00\x00\x00\x00\x05hello") {
			t.Errorf("version %s: %q", version, f.Content)
		}
	}
}

func avroFile(schema, codec, key, value string, n int) proctest.File {
	var out strings.Builder
	w := must(goavro.NewOCFWriter(goavro.OCFConfig{W: &out, Schema: schema, CompressionName: codec, MetaData: map[string][]byte{key: []byte(value)}}))
	if err := errors.Join(w.Append([]int{n}), w.Append([]int{n})); err != nil {
		panic(err)
	}
	return file(out.String())
}

func TestMergeAvro(t *testing.T) {
	const long = `{"type":"long"}`
	cut := avroFile(`"int"`, "null", "k", "v", 0)
	cut.Content = cut.Content[:len(cut.Content)-1]
	in := []proctest.File{
		cut, file("text"), avroFile(long, "snappy", "k", "v", 1), avroFile(`{ "type": "long" }`, "snappy", "k", "v", 2),
		avroFile(`"int"`, "snappy", "k", "v", 0), avroFile(long, "null", "k", "v", 0),
		avroFile(long, "snappy", "k", "other", 3), avroFile(long, "snappy", "further", "v", 4),
	}
	for strategy, test := range map[string]struct {
		want     string
		failures []string
	}{
		"Do Not Merge Uncommon Metadata": {"v1122", []string{`metadata "k"`, `metadata "further"`}},
		"Keep Only Common Metadata":      {"v112244", []string{`metadata "k"`}},
		"Use First Metadata":             {"v11223344", nil},
		"Ignore Metadata":                {"11223344", nil},
	} {
		r := run(t, contents.Merge(), "mergeFormat: Avro, mergecontent-metadata-strategy: "+strategy, in...)
		wantFailures(t, r, append([]string{"cut short", "not an Avro file", "schema differs", `codec is "null"`}, test.failures...)...)
		records := must(goavro.NewOCFReader(strings.NewReader(r.One(t, "merged").Content)))
		got := string(records.MetaData()["k"])
		for records.Scan() {
			got += fmt.Sprint(must(records.Read()))
		}
		if got != test.want || records.Err() != nil {
			t.Errorf("%s: got %s, %v, want %s", strategy, got, records.Err(), test.want)
		}
	}
}

func TestMergeProblems(t *testing.T) {
	wantProblem(t, contents.Merge(), "minimumNumberOfEntries: 1001", "maximumNumberOfEntries: 1000 is less")
	wantProblem(t, contents.Merge(), "minimumGroupSize: 2 B, maximumGroupSize: 1 B", "maximumGroupSize: it is less")
	wantProblem(t, contents.Merge(), "mergeFormat: TAR, tarModifiedTime: noon", "is not a time")
}
