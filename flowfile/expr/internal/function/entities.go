package function

import (
	"html"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
)

const (
	markupNames = "quot amp lt gt "
	latin1Names = `nbsp iexcl cent pound curren yen brvbar sect uml copy ordf laquo not shy reg macr deg plusmn sup2 sup3 acute micro para middot
		cedil sup1 ordm raquo frac14 frac12 frac34 iquest Agrave Aacute Acirc Atilde Auml Aring AElig Ccedil Egrave Eacute Ecirc Euml
		Igrave Iacute Icirc Iuml ETH Ntilde Ograve Oacute Ocirc Otilde Ouml times Oslash Ugrave Uacute Ucirc Uuml Yacute THORN szlig
		agrave aacute acirc atilde auml aring aelig ccedil egrave eacute ecirc euml igrave iacute icirc iuml eth ntilde ograve oacute
		ocirc otilde ouml divide oslash ugrave uacute ucirc uuml yacute thorn yuml `
	symbolNames = `OElig oelig Scaron scaron Yuml fnof circ tilde Alpha Beta Gamma Delta Epsilon Zeta Eta Theta Iota Kappa Lambda Mu Nu Xi Omicron Pi
		Rho Sigma Tau Upsilon Phi Chi Psi Omega alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho
		sigmaf sigma tau upsilon phi chi psi omega thetasym upsih piv ensp emsp thinsp zwnj zwj lrm rlm ndash mdash lsquo rsquo sbquo
		ldquo rdquo bdquo dagger Dagger bull hellip permil prime Prime lsaquo rsaquo oline frasl euro image weierp real trade alefsym larr
		uarr rarr darr harr crarr lArr uArr rArr dArr hArr forall part exist empty nabla isin notin ni prod sum minus lowast radic prop
		infin ang and or cap cup int there4 sim cong asymp ne equiv le ge sub sup nsub sube supe oplus otimes perp sdot lceil rceil lfloor
		rfloor lang rang loz spades clubs hearts diams`
)

var (
	xmlEntities   = entitiesNamed(markupNames + "apos")
	html3Entities = entitiesNamed(markupNames + latin1Names)
	html4Entities = entitiesNamed(markupNames + latin1Names + symbolNames)
)

type entityTable struct {
	byCharacter map[rune]string
	byEntity    map[string]rune
}

// An entitySet makes its table when that is first needed.
type entitySet func() entityTable

func entitiesNamed(names string) entitySet {
	return sync.OnceValue(func() entityTable {
		t := entityTable{map[rune]string{}, map[string]rune{}}
		for name := range strings.FieldsSeq(names) {
			entity := "&" + name + ";"
			r, _ := utf8.DecodeRuneInString(html.UnescapeString(entity))
			// HTML 5 has moved these two.
			if old, moved := map[string]rune{"lang": 0x2329, "rang": 0x232a}[name]; moved {
				r = old
			}
			t.byCharacter[r], t.byEntity[entity] = entity, r
		}
		return t
	})
}

func (s entitySet) escape(text string) (string, error) {
	t := s()
	return escapeEach(text, func(r rune) string { return t.byCharacter[r] })
}

var entityShape = regexp.MustCompile(`&#?\w+;`)

// unescape leaves alone what it does not know.
func (s entitySet) unescape(text string) (string, error) {
	return entityShape.ReplaceAllStringFunc(text, func(entity string) string {
		if r, known := s().byEntity[entity]; known {
			return string(r)
		}
		digits, base := strings.ToLower(entity[2:len(entity)-1]), 10
		if hex, isHex := strings.CutPrefix(digits, "x"); isHex {
			digits, base = hex, 16
		}
		if code, err := strconv.ParseInt(digits, base, 32); err == nil && entity[1] == '#' && utf8.ValidRune(rune(code)) {
			return string(rune(code))
		}
		return entity
	}), nil
}
