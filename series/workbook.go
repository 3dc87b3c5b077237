package series

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/tarn-rc/tarn/internal/settings"
)

// MaxWorkbookBytes limits the unzipped size of a workbook.
const MaxWorkbookBytes = 2 << 30

// openWorkbook reads a sheet of an .xlsx file: numbers at full precision, and
// dates as ISO 8601.
func (s *sheet) openWorkbook(in io.Reader) (*source, error) {
	book, err := excelize.OpenReader(in, excelize.Options{UnzipSizeLimit: MaxWorkbookBytes})
	if err != nil {
		return nil, fmt.Errorf("it is a zip file, but not a readable .xlsx workbook: %w", err)
	}
	s.closers = append(s.closers, book)
	name, err := s.chooseSheet(book)
	if err != nil {
		return nil, err
	}
	raw, badRaw := book.Rows(name)
	shown, badShown := book.Rows(name)
	properties, badProperties := book.GetWorkbookProps()
	if err := errors.Join(badRaw, badShown, badProperties); err != nil {
		return nil, err
	}
	s.closers = append(s.closers, raw, shown)
	w := worksheet{raw: raw, from1904: properties.Date1904 != nil && *properties.Date1904, dates: map[int]bool{}}
	src := &source{next: w.next}
	width := 0
	for cells := 0; len(src.sample) < sampleLines && cells < sampleBytes/8 && shown.Next(); {
		if w.shown, err = shown.Columns(); err != nil {
			return nil, err
		}
		var r record
		if err := w.next(&r); err != nil {
			return nil, err
		}
		src.sample, width, cells = append(src.sample, r), max(width, len(r.cells)), cells+len(r.cells)
	}
	for i, r := range src.sample {
		if len(r.cells) > 0 {
			src.sample[i].cells = slices.Concat(r.cells, make([]string, width-len(r.cells)))
		}
	}
	w.shown = nil
	return src, nil
}

func (s *sheet) chooseSheet(book *excelize.File) (string, error) {
	names := book.GetSheetList()
	if wanted := s.options.Sheet; wanted != "" {
		if at := slices.IndexFunc(names, func(name string) bool { return sameName(name, wanted) }); at >= 0 {
			return names[at], nil
		}
		return "", settings.Unknown("sheet", wanted, names)
	}
	names = slices.DeleteFunc(names, func(name string) bool { visible, _ := book.GetSheetVisible(name); return !visible })
	if len(names) == 0 {
		return "", errors.New("the workbook has no visible sheet")
	}
	if len(names) > 1 {
		s.notice("read the sheet %s; %s chooses among %s", quote(names[0]), optSheet, quoteAll(names))
	}
	return names[0], nil
}

// worksheet reads raw rows. A date is a raw number that is shown as a date.
type worksheet struct {
	raw      *excelize.Rows
	shown    []string     // the next row as displayed, within the sample
	dates    map[int]bool // by column
	from1904 bool
	line     int
}

func (w *worksheet) next(r *record) error {
	if !w.raw.Next() {
		if err := w.raw.Error(); err != nil {
			return err
		}
		return io.EOF
	}
	w.line++
	cells, err := w.raw.Columns(excelize.Options{RawCellValue: true})
	for i, cell := range cells {
		days, bad := strconv.ParseFloat(cell, 64)
		if bad != nil {
			continue
		}
		if i < len(w.shown) {
			w.dates[i] = countDigits(w.shown[i]) > 0 && dateShape.MatchString(w.shown[i]) && !isNumber(w.shown[i])
		}
		if w.dates[i] {
			cells[i] = w.date(days)
		} else if _, ambiguous := decimalOf(cell); ambiguous {
			cells[i] += "0" // its point is no thousands mark
		}
	}
	*r = record{line: w.line, cells: cells}
	return err
}

func (w *worksheet) date(days float64) string {
	t, err := excelize.ExcelDateToTime(days, w.from1904)
	switch t = t.Round(time.Millisecond); {
	case err != nil:
		return "#DATE!"
	case days < 1:
		return t.Format("15:04:05.999")
	}
	return strings.TrimSuffix(t.Format("2006-01-02 15:04:05.999"), " 00:00:00")
}
