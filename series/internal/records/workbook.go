package records

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/series/internal/parse"
)

// OpenWorkbook reads a sheet of an .xlsx file: numbers at full precision, and
// dates as ISO 8601.
func OpenWorkbook(in io.Reader, o *Options) (*Source, error) {
	book, err := excelize.OpenReader(in, excelize.Options{UnzipSizeLimit: MaxWorkbookBytes})
	if err != nil {
		return nil, fmt.Errorf("it is a zip file, but not a readable .xlsx workbook: %w", err)
	}
	src := &Source{Closers: []io.Closer{book}}
	name, err := src.chooseSheet(book, o.Sheet)
	if err != nil {
		return nil, err
	}
	raw, badRaw := book.Rows(name)
	shown, badShown := book.Rows(name)
	properties, badProperties := book.GetWorkbookProps()
	if err := errors.Join(badRaw, badShown, badProperties); err != nil {
		return nil, err
	}
	src.Closers = append(src.Closers, raw, shown)
	w := worksheet{raw: raw, from1904: properties.Date1904 != nil && *properties.Date1904, dates: map[int]bool{}}
	src.Next = w.next
	width := 0
	for cells := 0; len(src.Sample) < sampleLines && cells < SampleBytes/8 && shown.Next(); {
		if w.shown, err = shown.Columns(); err != nil {
			return nil, err
		}
		var r Record
		if err := w.next(&r); err != nil {
			return nil, err
		}
		src.Sample, width, cells = append(src.Sample, r), max(width, len(r.Cells)), cells+len(r.Cells)
	}
	for i, r := range src.Sample {
		if len(r.Cells) > 0 {
			src.Sample[i].Cells = slices.Concat(r.Cells, make([]string, width-len(r.Cells)))
		}
	}
	w.shown = nil
	return src, nil
}

func (s *Source) chooseSheet(book *excelize.File, wanted string) (string, error) {
	names := book.GetSheetList()
	if wanted != "" {
		if at := slices.IndexFunc(names, func(name string) bool { return parse.SameName(name, wanted) }); at >= 0 {
			return names[at], nil
		}
		return "", settings.Unknown("sheet", wanted, names)
	}
	names = slices.DeleteFunc(names, func(name string) bool { visible, _ := book.GetSheetVisible(name); return !visible })
	if len(names) == 0 {
		return "", errors.New("the workbook has no visible sheet")
	}
	if len(names) > 1 {
		s.Notices = append(s.Notices, fmt.Sprintf("read the sheet %s; %s chooses among %s", phrase.Quote(names[0]), optSheet, phrase.QuoteAll(names)))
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

func (w *worksheet) next(r *Record) error {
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
			w.dates[i] = parse.CountDigits(w.shown[i]) > 0 && parse.DateShape.MatchString(w.shown[i]) && !parse.IsNumber(w.shown[i])
		}
		if w.dates[i] {
			cells[i] = w.date(days)
		} else if _, ambiguous := parse.DecimalOf(cell); ambiguous {
			cells[i] += "0" // its point is no thousands mark
		}
	}
	*r = Record{Line: w.line, Cells: cells}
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
