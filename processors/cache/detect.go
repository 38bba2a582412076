package cache

import (
	"fmt"
	"strings"
	"time"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/processors"
)

const (
	duplicate           = "duplicate"
	nonDuplicate        = "non-duplicate"
	originalDescription = "original.flowfile.description"
	entryProperty       = "cacheEntryIdentifier"
)

type detectConfig struct {
	Key         expr.Template  `prop:"cacheEntryIdentifier" default:"${hash.value}" doc:"What two duplicates have in common."`
	Description expr.Template  `prop:"flowFileDescription" doc:"A text about the first FlowFile, which its duplicates are given."`
	AgeOff      *time.Duration `prop:"ageOffDuration" doc:"After this long, an identifier counts as new again."`
	Remembers   bool           `prop:"cacheTheEntryIdentifier" default:"true" doc:"Whether a new identifier is put into the cache. Otherwise another processor has to do that."`
	using
}

func (d detectConfig) Placement() processors.Placement {
	return d.placement(processors.EqualsMeet, "the cache", d.Key, "a FlowFile passes as new although another node has seen its identifier")
}

// DetectDuplicate returns the type DetectDuplicate.
func DetectDuplicate() *processors.Type {
	return processors.Define(processors.Spec{
		Type:     "DetectDuplicate",
		Category: category,
		Summary:  "Tells whether a FlowFile with the same identifier has come before.",
		Relationships: []processors.Relationship{
			{Name: nonDuplicate, Doc: "The first FlowFile with its identifier."},
			{Name: duplicate, Doc: "The later ones."},
			{Name: processors.Failure, Doc: "One whose identifier is empty."},
		},
		Writes:  []processors.Attribute{{Name: originalDescription, Doc: "On a duplicate, the first FlowFile's description."}},
		Example: processors.Example{Doc: "Take each file name once.", YAML: `properties: {cacheEntryIdentifier: "${filename}"}`, Filename: "a.txt", Input: "new", Output: "new"},
		Pure:    true,
	}, func(c detectConfig) (processors.Processor, error) { return c.each(0, c.handle), nil })
}

func (d detectConfig) handle(s processors.Session, c *cache, f *flowfile.FlowFile) error {
	key, err := keyOf(entryProperty, d.Key, f)
	if err != nil {
		return err
	}
	description, err := d.Description.Eval(f)
	if err != nil {
		return refusal{fmt.Errorf("flowFileDescription: %w", err)}
	}
	original, since, err := c.get(key)
	switch {
	case err != nil:
		return err
	case original != nil && (d.AgeOff == nil || time.Since(since) < *d.AgeOff):
		f.Set(originalDescription, strings.ToValidUTF8(string(original), "\uFFFD"))
		s.Transfer(f, duplicate)
		return nil
	case d.Remembers:
		err = c.put(key, []byte(description))
	case original != nil:
		err = c.remove(key)
	}
	s.Transfer(f, nonDuplicate)
	return err
}
