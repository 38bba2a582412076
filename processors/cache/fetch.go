package cache

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/processors"
)

const notFound = "not-found"

var errSeveralKeys = errors.New("it lists several keys, which needs putCacheValueInAttribute")

type fetchConfig struct {
	Key       expr.Template      `prop:"cacheEntryIdentifier" default:"${hash.value}" doc:"The key, or several separated by commas."`
	Attribute *expr.Template     `prop:"putCacheValueInAttribute" doc:"The attribute that gets the value instead of the content. With several keys, a dot and the key are added to its name."`
	MaxLength int                `prop:"maxLengthToPutInAttribute" when:"putCacheValueInAttribute!=" default:"256" min:"1" doc:"A value with more characters is cut there, with a warning."`
	Charset   processors.Charset `prop:"characterSet" when:"putCacheValueInAttribute!=" default:"UTF-8" doc:"The value's character set."`
	using
}

func (g fetchConfig) Placement() processors.Placement {
	return g.placement(processors.RelatedMeet, "the cache", g.Key, "an entry that another node has is not found")
}

// Fetch returns the type FetchDistributedMapCache.
func Fetch() *processors.Type {
	return processors.Define(processors.Spec{
		Type:     "FetchDistributedMapCache",
		Category: category,
		Summary:  "Gives each FlowFile a value from a cache, as its content or an attribute.",
		Relationships: []processors.Relationship{
			{Name: processors.Success, Doc: "A FlowFile with its value."},
			{Name: notFound, Doc: "One with a key that the cache lacks, unchanged."},
			{Name: processors.Failure, Doc: "One whose key is empty, or whose value is not text in the character set."},
		},
		Example: processors.Example{Doc: "Look up what was kept under the file's name.", YAML: `properties: {cacheEntryIdentifier: "${filename}"}`, Filename: "a.txt", Input: "unknown", Output: "unknown", Relationship: notFound},
		Pure:    true,
	}, func(c fetchConfig) (processors.Processor, error) {
		if c.Attribute == nil && c.Key.Constant() && strings.Contains(c.Key.Text(), ",") {
			return nil, processors.Invalid(entryProperty, "%v", errSeveralKeys)
		}
		return c.each(0, c.handle), nil
	})
}

func (g fetchConfig) handle(s processors.Session, c *cache, f *flowfile.FlowFile) error {
	list, err := keyOf(entryProperty, g.Key, f)
	if err != nil {
		return err
	}
	keys := strings.Split(list, ",")
	if len(keys) > 1 && g.Attribute == nil {
		return refusal{fmt.Errorf("%s: %w", entryProperty, errSeveralKeys)}
	}
	values := make([][]byte, len(keys))
	for i := range keys {
		if len(keys) > 1 {
			keys[i] = strings.TrimSpace(keys[i])
		}
		if values[i], _, err = c.get(keys[i]); values[i] == nil {
			s.Transfer(f, notFound)
			return err
		}
	}
	if s.Transfer(f, processors.Success); g.Attribute != nil {
		return g.setAttributes(s, f, keys, values)
	}
	w := s.Write(f)
	_, err = w.Write(values[0])
	return errors.Join(err, w.Close())
}

func (g fetchConfig) setAttributes(s processors.Session, f *flowfile.FlowFile, keys []string, values [][]byte) error {
	base, err := keyOf("putCacheValueInAttribute", *g.Attribute, f)
	if err != nil {
		return err
	}
	attributes := f.Attributes
	for i, value := range values {
		name := base
		if len(keys) > 1 {
			name += "." + keys[i]
		}
		text, err := g.Charset.Encoding.NewDecoder().String(string(value))
		if err != nil || strings.Count(text, "\uFFFD") > strings.Count(string(value), "\uFFFD") {
			return refusal{fmt.Errorf("the value of %.60q is not text in characterSet", keys[i])}
		}
		if length := utf8.RuneCountInString(text); length > g.MaxLength {
			s.Log().Warn(fmt.Sprintf("%s was cut from %d to %d characters; raise maxLengthToPutInAttribute", name, length, g.MaxLength))
			text = string([]rune(text)[:g.MaxLength])
		}
		attributes = attributes.With(name, text)
	}
	f.Attributes = attributes
	return nil
}
