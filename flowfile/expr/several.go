package expr

import (
	"cmp"
	"strings"

	"github.com/weirflow/weir/flowfile/expr/internal/function"
	"github.com/weirflow/weir/flowfile/javaregex"
)

// several applies calls to each value of a subject such as allAttributes('a', 'b').
type several struct {
	source *call
	calls  []*call
	// reducer is join or count.
	reducer *call
}

// each gives use the result for one value after another, until it returns false. Without values there is one null, as in NiFi.
func (s *several) each(e *evaluation, use func(value) bool) error {
	arguments, err := s.source.values(e)
	if err != nil {
		return err
	}
	isEmpty := true
	visit := func(v value) bool {
		isEmpty = false
		if err = e.tick(); err == nil {
			v, err = applyAll(e, s.calls, v)
		}
		return err == nil && use(v)
	}
	sourceErr := s.list(e, arguments, visit)
	if isEmpty && sourceErr == nil {
		visit(value{})
	}
	return cmp.Or(err, s.source.blame(sourceErr))
}

func (s *several) list(e *evaluation, arguments []value, visit func(value) bool) error {
	if strings.Contains(s.source.Name, "Delineated") {
		if arguments[0].IsNull() || arguments[1].IsNull() {
			return nil
		}
		return split(arguments[0].String(), arguments[1].Regexp(), func(item string) bool { return visit(function.TextOf(item)) })
	}
	for _, argument := range arguments {
		if argument.Kind() == function.Text && !visit(function.TextIf(e.lookup(argument.String()))) {
			return nil
		} else if argument.Kind() != function.Regexp || e.FlowFile == nil {
			continue
		}
		for name, text := range e.FlowFile.Attributes.All() {
			if matches, err := argument.Regexp().Matches(name); err != nil || matches && !visit(function.TextOf(text)) {
				return err
			}
		}
	}
	return nil
}

// split follows Java, which leaves out the empty pieces at the end, and one before an empty match at the start.
func split(text string, delimiter *javaregex.Pattern, use func(string) bool) error {
	start, empties, goesOn := 0, 0, true
	give := func(piece string) {
		if piece == "" {
			empties++
			return
		}
		for ; empties > 0 && goesOn; empties-- {
			goesOn = use("")
		}
		goesOn = goesOn && use(piece)
	}
	err := delimiter.Each(text, func(at []int) bool {
		if at[1] > 0 {
			give(text[start:at[0]])
			start = at[1]
		}
		return goesOn
	})
	if err == nil && text == "" {
		use("")
	} else if err == nil {
		give(text[start:])
	}
	return err
}

// seek returns wanted if any result is that, and else the opposite.
func (s *several) seek(e *evaluation, wanted bool) (value, error) {
	found := false
	err := s.each(e, func(v value) bool {
		found = v.IsTrue() == wanted
		return !found
	})
	return function.BooleanOf(found == wanted), err
}

func (s *several) reduce(e *evaluation) (value, error) {
	arguments, err := s.reducer.values(e)
	if err != nil {
		return value{}, err
	}
	var count int64
	if s.reducer.Name == "count" {
		err = s.each(e, func(v value) bool {
			count += function.Count(v)
			return true
		})
		return function.WholeOf(count), err
	}
	var joined strings.Builder
	err = s.each(e, func(v value) bool {
		if count++; count > 1 {
			joined.WriteString(arguments[0].String())
		}
		joined.WriteString(v.String())
		return joined.Len() <= function.MaxText
	})
	if joined.Len() > function.MaxText {
		err = function.ErrTooLong
	}
	return function.TextOf(joined.String()), cmp.Or(err, e.spend(joined.Len()))
}
