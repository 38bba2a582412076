package record

// A Converting reader gives the values of its input types that they may not have there.
type Converting interface {
	Reader
	Verbatim() Verbatim
}

// Verbatim is an input before any conversion.
type Verbatim struct {
	// Source has every field of the input. Text stays text, whatever it looks like.
	Source Source
	// Given is the schema that the reader was given, or nil.
	Given *Schema
	// NewConverter returns one that understands text as the reader does.
	NewConverter func() *Converter
}

// Verbatim returns the input behind the records. If its readers convert nothing, that is s.
func (s Source) Verbatim() (Verbatim, error) {
	r, err := s()
	if err != nil {
		return Verbatim{}, err
	}
	v := unconverted(s, nil)
	if converting, ok := r.(Converting); ok {
		v = converting.Verbatim()
	}
	return v, r.Close()
}

func (c *castReader) Verbatim() Verbatim { return unconverted(c.uncast, c.Schema()) }

func unconverted(s Source, given *Schema) Verbatim {
	return Verbatim{s, given, func() *Converter { return &Converter{} }}
}
