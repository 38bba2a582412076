package files

import (
	"bytes"
	"encoding/gob"

	"github.com/weirflow/weir/processors"
)

// saveState uses gob because JSON would change a path that is not UTF-8.
func saveState[T any](s processors.Session, key string, value T) error {
	var encoded bytes.Buffer
	err := gob.NewEncoder(&encoded).Encode(value)
	s.SetState(key, encoded.Bytes())
	return err
}

// loadState leaves value alone if there is no such state.
func loadState[T any](s processors.Session, key string, value *T) error {
	encoded, err := s.State(key)
	if encoded == nil {
		return err
	}
	return gob.NewDecoder(bytes.NewReader(encoded)).Decode(value)
}
