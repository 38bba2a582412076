package function

import (
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/google/uuid"
)

func encodingFunctions() []Function {
	return append(escapeFunctions(),
		change("urlEncode", "Encoded for a URL's query, with `+` for a space.", func(text string) (string, error) {
			return javaURL.Replace(url.QueryEscape(text)), nil
		}),
		change("urlDecode", "Undoes urlEncode.", func(text string) (string, error) { return decoded(url.QueryUnescape(text)) }),
		change("base64Encode", "In Base64.", func(text string) (string, error) { return base64.StdEncoding.EncodeToString([]byte(text)), nil }),
		change("base64Decode", "Undoes base64Encode. The result must be text in UTF-8.", func(text string) (string, error) {
			bytes, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "="))
			return decoded(string(bytes), err)
		}),
		Function{
			Name: "hash", Doc: "Its digest in hexadecimal, by MD2, MD5, SHA-1, SHA-256, SHA-512, SHA3-256 or one of their other sizes.",
			Subject: Text, Parameters: parameters{{"algorithm", algorithm}}, Result: Text,
			call: func(v Value, a []Value) (Value, error) {
				return TextOf(hex.EncodeToString(a[0].notation.digest.Sum([]byte(v.text)))), nil
			},
		},
		nameBased("UUID3", "MD5", uuid.NewMD5),
		nameBased("UUID5", "SHA-1", uuid.NewSHA1),
	)
}

var javaURL = strings.NewReplacer("%2A", "*", "~", "%7E")

func decoded(text string, err error) (string, error) {
	if err == nil && !utf8.ValidString(text) {
		err = errors.New("the result is not text in UTF-8")
	}
	return text, err
}

func nameBased(name, by string, derive func(uuid.UUID, []byte) uuid.UUID) Function {
	return Function{
		Name: name, Doc: "The UUID that " + by + " makes of it within a namespace, which is a UUID.",
		Subject: Text, Parameters: parameters{{"namespace", Text}}, Result: Text, nullIs: passedOn,
		call: func(v Value, a []Value) (Value, error) {
			namespace, err := uuid.Parse(a[0].text)
			if err != nil && !a[0].IsNull() {
				return v, fmt.Errorf("the namespace %s is not a UUID", Excerpt(a[0].text))
			}
			return TextOf(derive(namespace, []byte(v.text)).String()), nil
		},
	}
}
