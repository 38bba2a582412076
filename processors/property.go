package processors

import (
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weirflow/weir/flowfile/expr"
)

// Kind is the sort of value that a property takes.
type Kind string

// The kinds, and the Go types that have them. A pointer to any of those is nil while unset.
const (
	// TextKind is a string, or a type that implements encoding.TextUnmarshaler.
	TextKind Kind = "text"
	// ChoiceKind is a string with a choices tag.
	ChoiceKind  Kind = "choice"
	BooleanKind Kind = "boolean"
	IntegerKind Kind = "integer"
	// DurationKind is a time.Duration, written as "30 sec".
	DurationKind Kind = "duration"
	// SizeKind is a Size, written as "10 MB".
	SizeKind Kind = "size"
	// SecretKind is a Secret.
	SecretKind Kind = "secret"
	// ServiceKind is an interface, written as a service's name or as a service in place.
	ServiceKind Kind = "service"
	// TableKind is a slice of structs, which have properties of their own.
	TableKind Kind = "table"
)

// A Property describes one field of a config struct. It comes from the field's tags:
//
//	prop:"key"           the key in a flow file; add ",required" if it must be set, or ",blank" if empty text is a value
//	doc:"…"              what it means, in a sentence or two
//	default:"…"          the value while it is unset, as a user would write it
//	choices:"a|b:Label"  the allowed values, each with an optional display name
//	min:"…"              the least integer, duration or size
//	aka:"old-key|…"      other keys that are accepted
//	widget:"…"           for the form: code has several lines, schema is an Avro schema, column names a column
//	when:"key=a|b"       the form shows it only then; also "key!=a", "key=" for unset, and "table.column!=" for any row
//	otherwise:"…"        with when: the form shows it disabled instead, with this reason
//	panel:"Heading"      the form shows it in this panel, under "Advanced options"
//
// The fields of an embedded struct count as the outer one's. A field of type
// []Dynamic or []DynamicText with the tag prop:",dynamic" takes the properties that the user names.
type Property struct {
	Key      string   `json:"key"`
	Doc      string   `json:"doc"`
	Kind     Kind     `json:"kind"`
	Required bool     `json:"required,omitempty"`
	Default  string   `json:"default,omitempty"`
	Min      string   `json:"min,omitempty"`
	Choices  []Choice `json:"choices,omitempty"`
	Aliases  []string `json:"aliases,omitempty"`
	Widget   string   `json:"widget,omitempty"`
	// When, Otherwise and Panel only shape the form.
	When      string `json:"when,omitempty"`
	Otherwise string `json:"otherwise,omitempty"`
	Panel     string `json:"panel,omitempty"`
	// Blank says that empty text is a value, where it would otherwise stand for the default.
	Blank bool `json:"blank,omitempty"`
	// Many says that it takes a list, or one value that stands for a list of one.
	Many bool `json:"many,omitempty"`
	// Attributes says that it may refer to a FlowFile's attributes, as an expr.Template does.
	Attributes bool `json:"attributes,omitempty"`
	// Verbatim says that "${" is plain text, as in a column's name or a table's cell. With neither this
	// nor Attributes, expressions are worked out once, from the environment.
	Verbatim bool `json:"verbatim,omitempty"`
	// Columns are the properties of a table's rows.
	Columns []Property `json:"columns,omitempty"`

	index []int
	// goType is the field's type without slice or pointer.
	goType reflect.Type
}

// A Choice is one allowed value. Its label is accepted as well.
type Choice struct {
	Value string `json:"value"`
	Label string `json:"label"`
}

// Dynamic is a property that the user has named.
type Dynamic struct {
	Name  string
	Value expr.Template
}

// DynamicText is a Dynamic in which "${" is ordinary text.
type DynamicText struct{ Name, Value string }

// Describe returns the properties of a config struct.
func Describe[C any]() []Property {
	properties, _ := describe(reflect.TypeFor[C]())
	return properties
}

func describe(config reflect.Type) (properties []Property, dynamic *Property) {
	properties = []Property{}
	for _, field := range reflect.VisibleFields(config) {
		tag, tagged := field.Tag.Lookup("prop")
		if !tagged {
			if field.IsExported() && !field.Anonymous {
				panic(fmt.Sprintf("%s.%s has no prop tag", config, field.Name))
			}
			continue
		}
		key, option, _ := strings.Cut(tag, ",")
		p := Property{
			Key: key, Doc: field.Tag.Get("doc"), Required: option == "required", Blank: option == "blank", Default: field.Tag.Get("default"),
			Min: field.Tag.Get("min"), Aliases: splitTag(field.Tag.Get("aka")), Widget: field.Tag.Get("widget"), index: field.Index,
			When: field.Tag.Get("when"), Otherwise: field.Tag.Get("otherwise"), Panel: field.Tag.Get("panel"),
		}
		if takesExpressions := field.Type == reflect.TypeFor[[]Dynamic](); option == "dynamic" && (takesExpressions || field.Type == reflect.TypeFor[[]DynamicText]()) {
			p.Kind, p.Attributes, p.Verbatim, p.goType = TextKind, takesExpressions, !takesExpressions, field.Type.Elem().Field(1).Type
			dynamic = &p
			continue
		}
		for _, choice := range splitTag(field.Tag.Get("choices")) {
			value, label, labelled := strings.Cut(choice, ":")
			if !labelled {
				label = value
			}
			p.Choices = append(p.Choices, Choice{value, label})
		}
		p.setKind(field.Type)
		if err := p.checkTags(option); err != nil {
			panic(fmt.Sprintf("%s.%s: %v", config, field.Name, err))
		}
		properties = append(properties, p)
	}
	return properties, dynamic
}

func splitTag(tag string) []string {
	if tag == "" {
		return nil
	}
	return strings.Split(tag, "|")
}

func (p *Property) setKind(t reflect.Type) {
	if p.Many = t.Kind() == reflect.Slice; p.Many || t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	p.goType, p.Attributes = t, t == reflect.TypeFor[expr.Template]()
	switch {
	case t == reflect.TypeFor[time.Duration]():
		p.Kind = DurationKind
	case t == reflect.TypeFor[Size]():
		p.Kind = SizeKind
	case t == reflect.TypeFor[Secret]():
		p.Kind = SecretKind
	case t.Kind() == reflect.String && p.Choices != nil:
		p.Kind = ChoiceKind
	case t.Kind() == reflect.String, reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		p.Kind = TextKind
	case t.Kind() == reflect.Bool:
		p.Kind = BooleanKind
	case t.Kind() == reflect.Int, t.Kind() == reflect.Int64:
		p.Kind = IntegerKind
	case t.Kind() == reflect.Interface && !p.Many:
		p.Kind = ServiceKind
	case t.Kind() == reflect.Struct && p.Many:
		p.Kind = TableKind
		p.Columns, _ = describe(t)
		for i := range p.Columns {
			p.Columns[i].Verbatim = !p.Columns[i].Attributes
		}
	}
	p.Verbatim = p.Widget == "column" && !p.Attributes
}

func (p *Property) checkTags(option string) error {
	switch {
	case p.Key == "" || option != "" && option != "required" && option != "blank":
		return fmt.Errorf(`the prop tag must be "key", "key,required" or "key,blank"`)
	case p.Kind == "":
		return fmt.Errorf("a property cannot have the type %s", p.goType)
	}
	for _, text := range []string{p.Min, p.Default} {
		if _, err := p.parse(text); text != "" && err != nil {
			return err
		}
	}
	return nil
}

// parse turns text into a value of the property's goType.
func (p *Property) parse(text string) (reflect.Value, error) {
	v := reflect.New(p.goType)
	if u, ok := v.Interface().(encoding.TextUnmarshaler); ok && p.Kind == TextKind {
		return v.Elem(), u.UnmarshalText([]byte(text))
	}
	switch v = v.Elem(); p.Kind {
	case TextKind:
		v.SetString(text)
	case ChoiceKind:
		value, err := p.choose(text)
		v.SetString(value)
		return v, err
	case BooleanKind:
		i := slices.Index([]string{"false", "true", "no", "yes", "off", "on"}, strings.ToLower(strings.TrimSpace(text)))
		if i < 0 {
			return v, fmt.Errorf("%q is neither true nor false", text)
		}
		v.SetBool(i%2 == 1)
	case IntegerKind, DurationKind, SizeKind:
		n, err := p.parseNumber(text)
		if err != nil {
			return v, err
		}
		if least, _ := p.parseNumber(p.Min); p.Min != "" && n < least {
			return v, fmt.Errorf("%s is too small; the least is %s", text, p.Min)
		}
		v.SetInt(n)
	}
	return v, nil
}

func (p *Property) parseNumber(text string) (int64, error) {
	switch p.Kind {
	case DurationKind:
		d, err := parseDuration(text)
		return int64(d), err
	case SizeKind:
		size, err := ParseSize(text)
		return int64(size), err
	}
	n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%q is not a whole number", text)
	}
	return n, nil
}
