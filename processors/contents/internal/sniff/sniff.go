// Package sniff tells a format from the start of its content and its file name, and names it as NiFi does.
package sniff

import (
	"bytes"
	"mime"
	"path"
	"strings"

	"github.com/gabriel-vasile/mimetype"
	"golang.org/x/text/encoding/ianaindex"
)

// Size is how much of the content is looked at.
const Size = 4096

// A Type is a format.
type Type struct{ Name, Extension, Charset string }

// Identify takes up to Size bytes, and a filename that may be empty.
func Identify(start []byte, filename string) Type {
	t := bySignature(start)
	if t.Name == unknown && len(start) > 0 {
		t = detect(start)
	}
	if named, general := byExtension(strings.ToLower(path.Ext(filename))); general != "" && (t.Name == general || t.Name == unknown) {
		t.Name, t.Extension = named.Name, named.Extension
	}
	if !strings.HasPrefix(t.Name, "text/") {
		t.Charset = ""
	}
	return t
}

func detect(start []byte) Type {
	found := mimetype.Detect(start)
	name, parameters, _ := mime.ParseMediaType(found.String())
	t := Type{Name: name, Extension: found.Extension(), Charset: parameters["charset"]}
	if t.Charset == "" && (isData(name) || strings.HasPrefix(name, "text/")) {
		t.Charset = charsetOf(start)
	}
	if encoding, _ := ianaindex.MIME.Encoding(t.Charset); encoding != nil {
		t.Charset, _ = ianaindex.MIME.Name(encoding)
	}
	if isData(name) {
		t.Name, t.Extension = text, ".txt"
	} else if other, differs := inNiFi(name); differs {
		t.Name, t.Extension = other.Name, other.Extension
	}
	return t
}

// charsetOf is for the kinds of text whose character set the library leaves out. It gives that of any plain text.
func charsetOf(start []byte) string {
	oneLine := append([]byte("text "), bytes.ReplaceAll(start, []byte("\n"), nil)...)
	_, parameters, _ := mime.ParseMediaType(mimetype.Detect(oneLine).String())
	return parameters["charset"]
}
