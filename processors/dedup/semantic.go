package dedup

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/dedup/internal/embeddings"
	"github.com/weirflow/weir/processors/internal/spill"
)

type semanticConfig struct {
	Field       string            `prop:"field,required" widget:"column" doc:"The text column to compare."`
	Threshold   cosineDistance    `prop:"threshold" default:"0.1" doc:"From 0 to 1. A record is a duplicate if its cosine with an earlier one that is kept is at least 1 minus this."`
	VectorField string            `prop:"vectorField" when:"endpoint=" widget:"column" doc:"The column that holds each text's vector, as a list of numbers. Set this or endpoint."`
	Endpoint    string            `prop:"endpoint" when:"vectorField=" doc:"An OpenAI-compatible server that makes the vectors, such as http://127.0.0.1:11434/v1/embeddings."`
	Model       string            `prop:"model" when:"endpoint!=" doc:"The model to ask the endpoint for."`
	APIKey      processors.Secret `prop:"apiKey" when:"endpoint!=" doc:"Sent to the endpoint as a bearer token."`
	BatchSize   int               `prop:"batchSize" when:"endpoint!=" default:"64" min:"1" doc:"The most texts in one request, up to 2048."`
	Retries     int               `prop:"retries" when:"endpoint!=" default:"4" min:"0" doc:"How often a request is repeated after the status 429 or 5xx, or a broken connection."`
	Timeout     time.Duration     `prop:"timeout" when:"endpoint!=" default:"2 min" min:"1 ms" doc:"How long one request may take."`
	textConfig
}

type cosineDistance struct{ value float64 }

func (d *cosineDistance) UnmarshalText(text []byte) (err error) {
	d.value, err = strconv.ParseFloat(strings.Replace(strings.TrimSpace(string(text)), ",", ".", 1), 64)
	if isInRange := d.value >= 0 && d.value <= 1; err != nil || !isInRange {
		return fmt.Errorf("%q is not a number from 0 to 1", text)
	}
	return nil
}

// Semantic returns the type DedupSemantic.
func Semantic() *processors.Type {
	added := []record.Field{
		{Name: "__dedup_emb", Type: &record.Type{Kind: record.Array, Elem: &record.Type{Kind: record.Double}}},
		{Name: "__dedup_rid", Type: &record.Type{Kind: record.Long}},
	}
	return processors.Define(processors.Spec{
		Type:     "DedupSemantic",
		Category: "Records",
		Summary:  "Drops records whose text means nearly the same as an earlier one, by the cosine of their embeddings.",
		Doc: "Weir has no model of its own: the vectors come from a column or from an endpoint. While the endpoint is out of reach or refuses the key, FlowFiles wait in their queue. " +
			"It adds `__dedup_emb` (the vector) and `__dedup_rid` (the record's position in the input, from 1). Each record is compared with all that are kept.",
		Relationships: textRelationships(),
		Writes:        textAttributes(),
		Example: processors.Example{
			Doc:      "Compare by vectors that the records already have.",
			YAML:     "properties: {field: q, vectorField: v, output: q}",
			Filename: "qa.csv", Input: "q;v\nWhat is a weir?;[0.9, 0.1]\nDefine weir.;[0.8, 0.1]\nHow deep is the lake?;[0.1, 0.9]\n",
			Output: "q\nWhat is a weir?\nHow deep is the lake?\n",
		},
	}, func(c semanticConfig) (processors.Processor, error) {
		client, err := c.client()
		p, invalid := newTextDedup(c.textConfig, c.Field, added, func(j *processors.RecordJob) method {
			dir := j.Session.TempDir()
			return &semantic{config: &c, client: client, tempDir: dir, texts: spill.NewLog(dir), vectors: spill.NewLog(dir)}
		})
		return p, errors.Join(err, invalid)
	})
}

// client returns nil if the vectors come from a column.
func (c semanticConfig) client() (*embeddings.Client, error) {
	switch {
	case c.VectorField != "" && c.Endpoint != "":
		return nil, processors.Invalid("endpoint", "set either vectorField or endpoint, not both")
	case c.VectorField != "":
		return nil, nil
	case c.Endpoint == "":
		return nil, processors.Invalid("endpoint", "Weir has no model of its own; set endpoint and model, or vectorField")
	case c.Model == "":
		return nil, processors.Invalid("model", "it is required with an endpoint")
	case c.BatchSize > embeddings.MaxTexts:
		return nil, processors.Invalid("batchSize", "the protocol allows at most %d texts in a request", embeddings.MaxTexts)
	}
	client, err := embeddings.New(embeddings.Options{Endpoint: c.Endpoint, Model: c.Model, Key: c.APIKey.Reveal(), Retries: c.Retries, Timeout: c.Timeout})
	if err != nil {
		return nil, processors.Invalid("endpoint", "%v", err)
	}
	return client, nil
}
