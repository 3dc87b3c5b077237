package sheet

import (
	"strings"

	"github.com/tarn-rc/tarn/series/internal/parse"
	"github.com/tarn-rc/tarn/series/internal/records"
)

var eitherMark = "could have a decimal mark or a thousands mark; give " + OptDecimal.Is('.') + " or " + OptDecimal.Is(',')

// chooseDecimal returns the decimal mark of the numeric columns, or 0 if the
// sample has only whole numbers.
func chooseDecimal(columns []*Column, rows []records.Record, separator, usual rune) (rune, error) {
	votes := map[rune]int{}
	var doubt *CellError
	besideWhole := false // a doubtful column also has numbers without a mark
	for _, c := range columns {
		whole, doubtful := false, false
		for i := 0; c.Kind == Numeric && i < len(rows) && votes['.']+votes[','] < 200; i++ {
			cell := rows[i].Cell(c.Index)
			mark, ambiguous := parse.DecimalOf(cell)
			votes[mark]++
			whole = whole || mark == 0 && !ambiguous && parse.IsNumber(cell)
			doubtful = doubtful || ambiguous
			if ambiguous && (doubt == nil || strings.Contains(doubt.Cell, ".") && strings.Contains(cell, ",")) {
				doubt = &CellError{rows[i].Line, c.Name, cell, eitherMark}
			}
		}
		besideWhole = besideWhole || whole && doubtful
	}
	usualPoint := separator == ',' || separator == ' '
	switch {
	case votes[','] > votes['.']:
		return ',', nil
	case votes['.'] > 0:
		return '.', nil
	case doubt == nil:
		return 0, nil
	case usual != 0:
		return usual, nil
	case strings.Contains(doubt.Cell, ".") && (usualPoint || !besideWhole && separator != ';'), separator == ',' && besideWhole:
		return '.', nil
	}
	return 0, doubt
}
