package repo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/weirflow/weir/flowfile/history"
	"github.com/weirflow/weir/flowfile/names"
)

// datasetsScope maps each dataset's name to its histories, as JSON.
const datasetsScope = "datasets"

// Errors about a dataset, each of which follows its name.
var (
	ErrNoDataset     = errors.New("does not exist")
	ErrDatasetExists = errors.New("exists already")
)

// A Dataset is a named group of histories, which processors check their records against.
type Dataset struct {
	Name      string    `json:"name"`
	Histories []History `json:"histories"`
	// Damaged says that the list of its histories cannot be read. It can only be cleared or deleted.
	Damaged bool `json:"damaged,omitempty"`
}

// A History is what one kind of processor has seen of one field.
type History struct {
	history.Spec
	Records int64          `json:"records"`
	Files   []history.File `json:"files"`
}

// Size returns the bytes that the history takes on disk.
func (h History) Size() (size int64) {
	for _, f := range h.Files {
		size += f.Size
	}
	return size
}

func filesOf(histories []History) (list []string) {
	for _, h := range histories {
		for _, f := range h.Files {
			list = append(list, f.Name)
		}
	}
	return list
}

func without(list, others []string) []string {
	others = slices.Sorted(slices.Values(others))
	return slices.DeleteFunc(slices.Clone(list), func(name string) bool {
		_, found := slices.BinarySearch(others, name)
		return found
	})
}

// Datasets returns every dataset, in order of name.
func (r *Repo) Datasets() ([]Dataset, error) {
	stored, err := r.States(datasetsScope)
	if err != nil && (!errors.Is(err, ErrDamaged) || len(stored) == 0) {
		return nil, err
	}
	list := []Dataset{}
	for _, name := range slices.Sorted(maps.Keys(stored)) {
		d := Dataset{Name: name}
		d.Damaged = json.Unmarshal(stored[name], &d.Histories) != nil
		list = append(list, d)
	}
	return list, nil
}

// CreateDataset makes an empty dataset, whose name is WORKSPACE/NAME.
func (r *Repo) CreateDataset(ctx context.Context, name string) error {
	if err := history.CheckDataset(name); err != nil {
		return err
	}
	return r.replaceDataset(ctx, name, false, []History{})
}

// ClearDataset empties a dataset, once no session is using it.
func (r *Repo) ClearDataset(ctx context.Context, name string) error {
	return r.replaceDataset(ctx, name, true, []History{})
}

// DeleteDataset deletes a dataset, once no session is using it.
func (r *Repo) DeleteDataset(ctx context.Context, name string) error {
	return r.replaceDataset(ctx, name, true, nil)
}

func (r *Repo) replaceDataset(ctx context.Context, name string, mustExist bool, with []History) error {
	u, err := r.UseDataset(ctx, name)
	if err != nil {
		return err
	}
	defer u.Close()
	switch exists := u.histories != nil || u.damage != nil; {
	case exists && !mustExist:
		return fmt.Errorf("the dataset %s %w", name, ErrDatasetExists)
	case !exists && mustExist:
		return r.noDataset(name)
	}
	u.histories, u.changed = with, true
	return r.Update(u.Apply)
}

func (r *Repo) noDataset(name string) error {
	stored, _ := r.States(datasetsScope)
	if nearest, likely := names.Nearest(name, slices.Sorted(maps.Keys(stored))); likely {
		return fmt.Errorf("the dataset %s %w (did you mean %s?)", name, ErrNoDataset, nearest)
	}
	return fmt.Errorf("the dataset %s %w", name, ErrNoDataset)
}

// sweepDatasets deletes the files of sessions that never committed, and those that a crash kept from being deleted.
func (r *Repo) sweepDatasets() {
	datasets, err := r.Datasets()
	present, _ := r.options.FS.List(filepath.Join(r.dir, datasetsDir))
	var needed []string
	for _, d := range datasets {
		needed = append(needed, filesOf(d.Histories)...)
	}
	if err == nil && !slices.ContainsFunc(datasets, func(d Dataset) bool { return d.Damaged }) {
		r.histories.Remove(without(present, needed)...)
	}
}
