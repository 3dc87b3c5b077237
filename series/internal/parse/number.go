// Package parse reads the text of one cell as a number, a date or a gap.
package parse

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

// Tidy returns a cell as composed UTF-8 without padding. Each cell is decoded
// by itself, since a file's first accent may come anywhere.
func Tidy(cell string) string {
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

// IsGap reports whether a tidy cell stands for a missing value, in a
// usual spelling or one of the others.
func IsGap(cell string, others []string) bool {
	return slices.Contains(others, cell) ||
		len(cell) <= 4 && slices.ContainsFunc(gapSpellings, func(gap string) bool { return strings.EqualFold(gap, cell) })
}

var (
	numberMarks = strings.NewReplacer("−", "-", "–", "-", "\u00a0", " ", "\u202f", " ", "\u2009", " ", "’", " ", "'", " ",
		"$", "", "€", "", "£", "", "¥", "", "₹", "", "%", "", "D+", "e+", "D-", "e-")
	// NumberForms has, by decimal mark, digits in threes (or, in India, twos), then a fraction.
	NumberForms = map[rune]*regexp.Regexp{
		'.': regexp.MustCompile(`^[-+]?(?:[1-9]\d{0,2}(?:(?:,\d\d)*(?:,\d{3})+|(?: \d{3})+)|\d*)(?:\.\d*)?(?:[eE][-+]?\d+)?$`),
		',': regexp.MustCompile(`^[-+]?(?:[1-9]\d{0,2}(?:(?:\.\d{3})+|(?: \d{3})+)|\d*)(?:,\d*)?(?:[eE][-+]?\d+)?$`),
	}
	ungroup = map[rune]*strings.Replacer{
		'.': strings.NewReplacer(",", "", " ", ""),
		',': strings.NewReplacer(".", "", " ", "", ",", "."),
	}
)

// Plain reads a number without grouping, symbols or padding, as nearly
// all cells are.
func Plain(cell string, decimal rune) (float64, bool) {
	if cell == "" || !IsDigit(cell[len(cell)-1]) {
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

// Number reads a tidy cell as a finite number, with thousands marks, a
// currency or percent sign, or an accountant's minus.
func Number(cell string, decimal rune) (float64, bool) {
	if v, ok := Plain(cell, decimal); ok {
		return v, true
	}
	cell = strings.TrimSpace(numberMarks.Replace(width.Fold.String(cell)))
	if inner, ok := strings.CutPrefix(cell, "("); ok && strings.HasSuffix(inner, ")") {
		cell = "-" + inner[:len(inner)-1]
	} else if size, ok := strings.CutSuffix(cell, "-"); ok {
		cell = "-" + size
	}
	if !NumberForms[decimal].MatchString(cell) {
		return 0, false
	}
	v, err := strconv.ParseFloat(ungroup[decimal].Replace(cell), 64)
	return v, err == nil && !math.IsInf(v, 0)
}

// IsNumber reports whether a cell is a number with either decimal mark.
func IsNumber(cell string) bool {
	_, ok := Number(cell, '.')
	if !ok {
		_, ok = Number(cell, ',')
	}
	return ok
}

// DecimalOf returns the decimal mark that a cell must have, or 0. A cell such as
// 1,234 is ambiguous: it has a different value with each.
func DecimalOf(cell string) (mark rune, ambiguous bool) {
	if !strings.ContainsAny(cell, ".,") {
		return 0, false
	}
	_, point := Number(cell, '.')
	_, comma := Number(cell, ',')
	switch {
	case point && !comma:
		return '.', false
	case comma && !point:
		return ',', false
	}
	return 0, point
}

// IsData reports whether a cell is a number or a date.
func IsData(cell string) bool { return IsNumber(cell) || LooksLikeDate(cell) }

// SameName compares column names, whatever their case, spacing and accents' form.
func SameName(a, b string) bool {
	tidy := func(name string) string { return strings.Join(strings.Fields(norm.NFC.String(name)), " ") }
	return strings.EqualFold(tidy(a), tidy(b))
}

// CountDigits counts the ASCII digits in a text.
func CountDigits(text string) (n int) {
	for i := range len(text) {
		if IsDigit(text[i]) {
			n++
		}
	}
	return n
}

// IsDigit reports whether a byte is an ASCII digit.
func IsDigit(b byte) bool { return '0' <= b && b <= '9' }
