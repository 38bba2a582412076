package repo

import (
	"context"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weirflow/weir/flowfile/history"
)

var numbers = history.Spec{Kind: "exact", Field: "n", Width: 8, Source: "numbers"}

// remember starts a use of w/d that has added a number.
func remember(t *testing.T, r *Repo, n uint64) *DatasetUse {
	u := must(r.UseDataset(t.Context(), "w/d"))
	check(u.Change(numbers, true, func(s *history.Set) (int64, error) {
		return 1, s.Add(t.Context(), func(add func([]byte) error) error { return add(binary.BigEndian.AppendUint64(nil, n)) })
	}))
	check(u.Sync())
	return u
}

func commit(r *Repo, u *DatasetUse) {
	check(r.Update(u.Apply))
	u.Close()
}

// expect checks which of the numbers 0 to 3 the dataset has, and that no file is left over.
func expect(t *testing.T, r *Repo, want string) {
	t.Helper()
	u := must(r.UseDataset(t.Context(), "w/d"))
	defer u.Close()
	got := ""
	check(u.Change(numbers, false, func(s *history.Set) (int64, error) {
		for n := range uint64(4) {
			if must(s.Has(binary.BigEndian.AppendUint64(nil, n))) {
				got += string(rune('0' + n))
			}
		}
		return 0, nil
	}))
	if files, _ := os.ReadDir(filepath.Join(r.dir, datasetsDir)); got != want || len(files) != len(u.stored) {
		t.Errorf("it has %q, want %q; it needs %d files, and there are %d", got, want, len(u.stored), len(files))
	}
}

func TestAHistoryChangesOnlyWithItsCommit(t *testing.T) {
	r := must(Open(t.TempDir(), Options{}))
	commit(r, remember(t, r, 0))
	remember(t, r, 1).Close()
	expect(t, r, "0")
	commit(r, remember(t, r, 2))
	expect(t, r, "02")

	// A crash comes after the new files are written, and before the commit.
	remember(t, r, 3)
	check(r.Close())
	r = must(Open(r.dir, Options{}))
	expect(t, r, "02")
	if list := must(r.Datasets()); len(list) != 1 || list[0].Histories[0].Records != 2 || list[0].Histories[0].Size() == 0 {
		t.Errorf("the list is %+v", list)
	}
	check(r.ClearDataset(t.Context(), "w/d"))
	expect(t, r, "")
	check(r.Close())
}

func TestTheNextUseSeesACommitThatIsNotDurableYet(t *testing.T) {
	proceed := make(chan struct{})
	r := must(Open(t.TempDir(), Options{FS: hookedFS{onSync: func(string) error { <-proceed; return nil }}}))
	commit(r, remember(t, r, 0))
	old := must(r.Datasets())[0].Histories[0].Files[0].Name
	q, e, u := r.Queue("q"), withContent(r, 1), remember(t, r, 1)
	ticket := must(r.Submit(func(c *Commit) { c.Add(q, e); u.Apply(c) }))
	u.Close()
	u = remember(t, r, 2)
	if _, err := os.Stat(filepath.Join(r.dir, datasetsDir, old)); err != nil {
		t.Errorf("a file went before the commit that replaces it was durable: %v", err)
	}
	close(proceed)
	commit(r, u)
	check(r.Wait(ticket))
	expect(t, r, "012")
	check(r.Close())
}

func TestCreatingAndDeletingDatasets(t *testing.T) {
	r, ctx := must(Open(t.TempDir(), Options{})), t.Context()
	defer func() { check(r.Close()) }()
	check(r.CreateDataset(ctx, "w/d"))
	if err := r.CreateDataset(ctx, "w/d"); !errors.Is(err, ErrDatasetExists) {
		t.Errorf("creating it again gave %v", err)
	}
	u := remember(t, r, 1)
	stopped, cancel := context.WithCancel(ctx)
	cancel()
	if err := r.DeleteDataset(stopped, "w/d"); !errors.Is(err, context.Canceled) {
		t.Errorf("deleting it while it is in use gave %v", err)
	}
	wider := numbers
	wider.Width, wider.Source = 16, "wider numbers"
	if err := u.Change(wider, false, nil); err == nil || !strings.Contains(err.Error(), "cannot be compared with wider numbers") {
		t.Errorf("another source gave %v", err)
	}
	commit(r, u)
	check(r.DeleteDataset(ctx, "w/d"))
	if err := r.ClearDataset(ctx, "w/d"); !errors.Is(err, ErrNoDataset) || len(must(os.ReadDir(filepath.Join(r.dir, datasetsDir)))) > 0 {
		t.Errorf("after deleting it, clearing gave %v, or files are left", err)
	}
}
