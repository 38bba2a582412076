package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weirflow/weir/flowfile/repo"
)

// A walker visits the regular files under a folder, in order of name. It never enters a data folder.
type walker struct {
	recurse, skipHidden bool
	// followLinks is about links to folders. Links to files always count.
	followLinks bool
	// wants is asked first, since a name costs less than the file's details.
	wants func(folder, name string) (bool, error)
	visit func(listed)

	root  string
	fault error
}

// walk returns as fault the first thing within the folder that could not be read.
func (w walker) walk(ctx context.Context, root string) (fault, err error) {
	if w.root, err = filepath.Abs(root); err != nil {
		return nil, err
	}
	if err = w.enter(ctx, ".", nil); errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("the directory %s does not exist", w.root)
	}
	return w.fault, err
}

func (w *walker) enter(ctx context.Context, folder string, above []node) error {
	dir := filepath.Join(w.root, folder)
	info, err := stat(dir)
	if err != nil || slices.Contains(above, info.node) && w.followLinks || repo.IsDataFolder(dir) {
		return err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		var err error
		switch name := entry.Name(); {
		case ctx.Err() != nil:
			return ctx.Err()
		case w.skipHidden && strings.HasPrefix(name, "."):
		case w.recurse && w.isFolder(dir, entry):
			err = w.enter(ctx, path.Join(folder, name), append(above, info.node))
		default:
			err = w.consider(dir, folder, name)
		}
		if !errors.Is(err, fs.ErrNotExist) {
			w.fault = cmp.Or(w.fault, err)
		}
	}
	return ctx.Err()
}

func (w *walker) isFolder(dir string, entry fs.DirEntry) bool {
	if !w.followLinks || entry.Type() != fs.ModeSymlink {
		return entry.IsDir()
	}
	info, err := os.Stat(filepath.Join(dir, entry.Name()))
	return err == nil && info.IsDir()
}

func (w *walker) consider(dir, folder, name string) error {
	if wanted, err := w.wants(folder, name); !wanted {
		return err
	}
	path := filepath.Join(dir, name)
	info, err := stat(path)
	if err == nil && info.mode.IsRegular() {
		w.visit(listed{info, path, folder})
	}
	return err
}
