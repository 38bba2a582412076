package jsonpath

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

const shop = `{"z":null,"limit":10,"a b":1,"x-y:z":2,"it's":3,"名":"é\n","big":12345678901234567890.10,"n":[3,1,2.50,1e1],"none":[],
"items":[{"id":1,"name":"Ash","price":8.95,"tags":["s","m"],"sale":true},{"id":"2","name":"oak","price":12,"tags":[],"note":null},
{"id":9007199254740993,"name":"Elm","price":22.990,"tags":["l"],"part":{"price":1}}]}`

const missing = "missing"

func mustParse(t testing.TB, text string) *Value {
	t.Helper()
	v, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

// expect compares a result with JSON, with missing, or with "!" and a part of an error.
func expect(t *testing.T, label string, v *Value, err error, want string) {
	t.Helper()
	part, fails := strings.CutPrefix(want, "!")
	switch {
	case err == nil && v.String() != want:
		t.Errorf("%s: got %.200s, want %s", label, v, want)
	case err != nil && (errors.Is(err, ErrNotFound) != (want == missing) || want != missing && (!fails || !strings.Contains(err.Error(), part))):
		t.Errorf("%s: got %v, want %s", label, err, want)
	}
}

func selectFrom(doc *Value, path string) (*Value, error) {
	p, err := Compile(path)
	if err != nil {
		return nil, err
	}
	return p.Select(doc)
}

func TestSelect(t *testing.T) {
	doc := mustParse(t, shop)
	for path, want := range map[string]string{
		"$.z": "null", "$.big": "12345678901234567890.10", "$.n": "[3,1,2.50,1e1]", " limit ": "10", "@.limit": "10",
		"$['a b']": "1", `$[ "a b" ]`: "1", "$.x-y:z": "2", `$['it\'s']`: "3", "$.名": `"é\n"`, `$['\u540d']`: `"é\n"`, "$.['limit']": "10",
		"$.n.[0]": "3", "$.n[-1]": "1e1", "items[0]name": `"Ash"`, "$.n[2, 0,9]": "[2.50,3]", "$.n[1:3]": "[1,2.50]", "$.n[:1]": "[3]",
		"$.n[-2:]": "[2.50,1e1]", "$.n[:-3]": "[3]", "$.n[-9:1]": "[3]", "$.n[2:99]": "[2.50,1e1]", "$.n[9:]": "[]", "$.n[3:1]": "[]", "$.none[0:]": "[]",
		"$.items[0].*": `[1,"Ash",8.95,["s","m"],true]`, "$.items.[*].sale": "[true]", "$.limit.*": "[]", "$.items[*].no.more": "[]",
		"$['limit','no','z']": `{"limit":10,"z":null}`, "$['n','items'][0].id": "[1]", "$.items[*]['sale','note']": `[{"sale":true},{"note":null},{}]`,
		"$..price": "[8.95,12,22.990,1]", "$..tags[0]": `["s","l"]`, "$..['id','sale']": `[{"id":1,"sale":true}]`, "$..no": "[]",
		"$.items[2]..*": `[9007199254740993,"Elm",22.990,["l"],{"price":1},"l",1]`, "$..[?(@.price < 9)].price": "[8.95,1]",
		"$.no": missing, "$.z.a": missing, "$.n[4]": missing, "$.n[-5]": missing, "$.no[*]": missing, "$.n.a": missing, "$[0]": missing, "$.z[1:]": missing,
		"$.n[9].a[*]": "[]", "$.limit[?(@.a)]": "!needs an array", "$[?(@.limit == 10)].limit": "[10]", "$.n[?(@ > 2.5)]": "[3,1e1]",

		"$.n.length()": "4", "$.items[0].size()": "5", "$.名.length()": "null", "$.no.length()": missing, "$.items[*].tags.length()": "[2,0,1]",
		"$..items.length()": "3", "$.length($.n)": "4", "$.n.min()": "1.0", "$.n.max()": "10.0", "$.n.sum()": "16.5", "$.n.avg()": "4.125",
		"$.stddev(2,4,4,4,5,5,7,9)": "2.0", "$..price.sum()": "44.94", "$.sum($.big, 1)": "12345678901234567891.1", "$.none.sum()": "!no numbers",
		"$.items[2].part.keys()": `["price"]`, "$.n.first()": "3", "$.n.last()": "1e1", "$.n.index(-2)": "2.50", "$.none.first()": missing,
		"$.items.first().name": `"Ash"`, `$.concat($.items[0].name, " ", $.limit)`: `"Ash 10"`, "$.none.append(1, 'a')": `[1,"a"]`,

		"": "!empty", "$.": "!expected a name", "$..": "!expected a name", "$a": "!a dot", "$.a b": "!['a b']", "$[a]": "!no quoted name", "$['a'": "!never closed",
		"$.n.nope()": "!no function", "$[?(@.a = 1)]": "!an operator", "$[?(@.a == b)]": "!a quoted string", "$[0,'a']": "!cannot share", "$[(1)]": "!no quoted name",
		"$[?(@.a =~ /(/)]": "!regular expression", "$.n[0:4:2]": "!no step", "$[?" + strings.Repeat("(", 200): "!nested more than",
	} {
		v, err := selectFrom(doc, path)
		expect(t, path, v, err, want)
	}
}

func TestFilters(t *testing.T) {
	doc := mustParse(t, shop)
	for filter, want := range map[string]string{
		"@.sale": "Ash", "@.note": "oak", "!@.note": "Ash Elm", "@.note == null": "oak", "@.note != null": "Ash Elm", "@.part.price": "Elm",
		"@.price<$.limit": "Ash", "@.price >= 12.0": "oak Elm", "22.99 <= @.price": "Elm", "@['name'] > 'B'": "oak Elm", "@.price > '1'": "",
		"@.id == 9007199254740992": "", "@.id == 9007199254740993": "Elm", "@.id == 2": "oak", "@.id == '1'": "Ash", "@.id === 2": "", "@.id !== '2'": "Ash Elm",
		`@.name == "oak" || @.sale == true && @.price > 99`: "oak", "!(@.sale || @.note)": "Elm", "@.sale&&@.id": "Ash", "@.no == @.neither": "",
		"@.name =~ /[ae].*/i": "Ash Elm", "@.name =~ /s/": "", "@.tags =~ /m|l/": "Ash Elm", "/o\\/?ak/ =~ @.name": "oak", "@.name == ')]'": "",
		"@.name in ['oak', 'Elm']": "oak Elm", "@.price NIN [12]": "Ash Elm", "'m' in @.tags": "Ash", "@.tags contains 'l'": "Elm", "@.name contains 'a'": "oak",
		"@.tags subsetof ['l','m']": "oak Elm", "@.tags anyof ['l','m']": "Ash Elm", "@.tags noneof ['l']": "Ash oak", "@.tags all ['m','s']": "Ash",
		"@.tags size 2": "Ash", "@.name size 3": "Ash oak Elm", "@.tags empty true": "oak", "@.tags.length() > 1": "Ash", "@.tags == ['l']": "Elm",
		`@.part == {"price": 1.0}`: "Elm", "@.tags[?(@ == 's')] empty false": "Ash", "@.id[?(@.a)]": "",
	} {
		v, err := selectFrom(doc, "$.items[?("+filter+")].name")
		if err != nil {
			t.Errorf("%s: %v", filter, err)
			continue
		}
		var names []string
		for _, name := range v.Items() {
			names = append(names, name.Text())
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%s: got %q, want %q", filter, got, want)
		}
	}
}

func TestChanges(t *testing.T) {
	const before = `{"b":1.0,"a":[{"k":1},{"k":2},3],"z":null}`
	for _, c := range []struct{ change, path, want string }{
		{"set", "$.b", `{"b":"v","a":[{"k":1},{"k":2},3],"z":null}`},
		{"set", "$..k", `{"b":1.0,"a":[{"k":"v"},{"k":"v"},3],"z":null}`},
		{"set", "$['a','z']", `{"b":1.0,"a":"v","z":"v"}`},
		{"set", "$.no", missing},
		{"set", "$", "!whole document"},
		{"add", "$.a", `{"b":1.0,"a":[{"k":1},{"k":2},3,"v"],"z":null}`},
		{"add", "$.z", before},
		{"add", "$.*", "!not an array"},
		{"put", "$", `{"b":1.0,"a":[{"k":1},{"k":2},3],"z":null,"k":"v"}`},
		{"put", "$.a[?(@.k == 2)]", `{"b":1.0,"a":[{"k":1},{"k":"v"},3],"z":null}`},
		{"put", "$.a", "!not an object"},
		{"delete", "$.a[0,2,0]", `{"b":1.0,"a":[{"k":2}],"z":null}`},
		{"delete", "$..*", `{}`},
		{"delete", "$.a[?(@.k > 5)]", missing},
		{"delete", "$.a.length()", "!function"},
	} {
		doc, v := mustParse(t, before), StringOf("v")
		p, err := Compile(c.path)
		if err != nil {
			t.Fatal(err)
		}
		err = map[string]func() error{
			"set": func() error { return p.Set(doc, v) }, "add": func() error { return p.Add(doc, v) },
			"put": func() error { return p.Put(doc, "k", v) }, "delete": func() error { return p.Delete(doc) },
		}[c.change]()
		expect(t, c.change+" "+c.path, doc, err, c.want)
		if err != nil && doc.String() != before {
			t.Errorf("%s %s failed and left %s", c.change, c.path, doc)
		}
	}
}

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"\ufeff [ -0.0 , 1E+2, \"\\u00e9<\\/\" ]": `[-0.0,1E+2,"é</"]`, "null": "null",
		"": "!empty", `{"a":`: "!cut short", "{\n\"a\":1,\n\"a\":2}": `!line 3: the key "a" comes twice`, "{}\n{}": "!more after", "\"\xff\"": "!UTF-8",
		"[1,]": "!line 1", strings.Repeat("[", MaxDepth+1): "!nested more than", strings.Repeat("1", 1001): "!digits",
	} {
		v, err := Parse(text)
		expect(t, fmt.Sprintf("%.30q", text), v, err, want)
	}
}

func TestWideObjectsKeepTheirKeys(t *testing.T) {
	v := NewObject()
	for i := range 100 {
		v.Put(fmt.Sprint(i%50), IntOf(int64(i)))
	}
	v.DeleteFunc(func(key string, _ *Value) bool { return len(key) == 1 })
	if v = v.Clone(); len(v.Items()) != 40 || v.Get("7") != nil || v.Get("49").Text() != "99" {
		t.Errorf("got %s", v)
	}
}

func TestResultsAreBounded(t *testing.T) {
	doc := mustParse(t, strings.Repeat("[", 100)+`"`+strings.Repeat("x", 1<<20)+`"`+strings.Repeat("]", 100))
	v, err := selectFrom(doc, "$..*..*")
	expect(t, "scans", v, err, "!more than 256 MB")
	v, err = selectFrom(mustParse(t, "[1e999999999,1]"), "$.sum()")
	expect(t, "exponent", v, err, "!too large")
}

func FuzzPath(f *testing.F) {
	for _, path := range []string{"$..a[?(@.b in [1,'x'] && !(@.c =~ /x/i))]", "a['b','c'][-1:2].*", "$.concat($..a.sum(), 'x')", "$.a.stddev()"} {
		f.Add(path, `{"a":[{"b":1,"c":"y"},2.5,null]}`)
	}
	f.Fuzz(func(t *testing.T, path, text string) {
		doc, err := Parse(text)
		p, err2 := Compile(path)
		if err != nil || err2 != nil {
			return
		}
		before := doc.String()
		if _, _ = p.Select(doc); doc.String() != before || mustParse(t, before).String() != before {
			t.Fatalf("%s became %s", before, doc)
		}
		if p.Delete(doc) == nil && len(doc.String()) >= len(before) {
			t.Fatalf("deleting from %s left %s", before, doc)
		}
	})
}
