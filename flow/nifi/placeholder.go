package nifi

import (
	"regexp"
	"slices"
	"strings"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/flow/nifi/internal/export"
	"github.com/weirflow/weir/flowfile/names"
	"github.com/weirflow/weir/processors"
)

// placeholder keeps the settings under NiFi's keys, with Weir's names for parameters and services.
func (im *importer) placeholder(at site, c *export.Component) processors.Component {
	out := processors.Component{Type: flow.Placeholder + at.entry.Type}
	for _, p := range c.Properties {
		var text string
		switch at.key = p.Key; {
		case p.Sensitive && (p.Value != "" || isImplied(p, c)), isEncrypted(p.Value), looksSecret(p), embedsPassword.MatchString(p.Value):
			text = im.secret(at, p)
		case !p.IsSet:
			continue
		case p.Value != "" && (p.IsService || im.service(at.scope, p.Value) != nil):
			text = im.serviceName(at, p)
		default:
			text = im.withParameters(at, p.Value)
		}
		out.Properties = append(out.Properties, setting(p.Key, text))
	}
	if strings.TrimSpace(c.Annotation) != "" {
		out.Dynamic = []processors.Setting{setting("annotationData", literal(c.Annotation))}
	}
	return out
}

// embedsPassword finds one in an address, as in "mongodb://user:password@host".
var embedsPassword = regexp.MustCompile(`(?i)^[a-z][a-z0-9+.:-]*://([^\s/:@]+:[^\s/@$#][^\s/@]*@|\S*[?&;](password|pwd)=[^$#&;])`)

// isImplied reports whether a password that the export has left out was in use, as a user's name or a key store shows.
func isImplied(secret export.Property, c *export.Component) bool {
	stem, isPassword := strings.CutSuffix(names.Fold(secret.Key), "password")
	return isPassword && slices.ContainsFunc(c.Properties[:min(len(c.Properties), 200)], func(p export.Property) bool {
		key := names.Fold(p.Key)
		return p.Value != "" && strings.HasPrefix(key, stem) &&
			(strings.HasSuffix(key, "user") || strings.HasSuffix(key, "username") || stem != "" && key == stem+"filename")
	})
}
