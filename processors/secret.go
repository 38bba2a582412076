package processors

import (
	"reflect"
	"regexp"
	"strings"
)

// A Secret is a property such as a password. A flow file holds only a reference
// to it, and however it is printed, its text does not show.
type Secret struct {
	// The text lies behind a function, where printing by reflection cannot reach it.
	text func() string
}

// Reveal returns the text, or "" while the property is unset.
func (s Secret) Reveal() string {
	if s.text == nil {
		return ""
	}
	return s.text()
}

func (Secret) String() string { return "(secret)" }

var oneReference = regexp.MustCompile(`^#\{([^{}]+)\}$`)

// secret never repeats the setting in a problem, since it may be the secret itself.
func (d *decoder) secret(field reflect.Value, v Value, path string) {
	var name string
	if found := oneReference.FindStringSubmatch(v.Text); found != nil {
		name = strings.Trim(found[1], ` '"`)
	}
	switch text, declared := d.Secrets[name]; {
	case !declared:
		d.problem(v.Line, path, `a flow file must not hold a secret; list a name under secrets, and write "#{name}" here`)
	case text == "":
		d.problem(v.Line, path, "the secret %q has no value", name)
	default:
		assign(field, reflect.ValueOf(&Secret{func() string { return text }}).Elem())
	}
}
