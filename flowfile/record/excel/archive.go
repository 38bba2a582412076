package excel

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"slices"
	"strings"

	"github.com/klauspost/compress/zip"
	"github.com/xuri/excelize/v2"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/internal/spool"
)

const (
	zipMagic = "PK\x03\x04"
	// compoundMagic starts both an .xls file and an .xlsx file with a password.
	compoundMagic = "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
	// maxEncrypted bounds a file with a password, which is decrypted in memory.
	maxEncrypted = 256 << 20
)

var (
	errCutShort = errors.New("the Excel file is cut short or damaged")
	errOld      = errors.New("this is an old .xls file, or another document from before Office 2007; save it as .xlsx")
)

// damaged wraps only a fault of the machine, since a wrapped io.EOF could pass for the end of the records.
func damaged(cause error) error {
	if _, isMachines := errors.AsType[*fs.PathError](cause); isMachines {
		return cause
	}
	return errors.New("the Excel file is damaged: " + cause.Error())
}

// Recognizes reports whether content with the given first 8 bytes is for this package to read, or to refuse by name.
func Recognizes(start string) bool {
	return strings.HasPrefix(start, zipMagic) || strings.HasPrefix(start, compoundMagic)
}

// An archive is the zip that holds a workbook's parts.
type archive struct {
	// files are keyed in lower case, since the names of parts have none.
	files          map[string]*zip.File
	size, expanded int64
}

func openArchive(input *spool.File, password string) (*archive, error) {
	content := input.SectionReader
	start, err := io.ReadAll(io.NewSectionReader(content, 0, int64(len(compoundMagic))))
	switch {
	case err != nil:
		return nil, err
	case string(start) == compoundMagic:
		if content, err = decrypt(content, password); err != nil {
			return nil, err
		}
	case strings.HasPrefix(zipMagic, string(start)):
		return nil, errCutShort
	case !strings.HasPrefix(string(start), zipMagic):
		return nil, fmt.Errorf("this is not an .xlsx file: it starts with %q; some programs give CSV or HTML the name .xls", start)
	}
	index, err := zip.NewReader(content, content.Size())
	if _, isMachines := errors.AsType[*fs.PathError](err); isMachines {
		return nil, err
	} else if err != nil || !ownsStart(index, content) {
		return nil, errCutShort
	}
	a := &archive{files: map[string]*zip.File{}, size: content.Size()}
	for _, f := range index.File {
		a.files[strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(f.Name, `\`, "/"), "/"))] = f
	}
	return a, nil
}

// ownsStart reports whether the index lists the first entry. In a file that is
// cut short, the last index left may be that of a workbook embedded in it.
func ownsStart(index *zip.Reader, content io.ReaderAt) bool {
	var header [30]byte
	if _, err := content.ReadAt(header[:], 0); err != nil {
		return false
	}
	first := int64(len(header)) + int64(binary.LittleEndian.Uint16(header[26:])) + int64(binary.LittleEndian.Uint16(header[28:]))
	return slices.ContainsFunc(index.File, func(f *zip.File) bool {
		offset, err := f.DataOffset()
		return err == nil && offset == first
	})
}

func decrypt(content *io.SectionReader, password string) (_ *io.SectionReader, err error) {
	if content.Size() > maxEncrypted {
		return nil, fmt.Errorf("the file has a password or is an old .xls file, and is larger than %d MB; save it as .xlsx without a password", maxEncrypted>>20)
	}
	data := make([]byte, content.Size())
	if _, err := io.ReadFull(content, data); err != nil {
		return nil, err
	}
	// Names in the file's directory are in UTF-16.
	has := func(stream string) bool {
		return bytes.Contains(data, []byte(strings.Join(strings.Split(stream, ""), "\x00")))
	}
	switch isEncrypted := has("EncryptedPackage"); {
	case !isEncrypted && has("Root Entry"):
		return nil, errOld
	case !isEncrypted:
		return nil, fmt.Errorf("%w, or is an old .xls file; only .xlsx is read", errCutShort)
	case password == "":
		return nil, errors.New("the Excel file has a password; set it in an ExcelReader")
	}
	defer func() {
		if recover() != nil {
			err = errCutShort
		}
	}()
	if data, err = excelize.Decrypt(data, &excelize.Options{Password: password}); err != nil {
		return nil, errors.New(errCutShort.Error() + ": " + err.Error())
	}
	if !bytes.HasPrefix(data, []byte(zipMagic)) {
		return nil, errors.New("the password does not open the Excel file")
	}
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), nil
}

func (a *archive) has(name string) bool { return a.files[strings.ToLower(name)] != nil }

// open trusts the size that a part declares, because the zip reader refuses a byte more.
func (a *archive) open(name string) (*part, error) {
	f := a.files[strings.ToLower(name)]
	if f == nil {
		return nil, damaged(fmt.Errorf("it lacks the part %q", name))
	}
	a.expanded += int64(min(f.UncompressedSize64, math.MaxInt64/2))
	if err := record.CheckExpansion(a.size, a.expanded); err != nil {
		return nil, err
	}
	content, err := f.Open()
	if err != nil {
		return nil, damaged(err)
	}
	return newPart(content), nil
}

// each calls visit for every element of a part.
func (a *archive) each(name string, visit func(*part) error) error {
	p, err := a.open(name)
	for err == nil && p.next(0) {
		err = visit(p)
	}
	if p == nil {
		return err
	}
	return cmp.Or(p.err, err)
}
