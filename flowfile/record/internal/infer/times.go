package infer

import "github.com/weirflow/weir/flowfile/record"

// AddTime notes a value of a format whose dates and times have a kind of their own.
func (s *Shape) AddTime(kind record.Kind) {
	switch kind {
	case record.Date:
		s.seen |= day
	case record.Time:
		s.seen |= clock
	case record.Timestamp:
		s.seen |= timestamp
	case record.LocalTimestamp:
		s.seen |= localTimestamp
	}
}
