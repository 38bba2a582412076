package files_test

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/files"
	"github.com/weirflow/weir/processors/proctest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// create writes a file that has its name for content, and was modified a while ago.
func create(t *testing.T, name string, age time.Duration) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(name), 0o777))
	must(t, os.WriteFile(name, []byte(name), 0o666))
	must(t, os.Chtimes(name, time.Time{}, time.Now().Add(-age)))
}

// checkTree wants the files under the working directory to be exactly those listed.
func checkTree(t *testing.T, want string) {
	t.Helper()
	var found []string
	must(t, filepath.WalkDir(".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			found = append(found, name)
		}
		return err
	}))
	if got := strings.Join(found, " "); got != want {
		t.Errorf("the files are %q, want %q", got, want)
	}
}

func getFile(t *testing.T, properties string) *proctest.Harness {
	t.Chdir(t.TempDir())
	return proctest.New(t, files.Get(), "properties: {inputDirectory: ., "+properties+"}")
}

func checkTaken(t *testing.T, result proctest.Result, want string) {
	t.Helper()
	var taken []string
	for _, f := range result.Files[processors.Success] {
		folder, name := path.Split(f.Content)
		if taken = append(taken, f.Content); f.Attributes["path"] != cmp.Or(folder, "/") || f.Attributes["filename"] != name {
			t.Errorf("%s has the attributes %v", f.Content, f.Attributes)
		}
	}
	if got := strings.Join(taken, " "); got != want {
		t.Errorf("took %q, want %q\n%s", got, want, result.Log)
	}
}

func TestGetFileFilters(t *testing.T) {
	for _, c := range []struct{ properties, taken, left string }{
		{"batchSize: 2", "a.csv old.txt x/b y/c", ".hidden"},
		{"keepSourceFile: true", "a.csv old.txt x/b y/c", ".hidden a.csv old.txt x/b y/c"},
		{`fileFilter: '.*\.csv|old'`, "a.csv", ".hidden old.txt x/b y/c"},
		{"fileFilter: '.*', ignoreHiddenFiles: false", ".hidden a.csv old.txt x/b y/c", ""},
		{"pathFilter: 'x?'", "x/b", ".hidden a.csv old.txt y/c"},
		{"pathFilter: x, recurseSubdirectories: false", "a.csv old.txt", ".hidden x/b y/c"},
		{"recurseSubdirectories: false", "a.csv old.txt", ".hidden x/b y/c"},
		{"minimumFileAge: 1 day", "old.txt", ".hidden a.csv x/b y/c"},
		{"maximumFileAge: 1 day", "a.csv x/b y/c", ".hidden old.txt"},
		{"minimumFileSize: 5 B, maximumFileSize: 5 B", "a.csv", ".hidden old.txt x/b y/c"},
	} {
		t.Run(c.properties, func(t *testing.T) {
			h := getFile(t, c.properties)
			for _, name := range []string{".hidden", "a.csv", "x/b", "y/c"} {
				create(t, name, time.Hour)
			}
			create(t, "old.txt", 48*time.Hour)
			checkTaken(t, h.Run(), c.taken)
			checkTree(t, c.left)
		})
	}
}

func TestGetFileLeavesAnOpenFile(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells whether a file is open")
	}
	h := getFile(t, "")
	create(t, "a", time.Hour)
	writer, err := os.OpenFile("a", os.O_WRONLY, 0)
	must(t, err)
	checkTaken(t, h.Run(), "")
	must(t, writer.Close())
	checkTaken(t, h.Run(), "a")
}

func TestGetFileLeavesAFileThatChanged(t *testing.T) {
	h := getFile(t, "batchSize: 1")
	create(t, "a", time.Hour)
	create(t, "b", time.Hour)
	h.Around = func(ctx context.Context, s processors.Session, p processors.Processor) error {
		if err := p.Process(ctx, s); err != nil {
			return err
		}
		return os.WriteFile("b", []byte("more"), 0o666)
	}
	checkTaken(t, h.Run(), "a")
	checkTree(t, "b")
}

// crashing commits, but does nothing after that.
type crashing struct{ processors.Session }

func (crashing) AfterCommit(func() error) {}
func (crashing) Continue(time.Duration)   {}

func TestGetFileCrashBeforeDelete(t *testing.T) {
	h := getFile(t, "")
	create(t, "replaced", time.Hour)
	create(t, "same", time.Hour)
	h.Around = func(ctx context.Context, s processors.Session, p processors.Processor) error {
		return p.Process(ctx, crashing{s})
	}
	checkTaken(t, h.Run(), "replaced same")
	checkTree(t, "replaced same")
	create(t, "replaced", time.Minute)
	h.Around = nil
	checkTaken(t, h.Run(), "replaced")
	checkTree(t, "")
}

// dropPrivileges makes permissions count for the rest of the test.
func dropPrivileges(t *testing.T) {
	if os.Geteuid() == 0 {
		const nobody = 65534
		must(t, syscall.Seteuid(nobody))
		t.Cleanup(func() { must(t, syscall.Seteuid(0)) })
	}
}

func TestGetFileWithoutPermission(t *testing.T) {
	dropPrivileges(t)
	dir := t.TempDir()
	h := proctest.New(t, files.Get(), "properties: {inputDirectory: '"+dir+"'}")
	checkRun := func(count int, problem string) {
		t.Helper()
		result := h.Run()
		if got := strings.Join(result.Unfinished, "\n"); len(result.Files[processors.Success]) != count || !strings.Contains(got, problem) || problem == "" && got != "" {
			t.Errorf("took %v and reported %q, want %d and %q", result.Files, got, count, problem)
		}
	}
	create(t, dir+"/a", time.Hour)
	create(t, dir+"/b", time.Hour)
	must(t, os.Chmod(dir+"/a", 0))
	checkRun(1, "permission denied")
	must(t, os.Chmod(dir+"/a", 0o600))
	must(t, os.Chmod(dir, 0o500))
	checkRun(1, "cannot be deleted")
	checkRun(0, "cannot be deleted")
	must(t, os.Chmod(dir, 0o700))
	checkRun(0, "")
	must(t, os.Remove(dir))
	checkRun(0, "does not exist")
}
