package charset

import (
	"fmt"
	"strings"
)

const longestSignature = 10

// checkIsText refuses the start of a file that would otherwise be blamed on its encoding, or be read as garbage.
func checkIsText(first []byte) error {
	const unpack = "; unpack it first"
	start := string(first)
	for _, format := range []struct {
		from            int
		signature, what string
	}{
		{0, "PK\x03\x04", "an Excel workbook or another zip file; use an ExcelReader, or unpack it first"},
		{0, "\xd0\xcf\x11\xe0\xa1\xb1", "an old or encrypted Office file; save it as .xlsx, and use an ExcelReader"},
		{0, "PAR1\x15", "a Parquet file; use a ParquetReader"},
		{0, "Obj\x01", "an Avro file; use an AvroReader"},
		{0, "\x1f\x8b\x08", "a gzip file within a compressed one" + unpack},
		{0, "\x28\xb5\x2f\xfd", "a zstd file within a compressed one" + unpack},
		{0, "\xfd7zXZ\x00", "an xz file" + unpack},
		{0, "7z\xbc\xaf\x27\x1c", "a 7-Zip file" + unpack},
		{len("BZh9"), "1AY&SY", "a bzip2 file" + unpack},
	} {
		if strings.HasPrefix(start[min(format.from, len(start)):], format.signature) {
			return fmt.Errorf("this is not text but %s", format.what)
		}
	}
	return nil
}

type failing struct{ err error }

func (f failing) Read([]byte) (int, error) { return 0, f.err }
