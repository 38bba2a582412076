package records

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/excel"
	"github.com/weirflow/weir/processors"
)

// maxSheets bounds the work, since what all sheets share is read again for each.
const maxSheets = 1000

func sheetAttributes() []processors.Attribute {
	return []processors.Attribute{
		{Name: "sheetname", Doc: "With sheets apart, the sheet's name."},
		{Name: "numrows", Doc: "With sheets apart, the number of its records."},
		{Name: "sourcefilename", Doc: "With sheets apart, the workbook's filename."},
	}
}

// eachSheet converts all the sheets of a workbook, or none.
func eachSheet(config processors.RecordIO) (processors.Processor, error) {
	reader, isExcel := config.Reader.(*excelReader)
	if !isExcel {
		return nil, processors.Invalid("sheets", "apart needs an ExcelReader as the recordReader")
	}
	return processors.Each(func(ctx context.Context, s processors.Session, f *flowfile.FlowFile) (err error) {
		book := &workbook{reader: reader, writer: config.Writer}
		for ; err == nil && book.at < max(len(book.sheets), 1); book.at++ {
			err = book.convert(ctx, s, f)
		}
		if _, isMachines := errors.AsType[*fs.PathError](err); isMachines || ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		} else if err != nil {
			for _, out := range book.outputs {
				s.Drop(out)
			}
			s.Fail(f, err)
			return nil
		}
		s.Transfer(f, original)
		return nil
	}), nil
}

// A workbook is a RecordReader for one of its sheets at a time.
type workbook struct {
	reader *excelReader
	writer processors.RecordWriter
	// sheets is nil until the first is read.
	sheets  []string
	at      int
	outputs []*flowfile.FlowFile
}

func (w *workbook) Source(open record.Opener, f *flowfile.FlowFile) (record.Source, error) {
	options, err := w.reader.options(f)
	if err == nil && w.sheets == nil {
		w.sheets, err = excel.Sheets(open, options)
	}
	if err != nil {
		return nil, err
	} else if len(w.sheets) > maxSheets {
		return nil, fmt.Errorf("the workbook has more than %d sheets; name some in requiredSheets", maxSheets)
	}
	options.Sheets = w.sheets[w.at : w.at+1]
	return excel.NewSource(open, options), nil
}

func (w *workbook) convert(ctx context.Context, s processors.Session, f *flowfile.FlowFile) error {
	out, series := s.Create(f), &processors.RecordSeries{Relationship: processors.Success}
	var count int64
	attributes, err := series.Run(ctx, processors.RecordIO{Reader: w, Writer: w.writer}, s, f, func(in record.Batches) error {
		content := s.Write(out)
		series.To = content
		err := record.Each(in, series.Write)
		if count = series.Count(); err == nil && count > 0 {
			if _, err = series.End(); err == nil {
				err = content.Close()
			}
		}
		return err
	})
	if err != nil || count == 0 {
		s.Drop(out)
		return err
	}
	name, sheet, rows := f.Get(flowfile.Filename), w.sheets[w.at], strconv.FormatInt(count, 10)
	out.Attributes = attributes.With(flowfile.UUID, out.Get(flowfile.UUID)).
		WithAll([]string{"sheetname", "sourcefilename", "numrows", "record.count"}, []string{sheet, name, rows, rows})
	out.Set(flowfile.Filename, strings.TrimSuffix(name, path.Ext(name))+"_"+strings.ReplaceAll(sheet, "/", "_")+extensionFor(out.Get(flowfile.MIMEType)))
	s.Transfer(out, processors.Success)
	w.outputs = append(w.outputs, out)
	return nil
}

func extensionFor(mimeType string) string {
	for _, format := range []string{"csv", "json", "avro", "parquet", "/xml"} {
		if strings.Contains(mimeType, format) {
			return "." + strings.TrimPrefix(format, "/")
		}
	}
	return ".xlsx"
}
