package databases

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/databases/internal/db"
	"github.com/weirflow/weir/processors/internal/whole"
)

const fetchPrefix = "generatetablefetch."

type tableFetchConfig struct {
	tableConfig
	splicing
	PageSize    expr.Template `prop:"partitionSize" aka:"gen-table-fetch-partition-size" default:"10000" doc:"The rows for each query. Rows with equal values stay together, so one can have more. 0 makes one query."`
	PageColumn  expr.Template `prop:"columnForValuePartitioning" aka:"gen-table-column-for-val-partitioning" doc:"The column whose values divide the rows. Without it the maximumValueColumns do, else customOrderByColumn, else the primary key."`
	OrderColumn expr.Template `prop:"customOrderByColumn" aka:"gen-table-custom-orderby-column" doc:"The columns that order and divide the rows where there are no maximumValueColumns."`
	OutputEmpty bool          `prop:"outputEmptyFlowFileOnZeroResults" aka:"gen-table-output-flowfile-on-zero-results" default:"false" doc:"Whether a run that finds no new rows makes a query that gives none."`
}

func (c tableFetchConfig) Placement() processors.Placement {
	if c.MarkColumns.String() != "" {
		return processors.Placement{Need: processors.EqualsMeet, Harm: "each node keeps its own maximum values and asks for the same rows"}
	}
	return processors.Placement{Need: processors.OneNode, Harm: "each node asks for the same rows"}
}

// TableFetch returns the type GenerateTableFetch.
func TableFetch() *processors.Type {
	return processors.Define(processors.Spec{
		Type: "GenerateTableFetch", Category: category, InputOptional: true, Serial: true, Every: time.Minute,
		Summary: "Makes queries for ExecuteSQL that each fetch a page of a table's new rows.",
		Doc: "It runs for each FlowFile, or on its schedule if no connection leads to it. A page is a range of values and not an offset, so rows that come or go meanwhile do not shift it. " +
			"A table with nothing to divide it by gets one query. [Databases](databases.md#reading-what-is-new) says which columns make a safe mark.",
		Relationships: []processors.Relationship{
			{Name: processors.Success, Doc: "One query each."},
			{Name: processors.Failure, Doc: "A FlowFile whose table cannot be read."},
		},
		Writes: []processors.Attribute{
			{Name: fetchPrefix + "tableName", Doc: "The table's name."},
			{Name: fetchPrefix + "columnNames", Doc: "The columnsToReturn, if they are set."},
			{Name: fetchPrefix + "maxColumnNames", Doc: "The maximumValueColumns, if they are set."},
			{Name: fetchPrefix + "whereClause", Doc: "The condition that selects the page."},
			{Name: fetchPrefix + "limit", Doc: "The number of rows that the page had."},
			{Name: fetchPrefix + "offset", Doc: "Always 0."},
			{Name: fetchPrefix + "sql.error", Doc: "On failure, the reason."},
			{Name: fragmentID, Doc: "The same for all queries of one run."},
			{Name: fragmentIndex, Doc: "The query's position, from 0."},
			{Name: fragmentCount, Doc: "The number of queries."},
		},
		Example: processors.Example{
			Doc: "Fetch the new orders, 50,000 at a time.", NeedsServer: true,
			YAML: examplePool + "  tableName: orders\n  maximumValueColumns: id\n  partitionSize: 50000",
		},
	}, func(c tableFetchConfig) (processors.Processor, error) {
		sql := &compiler{splicing: c.splicing}
		g := &tableFetch{newTableReader(c.tableConfig, sql), whole.Property{Key: "partitionSize", Template: c.PageSize}, c.PageColumn, c.OrderColumn, c.OutputEmpty}
		sql.problems = append(sql.problems, g.pageSize.Check())
		return g, sql.err()
	})
}

type tableFetch struct {
	tableReader
	pageSize                whole.Property
	pageColumn, orderColumn expr.Template
	outputEmpty             bool
}

type page struct {
	condition, orderBy string
	rows               int64
}

func (g *tableFetch) Process(ctx context.Context, s processors.Session) error {
	return faults{note: noteAs(fetchPrefix + "sql.error")}.eachOrOnce(ctx, s, g.run)
}

func (g *tableFetch) run(ctx context.Context, s processors.Session, f *flowfile.FlowFile) error {
	var t *tableRead
	var pages []page
	err := g.use(ctx, func(ctx context.Context, conn *db.Conn) (err error) {
		if t, err = g.begin(ctx, conn, s, f, ""); err == nil {
			pages, err = g.divide(ctx, conn, t, f)
		}
		return err
	})
	if err != nil {
		return err
	}
	if pages != nil && t.marks.columns != nil {
		if err := t.progress.save(s, t.stateKey); err != nil {
			return err
		}
	} else if pages == nil && g.outputEmpty {
		pages = []page{{condition: "1 = 0"}}
	}
	files := make([]*flowfile.FlowFile, len(pages))
	for i, p := range pages {
		files[i] = child(s, f)
		if err := g.write(s, files[i], t, p); err != nil {
			return err
		}
	}
	if number(files); f != nil {
		s.Drop(f)
	}
	return nil
}

func (g *tableFetch) write(s processors.Session, f *flowfile.FlowFile, t *tableRead, p page) error {
	f.Set(fetchPrefix+"tableName", t.name)
	f.Set(fetchPrefix+"whereClause", cmp.Or(p.condition, "1 = 1"))
	f.Set(fetchPrefix+"limit", strconv.FormatInt(p.rows, 10))
	if f.Set(fetchPrefix+"offset", "0"); t.selected != "*" {
		f.Set(fetchPrefix+"columnNames", t.selected)
	}
	if t.marks.columns != nil {
		f.Set(fetchPrefix+"maxColumnNames", strings.Join(t.marks.columns, ", "))
	}
	s.Received(f, g.address())
	s.Transfer(f, processors.Success)
	content := s.Write(f)
	if _, err := io.WriteString(content, t.query(t.selected, p.condition, p.orderBy)); err != nil {
		return err
	}
	return content.Close()
}

// divide returns the pages of the new rows, and moves the table's progress past them.
func (g *tableFetch) divide(ctx context.Context, conn *db.Conn, t *tableRead, f *flowfile.FlowFile) ([]page, error) {
	size, sizeErr := g.pageSize.Of(f)
	pageColumn, pageErr := g.pageColumn.Eval(f)
	orderColumn, orderErr := g.orderColumn.Eval(f)
	if err := cmp.Or(sizeErr, pageErr, orderErr); err != nil {
		return nil, err
	}
	all := span{filter: t.filter}
	if t.marks.columns != nil {
		if isNew, err := all.ofNewRows(ctx, conn, t); err != nil || !isNew {
			return nil, err
		}
	}
	by, err := t.rangesOf(conn.Dialect, cmp.Or(pageColumn, conn.QuoteAll(t.marks.columns, ","), orderColumn, conn.QuoteAll(t.keys, ",")))
	if err != nil {
		return nil, err
	}
	if !slices.Equal(by.columns, t.marks.columns) {
		all = span{filter: all.condition(t.marks)}
	}
	if by.columns == nil {
		return all.whole(ctx, conn, t)
	}
	var pages []page
	var rows int64
	var last mark
	next := all
	end := func(at mark) {
		next.to = at
		pages = append(pages, page{next.condition(by), by.by(next.from.excludesNull()), rows})
		next.from, next.includesFrom, rows = slices.Clone(at), false, 0
	}
	scan := t.query(conn.QuoteAll(by.columns, ", "), all.condition(by), by.by(all.from.excludesNull()))
	err = conn.Scan(ctx, db.Statement{SQL: scan}, func(cells []db.Cell) (err error) {
		if size > 0 && rows >= size && !last.isAt(cells) {
			end(last)
		}
		rows++
		last, err = last.set(cells)
		return err
	})
	if rows > 0 {
		end(all.to)
	}
	return pages, err
}

// A span is the rows that meet a filter and lie between two marks, either of which may be nil.
type span struct {
	filter       string
	from, to     mark
	includesFrom bool
}

func (p span) condition(o order) string {
	return allOf(p.filter, o.after(p.from, p.includesFrom), o.upTo(p.to, p.from.excludesNull()))
}

// whole returns the span as one page, unless it is empty.
func (p span) whole(ctx context.Context, conn *db.Conn, t *tableRead) ([]page, error) {
	rows, err := p.count(ctx, conn, t)
	if rows == 0 {
		return nil, err
	}
	return []page{{condition: p.condition(t.marks), rows: rows}}, err
}

func (p span) count(ctx context.Context, conn *db.Conn, t *tableRead) (rows int64, err error) {
	err = conn.Scan(ctx, db.Statement{SQL: t.query("COUNT(*)", p.condition(t.marks), "")}, func(cells []db.Cell) (err error) {
		rows, err = strconv.ParseInt(string(cells[0].Text), 10, 64)
		return err
	})
	return rows, err
}

// ofNewRows narrows the span to the rows that are new, and moves the table's progress past them.
// If rows have joined those at the old mark, it takes them all again, since it cannot tell them apart.
func (p *span) ofNewRows(ctx context.Context, conn *db.Conn, t *tableRead) (hasAny bool, err error) {
	old := t.progress
	if p.from = old.Mark; old.IsOpen {
		count, err := span{p.filter, old.Mark, old.Mark, true}.count(ctx, conn, t)
		if err != nil {
			return false, err
		}
		p.includesFrom = count != old.Count
	}
	last := t.query(conn.QuoteAll(t.marks.columns, ", "), p.condition(t.marks), t.marks.byLast()) + " LIMIT 1"
	err = conn.Scan(ctx, db.Statement{SQL: last}, func(cells []db.Cell) (err error) {
		p.to, err = p.to.set(cells)
		return err
	})
	if err != nil || p.to == nil {
		return false, err
	}
	if t.progress = (progress{Mark: p.to, IsOpen: !t.marksAreUnique()}); t.progress.IsOpen {
		t.progress.Count, err = span{p.filter, p.to, p.to, true}.count(ctx, conn, t)
	}
	return true, err
}
