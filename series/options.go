package series

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tarn-rc/tarn/internal/option"
	"github.com/tarn-rc/tarn/series/internal/parse"
	"github.com/tarn-rc/tarn/series/internal/records"
	"github.com/tarn-rc/tarn/series/internal/sheet"
)

// Limits on a table. Input past one is refused as soon as it is seen.
const (
	MaxColumns       = records.MaxColumns       // 100,000
	MaxLineBytes     = records.MaxLineBytes     // 16 MiB
	MaxWorkbookBytes = records.MaxWorkbookBytes // 2 GiB, unzipped
	MaxSeries        = sheet.MaxSeries          // 1,000,000
	MaxCategories    = sheet.MaxCategories      // 1,000, of a text driver
)

// Options say what cannot be seen in a table. The zero value detects it all.
type Options struct {
	// Columns are what a model forecasts or reads. The default is every numeric
	// column that has no other role. Here and in Drivers, Targets and Ignore, * in a
	// name stands for any text and ? for one character.
	Columns []string
	// Drivers are inputs whose future is known. Text is one-hot encoded.
	Drivers []string
	// Targets are what a regression estimates.
	Targets []string
	// Time names the columns of the time axis. NoTime takes the rows as evenly
	// spaced, in the order they come.
	Time   []string
	NoTime bool
	// AnySpacing also takes the rows as they come, but keeps their time stamps, which
	// may be uneven and now and then repeat. The series then have no Step.
	AnySpacing bool
	// ID names the column that tells the series of a long table apart, and
	// Label the one that gives each its class. A table with labels may instead have a
	// sequence in each row, in columns that are numbered alike, such as t1, t2, t3.
	ID, Label string
	// Ignore names columns to leave out.
	Ignore []string
	// Schema asks for the columns and the time step of an earlier table. Of the
	// roles above, only ID, Time, NoTime and Ignore then apply.
	Schema *Schema

	// Separator is the character between cells; a space stands for any run of
	// spaces and tabs. Decimal is '.' or ','.
	Separator, Decimal rune
	// DateOrder says how to read 01/02/2024.
	DateOrder DateOrder
	// Zone is where the time stamps were taken, for daylight-saving changes.
	Zone *time.Location
	// HeaderLine is the line, from 1, that has the column names.
	HeaderLine int
	// Sheet is the sheet of a workbook; the default is the first visible one.
	Sheet string
	// Gaps are further spellings of a missing value, such as "-999".
	Gaps []string
	// NoCodes says that a value far from the others is data, and no code for a gap.
	NoCodes bool
	// Absent says what the values are at a time stamp that the file lacks.
	Absent Absent
	// EmptyLines says what they mean between the rows of a table of one column.
	EmptyLines EmptyLines
}

// The options that errors and notices name.
var (
	optColumns   = option.New("Options.Columns", "--columns")
	optLabel     = option.New("Options.Label", "--label")
	optNoTime    = option.New("Options.NoTime", "--time none")
	optDateOrder = option.New("Options.DateOrder", "--date-order")
	optZone      = option.New("Options.Zone", "--timezone")
	optNoCodes   = option.New("Options.NoCodes", "--na none")
	optAbsent    = option.New("Options.Absent", "--absent")
	optFuture    = option.New("ForecastOptions.Future", "--future")
)

// EmptyLines says how to read an empty line that could be an empty cell.
type EmptyLines = sheet.EmptyLines

// Absent says how to read a time stamp that a file lacks.
type Absent string

// The readings of an absent stamp. Drivers are gaps in either.
const (
	AbsentIsGap  Absent = "gap"
	AbsentIsZero Absent = "zero"
)

// DateOrder says what comes first in a date.
type DateOrder = parse.DateOrder

// The readings of an empty line, and the orders of a date.
const (
	EmptyIsGap = sheet.EmptyIsGap
	SkipEmpty  = sheet.SkipEmpty
	DayFirst   = parse.DayFirst
	MonthFirst = parse.MonthFirst
	YearFirst  = parse.YearFirst // needed only for a year of two digits
)

// CellError is a cell that cannot be read. Its fields are Line, Column, Cell and Cause.
type CellError = sheet.CellError

// underSchema returns the options with the roles and spellings that their schema gives.
func (o Options) underSchema() (Options, error) {
	s := o.Schema
	if !slices.Contains([]Absent{"", AbsentIsGap, AbsentIsZero}, o.Absent) {
		return o, fmt.Errorf("%s is %q; want zero or gap", optAbsent, o.Absent)
	}
	if s == nil {
		return o, nil
	}
	if err := s.check(); err != nil {
		return o, err
	}
	if o.Zone == nil && s.Zone != "" {
		var err error
		if o.Zone, err = time.LoadLocation(s.Zone); err != nil {
			return o, fmt.Errorf("the model's time zone is not known here; give %s: %w", optZone, err)
		}
	}
	o.Gaps = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.Gaps, o.Gaps))))
	o.EmptyLines, o.Absent, o.NoCodes = cmp.Or(o.EmptyLines, s.EmptyLines), cmp.Or(o.Absent, s.Absent), o.NoCodes || s.NoCodes
	o.Columns, o.Targets, o.Label, o.Drivers = s.Columns, s.Targets, s.Label, nil
	for _, driver := range s.Drivers {
		o.Drivers = append(o.Drivers, driver.Name)
	}
	o.NoTime = o.NoTime || s.NoTime && o.Time == nil
	return o, nil
}

// remembered returns the part of a schema that keeps the options' spellings.
func (o *Options) remembered() Schema {
	s := Schema{Gaps: slices.Clone(o.Gaps), EmptyLines: o.EmptyLines, Absent: o.Absent, NoCodes: o.NoCodes}
	if mark := cmp.Or(o.Decimal, o.usualDecimal()); mark != 0 {
		s.Decimal = string(mark)
	}
	if o.Zone != nil {
		if _, err := time.LoadLocation(o.Zone.String()); err == nil { // a fixed offset has no clock changes to remember
			s.Zone = o.Zone.String()
		}
	}
	return s
}

// usualDecimal is the mark to assume if no cell settles it, or 0.
func (o *Options) usualDecimal() rune {
	if o.Schema == nil || o.Schema.Decimal == "" {
		return 0
	}
	return rune(o.Schema.Decimal[0])
}

// id is the name of the id column, which under a schema a table may lack.
func (o *Options) id() string {
	if o.Schema != nil {
		return cmp.Or(o.ID, o.Schema.ID)
	}
	return o.ID
}

// forSheet returns the options that bear on reading the cells.
func (o *Options) forSheet(live bool) *sheet.Options {
	s := &sheet.Options{
		Decimal: o.Decimal, UsualDecimal: o.usualDecimal(), DateOrder: o.DateOrder, EmptyLines: o.EmptyLines,
		IsText: o.isText, IsTime: o.isTime, IsNumeric: o.isNumeric, NamesFor: o.Schema.namesFor, Formats: formats,
		Across: o.Label != "" && (o.Schema == nil || o.Schema.Across != nil),
	}
	s.Separator, s.NoSeparator, s.HeaderLine, s.Sheet, s.Gaps, s.Live = o.Separator, o.Decimal, o.HeaderLine, o.Sheet, o.Gaps, live
	if model := o.Schema; model != nil {
		if o.DateOrder == "" && model.DateOrder == YearFirst { // the other orders wait for the dates
			s.DateOrder = YearFirst
		}
		if len(model.Header) == 1 { // so that 1,5 is not taken for two cells
			s.NoSeparator = cmp.Or(o.Decimal, s.UsualDecimal)
		}
		if model.Columns == nil { // future drivers may be all text
			s.IsHeading = o.isText
		}
	}
	return s
}

// isText reports whether a column is text even if its cells look like numbers.
func (o *Options) isText(name string) bool {
	if name != "" && (parse.SameName(name, o.id()) || parse.SameName(name, o.Label)) {
		return true
	}
	return o.Schema != nil && slices.ContainsFunc(o.Schema.Drivers, func(d Driver) bool {
		return d.Categories != nil && parse.SameName(d.Name, name)
	})
}

// isTime reports whether a column is named as the time axis, or a part of it.
func (o *Options) isTime(name string) bool {
	return hasName(o.Time, name) || o.Time == nil && o.Schema != nil && hasName(o.Schema.Time, name)
}

// isNumeric reports whether a column's numbers are numbers even if they look like dates.
func (o *Options) isNumeric(name string) bool {
	if s := o.Schema; s != nil && s.Step != nil && s.Step.Unit == Number && o.isTime(name) {
		return true
	}
	return hasName(o.Columns, name) || hasName(o.Drivers, name) || hasName(o.Targets, name)
}

// ErrNoEffect means that an option cannot apply to the table, as Sheet cannot to CSV.
var ErrNoEffect = errors.New("has no effect")

// checkEffect refuses an option that cannot apply. Under a schema only Sheet is
// checked, since the others are remembered, or shared with a table of future drivers.
func (r *roles) checkEffect() error {
	o, dated := r.options, r.clock != nil && r.clock.hasDates()
	for i, c := range []struct {
		option option.Option
		idle   bool
		on     string
	}{
		{records.OptSheet, o.Sheet != "" && !r.IsWorkbook, "a file that is not a workbook"},
		{sheet.OptSeparator, o.Separator != 0 && !r.IsText, "a file that is not text"},
		{records.OptHeaderLine, o.HeaderLine != 0 && r.IsArray, "an array"},
		{sheet.OptDecimal, o.Decimal != 0 && r.IsArray, "an array"},
		{optZone, o.Zone != nil && !dated, "a table that is not read by its dates"},
		{optDateOrder, o.DateOrder != "" && !dated && r.ignoredClock == nil, "a table without dates"},
		{optAbsent, o.Absent != "" && r.clock == nil, "a table without a time axis"},
	} {
		if c.idle && (i == 0 || o.Schema == nil) {
			return fmt.Errorf("%s %w on %s", c.option, ErrNoEffect, c.on)
		}
	}
	return nil
}
