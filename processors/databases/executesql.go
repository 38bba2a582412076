package databases

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/databases/internal/db"
	"github.com/weirflow/weir/processors/databases/internal/sqltext"
)

type executeConfig struct {
	access
	Query     expr.Template `prop:"sqlQuery" aka:"SQL select query" widget:"code" doc:"The SQL, in which each attribute is bound as a value. Without it, the FlowFile's content is the SQL."`
	PreQuery  expr.Template `prop:"sqlPreQuery" widget:"code" doc:"Statements to run first, on the same connection."`
	PostQuery expr.Template `prop:"sqlPostQuery" widget:"code" doc:"Statements to run last, on the same connection."`
	splicing
	AutoCommit bool   `prop:"setAutoCommit" aka:"esql-auto-commit" default:"true" doc:"Whether each statement commits by itself. Otherwise all for one FlowFile are one transaction."`
	NoResult   string `prop:"contentOutputStrategy" default:"EMPTY" choices:"EMPTY:Empty|ORIGINAL:Original" doc:"What the FlowFile holds after SQL that has no result, such as an UPDATE."`
	shaping
	Arguments []processors.Dynamic `prop:",dynamic" doc:"sql.args.N.type, sql.args.N.value or sql.args.N.format, for the Nth question mark, where the FlowFile has no such attribute."`
}

func (c executeConfig) Placement() processors.Placement {
	return c.placement("each node runs the same query")
}

type executeAvroConfig struct {
	executeConfig
	avroOutput
}

type executeRecordConfig struct {
	executeConfig
	recordOutput
}

// Execute returns the type ExecuteSQL.
func Execute() *processors.Type {
	return processors.Define(executeSpec("ExecuteSQL", "as Avro", ""), func(c executeAvroConfig) (processors.Processor, error) {
		return newExecute(c.executeConfig, c.avroOutput)
	})
}

// ExecuteRecord returns the type ExecuteSQLRecord.
func ExecuteRecord() *processors.Type {
	spec := executeSpec("ExecuteSQLRecord", "in any record format", "\n  recordWriter: {type: JsonRecordSetWriter}")
	return processors.Define(spec, func(c executeRecordConfig) (processors.Processor, error) {
		return newExecute(c.executeConfig, c.Writer)
	})
}

func executeSpec(name, format, moreExample string) processors.Spec {
	return processors.Spec{
		Type: name, Category: category, InputOptional: true, Every: time.Minute,
		Summary: "Runs SQL, and writes the result " + format + ".",
		Doc: "It runs for each FlowFile, or on its schedule if no connection leads to it. Rows are streamed, so a result may have any size. " +
			"[Databases](databases.md) describes attributes in SQL, and the types.",
		Relationships: []processors.Relationship{
			{Name: processors.Success, Doc: "The result, with the attributes of the input."},
			{Name: processors.Failure, Doc: "A FlowFile whose SQL the database refuses, or whose result cannot be written."},
		},
		Writes: resultAttributes(
			processors.Attribute{Name: "executesql.row.count", Doc: "The number of rows in the FlowFile."},
			processors.Attribute{Name: "executesql.query.executiontime", Doc: "Milliseconds until the result began."},
			processors.Attribute{Name: "executesql.query.fetchtime", Doc: "Milliseconds spent reading it."},
			processors.Attribute{Name: "executesql.query.duration", Doc: "The sum of those two."},
			processors.Attribute{Name: "executesql.resultset.index", Doc: "Which of the results it is, from 0."},
			processors.Attribute{Name: "executesql.error.message", Doc: "On failure, the reason."},
			processors.Attribute{Name: "input.flowfile.uuid", Doc: "The input's UUID, if there is one."},
		),
		Example: processors.Example{
			Doc: "Fetch the orders of the customer that an attribute names.", NeedsServer: true,
			YAML: examplePool + "  sqlQuery: SELECT * FROM orders WHERE customer = '${customer}'" + moreExample,
		},
	}
}

type execute struct {
	executeConfig
	client
	writer           processors.RecordWriter
	pre, query, post sqltext.Script
}

var argumentName = regexp.MustCompile(`^sql\.args\.[1-9]\d*\.(type|value|format)$`)

func newExecute(c executeConfig, writer processors.RecordWriter) (processors.Processor, error) {
	e := &execute{executeConfig: c, client: c.client(), writer: writer}
	sql := &compiler{splicing: c.splicing, dialect: e.Dialect}
	e.pre, e.query, e.post = sql.script("sqlPreQuery", c.PreQuery), sql.script("sqlQuery", c.Query), sql.script("sqlPostQuery", c.PostQuery)
	for _, d := range c.Arguments {
		if !argumentName.MatchString(d.Name) {
			sql.problems = append(sql.problems, processors.Invalid(d.Name, "a dynamic property is named like sql.args.1.type, sql.args.1.value or sql.args.1.format"))
		}
	}
	return e, sql.err()
}

func (e *execute) Process(ctx context.Context, s processors.Session) error {
	return faults{note: noteAs("executesql.error.message")}.eachOrOnce(ctx, s, e.run)
}

// An execution is the work for one FlowFile, which may be nil.
type execution struct {
	*execute
	session processors.Session
	input   *flowfile.FlowFile
	files   []*flowfile.FlowFile
	results int
}

func (e *execute) run(ctx context.Context, s processors.Session, f *flowfile.FlowFile) error {
	if f == nil && e.query.IsEmpty() {
		return errors.New("set sqlQuery, or connect a processor whose FlowFiles hold the SQL")
	}
	statements, err := statementsFor(s, f, e.Dialect, e.query, argumentsOf(f, e.Arguments))
	if err != nil {
		return err
	}
	// Otherwise, to delete the incoming connection would run it with every attribute empty.
	if f == nil && slices.ContainsFunc(statements, func(s db.Statement) bool { return changesRows(s) && s.Args != nil && e.Arguments == nil }) {
		return errors.New("SQL that changes rows by attributes needs a FlowFile, but nothing leads to it; add a connection")
	}
	x := &execution{execute: e, session: s, input: f}
	err = e.use(ctx, func(ctx context.Context, conn *db.Conn) error {
		if e.AutoCommit {
			return x.all(ctx, conn, statements)
		}
		return conn.Transact(ctx, func() error { return x.all(ctx, conn, statements) })
	})
	if err != nil {
		dropAll(s, x.files)
		return err
	}
	for _, out := range x.files {
		s.Received(out, e.address())
		s.Transfer(out, processors.Success)
	}
	if x.files == nil {
		s.Sent(f, e.address())
		s.Transfer(f, processors.Success)
	} else if f != nil {
		s.Drop(f)
	}
	return nil
}

func (x *execution) all(ctx context.Context, conn *db.Conn, statements []db.Statement) error {
	if err := runScript(ctx, conn, "sqlPreQuery", x.pre, x.input); err != nil {
		return err
	}
	retireAfter(conn, statements...)
	began := time.Now()
	for _, statement := range statements {
		err := conn.Query(ctx, statement, x.readOptions(x.session), func(rows *db.Rows) error {
			defer func() { began = time.Now() }()
			return x.write(rows.Schema, rows, time.Since(began))
		})
		if err != nil {
			return err
		}
	}
	if x.results == 0 && (x.input == nil || x.NoResult == "EMPTY") {
		if err := x.write(&record.Schema{}, nil, time.Since(began)); err != nil {
			return err
		}
	}
	return runScript(ctx, conn, "sqlPostQuery", x.post, x.input)
}

// write makes at least one FlowFile. rows is nil for SQL without a result.
func (x *execution) write(schema *record.Schema, rows *db.Rows, waited time.Duration) error {
	r, began := &result{session: x.session, parent: x.input, service: x.writer, maxRows: x.MaxRows, countAs: "executesql.row.count"}, time.Now()
	defer func() { x.files, x.results = append(x.files, r.files...), x.results+1 }()
	if err := r.open(schema); err != nil {
		return err
	}
	for rows != nil {
		cells, err := rows.Next()
		if err != nil {
			return err
		} else if cells == nil {
			break
		} else if err := r.add(rows, cells); err != nil {
			return err
		}
	}
	before, during := waited.Milliseconds(), time.Since(began).Milliseconds()
	for _, f := range r.files {
		f.Set("executesql.query.executiontime", strconv.FormatInt(before, 10))
		f.Set("executesql.query.fetchtime", strconv.FormatInt(during, 10))
		f.Set("executesql.query.duration", strconv.FormatInt(before+during, 10))
		if f.Set("executesql.resultset.index", strconv.Itoa(x.results)); x.input != nil {
			f.Set("input.flowfile.uuid", x.input.Get(flowfile.UUID))
		}
	}
	return r.finish()
}
