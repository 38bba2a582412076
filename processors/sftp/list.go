package sftp

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"strconv"
	"time"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/internal/filetime"
	"github.com/weirflow/weir/processors/internal/listing"
	"github.com/weirflow/weir/processors/internal/safepath"
	"github.com/weirflow/weir/processors/internal/transfer"
)

type listConfig struct {
	login
	RemotePath  expr.Template      `prop:"remotePath" default:"." doc:"The folder to look in. An expression is worked out for each pass."`
	Recurse     bool               `prop:"searchRecursively" default:"false" doc:"Whether to look in subfolders too."`
	FollowLinks bool               `prop:"followSymbolicLinks" aka:"follow-symlink" default:"false" doc:"Whether links count as the files and folders that they lead to. Otherwise they are passed over."`
	FileFilter  processors.Pattern `prop:"fileFilterRegex" doc:"A regular expression that a file's whole name must match."`
	PathFilter  processors.Pattern `prop:"pathFilterRegex" when:"searchRecursively=true" doc:"A regular expression that the path of a file's subfolder must match, such as 2024/.*. Files outside any subfolder always pass."`
	SkipDotted  bool               `prop:"ignoreDottedFiles" default:"true" doc:"Whether to pass over files and folders whose name starts with a dot."`
	listing.Limits
	listing.Tracking
	RecordWriter processors.RecordWriter `prop:"recordWriter" doc:"If set, a pass gives one FlowFile with a record for each file: filename, path, directory, size, lastModified, permissions, owner and group."`
}

func (listConfig) Placement() processors.Placement {
	return processors.Placement{Need: processors.OneNode, Harm: "each node lists the same files"}
}

// List returns the type ListSFTP.
func List() *processors.Type {
	return processors.Define(processors.Spec{
		Type:     "ListSFTP",
		Category: "Remote files",
		Summary:  "Makes an empty FlowFile for each new or changed file on an SFTP server, for FetchSFTP to fill.",
		Doc: "It remembers each file by its path, size and time, in 16 bytes and for as long as the file is there, so one that arrives with an old time is listed too. " +
			"The oldest come first. It runs once a minute unless its schedule says otherwise. Set `minimumFileAge` to wait for files that are still being written.",
		Relationships: []processors.Relationship{{Name: processors.Success, Doc: "One FlowFile for each file, or with `recordWriter` one for each pass that finds any."}},
		Writes: []processors.Attribute{
			{Name: flowfile.Filename, Doc: "The file's name."},
			{Name: flowfile.Path, Doc: "Its folder, starting with `remotePath`."},
			{Name: "sftp.remote.host", Doc: "The server, with `sftp.remote.port` and `sftp.listing.user`."},
			{Name: "file.size", Doc: "Its size in bytes."},
			{Name: "file.lastModifiedTime", Doc: "As 2024-05-31T14:02:11+0200."},
			{Name: "file.permissions", Doc: "As rw-r--r--, with the numbers `file.owner` and `file.group`."},
			{Name: "record.count", Doc: "With `recordWriter`, this and `mime.type` take the place of those about a file."},
		},
		Example: processors.Example{
			Doc:         "List the CSV files that have not changed for ten seconds.",
			YAML:        exampleLogin + "  remotePath: outbox\n  fileFilterRegex: .*\\.csv\n  minimumFileAge: 10 sec",
			NeedsServer: true,
		},
		Source:   true,
		Serial:   true,
		Connects: true,
		Every:    time.Minute,
	}, func(c listConfig) (processors.Processor, error) {
		l := &listFiles{pool: pool{login: &c.login}, config: &c, root: safepath.New(c.RemotePath)}
		l.lister = listing.Lister[file]{Tracking: c.Tracking, Compare: oldestFirst}
		return l, errors.Join(c.check(), c.Check())
	})
}

type listFiles struct {
	pool
	config *listConfig
	root   safepath.Template
	lister listing.Lister[file]
	// current is the account of the pass that is under way.
	current account
}

type file struct {
	path string
	// modified is in seconds, which is all that the protocol has.
	size, modified int64
	mode           fs.FileMode
	uid, gid       uint32
}

func oldestFirst(a, b file) int {
	return cmp.Or(cmp.Compare(a.modified, b.modified), cmp.Compare(a.path, b.path))
}

func (l *listFiles) markOf(f file) listing.Mark {
	return listing.MarkOf(l.current.User+"@"+l.current.address()+"\x00"+f.path, f.size, f.modified)
}

// Start begins a new pass.
func (l *listFiles) Start(context.Context) error {
	l.lister.Reset()
	return nil
}

func (l *listFiles) Process(ctx context.Context, s processors.Session) error {
	pass, err := l.lister.Pass(s, func(pass *listing.Pass[file]) error { return l.survey(ctx, pass) })
	if err != nil {
		return transfer.SettlePass(ctx, s, err)
	}
	shared := map[string]string{"sftp.remote.host": l.current.Host, "sftp.remote.port": l.current.Port, "sftp.listing.user": l.current.User}
	table := listing.Table{Session: s, Service: l.config.RecordWriter, Schema: listing.FileSchema(), Attributes: shared}
	var marks []listing.Mark
	for _, found := range pass.Batch(table.Service != nil) {
		if marks = append(marks, l.markOf(found)); table.Service == nil {
			found.announce(s, shared)
		} else if err := table.Add(listing.FileRow(found.path, found.size, time.Unix(found.modified, 0), found.details()...)); err != nil {
			return err
		}
	}
	l.lister.Advance(s, pass, len(marks), marks)
	return table.Close()
}

func (l *listFiles) survey(ctx context.Context, pass *listing.Pass[file]) (err error) {
	root, rootErr := l.root.EvalAlone()
	if l.current, err = l.login.account(nil); cmp.Or(err, rootErr) != nil {
		return cmp.Or(err, rootErr)
	}
	now := time.Now()
	return l.use(ctx, l.current, func(c *connection) error {
		w := walker{connection: c, listConfig: l.config, root: root, visit: func(f file) {
			if age := listing.Age(time.Unix(f.modified, 0), now); pass.IsNew(l.markOf(f), age) && l.config.Admit(age, f.size) {
				pass.Pending = append(pass.Pending, f)
			}
		}}
		err := w.walk()
		pass.Fault = w.fault
		return err
	})
}

// details are the permissions, the owner and the group.
func (f file) details() []string {
	return []string{f.mode.Perm().String()[1:], strconv.FormatUint(uint64(f.uid), 10), strconv.FormatUint(uint64(f.gid), 10)}
}

func (f file) announce(s processors.Session, shared map[string]string) {
	out, details := s.Create(), f.details()
	for name, value := range shared {
		out.Set(name, value)
	}
	out.Set(flowfile.Filename, path.Base(f.path))
	out.Set(flowfile.Path, path.Dir(f.path))
	out.Set("file.size", strconv.FormatInt(f.size, 10))
	out.Set("file.lastModifiedTime", time.Unix(f.modified, 0).Format(filetime.Layout))
	out.Set("file.permissions", details[0])
	out.Set("file.owner", details[1])
	out.Set("file.group", details[2])
	s.Transfer(out, processors.Success)
}
