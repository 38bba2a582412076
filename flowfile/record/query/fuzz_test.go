package query

import (
	"slices"
	"strings"
	"testing"
)

func FuzzTokenize(f *testing.F) {
	for _, seed := range []string{
		"SELECT 'a''${v}$${w}', ${v}, \"x\"\"\" -- c\n/* /* */ */ FROM t;", `SELECT $a$'$a$, E'\'', DATE '${'v'}', RPATH(a, '/b')::DECIMAL`,
	} {
		f.Add(seed)
	}
	const value = "'; \"\x00 --"
	f.Fuzz(func(t *testing.T, text string) {
		tokens, err := tokenize(text)
		if err != nil {
			return
		}
		tokens.interpret("DECIMAL(1,0)")
		sql, args := tokens.render(slices.Repeat([]string{value}, len(tokens)), func(int) string { return "f" })
		if strings.Contains(sql, value) || len(args) != len(tokens.values()) {
			t.Errorf("%q became %q with %d parameters", text, sql, len(args))
		}
	})
}

func FuzzParseType(f *testing.F) {
	for _, seed := range []string{
		`STRUCT("a ""b" DECIMAL(18,2)[], c MAP(INTEGER, "NULL"))[3]`, `UNION(a TIMESTAMP WITH TIME ZONE, b ENUM('x)', 'y'))`, "TUPLE(UUID, BLOB)",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		types := &typeSystem{}
		s, _, err := types.parse(text)
		if err != nil {
			return
		}
		if again, recast, err := types.parse(s.sql); err != nil || recast || again.sql != s.sql || !slices.Equal(again.names, s.names) {
			t.Errorf("%q is fetched as %q, which does not stay as it is (%v)", text, s.sql, err)
		}
	})
}
