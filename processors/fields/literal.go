package fields

import (
	"errors"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/recordpath"
)

// A literal fills in a template for one place after another.
type literal struct {
	template expr.Template
	file     *flowfile.FlowFile
	// root is the type of the records.
	root *record.Type
	made allowance
}

func (l *literal) valueAt(at *recordpath.Match, number int64) (record.Value, error) {
	var old *string
	text, err := l.template.EvalWith(expr.Scope{FlowFile: l.file, Variables: func(name string) (string, bool) {
		switch name {
		case "field.name":
			return at.Name, true
		case "field.value":
			old = new(at.Value.String())
			return *old, at.Value.Kind() != record.Null
		case "field.type":
			return typeName(at, l.root), true
		case "record.index":
			return strconv.FormatInt(number, 10), true
		}
		return "", false
	}})
	switch {
	case err != nil:
		return at.Value, err
	case old != nil && text == *old:
		return at.Value, nil
	case at.IsRoot():
		return at.Value, errors.New("text cannot replace the whole record")
	case !utf8.ValidString(text):
		return at.Value, errors.New("an attribute in its value is not UTF-8")
	}
	v := spelled(text, at.Value, func() *record.Type { return at.Type(l.root) })
	return v, l.made.take(v)
}

// typeName returns NiFi's name for the type of a place.
func typeName(at *recordpath.Match, root *record.Type) string {
	t, kind := at.Type(root), at.Value.Kind()
	if t == nil || kind != record.Null && kind != t.Kind && t.Kind != record.Union {
		t = &record.Type{Kind: kind}
	}
	switch {
	case t.Symbols != nil:
		return "ENUM"
	case t.Kind == record.Union:
		return "CHOICE"
	case t.Kind == record.Null:
		return "STRING"
	case t.Kind == record.Bytes:
		return "ARRAY"
	}
	return strings.ToUpper(strings.TrimPrefix(t.Kind.String(), "local "))
}

// spelled gives text the sort of the place that it goes to, if it is written as
// such a value would be. So 42 stays a number where one was, and 042 becomes text.
// declared is asked only if old is null, and may return nil.
func spelled(text string, old record.Value, declared func() *record.Type) record.Value {
	kind := old.Kind()
	if kind == record.Null {
		if t := declared(); t != nil {
			kind = t.Kind
		}
	}
	var v record.Value
	switch {
	case kind.IsNumber():
		v, _ = record.NumberOf(text)
	case kind == record.Boolean:
		v = record.BoolOf(text == "true")
	case kind.IsTemporal():
		v, _ = new(record.Converter).Convert(record.StringOf(text), &record.Type{Kind: kind, Scale: 6})
	}
	if v.Kind() == record.Null || v.String() != text {
		return record.StringOf(text)
	}
	return v
}
