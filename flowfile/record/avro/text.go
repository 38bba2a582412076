package avro

import "github.com/weirflow/weir/flowfile/record"

// SchemaText returns a schema in Avro's notation, indented for people. ParseSchema reads it.
func SchemaText(schema *record.Schema) string {
	tree, _ := record.ParseJSON(schemaText(schema))
	var compact record.JSONStyle
	text := compact.Append(nil, without(tree, "fields"), 0)
	text = append(text[:len(text)-1], `,"fields":[`...)
	for i, field := range tree.Member("fields").Items() {
		if i > 0 {
			text = append(text, ',')
		}
		text = compact.Append(append(text, "\n  "...), field, 0)
	}
	return string(text) + "\n]}"
}

// LegalText returns a schema as a file would embed it: on one line, and with only names that Avro allows.
func LegalText(schema *record.Schema) (string, error) {
	compiled, _, err := compile(schemaText(schema))
	if err != nil {
		return "", err
	}
	return compiled.Avro, nil
}
