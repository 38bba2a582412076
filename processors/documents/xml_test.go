package documents_test

import (
	"strings"
	"testing"

	"github.com/weirflow/weir/processors/documents"
)

const (
	prologue = `<?xml version="1.0" encoding="UTF-8"?>`
	feed     = `<f:feed xmlns:f="urn:f" xmlns="urn:d"><!-- c --><item id="1" f:n="a&#10;b
c">x &amp; <![CDATA[<y>]]></item><item id="007"><p>1.50</p><p xmlns:f="urn:g"/></item></f:feed>`
)

func TestEvaluateXPath(t *testing.T) {
	const attributes, dtd = "properties: {destination: flowfile-attribute}\n", "properties: {Validate DTD: true, returnType: string}\ndynamic: {a: /a}"
	try(t, documents.EvaluateXPath(), []trial{
		{name: "attributes", input: feed, to: "matched",
			settings:   attributes + `dynamic: {text: "/*:feed/item/text()", id: "//item[2]/@id", n: "//@*:n", count: count(//p), has: boolean(//q), no: //q, ns: namespace-uri(/f:feed), literal: "'*:a'"}`,
			attributes: map[string]string{"text": "x & <y>", "id": "007", "n": "a\nb c", "count": "2", "has": "false", "no": "", "ns": "urn:f", "literal": "*:a"}},
		{name: "node", settings: "dynamic: {a: '//p[1]/..'}", input: feed, to: "matched",
			want: prologue + `<item id="007" xmlns="urn:d" xmlns:f="urn:f"><p>1.50</p><p xmlns:f="urn:g"></p></item>`},
		{name: "one node twice", settings: "dynamic: {a: '//b/..'}", input: "<a><b/><!--c--><b/></a>", to: "matched", want: prologue + "<a><b></b><!--c--><b></b></a>"},
		{name: "no node", settings: "dynamic: {a: //q}", input: feed, to: "unmatched"},
		{name: "no paths", settings: attributes, input: feed, to: "unmatched"},
		{name: "several nodes", settings: "dynamic: {a: //item}", input: feed, to: "failure", log: "more than one node"},
		{name: "no nodeset", settings: "dynamic: {a: count(//p)}", input: feed, to: "failure", log: "set returnType to string"},
		{name: "declared encoding", settings: dtd, input: "<?xml version='1.0' encoding='ISO-8859-1'?><a>\xe9</a>", to: "matched", want: "é"},
		{name: "UTF-16", settings: dtd, input: "\xff\xfe<\x00a\x00>\x00\xe9\x00<\x00/\x00a\x00>\x00", to: "matched", want: "é"},
		{name: "doctype", settings: "dynamic: {a: /a}", input: "<!DOCTYPE a><a/>", to: "failure", log: "allowDtd"},
		{name: "entities", settings: dtd, input: `<!DOCTYPE a [<!ENTITY x "&#233;"><!ENTITY y '&x;&x;'>]><a>&y;</a>`, to: "matched", want: "éé"},
		{name: "external entity", settings: dtd, input: `<!DOCTYPE a [<!ENTITY x SYSTEM "absent.txt">]><a>&x;</a>`, to: "failure", log: "nothing is fetched"},
		{name: "expansion", settings: dtd, input: `<!DOCTYPE a [<!ENTITY x "` + strings.Repeat("x", 10_000) + `"><!ENTITY y "` + strings.Repeat("&x;", 10_000) + `">]><a>&y;</a>`,
			to: "failure", log: "could expand"},
	})
	refuses(t, documents.EvaluateXPath(), map[string]string{
		"properties: {}": "exactly one", "dynamic: {a: '/a['}": "not valid XPath", "dynamic: {a: nope(/a)}": "not valid XPath", "dynamic: {a: /a b}": "not valid XPath",
	})
}

func TestSplitXML(t *testing.T) {
	trials := []trial{
		{name: "children", input: feed, to: "split", attributes: map[string]string{"fragment.index": "1", "fragment.count": "2"},
			want: prologue + `<item id="1" f:n="a&#10;b c" xmlns="urn:d" xmlns:f="urn:f">x &amp; &lt;y&gt;</item>|` +
				prologue + `<item id="007" xmlns="urn:d" xmlns:f="urn:f"><p>1.50</p><p xmlns:f="urn:g"></p></item>`},
		{name: "deeper", settings: "properties: {Split Depth: 2}", input: feed, to: "split",
			want: prologue + `<p xmlns="urn:d" xmlns:f="urn:f">1.50</p>|` + prologue + `<p xmlns:f="urn:g" xmlns="urn:d"></p>`},
		{name: "shadowed namespace", input: `<a xmlns="1"><b xmlns="2"/><b/></a>`, to: "split", want: prologue + `<b xmlns="2"></b>|` + prologue + `<b xmlns="1"></b>`},
		{name: "no parts", input: "<a>text</a>", to: "original", attributes: map[string]string{"fragment.count": "0"}},
	}
	for input, reason := range map[string]string{
		"": "no root element", "<a><b/>\n<b>": "line 2: it is cut short", "<a><b></a>": "closes no open element", "<a/><a/>": "second root",
		"{}": "outside the root", `<a><b x="1" x="2"/></a>`: "comes twice", "<a><b>\xff</b></a>": "UTF-8", "<!DOCTYPE a><a/>": "DOCTYPE",
		"<a>&x;</a>": "entity", strings.Repeat("<a>", 2000): "nested more than", "<?xml version='1.0' encoding='US-ASCII'?><a>\xe9</a>": "does not decode",
	} {
		trials = append(trials, trial{name: reason, input: input, to: "failure", log: reason})
	}
	try(t, documents.SplitXML(), trials)
}
