package query

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/flowfile/record/recordpath"
)

const (
	table = "flowfile"
	// maxKnown bounds the queries that a Parser remembers.
	maxKnown = 1000
)

var (
	// tableFunctions are all that a query may call. Others read files, run SQL from a text, or change the logging in spite of the lock.
	tableFunctions = []string{"unnest", "range", "generate_series", "json_each", "json_tree"}
	// barredFunctions outlive the query, show the server's settings or cannot be interrupted.
	barredFunctions = []string{
		"current_setting", "getenv", "json_serialize_plan", "nextval", "pg_sleep", "setseed", "setval", "sleep_ms", "write_log",
	}
	selectNodes = []string{"SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE", "CTE_NODE"}

	errNotSelect = errors.New("a query must be one SELECT, such as SELECT * FROM FLOWFILE")
)

// A Select is a user's query, checked. It is safe for concurrent use.
type Select struct {
	statement statement
	// The keys of these maps are in lower case. columns has each name that could be a column's, as it was spelled.
	columns map[string][]string
	// unqualified has those that stand without a dot.
	unqualified map[string]bool
	// aliases gives the column that a name stands for, or "" if it is anything else.
	aliases map[string]string
	// calls has the uses of RPATH whose type the data decides, by their place in the statement.
	calls       map[int]*pathUse
	comparisons []textComparison
	// reads counts the uses of FLOWFILE, and stars those of * and COLUMNS.
	reads, stars int
	// picksRows says that the result is some of the input's records, whole and in their order.
	picksRows bool
	// projection is nil unless the query only chooses and renames columns.
	projection projection
}

// A pathUse is one call of RPATH, on a column or on another such call.
type pathUse struct {
	column []string
	inner  *pathUse
	path   expr.Template
}

// A Parser checks queries. It remembers them, because a flow is validated at every
// edit and each new query takes a database to parse it. The zero value is ready.
type Parser struct {
	mu    sync.Mutex
	known map[string]*Select
}

// Parse checks that text is one SELECT that reads nothing but FLOWFILE. It may have ${attributes}
// in place of values. precision and scale are those of a cast to DECIMAL that gives none.
func (p *Parser) Parse(text string, precision, scale int) (*Select, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	decimal := decimalType(precision, scale)
	if s := p.known[decimal+text]; s != nil {
		return s, nil
	}
	s, err := parse(text, decimal)
	if err != nil {
		return nil, err
	}
	if p.known == nil || len(p.known) == maxKnown {
		p.known = map[string]*Select{}
	}
	p.known[decimal+text] = s
	return s, nil
}

func parse(text, decimal string) (*Select, error) {
	tokens, err := tokenize(text)
	if err != nil {
		return nil, err
	}
	if first := tokens.beside(-1, 1); first.kind == bareValue {
		return nil, fmt.Errorf("%w; an attribute in it is a value, never SQL", errNotSelect)
	} else if !first.is("SELECT", "WITH", "FROM", "VALUES", "(") {
		return nil, errNotSelect
	}
	tokens.interpret(decimal)
	sketch, _ := tokens.render(make([]string, len(tokens)), func(at int) string { return pathMark + strconv.Itoa(at) })
	root, err := syntaxTree(sketch)
	if err != nil {
		return nil, err
	}
	s := &Select{statement: tokens, columns: map[string][]string{}, unqualified: map[string]bool{}, aliases: map[string]string{}, calls: map[int]*pathUse{}}
	if err := s.walk(map[string]any(root), []string{table}); err != nil {
		return nil, err
	}
	// A record as a whole would show the number that picking adds to it.
	s.picksRows = s.stars == 1 && root.picksRows() && !s.unqualified[strings.ToLower(cmp.Or(root.child("from_table").text("alias"), table))]
	s.projection = root.projection()
	return s, nil
}

// pathMark and a token's place make the name of an RPATH function while the query is parsed.
const pathMark = "weir_call_"

// A node is a part of DuckDB's syntax tree.
type node map[string]any

func (n node) text(key string) string { text, _ := n[key].(string); return text }
func (n node) child(key string) node  { child, _ := n[key].(map[string]any); return child }

func (n node) texts(key string) []string { return listOf[string](n[key]) }

func (n node) children(key string) (children []node) {
	for _, child := range listOf[map[string]any](n[key]) {
		children = append(children, child)
	}
	return children
}

func listOf[T any](tree any) (list []T) {
	items, _ := tree.([]any)
	for _, item := range items {
		if typed, ok := item.(T); ok {
			list = append(list, typed)
		}
	}
	return list
}

// hasOnly reports whether the node says nothing but what the given keys do.
func (n node) hasOnly(keys ...string) bool {
	for key := range n {
		if !strings.HasPrefix(key, "query_location") && !slices.Contains(keys, key) {
			return false
		}
	}
	return true
}

func syntaxTree(text string) (tree node, err error) {
	db, err := sql.Open("duckdb", connection+"&enable_external_access=false")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	var serialized []byte
	const serialize = "SELECT json_serialize_sql(?::VARCHAR, skip_default := true, skip_empty := true, skip_null := true)::VARCHAR"
	if err := db.QueryRow(serialize, text).Scan(&serialized); err != nil { //nolint:noctx // Parsing cannot be interrupted.
		return nil, explain(err)
	}
	if err := json.Unmarshal(serialized, &tree); err != nil {
		return nil, err
	}
	statements := tree.children("statements")
	switch message := tree.text("error_message"); {
	case tree.text("error_type") == "parser" && strings.Contains(message, `"$`):
		return nil, errors.New("an attribute is a value, never SQL, and one stands where no value can")
	case tree.text("error_type") == "parser":
		return nil, errors.New(message)
	case len(statements) != 1:
		return nil, errNotSelect
	}
	return statements[0].child("node"), nil
}

// walk checks every node, whatever its place, so that syntax which is unknown here hides nothing. tables are those in scope.
func (s *Select) walk(tree any, tables []string) error {
	parts, _ := tree.([]any)
	if fields, ok := tree.(map[string]any); ok {
		n := node(fields)
		for _, cte := range n.child("cte_map").children("map") {
			tables = append(slices.Clip(tables), strings.ToLower(cte.text("key")))
		}
		if err := n.check(tables); err != nil {
			return err
		}
		if err := s.note(n); err != nil {
			return err
		}
		for _, key := range slices.Sorted(maps.Keys(n)) {
			parts = append(parts, n[key])
		}
	}
	for _, part := range parts {
		if err := s.walk(part, tables); err != nil {
			return err
		}
	}
	return nil
}

func (n node) check(tables []string) error {
	switch kind, function := n.text("type"), strings.ToLower(n.text("function_name")); {
	case strings.HasSuffix(kind, "_NODE") && !slices.Contains(selectNodes, kind), kind == "SHOW_REF" && n["query"] == nil:
		return errNotSelect
	case kind == "BASE_TABLE":
		// A name with a dot in it could be taken for that of a file.
		if name := strings.Join(n.child("qualified_name").texts("path"), "."); strings.Contains(name, ".") || !slices.Contains(tables, strings.ToLower(name)) {
			return fmt.Errorf("there is no table %q; a query reads only FLOWFILE", name)
		}
	case kind == "TABLE_FUNCTION":
		if name := n.child("function").text("function_name"); !slices.Contains(tableFunctions, strings.ToLower(name)) {
			return fmt.Errorf("a query reads only FLOWFILE, so it cannot call %s; the table functions are %s", name, strings.Join(tableFunctions, ", "))
		}
	case slices.Contains(barredFunctions, function):
		return fmt.Errorf("a query cannot call %s, which reaches beyond its FlowFile", function)
	}
	return nil
}

func (s *Select) note(n node) error {
	names, source := n.texts("column_names"), ""
	for _, name := range names {
		source = strings.ToLower(name)
		if !slices.Contains(s.columns[source], name) {
			s.columns[source] = append(s.columns[source], name)
		}
	}
	if s.alias(n.text("alias"), source); len(names) == 1 {
		s.unqualified[source] = true
	}
	for _, name := range slices.Concat(n.texts("column_name_alias"), n.texts("aliases")) {
		s.alias(name, "")
	}
	for _, entry := range n.children("replace_list") {
		s.alias(entry.text("key"), "")
	}
	for _, entry := range n.children("rename_list") {
		s.alias(entry.text("value"), strings.ToLower(entry.child("key").text("column")))
	}
	switch n.text("type") {
	case "BASE_TABLE":
		if strings.EqualFold(n.text("table_name"), table) {
			s.reads++
		}
	case "STAR":
		s.stars++
	}
	s.comparisons = append(s.comparisons, n.textComparisons()...)
	_, err := s.pathUse(n)
	return err
}

func (s *Select) alias(name, source string) {
	if name == "" {
		return
	}
	if before, known := s.aliases[strings.ToLower(name)]; known && before != source {
		source = ""
	}
	s.aliases[strings.ToLower(name)] = source
}

// pathUse checks a call of an RPATH function. It returns nil for any node but a call of RPATH itself.
func (s *Select) pathUse(n node) (use *pathUse, err error) {
	place, isCall := strings.CutPrefix(n.text("function_name"), pathMark)
	at, _ := strconv.Atoi(place)
	if !isCall || at >= len(s.statement) || s.statement[at].kind != pathCall {
		return nil, nil
	} else if use = s.calls[at]; use != nil {
		return use, nil
	}
	name, args := s.statement[at].text, n.children("arguments")
	if len(args) != 2 {
		return nil, fmt.Errorf("%s takes a column and a RecordPath, as in %[1]s(address, '/city')", name)
	}
	subject, path := args[0].child("expression"), args[1].child("expression")
	text := path.child("literal").text("text")
	if path.text("class") == "CONSTANT" {
		if _, err := recordpath.Compile(text); err != nil {
			return nil, fmt.Errorf("in %s(…, %s): %w", name, quoteText(text), err)
		}
	}
	if name != untypedPath {
		return nil, nil
	}
	use = &pathUse{column: subject.texts("column_names")}
	if use.inner, err = s.pathUse(subject); err != nil {
		return nil, err
	}
	number, _ := strconv.Atoi(path.text("identifier"))
	switch values := s.statement.values(); {
	case use.column == nil && use.inner == nil, path.text("class") != "CONSTANT" && (number < 1 || number > len(values)):
		return nil, errors.New("RPATH takes a column of FLOWFILE and a RecordPath in quotes; for anything else, say the type with such as RPATH_STRING")
	case number > 0:
		use.path = values[number-1].value
	default:
		use.path, err = expr.Compile(expr.Literal(text))
	}
	s.calls[at] = use
	return use, err
}

// readsTable reports whether a SELECT takes its rows straight from FLOWFILE.
func (n node) readsTable() bool {
	from := n.child("from_table")
	return len(n.child("cte_map")) == 0 && n.text("aggregate_handling") == "STANDARD_HANDLING" &&
		from.text("type") == "BASE_TABLE" && from.hasOnly("type", "alias", "table_name", "qualified_name")
}

func (n node) picksRows() bool {
	selected := n.children("select_list")
	return n.hasOnly("type", "cte_map", "select_list", "from_table", "where_clause", "aggregate_handling", "modifiers") &&
		n.readsTable() && len(selected) == 1 && selected[0].text("type") == "STAR" && selected[0].hasOnly("class", "type") &&
		!slices.ContainsFunc(n.children("modifiers"), func(m node) bool { return m.text("type") != "LIMIT_MODIFIER" })
}
