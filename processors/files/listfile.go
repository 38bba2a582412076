package files

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strconv"
	"time"

	"github.com/weirflow/weir/processors"
)

type listConfig struct {
	selection
	Strategy     string                  `prop:"listingStrategy" default:"timestamps" choices:"timestamps:Tracking Timestamps|entities:Tracking Entities|none:No Tracking" doc:"Both kinds of tracking list each file once, and again when it changes. Without tracking, every pass lists every file."`
	Initial      string                  `prop:"entityTrackingInitialListingTarget" aka:"et-initial-listing-target" when:"listingStrategy=entities" default:"all" choices:"all:All Available|window:Tracking Time Window" doc:"Whether the first pass lists every file, or only those modified within the time window."`
	Window       time.Duration           `prop:"entityTrackingTimeWindow" aka:"et-time-window" when:"entityTrackingInitialListingTarget=window" default:"3 hours" doc:"How far back the first pass goes."`
	Details      bool                    `prop:"includeFileAttributes" default:"true" doc:"Whether to give each file's owner, group and permissions, and its times of creation and access."`
	RecordWriter processors.RecordWriter `prop:"recordWriter" doc:"If set, a pass gives one FlowFile with a record for each file: filename, path (in full), directory, size, lastModified, permissions, owner and group."`
}

// List returns the type ListFile.
func List() *processors.Type {
	return processors.Define(processors.Spec{
		Type:     "ListFile",
		Category: "Files",
		Summary:  "Makes an empty FlowFile for each new or changed file in a folder, for FetchFile to fill.",
		Doc: "It remembers each file by its path, size and times, in 16 bytes and for as long as the file is there, so one that arrives with an old time is listed too. " +
			"The oldest come first. It runs once a minute unless its schedule says otherwise. Set `minimumFileAge` to wait for files that are still being written.",
		Relationships: []processors.Relationship{{Name: processors.Success, Doc: "One FlowFile for each file, or with `recordWriter` one for each pass that finds any."}},
		Writes: append(listedAttributes(),
			processors.Attribute{Name: "file.size", Doc: "Its size in bytes."},
			processors.Attribute{Name: "record.count", Doc: "With `recordWriter`, this and `mime.type` take the place of the others."}),
		Example: processors.Example{
			Doc:      "List the CSV files that have not changed for ten seconds.",
			YAML:     "properties:\n  inputDirectory: in\n  fileFilter: .*\\.csv\n  minimumFileAge: 10 sec",
			Filename: "in/orders.csv", Input: "id\n1\n",
		},
		Source: true,
		Serial: true,
		Every:  time.Minute,
	}, func(c listConfig) (processors.Processor, error) {
		return &listFile{listConfig: c, directory: newPathTemplate(c.InputDirectory)}, c.check()
	})
}

type listFile struct {
	listConfig
	directory pathTemplate
	owners    owners
	// pass is nil between passes.
	pass *listPass
}

type listPass struct {
	pending []newFile
	// memory is nil without tracking.
	memory *listMemory
	fault  error
}

// A newFile is small, since a first pass can find millions.
type newFile struct {
	path, folder string
	modified     int64
}

// Start begins a new pass.
func (l *listFile) Start(context.Context) error {
	l.pass = nil
	return nil
}

func (l *listFile) Process(ctx context.Context, s processors.Session) (err error) {
	pass := l.pass
	if pass == nil {
		if pass, err = l.begin(ctx, s); err != nil {
			return err
		}
	}
	batch, list := pass.pending[:min(len(pass.pending), marksPerValue)], l.listAsFlowFile(s)
	table := listTable{session: s, service: l.RecordWriter}
	if l.RecordWriter != nil {
		batch, list = pass.pending, func(file listed) error { return table.add(file, l.details(file)) }
	}
	var marks []mark
	for _, found := range batch {
		// Back pressure can make a pass last long, so the file is looked at again.
		info, err := stat(found.path)
		if file := (listed{info, found.path, found.folder}); err == nil && l.admits(info, time.Now()) {
			if err := cmp.Or(ctx.Err(), list(file)); err != nil {
				return err
			}
			marks = append(marks, markOf(file))
		} else if !errors.Is(err, fs.ErrNotExist) {
			pass.fault = cmp.Or(pass.fault, err)
		}
	}
	pass.memory.add(s, marks)
	rest := pass.pending[len(batch):]
	if len(rest) > 0 {
		s.Continue(0)
	}
	s.AfterCommit(func() error {
		if pass.pending, l.pass = rest, pass; len(rest) > 0 {
			return nil
		}
		l.pass = nil
		return pass.fault
	})
	return table.close()
}

// begin finds the files to list, and forgets those that are gone.
func (l *listFile) begin(ctx context.Context, s processors.Session) (*listPass, error) {
	root, err := l.directory.evalAlone()
	pass, now := &listPass{}, time.Now()
	if err == nil && l.Strategy != "none" {
		pass.memory, err = loadListMemory(s)
	}
	if err != nil {
		return nil, err
	}
	skipsOld := l.Strategy == "entities" && l.Initial == "window" && pass.memory.isNew
	var skipped []mark
	w := l.walker(func(file listed) {
		switch {
		case pass.memory.meet(file):
		case skipsOld && file.age(now) > l.Window:
			skipped = append(skipped, markOf(file))
		case l.admits(file.fileInfo, now):
			pass.pending = append(pass.pending, newFile{file.path, file.folder, file.modified.UnixNano()})
		}
	})
	w.followLinks = true
	if pass.fault, err = w.walk(ctx, root); err != nil {
		return nil, err
	} else if pass.fault == nil {
		// Otherwise a file that was not met may only be out of reach.
		pass.memory.forgetUnmet(s)
	}
	pass.memory.add(s, skipped)
	slices.SortFunc(pass.pending, func(a, b newFile) int {
		if a.modified != b.modified {
			return cmp.Compare(a.modified, b.modified)
		}
		return cmp.Compare(a.path, b.path)
	})
	return pass, nil
}

func (l *listFile) listAsFlowFile(s processors.Session) func(listed) error {
	return func(file listed) error {
		f := s.Create()
		if file.setPlace(f); l.Details {
			file.setDetails(f, &l.owners)
		}
		f.Set("file.size", strconv.FormatInt(file.size, 10))
		s.Transfer(f, processors.Success)
		return nil
	}
}

func (l *listFile) details(file listed) []string {
	if !l.Details {
		return nil
	}
	return []string{file.permissions(), l.owners.userName(file.uid), l.owners.groupName(file.gid)}
}
