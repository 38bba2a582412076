package databases

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/databases/internal/db"
	"github.com/weirflow/weir/processors/databases/internal/sqltext"
)

// holding is a property of the processors that write.
type holding struct {
	RollbackOnFailure bool `prop:"rollbackOnFailure" default:"false" doc:"Whether a FlowFile that fails stays first in its queue, and is tried until it succeeds. That keeps changes in order, and holds up all that follow."`
}

type putSQLConfig struct {
	Database  database      `prop:"jdbcConnectionPool,required" aka:"Database Connection Pooling Service" doc:"The database."`
	Statement expr.Template `prop:"sqlStatement" aka:"putsql-sql-statement" widget:"code" doc:"The SQL, in which each attribute is bound as a value. Without it, the FlowFile's content is the SQL."`
	splicing
	Fragments   string        `prop:"supportFragmentedTransactions" default:"true" choices:"true|false" doc:"Whether FlowFiles with the same fragment.identifier wait for each other, and then succeed or fail as one, in the order of fragment.index."`
	Timeout     time.Duration `prop:"transactionTimeout" when:"supportFragmentedTransactions=true" doc:"How long fragments wait for the rest before they fail. Without it, they wait for ever."`
	BatchSize   int           `prop:"batchSize" default:"100" min:"1" doc:"The most FlowFiles that share a transaction, unless they are fragments of one. One that fails does not affect the others."`
	AutoCommit  bool          `prop:"databaseSessionAutoCommit" default:"false" doc:"Whether to run statements outside any transaction, as such as VACUUM needs."`
	ObtainKeys  bool          `prop:"obtainGeneratedKeys" default:"false" doc:"Whether to note the key that an INSERT makes. For PostgreSQL that is the first column that it returns."`
	MaxWaitTime time.Duration `prop:"maxWaitTime" default:"0 sec" doc:"How long a transaction may take before it is cancelled and tried again later. 0 is no limit."`
	holding
}

func (c putSQLConfig) Placement() processors.Placement {
	if c.Fragments != "true" {
		return processors.Placement{}
	}
	return processors.Placement{Need: processors.FragmentsMeet, Key: fragmentID, Harm: "the fragments of a transaction wait for each other on different nodes"}
}

func putRelationships() []processors.Relationship {
	return []processors.Relationship{
		{Name: processors.Success, Doc: "FlowFiles whose changes are committed."},
		{Name: processors.Failure, Doc: "FlowFiles that are refused. They have changed nothing."},
		{Name: retry, Optional: true, Doc: "FlowFiles that met a passing fault, penalized. If it is left out, they stay queued."},
	}
}

// Put returns the type PutSQL.
func Put() *processors.Type {
	return processors.Define(processors.Spec{
		Type: "PutSQL", Category: category, SerialWhen: "supportFragmentedTransactions=true",
		Summary:       "Runs SQL that changes a database, for each FlowFile.",
		Doc:           "The attributes `sql.args.N.type`, `sql.args.N.value` and `sql.args.N.format` give the value of the Nth question mark. [Databases](databases.md) describes them.",
		Relationships: putRelationships(),
		Writes: []processors.Attribute{
			{Name: "sql.generated.key", Doc: "With obtainGeneratedKeys, the new row's key."},
			{Name: "error.message", Doc: "On failure or retry, the reason."},
			{Name: "error.code", Doc: "MySQL's or SQLite's number for it."},
			{Name: "error.sql.state", Doc: "Its SQLSTATE, if it has one."},
		},
		Example: processors.Example{
			Doc: "Note each file in a table.", NeedsServer: true,
			YAML: "properties:\n  jdbcConnectionPool:\n    type: DBCPConnectionPool\n    properties: {databaseConnectionUrl: \"jdbc:sqlite:shop.db\"}\n" +
				"  sqlStatement: INSERT INTO arrivals (name, size) VALUES ('${filename}', ${fileSize})",
		},
	}, func(c putSQLConfig) (processors.Processor, error) {
		p := &putSQL{putSQLConfig: c, client: access{c.Database, c.MaxWaitTime}.client(), faults: faults{noteSQLError, true, c.RollbackOnFailure}}
		sql := &compiler{splicing: c.splicing, dialect: p.Dialect}
		if p.script = sql.script("sqlStatement", c.Statement); c.AutoCommit && c.Fragments == "true" {
			sql.problems = append(sql.problems, processors.Invalid("databaseSessionAutoCommit", "fragments need a transaction; turn supportFragmentedTransactions off"))
		}
		return p, sql.err()
	})
}

func noteSQLError(f *flowfile.FlowFile, err error) {
	f.Attributes = f.Attributes.Without("error.code").Without("error.sql.state").With("error.message", err.Error())
	if e, ok := errors.AsType[*db.Error](err); ok {
		if e.Code != 0 {
			f.Set("error.code", strconv.Itoa(e.Code))
		}
		if e.State != "" {
			f.Set("error.sql.state", e.State)
		}
	}
}

type putSQL struct {
	putSQLConfig
	client
	faults
	script  sqltext.Script
	waiting waiting
}

// A unit is FlowFiles that succeed or fail as one.
type unit struct {
	files []*flowfile.FlowFile
	// statements and keys are by file.
	statements [][]db.Statement
	keys       []string
	// isAlone says that it may commit by itself, as MySQL's CREATE does, and so cannot share a transaction.
	isAlone bool
}

// A sender gathers a session's units into transactions.
type sender struct {
	*putSQL
	session     processors.Session
	batch       []*unit
	count, size int64
	// halt is the fault that keeps all further FlowFiles in their queue.
	halt error
}

func (p *putSQL) Process(ctx context.Context, s processors.Session) error {
	ctx, cancel := untilStop(ctx, s)
	defer cancel()
	w := &sender{putSQL: p, session: s}
	if p.Fragments == "true" {
		return w.withFragments(ctx, false)
	}
	for f := w.next(ctx); f != nil; f = w.next(ctx) {
		if err := w.add(ctx, f); err != nil {
			return err
		}
	}
	return w.flush(ctx)
}

// Flush gives up on fragments whose set cannot be completed any more.
func (p *putSQL) Flush(ctx context.Context, s processors.Session) error {
	if p.Fragments != "true" {
		return nil
	}
	return (&sender{putSQL: p, session: s}).withFragments(ctx, true)
}

func (w *sender) next(ctx context.Context) *flowfile.FlowFile {
	if ctx.Err() != nil {
		return nil
	}
	return w.session.Next()
}

func (w *sender) add(ctx context.Context, files ...*flowfile.FlowFile) error {
	u := &unit{files: files, keys: make([]string, len(files)), isAlone: w.AutoCommit}
	for _, f := range files {
		statements, err := statementsFor(w.session, f, w.Dialect, w.script, argumentsOf(f, nil))
		if err != nil {
			return w.refuse(ctx, err, files)
		}
		for _, s := range statements {
			u.isAlone = u.isAlone || !changesRows(s)
			w.size += int64(len(s.SQL))
		}
		u.statements = append(u.statements, statements)
	}
	if u.isAlone {
		if err := w.flush(ctx); err != nil {
			return err
		}
	}
	if w.batch, w.count = append(w.batch, u), w.count+int64(len(files)); u.isAlone || w.count >= int64(w.BatchSize) || w.size > maxContent {
		return w.flush(ctx)
	}
	return nil
}

// refuse fails FlowFiles in their turn.
func (w *sender) refuse(ctx context.Context, reason error, files []*flowfile.FlowFile) error {
	if err := w.flush(ctx); err != nil {
		return err
	}
	return w.fail(ctx, reason, files)
}

func (w *sender) fail(ctx context.Context, reason error, files []*flowfile.FlowFile) error {
	if w.halt != nil {
		reason = heldUp{w.halt}
	} else if isPassing(reason) || w.holdsBack || ctx.Err() != nil {
		w.halt = reason
	}
	return w.settle(ctx, w.session, reason, files...)
}

func (w *sender) flush(ctx context.Context) error {
	batch := w.batch
	w.batch, w.count, w.size = nil, 0, 0
	return w.send(ctx, batch)
}

// send commits units together. If one is refused, those before it are done again without it.
func (w *sender) send(ctx context.Context, units []*unit) error {
	if len(units) == 0 {
		return nil
	}
	reached, err := 0, w.halt
	if err == nil {
		reached, err = w.transact(ctx, units)
	}
	switch {
	case err == nil:
		w.succeed(units)
		return nil
	case len(units) > 1 && reached < len(units) && w.halt == nil && isCostly(err):
		// Either they are too many, or the one that was reached is too slow by itself.
		return errors.Join(w.send(ctx, units[:reached]), w.send(ctx, units[reached:reached+1]), w.send(ctx, units[reached+1:]))
	case len(units) == 1, w.halt != nil, isPassing(err), ctx.Err() != nil:
		var files []*flowfile.FlowFile
		for _, u := range units {
			files = append(files, u.files...)
		}
		return w.fail(ctx, err, files)
	case reached == len(units):
		// The commit was refused, which does not say for whose sake.
		return errors.Join(w.send(ctx, units[:reached/2]), w.send(ctx, units[reached/2:]))
	}
	return errors.Join(w.send(ctx, units[:reached]), w.fail(ctx, err, units[reached].files), w.send(ctx, units[reached+1:]))
}

func (w *sender) transact(ctx context.Context, units []*unit) (reached int, err error) {
	err = w.use(ctx, func(ctx context.Context, conn *db.Conn) error {
		all := func() error {
			for ; reached < len(units); reached++ {
				if err := w.run(ctx, conn, units[reached]); err != nil {
					return err
				}
			}
			return nil
		}
		if w.AutoCommit {
			return all()
		}
		return conn.Transact(ctx, all)
	})
	return reached, err
}

func (w *sender) run(ctx context.Context, conn *db.Conn, u *unit) (err error) {
	for i, statements := range u.statements {
		retireAfter(conn, statements...)
		for _, s := range statements {
			if w.ObtainKeys && sqltext.Verb(s) == "INSERT" {
				u.keys[i], err = conn.Insert(ctx, s)
			} else {
				err = conn.Exec(ctx, s)
			}
			if err != nil {
				return inFragment(u.files, i, err)
			}
		}
	}
	return nil
}

func (w *sender) succeed(units []*unit) {
	for _, u := range units {
		for i, f := range u.files {
			if u.keys[i] != "" {
				f.Set("sql.generated.key", u.keys[i])
			}
			w.session.Sent(f, w.address())
			w.session.Transfer(f, processors.Success)
		}
	}
}
