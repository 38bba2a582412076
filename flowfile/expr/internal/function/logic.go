package function

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
)

func logicFunctions() []Function {
	other, condition := parameters{{"other", Any}}, parameters{{"condition", Boolean}}
	return []Function{
		check("isNull", "Whether it is not set.", Value.IsNull),
		check("notNull", "Whether it is set, even if to nothing.", func(v Value) bool { return !v.IsNull() }),
		check("isEmpty", "Whether it is not set, or only white space.", func(v Value) bool { return isBlank(v.text) }),
		test("equals", "Whether both are written the same. Null equals nothing.", Any, other, func(a, b Value) bool { return compared(a) == compared(b) }),
		test("equalsIgnoreCase", "Like equals, but upper and lower case are the same.", Text, parameters{{"other", Text}},
			func(a, b Value) bool { return strings.EqualFold(a.text, b.text) }),
		{
			Name: "in", Doc: "Whether it equals one of the values.", Subject: Text, Parameters: parameters{{"value", Text}}, repeats: true,
			Result: Boolean, IfNull: BooleanOf(false), nullIs: passedOn,
			call: func(v Value, values []Value) (Value, error) { return BooleanOf(slices.Contains(values, v)), nil },
		},
		comparison("gt", "greater", false, true, false),
		comparison("ge", "greater or the same", false, true, true),
		comparison("lt", "less", true, false, false),
		comparison("le", "less or the same", true, false, true),
		{
			Name: "and", Doc: "Whether both are true.", Subject: Boolean, Parameters: condition, Result: Boolean,
			Choose: func(v Value) int { return firstIf(v != BooleanOf(false)) },
		},
		{
			Name: "or", Doc: "Whether either is true.", Subject: Boolean, Parameters: condition, Result: Boolean,
			Choose: func(v Value) int { return firstIf(!v.IsTrue()) },
		},
		{
			Name: "not", Doc: "The opposite.", Subject: Boolean, Result: Boolean,
			call: func(v Value, _ []Value) (Value, error) { return BooleanOf(!v.IsTrue()), nil },
		},
		{
			Name: "ifElse", Doc: "One of two values. Only that one is evaluated.", Subject: Boolean, Result: Text,
			Parameters: parameters{{"ifTrue", Text}, {"otherwise", Text}}, Choose: func(v Value) int { return 1 - int(v.number) },
		},
		{
			Name: "replaceNull", Doc: "The default if it is not set.", Subject: Text, Parameters: parameters{{"default", Text}}, Result: Text,
			Choose: func(v Value) int { return firstIf(v.IsNull()) },
		},
		{
			Name: "replaceEmpty", Doc: "The default if it is not set, or only white space.", Subject: Text, Parameters: parameters{{"default", Text}}, Result: Text,
			Choose: func(v Value) int { return firstIf(isBlank(v.text)) },
		},
	}
}

func firstIf(chosen bool) int {
	if chosen {
		return 0
	}
	return -1
}

// check makes a test of the subject alone, which may be null.
func check(name, doc string, holds func(Value) bool) Function {
	return Function{
		Name: name, Doc: doc, Subject: Text, Result: Boolean, takesNull: true,
		call: func(v Value, _ []Value) (Value, error) { return BooleanOf(holds(v)), nil },
	}
}

// test makes a test with one argument, which is false if either is null.
func test(name, doc string, subject Kind, p parameters, holds func(subject, argument Value) bool) Function {
	return Function{
		Name: name, Doc: doc, Subject: subject, Parameters: p, Result: Boolean, IfNull: BooleanOf(false), nullIs: theEnd,
		call: func(v Value, a []Value) (Value, error) { return BooleanOf(holds(v, a[0])), nil },
	}
}

func comparison(name, relation string, ifLess, ifGreater, ifSame bool) Function {
	doc := "Whether it is " + relation + ", as a number. False if either is none."
	return test(name, doc, Number, parameters{{"number", Number}}, func(a, b Value) bool {
		if a.kind == Whole && b.kind == Whole {
			return ifLess && a.number < b.number || ifGreater && a.number > b.number || ifSame && a.number == b.number
		}
		return ifLess && a.float() < b.float() || ifGreater && a.float() > b.float() || ifSame && a.float() == b.float()
	})
}

func compared(v Value) string {
	if v.kind == Date {
		return strconv.FormatInt(v.number, 10)
	}
	return v.String()
}

// isBlank follows Java, for which a space that does not break is no white space.
func isBlank(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		return (r < 0x1c || r > 0x1f) && (!unicode.IsSpace(r) || strings.ContainsRune("\u0085\u00a0\u2007\u202f", r))
	})
}
