package contents

import (
	"bufio"
	"cmp"
	"encoding/hex"
	"errors"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/digest"
	"github.com/weirflow/weir/processors"
)

type hashConfig struct {
	Algorithm string `prop:"hashAlgorithm" default:"SHA-256" choices:"SHA-256|SHA-224|SHA-384|SHA-512|SHA-512/224|SHA-512/256|SHA3-224|SHA3-256|SHA3-384|SHA3-512|BLAKE2-160|BLAKE2-256|BLAKE2-384|BLAKE2-512|MD2|MD5|SHA-1|SHA" doc:"BLAKE2 is BLAKE2b, and SHA is SHA-1. Collisions can be forged for MD2, MD5 and SHA-1."`
	Attribute string `prop:"attributeName" aka:"Hash Attribute Name" doc:"The attribute to write, in place of content_ and the algorithm."`
	FailEmpty bool   `prop:"failWhenContentEmpty" aka:"fail_when_empty" default:"false" doc:"Send a FlowFile without content to failure."`
}

// Hash returns the type CryptographicHashContent.
func Hash() *processors.Type {
	return processors.Define(processors.Spec{
		Type: "CryptographicHashContent", Category: category,
		Summary: "Puts a hash of the content in an attribute.",
		Relationships: []processors.Relationship{
			{Name: processors.Success, Doc: "The FlowFile, with its hash."},
			{Name: processors.Failure, Doc: "An empty FlowFile, if that is to fail."},
		},
		Writes: []processors.Attribute{{Name: "content_SHA-256", Doc: "The hash in lower-case hexadecimal. The name follows the algorithm."}},
		Example: processors.Example{
			Doc:      "Put the SHA-256 in the attribute checksum.",
			YAML:     "properties: {attributeName: checksum}",
			Filename: "note.txt", Input: "hello", Output: "hello",
		},
		Pure: true,
	}, func(c hashConfig) (processors.Processor, error) {
		algorithm, err := digest.Named(c.Algorithm)
		attribute := cmp.Or(c.Attribute, "content_"+c.Algorithm)
		if attribute == flowfile.UUID {
			err = processors.Invalid("attributeName", "%s cannot be changed", attribute)
		}
		return eachOrFail(func(_ processors.Session, f *flowfile.FlowFile, in *bufio.Reader) error {
			if c.FailEmpty && f.Content.Size == 0 {
				return errors.New("it has no content, and failWhenContentEmpty is on")
			}
			h := algorithm()
			_, err := in.WriteTo(h)
			if err == nil {
				f.Set(attribute, hex.EncodeToString(h.Sum(nil)))
			}
			return err
		}), err
	})
}
