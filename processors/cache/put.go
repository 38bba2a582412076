package cache

import (
	"errors"
	"fmt"
	"io"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/processors"
)

const (
	cached = "cached"
	// maxValue bounds a value, and the values of one session: they pass through memory and weir.db.
	maxValue = 64 << 20
)

type putConfig struct {
	Key      expr.Template   `prop:"cacheEntryIdentifier,required" doc:"The key to put the content under."`
	Strategy string          `prop:"cacheUpdateStrategy" default:"replace" choices:"replace:Replace if present|keeporiginal:Keep original" doc:"What happens if the cache has the key."`
	MaxSize  processors.Size `prop:"maxCacheSize" aka:"Max cache entry size" default:"1 MB" doc:"Larger content is a failure, as is any above 64 MB."`
	using
}

func (p putConfig) Placement() processors.Placement {
	return p.placement(processors.RelatedMeet, "the cache", p.Key, "an entry is put on another node than the one that looks for it")
}

// Put returns the type PutDistributedMapCache.
func Put() *processors.Type {
	return processors.Define(processors.Spec{
		Type:     "PutDistributedMapCache",
		Category: category,
		Summary:  "Puts each FlowFile's content into a cache.",
		Relationships: []processors.Relationship{
			{Name: processors.Success, Doc: "A FlowFile whose content is in the cache."},
			{Name: processors.Failure, Doc: "One that is empty or too large, has no key, or has one that is to be kept."},
		},
		Writes:  []processors.Attribute{{Name: cached, Doc: "true if it was put, and false if the original was kept."}},
		Example: processors.Example{Doc: "Keep each file under its name.", YAML: `properties: {cacheEntryIdentifier: "${filename}"}`, Filename: "a.txt", Input: "kept", Output: "kept"},
		Pure:    true,
	}, func(c putConfig) (processors.Processor, error) {
		c.MaxSize = min(c.MaxSize, maxValue)
		return c.each(int(maxValue/max(c.MaxSize, 1)), c.handle), nil
	})
}

func (p putConfig) handle(s processors.Session, c *cache, f *flowfile.FlowFile) error {
	key, err := keyOf(entryProperty, p.Key, f)
	if size := processors.Size(f.Content.Size); err != nil {
		return err
	} else if size == 0 {
		return refusal{errors.New("it is empty, so there is nothing to cache")}
	} else if size > p.MaxSize {
		return refusal{fmt.Errorf("it has %s, and the limit for an entry is %s; see maxCacheSize", size, p.MaxSize)}
	}
	if p.Strategy == "keeporiginal" {
		if original, _, err := c.get(key); err != nil {
			return err
		} else if original != nil {
			f.Set(cached, "false")
			return refusal{fmt.Errorf("the cache has %.60q already, and cacheUpdateStrategy keeps the original", key)}
		}
	}
	content, err := s.Open(f)
	if err != nil {
		return err
	}
	defer content.Close()
	value, err := io.ReadAll(content)
	if err != nil {
		return refusal{err}
	}
	f.Set(cached, "true")
	s.Transfer(f, processors.Success)
	return c.put(key, value)
}
