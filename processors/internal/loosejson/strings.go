package loosejson

import (
	"fmt"
	"unicode/utf8"

	"github.com/weirflow/weir/flowfile/jsonpath"
)

// CheckStrings applies the property maxStringLength, which counts characters.
func CheckStrings(v *jsonpath.Value, most int64) error {
	if v.Kind() == jsonpath.String && int64(len(v.Text())) > most && int64(utf8.RuneCountInString(v.Text())) > most {
		return fmt.Errorf("the string %.20q… has more than %d characters; raise maxStringLength", v.Text(), most)
	}
	for _, item := range v.Items() {
		if err := CheckStrings(item, most); err != nil {
			return err
		}
	}
	return nil
}
