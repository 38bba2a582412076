package record

// An Inferrer is a Reader that can infer one schema together with the readers of other inputs.
//
// Widening the inputs' own schemas afterwards would be too late: by then the text
// TRUE has been read as a boolean, and would be written as true.
type Inferrer interface {
	Reader
	// Evidence returns what the records have shown, once all have been read. It is nil if the schema was not inferred.
	Evidence() Evidence
	// Assume, before the first Read, infers the schema from evidence that covers this input.
	Assume(Evidence)
}

// Evidence sums up the values in some inputs of one format.
type Evidence interface {
	// Add takes in the evidence of other inputs.
	Add(Evidence)
	// Schema returns the schema that one input with all their records would have.
	Schema() *Schema
	// Header returns the names that the first input gave ahead of its records, if any.
	Header() []string
}
