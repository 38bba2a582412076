package record

// A Place is where a record lies in its input.
type Place struct {
	// Line is 0 for input without lines.
	Line int64
	// Record counts from 1.
	Record int64
}

// Places says where the records of a batch lie. A batch with other columns for the same records can share them.
type Places struct {
	// Before is the number of records in the batches before this one.
	Before int64
	// Lines holds the line on which each record starts. It is empty for input without lines.
	Lines []int64
	// records holds each one's number, once some have been left out or moved. Until then Before tells.
	records []int64
}

// Place returns where a row lay in the input.
func (p *Places) Place(row int) Place {
	place := Place{Record: p.Before + int64(row) + 1}
	if row < len(p.Lines) {
		place.Line = p.Lines[row]
	}
	if row < len(p.records) {
		place.Record = p.records[row]
	}
	return place
}

// AppendPlace adds that of the next row. Use it for all rows of a batch, or for none.
func (p *Places) AppendPlace(place Place) {
	if p.records = append(p.records, place.Record); place.Line > 0 {
		p.Lines = append(p.Lines, place.Line)
	}
}

func (p *Places) truncate(rows int) {
	p.Lines, p.records = p.Lines[:min(len(p.Lines), rows)], p.records[:min(len(p.records), rows)]
}
