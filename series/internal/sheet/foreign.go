package sheet

import (
	"fmt"
	"regexp"
	"strings"
)

// foreign are formats that people have tables in, by how their files begin.
var foreign = []struct{ name, magic string }{
	{"an .xls or a password-protected workbook", "\xd0\xcf\x11\xe0"},
	{"a MATLAB .mat file", "MATLAB 5.0"},
	{"a MATLAB .mat file", "MATLAB 7.3"},
	{"an HDF5 or NetCDF file", "\x89HDF"},
	{"a NetCDF file", "CDF\x01"},
	{"a NetCDF file", "CDF\x02"},
	{"an Arrow or Feather file", "ARROW1\x00"},
	{"a Parquet file, which a Go program reads after formats.Register", "PAR1\x15"},
	{"an SQLite database", "SQLite format 3\x00"},
	{"a Python pickle", "\x80\x04\x95"},
	{"a Python pickle", "\x80\x05\x95"},
	{"an R data file", "RDX3\n"},
	{"an R data file", "X\n\x00\x00\x00"},
	{"a PDF", "%PDF"},
	{"XML", "<?xml"},
	{"compressed with bzip2", "BZh91AY"},
	{"compressed with xz", "\xfd7zXZ"},
	{"compressed with zstd", "\x28\xb5\x2f\xfd"},
}

var jsonStart = regexp.MustCompile(`^\x{FEFF}?\s*(?:\{\s*"|\[\s*(?:[\[{]|-?\d[\d.eE+-]*\s*,))`)

// checkForeign names a format that is not read.
func checkForeign(start []byte) error {
	const advice = "save the table as CSV, .xlsx, .npy, Parquet or JSON Lines"
	for _, f := range foreign {
		if strings.HasPrefix(string(start[:min(len(start), 16)]), f.magic) {
			return fmt.Errorf("it is %s; %s", f.name, advice)
		}
	}
	if jsonStart.Match(start) {
		return fmt.Errorf("it is JSON, but not one flat object on each line; %s", advice)
	}
	return nil
}
