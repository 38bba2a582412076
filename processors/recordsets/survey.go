package recordsets

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/processors"
)

// A survey is what reading some FlowFiles has shown of their records.
type survey struct {
	// families are in the order of their first FlowFile. Only fragments can be of several.
	families []*family
	byKey    map[string]*family
	// members has the family of each FlowFile.
	members []*family
	hasBad  bool
}

// A family is the FlowFiles that have one format, and the same schema unless that is inferred.
type family struct {
	key string
	// evidence is nil if the schema is given.
	evidence record.Evidence
	given    *record.Schema
	// restarts says that a reader changed its mind about the schema, and cannot be told it.
	restarts bool
	// hasBad says that bad records were passed over.
	hasBad bool
}

func (f *family) schema() *record.Schema {
	if f.evidence != nil {
		return f.evidence.Schema()
	}
	return f.given
}

// inspect reads all of a FlowFile, which makes a family of its own.
func inspect(io processors.RecordIO, s processors.Session, f *flowfile.FlowFile) (_ *family, count int64, err error) {
	source, err := io.Source(s, f)
	if err != nil {
		return nil, 0, err
	}
	var own family
	passes := 0
	err = source.Scan(func(r record.Reader) error {
		count, passes = 0, passes+1
		bad := passOver(io, r)
		err := record.Each(r, func(b *record.Batch) error {
			count += int64(b.Len)
			return nil
		})
		if own.hasBad = bad.count > 0; err == nil && count == 0 {
			err = bad.first
		}
		if inferrer, ok := r.(record.Inferrer); ok {
			own.evidence = inferrer.Evidence()
		}
		if own.key = r.Format().MIMEType(); own.evidence == nil {
			own.given, own.restarts = r.Schema(), passes > 1
			own.key += fingerprint(own.given)
		}
		return err
	})
	return &own, count, err
}

// fingerprint is the same for two schemas only if they are.
func fingerprint(schema *record.Schema) string {
	if schema.Avro != "" {
		return schema.Avro
	}
	// This fails only for a type that contains itself, and such a one comes from Avro.
	text, _ := json.Marshal(schema.Fields)
	return string(text)
}

// columns describes the header that the family's first FlowFile has, whatever its order.
func (f *family) columns() string {
	if f.evidence == nil {
		return ""
	}
	return fmt.Sprintf("%q", slices.Sorted(slices.Values(f.evidence.Header())))
}

func newSurvey() *survey { return &survey{byKey: map[string]*family{}} }

func (v *survey) add(f *family) {
	known := v.byKey[f.key]
	if known == nil {
		known, v.byKey[f.key], v.families = f, f, append(v.families, f)
	} else if known.evidence != nil {
		known.evidence.Add(f.evidence)
	}
	known.restarts = known.restarts || f.restarts
	v.members, v.hasBad = append(v.members, known), v.hasBad || f.hasBad
}

// schema returns one that holds all the records.
func (v *survey) schema() (*record.Schema, error) {
	var all *record.Schema
	for _, f := range v.families {
		if all == nil {
			all = f.schema()
		} else {
			all = widen(all, f.schema())
		}
		if len(all.Fields) > record.MaxFields {
			return nil, fmt.Errorf("the FlowFiles of its bin have more than %d different fields", record.MaxFields)
		}
	}
	return all, nil
}
