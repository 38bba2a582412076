package xmldoc

import (
	"encoding/xml"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

const maxExpansion = 64 << 20

// entities reads a document type, and bounds what its entities expand to.
type entities struct {
	allowed bool
	// longest is the size of the longest entity. Each ampersand is taken to stand for that much.
	longest, expanded int
}

var (
	external         = regexp.MustCompile(`(?:^DOCTYPE|<!ENTITY(?:\s+%)?)\s+[^\s\[]+\s+(?:SYSTEM|PUBLIC)\b`)
	attributeDefault = regexp.MustCompile(`<!ATTLIST[^>]*["']`)
	entity           = regexp.MustCompile(`<!ENTITY\s+([^\s%]+)\s+(?:"([^"]*)"|'([^']*)')`)
)

func (e *entities) spend(references int) error {
	if e.expanded += references * e.longest; e.expanded > maxExpansion {
		return fmt.Errorf("its entities could expand to more than %d MB", maxExpansion>>20)
	}
	return nil
}

func (e *entities) declare(doctype string) (map[string]string, error) {
	switch {
	case !e.allowed:
		return nil, errors.New("it has a DOCTYPE, which only EvaluateXPath with allowDtd accepts")
	case external.MatchString(doctype):
		return nil, errors.New("its DOCTYPE refers to another file, and nothing is fetched")
	case attributeDefault.MatchString(doctype):
		return nil, errors.New("its DOCTYPE gives attributes default values, which are not supported")
	}
	declared := map[string]string{}
	for _, found := range entity.FindAllStringSubmatch(doctype, -1) {
		name, text := found[1], found[2]+found[3]
		if _, isRepeat := declared[name]; isRepeat || strings.Contains(text, "<") {
			// An entity with markup stays unknown, so that using it is an error.
			continue
		}
		if err := e.spend(strings.Count(text, "&")); err != nil {
			return nil, err
		}
		d := xml.NewDecoder(strings.NewReader("<e>" + text + "</e>"))
		if d.Entity = declared; d.Decode(&text) == nil {
			declared[name], e.longest = text, max(e.longest, len(text))
		}
	}
	return declared, nil
}
