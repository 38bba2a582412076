package recordpath

import (
	"encoding/base64"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/weirflow/weir/flowfile/record"
)

func bytesOf(content string) record.Value { return (&record.Type{Kind: record.Bytes}).OfText(content) }

// content returns the bytes themselves, or the text of any other value.
func content(v record.Value) string {
	if v.Kind() == record.Bytes {
		return v.Text()
	}
	return v.String()
}

func (c *call) charset(i int) setting[encoding.Encoding] {
	return required(c, "character set", settingOf(c, i, "UTF-8", func(name string) (encoding.Encoding, error) {
		// The web's index takes ISO-8859-1 for Windows-1252, so it only supplies aliases.
		if found, _ := ianaindex.IANA.Encoding(name); found != nil {
			return found, nil
		}
		if found, _ := htmlindex.Get(name); found != nil {
			return found, nil
		}
		return nil, fmt.Errorf("there is no character set %s; try UTF-8, UTF-16 or ISO-8859-1", excerpt(name))
	}))
}

func toString(c *call) evaluator {
	charset := c.charset(1)
	return c.each(func(e *evaluation, here *Match, v record.Value) (record.Value, error) {
		charset, ok := charset(e, here)
		if !ok || v.Kind() != record.Bytes || charset == unicode.UTF8 && utf8.ValidString(v.Text()) {
			return record.StringOf(content(v)), nil
		}
		// A decoder puts U+FFFD for what it cannot read.
		text, err := charset.NewDecoder().String(v.Text())
		if err != nil || strings.ContainsRune(text, utf8.RuneError) {
			return v, fmt.Errorf("the bytes %s are not text in %s", v.Quoted(), charset)
		}
		return record.StringOf(text), nil
	})
}

func toBytes(c *call) evaluator {
	charset := c.charset(1)
	return c.each(func(e *evaluation, here *Match, v record.Value) (record.Value, error) {
		charset, ok := charset(e, here)
		if !ok || v.Kind() == record.Bytes {
			return v, nil
		}
		encoded, err := charset.NewEncoder().String(v.String())
		if err != nil {
			return v, fmt.Errorf("%s has a character that %s lacks", v.Quoted(), charset)
		}
		return bytesOf(encoded), nil
	})
}

func base64Encode(c *call) evaluator {
	return c.each(func(_ *evaluation, _ *Match, v record.Value) (record.Value, error) {
		encoded := base64.StdEncoding.EncodeToString([]byte(content(v)))
		if v.Kind() == record.Bytes {
			return bytesOf(encoded), nil
		}
		return record.StringOf(encoded), nil
	})
}

func base64Decode(c *call) evaluator {
	return c.each(func(_ *evaluation, _ *Match, v record.Value) (record.Value, error) {
		decoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(content(v), "=\r\n"))
		switch {
		case err != nil:
			return v, fmt.Errorf("%s is not in base64", v.Quoted())
		case v.Kind() == record.Bytes:
			return bytesOf(string(decoded)), nil
		case !utf8.Valid(decoded):
			return v, fmt.Errorf("%s does not decode to text in UTF-8; base64Decode(toBytes(…)) gives bytes", v.Quoted())
		}
		return record.StringOf(string(decoded)), nil
	})
}

func escapeJSON(c *call) evaluator {
	return c.each(func(_ *evaluation, _ *Match, v record.Value) (record.Value, error) {
		return record.StringOf(string((&record.JSONStyle{OmitMissing: true}).Append(nil, v, 0))), nil
	})
}

func unescapeJSON(c *call) evaluator {
	asRecord, throughout := c.boolean(1), c.boolean(2)
	return c.each(func(e *evaluation, here *Match, v record.Value) (record.Value, error) {
		if v.Kind() != record.String {
			// A reader has taken the text for what it says, as with 12 in a CSV file.
			return v, nil
		}
		if strings.TrimSpace(v.Text()) == "" {
			return record.Value{}, nil
		}
		parsed, err := record.ParseJSON(v.Text())
		if err != nil {
			return v, fmt.Errorf("%s is not JSON: %w", v.Quoted(), err)
		}
		outer, _ := asRecord(e, here)
		if inner, _ := throughout(e, here); !e.weigh(parsed, 1) || outer && inner {
			return parsed, nil
		}
		return withMaps(parsed, outer), nil
	})
}

// withMaps turns records into maps, except for the outermost if told so. It writes to v's items.
func withMaps(v record.Value, spareOutermost bool) record.Value {
	for i, item := range v.Items() {
		v.Items()[i] = withMaps(item, spareOutermost && v.Kind() == record.Array)
	}
	if v.Kind() == record.Record && !spareOutermost {
		return record.MapOf(v.Names(), v.Items())
	}
	return v
}
