package javaregex

import "fmt"

// lineEnds starts with the only one that regexp knows.
const lineEnds = "\n\r\u0085\u2028\u2029"

func (t *translator) lineEnds() string {
	if t.flags.has('d') {
		return lineEnds[:1]
	}
	return lineEnds
}

// anchor writes ^, $, or the anchor with that letter after a backslash.
func (t *translator) anchor(kind rune) {
	end, unbroken, lastEnd := setOf(t.lineEnds()).String(), "", `\n`
	if !t.flags.has('d') {
		// No line ends between CR and LF.
		unbroken, lastEnd = `(?!(?<=\r)\n)`, `(?:\r\n|`+end+`)`
	}
	linear, full := `\z`, `\z`
	switch everyLine := t.flags.has('m'); {
	case kind == '^' && everyLine:
		linear, full = `(?m:^)`, `(?:\A|(?<=`+end+`))(?!\z)`+unbroken
		t.seesBack, t.seesLines, t.seesLastLine = true, true, true
	case kind == '$' && everyLine:
		linear, full = `(?m:$)`, `(?=`+end+`|\z)`+unbroken
		t.seesLines = true
	case kind == '^', kind == 'A':
		linear, full, t.seesBack = `\A`, `\A`, true
	case kind == '$', kind == 'Z':
		full, t.seesLastLine = `(?=`+lastEnd+`?\z)`+unbroken, true
	case kind == 'G':
		full, t.backtracks = `\G`, true
	case kind == 'b', kind == 'B':
		shape := `(?<=%[1]s)(?!%[1]s)|(?<!%[1]s)(?=%[1]s)`
		if kind == 'B' {
			shape = `(?<=%[1]s)(?=%[1]s)|(?<!%[1]s)(?!%[1]s)`
		}
		linear, full = `\`+string(kind), fmt.Sprintf(shape, t.predefined('w'))
		t.seesBack, t.backtracks = true, t.backtracks || t.flags.has('U')
	}
	if t.linear {
		full = linear
	}
	t.write("(?:" + full + ")")
}
