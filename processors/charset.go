package processors

import (
	"fmt"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/weirflow/weir/flowfile/names"
)

// A Charset is a character set by any of its usual names. Encoding is nil while it is unset.
type Charset struct {
	Encoding encoding.Encoding
}

// UnmarshalText looks the name up.
func (c *Charset) UnmarshalText(name []byte) error {
	if c.Encoding = findEncoding(string(name)); c.Encoding == nil || c.Encoding == encoding.Replacement {
		return fmt.Errorf("unknown character set %.60q; try a name such as UTF-8, Windows-1251, GBK or Big5", name)
	}
	return nil
}

func findEncoding(name string) encoding.Encoding {
	// These are Java's, and the indexes lack them or take them for Windows-1252.
	switch folded := names.Fold(name); {
	case folded == "utf32":
		return unmarkedUTF32{utf32.UTF32(utf32.BigEndian, utf32.UseBOM)}
	case folded == "utf32be":
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case folded == "utf32le":
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case folded == "ascii":
		name = "US-ASCII"
	case strings.HasPrefix(folded, "iso8859") && len(folded) <= len("iso885915"):
		name = "ISO-8859-" + strings.TrimPrefix(folded, "iso8859")
	}
	// The web's index knows more aliases, but takes ISO-8859-1 for Windows-1252, so it comes second.
	found, _ := ianaindex.IANA.Encoding(name)
	if found == nil {
		found, _ = htmlindex.Get(name)
	}
	return found
}

// unmarkedUTF32 follows a byte order mark, but writes none.
type unmarkedUTF32 struct{ encoding.Encoding }

func (unmarkedUTF32) NewEncoder() *encoding.Encoder {
	return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM).NewEncoder()
}
