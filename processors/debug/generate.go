// Package debug has the processors for trying a flow out: one makes FlowFiles,
// and one shows them. It imports only layers 0 to 3.
package debug

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	mathrand "math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/processors"
)

type generateConfig struct {
	CustomText      *expr.Template       `prop:"customText" aka:"generate-ff-custom-text" widget:"code" doc:"The content. Without it, the content is random."`
	CharacterSet    processors.Charset   `prop:"characterSet" when:"customText!=" default:"UTF-8" doc:"How customText is encoded."`
	FileSize        expr.Template        `prop:"fileSize" when:"customText=" default:"0 B" doc:"The size of random content, such as 10 KB."`
	DataFormat      string               `prop:"dataFormat" when:"customText=" default:"Text" choices:"Text|Binary" doc:"Whether random content is printable."`
	UniqueFlowFiles bool                 `prop:"uniqueFlowFiles" when:"customText=" default:"false" doc:"Whether each FlowFile gets random content of its own. Otherwise all have the same, and a batch stores it once."`
	BatchSize       int                  `prop:"batchSize" default:"1" min:"1" doc:"How many FlowFiles to make each time, up to a million."`
	MIMEType        string               `prop:"mimeType" doc:"The value of the attribute mime.type."`
	Attributes      []processors.Dynamic `prop:",dynamic" doc:"An attribute to set. It may refer to those before it, and to uuid."`
}

// Generate returns the type GenerateFlowFile.
func Generate() *processors.Type {
	return processors.Define(processors.Spec{
		Type:          "GenerateFlowFile",
		Category:      "Debugging",
		Summary:       "Makes FlowFiles with given or random content.",
		Doc:           "It runs once a minute unless its schedule says otherwise.",
		Relationships: []processors.Relationship{{Name: processors.Success, Doc: "The new FlowFiles."}},
		Example: processors.Example{
			Doc:    "Make a small file every five seconds.",
			YAML:   "properties: {customText: \"Hello, ${who}\"}\ndynamic: {filename: hello.txt, who: world}\nschedule: {every: 5 sec}",
			Output: "Hello, world",
		},
		Source: true,
		Pure:   true,
		Every:  time.Minute,
	}, newGenerate)
}

func newGenerate(c generateConfig) (processors.Processor, error) {
	size, err := c.size(nil)
	switch {
	case err != nil && c.FileSize.Constant():
		return nil, processors.Invalid("fileSize", "%v", err)
	case c.BatchSize > 1_000_000:
		return nil, processors.Invalid("batchSize", "the most is 1000000")
	case slices.ContainsFunc(c.Attributes, func(a processors.Dynamic) bool { return a.Name == flowfile.UUID }):
		return nil, processors.Invalid(flowfile.UUID, "it identifies the FlowFile, and cannot be set")
	case c.CustomText != nil && (size > 0 || !c.FileSize.Constant()):
		return nil, processors.Invalid("fileSize", "it is for random content; remove it or customText")
	case c.CustomText != nil && (c.UniqueFlowFiles || c.DataFormat != "Text"):
		return nil, processors.Invalid("customText", "it needs dataFormat Text, and uniqueFlowFiles off")
	}
	g := &generate{generateConfig: c, constantSize: size}
	_, _ = rand.Read(g.seed[:])
	if c.CustomText != nil {
		if _, err := c.CharacterSet.Encoding.NewEncoder().String(c.CustomText.String()); err != nil {
			return nil, processors.Invalid("customText", "it has a character that the characterSet lacks")
		}
	}
	return g, nil
}

func (c *generateConfig) size(f *flowfile.FlowFile) (processors.Size, error) {
	text, err := c.FileSize.Eval(f)
	if err != nil {
		return 0, err
	}
	return processors.ParseSize(text)
}

type generate struct {
	generateConfig
	// constantSize is FileSize, if that is constant.
	constantSize processors.Size
	// seed gives the same random content each time without keeping it in memory.
	seed [32]byte
}

func (g *generate) Process(ctx context.Context, s processors.Session) error {
	var previous *flowfile.FlowFile
	for range g.BatchSize {
		if err := ctx.Err(); err != nil {
			return err
		}
		f := s.Create()
		if g.MIMEType != "" {
			f.Set(flowfile.MIMEType, g.MIMEType)
		}
		for _, attribute := range g.Attributes {
			value, err := attribute.Value.Eval(f)
			if err != nil {
				return fmt.Errorf("%s: %w", attribute.Name, err)
			}
			f.Set(attribute.Name, value)
		}
		if previous != nil && !g.UniqueFlowFiles && g.FileSize.Constant() && (g.CustomText == nil || g.CustomText.Constant()) {
			f.Content = previous.Content
		} else if err := g.write(s, f); err != nil {
			return err
		}
		s.Transfer(f, processors.Success)
		previous = f
	}
	return nil
}

func (g *generate) write(s processors.Session, f *flowfile.FlowFile) (err error) {
	size := g.constantSize
	if !g.FileSize.Constant() {
		if size, err = g.size(f); err != nil {
			return fmt.Errorf("fileSize: %w", err)
		}
	}
	var content io.Reader
	if g.CustomText != nil {
		text, err := g.CustomText.Eval(f)
		if err == nil {
			text, err = g.CharacterSet.Encoding.NewEncoder().String(text)
		}
		if err != nil {
			return fmt.Errorf("customText: %w", err)
		}
		content = strings.NewReader(text)
	} else {
		seed := g.seed
		if g.UniqueFlowFiles {
			_, _ = rand.Read(seed[:])
		}
		if content = io.LimitReader(mathrand.NewChaCha8(seed), int64(size)); g.DataFormat == "Text" {
			content = printable{content}
		}
	}
	w := s.Write(f)
	_, err = io.CopyBuffer(w, content, make([]byte, min(size+1, 32<<10)))
	return cmp.Or(err, w.Close())
}

// printable maps random bytes to letters, digits, spaces and line breaks.
type printable struct{ random io.Reader }

func (p printable) Read(buf []byte) (int, error) {
	const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 \n"
	n, err := p.random.Read(buf)
	for i, b := range buf[:n] {
		buf[i] = alphabet[int(b)%len(alphabet)]
	}
	return n, err
}
