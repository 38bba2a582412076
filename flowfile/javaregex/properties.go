package javaregex

import (
	"slices"
	"strings"
	"unicode"
)

// predefined returns \d, \h, \s, \v or \w.
func (t *translator) predefined(letter rune) set {
	switch letter {
	case 'h':
		return setIn(unicode.Zs).union(setOf("\t\u180e"))
	case 'v':
		return setOf(lineEnds + "\v\f")
	}
	name := map[rune]string{'d': "Digit", 's': "Space", 'w': "Word"}[letter]
	if t.flags.has('U') {
		return binary(fold(name))
	}
	return spansOf(posix[name])
}

var posix = map[string]string{
	"Lower": "az", "Upper": "AZ", "ASCII": "\x00\x7f", "Alpha": "azAZ", "Digit": "09", "Alnum": "azAZ09", "Word": "azAZ09__",
	"Punct": "!/:@[`{~", "Graph": "!~", "Print": " ~", "Blank": "  \t\t", "Cntrl": "\x00\x1f\x7f\x7f", "XDigit": "09afAF", "Space": "  \t\r",
}

// blocks are those in common use. Go has no table of them.
var blocks = map[string]span{
	"basiclatin": {0, 0x7f}, "latin1supplement": {0x80, 0xff}, "latinextendeda": {0x100, 0x17f}, "latinextendedb": {0x180, 0x24f},
	"combiningdiacriticalmarks": {0x300, 0x36f}, "greek": {0x370, 0x3ff}, "cyrillic": {0x400, 0x4ff}, "hebrew": {0x590, 0x5ff},
	"arabic": {0x600, 0x6ff}, "devanagari": {0x900, 0x97f}, "thai": {0xe00, 0xe7f}, "generalpunctuation": {0x2000, 0x206f},
	"currencysymbols": {0x20a0, 0x20cf}, "cjksymbolsandpunctuation": {0x3000, 0x303f}, "hiragana": {0x3040, 0x309f},
	"katakana": {0x30a0, 0x30ff}, "cjkunifiedideographs": {0x4e00, 0x9fff}, "hangulsyllables": {0xac00, 0xd7af},
	"halfwidthandfullwidthforms": {0xff00, 0xffef}, "emoticons": {0x1f600, 0x1f64f},
}

var separators = strings.NewReplacer("_", "", " ", "", "-", "")

func fold(name string) string { return strings.ToLower(separators.Replace(name)) }

// property reads the name after \p.
func (t *translator) property() set {
	name := string(t.next())
	if name == "{" {
		name = t.until("}")
	}
	s := t.named(name)
	if s == nil {
		t.fail(`\p{%.40s} is not a known class; try a category such as \p{L} or a script such as \p{IsLatin}`, name)
	}
	bare := strings.TrimPrefix(strings.TrimPrefix(name, "Is"), "java")
	if t.flags.has('i') && slices.Contains([]string{"lu", "ll", "lt", "lower", "upper", "lowercase", "uppercase", "titlecase"}, fold(bare)) {
		if posix[name] != "" && !t.flags.has('U') {
			return spansOf(posix["Alpha"])
		}
		return s.union(setIn(unicode.Lu, unicode.Ll, unicode.Lt))
	}
	return s
}

// named returns nil for an unknown name.
func (t *translator) named(name string) set {
	key, value, _ := strings.Cut(name, "=")
	switch key = fold(key); {
	case key == "sc", key == "script":
		return script(value)
	case key == "gc", key == "generalcategory":
		return category(value)
	case key == "blk", key == "block":
		return block(value)
	case strings.HasPrefix(name, "In"):
		return block(name[len("In"):])
	case strings.HasPrefix(name, "Is"):
		name = name[len("Is"):]
		return slices.Concat(binary(fold(name)), category(name), script(name)).tidy()
	case name == "javaWhitespace":
		return setIn(unicode.Z).intersect(setOf("\u00a0\u2007\u202f").negated()).union(spansOf("\t\r\x1c\x1f"))
	case strings.HasPrefix(name, "java"):
		return binary(fold(name[len("java"):]))
	case posix[name] != "" && t.flags.has('U'):
		return binary(key)
	case posix[name] != "":
		return spansOf(posix[name])
	}
	return category(name)
}

func block(name string) set {
	if found, known := blocks[fold(name)]; known {
		return set{found}
	}
	return nil
}

func category(name string) set {
	if table := unicode.Categories[name]; table != nil {
		return setIn(table)
	}
	return nil
}

func script(name string) set {
	for known, table := range unicode.Scripts {
		if len(known) == len(name) && fold(known) == fold(name) {
			return setIn(table)
		}
	}
	return nil
}

// binary returns a property of Unicode, or the meaning that (?U) gives to a POSIX name.
func binary(name string) set {
	switch name {
	case "alphabetic", "alpha":
		return setIn(unicode.L, unicode.Nl, unicode.Other_Alphabetic, unicode.Other_Lowercase, unicode.Other_Uppercase)
	case "alnum":
		return binary("alpha").union(setIn(unicode.Nd))
	case "word":
		return binary("alpha").union(setIn(unicode.Nd, unicode.M, unicode.Pc, unicode.Join_Control))
	case "letterordigit":
		return setIn(unicode.L, unicode.Nd)
	case "lowercase", "lower":
		return setIn(unicode.Ll, unicode.Other_Lowercase)
	case "uppercase", "upper":
		return setIn(unicode.Lu, unicode.Other_Uppercase)
	case "hexdigit", "xdigit":
		return setIn(unicode.Nd, unicode.Hex_Digit)
	case "assigned", "defined":
		return setIn(unicode.Cn).negated()
	case "blank":
		return setIn(unicode.Zs).union(setOf("\t"))
	case "graph":
		return setIn(unicode.Z, unicode.Cc, unicode.Cs, unicode.Cn).negated()
	case "print":
		return binary("graph").union(setIn(unicode.Zs))
	case "ascii":
		return spansOf(posix["ASCII"])
	}
	if table := plainProperties[name]; table != nil {
		return setIn(table)
	}
	return nil
}

var plainProperties = map[string]*unicode.RangeTable{
	"letter": unicode.L, "titlecase": unicode.Lt, "digit": unicode.Nd, "ideographic": unicode.Ideographic,
	"punctuation": unicode.P, "punct": unicode.P, "control": unicode.Cc, "cntrl": unicode.Cc, "isocontrol": unicode.Cc,
	"whitespace": unicode.White_Space, "space": unicode.White_Space, "spacechar": unicode.Z,
	"joincontrol": unicode.Join_Control, "noncharactercodepoint": unicode.Noncharacter_Code_Point,
}
