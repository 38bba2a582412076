package main

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weirflow/weir/flow"
)

const (
	cleaning = `{"nodes": [
  {"id": "n1", "type": "project", "parameters": {"question": "a", "answer": "b"}},
  {"id": "n2", "type": "dedup-exact", "parameters": {"field": "question", "output": "question,answer"}}
]}`
	masking = `{"nodes": [
  {"id": "mask", "type": "mask-pii", "parameters": {"fields": ["email"], "with": "***"}},
  {"id": "near", "type": "dedup-semantic", "parameters": {"field": "q", "endpoint": "http://127.0.0.1:1/v1/embeddings", "model": "m", "apiKey": "hidden-key"}}
]}`
)

func TestAPipelineRunsAsItIsAndImported(t *testing.T) {
	f := newFolder(t)
	f.write("clean.json", cleaning)
	f.write("in/qa.csv", "a,b,c\nWhy?,So.,1\nWhy?,Because.,2\n")
	f.run("validate clean.json", 0, "4 processors, 3 connections")
	f.run("import clean.json -o imported.yaml", 0, "DedupExact", "supported", "The flow is in imported.yaml")
	for _, file := range []string{"clean.json", "imported.yaml"} {
		f.run("run "+file+" --param out=out-"+file, 0)
		if got := f.read("out-" + file + "/qa.csv"); got != "question,answer\nWhy?,Because.\n" {
			t.Errorf("%s gave %q", file, got)
		}
	}
	f.run("import clean.json -o clean.json", 2, "is the file to import")
	f.run("import imported.yaml", 2, "Weir imports Pipeline JSON")
}

func TestImportReportsWhatIsLeft(t *testing.T) {
	f := newFolder(t)
	f.write("mask.json", masking)
	var report flow.Report
	if err := json.Unmarshal([]byte(f.run("import mask.json -o mask.yaml --json", 0, `"services": []`, `"notes": []`)), &report); err != nil {
		t.Fatal(err)
	}
	if p := report.Processors; len(p) != 4 || p[1].Status != flow.Unsupported || p[2].Status != flow.Supported || report.Connections != 3 ||
		len(report.Todo) != 1 || !strings.Contains(report.Todo[0], "WEIR_SECRET_NODE2_APIKEY") {
		t.Errorf("the report is %+v", report)
	}
	if text := f.read("mask.yaml"); !strings.Contains(text, "email") || strings.Contains(text, "hidden-key") {
		t.Errorf("the flow file is\n%s", text)
	}
	f.run("run mask.json", 2, `processor mask: it is a placeholder for "mask-pii"`)
}

func TestAPipelineIsDroppedOnTheCanvas(t *testing.T) {
	f := serialFolder(t)
	f.write("clean.json", cleaning)
	f.write("mask.json", masking)
	s := f.serve()
	b := openBrowser(t, s)
	b.dropFile(f.dir+"/clean.json", spot{700, 700})
	b.edits(func() { b.click("#import .primary|Import") })
	b.sees(node("n2") + "|DedupExact")

	b.dropFile(f.dir+"/mask.json", spot{500, 650})
	b.sees(`[data-entry="mask"]|Weir has no node of the type "mask-pii"`)
	b.sees(".caution li|contacts 127.0.0.1:1")
	b.edits(func() { b.click("#import .primary|Add") })
	b.sees(node("mask") + "|placeholder")
	b.screenshots("pipeline")
	b.doubleClick(node("mask"))
	b.sees(`[data-key="fields"]|only keeps the setting`)
	b.screenshots("placeholder")
	b.click(`[data-tab="general"]`)
	b.fill(`[data-key="name"] input`, "Mask")
	b.apply()
	if text := s.yaml(); !strings.Contains(text, "fields: [email]") || strings.Contains(text, "hidden-key") {
		t.Errorf("the flow is\n%s", text)
	}
}

func TestATemplateRunsIntoItsFunnel(t *testing.T) {
	const template = `<template><snippet>
  <processors><id>1</id><type>org.apache.nifi.processors.standard.GenerateFlowFile</type>
    <config><properties><entry><key>generate-ff-custom-text</key><value>${greeting:toUpper()}</value></entry></properties></config></processors>
  <variables><entry><key>greeting</key><value>hello</value></entry></variables>
  <funnels><id>2</id></funnels>
  <connections><source><id>1</id></source><destination><id>2</id></destination></connections>
</snippet></template>`
	f := newFolder(t)
	f.write("hello.xml", template)
	f.run("run hello.xml --capture left --param greeting=hi", 0, "generate-flow-file->funnel leads nowhere, and holds 1 FlowFile")
	if left := f.list("left/*"); len(left) != 2 || f.read("left/"+filepath.Base(left[0])) != "HI" {
		t.Errorf("it captured %v", left)
	}
	f.write("cut.xml", template[:100])
	f.run("import cut.xml", 2, "cut.xml: the file is cut short")
}
