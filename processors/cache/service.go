// Package cache has the durable cache that stands in for NiFi's map cache, and the
// processors that use it. It imports only layers 0 to 3.
package cache

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/processors"
)

const category = "Control"

type service interface {
	open(processors.Session) (*cache, error)
	name() string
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

func (c serviceConfig) name() string {
	host := strings.ToLower(strings.TrimSpace(c.Host))
	if slices.Contains([]string{"127.0.0.1", "0.0.0.0", "::1"}, host) {
		host = "localhost"
	}
	return fmt.Sprintf("%s:%d", host, c.Port)
}

func (c serviceConfig) open(s processors.Session) (*cache, error) {
	store, err := s.Shared("cache " + c.name())
	return &cache{store: store, most: c.Most, eviction: c.Eviction}, err
}

// using is part of the config of each processor here.
type using struct {
	Service service `prop:"distributedCacheService" doc:"The cache. Without it, that of a MapCacheClientService with its defaults."`
}

func (u using) service() service {
	if u.Service == nil {
		return serviceConfig{Host: "localhost", Port: 4557}
	}
	return u.Service
}

// signals are a store of their own, since only Wait and Notify read them.
const signals = "the signals in the cache"

var oneAttribute = regexp.MustCompile(`^\$\{([\w.-]+)\}$`)

func (u using) placement(need processors.Need, store string, key expr.Template, harm string) processors.Placement {
	p := processors.Placement{Need: need, Store: store + " " + u.service().name(), Harm: harm}
	if found := oneAttribute.FindStringSubmatch(key.String()); found != nil {
		p.Key = found[1]
	}
	return p
}

// A refusal is the fault of one FlowFile.
type refusal struct{ error }

// each returns a processor that handles up to most FlowFiles in a session, or any number if most is 0.
// A refusal sends one to failure, so handle must not have changed the cache by then.
func (u using) each(most int, handle func(processors.Session, *cache, *flowfile.FlowFile) error) processors.Processor {
	service := u.service()
	return process(func(s processors.Session) error {
		c, err := service.open(s)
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
