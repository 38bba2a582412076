package fields

import (
	"fmt"

	"github.com/weirflow/weir/flowfile/record"
)

// An allowance counts the bytes of the new values in one record. A large value for
// each element of a long array would else fill the memory before the record is done.
type allowance int

func (a *allowance) take(v record.Value) error {
	const most, perField = 2 * record.MaxRecordSize, 100
	*a += allowance(len(v.Text()))
	for _, item := range v.Items() {
		*a += allowance(perField + len(item.Text()))
	}
	if *a > most {
		return fmt.Errorf("the new values of one record need more than %d MB", most>>20)
	}
	return nil
}
