package repo

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/weirflow/weir/flowfile/history"
)

// A DatasetUse is one transaction's exclusive use of a dataset. Its changes
// happen with the commit that it is applied to: call Sync, then Apply, then Close.
type DatasetUse struct {
	repo *Repo
	name string
	// histories is nil while the dataset does not exist.
	histories []History
	damage    error
	changed   bool
	// stored lists the files that it had at the start, and made those that are new and not yet part of a commit.
	stored, made []string
	applied      *Commit
}

// UseDataset waits until nobody else uses a dataset, which need not exist.
func (r *Repo) UseDataset(ctx context.Context, name string) (*DatasetUse, error) {
	for {
		r.mu.Lock()
		free, taken := r.datasetsInUse[name]
		if !taken {
			r.datasetsInUse[name] = make(chan struct{})
		}
		if r.mu.Unlock(); !taken {
			break
		}
		select {
		case <-free:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	u := &DatasetUse{repo: r, name: name}
	stored, err := r.State(datasetsScope, name)
	if stored != nil {
		err = json.Unmarshal(stored, &u.histories)
	}
	if err != nil {
		u.damage = &fs.PathError{Op: "open the dataset", Path: name, Err: err}
	}
	u.stored = filesOf(u.histories)
	return u, nil
}

// Change gives change one of the dataset's histories, and keeps what it added if it
// returns nil. It returns how many records that stands for. With create, a dataset
// that does not exist is made. Only an *fs.PathError is not the flow's own fault.
func (u *DatasetUse) Change(spec history.Spec, create bool, change func(*history.Set) (records int64, err error)) error {
	if u.damage != nil {
		return u.damage
	} else if u.histories == nil && !create {
		return u.repo.noDataset(u.name)
	}
	h := History{Spec: spec}
	at := slices.IndexFunc(u.histories, func(h History) bool { return h.Kind == spec.Kind && strings.EqualFold(h.Field, spec.Field) })
	if at >= 0 {
		h = u.histories[at]
	}
	// A width of 0 comes from input that has no entries to tell it by.
	if spec.Width != 0 && (h.Width != spec.Width || h.Source != spec.Source) {
		return fmt.Errorf("the dataset %s holds %s for %s, which cannot be compared with %s; use another dataset, or clear this one", u.name, h.Source, h.Field, spec.Source)
	}
	set := u.repo.histories.Open(h.Width, h.Files)
	defer set.Close()
	added, err := change(set)
	if err != nil {
		return err
	}
	if u.histories == nil {
		u.histories, u.changed = []History{}, true
	}
	if added == 0 {
		return nil
	}
	if h.Files, h.Records, u.changed = set.Files(), h.Records+added, true; at < 0 {
		u.histories = append(u.histories, h)
	} else {
		u.histories[at] = h
	}
	made := without(filesOf(u.histories), u.stored)
	u.repo.histories.Remove(without(u.made, made)...)
	u.made = made
	return nil
}

// Sync makes the new files durable, which they have to be before the commit.
func (u *DatasetUse) Sync() error { return u.repo.histories.Sync(u.made...) }

// Apply adds the changes to a commit.
func (u *DatasetUse) Apply(c *Commit) {
	if !u.changed {
		return
	}
	var stored []byte
	if u.histories != nil {
		stored, _ = json.Marshal(u.histories)
	}
	c.SetState(datasetsScope, u.name, stored)
	c.outdated, u.applied = append(c.outdated, without(u.stored, filesOf(u.histories))...), c
}

// Close lets others use the dataset. Changes that no commit has taken are discarded.
func (u *DatasetUse) Close() {
	r := u.repo
	if u.applied == nil || !u.applied.accepted {
		r.histories.Remove(u.made...)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	close(r.datasetsInUse[u.name])
	delete(r.datasetsInUse, u.name)
}
