package series

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/tarn-rc/tarn/internal/option"
)

// Limits on a table. Input past one is refused as soon as it is seen.
const (
	MaxColumns    = 100_000
	MaxLineBytes  = 16 << 20
	MaxSeries     = 1_000_000
	MaxCategories = 1000 // of a text driver
)

// Options say what cannot be seen in a table. The zero value detects it all.
type Options struct {
	// Columns are what a model forecasts or reads. The default is every numeric
	// column that has no other role.
	Columns []string
	// Drivers are inputs whose future is known. Text is one-hot encoded.
	Drivers []string
	// Targets are what a regression estimates.
	Targets []string
	// Time names the columns of the time axis. NoTime takes the rows as evenly
	// spaced, in the order they come.
	Time   []string
	NoTime bool
	// ID names the column that tells the series of a long table apart, and
	// Label the one that gives each its class.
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
	// EmptyLines says what they mean between the rows of a table of one column.
	EmptyLines EmptyLines
}

// The options that errors and notices name.
var (
	optColumns    = option.New("Options.Columns", "--columns")
	optNoTime     = option.New("Options.NoTime", "--time none")
	optID         = option.New("Options.ID", "--id")
	optIgnore     = option.New("Options.Ignore", "--ignore")
	optSeparator  = option.New("Options.Separator", "--separator")
	optDecimal    = option.New("Options.Decimal", "--decimal")
	optDateOrder  = option.New("Options.DateOrder", "--date-order")
	optZone       = option.New("Options.Zone", "--timezone")
	optHeaderLine = option.New("Options.HeaderLine", "--header-line")
	optSheet      = option.New("Options.Sheet", "--sheet")
	optGaps       = option.New("Options.Gaps", "--na")
	optEmptyLines = option.New("Options.EmptyLines", "--empty-lines")
	optFuture     = option.New("ForecastOptions.Future", "--future")
)

// EmptyLines says how to read an empty line that could be an empty cell.
type EmptyLines string

// The readings of an empty line.
const (
	EmptyIsGap EmptyLines = "gap"
	SkipEmpty  EmptyLines = "skip"
)

// DateOrder says what comes first in a date.
type DateOrder string

// The orders of a date.
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
	YearFirst  DateOrder = "ymd" // needed only for a year of two digits
)

// underSchema returns the options with the roles and spellings that their schema gives.
func (o Options) underSchema() (Options, error) {
	s := o.Schema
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
	o.EmptyLines = cmp.Or(o.EmptyLines, s.EmptyLines)
	o.Columns, o.Targets, o.Label, o.Drivers = s.Columns, s.Targets, s.Label, nil
	for _, driver := range s.Drivers {
		o.Drivers = append(o.Drivers, driver.Name)
	}
	o.NoTime = o.NoTime || s.NoTime && o.Time == nil
	return o, nil
}

// remembered returns the part of a schema that keeps the options' spellings.
func (o *Options) remembered() Schema {
	s := Schema{Gaps: slices.Clone(o.Gaps), EmptyLines: o.EmptyLines}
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

// dateOrder is the order that is certain before any date is read.
func (o *Options) dateOrder() DateOrder {
	if o.DateOrder == "" && o.Schema != nil && o.Schema.DateOrder == YearFirst {
		return YearFirst
	}
	return o.DateOrder
}

// isText reports whether a column is text even if its cells look like numbers.
func (o *Options) isText(name string) bool {
	if name != "" && (sameName(name, o.id()) || sameName(name, o.Label)) {
		return true
	}
	return o.Schema != nil && slices.ContainsFunc(o.Schema.Drivers, func(d Driver) bool {
		return d.Categories != nil && sameName(d.Name, name)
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

// CellError is a cell that cannot be read.
type CellError struct {
	Line         int
	Column, Cell string
	Cause        string
}

func (e *CellError) Error() string {
	return fmt.Sprintf("line %d, column %s: %s %s", e.Line, quote(e.Column), quote(e.Cell), e.Cause)
}

// quote shows users' text in a message, shortened and with no control characters.
func quote(text string) string {
	const most = 80
	if runes := []rune(text); len(runes) > most {
		text = string(runes[:most]) + "…"
	}
	return fmt.Sprintf("%q", text)
}
