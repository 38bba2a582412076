package scan

import (
	"io"
	"testing"

	"github.com/weirflow/weir/flowfile/record/internal/recordtest"
)

func TestAnEndlessRecordIsRefused(t *testing.T) {
	content, _ := recordtest.Endless("a\nb", "x")()
	lines := NewLines(content)
	if _, err := io.CopyN(io.Discard, lines, 3); err != nil || lines.At(2) != 2 {
		t.Fatalf("the second line is not found: %v", err)
	}
	if _, err := io.Copy(io.Discard, lines); err == nil || err.Error() != "line 2: the record is longer than 128 MB" {
		t.Errorf("got %v", err)
	}
}
