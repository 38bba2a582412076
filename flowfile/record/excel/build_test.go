package excel

import (
	"archive/zip"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/internal/recordtest"
)

func source(content string, options ReadOptions) record.Source {
	return NewSource(recordtest.Open(content), options)
}

// parts are the documents of a workbook, by name.
type parts map[string]string

// zip stores the parts without compression, so that a fuzzer can see into them.
func (p parts) zip(t testing.TB) string {
	var out strings.Builder
	archive := zip.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(p)) {
		w, err := archive.CreateHeader(&zip.FileHeader{Name: name})
		if err == nil {
			_, err = io.WriteString(w, p[name])
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func (p parts) with(name, content string) parts {
	p[name] = content
	return p
}

// formatted gives the style 1 a number format: a built-in one by its id, or a code.
func (p parts) formatted(format string) parts {
	id, custom := format, ""
	if n, err := strconv.Atoi(format); err != nil || n == 0 {
		id, custom = "164", `<numFmt numFmtId="164" formatCode='`+format+`'/>`
	}
	return p.with("xl/styles.xml", `<styleSheet><numFmts>`+custom+`</numFmts><cellStyleXfs><xf numFmtId="14"/></cellStyleXfs>`+
		`<cellXfs><xf numFmtId="0"/><xf numFmtId="`+id+`"/></cellXfs></styleSheet>`)
}

func (p parts) in1904() parts {
	return p.with("xl/workbook.xml", strings.Replace(p["xl/workbook.xml"], "<sheets>", `<workbookPr date1904="1"/><sheets>`, 1))
}

func (p parts) hiding(sheet string) parts {
	return p.with("xl/workbook.xml", strings.Replace(p["xl/workbook.xml"], `name="`+sheet, `state="hidden" name="`+sheet, 1))
}

// book makes the sheets S1, S2 and so on from the XML of their rows.
func book(sheets ...string) parts {
	link := func(id, kind, target string) string {
		return `<Relationship Id="` + id + `" Type="http://purl.oclc.org/ooxml/` + kind + `" Target="` + target + `"/>`
	}
	p := parts{"_rels/.rels": "<Relationships>" + link("1", "officeDocument", "/xl/workbook.xml") + "</Relationships>"}
	list, links := "", link("a", "styles", "styles.xml")+link("b", "sharedStrings", "Texts.xml")
	for i, rows := range sheets {
		name := fmt.Sprint("S", i+1)
		list, links = list+`<sheet name="`+name+`" r:id="`+name+`"/>`, links+link(name, "worksheet", name+".xml")
		p["xl/"+name+".xml"] = "<x:worksheet><x:sheetData>" + rows + "</x:sheetData></x:worksheet>"
	}
	return p.with("xl/workbook.xml", "<workbook><sheets>"+list+"</sheets></workbook>").
		with("xl/_rels/workbook.xml.rels", "<Relationships>"+links+"</Relationships>")
}

// grid turns lines of cells between bars into rows. A cell is XML, a number, or else text.
func grid(lines ...string) string {
	var out strings.Builder
	for _, line := range lines {
		out.WriteString("<row>")
		for text := range strings.SplitSeq(line, "|") {
			if _, err := strconv.ParseFloat(text, 64); err == nil || text == "" {
				text = "<c><v>" + text + "</v></c>"
			} else if text[0] != '<' {
				text = `<c t="inlineStr"><is><t>` + strings.TrimPrefix(text, "'") + "</t></is></c>"
			}
			out.WriteString(text)
		}
		out.WriteString("</row>")
	}
	return out.String()
}
