package record

// A Sifter is a Reader that can pass over bad records.
type Sifter interface {
	Reader
	// Sift, before the first Read, has Read give each bad record to reject and go on.
	// Without it, or if reject returns an error, Read fails there. Readers of text need ReadOptions.Sift as well.
	Sift(reject func(*BadRecord) error)
}

// A BadRecord is a record that could not be read, but whose end is known. It is valid until reject returns.
type BadRecord struct {
	// Err says where it lies and what is wrong.
	Err error
	// Text is the record as the input has it, in UTF-8.
	Text string
	// Envelope makes a file of such texts.
	Envelope Envelope
	// Row holds the record instead, with the input's own schema, if the format is not text.
	Row *Batch
}

// An Envelope is the text before, between and after records that lets the same reader read them.
type Envelope struct{ Head, Between, Tail string }

func (c *castReader) Sift(reject func(*BadRecord) error) { c.reject = reject }

// sift casts the rows that fit, and rejects the others.
func (c *castBatches) sift(in *Batch) (*Batch, error) {
	if c.reject == nil {
		return c.caster.Cast(in)
	}
	var faults []error
	if c.rejected > 0 {
		// This has the rows selected, so that their places no longer follow from Before.
		faults = make([]error, in.Len)
	}
	out, faults := c.caster.sift(in, faults)
	out.Before -= c.rejected
	c.rejected += int64(in.Len - out.Len)
	var one Batch
	for row, fault := range faults {
		if fault == nil {
			continue
		}
		one.Select(in, []int{row})
		if err := c.reject(&BadRecord{Err: fault, Row: &one}); err != nil {
			return nil, err
		}
	}
	return out, nil
}

// sift casts the rows that fit and have no fault yet. faults is nil, or holds each row's first.
func (c *Caster) sift(in *Batch, faults []error) (*Batch, []error) {
	_ = c.cast(in, func(row int, err error) error {
		if faults == nil {
			faults = make([]error, in.Len)
		}
		if faults[row] == nil {
			faults[row] = in.ErrorAt(row, "", err)
		}
		return nil
	})
	if faults == nil {
		return &c.out, nil
	}
	var rows []int
	for row, fault := range faults {
		if fault == nil {
			rows = append(rows, row)
		}
	}
	c.sifted.Select(&c.out, rows)
	return &c.sifted, faults
}
