package query

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/flowfile/record"
)

// Limits on a query's text. DuckDB's parser cannot be interrupted.
const (
	maxLength  = 256 << 10
	maxNesting = 100
)

type tokenKind uint8

const (
	// A gap is white space or a comment.
	gap tokenKind = iota
	word
	// verbatim is punctuation, a quoted name, or a text without attributes.
	verbatim
	// A textValue is a quoted text with attributes in it, and a bareValue an attribute outside quotes.
	textValue
	bareValue
	// A pathCall is the name of one of the RPATH functions, where it is called.
	pathCall
)

type token struct {
	kind tokenKind
	text string
	// value belongs to a textValue or a bareValue. cast is the type that stood before it, as in DATE '${day}'.
	value expr.Template
	cast  string
	// number is that of its parameter, from 1.
	number int
}

func (t token) is(texts ...string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return strings.EqualFold(t.text, text) })
}

var (
	wordPattern = regexp.MustCompile(`^[\pL\pN\pM_]+(?:\$[\pL\pN_]+)*`)
	dollarQuote = regexp.MustCompile(`^\$(?:[\pL_][\pL\pN_]*)?\$`)
	escapedText = regexp.MustCompile(`^[eE]'(?s:[^'\\]|\\.|'')*'`)
	quotedName  = regexp.MustCompile(`^"(?:[^"]|"")*"`)
	attribute   = regexp.MustCompile(`^\$+\{`)
)

// A statement is a query's text, cut up just enough to find its attributes. Each is bound as a
// parameter, so even where DuckDB would cut the text up otherwise, none can become SQL.
type statement []token

func tokenize(text string) (tokens statement, err error) {
	switch {
	case len(text) > maxLength:
		return nil, fmt.Errorf("a query can have at most %d bytes", maxLength)
	case strings.ContainsRune(text, 0):
		return nil, errors.New("a query cannot contain the character NUL")
	}
	for depth := 0; text != ""; {
		var t token
		if t, text, err = nextToken(text); err != nil {
			return nil, err
		}
		if t.is(")", "]", "}") {
			depth--
		} else if t.is("(", "[", "{") {
			if depth++; depth > maxNesting {
				return nil, fmt.Errorf("a query can have at most %d levels of brackets", maxNesting)
			}
		}
		tokens = append(tokens, t)
	}
	for len(tokens) > 0 && (tokens[len(tokens)-1].kind == gap || tokens[len(tokens)-1].is(";")) {
		tokens = tokens[:len(tokens)-1]
	}
	return tokens, nil
}

func nextToken(text string) (t token, rest string, err error) {
	kind, end := verbatim, 1
	switch {
	case strings.TrimSpace(text[:1]) == "":
		return token{text: " "}, text[1:], nil
	case strings.HasPrefix(text, "--"):
		return token{text: " "}, strings.TrimLeftFunc(text, func(r rune) bool { return r != '\n' && r != '\r' }), nil
	case strings.HasPrefix(text, "/*"):
		rest, err = afterComment(text)
		return token{text: " "}, rest, err
	case text[0] == '\'':
		return quotedText(text)
	case strings.HasPrefix(text, "${"):
		t = token{kind: bareValue}
		t.value, rest, err = expr.Cut(text)
		return t, rest, err
	case dollarQuote.MatchString(text):
		tag := dollarQuote.FindString(text)
		if end = strings.Index(text[len(tag):], tag); end < 0 {
			return t, "", fmt.Errorf("a text that starts with %s is not closed", tag)
		}
		end += 2 * len(tag)
	case text[0] == '?', text[0] == '$':
		return t, "", errors.New("a query takes its values from attributes; write such as ${name}")
	case text[0] == '"':
		if end = len(quotedName.FindString(text)); end == 0 {
			return t, "", errors.New("a name in double quotes is not closed")
		}
	case strings.HasPrefix(text, "::"):
		end = 2
	case escapedText.MatchString(text):
		end = len(escapedText.FindString(text))
	case wordPattern.MatchString(text):
		kind, end = word, len(wordPattern.FindString(text))
	}
	plain, err := expr.Compile(text[:end])
	if err != nil || !plain.Constant() {
		return t, "", fmt.Errorf("in %s: an attribute is a value, so it stands alone or in plain single quotes, and cannot be a name", text[:end])
	}
	return token{kind: kind, text: plain.Text()}, text[end:], nil
}

func afterComment(text string) (string, error) {
	for depth := 0; len(text) >= 2; {
		switch text[:2] {
		case "/*":
			depth, text = depth+1, text[2:]
		case "*/":
			if depth, text = depth-1, text[2:]; depth == 0 {
				return text, nil
			}
		default:
			text = text[1:]
		}
	}
	return "", errors.New("a comment is not closed")
}

func quotedText(text string) (t token, rest string, err error) {
	var source strings.Builder
	for rest = text[1:]; !strings.HasPrefix(rest, "'") || strings.HasPrefix(rest, "''"); {
		length := 1
		switch {
		case rest == "":
			return t, "", errors.New("a text in single quotes is not closed")
		case rest[0] == '\'':
			rest = rest[1:]
		case rest[0] != '$':
		case attribute.MatchString(rest) && len(attribute.FindString(rest))%2 == 0:
			_, after, err := expr.Cut(rest)
			if err != nil {
				return t, "", err
			}
			length = len(rest) - len(after)
		default:
			length = len(rest) - len(strings.TrimLeft(rest, "$"))
		}
		source.WriteString(rest[:length])
		rest = rest[length:]
	}
	if t.value, err = expr.Compile(source.String()); t.value.Constant() {
		return token{kind: verbatim, text: quoteText(t.value.Text())}, rest[1:], err
	}
	t.kind = textValue
	return t, rest[1:], err
}

// beside returns the nearest token in a direction that is not a gap.
func (s statement) beside(i, step int) *token {
	for i += step; i >= 0 && i < len(s); i += step {
		if s[i].kind != gap {
			return &s[i]
		}
	}
	return &token{}
}

// interpret marks the tokens that mean something only beside others, and numbers the parameters.
func (s statement) interpret(decimal string) {
	numbers := map[string]int{}
	for i := range s {
		if s[i].kind == gap {
			continue
		}
		t, before, after := &s[i], s.beside(i, -1), s.beside(i, 1)
		_, isTyped := pathTypes[strings.ToUpper(t.text)]
		switch {
		case (isTyped || t.is(untypedPath)) && after.is("("):
			t.kind, t.text = pathCall, strings.ToUpper(t.text)
		case t.is("DECIMAL", "DEC", "NUMERIC") && (before.is("AS") && after.is(")") || before.is("::") && !after.is("(")):
			t.text = decimal
		case t.kind == textValue || t.kind == bareValue:
			if before.is("INTERVAL") && intervalUnit.MatchString(after.text) {
				t.cast = "DOUBLE"
			} else if before.is("DATE", "TIME", "TIMESTAMP", "TIMESTAMPTZ", "INTERVAL") {
				t.cast, before.text = before.text, ""
			}
			key := fmt.Sprint(t.kind, t.cast, ":", t.value)
			if numbers[key] == 0 {
				numbers[key] = len(numbers) + 1
			}
			t.number = numbers[key]
		}
	}
}

var intervalUnit = regexp.MustCompile(`(?i)^(year|quarter|month|week|day|hour|minute|(milli|micro)?second)s?$`)

// values returns one token for each parameter. GROUP BY finds an expression in
// the select list only if both have the same parameters, so repeats share one.
func (s statement) values() (values []token) {
	for _, t := range s {
		if t.number > len(values) {
			values = append(values, t)
		}
	}
	return values
}

// render returns the SQL and its parameters. function names what to call in place of an RPATH function.
func (s statement) render(values []string, function func(at int) string) (string, []any) {
	var sql strings.Builder
	var args []any
	for at, t := range s {
		switch {
		case t.kind == pathCall:
			sql.WriteString(function(at))
		case t.number > 0:
			value := values[t.number-1]
			if sql.WriteString(t.parameter(value)); t.number > len(args) {
				args = append(args, duckdb.Typed(value, duckdb.TYPE_VARCHAR))
			}
		default:
			sql.WriteString(t.text)
		}
	}
	return sql.String(), args
}

func (t token) parameter(value string) string {
	sql, cast := "$"+strconv.Itoa(t.number), t.cast
	if cast == "" && t.kind == bareValue {
		cast = numberType(value)
	}
	if cast != "" {
		return fmt.Sprintf("(CAST(CAST(%s AS VARCHAR) AS %s))", sql, cast)
	}
	return " " + sql + " "
}

var plainNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(?:\.(\d+))?$`)

// numberType returns the type that holds a number with all its digits, or "" for any other text, such as the code 007.
func numberType(text string) string {
	parts := plainNumber.FindStringSubmatch(text)
	if _, err := strconv.ParseInt(text, 10, 32); parts != nil && err == nil {
		return "INTEGER"
	}
	switch v, _ := record.NumberOf(text); {
	case parts == nil && v.Kind() == record.Double && strings.Contains(text, ".") && strings.ContainsAny(text, "eE"):
		return "DOUBLE"
	case parts == nil || len(parts[1])+len(parts[2]) > MaxPrecision:
		return ""
	case v.Kind() == record.Long:
		return "BIGINT"
	}
	return fmt.Sprintf("DECIMAL(%d,%d)", len(parts[1])+len(parts[2]), len(parts[2]))
}
