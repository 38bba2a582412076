package names

import "testing"

func TestIndex(t *testing.T) {
	known := []string{"recordReader", "a_b", "AB", "客戶", "%"}
	for name, want := range map[string]int{"Record Reader": 0, "AB": 2, "ab": -1, " 客戶": 3, "%": 4, "$": -1, "other": -1} {
		if got := Index(name, known); got != want {
			t.Errorf("%q: got %d, want %d", name, got, want)
		}
	}
}

func TestHint(t *testing.T) {
	few := []string{"directory", "limit"}
	for _, c := range []struct {
		name  string
		known []string
		want  string
	}{
		{"limt", few, `; did you mean "limit"?`},
		{"Input Directory", few, `; did you mean "directory"?`},
		{"colour", few, "; choose from directory, limit"},
		{"lxxxt", append(make([]string, 20), few...), `; the nearest is "limit"`},
		{"x", nil, ""},
	} {
		if got := Hint(c.name, c.known); got != c.want {
			t.Errorf("%q: got %q, want %q", c.name, got, c.want)
		}
	}
}
