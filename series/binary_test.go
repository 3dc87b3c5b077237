package series

import (
	"archive/zip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"
)

// array returns a .npy file.
func array[T any](dtype string, fortran bool, shape string, values ...T) []byte {
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': %s, }\n", dtype, map[bool]string{true: "True", false: "False"}[fortran], shape)
	var order binary.ByteOrder = binary.LittleEndian
	if dtype[0] == '>' {
		order = binary.BigEndian
	}
	file, _ := binary.Append(append([]byte{0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, byte(len(header)), 0}, header...), order, values)
	return file
}

func TestArrays(t *testing.T) {
	for _, file := range [][]byte{
		array("<f8", false, "(3, 2)", 5.0, -2, 1, 7, 3, 4),
		array("<f8", true, "(3, 2)", 5.0, 1, 3, -2, 7, 4),
		array[float32]("<f4", false, "(3, 2)", 5, -2, 1, 7, 3, 4),
		array[int16](">i2", false, "(3, 2)", 5, -2, 1, 7, 3, 4),
	} {
		assert.Equal(t, "x1,x2|1 [5 -2]|2 [1 7]|3 [3 4]", show(t, read(t, string(file), Options{})))
	}
	assert.Equal(t, "x1|1 [NaN]|2 [1.234]", show(t, read(t, string(array("<f8", false, "(2,)", math.NaN(), 1.234)), Options{})))
	for want, file := range map[string][]byte{
		"ends before":         array("<f8", false, "(999999999999, 2)", 1.0, 2),
		"of memory":           array("<f8", true, "(999999999999, 2)", 1.0, 2),
		"shape [2 2 2]":       array("<f8", false, "(2, 2, 2)", 1.0),
		"shape [-1]":          array("<f8", false, "(-1,)", 1.0),
		"<c16":                array("<c16", false, "(1,)", 1.0, 2),
		"not a finite number": array("<f8", false, "(1,)", math.Inf(1)),
		"damaged":             array("<f8", false, "(1,)", 1.0)[:20],
	} {
		assert.Contains(t, refusal(t, string(file), Options{}), want)
	}
}

func TestWorkbooks(t *testing.T) {
	book := excelize.NewFile()
	_, err := book.NewSheet("Data")
	require.NoError(t, err)
	money, err := book.NewStyle(&excelize.Style{NumFmt: 4})
	require.NoError(t, errors.Join(err, book.SetColStyle("Data", "C", money), book.SetCellValue("Sheet1", "A1", 5),
		book.SetCellValue("Data", "A1", "Monthly report"), book.SetSheetRow("Data", "B3", &[]any{"when", "sales", "rate"})))
	for i, row := range [][]any{{1234.56789, 1.234}, {7}, {-3, 900}} {
		row = append([]any{time.Date(2024, time.Month(1+i), 1, 0, 0, 0, 0, time.UTC)}, row...)
		require.NoError(t, book.SetSheetRow("Data", fmt.Sprint("B", 4+i), &row))
	}
	require.NoError(t, book.SetSheetRow("Data", "B8", &[]any{"Total", 1238.56789}))
	file, err := book.WriteToBuffer()
	require.NoError(t, err)

	assert.Equal(t, "sales,rate|2024-01-01 [1234.56789 1.234]|2024-02-01 [7 NaN]|2024-03-01 [-3 900]", show(t, read(t, file.String(), Options{Sheet: "data"})))
	assert.Contains(t, read(t, file.String(), Options{}).Notices[0], `Options.Sheet chooses among "Sheet1", "Data"`)
	assert.Contains(t, refusal(t, file.String()[:200], Options{}), "not a readable .xlsx")
}

func TestAWorkbooksDatesMayHideTheirYear(t *testing.T) {
	book := excelize.NewFile()
	style, err := book.NewStyle(&excelize.Style{NumFmt: 16}) // 2-Jan
	require.NoError(t, err)
	for i, row := range [][]any{{"when", "x"}, {45293, 7}, {45292, 4}} {
		require.NoError(t, book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &row))
	}
	require.NoError(t, book.SetCellStyle("Sheet1", "A2", "A3", style))
	file, err := book.WriteToBuffer()
	require.NoError(t, err)
	assert.Equal(t, "x|2024-01-01 [4]|2024-01-02 [7]", show(t, read(t, file.String(), Options{})))
}

// workbookOf returns a sheet whose first column has a number format.
func workbookOf(t testing.TB, format string, from1904 bool, rows ...[]any) string {
	t.Helper()
	book := excelize.NewFile()
	style, err := book.NewStyle(&excelize.Style{CustomNumFmt: &format})
	require.NoError(t, errors.Join(err, book.SetColStyle("Sheet1", "A", style), book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &from1904})))
	for i, row := range rows {
		require.NoError(t, book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &row))
	}
	file, err := book.WriteToBuffer()
	require.NoError(t, err)
	return file.String()
}

func TestACellIsJudgedByItsNumberFormat(t *testing.T) {
	const second = 1.0 / 86400
	for _, c := range []struct {
		name, format  string
		from1904      bool
		start, stride float64
		want          string
	}{
		{"when", "yyyy-mm-dd hh:mm:ss.000", false, 45322.5, second / 10, "x|2024-01-31 12:00:00 [0]|2024-01-31 12:00:00.1 [1]|"},
		{"when", "yyyy-mm-dd h:mm:ss", false, 45322.5, 1.5 * second, "x|2024-01-31 12:00:00 [0]|2024-01-31 12:00:01.5 [1]|"},
		{"when", "yyyy-mm-dd h:mm", false, 45322.5, 0.0416667, "|2024-01-31 13:00:00 [1]|2024-01-31 14:00:00 [4]|"},
		{"when", "mmm", false, 45292, 1, "x|2024-01-01 [0]|"},
		{"when", "[$-407]d. mmmm yyyy", false, 45292, 1, "x|2024-01-01 [0]|"},
		{"when", "yyyymmdd", true, 43830, 1, "x|2024-01-01 [0]|"},
		{"date", "0", true, 43830, 1, "x|2024-01-01 [0]|"},
		{"when", "[h]:mm", false, 0.75, 0.125, "|21:00:00 [1]|00:00:00 [4]|"},
		{"y", "?/?", false, 0.25, 0.125, "y,x|1 [0.25 0]|2 [0.375 1]|"},
		{"y", `0.0 "days";[Red]\-0.0\ \m`, false, 2.5, 1.5, "y,x|1 [2.5 0]|"},
	} {
		rows := [][]any{{c.name, "x"}}
		for i := range 5 {
			rows = append(rows, []any{c.start + float64(i)*c.stride, i * i})
		}
		assert.Contains(t, show(t, read(t, workbookOf(t, c.format, c.from1904, rows...), Options{})), c.want, c.format)
	}
}

func TestABrokenSheetIsRefused(t *testing.T) {
	file := workbookOf(t, "0", false, []any{"y"}, []any{5}, []any{3}, []any{77}, []any{4})
	whole, err := zip.NewReader(strings.NewReader(file), int64(len(file)))
	require.NoError(t, err)
	for _, damage := range []func(string) string{
		func(xml string) string { return strings.Replace(xml, ">77<", ">7&7<", 1) },
		func(xml string) string { top, _, _ := strings.Cut(xml, `<row r="4"`); return top },
		func(xml string) string { return strings.Replace(xml, `<row r="4"`, `<row r="2"`, 1) },
	} {
		var broken strings.Builder
		out := zip.NewWriter(&broken)
		for _, part := range whole.File {
			data, unread := fs.ReadFile(whole, part.Name)
			w, err := out.Create(part.Name)
			require.NoError(t, errors.Join(unread, err))
			_, err = io.WriteString(w, damage(string(data)))
			require.NoError(t, err)
		}
		require.NoError(t, out.Close())
		assert.Contains(t, refusal(t, broken.String(), Options{}), "the sheet is damaged at about row 4")
	}
	_, err = Read(t.Context(), strings.NewReader(clean), Options{Sheet: "Data"})
	assert.ErrorIs(t, err, ErrNoEffect)
}

func TestARegisteredFormatSuppliesCells(t *testing.T) {
	RegisterFormat(Format{
		Match: func(start []byte) bool { return string(start) == "toy format" },
		Rows: func(io.Reader) iter.Seq2[[]string, error] {
			return func(yield func([]string, error) bool) {
				_ = yield([]string{"date", "7"}, nil) && yield([]string{"2024-01-01", "1.234"}, nil) && yield([]string{"2024-01-02", "900"}, nil)
			}
		},
	})
	assert.Equal(t, "7|2024-01-01 [1.234]|2024-01-02 [900]", show(t, read(t, "toy format", Options{})))
	assert.Equal(t, "2024-01-02[900]", streamed(t, "toy format", Options{}))
}

// FuzzWorkbook changes the sheet and the styles inside a sound zip file.
func FuzzWorkbook(f *testing.F) {
	file := workbookOf(f, "yyyy-mm-dd hh:mm", false, []any{"when", "y"}, []any{45000.5, 5}, []any{45001.5, 3}, []any{45002.5, "7"})
	whole, err := zip.NewReader(strings.NewReader(file), int64(len(file)))
	require.NoError(f, err)
	parts := map[string][]byte{}
	for _, part := range whole.File {
		parts[part.Name], err = fs.ReadFile(whole, part.Name)
		require.NoError(f, err)
	}
	const sheet, styles = "xl/worksheets/sheet1.xml", "xl/styles.xml"
	f.Add(parts[sheet], parts[styles])
	f.Fuzz(func(t *testing.T, newSheet, newStyles []byte) {
		parts[sheet], parts[styles] = newSheet, newStyles
		var changed strings.Builder
		out := zip.NewWriter(&changed)
		for name, data := range parts {
			w, err := out.CreateHeader(&zip.FileHeader{Name: name})
			require.NoError(t, err)
			_, err = w.Write(data)
			require.NoError(t, err)
		}
		require.NoError(t, out.Close())
		if table, err := Read(t.Context(), strings.NewReader(changed.String()), Options{}); err == nil {
			assert.NotEmpty(t, table.Schema.Columns)
			require.NoError(t, table.Close())
		}
	})
}
