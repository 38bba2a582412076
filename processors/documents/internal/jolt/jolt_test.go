package jolt

import (
	"strings"
	"testing"

	"github.com/weirflow/weir/flowfile/jsonpath"
)

// A want that starts with "!" is a part of an error.
var trials = []struct{ operation, spec, input, want string }{
	{"shift", `{"b":"y","a":["x.p","z[1]"],"c":null}`, `{"a":1.0,"b":{},"c":1,"d":2}`, `{"y":{},"x":{"p":1.0},"z":[null,1.0]}`},
	{"shift", `{"b":"y","*":"&"}`, `{"a":1,"b":2}`, `{"a":1,"y":2}`},
	{"shift", `{"t-*-*":"&(0,2).&(0,1)_&","t*":"short"}`, `{"t-a-b-c":1,"t-":2}`, `{"b-c":{"a_t-a-b-c":1},"short":2}`},
	{"shift", `{"a|b":"x","c":"y[]"}`, `{"a":1,"b":null,"c":[2]}`, `{"x":[1,null],"y":[[2]]}`},
	{"shift", `{"*":{"$":"[#2].k","@":"[#2].v","#yes":"[#2].ok"}}`, `{"a":1,"b":2}`, `[{"k":"a","v":1,"ok":"yes"},{"k":"b","v":2,"ok":"yes"}]`},
	{"shift", `{"*":{"on":{"true":{"@(2,n)":"kept[]"}}}}`, `[{"on":true,"n":1},{"on":false,"n":2}]`, `{"kept":[1]}`},
	{"shift", `{"*":{"@v":"m.@k"}}`, `[{"k":12345678901234567890,"v":1},{"k":2.0,"v":2},{"v":3}]`, `{"m":{"12345678901234567890":1,"2":2}}`},
	{"shift", `{"a":{"*":"[&].x"},"b":{"*":"[&].y.@(2,a[&])"}}`, `{"a":["p"],"b":[5]}`, `[{"x":"p","y":{"p":5}}]`},
	{"shift", `{"k":{"*":{"@(2,m)":{"&1":"found"}}}}`, `{"k":"b","m":{"a":1,"b":2}}`, `{"found":2}`},
	{"shift", `{"\\@id":"a\\.b","d":{"*":""}}`, `{"@id":1}`, `{"a.b":1}`},
	{"shift", `{"d":{"*":""}}`, `{"d":[{"a":1},{"a":2}]}`, `[{"a":1},{"a":2}]`},
	{"shift", `{"a":"x", /* c */ "a":"y"}`, `{"a":1}`, `{"y":1}`},
	{"shift", `{"a":"x"}`, `{}`, `null`},
	{"shift", `{"a":"x[@(1,a)]"}`, `{"a":999999999}`, "!elements empty"},
	{"shift", `{"a":"&5"}`, `{"a":1}`, "!above the root"},
	{"shift", `{"*":"&(0,1)"}`, `{"a":1}`, "!wildcards"},
	{"shift", `{"a":"` + strings.Repeat("x.", 2000) + `"}`, `{"a":1}`, "!nested more than"},
	{"shift", `{"a":{"b":"x[y]"}}`, "", `!"a": "b": [y] is no index`},
	{"shift", `{"a":"*"}`, "", "!use &"},
	{"shift", `{"a":1}`, "", "!not a number"},
	{"shift", `{"$":{"a":"b"}}`, "", "!not more rules"},
	{"shift", strings.Repeat(`{"a|b":`, 30) + `"x"` + strings.Repeat("}", 30), "", "!rules"},

	{"default", `{"*":{"z":0},"a|b|no":{"z":1},"c":{"y":[2]},"n":3,"s":{"t":1}}`, `{"a":{},"d":{},"n":null,"s":"x"}`, `{"a":{"z":1},"d":{"z":0},"n":3,"s":"x","c":{"y":[2],"z":0}}`},
	{"default", `{"l[]":{"2":"c","*":"-"}}`, `{"l":["a"]}`, `{"l":["a","-","c"]}`},
	{"default", `{"*":{"k":1}}`, `[{},{"k":2}]`, `[{"k":1},{"k":2}]`},
	{"default", `{"k":1}`, `[]`, "!is an array"},
	{"remove", `{"a|t_*":"","l":{"0":"","2":"","*":{"x":""}}}`, `{"a":1,"t_1":2,"t_":3,"l":[0,{"x":1,"y":2},2,3]}`, `{"t_":3,"l":[{"y":2},3]}`},
	{"remove", `{"a":true}`, "", `!takes ""`},
	{"cardinality", `{"a":{"@":"ONE","n":"MANY"},"e":"ONE","*":"MANY"}`, `{"a":[{"n":1},{}],"e":[],"z":null,"l":[1]}`, `{"a":{"n":[1]},"e":null,"z":[],"l":[1]}`},
	{"sort", ``, `{"b":[{"y":1,"x":2}],"a":1,"~z":0,"B":1}`, `{"~z":0,"B":1,"a":1,"b":[{"x":2,"y":1}]}`},

	{"modify-overwrite", `{"a":1,"z":1,"m":1,"~k":1,"no?":1}`, `{"a":0,"z":null,"k":0}`, `{"a":1,"z":1,"k":0,"m":1}`},
	{"modify-default", `{"a":1,"z":1,"m":{"n":{}},"+k":1}`, `{"a":0,"z":null,"k":0}`, `{"a":0,"z":1,"k":1,"m":{"n":{}}}`},
	{"modify-define", `{"z":1,"m":1,"l":{"*":0,"[3]":1}}`, `{"z":null,"l":[7,null]}`, `{"z":null,"l":[7,null,0,1],"m":1}`},
	{"modify-overwrite", `{"*":{"b":["^x","@(1,no)","@(1,a)","-"],"a":"=toList"}}`, `[{"a":1},{}]`, `[{"a":[1],"b":1},{"b":"-"}]`},
	{"modify-overwrite", `{"a":"=nope"}`, "", "!no function"},

	{"chain", `[{"operation":"shift","spec":{"a":["x","y"]}},{"operation":"modify-overwrite-beta","spec":{"x":{"n":2}}}]`, `{"a":{"n":1}}`, `{"x":{"n":2},"y":{"n":1}}`},
	{"chain", `[{"operation":"sort"},{"operation":"com.example.Mine"}]`, "", "!step 2: there is no operation"},
	{"chain", "[\n{", "", "!line 2"},
}

func transform(operation, spec, input string) (*jsonpath.Value, error) {
	t, err := Compile(operation, spec)
	if err != nil {
		return nil, err
	}
	doc, err := jsonpath.Parse(input)
	if err != nil {
		return nil, err
	}
	return doc, t.Apply(doc)
}

func expect(t *testing.T, label, got string, err error, want string) {
	t.Helper()
	if part, fails := strings.CutPrefix(want, "!"); fails != (err != nil) || fails && !strings.Contains(err.Error(), part) || !fails && got != want {
		t.Errorf("%.200s:\ngot  %.200s, %v\nwant %s", label, got, err, want)
	}
}

func TestOperations(t *testing.T) {
	for _, c := range trials {
		doc, err := transform(c.operation, c.spec, c.input)
		if err != nil {
			doc = null()
		}
		expect(t, c.operation+" "+c.spec, doc.String(), err, c.want)
	}
}

func TestFunctions(t *testing.T) {
	const input = `{"r":"kept","s":" Ab,c ,","z":null,"l":[3,1.50,2,3],"m":["b",null,{"k":null}],"big":9007199254740993}`
	const kept = `"kept"`
	for call, want := range map[string]string{
		"toUpper": `"KEPT"`, "toUpper('ß')": `"SS"`, "toLower(A,1)": `["a",1]`, "trim(@(1,s))": `"Ab,c ,"`, "toUpper(@(1,no))": kept,
		"concat(@(1,big),', ',@(1,no),@(1,m))": `"9007199254740993, [b, null, {k=null}]"`, "concat('a')": kept, "join('-',@(1,l))": `"3-1.50-2-3"`,
		"split('\\\\s*,',@(1,s))": `[" Ab","c"]`, "split('','ab')": `["a","b"]`, "split(',',',a')": `["","a"]`, "split('(','a')": "!regular expression",
		"substring('abc',1,3)": `"bc"`, "substring('abc',1,4)": kept, "substring('😀',0,1)": "!in two", "leftPad('7',3,'0')": `"007"`, "rightPad('7',2,'-')": `"7-"`,
		"toString(@(1,big))": `"9007199254740993"`, "toBoolean('TRUE')": "true", "toBoolean(1)": kept,
		"toInteger('-007.9')": "-7", "toInteger(@(1,big))": "!32 bits", "toLong(@(1,big))": "9007199254740993", "toDouble(12345678)": "1.2345678E7", "toDouble('.5')": "0.5",
		"toDouble(1e999)": "!cannot hold", "toLong(1e99999)": "!exponent", "abs(-1.10)": "1.10", "min(@(1,l))": "1.50", "max(1,'2',x)": "2", "avg(@(1,l))": "2.375",
		"intSum(@(1,l))": "9", "longSum(@(1,big),1)": "9007199254740994", "doubleSum(1,2)": "3.0", "intSubtract(5,7)": "-2", "longSubtract(5,1)": "4", "doubleSubtract(1,0.5)": "0.5",
		"divide(1,4)": "0.25", "divide(1,0)": kept, "divideAndRound(2,2,3)": "0.67", "divideAndRound(0,-5,2)": "-3.0",
		"size(@(1,m))": "3", "size": "4", "firstElement(@(1,l))": "3", "lastElement(1,2)": "2", "elementAt(1,@(1,l))": "1.50", "elementAt(9,@(1,l))": kept,
		"toList": `["kept"]`, "sort(@(1,l))": "[1.50,2,3,3]", "sort(@(1,m))": kept, "squashDuplicates(@(1,l))": "[3,1.50,2]",
		"squashNulls(@(1,m))": `["b",{"k":null}]`, "recursivelySquashNulls(@(1,m))": `["b",{}]`,
		"noop": kept, "isPresent(@(1,z))": "null", "notNull(@(1,z))": kept, "isNull(@(1,z))": "null",
	} {
		got := ""
		doc, err := transform("modify-overwrite", `{"r":"=`+call+`"}`, input)
		if err == nil {
			if got = doc.Get("r").String(); strings.Replace(doc.String(), got, kept, 1) != input {
				t.Errorf("%s changed its arguments: %s", call, doc)
			}
		}
		expect(t, call, got, err, want)
	}
}

func TestDoublingIsBounded(t *testing.T) {
	chain := "[" + strings.Repeat(`{"operation":"shift","spec":{"@":["a","b"]}},`, 40) + `{"operation":"sort"}]`
	_, err := transform("chain", chain, `"`+strings.Repeat("x", 1<<20)+`"`)
	expect(t, "doubling", "", err, "!it makes more than")
}

func FuzzTransform(f *testing.F) {
	for _, c := range trials {
		f.Add(c.operation, c.spec, c.input)
	}
	f.Add("modify-default", `{"*":["=split(',',@(1,a))","=divideAndRound(2,@(1,b),3)"]}`, `{"a":"x,y","b":1,"c":null}`)
	f.Fuzz(func(t *testing.T, operation, spec, input string) {
		compiled, err := Compile(operation, spec)
		doc, invalid := jsonpath.Parse(input)
		if err != nil || invalid != nil {
			return
		}
		again := doc.Clone()
		if compiled.Apply(doc) != nil {
			return
		}
		if err := compiled.Apply(again); err != nil || again.String() != doc.String() {
			t.Errorf("got %s, and then %s, %v", doc, again, err)
		}
		if _, err := jsonpath.Parse(doc.String()); err != nil && !strings.Contains(err.Error(), "more than") {
			t.Errorf("%s: %v", doc, err)
		}
	})
}
