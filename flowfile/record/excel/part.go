package excel

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/weirflow/weir/flowfile/record"
)

// maxToken bounds a tag, or the text of a cell. The longest that Excel allows takes a twentieth of it.
const maxToken = 4 << 20

var errLongToken = fmt.Errorf("a cell or a tag is longer than %d MB", maxToken>>20)

// A part is a cursor over the elements of one XML document in the archive. Prefixes
// are ignored, which also makes it read the strict variant of the format.
type part struct {
	decoder *xml.Decoder
	content *io.LimitedReader
	// open holds the names of the current element and those around it.
	open       []string
	attributes []xml.Attr
	// err is the first fault. After it the part seems to have ended.
	err error
}

func newPart(content io.Reader) *part {
	limited := &io.LimitedReader{R: content}
	return &part{decoder: xml.NewDecoder(limited), content: limited}
}

func (p *part) fail(cause error) {
	if p.err == nil {
		p.err = damaged(cause)
	}
}

// token returns nil at the end, which is also where the zip's checksum is compared.
func (p *part) token() xml.Token {
	if p.err != nil {
		return nil
	}
	p.content.N = maxToken
	token, err := p.decoder.RawToken()
	switch {
	case p.content.N == 0:
		p.fail(errLongToken)
	case err != nil && (len(p.open) > 0 || !errors.Is(err, io.EOF)):
		p.fail(err)
	}
	switch t := token.(type) {
	case xml.StartElement:
		if p.open, p.attributes = append(p.open, t.Name.Local), t.Attr; len(p.open) > record.MaxDepth {
			p.fail(fmt.Errorf("its XML nests more than %d levels deep", record.MaxDepth))
		}
	case xml.EndElement:
		if p.name(0) != t.Name.Local {
			p.fail(fmt.Errorf("the tag </%.50s> closes nothing", t.Name.Local))
		} else {
			p.open = p.open[:len(p.open)-1]
		}
	}
	if p.err != nil {
		return nil
	}
	return token
}

// next moves to the next element inside the open one at the given depth, or for 0 anywhere.
func (p *part) next(depth int) bool {
	for len(p.open) >= depth {
		switch p.token().(type) {
		case nil:
			return false
		case xml.StartElement:
			return true
		}
	}
	return false
}

// name returns that of the current element, or of the one so many levels above it.
func (p *part) name(up int) string {
	if up >= len(p.open) {
		return ""
	}
	return p.open[len(p.open)-1-up]
}

func (p *part) is(parent, name string) bool { return p.name(0) == name && p.name(1) == parent }

func (p *part) attribute(name string) string {
	for _, a := range p.attributes {
		if a.Name.Local == name && a.Name.Space != "xmlns" {
			return a.Value
		}
	}
	return ""
}

// text reads to the end of the current element.
func (p *part) text() string {
	var text strings.Builder
	for depth := len(p.open); len(p.open) >= depth && p.err == nil; {
		if data, ok := p.token().(xml.CharData); ok {
			if text.Write(data); text.Len() > maxToken {
				p.fail(errLongToken)
			}
		}
	}
	return text.String()
}

// richText reads to the end of a string, which may be made of runs. Their phonetic guides are not part of it.
func (p *part) richText() string {
	var text strings.Builder
	for depth := len(p.open); p.next(depth); {
		if p.name(0) == "t" && p.name(1) != "rPh" {
			if text.WriteString(unescape(p.text())); text.Len() > maxToken {
				p.fail(errLongToken)
			}
		}
	}
	return text.String()
}

const escapeSize = len("_x000D_")

// cutEscape reads an escape such as _x000D_ at the start of s.
func cutEscape(s string) (unit rune, ok bool) {
	if len(s) < escapeSize || s[:2] != "_x" || s[escapeSize-1] != '_' {
		return 0, false
	}
	n, err := strconv.ParseUint(s[2:escapeSize-1], 16, 16)
	return rune(n), err == nil
}

// unescape restores the characters that XML cannot hold. Half a surrogate pair is none, and stays as it is written.
func unescape(s string) string {
	if !strings.Contains(s, "_x") {
		return s
	}
	var out strings.Builder
	for s != "" {
		r, ok := cutEscape(s)
		size := escapeSize
		if ok && utf16.IsSurrogate(r) {
			low, _ := cutEscape(s[escapeSize:])
			r, size = utf16.DecodeRune(r, low), 2*escapeSize
			ok = r > 0xffff
		}
		if ok {
			out.WriteRune(r)
		} else {
			out.WriteByte(s[0])
			size = 1
		}
		s = s[size:]
	}
	return out.String()
}
