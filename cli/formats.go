package cli

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tarn-rc/tarn/series"
	"github.com/tarn-rc/tarn/series/formats"
)

// format is a kind of file that --out may name. What is written always matches its name.
type format struct {
	name string
	// extensions are those that promise this format. The first is the usual one.
	extensions []string
	// magic is how every such file begins, if it is not text.
	magic string
	// newWriter is set for the formats of a table.
	newWriter func(io.Writer) series.RowWriter
}

var (
	jsonFormat  = format{name: "JSON", extensions: []string{".json"}}
	modelFormat = format{name: "a model", extensions: []string{".tarn"}, magic: "PK\x03\x04"}
)

// tableFormats are those of a table of results. The first is the default.
var tableFormats = []format{
	{name: "CSV", extensions: []string{".csv"}, newWriter: func(w io.Writer) series.RowWriter { return series.NewWriter(w) }},
	{name: "Parquet", extensions: []string{".parquet"}, newWriter: formats.NewParquetWriter},
	{name: "JSON Lines", extensions: []string{".jsonl", ".ndjson"}, newWriter: formats.NewJSONLinesWriter},
	{name: "a NumPy array", extensions: []string{".npy"}, newWriter: formats.NewArrayWriter},
}

func tableFormatOf(path string) format {
	extension := strings.ToLower(filepath.Ext(path))
	return tableFormats[max(slices.IndexFunc(tableFormats, func(f format) bool { return slices.Contains(f.extensions, extension) }), 0)]
}

// claimedExtensions promise some format. Any other name, such as one in .txt, promises none.
var claimedExtensions = strings.Fields(".csv .json .tarn .tsv .jsonl .ndjson .xlsx .xls .ods .npy .npz .parquet .feather .mat .h5 " +
	".gz .zst .bz2 .xz .zip .svg .png .jpg .jpeg .pdf .dot .html .xml .yaml .yml .go .py .c .h")

// checkName refuses, before any work, to write a format under the name of another,
// or over a file of another kind.
func checkName(path string, f format) error {
	if isStdout(path) {
		return nil
	}
	extension := strings.ToLower(filepath.Ext(path))
	if slices.Contains(f.extensions, extension) {
		return nil
	}
	if slices.Contains(claimedExtensions, extension) {
		return usagef("%s would hold %s; end its name in %s", path, f.name, f.extensions[0])
	}
	start := firstBytes(path)
	isText := !strings.ContainsRune(start, 0)
	if start != "" && (!strings.HasPrefix(start, f.magic) || f.magic == "" && !isText) {
		return usagef("%s holds something other than %s, and will not be written over", path, f.name)
	}
	return nil
}

// checkTable is checkName for a table of results.
func checkTable(path string) error {
	return checkName(path, tableFormatOf(path))
}

// checkReport is checkName for a verb that takes --json.
func checkReport(path string, asJSON bool) error {
	if asJSON {
		return checkName(path, jsonFormat)
	}
	return checkTable(path)
}

// firstBytes returns the start of a plain file, or nothing if there is none to read.
func firstBytes(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close() //nolint:errcheck // It was only read.
	start, _ := io.ReadAll(io.LimitReader(file, 512))
	return string(start)
}
