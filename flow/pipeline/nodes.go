package pipeline

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/flowfile/names"
	"github.com/weirflow/weir/flowfile/record/query"
	"github.com/weirflow/weir/processors"
)

// A converter turns a node's parameters into a processor. Its error is why it cannot.
type converter func(parameters processors.Value) (processors.Component, error)

func convert(kind string, parameters processors.Value) (processors.Component, error) {
	converters := map[string]converter{
		"dedup-exact": alike("DedupExact"), "dedup-fuzzy": alike("DedupFuzzy"), "dedup-semantic": alike("DedupSemantic"),
		"project": inSQL(project), "extend": inSQL(extend), "where": inSQL(where), "limit": inSQL(limit),
	}
	known := slices.Sorted(maps.Keys(converters))
	i := names.Index(kind, known)
	if i < 0 {
		return processors.Component{}, fmt.Errorf("Weir has no node of the type %q%s", kind, names.Hint(kind, known)) //nolint:staticcheck // Weir is a name.
	}
	return converters[known[i]](parameters)
}

// alike is for a processor whose properties are the node's parameters.
func alike(typeName string) converter {
	return func(parameters processors.Value) (processors.Component, error) {
		return processors.Component{Type: typeName, Properties: parameters.Fields}, nil
	}
}

func inSQL(write func(parameters processors.Value) (string, error)) converter {
	return func(parameters processors.Value) (processors.Component, error) {
		for _, s := range parameters.Fields {
			if s.Value.Shape != processors.Scalar || strings.TrimSpace(s.Value.Text) == "" {
				return processors.Component{}, fmt.Errorf("the parameter %q must be text or a number", s.Key)
			}
		}
		sql, err := write(parameters)
		// A pipeline knows no attributes, so what looks like one is text.
		return processors.Component{Type: "QueryRecord", Dynamic: []processors.Setting{setting(processors.Success, expr.Literal(sql))}}, err
	}
}

func project(parameters processors.Value) (string, error) {
	if len(parameters.Fields) == 0 {
		return "", errors.New(`project needs columns, such as {"question": "a"}`)
	}
	var columns []string
	seen := map[string]string{}
	for _, s := range parameters.Fields {
		if other, found := seen[strings.ToLower(s.Key)]; found {
			return "", fmt.Errorf("SQL cannot tell the columns %q and %q apart; rename one", other, s.Key)
		}
		seen[strings.ToLower(s.Key)] = s.Key
		columns = append(columns, query.Name(s.Value.Text)+" AS "+query.Name(s.Key))
	}
	return "SELECT " + strings.Join(columns, ", ") + " FROM FLOWFILE", nil
}

// extend sets one column after another, so that each expression sees those before it.
// The empty union adds a column only if it is new, and one that exists keeps its place.
func extend(parameters processors.Value) (string, error) {
	if len(parameters.Fields) == 0 {
		return "", errors.New(`extend needs columns, such as {"size": "length(text)"}`)
	}
	var steps []string
	from, sql := "FLOWFILE", ""
	for i, s := range parameters.Fields {
		if i > 0 {
			from = fmt.Sprintf("step%d", i)
			steps = append(steps, from+" AS ("+sql+")")
		}
		sql = fmt.Sprintf("SELECT * REPLACE (%s AS %s)\nFROM (FROM %s UNION ALL BY NAME SELECT NULL AS %[2]s WHERE false)", ended(s.Value.Text), query.Name(s.Key), from)
	}
	if steps == nil {
		return sql, nil
	}
	return "WITH " + strings.Join(steps, ",\n") + "\n" + sql, nil
}

// ended keeps a comment in an expression from swallowing what follows.
func ended(expression string) string {
	if strings.Contains(expression, "--") {
		return expression + "\n"
	}
	return expression
}

// only returns the one parameter that a node takes.
func only(key string, parameters processors.Value) (string, error) {
	if others := otherKeys(parameters, key); others != nil {
		return "", fmt.Errorf("it takes only the parameter %s, not %q", key, others[0])
	} else if len(parameters.Fields) == 0 {
		return "", fmt.Errorf("it needs the parameter %s", key)
	}
	return parameters.Get(key).Text, nil
}

func where(parameters processors.Value) (string, error) {
	filter, err := only("filter", parameters)
	return "SELECT * FROM FLOWFILE WHERE " + filter, err
}

func limit(parameters processors.Value) (string, error) {
	text, err := only("n", parameters)
	n, notNumber := strconv.ParseUint(strings.TrimSpace(text), 10, 62)
	if err == nil && notNumber != nil {
		err = fmt.Errorf("n must be a whole number from 0, not %q", text)
	}
	return fmt.Sprintf("SELECT * FROM FLOWFILE LIMIT %d", n), err
}
