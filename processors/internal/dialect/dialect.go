// Package dialect holds the properties that say how a CSV file is punctuated. It imports only layers 0 to 3.
package dialect

import (
	"errors"
	"fmt"
	"strings"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/processors"
)

// Marks are the properties for reading. Embed it in the config struct.
type Marks struct {
	Separator Mark      `prop:"valueSeparator" doc:"What separates cells. Without it, comma, semicolon, tab and bar are told apart."`
	Quote     Character `prop:"quoteCharacter" default:"\"" doc:"What quotes a cell."`
	Escape    Character `prop:"escapeCharacter" doc:"What makes a separator, a quote or itself ordinary, such as a backslash. Before n, r and t it gives a line end or a tab."`
	Comment   Character `prop:"commentMarker" doc:"What starts a line that is to be passed over."`
}

// Check blames marks that could not be told apart.
func (m Marks) Check() (err error) {
	for _, other := range []struct {
		key string
		is  Character
	}{{"escapeCharacter", m.Escape}, {"commentMarker", m.Comment}} {
		if other.is != 0 && strings.ContainsRune(string(m.Separator), rune(other.is)) {
			err = errors.Join(err, processors.Invalid(other.key, "it cannot be part of the valueSeparator"))
		}
	}
	return errors.Join(err, CheckSeparator(m.Separator, m.Quote))
}

// A Mark is punctuation in a CSV file. It may be typed as \t, \n, \r, \u0001 or "tab".
type Mark string

// UnmarshalText reads a mark.
func (m *Mark) UnmarshalText(text []byte) error {
	if strings.EqualFold(string(text), "tab") {
		text = []byte("\t")
	}
	*m = Mark(text)
	if v, err := record.ParseJSON(`"` + string(text) + `"`); err == nil {
		*m = Mark(v.Text())
	}
	return nil
}

// A Character is a mark of one ASCII character.
type Character byte

// UnmarshalText reads a character.
func (c *Character) UnmarshalText(text []byte) error {
	var m Mark
	if _ = m.UnmarshalText(text); len(m) != 1 || strings.ContainsAny(string(m), "\x00\r\n") {
		return fmt.Errorf("%q is not one ASCII character", text)
	}
	*c = Character(m[0])
	return nil
}

// CheckSeparator blames valueSeparator if it could not be told from other punctuation.
func CheckSeparator(separator Mark, quote Character) error {
	if strings.ContainsAny(string(separator), "\r\n"+string(rune(quote))) {
		return processors.Invalid("valueSeparator", "it cannot contain the quote character or a line break")
	}
	return nil
}
