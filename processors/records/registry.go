package records

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/weirflow/weir/flowfile/names"
	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/avro"
	"github.com/weirflow/weir/processors"
)

// A schemaRegistry is a service that knows schemas by name.
type schemaRegistry interface {
	Schema(name string) (*record.Schema, error)
}

type avroRegistryConfig struct {
	Schemas []processors.Dynamic `prop:",dynamic" widget:"code" doc:"An Avro schema, under the name that readers and writers ask for."`
}

// AvroSchemaRegistry returns the type AvroSchemaRegistry.
func AvroSchemaRegistry() *processors.Type {
	return processors.DefineService(processors.Spec{
		Type: "AvroSchemaRegistry", Category: "Schemas", Summary: "Holds Avro schemas by name, for readers, writers and ValidateRecord.",
	}, func(c avroRegistryConfig) (avroRegistry, error) {
		registry := avroRegistry{}
		var problems []error
		for _, d := range c.Schemas {
			if err := registry.add(d); err != nil {
				problems = append(problems, processors.Invalid(d.Name, "%v", err))
			}
		}
		return registry, errors.Join(problems...)
	})
}

type avroRegistry map[string]*record.Schema

func (r avroRegistry) add(d processors.Dynamic) error {
	if r[d.Name] != nil {
		return errors.New("two schemas have this name")
	}
	if !d.Value.Constant() {
		return errors.New(`a registry's schema cannot refer to attributes; write "$${" for those characters themselves`)
	}
	schema, err := avro.ParseSchema(d.Value.Text())
	if err == nil {
		schema.Name, r[d.Name] = d.Name, schema
	}
	return err
}

func (r avroRegistry) Schema(name string) (*record.Schema, error) {
	if schema := r[name]; schema != nil {
		return schema, nil
	}
	return nil, fmt.Errorf("the registry has no schema %s%s", record.StringOf(name).Quoted(), names.Hint(name, slices.Sorted(maps.Keys(r))))
}
