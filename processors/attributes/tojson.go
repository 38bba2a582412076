package attributes

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/processors"
)

const jsonAttribute = "JSONAttributes"

type jsonConfig struct {
	List        string        `prop:"attributesList" doc:"The attributes to write, separated by commas. Without it and the regular expression, all are written."`
	Pattern     expr.Template `prop:"attributesRegularExpression" aka:"attributes-to-json-regex" doc:"Also write the attributes whose whole name matches."`
	Destination string        `prop:"destination" default:"flowfile-attribute" choices:"flowfile-attribute|flowfile-content" doc:"Whether the JSON goes to the attribute JSONAttributes, or replaces the content."`
	IncludeCore bool          `prop:"includeCoreAttributes" default:"true" doc:"Whether uuid, filename, path, absolute.path, mime.type, priority, discard.reason and alternate.identifier count among all attributes."`
	NullValue   bool          `prop:"nullValue" default:"false" doc:"Whether a listed attribute that is not set is null. Otherwise it is empty text."`
	Handling    string        `prop:"jsonHandlingStrategy" default:"ESCAPED" choices:"ESCAPED:Escaped|NESTED:Nested" doc:"Whether a value within {} or [] stays text, or is nested as JSON."`
	PrettyPrint bool          `prop:"prettyPrint" when:"destination=flowfile-content" default:"false" doc:"Whether to indent the content."`
}

// ToJSON returns the type AttributesToJSON.
func ToJSON() *processors.Type {
	return processors.Define(processors.Spec{
		Type:     "AttributesToJSON",
		Category: category,
		Summary:  "Writes a FlowFile's attributes as a JSON object.",
		Doc:      "The listed attributes come first and in their order, and the others follow by name.",
		Relationships: []processors.Relationship{
			{Name: processors.Success, Doc: "The FlowFile with its JSON."},
			{Name: processors.Failure, Doc: "A FlowFile with an attribute that is not UTF-8, or is to be nested and is not valid JSON."},
		},
		Writes: []processors.Attribute{
			{Name: jsonAttribute, Doc: "The JSON, if the destination is the attribute."},
			{Name: flowfile.MIMEType, Doc: "application/json, if it is the content."},
		},
		Example: processors.Example{
			Doc:      "Replace the content with a note of the file's name.",
			YAML:     "properties:\n  attributesList: filename\n  destination: flowfile-content",
			Filename: "orders.csv", Input: "id\n1\n", Output: `{"filename":"orders.csv"}`,
		},
		Pure: true,
	}, func(c jsonConfig) (processors.Processor, error) {
		j := &toJSON{jsonConfig: c, style: record.JSONStyle{Pretty: c.PrettyPrint && c.Destination == toContent}}
		for name := range strings.SplitSeq(c.List, ",") {
			if name = strings.TrimSpace(name); name != "" {
				j.listed = append(j.listed, name)
			}
		}
		var err error
		j.pattern, err = newNamePattern("attributesRegularExpression", c.Pattern)
		return processors.Each(j.write), err
	})
}

type toJSON struct {
	jsonConfig
	listed  []string
	pattern *namePattern
	style   record.JSONStyle
}

func (j *toJSON) write(_ context.Context, s processors.Session, f *flowfile.FlowFile) error {
	object, err := j.object(f)
	if err != nil {
		s.Fail(f, err)
		return nil
	}
	s.Transfer(f, processors.Success)
	text := string(j.style.Append(nil, object, 0))
	if j.Destination == toContent {
		return replaceContent(s, f, "application/json", text)
	}
	f.Set(jsonAttribute, text)
	return nil
}

func (j *toJSON) object(f *flowfile.FlowFile) (record.Value, error) {
	names, err := selectNames(f, j.listed, j.pattern)
	if !j.IncludeCore && j.listed == nil && j.pattern == nil {
		names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(coreNames(), name) })
	}
	values := make([]record.Value, len(names))
	for i := 0; i < len(names) && err == nil; i++ {
		values[i], err = j.value(f, names[i])
	}
	return record.RecordOf(names, values), err
}

func (j *toJSON) value(f *flowfile.FlowFile, name string) (record.Value, error) {
	text, isSet := f.Attributes.Lookup(name)
	if err := checkText(name, text); err != nil || !isSet && j.NullValue {
		return record.Value{}, err
	}
	trimmed := strings.TrimSpace(text)
	within := func(start, end string) bool {
		return strings.HasPrefix(trimmed, start) && strings.HasSuffix(trimmed, end)
	}
	if j.Handling != "NESTED" || !within("{", "}") && !within("[", "]") {
		return record.StringOf(text), nil
	}
	nested, err := record.ParseJSON(trimmed)
	if err != nil {
		return nested, fmt.Errorf("the attribute %q is not valid JSON (%w); leave it out, or set jsonHandlingStrategy to Escaped", name, err)
	}
	return nested, nil
}
