package excel

import (
	"slices"
	"strings"
	"testing"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/internal/recordtest"
)

// setAside reads as a record job does: once for the good rows, and once more to write the bad.
func setAside(s record.Source) (reasons []string, bad string, err error) {
	var out strings.Builder
	var w record.Writer
	for _, isSecond := range []bool{false, true} {
		err = s.Scan(func(r record.Reader) error {
			r.(record.Sifter).Sift(func(b *record.BadRecord) (err error) {
				if !isSecond {
					return nil
				}
				if reasons = append(reasons, b.Err.Error()); w == nil {
					if w, err = r.Format().NewWriter(&out, b.Row.Schema); err != nil {
						return err
					}
				}
				return w.Write(b.Row)
			})
			return nil
		})
		if err != nil {
			return nil, "", err
		}
	}
	err = w.Close()
	return reasons, out.String(), err
}

func TestBadRowsOfAllSheetsCanBeReadAgain(t *testing.T) {
	options := ReadOptions{ReadOptions: record.ReadOptions{Schema: recordtest.Schema(record.Long), Sift: true}, StartingRow: 2, ErrorCells: ErrorsFail}
	content := book(grid("Title", "a|b", "1|x", "one|'007"), grid("Title", "late|a", "y|2", "z|"+divideByZero)).zip(t)
	reasons, bad, err := setAside(source(content, options))
	wanted := []string{`sheet "S1": line 4, column a: "one" is not a long`, `sheet "S2": line 4, column a: the cell shows the error "#DIV/0!"`}
	if err != nil || !slices.Equal(reasons, wanted) {
		t.Errorf("got %q and the error %v", reasons, err)
	}
	want{
		Rows: `{"a":"one","b":"007","late":null} {"a":"#DIV/0!","b":null,"late":"z"}`, Notes: notes{"excel.header.row": "2"},
	}.Check(t, source(bad, ReadOptions{StartingRow: 2}))

	if _, _, err := setAside(source(book(grid("Title", "a|b", "1|x", "2|"+noResult)).zip(t), options)); err == nil || !strings.Contains(err.Error(), "without its result") {
		t.Errorf("a formula would be lost: %v", err)
	}
}
