package expr

import "github.com/weirflow/weir/flowfile/expr/internal/function"

// A Function describes one of the language's functions, for documentation and forms.
type Function struct {
	Name  string `json:"name"`
	Group string `json:"group"`
	// Signature shows its arguments, as in "substring(start, [end])".
	Signature string `json:"signature"`
	Doc       string `json:"doc"`
	// Starts says that it starts an expression, as now() does, and does not follow a colon.
	Starts bool `json:"starts,omitempty"`
}

// Functions lists all functions, group by group.
func Functions() (list []Function) {
	for _, f := range function.All() {
		list = append(list, Function{f.Name, f.Group, f.Signature(), f.Doc, f.Subject == function.Nothing})
	}
	return list
}
