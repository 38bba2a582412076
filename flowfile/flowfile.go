// Package flowfile defines the unit of data that moves through a flow: a
// FlowFile, its attributes and its claim on stored content. It imports nothing
// else from Weir.
package flowfile

import "time"

// The attributes that Weir itself reads or writes.
const (
	// UUID identifies a FlowFile. Processors cannot change it.
	UUID = "uuid"
	// Filename is the name under which a FlowFile is written. It starts as the UUID.
	Filename = "filename"
	// Path is the folder that a FlowFile came from, relative to its source's.
	Path = "path"
	// MIMEType names the format of the content.
	MIMEType = "mime.type"
	// Failure holds the reason why a FlowFile last went to failure.
	Failure = "weir.failure"
	// Node holds the name of the node in a cluster that a FlowFile was last balanced to.
	Node = "weir.node"
)

// A FlowFile is a piece of content with attributes. Copying one is cheap and
// safe, because attributes and content are both immutable.
type FlowFile struct {
	Attributes Attributes
	Content    Claim
	// Entered is when the FlowFile, or its oldest ancestor, entered the flow.
	Entered time.Time
	// Created is when the FlowFile itself was made. A clone has its original's.
	Created time.Time
}

// Get returns an attribute, or "" if it is not set.
func (f *FlowFile) Get(name string) string {
	value, _ := f.Attributes.Lookup(name)
	return value
}

// Set sets an attribute. Copies of the FlowFile are not affected.
func (f *FlowFile) Set(name, value string) {
	f.Attributes = f.Attributes.With(name, value)
}

// A Claim locates content in the content store. The zero Claim is empty content.
type Claim struct {
	// File numbers the content file. Numbers are never used twice.
	File uint64
	// Offset is where the content's first block starts in that file.
	Offset int64
	// Size is the length of the content in bytes.
	Size int64
}
