package repo

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/weirflow/weir/flowfile/disk"
)

// A hookedFS calls onSync, with "file" or "dir", before it syncs content.
type hookedFS struct {
	disk.OS
	onSync func(what string) error
}

type hookedFile struct {
	disk.File
	fs hookedFS
}

func (fs hookedFS) Create(path string) (disk.File, error) {
	f, err := fs.OS.Create(path)
	return hookedFile{f, fs}, err
}

func (fs hookedFS) SyncDir(dir string) error {
	if filepath.Base(dir) != contentDir {
		return fs.OS.SyncDir(dir)
	}
	return fs.onSync("dir")
}

func (f hookedFile) Sync() error { return f.fs.onSync("file") }

func onDisk(q *Queue) (n int) {
	return len(must(q.readPage(0, 1000, 1000)).entries)
}

func TestContentIsSyncedBeforeTheCommitAndDeletedAfterIt(t *testing.T) {
	syncing, proceed := make(chan string), make(chan struct{})
	r := must(Open(t.TempDir(), Options{FS: hookedFS{onSync: func(what string) error {
		syncing <- what
		<-proceed
		return nil
	}}}))
	q := r.Queue("q")
	first := withContent(r, 1)
	ticket := must(r.Submit(func(c *Commit) { c.Add(q, first) }))
	r.Content().Release(first.FlowFile.Content)
	for _, want := range []string{"file", "dir"} {
		if got := <-syncing; got != want || onDisk(q) != 0 || r.Settled() || q.Take(time.Now(), true) != nil {
			t.Fatalf("while the %s is synced (want %s), the entry already counts as durable", got, want)
		}
		if want == "dir" {
			// A pure processor may consume it even so.
			e := q.Take(time.Now(), false)
			ticket = must(r.Submit(func(c *Commit) { c.Remove(e) }))
			if len(must(os.ReadDir(filepath.Join(r.dir, contentDir)))) != 1 {
				t.Fatal("the content went before its removal was durable")
			}
		}
		proceed <- struct{}{}
	}
	check(errors.Join(r.Wait(ticket), r.Close()))
	if left := must(os.ReadDir(filepath.Join(r.dir, contentDir))); len(left) != 0 {
		t.Errorf("%d content files are left", len(left))
	}
}

func TestAFailedSyncStopsTheRepositoryForGood(t *testing.T) {
	failures := 1
	r := must(Open(t.TempDir(), Options{FS: hookedFS{onSync: func(string) error {
		if failures--; failures == 0 {
			return syscall.EIO
		}
		return nil
	}}}))
	q := r.Queue("q")
	fill(r, q, 0, 1)
	for n := 1; n <= 2; n++ {
		e := withContent(r, n)
		if err := r.Update(func(c *Commit) { c.Add(q, e) }); !errors.Is(err, syscall.EIO) {
			t.Errorf("commit %d gave %v, want the sync's error", n, err)
		}
	}
	if err := r.Close(); !errors.Is(err, syscall.EIO) {
		t.Errorf("Close gave %v", err)
	}
	r = must(Open(r.dir, Options{}))
	if got := takeAll(r.Queue("q")); len(got) != 1 || got[0] != 0 {
		t.Errorf("after a restart the queue has %v, want only what was acknowledged", got)
	}
	check(r.Close())
}
