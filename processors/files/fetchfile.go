package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/internal/safepath"
	"github.com/weirflow/weir/processors/internal/transfer"
)

const (
	notFound         = "not.found"
	permissionDenied = "permission.denied"
	moveFile         = "Move File"
)

type fetchConfig struct {
	File          expr.Template `prop:"fileToFetch" default:"${absolute.path}/${filename}" doc:"The file's path. The default is where ListFile found it."`
	Completion    string        `prop:"completionStrategy" default:"None" choices:"None|Move File|Delete File" doc:"What to do with the file once its content is durable in the flow."`
	Destination   expr.Template `prop:"moveDestinationDirectory" when:"completionStrategy=Move File" doc:"The folder to move it to, which is made if it is missing."`
	Conflict      string        `prop:"moveConflictStrategy" when:"completionStrategy=Move File" default:"Rename" choices:"Rename|Replace File|Keep Existing|Fail" doc:"What to do if that folder has a file of the same name. Rename adds a UUID to the name, Keep Existing deletes the fetched file, and Fail does not fetch it."`
	NotFoundLevel string        `prop:"fileNotFoundLogLevel" aka:"Log level when file not found" default:"ERROR" choices:"TRACE|DEBUG|INFO|WARN|ERROR|FATAL|NONE" doc:"How to log a missing file."`
	DeniedLevel   string        `prop:"permissionDeniedLogLevel" aka:"Log level when permission denied" default:"ERROR" choices:"TRACE|DEBUG|INFO|WARN|ERROR|FATAL|NONE" doc:"How to log a file that may not be read."`
}

func (c fetchConfig) Placement() processors.Placement {
	if !strings.Contains(c.File.String(), "absolute.path") {
		return processors.Placement{}
	}
	return processors.Placement{Need: processors.SameDisk, Key: "absolute.path", Harm: "the file is looked for on another node's disk"}
}

// Fetch returns the type FetchFile.
func Fetch() *processors.Type {
	return processors.Define(processors.Spec{
		Type:     "FetchFile",
		Category: "Files",
		Summary:  "Replaces each FlowFile's content with that of a file.",
		Doc: "The file is moved or deleted only once the FlowFile is durable, and only if it has not changed since it was read. " +
			"If a crash comes between, that is made up for with the next FlowFile. " +
			"`..` in an attribute is a failure, but a path that starts with an attribute is wherever that says, so start it with a fixed folder unless you trust the attribute.",
		Relationships: []processors.Relationship{
			{Name: processors.Success, Doc: "The FlowFile with the file's content."},
			{Name: notFound, Doc: "A FlowFile whose file does not exist, penalized."},
			{Name: permissionDenied, Doc: "A FlowFile whose file may not be read, penalized."},
			{Name: processors.Failure, Doc: "A FlowFile whose file cannot be read for another reason, or could not be moved."},
		},
		Example: processors.Example{
			Doc:      "Read each listed file, and move it to the folder done.",
			YAML:     "properties:\n  fileToFetch: ${filename}\n  completionStrategy: Move File\n  moveDestinationDirectory: done",
			Filename: "in/orders.csv", Input: "id\n1\n", Output: "id\n1\n",
		},
		SerialWhen: "completionStrategy=Move File|Delete File",
	}, func(c fetchConfig) (processors.Processor, error) {
		if c.Completion == moveFile && c.Destination.String() == "" {
			return nil, processors.Invalid("moveDestinationDirectory", "it is required to move files")
		}
		return &fetchFile{fetchConfig: c, file: safepath.New(c.File), destination: safepath.New(c.Destination)}, nil
	})
}

type fetchFile struct {
	fetchConfig
	file, destination safepath.Template
	completer         completer
	made              madeFolders
}

func (p *fetchFile) Process(ctx context.Context, s processors.Session) error {
	var due []completion
	targets := map[string]bool{}
	for f := s.Next(); f != nil; f = s.Next() {
		if c, err := p.fetch(ctx, s, f, targets); err != nil {
			s.Fail(f, err)
		} else if c != nil {
			due, targets[c.Target] = append(due, *c), true
		}
	}
	if p.Completion == "None" {
		return nil
	}
	return p.completer.schedule(s, due)
}

// fetch accounts for f unless it returns an error. targets are the places that this session's files will move to.
func (p *fetchFile) fetch(ctx context.Context, s processors.Session, f *flowfile.FlowFile, targets map[string]bool) (*completion, error) {
	path, err := p.file.Eval(f)
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil {
		return nil, fmt.Errorf("fileToFetch: %w", err)
	}
	source, info, err := openRegular(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		transfer.Divert(ctx, s, f, notFound, p.NotFoundLevel, path+" does not exist")
		return nil, nil
	case errors.Is(err, fs.ErrPermission):
		transfer.Divert(ctx, s, f, permissionDenied, p.DeniedLevel, path+" may not be read by Weir's user")
		return nil, nil
	case err != nil:
		return nil, err
	}
	defer source.Close()
	c := &completion{Path: path, Identity: info.identity(), Changed: info.changed.UnixNano(), Conflict: p.Conflict}
	if p.Completion == moveFile {
		if c.Target, err = p.target(f, path, targets); err != nil {
			return nil, fmt.Errorf("moveDestinationDirectory: %w", err)
		}
	}
	content := s.Write(f)
	if _, err := io.Copy(content, source); err != nil {
		return nil, err
	}
	s.Received(f, fileURL(path))
	s.Transfer(f, processors.Success)
	return c, content.Close()
}

// target checks beforehand all that it can, since a move that fails can no longer fail the FlowFile.
func (p *fetchFile) target(f *flowfile.FlowFile, path string, taken map[string]bool) (string, error) {
	dir, err := p.destination.Eval(f)
	if err == nil {
		dir, err = filepath.Abs(dir)
	}
	if err == nil {
		err = p.made.make(dir, access{-1, -1, -1})
	}
	if err != nil {
		return "", err
	}
	to, toErr := stat(dir)
	from, fromErr := stat(filepath.Dir(path))
	target := filepath.Join(dir, filepath.Base(path))
	switch existing, err := os.Lstat(target); {
	case toErr != nil || fromErr != nil:
		return "", cmp.Or(toErr, fromErr)
	case to.node == from.node:
		return "", fmt.Errorf("%s is in that folder already; choose another", path)
	case !mayWrite(dir):
		return "", fmt.Errorf("%s may not be written to by Weir's user", dir)
	case p.Conflict == "Fail" && (err == nil || taken[target]):
		return "", fmt.Errorf("%s exists; remove it, or choose another moveConflictStrategy", target)
	case p.Conflict != "Rename" && err == nil && existing.IsDir():
		return "", fmt.Errorf("%s is a folder", target)
	}
	return target, nil
}
