// Package cache has the durable cache that stands in for NiFi's map cache, and the
// processors that use it. It imports only layers 0 to 3.
package cache

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/processors"
)

const category = "Control"

type service interface {
	open(processors.Session) (*cache, error)
}

type serviceConfig struct {
	Host     string `prop:"serverHostname" default:"localhost" doc:"With serverPort, it only names the cache: services that agree in both share their entries. Nothing is contacted."`
	Port     int    `prop:"serverPort" default:"4557" min:"0" doc:"The other part of the cache's name."`
	Most     int64  `prop:"maximumCacheEntries" default:"0" min:"0" doc:"Past this many entries, one is forgotten for each new one; 0 is no limit."`
	Eviction string `prop:"evictionStrategy" when:"maximumCacheEntries!=0" default:"Least Frequently Used" choices:"Least Frequently Used|Least Recently Used|First In, First Out" doc:"Which entry is forgotten."`
}

// Service returns the type MapCacheClientService.
func Service() *processors.Type {
	return processors.DefineService(processors.Spec{
		Type:     "MapCacheClientService",
		Category: "Caches",
		Summary:  "A cache in the data folder, whose changes commit with the FlowFiles that made them.",
		Doc:      "It stands in for NiFi's cache client and its server together.",
	}, func(c serviceConfig) (service, error) { return c, nil })
}

func (c serviceConfig) open(s processors.Session) (*cache, error) {
	host := strings.ToLower(strings.TrimSpace(c.Host))
	if slices.Contains([]string{"127.0.0.1", "0.0.0.0", "::1"}, host) {
		host = "localhost"
	}
	store, err := s.Shared(fmt.Sprintf("cache %s:%d", host, c.Port))
	return &cache{store: store, most: c.Most, eviction: c.Eviction}, err
}

// using is part of the config of each processor here.
type using struct {
	Service service `prop:"distributedCacheService" doc:"The cache. Without it, that of a MapCacheClientService with its defaults."`
}

// A refusal is the fault of one FlowFile.
type refusal struct{ error }

// each returns a processor that handles up to most FlowFiles in a session, or any number if most is 0.
// A refusal sends one to failure, so handle must not have changed the cache by then.
func (u using) each(most int, handle func(processors.Session, *cache, *flowfile.FlowFile) error) processors.Processor {
	if u.Service == nil {
		u.Service = serviceConfig{Host: "localhost", Port: 4557}
	}
	return process(func(s processors.Session) error {
		c, err := u.Service.open(s)
		for n := 0; err == nil && (n < most || most == 0); n++ {
			f := s.Next()
			if f == nil {
				break
			}
			err = handle(s, c, f)
			if refused, ok := errors.AsType[refusal](err); ok {
				s.Fail(f, refused.error)
				err = nil
			}
		}
		return err
	})
}

type process func(processors.Session) error

func (p process) Process(_ context.Context, s processors.Session) error { return p(s) }

// keyOf evaluates a property that must not be blank.
func keyOf(property string, t expr.Template, f *flowfile.FlowFile) (string, error) {
	key, err := t.Eval(f)
	if err != nil {
		return "", refusal{fmt.Errorf("%s: %w", property, err)}
	} else if strings.TrimSpace(key) == "" {
		return "", refusal{fmt.Errorf("%s: %s is empty for this FlowFile", property, t)}
	}
	return key, nil
}
