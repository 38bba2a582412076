package engine

import (
	"io"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/weirflow/weir/flowfile"
)

const (
	sampleSize     = 4 << 10
	sampleInterval = time.Second
)

// A Sample shows a FlowFile that a processor put out recently.
type Sample struct {
	// Time is when it was put out, or zero if nothing has been.
	Time     time.Time
	FlowFile flowfile.FlowFile
	// Start is a copy of the first 4 KB of the content, which may itself be gone.
	Start []byte
}

// Sample returns a processor's sample. It needs Options.KeepSamples.
func (e *Engine) Sample(id string) (Sample, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	nodes, err := e.find([]string{id})
	if err != nil {
		return Sample{}, err
	}
	return nodes[0].sample, nil
}

// sampleOf returns no sample of content that cannot be read. Whoever needs that content reports it.
func (e *Engine) sampleOf(f *flowfile.FlowFile) Sample {
	content, err := e.repo.Content().Read(f.Content)
	if err != nil {
		return Sample{}
	}
	defer content.Close()
	start, err := io.ReadAll(io.LimitReader(content, sampleSize))
	if err != nil {
		return Sample{}
	}
	return Sample{Time: time.Now(), FlowFile: *f, Start: start}
}

// Text returns Start, with an ellipsis if there is more, unless it is not text.
func (s Sample) Text() (text string, isText bool) {
	text = string(s.Start)
	if int64(len(text)) < s.FlowFile.Content.Size {
		// The cut may have gone through a character.
		for i := 0; i < utf8.UTFMax && !utf8.ValidString(text); i++ {
			text = text[:len(text)-1]
		}
		text += "…"
	}
	if !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }) {
		return "", false
	}
	return text, true
}
