package contents

import (
	"bufio"
	"context"
	"errors"
	"io"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/content"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/contents/internal/sniff"
)

const mimeExtension, mimeCharset = "mime.extension", "mime.charset"

type identifyConfig struct {
	UseFilename bool `prop:"useFilenameInDetection" default:"true" doc:"Let the filename's extension narrow down what the content shows. It cannot contradict it."`
}

// Identify returns the type IdentifyMimeType.
func Identify() *processors.Type {
	return processors.Define(processors.Spec{
		Type: "IdentifyMimeType", Category: category,
		Summary:       "Tells the format of the content from its first 4 KB.",
		Doc:           "It knows some 200 formats. As in NiFi, JSON and CSV are `text/plain` unless the filename says what they are.",
		Relationships: []processors.Relationship{{Name: processors.Success, Doc: "Every FlowFile."}},
		Writes: []processors.Attribute{
			{Name: flowfile.MIMEType, Doc: "The type, or " + octetStream + " if it is not known."},
			{Name: mimeExtension, Doc: "The usual extension, such as `.gz`, or nothing."},
			{Name: mimeCharset, Doc: "The likely character set, if the type starts with `text/`."},
		},
		Example: processors.Example{
			Doc:      "Trust only the content, and not the name.",
			YAML:     "properties: {useFilenameInDetection: false}",
			Filename: "report", Input: "%PDF-1.7\n", Output: "%PDF-1.7\n",
		},
		Pure: true,
	}, func(c identifyConfig) (processors.Processor, error) { return processors.Each(c.identify), nil })
}

func (c identifyConfig) identify(_ context.Context, s processors.Session, f *flowfile.FlowFile) error {
	start, name := make([]byte, min(f.Content.Size, sniff.Size)), ""
	err := read(s, f, func(in *bufio.Reader) error {
		_, err := io.ReadFull(in, start)
		return err
	})
	if errors.Is(err, content.ErrDamaged) {
		// There is no failure to send it to. The next processor that reads it has one.
		s.Log().Warn(err.Error())
		start = nil
	} else if err != nil {
		return err
	}
	if c.UseFilename {
		name = f.Get(flowfile.Filename)
	}
	t := sniff.Identify(start, name)
	f.Attributes = f.Attributes.Without(mimeCharset).WithAll([]string{flowfile.MIMEType, mimeExtension}, []string{t.Name, t.Extension})
	if t.Charset != "" {
		f.Set(mimeCharset, t.Charset)
	}
	s.Transfer(f, processors.Success)
	return nil
}
