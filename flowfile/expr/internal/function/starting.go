package function

import (
	"fmt"
	"math/rand/v2"
	"os"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
)

func startingFunctions() []Function {
	fresh := func(name, doc string, result Kind, get func() Value) Function {
		return Function{Name: name, Doc: doc, Subject: Nothing, Result: result, Varies: always, call: func(Value, []Value) (Value, error) { return get(), nil }}
	}
	var counter atomic.Int64
	return []Function{
		{
			Name: "literal", Doc: "A value itself, as text, for functions to work on.", Subject: Nothing, Parameters: parameters{{"value", Text}}, Result: Text,
			nullIs: theEnd, call: func(_ Value, a []Value) (Value, error) { return a[0], nil },
		},
		fresh("now", "The date and time.", Date, func() Value { return timeOf(Date, time.Now()) }),
		fresh("UUID", "A random UUID.", Text, func() Value { return TextOf(uuid.NewString()) }),
		fresh("nextInt", "A count from 0 that all expressions share. It starts again with Weir.", Whole, func() Value { return WholeOf(counter.Add(1) - 1) }),
		fresh("random", "A random whole number from 0 to 2⁶³ − 1.", Whole, func() Value { return WholeOf(rand.Int64()) }),
		{
			Name: "math", Doc: "With `'random'`, a random decimal from 0 up to 1.", Subject: Nothing, Parameters: parameters{{"method", Text}}, Result: Number,
			Varies: always, nullIs: theEnd,
			call: func(_ Value, a []Value) (Value, error) {
				if a[0].text != "random" {
					return Value{}, fmt.Errorf("only random needs no subject; write such as ${number:math('%s')}", Shorten(a[0].text))
				}
				return decimalOf(rand.Float64()), nil
			},
		},
		{
			Name: "hostname", Doc: "The machine's name. With true, its full name if /etc/hosts has one.", Subject: Nothing, Result: Text,
			Parameters: parameters{{"full", Boolean}}, optional: 1, call: hostname,
		},
		{Name: "ip", Doc: "The machine's first IPv4 address.", Subject: Nothing, Result: Text, call: ip},
		{
			Name: "thread", Doc: "A name for the running Weir, such as weir-4711. Its tasks have no threads of their own.", Subject: Nothing, Result: Text,
			call: func(Value, []Value) (Value, error) { return TextOf(fmt.Sprint("weir-", os.Getpid())), nil },
		},
		{Name: "getStateValue", Doc: "A value that UpdateAttribute has stored.", Subject: Nothing, Parameters: parameters{{"name", Text}}, Result: Text, Varies: always},
		{
			Name: "getUri", Doc: "A URI with each part escaped. A part may be null, and the port -1.", Subject: Nothing, Result: Text, nullIs: passedOn, call: uri,
			Parameters: parameters{{"scheme", Text}, {"userInfo", Text}, {"host", Text}, {"port", Whole}, {"path", Text}, {"query", Text}, {"fragment", Text}},
		},
	}
}
