package query

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/weirflow/weir/flowfile/record"
)

var (
	// A type's name is a few words, perhaps with arguments, as in DECIMAL(18,2) or ENUM('a)').
	typeName   = regexp.MustCompile(`^(?:"[^"]*"|[\w. ]+)(?:\((?:'[^']*'|[^')])*\))?[\w. ]*`)
	memberText = regexp.MustCompile(`^(?:"((?:[^"]|"")*)"|([^" ,()]+)) `)
	listSuffix = regexp.MustCompile(`^\[\d*\]`)
)

// A typeParser reads a type as DuckDB writes it, which is the only account that it gives of a function's arguments.
type typeParser struct {
	*typeSystem
	rest   string
	recast bool
	broken bool
}

// parse returns the shape that values of an SQL type have on their way out.
// recast says that the driver cannot give them as they are, but only cast to the shape's type.
func (ts *typeSystem) parse(text string) (s *shape, recast bool, err error) {
	p := typeParser{typeSystem: ts, rest: text}
	if s = p.shape(0); p.broken || p.rest != "" {
		return nil, false, fmt.Errorf("a result of the SQL type %s is not supported", text)
	}
	return s, p.recast, nil
}

func (p *typeParser) accept(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found
}

func (p *typeParser) take(pattern *regexp.Regexp) []string {
	found := pattern.FindStringSubmatch(p.rest)
	if found == nil {
		return make([]string, pattern.NumSubexp()+1)
	}
	p.rest = p.rest[len(found[0]):]
	return found
}

func (p *typeParser) shape(depth int) (s *shape) {
	switch {
	case depth > record.MaxDepth:
		p.broken = true
		return p.scalar()
	case p.accept("STRUCT("):
		s = p.members("STRUCT", true, depth)
	case p.accept("UNION("):
		s = p.members("UNION", true, depth)
	case p.accept("TUPLE("):
		s, p.recast = p.members("STRUCT", false, depth), true
	case p.accept("MAP("):
		key := p.shape(depth + 1)
		p.recast, p.broken = p.recast || key.sql != "VARCHAR", p.broken || !p.accept(", ")
		s = container(record.Map, "MAP(VARCHAR, %s)", p.shape(depth+1))
		p.broken = p.broken || !p.accept(")")
	default:
		s = p.scalar()
	}
	for ; depth <= record.MaxDepth && p.take(listSuffix)[0] != ""; depth++ {
		s = container(record.Array, "%s[]", s)
	}
	return s
}

func container(kind record.Kind, format string, elem *shape) *shape {
	return &shape{typ: &record.Type{Kind: kind, Nullable: true, Elem: elem.typ}, sql: fmt.Sprintf(format, elem.sql), form: nested, parts: []*shape{elem}}
}

func (p *typeParser) members(keyword string, named bool, depth int) *shape {
	t := &record.Type{Kind: record.Record, Nullable: true}
	s := &shape{typ: t, form: nested}
	var list []string
	for more := true; more && !p.broken; more = p.accept(", ") {
		name := unnamed(len(list))
		if named {
			found := p.take(memberText)
			name = strings.ReplaceAll(found[1], `""`, `"`) + found[2]
		}
		part := p.shape(depth + 1)
		s.names, s.parts, list = append(s.names, name), append(s.parts, part), append(list, quoteName(name)+" "+part.sql)
		if p.broken = p.broken || name == ""; keyword == "UNION" {
			t.Kind, t.Branches = record.Union, append(t.Branches, part.typ)
		} else {
			t.Fields = append(t.Fields, record.Field{Name: name, Type: part.typ})
		}
	}
	s.sql, p.broken = keyword+"("+strings.Join(list, ", ")+")", p.broken || !p.accept(")")
	if len(list) == 2 && keyword == "STRUCT" && s.parts[1].sql == "BLOB" {
		number, isOpaque := strings.CutPrefix(s.names[1], opaqueValue)
		if i, err := strconv.Atoi(number); isOpaque && err == nil && i >= 0 && i < len(p.opaque) {
			s.typ, s.form, s.parts[1].form = new(*p.opaque[i]), opaque, packed
			s.typ.Nullable = true
		}
	}
	return s
}

func (p *typeParser) scalar() *shape {
	name, t := p.take(typeName)[0], &record.Type{Nullable: true}
	p.broken = p.broken || name == ""
	if _, err := fmt.Sscanf(name, "DECIMAL(%d,%d)", &t.Precision, &t.Scale); err == nil {
		t.Kind = record.Decimal
		return &shape{typ: t, sql: name}
	}
	if _, known := scalarTypes[name]; !known {
		if name, p.recast = widerTypes[name], true; name == "" {
			name = "VARCHAR"
		}
	}
	switch t.Kind, t.Scale = scalarTypes[name].kind, scalarTypes[name].scale; {
	case name == "HUGEINT" && p.wide:
		t.Kind, t.Precision = record.Decimal, MaxPrecision
	case t.Scale == 9 && p.nanosAreInstants:
		t.Kind = record.Timestamp
	}
	return &shape{typ: t, sql: name}
}

// unnamed is what NiFi calls a column that has no name.
func unnamed(position int) string { return "EXPR$" + strconv.Itoa(position) }
