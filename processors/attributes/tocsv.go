package attributes

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/processors"
)

const (
	csvData   = "CSVData"
	csvSchema = "CSVSchema"
)

type csvConfig struct {
	List           expr.Template `prop:"attributeList" doc:"The attributes to write, separated by commas; put a name that has one in double quotes. Without it and the regular expression, all are written."`
	Pattern        expr.Template `prop:"attributesRegularExpression" aka:"attributes-regex" doc:"Also write the attributes whose whole name matches."`
	Destination    string        `prop:"destination" default:"flowfile-attribute" choices:"flowfile-attribute|flowfile-content" doc:"Whether the line goes to the attribute CSVData, or replaces the content."`
	IncludeCore    bool          `prop:"includeCoreAttributes" default:"true" doc:"Whether to add path, absolute.path, filename, uuid, priority, mime.type, discard.reason and alternate.identifier where they are set. Otherwise they are written only if listed."`
	NullValue      bool          `prop:"nullValue" default:"false" doc:"Whether a listed or core attribute that is empty or not set is written as null."`
	IncludeSchema  bool          `prop:"includeSchema" default:"false" doc:"Whether to write the names too, to the attribute CSVSchema or as the first line."`
	EscapeFormulas bool          `prop:"escapeFormulas" default:"false" doc:"Whether to put an apostrophe before text that a spreadsheet would run as a formula."`
}

// ToCSV returns the type AttributesToCSV.
func ToCSV() *processors.Type {
	return processors.Define(processors.Spec{
		Type:     "AttributesToCSV",
		Category: category,
		Summary:  "Writes a FlowFile's attributes as one line of CSV.",
		Doc:      "The listed attributes come first and in their order, and the others follow by name. The line has no line break at its end.",
		Relationships: []processors.Relationship{
			{Name: processors.Success, Doc: "The FlowFile with its CSV."},
			{Name: processors.Failure, Doc: "A FlowFile for which an expression fails, or with an attribute that is not UTF-8."},
		},
		Writes: []processors.Attribute{
			{Name: csvData, Doc: "The values, if the destination is the attribute. `CSVSchema` has the names if asked."},
			{Name: flowfile.MIMEType, Doc: "text/csv, if it is the content."},
		},
		Example: processors.Example{
			Doc:      "Replace the content with a table of two attributes.",
			YAML:     "properties:\n  attributeList: filename, customer\n  includeCoreAttributes: false\n  includeSchema: true\n  destination: flowfile-content",
			Filename: "orders.csv", Input: "id\n1\n", Output: "filename,customer\norders.csv,",
		},
		Pure: true,
	}, func(c csvConfig) (processors.Processor, error) {
		pattern, err := newNamePattern("attributesRegularExpression", c.Pattern)
		return processors.Each((&toCSV{c, pattern}).write), err
	})
}

type toCSV struct {
	csvConfig
	pattern *namePattern
}

func (c *toCSV) write(_ context.Context, s processors.Session, f *flowfile.FlowFile) error {
	names, values, err := c.cells(f)
	if err != nil {
		s.Fail(f, err)
		return nil
	}
	s.Transfer(f, processors.Success)
	text := c.line(values)
	if c.Destination == toContent {
		if c.IncludeSchema {
			text = c.line(names) + "\n" + text
		}
		return replaceContent(s, f, "text/csv", text)
	}
	if f.Set(csvData, text); c.IncludeSchema {
		f.Set(csvSchema, c.line(names))
	}
	return nil
}

func (c *toCSV) cells(f *flowfile.FlowFile) (names, values []string, err error) {
	list, err := c.List.Eval(f)
	if err != nil {
		return nil, nil, fmt.Errorf("attributeList: %w", err)
	}
	listed, core := splitNames(list), coreNames()
	if names, err = selectNames(f, listed, c.pattern); err != nil {
		return nil, nil, err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(core, name) && !slices.Contains(listed, name) })
	for _, name := range core {
		if _, isSet := f.Attributes.Lookup(name); isSet && c.IncludeCore && !slices.Contains(listed, name) {
			names = append(names, name)
		}
	}
	// The listed names are the first, and the core ones the last.
	listedCount := len(distinct(listed))
	for i, name := range names {
		value := f.Get(name)
		if err := checkText(name, value); err != nil {
			return nil, nil, err
		}
		if value == "" && c.NullValue && (i < listedCount || slices.Contains(core, name)) {
			value = "null"
		}
		values = append(values, value)
	}
	return names, values, nil
}

// splitNames cuts a list at the commas outside double quotes.
func splitNames(list string) (names []string) {
	quoted := false
	for start, i := 0, 0; i <= len(list); i++ {
		if i < len(list) && (list[i] != ',' || quoted) {
			quoted = quoted != (list[i] == '"')
			continue
		}
		name := strings.TrimSpace(list[start:i])
		if len(name) > 1 && name[0] == '"' && name[len(name)-1] == '"' {
			name = strings.ReplaceAll(name[1:len(name)-1], `""`, `"`)
		}
		if start = i + 1; name != "" {
			names = append(names, name)
		}
	}
	return names
}

func (c *toCSV) line(cells []string) string {
	written := make([]string, len(cells))
	for i, cell := range cells {
		if c.EscapeFormulas && strings.IndexAny(cell, "=+-@\t\r") == 0 {
			cell = "'" + cell
		}
		if strings.ContainsAny(cell, ",\"\r\n") {
			cell = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
		}
		written[i] = cell
	}
	return strings.Join(written, ",")
}
