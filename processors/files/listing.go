package files

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/weirflow/weir/flowfile/repo"
)

// fileInfo is what GetFile needs to know of a file.
type fileInfo struct {
	// identity changes when the file is written to or replaced.
	identity                    string
	size                        int64
	mode                        fs.FileMode
	uid, gid                    uint32
	modified, accessed, created time.Time
}

func (i *fileInfo) identify(inode uint64) {
	i.identity = fmt.Sprintf("%d %d %d %d", inode, i.size, i.modified.UnixNano(), i.created.UnixNano())
}

// A listed file is one that a pass will take.
type listed struct {
	fileInfo
	// path is absolute, and folder relative to the input directory.
	path, folder string
	// settled is when it will have been unchanged for long enough.
	settled time.Time
}

func (f *listed) unchanged() bool {
	now, err := stat(f.path)
	return err == nil && now.identity == f.identity
}

// list returns the files to take, in order of name as far as their settling
// allows. fault is the first thing within the folder that could not be read.
func (g *getFile) list() (files []listed, fault, err error) {
	root, err := filepath.Abs(g.InputDirectory)
	if err != nil {
		return nil, nil, err
	}
	l := lister{getConfig: &g.getConfig, root: root, now: time.Now()}
	if err := l.walk("."); errors.Is(err, fs.ErrNotExist) {
		return nil, nil, fmt.Errorf("the input directory %s does not exist", root)
	} else if err != nil {
		return nil, nil, err
	}
	// Waiting for the newest at once keeps the files that were written together in order.
	latest := l.now
	for _, f := range l.files {
		if f.settled.After(latest) {
			latest = f.settled
		}
	}
	for i := range l.files {
		if l.files[i].settled.After(l.now) {
			l.files[i].settled = latest
		} else {
			l.files[i].settled = l.now
		}
	}
	slices.SortStableFunc(l.files, func(a, b listed) int { return a.settled.Compare(b.settled) })
	return l.files, l.fault, nil
}

type lister struct {
	*getConfig
	root  string
	now   time.Time
	files []listed
	fault error
}

func (l *lister) walk(folder string) error {
	dir := filepath.Join(l.root, folder)
	entries, err := os.ReadDir(dir)
	if err != nil || repo.IsDataFolder(dir) {
		return err
	}
	wanted := folder == "." || !l.PathFilter.IsSet()
	if !wanted {
		if wanted, err = l.PathFilter.Match(folder); err != nil {
			return err
		}
	}
	for _, entry := range entries {
		var err error
		switch name := entry.Name(); {
		case l.IgnoreHiddenFiles && strings.HasPrefix(name, "."):
		case entry.IsDir() && l.RecurseSubdirectories:
			err = l.walk(path.Join(folder, name))
		case wanted:
			var matches bool
			if matches, err = l.FileFilter.Match(name); matches {
				err = l.consider(filepath.Join(dir, name), folder)
			}
		}
		if !errors.Is(err, fs.ErrNotExist) {
			l.fault = cmp.Or(l.fault, err)
		}
	}
	return nil
}

func (l *lister) consider(path, folder string) error {
	info, err := stat(path)
	// A time in the future counts as now.
	age := max(l.now.Sub(info.modified), 0)
	switch {
	case err != nil, !info.mode.IsRegular():
	case age < l.MinimumFileAge, l.MaximumFileAge != nil && age > *l.MaximumFileAge:
	case info.size < int64(l.MinimumFileSize), l.MaximumFileSize != nil && info.size > int64(*l.MaximumFileSize):
	default:
		l.files = append(l.files, listed{info, path, folder, l.now.Add(l.SettleTime - age)})
	}
	return err
}
