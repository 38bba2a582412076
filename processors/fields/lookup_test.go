package fields_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/fields"
	"github.com/weirflow/weir/processors/proctest"
)

const (
	byCode   = "lookupService: {type: SimpleKeyValueLookupService, dynamic: {'7': seven, '007': Bond, '1': '10'}}"
	replaces = ", recordUpdateStrategy: replace-existing-values"
	divides  = ", routingStrategy: route-to-matched-unmatched"
	merges   = ", recordResultContents: record-fields"
	towns    = "zip;town;rank\n0150;Oslo;1\n22100; Lund ;\n"
)

func rowOf(properties string) string {
	return "lookupService: {type: CSVRecordLookupService, properties: {csvFile: towns.csv, lookupKeyColumn: zip, " + properties + "}}"
}

func cellOf(properties string) string {
	return strings.Replace(rowOf("lookupValueColumn: town, "+properties), "CSVRecord", "SimpleCsvFile", 1)
}

func writeTowns(t *testing.T, content string) {
	if err := os.WriteFile("towns.csv", []byte(content), 0o666); err != nil {
		t.Error(err)
	}
}

func TestLookup(t *testing.T) {
	t.Chdir(t.TempDir())
	writeTowns(t, towns)
	for name, c := range map[string]struct{ properties, dynamic, input, want string }{
		"keys are text":         {byCode + ", resultRecordPath: /b", "key: /a", "a,b\n007,x\n7,x\n07,x\n,x\n", "a,b\n007,Bond\n7,seven\n07,x\n,x"},
		"a computed key":        {byCode + ", resultRecordPath: '/${column}2'", "key: padLeft(/${column}, 3, '0')", "a\n7\n", "a,a2\n7,Bond"},
		"no match keeps fields": {byCode + ", resultRecordPath: /b", "key: /a", "a\n2\n", "a,b\n2,"},
		"no records":            {rowOf("") + merges + ", resultRecordPath: /", "key: /a", "a\n", "a,town,rank"},
		"several keys":          {byCode + ", resultRecordPath: /b", "key: /l[*]", `{"l":[7,1]}` + "\n" + `{"l":[7,null]}`, `{"l":[7,1],"b":null}` + "\n" + `{"l":[7,null],"b":"seven"}`},
		"in place":              {byCode + replaces, "x: /a\ny: /l[*]", `{"a":1,"l":[7,2,null]}`, `{"a":10,"l":["seven",2,null]}`},
		"a cell":                {cellOf("") + ", resultRecordPath: /o/t", "key: /z", `{"z":22100}`, `{"z":22100,"o":{"t":"Lund"}}`},
		"an untrimmed cell":     {cellOf("csvFormat: RFC4180, valueSeparator: ';'") + replaces, "key: /z", `{"z":22100}`, `{"z":" Lund "}`},
		"a whole row":           {rowOf("") + ", resultRecordPath: /o", "key: /z", `{"z":"0150","o":{"x":1}}`, `{"z":"0150","o":{"town":"Oslo","rank":"1"}}`},
		"a row's fields":        {rowOf("") + merges + ", resultRecordPath: /", "key: /z", "z,rank\n9,5\n0150,5\n22100,5\n", "z,rank,town\n9,5,\n0150,1,Oslo\n22100,,Lund"},
		"fields for no record":  {rowOf("") + merges + ", resultRecordPath: /o", "key: /z", `{"z":"0150"}`, `{"z":"0150","o":{"town":"Oslo","rank":"1"}}`},
		"nested records": {rowOf("") + merges + ", rootRecordPath: /l, resultRecordPath: /", "key: /z", `{"z":"22100","l":[{"z":"0150","rank":null},{"z":"9","rank":3}]}`,
			`{"z":"22100","l":[{"z":"0150","rank":1,"town":"Oslo"},{"z":"9","rank":3,"town":null}]}`},
		"text for the record": {byCode + merges + ", resultRecordPath: /", "key: /a", "a\n7\n", "failure: line 2: a result cannot replace"},
		"a bad key":           {byCode, "key: add(/a, 1)", "a\nx\n", "failure: not a number"},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, proctest.New(t, fields.Lookup(), settings(c.properties, c.dynamic)).Run(input(c.input)), c.input, c.want)
		})
	}
}

func TestRouting(t *testing.T) {
	for name, c := range map[string]struct{ properties, dynamic, input, matched, unmatched string }{
		"only routing":   {"", "key: /a", "a,b\n7,p\n2,q\n1,r\n,s\n", "a,b\n7,p\n1,r\n", "a,b\n2,q\n,s\n"},
		"no empty files": {", resultRecordPath: /b", "key: /a", "a\n7\n", "a,b\n7,seven\n", ""},
		"in place":       {replaces, "k: /l[*]", `{"l":[]} {"l":[1,null]} {"l":[null]} {"l":[1,2]}`, `{"l":[]}` + "\n" + `{"l":[10,null]}` + "\n", `{"l":[null]}` + "\n" + `{"l":[10,2]}` + "\n"},
		"nested": {", rootRecordPath: '/l[*]'", "key: /a", `{"l":[]} {"l":[{"a":1}]} {"l":[{"a":1},{"a":2}]}`,
			`{"l":[{"a":1}]}` + "\n", `{"l":[]}` + "\n" + `{"l":[{"a":1},{"a":2}]}` + "\n"},
	} {
		result := proctest.New(t, fields.Lookup(), settings(asLinesFor(c.input)+byCode+divides+c.properties, c.dynamic)).Run(input(c.input))
		for relationship, want := range map[string]string{"matched": c.matched, "unmatched": c.unmatched, processors.Success: ""} {
			if got := result.Files[relationship]; (got == nil) != (want == "") || got != nil && got[0].Content != want {
				t.Errorf("%s: %s has %v, want %s", name, relationship, got, want)
			}
		}
	}
}

func asLinesFor(content string) string {
	if strings.HasPrefix(content, "{") {
		return asLines + ", "
	}
	return ""
}

// The results of one batch are so large that they are written in several parts.
func TestLargeResultsKeepTheirRows(t *testing.T) {
	long := strings.Repeat("x", 1<<20)
	in, matched, unmatched := "k,n\n", "k,n\n", "k,n\n"
	for n := range 20 {
		in, matched, unmatched = in+fmt.Sprintf("a,%d\nb,%[1]d\n", n), matched+fmt.Sprintf("L,%d\n", n), unmatched+fmt.Sprintf("b,%d\n", n)
	}
	service := "lookupService: {type: SimpleKeyValueLookupService, dynamic: {a: " + long + "}}"
	result := proctest.New(t, fields.Lookup(), settings(service+divides+replaces, "key: /k")).Run(input(in))
	if got := strings.ReplaceAll(result.One(t, "matched").Content, long, "L"); got != matched || result.One(t, "unmatched").Content != unmatched {
		t.Errorf("got %.500s", got)
	}
}

func TestTheFileIsReadAgainWhenItChanges(t *testing.T) {
	t.Chdir(t.TempDir())
	writeTowns(t, "zip,town\n1,old\n")
	h := proctest.New(t, fields.Lookup(), settings(cellOf("")+replaces, "key: /z"))
	changed := false
	h.Around = func(ctx context.Context, s processors.Session, p processors.Processor) error {
		if err := p.Process(ctx, s); changed || err != nil {
			return err
		}
		changed = true
		writeTowns(t, "zip,town\n1,newer\n1,newest\n")
		return os.ErrClosed
	}
	result := h.Run(input("z\n1\n"))
	if expect(t, result, "", "z\nnewest"); !strings.Contains(result.Log, "line 3, column zip") {
		t.Errorf("no warning of the repeated key: %s", result.Log)
	}
}

func TestFlowFilesWaitWhileTheFileIsFaulty(t *testing.T) {
	for content, reason := range map[string]string{
		"": "no such file", "zap,town\n": `the nearest is "zap"`, "zip,name\n": "lookupValueColumn", "zip,town\n1,a\n,b\n": "line 3, column zip: the key is empty",
		"zip,town\n1,a\n1,b\n": `the key "1" is repeated`,
	} {
		t.Run(reason, func(t *testing.T) {
			if t.Chdir(t.TempDir()); content != "" {
				writeTowns(t, content)
			}
			h := proctest.New(t, fields.Lookup(), settings(cellOf("ignoreDuplicates: false")+replaces, "key: /z"))
			var fault error
			h.Around = func(ctx context.Context, s processors.Session, p processors.Processor) error {
				if fault == nil {
					fault = p.Process(ctx, s)
					writeTowns(t, towns)
				}
				return p.Process(ctx, s)
			}
			if expect(t, h.Run(input("z\n22100\n")), "", "z\nLund"); fault == nil || !strings.Contains(fault.Error(), reason) {
				t.Errorf("got %v", fault)
			}
		})
	}
}

func TestLookupProblems(t *testing.T) {
	for text, want := range map[string]string{
		"properties: {" + byCode + "}":                                     "needs a dynamic property",
		settings("", "key: /a"):                                            "lookupService: it is required",
		settings(byCode, "id: /a"):                                         "must be named key",
		settings(byCode+replaces, "id: trim(/a)"):                          "computes a value",
		settings(byCode+", resultRecordPath: b", "key: /a"):                "write /b",
		settings(byCode+", resultRecordPath: /", "key: /a"):                "record-fields",
		settings(rowOf(`valueSeparator: '"'`), "key: /a"):                  "quote character",
		settings(strings.Replace(byCode, "seven", "'${a}'", 1), "key: /a"): "cannot refer to attributes",
	} {
		if err := proctest.New(t, fields.Lookup(), text).Problems(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}
