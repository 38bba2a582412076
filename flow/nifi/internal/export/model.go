// Package export reads the files in which NiFi has kept flows, of every generation, into one model.
package export

import "strings"

// A Flow is what a file holds.
type Flow struct {
	// Root has the services that lie outside all groups too.
	Root     *Group
	Contexts []*Context
	// ExternalServices gives the names of services that the file only refers to, by their ids.
	ExternalServices map[string]string
	// Generation is the major version of the NiFi that wrote it, as far as the file tells.
	Generation int
}

// An Item is anything that has a place in a flow.
type Item struct {
	// IDs are all that it goes by. Copies of a versioned group repeat them.
	IDs            []string
	Name, Comments string
	// Position is its top left corner, or nil.
	Position *Point
}

// A Point is a place on NiFi's canvas, or a size.
type Point struct {
	X, Y float64
}

// A Group is a process group.
type Group struct {
	Item
	Parent                           *Group
	Groups                           []*Group
	Processors, Services             []*Component
	InputPorts, OutputPorts, Funnels []*Component
	Remotes                          []*Remote
	Connections                      []*Connection
	Labels                           []*Label
	Variables                        []Parameter
	// Context is the name or id of its parameter context.
	Context string
	// Concurrency, OutboundPolicy and Engine are NiFi's constants, or empty.
	Concurrency, OutboundPolicy, Engine string
	// Link is where the contents of a group are kept that the file only points to.
	Link string
}

// A Component is a processor, service, port or funnel.
type Component struct {
	Item
	Class      string
	Properties []Property
	// Annotation is what a processor's advanced editor has stored.
	Annotation string
	// HasParameters is false if it predates them, so that "#{" is plain text.
	HasParameters bool
	// InfersSchemas says that it is known to come from a NiFi that can.
	InfersSchemas bool
	Disabled      bool
	// IsPublic says that a port is open to other NiFis.
	IsPublic bool
	Schedule Schedule
	// Relationships are all that it had, if the file says so.
	Relationships, Terminated []string
}

// Type returns the class without its package.
func (c *Component) Type() string { return c.Class[strings.LastIndex(c.Class, ".")+1:] }

// A Schedule has NiFi's texts, each empty if the file lacks it.
type Schedule struct {
	Strategy, Period, Tasks, Penalty, Yield string
	Retried                                 []string
	Retries, Backoff, MaxBackoff            string
	// Node is PRIMARY for one node of a cluster.
	Node string
}

// A Fact is something that only some files tell.
type Fact int8

// The states of a Fact.
const (
	Unknown Fact = iota
	Yes
	No
)

// A Property is a setting with what the file says about its kind.
type Property struct {
	Key, DisplayName, Value     string
	IsSet, Sensitive, IsService bool
	Dynamic, Evaluated          Fact
}

// A Remote is a remote process group.
type Remote struct {
	// Component has its addresses and other settings as properties.
	Component
	Ports []Item
}

// A Connection is a queue. Its texts are empty if the file lacks them.
type Connection struct {
	Item
	From, To                    End
	Relationships, Prioritizers []string
	MaxCount, MaxSize, Expiry   string
	// Balance is how it spreads FlowFiles over a cluster, and BalanceAttribute is the one that it may go by.
	Balance, BalanceAttribute string
	Bends                     []Point
}

// An End is what a connection starts or ends at.
type End struct {
	ID, GroupID, Name string
}

// A Label is a note on the canvas.
type Label struct {
	Item
	Text, Color string
	Size        Point
	// FontSize is in pixels, or 0.
	FontSize int
}

// A Context is a parameter context.
type Context struct {
	Item
	Parameters []Parameter
	// Inherits has the names or ids of other contexts. The earlier one wins.
	Inherits []string
}

// A Parameter is a parameter or a variable.
type Parameter struct {
	Name, Value      string
	IsSet, Sensitive bool
}
