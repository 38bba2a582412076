// Package files has the processors that read and write the local file system.
// It imports only layers 0 to 3.
package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/disk"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/internal/filetime"
)

type getConfig struct {
	InputDirectory        string             `prop:"inputDirectory,required" doc:"The folder to take files from."`
	FileFilter            processors.Pattern `prop:"fileFilter" default:"[^\\.].*" doc:"A regular expression that a file's whole name must match."`
	PathFilter            processors.Pattern `prop:"pathFilter" doc:"A regular expression that a subfolder's path must match for its files to be taken."`
	RecurseSubdirectories bool               `prop:"recurseSubdirectories" default:"true" doc:"Whether to look in subfolders too."`
	IgnoreHiddenFiles     bool               `prop:"ignoreHiddenFiles" default:"true" doc:"Whether to pass over files and folders whose name starts with a dot."`
	KeepSourceFile        bool               `prop:"keepSourceFile" default:"false" doc:"Whether to leave each file where it is. It is then taken again on every pass."`
	PollingInterval       time.Duration      `prop:"pollingInterval" default:"1 sec" doc:"The time between passes over the folder."`
	BatchSize             int                `prop:"batchSize" default:"10" min:"1" doc:"The most files in one commit."`
	SettleTime            time.Duration      `prop:"settleTime" default:"1 sec" doc:"How long a file must have been unchanged. Raise it for writers that close the file and pause between writes."`
	MinimumFileAge        time.Duration      `prop:"minimumFileAge" default:"0 sec" doc:"Pass over files that were modified more recently."`
	MaximumFileAge        *time.Duration     `prop:"maximumFileAge" doc:"Pass over files that were modified longer ago."`
	MinimumFileSize       processors.Size    `prop:"minimumFileSize" default:"0 B" doc:"Pass over smaller files."`
	MaximumFileSize       *processors.Size   `prop:"maximumFileSize" doc:"Pass over larger files."`
}

// Get returns the type GetFile.
func Get() *processors.Type {
	return processors.Define(processors.Spec{
		Type:     "GetFile",
		Category: "Files",
		Summary:  "Takes the files in a folder into the flow, and deletes them there.",
		Doc: "A file is deleted only once its FlowFile is durable, and is not taken twice after a crash. " +
			"One that is still being written is left for a later pass: that is one which changed within `settleTime` " +
			"or, on Linux, one of Weir's own user that a process has open for writing.",
		Relationships: []processors.Relationship{{Name: processors.Success, Doc: "One FlowFile for each file."}},
		Writes: []processors.Attribute{
			{Name: flowfile.Filename, Doc: "The file's name."},
			{Name: flowfile.Path, Doc: "Its folder, relative to the input directory."},
			{Name: "absolute.path", Doc: "Its folder in full."},
			{Name: "file.lastModifiedTime", Doc: "As 2024-05-31T14:02:11+0200. So are `file.creationTime` and `file.lastAccessTime`."},
			{Name: "file.permissions", Doc: "As rw-r--r--, with `file.owner` and `file.group`."},
		},
		Example: processors.Example{
			Doc:      "Take the CSV files in a folder.",
			YAML:     "properties:\n  inputDirectory: in\n  fileFilter: .*\\.csv",
			Filename: "in/orders.csv", Input: "id\n1\n", Output: "id\n1\n",
		},
		Source: true,
		Serial: true,
	}, newGet)
}

func newGet(c getConfig) (processors.Processor, error) {
	switch {
	case c.MaximumFileAge != nil && *c.MaximumFileAge < c.MinimumFileAge:
		return nil, processors.Invalid("maximumFileAge", "it is less than minimumFileAge")
	case c.MaximumFileSize != nil && *c.MaximumFileSize < c.MinimumFileSize:
		return nil, processors.Invalid("maximumFileSize", "it is less than minimumFileSize")
	}
	return &getFile{getConfig: c}, nil
}

// getFile notes each file's identity in its state, in the commit that takes the
// file. The note stays until the file is durably deleted, so after a crash a
// file that has one is deleted instead of being taken again.
type getFile struct {
	getConfig
	owners owners
	// pending is what is left of this pass, and faults what it could not read.
	pending []listed
	faults  error
	inPass  bool
}

// Start begins a new pass.
func (g *getFile) Start(context.Context) error {
	g.pending, g.faults, g.inPass = nil, nil, false
	return nil
}

func (g *getFile) Process(_ context.Context, s processors.Session) error {
	undeleted, err := g.forgetDeleted(s)
	if err != nil {
		return err
	}
	if !g.inPass {
		if g.pending, g.faults, err = g.list(); err != nil {
			return err
		}
		g.pending = slices.DeleteFunc(g.pending, func(f listed) bool { return undeleted[f.path] != nil })
		g.inPass = true
	}
	if len(g.pending) > 0 {
		g.takeBatch(s)
		return nil
	}
	s.Yield(g.PollingInterval)
	s.AfterCommit(func() error {
		g.inPass = false
		for _, path := range slices.Sorted(maps.Keys(undeleted)) {
			g.faults = cmp.Or(g.faults, undeleted[path])
		}
		return g.faults
	})
	return nil
}

func (g *getFile) takeBatch(s processors.Session) {
	const longestBatch = 100 * time.Millisecond
	taken, count, start := map[string][]byte{}, 0, time.Now()
	s.Continue(0)
	for _, file := range g.pending[:min(len(g.pending), g.BatchSize)] {
		if wait := time.Until(file.settled); wait > 0 {
			s.Continue(wait)
			break
		}
		count++
		switch err := g.take(s, file); {
		case errors.Is(err, errBeingWritten):
			s.Log().Info(file.path + " is still being written, and is left for a later pass")
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			g.faults = cmp.Or(g.faults, err)
		case !g.KeepSourceFile:
			taken[file.path] = []byte(file.identity)
			s.SetState(file.path, taken[file.path])
		}
		if time.Since(start) > longestBatch {
			break
		}
	}
	s.AfterCommit(func() error {
		g.pending = g.pending[count:]
		// What cannot be deleted is tried again, and reported, by the next session.
		deleteTaken(taken)
		return nil
	})
}

var errBeingWritten = errors.New("the file is still being written")

func (g *getFile) take(s processors.Session, file listed) error {
	source, err := os.Open(file.path)
	if err != nil {
		return err
	}
	defer source.Close()
	if openForWriting(source) || !file.unchanged() {
		return errBeingWritten
	}
	f := s.Create()
	content := s.Write(f)
	if _, err = io.Copy(content, source); err == nil && !file.unchanged() {
		err = errBeingWritten
	}
	if err != nil {
		s.Drop(f)
		return err
	}
	g.describe(f, file)
	s.Received(f, fileURL(file.path))
	s.Transfer(f, processors.Success)
	return content.Close()
}

func fileURL(path string) string { return (&url.URL{Scheme: "file", Path: path}).String() }

func (g *getFile) describe(f *flowfile.FlowFile, file listed) {
	f.Set(flowfile.Filename, filepath.Base(file.path))
	f.Set(flowfile.Path, file.folder+"/")
	f.Set("absolute.path", filepath.Dir(file.path)+"/")
	f.Set("file.lastModifiedTime", file.modified.Format(filetime.Layout))
	f.Set("file.lastAccessTime", file.accessed.Format(filetime.Layout))
	f.Set("file.creationTime", file.created.Format(filetime.Layout))
	f.Set("file.permissions", file.mode.Perm().String()[1:])
	f.Set("file.owner", g.owners.userName(file.uid))
	f.Set("file.group", g.owners.groupName(file.gid))
}

// forgetDeleted deletes the files that have a note, and drops the notes of those that are gone.
func (g *getFile) forgetDeleted(s processors.Session) (undeleted map[string]error, err error) {
	taken, err := s.States()
	if !g.KeepSourceFile {
		undeleted = deleteTaken(taken)
	}
	folders := map[string]bool{}
	for path := range taken {
		if undeleted[path] == nil {
			folders[filepath.Dir(path)] = true
			s.SetState(path, nil)
		}
	}
	for folder := range folders {
		if syncErr := (disk.OS{}).SyncDir(folder); !errors.Is(syncErr, fs.ErrNotExist) {
			err = cmp.Or(err, syncErr)
		}
	}
	return undeleted, err
}

// deleteTaken leaves a file alone if it is no longer the one that was taken.
func deleteTaken(taken map[string][]byte) (undeleted map[string]error) {
	undeleted = map[string]error{}
	for path, identity := range taken {
		info, err := stat(path)
		if err == nil && info.identity == string(identity) {
			err = os.Remove(path)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			undeleted[path] = fmt.Errorf("a file was taken but cannot be deleted (%w); allow that, or set keepSourceFile", err)
		}
	}
	return undeleted
}
