package ui

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"github.com/weirflow/weir/flow/engine"
)

const (
	overviewPath   = "overview"
	quarantinePath = "quarantine"
	provenancePath = "provenance"
)

func processorURL(id string) string  { return "processors/" + url.PathEscape(id) }
func connectionURL(id string) string { return "connections/" + url.PathEscape(id) }
func failuresURL(id string) string   { return quarantinePath + "?processor=" + url.QueryEscape(id) }
func canvasURL(id string) string     { return flowPath + "?show=" + url.QueryEscape(id) }
func lineageURL(event uint64) string { return fmt.Sprintf("%s/%d", provenancePath, event) }

func searchURL(field, value string) string {
	return provenancePath + "?" + field + "=" + url.QueryEscape(value)
}

// A Place is a connection, or the quarantine of a processor. Its pages and its routes in the API have the same paths.
type Place struct {
	ID           string
	IsQuarantine bool
	// Outbox, unless empty, is the queue of some of a connection's FlowFiles that have yet to cross to their node.
	Outbox string
}

// Queue returns the engine's name for it.
func (p Place) Queue() string {
	if p.IsQuarantine {
		return engine.Quarantine(p.ID)
	}
	return cmp.Or(p.Outbox, p.ID)
}

func (p Place) url() string {
	if p.IsQuarantine {
		return processorURL(p.ID) + "/quarantine"
	} else if p.Outbox != "" {
		return connectionURL(p.ID) + "?outbox=" + url.QueryEscape(p.Outbox)
	}
	return connectionURL(p.ID)
}

// whole is the place with all of its queues.
func (p Place) whole() Place { return Place{ID: p.ID, IsQuarantine: p.IsQuarantine} }

func (p Place) flowFileURL(number uint64) string {
	if p.Outbox != "" {
		p = Place{ID: p.Outbox}
	}
	return fmt.Sprintf("%s/flowfiles/%d", p.url(), number)
}

func withReason(path, reason string) string {
	if reason == "" {
		return path
	}
	return path + "?reason=" + url.QueryEscape(reason)
}

// nameOf returns a processor's name, or its id if the flow no longer has it.
func (f Flow) nameOf(id string) string {
	if s := f.step(id); s != nil {
		return stepName(s)
	}
	return id
}

// titleOf names a place by the processors at its ends.
func (f Flow) titleOf(p Place) string {
	if p.IsQuarantine {
		return "Quarantine of " + f.nameOf(p.ID)
	}
	if l := f.Link(p.ID); l != nil {
		return stepName(l.From) + " → " + stepName(l.To)
	}
	return strings.Replace(p.ID, "->", " → ", 1)
}
