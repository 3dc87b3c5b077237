package series

import (
	"math"
	"math/bits"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"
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
	if text, ok := strings.CutPrefix(cell, "'"); ok && isFormula(text) {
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
	if v, ok := parseShort(cell, byte(decimal)); ok {
		return v, true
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

// parseShort reads up to 18 significant digits and no exponent, at twice
// strconv's speed and with the same rounding. Its cell ends in a digit.
func parseShort(cell string, decimal byte) (float64, bool) {
	minus := uint64(0)
	if cell[0] == '-' {
		minus = 1
	}
	whole, fraction := appendDigits(0, cell[minus:])
	places := max(len(fraction)-1, 0)
	if places > 0 && fraction[0] == decimal && decimal != 0 {
		whole, fraction = appendDigits(whole, fraction[1:])
	}
	if fraction != "" || places >= len(powersOfTen) {
		return 0, false
	}
	return math.Float64frombits(math.Float64bits(quotient(whole, powersOfTen[places])) | minus<<63), true
}

// appendDigits takes digits onto a number while it stays below 1e18.
func appendDigits(whole uint64, text string) (_ uint64, rest string) {
	i := 0
	for ; i < len(text) && text[i]-'0' <= 9 && whole < 1e17; i++ {
		whole = 10*whole + uint64(text[i]-'0')
	}
	return whole, text[i:]
}

var powersOfTen = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19}

// quotient returns the float nearest to a/b, for a below 2⁶². It divides to 62
// bits or more, and sets the last if anything remains, so that the conversion
// rounds as the exact quotient would.
func quotient(a, b uint64) float64 {
	up, down := bits.LeadingZeros64(a)-2, bits.LeadingZeros64(b)
	q, remainder := bits.Div64(a<<(up&63), 0, b<<(down&63))
	return float64(int64(q|min(remainder, 1))) * math.Float64frombits(uint64(1023-64+down-up)<<52)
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

const eitherMark = "could have a decimal mark or a thousands mark; give --decimal . or --decimal ,"

// chooseDecimal returns the decimal mark of the numeric columns, or 0 if the
// sample has only whole numbers.
func chooseDecimal(columns []*column, rows []record, separator rune) (rune, error) {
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
	case strings.Contains(doubt.Cell, ".") && (usualPoint || !besideWhole && separator != ';'), separator == ',' && besideWhole:
		return '.', nil
	}
	return 0, doubt
}
