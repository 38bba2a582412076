package nifi

import (
	"regexp"
	"slices"
	"strings"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/flow/nifi/internal/export"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/flowfile/names"
	"github.com/weirflow/weir/processors"
)

// maxResolved bounds the texts that are filled in here, which are such as an address or a schedule.
const maxResolved = 500

// A site is a property whose text is being converted.
type site struct {
	scope *scope
	entry *entry
	// key is its path in Weir.
	key           string
	hasParameters bool
	// isLiteral says that NiFi evaluates no expression there, and Weir would.
	isLiteral bool
}

// literal returns text in which Weir sees no parameter.
func literal(text string) string {
	return flow.Literal([]processors.Setting{setting("", text)})[0].Value.Text
}

var (
	opensParameter = regexp.MustCompile(`(#+)\{(?:\s*(?:'([^'{}]+)'|"([^"{}]+)"|([^{}#]+?))\s*\})?`)
	plainReference = regexp.MustCompile(`\$+\{\s*(?:'[^'${}]+'|"[^"${}]+"|[^\s'"${}:(),#]+)\s*\}`)
	wholeReference = regexp.MustCompile(`^#\{[^{}]+\}$`)
)

// withParameters gives the references to parameters Weir's names, and escapes what only looks like one.
func (im *importer) withParameters(at site, text string) string {
	if !at.hasParameters {
		return literal(text)
	}
	return opensParameter.ReplaceAllStringFunc(text, func(found string) string {
		parts := opensParameter.FindStringSubmatch(found)
		hashes, name := parts[1], parts[2]+parts[3]+parts[4]
		switch {
		case len(hashes)%2 == 0:
			return found
		case name == "":
			return "#" + found
		}
		return hashes[1:] + im.refer(at, at.scope.parameter(name, false))
	})
}

// resolve fills in the parameters and variables whose values the file has, unless they are sensitive.
func (at site) resolve(text string) string {
	if len(text) > maxResolved {
		return text
	}
	fill := func(found string, p *parameter) string {
		if p == nil || !p.IsSet || p.Sensitive || len(p.Value) > maxResolved {
			return found
		}
		return p.Value
	}
	text = plainReference.ReplaceAllStringFunc(text, func(found string) string {
		return fill(found, at.scope.variable(referredName(found)))
	})
	return opensParameter.ReplaceAllStringFunc(text, func(found string) string {
		return fill(found, at.scope.parameter(referredName(found), false))
	})
}

func referredName(reference string) string {
	_, name, _ := strings.Cut(reference, "{")
	return strings.Trim(strings.TrimSuffix(name, "}"), " \t\r\n'\"")
}

// withVariables makes the variables in expressions parameters. With shadowed, an attribute of the same name comes first, as in NiFi.
func (im *importer) withVariables(at site, text string, shadowed bool) string {
	// A bare parameter's value would be evaluated, and a variable's never is.
	hasExpression := false
	rewrite := func(shadowed bool) string {
		return expr.Parameterize(text, func(name string) string {
			v := at.scope.variable(name)
			if v == nil {
				return ""
			}
			hasExpression = hasExpression || strings.Contains(v.Value, "${")
			return im.name(v)
		}, shadowed)
	}
	if rewritten := rewrite(shadowed); !hasExpression {
		return rewritten
	}
	return rewrite(true)
}

// withoutFlowFile converts a text that is evaluated without one. A name that is neither a variable nor
// in the environment came from the files or the machine of that NiFi, and becomes a parameter to ask for.
func (im *importer) withoutFlowFile(at site, text string) string {
	if text = im.withVariables(at, text, false); isFixed(text) {
		return text
	}
	return expr.Parameterize(text, func(name string) string {
		if at.scope.variable(name) != nil || isFixed("${'"+name+"'}") {
			return ""
		}
		return flow.References(im.refer(at, &parameter{Parameter: export.Parameter{Name: name}}))[0]
	}, false)
}

// withStandIn fills in every parameter with the same value, so that a text's expressions can be compiled.
func withStandIn(text, value string) string {
	text, _ = expr.Bind(text, func(plain string) (string, error) { return opensParameter.ReplaceAllString(plain, value), nil })
	return text
}

// isFixed reports whether a text has a value without a FlowFile, whatever its parameters hold.
func isFixed(text string) bool {
	t, err := expr.Compile(withStandIn(text, "0"))
	if err == nil {
		_, err = t.Fixed()
	}
	return err == nil
}

var secretKey = regexp.MustCompile(`(password|passwd|passphrase|secret|secretkey|apikey|accesskey|accountkey|privatekey|token|authorization)$`)

// looksSecret is for a placeholder's property, of which the file may not say that it is sensitive.
func looksSecret(p export.Property) bool {
	return secretKey.MatchString(names.Fold(p.Key)) && !p.IsService && !strings.Contains(p.Value, "${") && !strings.Contains(p.Value, "#{") &&
		!slices.Contains([]string{"", "true", "false"}, p.Value)
}

// secret returns a reference in place of a sensitive value.
func (im *importer) secret(at site, p export.Property) string {
	if at.hasParameters && wholeReference.MatchString(p.Value) {
		if given := at.scope.parameter(strings.Trim(p.Value[2:len(p.Value)-1], ` '"`), true); given.Sensitive {
			return im.refer(at, given)
		}
	}
	value := p.Value
	if strings.Contains(value, "${") || at.hasParameters && strings.Contains(value, "#{") {
		value = ""
	}
	return im.refer(at, &parameter{Parameter: export.Parameter{Name: at.entry.ID + "." + slug(p.Key), Value: value, IsSet: value != "", Sensitive: true}})
}
