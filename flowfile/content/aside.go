package content

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/weirflow/weir/flowfile/disk"
)

// SetAside moves the files that Open would delete to another folder, for when holds may be incomplete.
func SetAside(fs disk.FS, dir string, holds map[uint64]int64, to string) (moved int, err error) {
	list, err := fs.List(dir)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return 0, err
	}
	for _, name := range list {
		if id, ok := fileID(name); !ok || holds[id] > 0 {
			continue
		}
		if err := fs.MakeDir(to, 0o700); err != nil {
			return moved, err
		}
		if err := os.Rename(filepath.Join(dir, name), freePath(filepath.Join(to, name))); err != nil {
			return moved, err
		}
		moved++
	}
	if moved == 0 {
		return 0, nil
	}
	return moved, errors.Join(fs.SyncDir(to), fs.SyncDir(dir))
}

// freePath spares an earlier file, since the number of one that was set aside is used again.
func freePath(wanted string) string {
	for path, n := wanted, 2; ; path, n = fmt.Sprintf("%s.%d", wanted, n), n+1 {
		if _, err := os.Lstat(path); err != nil {
			return path
		}
	}
}
