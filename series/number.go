package series

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"

	"github.com/tarn-rc/tarn/internal/csvout"
)

// tidy returns a cell as composed UTF-8 without padding. Each cell is decoded
// by itself, since a file's first accent may come anywhere.
func tidy(cell string) string {
	for i := range len(cell) {
		if cell[i] >= utf8.RuneSelf {
			encoding, _, _ := charset.DetermineEncoding([]byte(cell[i:]+"\n"), "")
			cell, _ = encoding.NewDecoder().String(cell)
			cell = norm.NFC.String(cell)
			break
		}
	}
	cell = strings.TrimFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || r == 0 || r == '\ufeff' })
	if text, ok := strings.CutPrefix(cell, "'"); ok && csvout.IsFormula(text) {
		return text
	}
	return cell
}

var gapSpellings = []string{"", "NA", "NaN", "N/A", "#N/A", "<NA>", "NaT", "null", "None", "-nan"}

// isGap reports whether a tidy cell stands for a missing value.
func (o *Options) isGap(cell string) bool {
	return slices.Contains(o.Gaps, cell) ||
		len(cell) <= 4 && slices.ContainsFunc(gapSpellings, func(gap string) bool { return strings.EqualFold(gap, cell) })
}

var (
	numberMarks = strings.NewReplacer("−", "-", "–", "-", "\u00a0", " ", "\u202f", " ", "\u2009", " ", "’", " ", "'", " ",
		"$", "", "€", "", "£", "", "¥", "", "₹", "", "%", "", "D+", "e+", "D-", "e-")
	// By decimal mark: digits in threes (or, in India, twos), then a fraction.
	numberForms = map[rune]*regexp.Regexp{
		'.': regexp.MustCompile(`^[-+]?(?:[1-9]\d{0,2}(?:(?:,\d\d)*(?:,\d{3})+|(?: \d{3})+)|\d*)(?:\.\d*)?(?:[eE][-+]?\d+)?$`),
		',': regexp.MustCompile(`^[-+]?(?:[1-9]\d{0,2}(?:(?:\.\d{3})+|(?: \d{3})+)|\d*)(?:,\d*)?(?:[eE][-+]?\d+)?$`),
	}
	ungroup = map[rune]*strings.Replacer{
		'.': strings.NewReplacer(",", "", " ", ""),
		',': strings.NewReplacer(".", "", " ", "", ",", "."),
	}
)

// parsePlain reads a number without grouping, symbols or padding, as nearly
// all cells are.
func parsePlain(cell string, decimal rune) (float64, bool) {
	if cell == "" || !isDigit(cell[len(cell)-1]) {
		return 0, false
	}
	if decimal != '.' {
		if strings.IndexByte(cell, '.') >= 0 {
			return 0, false
		}
		if decimal == ',' {
			cell = strings.Replace(cell, ",", ".", 1)
		}
	}
	v, err := strconv.ParseFloat(cell, 64)
	return v, err == nil && strings.IndexByte(cell, '_') < 0
}

// parseNumber reads a tidy cell as a finite number, with thousands marks, a
// currency or percent sign, or an accountant's minus.
func parseNumber(cell string, decimal rune) (float64, bool) {
	if v, ok := parsePlain(cell, decimal); ok {
		return v, true
	}
	cell = strings.TrimSpace(numberMarks.Replace(width.Fold.String(cell)))
	if inner, ok := strings.CutPrefix(cell, "("); ok && strings.HasSuffix(inner, ")") {
		cell = "-" + inner[:len(inner)-1]
	} else if size, ok := strings.CutSuffix(cell, "-"); ok {
		cell = "-" + size
	}
	if !numberForms[decimal].MatchString(cell) {
		return 0, false
	}
	v, err := strconv.ParseFloat(ungroup[decimal].Replace(cell), 64)
	return v, err == nil && !math.IsInf(v, 0)
}

func isNumber(cell string) bool {
	_, ok := parseNumber(cell, '.')
	if !ok {
		_, ok = parseNumber(cell, ',')
	}
	return ok
}

// decimalOf returns the decimal mark that a cell must have, or 0. A cell such as
// 1,234 is ambiguous: it has a different value with each.
func decimalOf(cell string) (mark rune, ambiguous bool) {
	if !strings.ContainsAny(cell, ".,") {
		return 0, false
	}
	_, point := parseNumber(cell, '.')
	_, comma := parseNumber(cell, ',')
	switch {
	case point && !comma:
		return '.', false
	case comma && !point:
		return ',', false
	}
	return 0, point
}

var eitherMark = "could have a decimal mark or a thousands mark; give " + optDecimal.Is('.') + " or " + optDecimal.Is(',')

// chooseDecimal returns the decimal mark of the numeric columns, or 0 if the
// sample has only whole numbers.
func chooseDecimal(columns []*column, rows []record, separator, usual rune) (rune, error) {
	votes := map[rune]int{}
	var doubt *CellError
	besideWhole := false // a doubtful column also has numbers without a mark
	for _, c := range columns {
		whole, doubtful := false, false
		for i := 0; c.kind == numeric && i < len(rows) && votes['.']+votes[','] < 200; i++ {
			cell := rows[i].cell(c.index)
			mark, ambiguous := decimalOf(cell)
			votes[mark]++
			whole = whole || mark == 0 && !ambiguous && isNumber(cell)
			if doubtful = doubtful || ambiguous; ambiguous && (doubt == nil || strings.Contains(doubt.Cell, ".") && strings.Contains(cell, ",")) {
				doubt = &CellError{rows[i].line, c.name, cell, eitherMark}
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
