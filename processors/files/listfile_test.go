package files_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/files"
	"github.com/weirflow/weir/processors/proctest"
)

func listFile(t *testing.T, properties string) *proctest.Harness {
	t.Chdir(t.TempDir())
	return proctest.New(t, files.List(), "properties: {inputDirectory: ., "+properties+"}")
}

func checkListed(t *testing.T, result proctest.Result, want string) {
	t.Helper()
	var listed []string
	for _, f := range result.Files[processors.Success] {
		listed = append(listed, path.Join(f.Attributes["path"], f.Attributes["filename"]))
	}
	if got := strings.Join(listed, " "); got != want {
		t.Errorf("listed %q, want %q\n%s%v", got, want, result.Log, result.Unfinished)
	}
}

func TestListFileSettings(t *testing.T) {
	const all = "old.txt a.csv x/b x/y/c"
	for _, c := range []struct{ properties, first, second string }{
		{"", all, ""},
		{"listing-strategy: No Tracking", all, all},
		{"listing-strategy: entities, et-time-window: 1 min", all, ""},
		{"listing-strategy: entities, et-initial-listing-target: window, et-time-window: 1 day", "a.csv x/b x/y/c", ""},
		{"pathFilter: 'x/.*'", "x/y/c", ""},
		{"pathFilter: 'x?'", "old.txt a.csv x/b", ""},
		{"recurseSubdirectories: false, minimumFileSize: 6 B", "old.txt", ""},
		{"maximumFileAge: 1 day, fileFilter: '.*[.].*'", "a.csv", ""},
	} {
		t.Run(c.properties, func(t *testing.T) {
			h := listFile(t, c.properties)
			for _, name := range []string{".hidden", "a.csv", "x/b", "x/y/c"} {
				create(t, name, time.Hour)
			}
			create(t, "old.txt", 48*time.Hour)
			checkListed(t, h.Run(), c.first)
			checkListed(t, h.Run(), c.second)
		})
	}
}

func TestListFileMissesNothing(t *testing.T) {
	h := listFile(t, "minimumFileAge: 1 min")
	create(t, "a", time.Hour)
	create(t, "young", 0)
	checkListed(t, h.Run(), "a")
	create(t, "arrives-old", 1000*time.Hour)
	create(t, "young", 2*time.Hour)
	checkListed(t, h.Run(), "arrives-old young")
	create(t, "a", 3*time.Hour)
	must(t, os.Rename("young", ".away"))
	must(t, os.Chmod("arrives-old", 0o600))
	checkListed(t, h.Run(), "a")
	must(t, os.Rename(".away", "young"))
	checkListed(t, h.Run(), "young")
}

func TestListFileFollowsLinksButNoCycle(t *testing.T) {
	h, other := listFile(t, ""), t.TempDir()
	create(t, other+"/a", time.Hour)
	here, _ := os.Getwd()
	must(t, errors.Join(os.Symlink(other, "link"), os.Symlink(here, other+"/back"), os.Symlink("nowhere", "broken")))
	checkListed(t, h.Run(), "link/a")
}

func TestListFileAttributes(t *testing.T) {
	for details, permissions := range map[string]string{"true": "rw-r-----", "false": ""} {
		h := listFile(t, "includeFileAttributes: "+details)
		create(t, "abc", time.Hour)
		must(t, os.Chmod("abc", 0o640))
		here, _ := filepath.Abs(".")
		got := h.Run().One(t, processors.Success).Attributes
		if got["path"] != "./" || got["absolute.path"] != here+"/" || got["file.size"] != "3" || got["file.permissions"] != permissions || got["file.lastModifiedTime"] == "" {
			t.Errorf("got %v", got)
		}
	}
}

func TestListFileAsRecords(t *testing.T) {
	const schema = `{"type": "record", "name": "r", "fields": [{"name": "size", "type": "string"}]}`
	for writer, want := range map[string]string{
		"{type: CSVRecordSetWriter, properties: {timestampFormat: yyyy}}":         "filename,path,directory,size,lastModified,permissions,owner,group\nab,HERE,false,2,2020,,,\nc,HERE,false,1,2020,,,\n",
		"{type: JsonRecordSetWriter, properties: {schemaText: '" + schema + "'}}": `[{"size":"2"},{"size":"1"}]`,
	} {
		h := listFile(t, "includeFileAttributes: false, recordWriter: "+writer)
		for _, name := range []string{"ab", "c"} {
			create(t, name, time.Since(time.Date(2020, 6, 1, 0, 0, 0, 0, time.UTC))-time.Duration(name[0])*time.Second)
		}
		here, _ := filepath.Abs(".")
		if got := h.Run().One(t, processors.Success); strings.ReplaceAll(got.Content, here, "HERE") != want || got.Attributes["record.count"] != "2" {
			t.Errorf("got %q, want %q", got, want)
		}
		checkListed(t, h.Run(), "")
	}
}

func TestListFileOfManyInCommitsThatFail(t *testing.T) {
	const count = 2500
	h := listFile(t, "")
	for i := range count {
		must(t, os.WriteFile(fmt.Sprint(i), nil, 0o666))
	}
	sessions, stateSize := 0, 0
	h.Around = func(ctx context.Context, s processors.Session, p processors.Processor) error {
		err := p.Process(ctx, s)
		state, _ := s.States()
		stateSize = 0
		for key, value := range state {
			stateSize += len(key) + len(value)
		}
		if sessions++; sessions == 2 {
			return errors.New("the commit failed")
		}
		return err
	}
	listed, names := h.Run().Files[processors.Success], map[string]bool{}
	for _, f := range listed {
		names[f.Attributes["filename"]] = true
	}
	if len(listed) != count || len(names) != count || sessions != 4 || stateSize > 17*count {
		t.Errorf("listed %d with %d names in %d sessions, and kept %d bytes", len(listed), len(names), sessions, stateSize)
	}
	for i := range count - 1 {
		must(t, os.Remove(fmt.Sprint(i)))
	}
	if checkListed(t, h.Run(), ""); stateSize > 64 {
		t.Errorf("%d bytes are kept for one file", stateSize)
	}
}

func TestListFileRemembersWhatIsOutOfReach(t *testing.T) {
	dropPrivileges(t)
	dir := t.TempDir()
	h := proctest.New(t, files.List(), "properties: {inputDirectory: '"+dir+"'}")
	create(t, dir+"/x/a", time.Hour)
	checkListed(t, h.Run(), "x/a")
	create(t, dir+"/y", time.Hour)
	must(t, os.Chmod(dir+"/x", 0))
	result := h.Run()
	if checkListed(t, result, "y"); !strings.Contains(strings.Join(result.Unfinished, ""), "permission denied") {
		t.Errorf("reported %v", result.Unfinished)
	}
	must(t, os.Chmod(dir+"/x", 0o700))
	checkListed(t, h.Run(), "")
}

func TestInputDirectoryExpressions(t *testing.T) {
	for typ, want := range map[*processors.Type]string{files.Get(): "/a", files.List(): "a"} {
		t.Chdir(t.TempDir())
		create(t, "in/4/a", time.Hour)
		result := proctest.New(t, typ, "properties: {inputDirectory: 'in/${no.such.name}'}").Run()
		if checkListed(t, result, ""); !strings.Contains(strings.Join(result.Unfinished, ""), "${no.such.name} is empty") {
			t.Errorf("%s reported %v", typ.Type, result.Unfinished)
		}
		checkListed(t, proctest.New(t, typ, `properties: {inputDirectory: "in/${now():format('yyyy'):length()}"}`).Run(), want)
	}
}
