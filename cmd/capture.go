package cmd

import (
	"encoding/json"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/repo"
)

// A capture is a folder that gets each FlowFile's content as <uuid>, and its attributes as <uuid>.json.
type capture string

func (c capture) terminated(_, _ string, f flowfile.FlowFile, content io.Reader) error {
	path := filepath.Join(string(c), f.Get(flowfile.UUID))
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	if err = errors.Join(err, file.Close()); err != nil {
		// Part of the content must not pass for all of it.
		return errors.Join(err, os.Remove(path))
	}
	attributes, err := json.MarshalIndent(maps.Collect(f.Attributes.All()), "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path+".json", append(attributes, '\n'), 0o666)
}

// queued captures what is in every queue and quarantine, and returns the first error.
func (c capture) queued(r *repo.Repo) (first error) {
	for _, q := range r.Queues() {
		for entry, err := range q.All() {
			if err == nil {
				err = c.stored(r, entry.FlowFile)
			}
			if first == nil {
				first = err
			}
		}
	}
	return first
}

func (c capture) stored(r *repo.Repo, f flowfile.FlowFile) error {
	content, err := r.Content().Read(f.Content)
	if err != nil {
		return err
	}
	return errors.Join(c.terminated("", "", f, content), content.Close())
}
