package flow_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/all"
)

const good = `version: 1
name: Spend
parameters:
  in: ./in
services:
  avro:
    type: AvroRecordSetWriter
processors:
  read:
    type: GetFile
    properties:
      inputDirectory: '#{in}'
  convert:
    type: ConvertRecord
    name: 转换
    properties:
      recordWriter: avro
    schedule:
      concurrentTasks: 2
    position: [400, -300]
  write:
    type: PutFile
    properties:
      directory: out
    terminate: [success]
connections:
  - {from: read, to: convert}
  - {from: convert, relationships: [success], to: write, backPressure: {count: 5}}
`

func load(text string) (*flow.Plan, error) {
	return flow.Load("f.yaml", []byte(text), all.Registry(), nil)
}

func TestAFlowIsWrittenBackAsItWas(t *testing.T) {
	plan, err := load(good)
	if err != nil {
		t.Fatal(err)
	}
	if text, err := plan.Definition.Marshal(); string(text) != good {
		t.Errorf("got %v\n%s", err, text)
	}
	first, second := plan.Links[0], plan.Links[1]
	if got := fmt.Sprint(first.ID, first.Relationships, first.BackPressure, second.BackPressure); got != "read->convert[success] {10000 1 GB} {5 1 GB}" {
		t.Errorf("the links are %s", got)
	}
}

func TestEachFaultIsReportedOnceWithItsLineAndAWayOut(t *testing.T) {
	for _, test := range []struct{ old, new, want string }{
		{"version: 1\n", "", "f.yaml:1: the version is missing"},
		{"version: 1", "version: 2\nfuture: key", `f.yaml:1: this Weir reads version 1, not "2"`},
		{"name: Spend", "nmae: Spend", `f.yaml:2: unknown key "nmae"; did you mean "name"?`},
		{"name: Spend", "name: a: b", "f.yaml:2: this is not valid YAML"},
		{"  in: ./in", "\tin: ./in", "f.yaml:4: this is not valid YAML (found character that cannot start any token); indent with spaces"},
		{"  in: ./in", "  in: a\n  in: b", `f.yaml:5: "in" is already defined on line 4`},
		{"'#{in}'", "#{in}", `f.yaml:12: inputDirectory: put the value in quotes`},
		{"directory: out", "directory: out #{in}", `f.yaml:24: directory: put the value in quotes`},
		{"'#{in}'", "'#{inn}'", `f.yaml:12: processor read: inputDirectory: unknown parameter "inn"; did you mean "in"?`},
		{"inputDirectory", "inputDirectry", `f.yaml:12: processor read: unknown property "inputDirectry"; did you mean "inputDirectory"?`},
		{"      directory: out\n", "", "f.yaml:21: processor write: directory: it is required"},
		{"GetFile", "GetFiles", `f.yaml:9: processor read: unknown type "GetFiles"; did you mean "GetFile"?`},
		{"    type: GetFile\n", "", "f.yaml:9: processor read: it needs a type"},
		{"AvroRecordSetWriter", "AvroWriter", `f.yaml:6: service avro: unknown type "AvroWriter"`},
		{"AvroRecordSetWriter", "AvroReader", "f.yaml:17: processor convert: recordWriter: AvroReader does not fit here"},
		{"concurrentTasks: 2", "concurrentTasks: 0", "f.yaml:19: processor convert: schedule.concurrentTasks: 0 is too small"},
		{"type: GetFile", "type: GetFile\n    schedule: {concurrentTasks: 2}", "f.yaml:9: processor read: schedule.concurrentTasks: GetFile runs one task at a time"},
		{"type: GetFile", "type: GetFile\n    dynamic: {a: b}", "f.yaml:11: processor read: a: GetFile takes no dynamic properties"},
		{"[400, -300]", "[400]", "f.yaml:20: processor convert: a position is two numbers"},
		{"    terminate: [success]\n", "", "f.yaml:21: processor write: the relationship success leads nowhere; connect it, or drop its FlowFiles with terminate: [success]"},
		{"terminate: [success]", "terminate: [sucess]", `f.yaml:21: processor write: PutFile has no relationship "sucess"; did you mean "success"?`},
		{"name: 转换", "terminate: success", "f.yaml:28: connection convert->write: success of convert is both connected and terminated"},
		{"to: write", "to: wirte", `f.yaml:28: connection convert->wirte: to: unknown processor "wirte"; did you mean "write"?`},
		{"count: 5", "count: lots", `f.yaml:28: connection convert->write: backPressure.count: "lots" is not a whole number`},
		{"{count: 5}}", "{count: 5}}\n  - {from: convert, to: read}", "f.yaml:29: connection convert->read: GetFile is a source and takes no input"},
		{"{count: 5}}", "{count: 5}, id: x}\n  - {from: read, to: write, id: x}", `f.yaml:29: connection read->write: the connection on line 28 has the id "x" too`},
		{"processors:", "processors:\n  log: {type: LogAttribute, terminate: success}", "f.yaml:9: processor log: nothing leads to it"},
		{"{count: 5}}", "{count: 5}}\n---\nversion: 1", "f.yaml:29: a second YAML document starts here"},
		{"directory: out", "directory: #", `f.yaml:24: directory: # starts a comment; if it is the value, put it in quotes`},
		{"directory: out", "directory: it's #{in}", `f.yaml:24: directory: put the value in quotes`},
		{"name: 转换", "name: 转换 #{in}", `f.yaml:15: name: put the value in quotes`},
		{"concurrentTasks: 2", "concurrentTasks: #{in}", `f.yaml:19: concurrentTasks: put the value in quotes`},
		{"terminate: [success]", "terminate:\n      - #{in}", `f.yaml:26: put the value in quotes`},
		{"to: write", "to: [write, convert]", "f.yaml:28: connection: from and to each name one processor"},
		{"{from: read, to: convert}", "read -> convert", "f.yaml:27: connection: a connection is written as {from: a, to: b}"},
		{"{from: read, to: convert}", "{source: read, destination: convert}", "f.yaml:27: connection: a connection is written as"},
		{"{from: read,", "{form: read,", `f.yaml:27: connection: unknown key "form"; did you mean "from"?`},
		{good, "version: 1\nprocessors:\n  - a: {type: Funnel}\nconnections: [{from: a, to: a}]", "f.yaml:2: processors must be names with values"},
		{"  in: ./in", "  - in: ./in", "f.yaml:3: parameters must be names with values"},
		{"    properties:\n      directory: out", "    directory: out", `f.yaml:23: processor write: unknown key "directory"; if it is a property, put it under properties`},
		{"terminate:", "terminat:", `f.yaml:25: processor write: unknown key "terminat"; did you mean "terminate"?`},
		{"name: 转换", "<<: text", "f.yaml:15: << takes keys with values"},
		{"{count: 5}}", "{count: 5}}\n  - {from: read, to: convert}", "f.yaml:29: connection read->convert: another connection takes success from read to convert already"},
		{"in: ./in", "in: '#{a}'\n  a: 'x#{in}'", `f.yaml:13: processor read: inputDirectory: the parameter "in" refers to itself: in -> a -> in`},
		{"in: ./in", "in: x\n  a: '#{a}'", `f.yaml: parameter a: the parameter "a" refers to itself`},
		{good, "# nothing", "f.yaml:1: the file is empty"},
		{good, "a,b\n1,2\n", "f.yaml:1: this is not a flow file"},
		{good, "a: &a [*a]", "f.yaml: the file nests too deep, or its aliases expand"},
	} {
		_, err := load(strings.Replace(good, test.old, test.new, 1))
		if err == nil || !strings.HasPrefix(err.Error(), test.want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%q gives\n%v\nwant only\n%s", test.new, err, test.want)
		}
	}
}

func TestAllFaultsAreListedInOrder(t *testing.T) {
	_, err := load(strings.NewReplacer("to: write", "to: wirte", "name: Spend", "nmae: x", "GetFile", "Get").Replace(good))
	var lines []int
	for _, p := range err.(flow.Problems) { //nolint:errorlint // Load returns it unwrapped.
		lines = append(lines, p.Line)
	}
	if fmt.Sprint(lines) != "[2 9 28]" {
		t.Errorf("got %v", err)
	}
}

func TestAFileAsWindowsSavesItLoads(t *testing.T) {
	if _, err := load("\ufeff" + strings.ReplaceAll(good, "\n", "\r\n")); err != nil {
		t.Error(err)
	}
}

func TestStepsComeInFlowOrderAndLoopsAreFound(t *testing.T) {
	plan, err := load(`version: 1
processors:
  end: {type: LogAttribute, terminate: success}
  b: {type: ConvertRecord}
  a: {type: LogAttribute}
  self: {type: ConvertRecord}
  source: {type: GenerateFlowFile}
connections:
  - {from: source, to: a}
  - {from: a, to: b}
  - {from: b, relationships: failure, to: a}
  - {from: b, to: self}
  - {from: self, relationships: failure, to: self}
  - {from: self, to: end}
  - {from: self, relationships: failure, to: end}
`)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, s := range plan.Steps {
		got = append(got, s.Definition.ID)
	}
	for _, l := range plan.Links[1:] {
		got = append(got, fmt.Sprint(l.ID, "=", l.InLoop()))
	}
	if want := "[source a b self end a->b=true b->a=true b->self=false self->self=true self->end=false self->end:failure=false]"; fmt.Sprint(got) != want {
		t.Errorf("got %v\nwant %s", got, want)
	}
}

func FuzzAnyTextSurvivesWritingBack(f *testing.F) {
	for _, seed := range []string{"", "null", "~", "007", "a: b", " x ", "#{a}", "a #{b}", "\n\na\n", "a\n  b\n", "a \nb", "\t", "<<", "客戶", "'\"", "!x", "*", "a\r\n", "\x00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, "")
		value := processors.Value{Shape: processors.Scalar, Text: text}
		d := &flow.Definition{Parameters: []flow.Parameter{{Name: text, Value: text}}, Processors: []flow.Processor{{ID: "p", Component: processors.Component{
			Type: "T", Properties: []processors.Setting{{Key: "list", Value: processors.Value{Shape: processors.List, Items: []processors.Value{value}}}},
		}}}}
		written, err := d.Marshal()
		if err != nil {
			t.Fatal(err)
		}
		again, err := flow.Parse("f", written)
		if err != nil || again.Parameters[0] != d.Parameters[0] || again.Processors[0].Properties[0].Value.Items[0].Text != text {
			t.Errorf("%q came back as %+v, %v from\n%s", text, again, err, written)
		}
	})
}

func FuzzLoad(f *testing.F) {
	f.Add(good)
	f.Fuzz(func(t *testing.T, text string) {
		if plan, err := load(text); (plan == nil) == (err == nil) {
			t.Errorf("got the plan %v with the error %v", plan, err)
		}
	})
}
