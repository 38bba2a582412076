package contents

import (
	"fmt"
	"io"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/processors"
)

type expansionConfig struct {
	MaxExpanded *processors.Size `prop:"maximumExpandedSize" panel:"Limits" min:"1 B" doc:"The most that one FlowFile may expand to, so that a small one cannot fill the disk. By default it is 100 MB plus 250 times the FlowFile's size."`
}

// limit returns a writer that takes no more than f may expand to.
func (c expansionConfig) limit(out io.Writer, f *flowfile.FlowFile) io.Writer {
	most := processors.Size(record.MaxExpansion(f.Content.Size))
	if c.MaxExpanded != nil {
		most = *c.MaxExpanded
	}
	return &limitedWriter{out: out, most: most}
}

type limitedWriter struct {
	out           io.Writer
	most, written processors.Size
}

func (w *limitedWriter) Write(p []byte) (int, error) {
	if w.written += processors.Size(len(p)); w.written > w.most {
		return 0, fmt.Errorf("it expands to more than %s; if it is genuine, raise maximumExpandedSize", w.most)
	}
	return w.out.Write(p)
}
