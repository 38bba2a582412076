package record

// A Chooser is a Reader that can say how it understands its input.
type Chooser interface {
	Reader
	// Choices rests on the records that have been read so far.
	Choices() Choices
}

// Choices are for people to read.
type Choices struct {
	// Layout has such things as the separator and the header row.
	Layout []Choice
	// Types has the reason for the type of each field, if the types are inferred.
	Types []string
}

// A Choice is what a reader decided, and why.
type Choice struct{ What, Why string }
