package function

import (
	"errors"
	"fmt"

	"github.com/weirflow/weir/flowfile/jsonpath"
)

func jsonFunctions() []Function {
	value := Parameter{"value", Any}
	return []Function{
		check("isJson", "Whether it is an object or an array of JSON.", func(v Value) bool {
			doc, err := jsonpath.Parse(v.text)
			return err == nil && !doc.IsScalar()
		}),
		onDocument("jsonPath", "What a JSONPath selects, or nothing. A list of one stands for its item.", selectJSON),
		edit("jsonPathDelete", "Without what the path selects.", func(p *jsonpath.Path, doc, _ *jsonpath.Value, _ string) error { return p.Delete(doc) }),
		edit("jsonPathSet", "With a value in place of what the path selects.",
			func(p *jsonpath.Path, doc, v *jsonpath.Value, _ string) error { return p.Set(doc, v) }, value),
		edit("jsonPathAdd", "With a value added to the array that the path selects.",
			func(p *jsonpath.Path, doc, v *jsonpath.Value, _ string) error { return p.Add(doc, v) }, value),
		edit("jsonPathPut", "With a key set in the object that the path selects.",
			func(p *jsonpath.Path, doc, v *jsonpath.Value, key string) error { return p.Put(doc, key, v) }, Parameter{"key", Text}, value),
	}
}

func onDocument(name, doc string, use func(doc *jsonpath.Value, arguments []Value) (string, error), more ...Parameter) Function {
	return Function{
		Name: name, Doc: doc, Subject: Text, Parameters: append(parameters{{"path", jsonPath}}, more...), Result: Text, takesNull: true, nullIs: passedOn,
		call: func(v Value, a []Value) (Value, error) {
			if v.text == "" {
				return v, errors.New("its subject is empty, and so is not JSON")
			} else if a[0].IsNull() || len(a) == 3 && a[1].IsNull() {
				return v, errors.New("its path or key is not set")
			}
			document, err := jsonpath.Parse(v.text)
			if err != nil {
				return v, fmt.Errorf("%s is not JSON: %w", Excerpt(v.text), err)
			}
			text, err := use(document, a)
			return TextOf(text), err
		},
	}
}

func selectJSON(doc *jsonpath.Value, a []Value) (string, error) {
	found, err := a[0].notation.path.Select(doc)
	if errors.Is(err, jsonpath.ErrNotFound) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	for found.Kind() == jsonpath.Array && len(found.Items()) == 1 {
		found = found.Items()[0]
	}
	if found.Kind() == jsonpath.Null {
		return "", nil
	}
	return found.Text(), nil
}

// edit makes a function that changes a document, or leaves it as it is if the path selects nothing.
func edit(name, doc string, apply func(p *jsonpath.Path, doc, value *jsonpath.Value, key string) error, more ...Parameter) Function {
	return onDocument(name, doc, func(doc *jsonpath.Value, a []Value) (string, error) {
		value, err := jsonOf(a[len(a)-1])
		if err == nil {
			err = apply(a[0].notation.path, doc, value, a[len(a)/2].text)
		}
		if err != nil && !errors.Is(err, jsonpath.ErrNotFound) {
			return "", err
		}
		return doc.String(), nil
	}, more...)
}

func jsonOf(v Value) (*jsonpath.Value, error) {
	switch v.kind {
	case Null:
		return &jsonpath.Value{}, nil
	case Boolean, Whole, Decimal:
		return jsonpath.Parse(v.String())
	}
	text, err := decoded(v.String(), nil)
	return jsonpath.StringOf(text), err
}
