package files_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/files"
	"github.com/weirflow/weir/processors/proctest"
)

const moves = "completionStrategy: Move File, moveDestinationDirectory: "

func fetchFile(t *testing.T, properties string) *proctest.Harness {
	t.Chdir(t.TempDir())
	return proctest.New(t, files.Fetch(), "properties: {"+properties+"}")
}

func listing(folder, name string) proctest.File {
	return proctest.File{Content: "before", Attributes: map[string]string{"absolute.path": folder, "filename": name, "up": ".."}}
}

func TestFetchFile(t *testing.T) {
	const untouched = "done/a in/a"
	for _, c := range []struct {
		properties, name, route string
		// want is a part of the log, or of the reason for a failure. done is what done/a has afterwards.
		want, tree, done string
	}{
		{"", "a", "success", "", untouched, "done/a"},
		{"completionStrategy: Delete File", "a", "success", "", "done/a", "done/a"},
		{moves + "'new/${filename}'", "a", "success", "", "done/a new/a/a", "done/a"},
		{moves + "done, moveConflictStrategy: Replace File", "a", "success", "", "done/a", "in/a"},
		{moves + "done, moveConflictStrategy: Keep Existing", "a", "success", "", "done/a", "done/a"},
		{moves + "done, moveConflictStrategy: Fail", "a", "failure", "done/a exists", untouched, "done/a"},
		{moves + "in, moveConflictStrategy: Keep Existing", "a", "failure", "in that folder already", untouched, "done/a"},
		{moves + "done/a", "a", "failure", "moveDestinationDirectory", untouched, "done/a"},
		{moves + "'done/${up}'", "a", "failure", "leads out", untouched, "done/a"},
		{"completionStrategy: Delete File", "../done/a", "failure", "leads out", untouched, "done/a"},
		{"fileToFetch: '${none}/${filename}'", "a", "failure", "attribute that is empty", untouched, "done/a"},
		{"", ".", "failure", "not a regular file", untouched, "done/a"},
		{"", "b", "not.found", "level=ERROR", untouched, "done/a"},
		{"Log level when file not found: INFO", "a/b", "not.found", "level=INFO", untouched, "done/a"},
	} {
		t.Run(c.properties+" "+c.name, func(t *testing.T) {
			h := fetchFile(t, c.properties)
			create(t, "in/a", 0)
			create(t, "done/a", 0)
			result := h.Run(listing("in/", c.name))
			f, content := result.One(t, c.route), "before"
			if c.route == processors.Success {
				content = "in/a"
			}
			if done, _ := os.ReadFile("done/a"); f.Content != content || string(done) != c.done || !strings.Contains(f.Attributes[flowfile.Failure]+result.Log, c.want) {
				t.Errorf("got %q, and done/a has %q\n%s", f, done, result.Log)
			}
			checkTree(t, c.tree)
		})
	}
}

func TestFetchFileOfTwoWithOneName(t *testing.T) {
	for conflict, want := range map[string]int{"Rename": 2, "Fail": 1} {
		h := fetchFile(t, moves+"done, moveConflictStrategy: "+conflict)
		create(t, "x/a.csv", 0)
		create(t, "y/a.csv", 0)
		result := h.Run(listing("x", "a.csv"), listing("y", "a.csv"))
		if moved, _ := filepath.Glob("done/a*.csv"); len(moved) != want || len(result.Files[processors.Success]) != want {
			t.Errorf("%s: moved %v, and gave %v", conflict, moved, result.Files)
		}
	}
}

func TestFetchFileCompletesOnlyAfterTheCommit(t *testing.T) {
	h := fetchFile(t, "completionStrategy: Delete File")
	create(t, "a", 0)
	create(t, "changes", 0)
	first := true
	h.Around = func(ctx context.Context, s processors.Session, p processors.Processor) error {
		err := p.Process(ctx, s)
		if first {
			first = false
			return errors.New("the commit failed")
		}
		return errors.Join(err, os.WriteFile("changes", []byte("more"), 0o666))
	}
	if got := h.Run(listing(".", "a")).One(t, processors.Success); got.Content != "a" {
		t.Errorf("got %q", got)
	}
	create(t, "changes", time.Hour)
	if log := h.Run(listing(".", "changes")).Log; !strings.Contains(log, "has changed since") {
		t.Errorf("logged %s", log)
	}
	checkTree(t, "changes")
}

func TestFetchFileMakesUpForACrash(t *testing.T) {
	h := fetchFile(t, moves+"done")
	create(t, "a", time.Hour)
	create(t, "b", time.Hour)
	create(t, "c", time.Hour)
	h.Around = func(ctx context.Context, s processors.Session, p processors.Processor) error {
		return p.Process(ctx, crashing{s})
	}
	h.Run(listing(".", "a"))
	checkTree(t, "a b c")
	h.Around = nil
	h.Run(listing(".", "b"))
	checkTree(t, "c done/a done/b")
	// One that is put back is not moved again without being fetched.
	must(t, os.Rename("done/b", "b"))
	h.Run(listing(".", "c"))
	checkTree(t, "b done/a done/c")
}

func TestFetchFileMovesToAnotherDisk(t *testing.T) {
	other, err := os.MkdirTemp("/dev/shm", "weir")
	if err != nil {
		t.Skip("there is no second file system")
	}
	t.Cleanup(func() { must(t, os.RemoveAll(other)) })
	h := fetchFile(t, moves+other)
	create(t, "a", time.Hour)
	h.Run(listing(".", "a")).One(t, processors.Success)
	checkTree(t, "")
	t.Chdir(other)
	checkTree(t, "a")
	if info, err := os.Stat("a"); err != nil || info.Size() != 1 || time.Since(info.ModTime()) < time.Hour {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestFetchFileThatCannotBeHad(t *testing.T) {
	dropPrivileges(t)
	dir := t.TempDir()
	create(t, dir+"/secret", 0)
	create(t, dir+"/stays", 0)
	must(t, errors.Join(syscall.Mkfifo(dir+"/pipe", 0o666), os.Chmod(dir+"/secret", 0), os.Chmod(dir, 0o500)))
	t.Cleanup(func() { must(t, os.Chmod(dir, 0o700)) })
	result := proctest.New(t, files.Fetch(), "properties: {completionStrategy: Delete File, permissionDeniedLogLevel: NONE}").
		Run(listing(dir, "secret"), listing(dir, "pipe"), listing(dir, "stays"))
	for route, name := range map[string]string{"permission.denied": "secret", "failure": "pipe", "success": "stays"} {
		if got := result.One(t, route).Attributes["filename"]; got != name {
			t.Errorf("%s has %s", route, got)
		}
	}
	if strings.Contains(result.Log, "secret") || !strings.Contains(strings.Join(result.Unfinished, ""), "stays was fetched but is still there") {
		t.Errorf("reported %v\n%s", result.Unfinished, result.Log)
	}
}
