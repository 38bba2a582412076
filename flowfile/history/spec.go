package history

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const maxNameLength = 200

// A Spec says what the entries of a dataset's history are. Kind and Field tell it from the dataset's others.
type Spec struct {
	// Kind names the processor's method, such as "exact".
	Kind  string `json:"kind"`
	Field string `json:"field"`
	Width int    `json:"width"`
	// Source says what makes the entries, such as "768 numbers from the model x". Entries from two sources cannot be compared.
	Source string `json:"source"`
}

// CheckDataset returns an error unless a dataset may have this name.
func CheckDataset(name string) error {
	workspace, own, found := strings.Cut(name, "/")
	if !found {
		return fmt.Errorf("%q is not a dataset's name; write WORKSPACE/NAME", name)
	}
	return cmp.Or(CheckNamePart(workspace), CheckNamePart(own))
}

// CheckNamePart returns an error unless a dataset's name may have this on one side of its slash.
func CheckNamePart(part string) error {
	isOdd := strings.ContainsFunc(part, func(r rune) bool { return r == '/' || r == utf8.RuneError || unicode.IsControl(r) })
	if isOdd || strings.Trim(part, ".") == "" || part != strings.TrimSpace(part) || len(part) > maxNameLength {
		return fmt.Errorf("%.60q cannot name a workspace or a dataset, which takes 1 to %d bytes, not only dots, with no slash and no space at the ends", part, maxNameLength)
	}
	return nil
}
