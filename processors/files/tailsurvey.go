package files

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/weirflow/weir/flowfile/disk"
)

// A tailed file is one that a pass looks at.
type tailed struct {
	cursor
	info fileInfo
	// isKnown says that its cursor is from an earlier pass.
	isKnown bool
}

func (file *tailed) open() (*os.File, error) {
	source, info, err := openRegular(file.Path)
	if err == nil && info.node != file.Node {
		source.Close()
		return nil, errBeingWritten
	}
	return source, err
}

// A survey finds the files of one pass, and which cursor belongs to which.
type survey struct {
	*tailFile
	// isStart says that this is the first pass with these settings.
	isStart bool

	// files end up oldest first. waiting are the cursors whose files are out of reach.
	files   []*tailed
	waiting []cursor
	fault   error
	// lost are the cursors of followed files whose bytes are nowhere to be found.
	lost []cursor

	byNode map[node]*tailed
	// live has the file under each followed name, or nil.
	live       map[string]*tailed
	folders    map[string][]string
	neighbours map[string][]*tailed
}

// survey looks until it has seen the same twice, if there is anything new. A rotation in the
// middle of one look can make a file that was read seem new.
func (t *tailFile) survey(log *slog.Logger, cursors []cursor, isStart bool) *survey {
	v := t.surveyOnce(cursors, isStart)
	for tries := 0; tries < 5 && slices.ContainsFunc(v.files, func(file *tailed) bool { return !file.isKnown }); tries++ {
		before := v
		if v = t.surveyOnce(cursors, isStart); slices.EqualFunc(before.files, v.files, func(a, b *tailed) bool { return a.cursor == b.cursor }) {
			break
		}
	}
	for _, c := range v.lost {
		log.Warn(fmt.Sprintf("%s was truncated or replaced, and is read from its start; anything that it had after byte %d is gone", c.Origin, c.Offset))
	}
	wasMissing := t.isMissing
	if t.isMissing = t.Mode != multipleFiles && v.files == nil && v.fault == nil; t.isMissing && !wasMissing {
		log.Warn("there is no file " + t.names[0] + "; it will be read once there is")
	}
	return v
}

func (t *tailFile) surveyOnce(cursors []cursor, isStart bool) *survey {
	v := &survey{
		tailFile: t, isStart: isStart,
		byNode: map[node]*tailed{}, live: map[string]*tailed{}, folders: map[string][]string{}, neighbours: map[string][]*tailed{},
	}
	v.findNamed()
	// Those that are where they were go first, so that no other cursor takes their files for copies.
	for _, c := range slices.DeleteFunc(slices.Clone(cursors), v.resume) {
		v.trace(c)
	}
	v.files = slices.DeleteFunc(v.files, func(file *tailed) bool { return !file.isKnown && !v.admit(file) })
	slices.SortFunc(v.files, func(a, b *tailed) int {
		switch {
		case a.Live && b.Live:
			return cmp.Compare(a.Origin, b.Origin)
		case a.Live:
			return 1
		case b.Live:
			return -1
		}
		// Of two with the same time, app.log.2 is older than app.log.1.
		return cmp.Or(a.info.modified.Compare(b.info.modified), a.info.created.Compare(b.info.created), cmp.Compare(b.Path, a.Path))
	})
	return v
}

// note keeps the first error that says more than that a file is gone or changing, and reports whether err is such.
func (v *survey) note(err error) bool {
	if err == nil || errors.Is(err, fs.ErrNotExist) || errors.Is(err, errBeingWritten) {
		return false
	}
	v.fault = cmp.Or(v.fault, err)
	return true
}

func (v *survey) list(dir string) []string {
	names, isListed := v.folders[dir]
	if !isListed {
		var err error
		names, err = (disk.OS{}).List(dir)
		v.note(err)
		names = slices.DeleteFunc(names, isCompressed)
		slices.Sort(names)
		v.folders[dir] = names
	}
	return names
}

// look returns nil for what is no regular file.
func (v *survey) look(path, origin string) *tailed {
	info, err := stat(path)
	if v.note(err); err != nil || !info.mode.IsRegular() {
		return nil
	} else if file := v.byNode[info.node]; file != nil {
		return file
	}
	resolved, err := filepath.EvalSymlinks(path)
	if err == nil {
		resolved, err = filepath.Abs(resolved)
	}
	if v.note(err); err != nil {
		return nil
	}
	return &tailed{cursor: cursor{Node: info.node, Path: resolved, Origin: origin, Size: -1}, info: info}
}

func (v *survey) add(file *tailed) {
	if file != nil && v.byNode[file.Node] == nil {
		v.files, v.byNode[file.Node] = append(v.files, file), file
	}
}

// findNamed adds the files that the settings name.
func (v *survey) findNamed() {
	for _, name := range v.names {
		file := v.look(name, name)
		if v.live[name] = file; file != nil {
			file.Live = true
			v.add(file)
		}
	}
	for _, origin := range v.names {
		patterns, err := v.rolledNames(origin)
		v.note(err)
		for _, pattern := range patterns {
			// The names are sorted, so those with the pattern's fixed start lie together.
			dir, fixed := filepath.Dir(origin), globSpecial.Split(pattern, 2)[0]
			names := v.list(dir)
			for i, _ := slices.BinarySearch(names, fixed); i < len(names) && strings.HasPrefix(names[i], fixed); i++ {
				if matches, _ := path.Match(pattern, names[i]); matches {
					v.add(v.look(filepath.Join(dir, names[i]), origin))
				}
			}
		}
	}
}

// claim gives a file the cursor if it has none, and has the bytes that the cursor has passed.
// The cursor's own file keeps it while that cannot be checked, or it would be read again from its start.
func (v *survey) claim(file *tailed, c cursor) bool {
	if file == nil {
		return false
	}
	if file = cmp.Or(v.byNode[file.Node], file); file.isKnown || file.info.size < c.Offset {
		return false
	} else if !c.isRead(file.info) {
		if fits, err := v.has(file, c); !fits && (err == nil || file.Node != c.Node) {
			return false
		}
	}
	if c.Node, c.Path, c.Live, c.Missed = file.Node, file.Path, file.Live, file.Missed; c.Live {
		c.Origin = file.Origin
	}
	file.cursor, file.isKnown = c, true
	v.add(file)
	return true
}

func (v *survey) has(file *tailed, c cursor) (bool, error) {
	if held := v.held[file.Node]; held != nil {
		return c.check(held)
	}
	source, err := file.open()
	if err != nil {
		return false, err
	}
	defer source.Close()
	return c.check(source)
}

// resume reports whether a cursor's file is among those named, or where it was. A device's number can change at a restart.
func (v *survey) resume(c cursor) bool {
	file := v.byNode[c.Node]
	if file == nil && !v.isStart {
		file = v.look(c.Path, c.Origin)
	}
	return file != nil && file.Node.Inode == c.Node.Inode && file.Node.Birth == c.Node.Birth && v.claim(file, c)
}

// trace looks for a file that was renamed, copied or deleted.
func (v *survey) trace(c cursor) {
	live, isFollowed := v.live[c.Origin]
	isTruncated := v.byNode[c.Node] != nil
	if v.isStart && !isFollowed || slices.ContainsFunc(v.successors(c, isTruncated), func(file *tailed) bool { return v.claim(file, c) }) {
		return
	}
	if held := v.held[c.Node]; held != nil && !isTruncated {
		info, err := statOpen(held)
		if err == nil && v.claim(&tailed{cursor: cursor{Node: c.Node, Path: c.Path, Missed: c.Missed + 1}, info: info}, c) {
			return
		}
	}
	if c.Live && live != nil && c.Offset > 0 && c.Missed == 0 {
		v.lost = append(v.lost, c)
	}
	// It may only be out of reach, as on a disk that is not mounted.
	if mayReturn := c.Live && isFollowed && live == nil || v.fault != nil || v.lookupFault != nil; !mayReturn {
		c.Missed++
	}
	if !isTruncated && c.Missed < maxMissed {
		v.waiting = append(v.waiting, c)
	}
}

// successors returns the files that may be the one of a cursor, the likeliest first.
func (v *survey) successors(c cursor, isTruncated bool) []*tailed {
	dir, prefix := filepath.Dir(c.Path), stem(c.Origin)
	if v.neighbours[dir] == nil {
		for _, name := range v.list(dir) {
			if file := v.look(filepath.Join(dir, name), ""); file != nil {
				v.neighbours[dir] = append(v.neighbours[dir], file)
			}
		}
	}
	var renamed, copies, inPlace []*tailed
	for _, file := range v.neighbours[dir] {
		isKin, modified := strings.HasPrefix(filepath.Base(file.Path), prefix) || file.Origin == c.Origin, file.info.modified.UnixNano()
		switch {
		// With no time of birth and no bytes to go by, the inode may have gone to another file.
		case file.Node == c.Node && (isKin || c.Offset > 0 || c.Node.Birth != 0):
			renamed = append(renamed, file)
		case c.Offset == 0, !c.Live && modified != c.Modified:
		case file.Path == c.Path:
			// Such as a restore or a sync from elsewhere puts the same bytes in another file.
			inPlace = append(inPlace, file)
		case isKin && (isTruncated || !file.Live) && modified >= c.Modified:
			copies = append(copies, file)
		}
	}
	slices.SortFunc(copies, func(a, b *tailed) int { return a.info.modified.Compare(b.info.modified) })
	return slices.Concat(renamed, copies, inPlace)
}

// admit decides where to start in a file that has no cursor, and reports whether to follow it now.
func (v *survey) admit(file *tailed) bool {
	if v.isStart && (v.StartPosition == "Current Time" || !file.Live && v.StartPosition == "Beginning of File") {
		source, err := file.open()
		if err == nil {
			defer source.Close()
			err = file.moveTo(source, file.info.size)
		}
		file.Size, file.Modified = file.info.size, file.info.modified.UnixNano()
		v.note(err)
		return err == nil
	} else if file.Live {
		return v.Mode != multipleFiles || file.info.age(time.Now()) <= v.MaximumAge
	}
	// A fresh copy has only what the live file has, whose cursor passes to it after the truncation.
	live := v.live[file.Origin]
	if live == nil || live.info.size < file.info.size || time.Since(file.info.changed) > time.Minute {
		return true
	}
	source, err := file.open()
	if v.note(err); err != nil {
		return false
	}
	defer source.Close()
	var whole cursor
	if whole.moveTo(source, file.info.size) != nil {
		return false
	}
	isCopy, _ := v.has(live, whole)
	return !isCopy
}
