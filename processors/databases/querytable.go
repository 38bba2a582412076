package databases

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/databases/internal/db"
	"github.com/weirflow/weir/processors/databases/internal/sqltext"
)

type queryTableConfig struct {
	tableConfig
	Query        expr.Template `prop:"customQuery" aka:"db-fetch-sql-query" widget:"code" doc:"A query to read in place of the table. tableName then only names it."`
	InitialLoad  string        `prop:"initialLoadStrategy" default:"Start at Beginning" choices:"Start at Beginning|Start at Current Maximum Values" doc:"Whether the first run reads the rows that are there already."`
	MaxFragments int64         `prop:"maximumNumberOfFragments" aka:"qdbt-max-frags" default:"0" min:"0" doc:"Commits after this many FlowFiles and any further rows with the same mark, and then goes on. It needs maxRowsPerFlowFile and maximumValueColumns. 0 is no limit."`
	shaping
}

func (c queryTableConfig) Placement() processors.Placement {
	return c.placement("each node reads the same rows")
}

type queryTableRecordConfig struct {
	queryTableConfig
	recordOutput
}

// QueryTable returns the type QueryDatabaseTable.
func QueryTable() *processors.Type {
	return processors.Define(queryTableSpec("QueryDatabaseTable", "as Avro", ""), func(c queryTableConfig) (processors.Processor, error) {
		return newQueryTable(c, avroOutput{})
	})
}

// QueryTableRecord returns the type QueryDatabaseTableRecord.
func QueryTableRecord() *processors.Type {
	spec := queryTableSpec("QueryDatabaseTableRecord", "in any record format", "\n  recordWriter: {type: ParquetRecordSetWriter}")
	return processors.Define(spec, func(c queryTableRecordConfig) (processors.Processor, error) {
		return newQueryTable(c.queryTableConfig, c.Writer)
	})
}

func queryTableSpec(name, format, moreExample string) processors.Spec {
	return processors.Spec{
		Type: name, Category: category, Source: true, Serial: true, Every: time.Minute,
		Summary: "Reads the rows that are new in a table, and writes them " + format + ".",
		Doc: "The high-water mark commits with the FlowFiles. A row that comes later with the same mark is still read, and only once. " +
			"[Databases](databases.md#reading-what-is-new) says which columns make a safe mark.",
		Relationships: []processors.Relationship{{Name: processors.Success, Doc: "The new rows, if there are any."}},
		Writes: resultAttributes(
			processors.Attribute{Name: "tablename", Doc: "The table's name."},
			processors.Attribute{Name: "querydbtable.row.count", Doc: "The number of rows in the FlowFile."},
			processors.Attribute{Name: "maxvalue.*", Doc: "The mark after this run, under each column's name in lower case."},
		),
		Example: processors.Example{
			Doc: "Read each order once.", NeedsServer: true,
			YAML: examplePool + "  tableName: orders\n  maximumValueColumns: id" + moreExample,
		},
	}
}

type queryTable struct {
	tableReader
	shaping
	writer      processors.RecordWriter
	custom      sqltext.Script
	startsAtEnd bool
	// maxRowsPerRun is 0 for no limit.
	maxRowsPerRun int64
}

func newQueryTable(c queryTableConfig, writer processors.RecordWriter) (processors.Processor, error) {
	// There is no FlowFile, so what an expression gives comes from the flow or its environment.
	sql := &compiler{splicing: splicing{AttributesAsSQL: true}}
	q := &queryTable{
		tableReader: newTableReader(c.tableConfig, sql), shaping: c.shaping, writer: writer,
		startsAtEnd: c.InitialLoad != "Start at Beginning", maxRowsPerRun: c.MaxFragments * c.MaxRows,
	}
	q.custom = sql.script("customQuery", c.Query)
	if c.MarkColumns.String() == "" && q.maxRowsPerRun > 0 {
		sql.problems = append(sql.problems, processors.Invalid("maximumNumberOfFragments", "without maximumValueColumns, the remaining rows would never be read"))
	} else if q.startsAtEnd && (c.MarkColumns.String() == "" || len(c.Initial) > 0) {
		sql.problems = append(sql.problems, processors.Invalid("initialLoadStrategy", "starting at the current values needs maximumValueColumns, and no initial.maxvalue"))
	}
	return q, sql.err()
}

func (q *queryTable) Process(ctx context.Context, s processors.Session) error {
	p := &poll{queryTable: q, out: &result{session: s, service: q.writer, maxRows: q.MaxRows, countAs: "querydbtable.row.count"}}
	if err := q.use(ctx, func(ctx context.Context, conn *db.Conn) error { return p.run(ctx, conn, s) }); err != nil {
		dropAll(s, p.out.files)
		return faults{}.settle(ctx, s, err)
	}
	for _, f := range p.out.files {
		f.Set("tablename", p.table.name)
		for i, v := range p.now.Mark {
			if !v.IsNull {
				f.Set("maxvalue."+strings.ToLower(p.table.marks.columns[i]), v.Text)
			}
		}
		s.Received(f, q.address())
		s.Transfer(f, processors.Success)
	}
	if p.hasMore {
		s.Continue(0)
	}
	if p.isCrowded {
		s.Log().Warn(fmt.Sprintf("more than %d rows have the highest mark, so any more that get it will be missed; add a unique column to maximumValueColumns", maxEqualRows))
	}
	if len(p.table.marks.columns) == 0 || p.out.files == nil && !p.table.isFirst || p.now.Mark == nil && !q.startsAtEnd {
		return nil
	}
	return p.now.save(s, p.table.stateKey)
}

// maxEqualRows is the most rows with the highest mark that are remembered.
const maxEqualRows = 100_000

type digest [16]byte

// A poll is one run.
type poll struct {
	*queryTable
	table *tableRead
	out   *result
	now   progress
	// seen counts the rows at the old mark that were read before.
	seen               map[digest]int
	scratch            []byte
	hasMore, isCrowded bool
}

var errEnough = errors.New("the run has all its rows")

func (p *poll) run(ctx context.Context, conn *db.Conn, s processors.Session) error {
	custom, err := p.custom.Inline(nil)
	if err != nil {
		return err
	}
	if p.table, err = p.begin(ctx, conn, s, nil, custom); err != nil {
		return err
	}
	t, o := p.table, p.readOptions(s)
	if t.isFirst && p.startsAtEnd {
		last := t.query(conn.QuoteAll(t.marks.columns, ", "), t.filter, t.marks.byLast()) + " LIMIT 1"
		return conn.Scan(ctx, db.Statement{SQL: last}, func(cells []db.Cell) (err error) {
			p.now.Mark, err = p.now.Mark.set(cells)
			return err
		})
	}
	p.seen = map[digest]int{}
	for d := range slices.Chunk(t.progress.Seen, len(digest{})) {
		p.seen[digest(d)]++
	}
	// The marks are selected once more, under names that no column of the user's can hide.
	selected, hidden := t.selected, order{Dialect: conn.Dialect}
	for i, column := range t.marks.columns {
		hidden.columns = append(hidden.columns, fmt.Sprintf("weir mark %d", i+1))
		selected += ", " + conn.Quote(column) + " AS " + conn.Quote(hidden.columns[i])
	}
	o.Hidden = len(hidden.columns)
	err = conn.Query(ctx, db.Statement{SQL: t.query(selected, t.unread(), hidden.by(t.progress.Mark.excludesNull()))}, o, p.read)
	if p.hasMore = errors.Is(err, errEnough); err != nil && !p.hasMore {
		return err
	}
	return p.out.finish()
}

func (p *poll) read(rows *db.Rows) error {
	remembers := len(p.table.marks.columns) > 0 && !p.table.marksAreUnique()
	for count := int64(0); ; {
		cells, err := rows.Next()
		if cells == nil {
			return err
		}
		fields, marks := cells[:len(rows.Schema.Fields)], cells[len(rows.Schema.Fields):]
		var d digest
		if remembers {
			d = p.digestOf(cells)
		}
		// A row that was read before is at the old mark, however its own is spelled.
		if !p.now.Mark.isAt(marks) && (p.now.Mark == nil || p.seen[d] == 0) {
			if p.maxRowsPerRun > 0 && count >= p.maxRowsPerRun {
				return errEnough
			}
			p.now.Seen, p.now.IsOpen, p.isCrowded = p.now.Seen[:0], remembers, false
		}
		if p.now.Mark, err = p.now.Mark.set(marks); err != nil {
			return err
		}
		if remembers && !p.remember(d) {
			continue
		}
		if err := p.out.add(rows, fields); err != nil {
			return err
		}
		count++
	}
}

func (p *poll) digestOf(cells []db.Cell) digest {
	p.scratch = p.scratch[:0]
	for _, cell := range cells {
		p.scratch = append(binary.AppendUvarint(append(p.scratch, byte(cell.Kind)), uint64(len(cell.Text))), cell.Text...)
	}
	sum := sha256.Sum256(p.scratch)
	return digest(sum[:])
}

// remember notes a row as one at the present mark, and reports whether it is new.
func (p *poll) remember(d digest) bool {
	if len(p.now.Seen) == maxEqualRows*len(d) {
		p.now.Seen, p.now.IsOpen, p.isCrowded = nil, false, true
	} else if p.now.IsOpen {
		p.now.Seen = append(p.now.Seen, d[:]...)
	}
	if p.seen[d] == 0 {
		return true
	}
	p.seen[d]--
	return false
}
