package attributes

import (
	"maps"

	"github.com/weirflow/weir/processors"
)

// state is UpdateAttribute's memory during one session. It is nil if there is none.
type state struct {
	// values are what the present FlowFile sees, and next what it has set.
	values, next map[string]string
}

func loadState(s processors.Session, variables []string, initialValue string) (*state, error) {
	if variables == nil {
		return nil, nil
	}
	stored, err := s.States()
	st := &state{values: map[string]string{}, next: map[string]string{}}
	for _, name := range variables {
		st.values[name] = initialValue
	}
	for name, value := range stored {
		st.values[name] = string(value)
	}
	return st, err
}

func (st *state) lookup(name string) (string, bool) {
	value, isSet := st.values[name]
	return value, isSet
}

func (st *state) note(names, values []string) {
	for i := 0; st != nil && i < len(names); i++ {
		if names[i] != matchedRule {
			st.next[names[i]] = values[i]
		}
	}
}

// advance shows the next FlowFile what this one has set.
func (st *state) advance() {
	if st != nil {
		maps.Copy(st.values, st.next)
	}
}

func (st *state) save(s processors.Session) {
	if st != nil {
		for name, value := range st.next {
			s.SetState(name, []byte(value))
		}
	}
}
