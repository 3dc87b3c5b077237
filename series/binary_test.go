package series

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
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
