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
		_, name := splitReference(found)
		return fill(found, at.scope.variable(name))
	})
	return opensParameter.ReplaceAllStringFunc(text, func(found string) string {
		_, name := splitReference(found)
		return fill(found, at.scope.parameter(name, false))
	})
}

// template converts the text of a property that Weir evaluates. One with no input has no attributes to hide a variable.
func (im *importer) template(at site, text string, hasInput bool) string {
	return plainReference.ReplaceAllStringFunc(text, func(found string) string {
		dollars, name := splitReference(found)
		v := at.scope.variable(name)
		switch {
		case v == nil || len(dollars)%2 == 0:
			return found
		case hasInput:
			return dollars + "{'" + name + "':replaceNull('" + im.refer(at, v) + "')}"
		}
		return dollars[1:] + im.refer(at, v)
	})
}

func splitReference(reference string) (dollars, name string) {
	dollars, name, _ = strings.Cut(reference, "{")
	return dollars, strings.Trim(strings.TrimSuffix(name, "}"), " \t\r\n'\"")
}

// plain converts the text of a property that NiFi evaluates and Weir does not. If NiFi
// does so without a FlowFile, a name that is no variable comes from its surroundings.
func (im *importer) plain(at site, text string, isEnvironment bool) (converted string, ok bool) {
	text = plainReference.ReplaceAllStringFunc(text, func(found string) string {
		dollars, name := splitReference(found)
		v := at.scope.variable(name)
		if v == nil && isEnvironment {
			v = &parameter{Parameter: export.Parameter{Name: name}}
		}
		if v == nil || len(dollars)%2 == 0 {
			return found
		}
		return dollars[1:] + im.refer(at, v)
	})
	if !strings.Contains(text, "${") {
		return text, true
	}
	t, err := expr.Compile(text)
	if err != nil || !t.Constant() {
		return text, false
	}
	return t.Text(), true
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
