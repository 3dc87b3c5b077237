package series

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/series/internal/calendar"
	"github.com/tarn-rc/tarn/series/internal/parse"
)

// Schema is the names and roles of a table's columns, and its time step. Model
// files hold it as JSON, so its keys never change.
//
// A row of values has the Columns, then the Drivers, then the Targets.
type Schema struct {
	Columns []string `json:"columns,omitempty"`
	Drivers []Driver `json:"drivers,omitempty"`
	Targets []string `json:"targets,omitempty"`
	ID      string   `json:"id,omitempty"`
	Label   string   `json:"label,omitempty"`
	// Across names the columns along which each row of the file was a sequence. They
	// became the steps of the one column "value".
	Across []string `json:"across,omitempty"`

	// Time names the columns of the time axis, and Step is its spacing if the
	// table shows one. NoTime says that time stamps were ignored on request.
	Time   []string `json:"time,omitempty"`
	Step   *Step    `json:"step,omitempty"`
	NoTime bool     `json:"no_time,omitempty"`
	// Steps has, by id, the step of each series that has its own.
	Steps map[string]*Step `json:"steps,omitempty"`
	// DateOrder is set if the dates could have had the other order.
	DateOrder DateOrder `json:"date_order,omitempty"`

	// These are the [Options] of the same names, as far as they were given. Gaps add
	// to those given later, and Decimal settles only what a later table leaves open.
	Gaps       []string   `json:"gaps,omitempty"`
	Decimal    string     `json:"decimal,omitempty"`
	Zone       string     `json:"zone,omitempty"`
	EmptyLines EmptyLines `json:"empty_lines,omitempty"`
	Absent     Absent     `json:"absent,omitempty"`
	NoCodes    bool       `json:"no_codes,omitempty"`

	// Header is every column's name in the file's order, for reading a table
	// that has no header. Ignored are those left out on request.
	Header  []string `json:"header,omitempty"`
	Ignored []string `json:"ignored,omitempty"`
}

// Step is the spacing of a time axis: Size times its Unit, less any days or hours
// that never have rows. Its Season is the number of steps in a day, week or year.
type Step = calendar.Step

// Unit is what a [Step] counts.
type Unit = calendar.Unit

// Seconds are elapsed time; days and months follow the calendar, whatever the clocks do.
const (
	Number  = calendar.Number
	Seconds = calendar.Seconds
	Days    = calendar.Days
	Months  = calendar.Months
)

// Driver is an input that is not forecast. A text driver takes one value for
// each of its categories: 1 for the row's own, and 0 for the others.
type Driver struct {
	Name       string   `json:"name"`
	Categories []string `json:"categories,omitempty"`
}

// SameName reports whether two names match the same column: case, spacing and the
// form of accents do not count.
func SameName(a, b string) bool { return parse.SameName(a, b) }

// DriverWidth returns the number of values that the drivers take in a row.
func (s *Schema) DriverWidth() int {
	width := 0
	for _, driver := range s.Drivers {
		width += max(len(driver.Categories), 1)
	}
	return width
}

// InputWidth returns the number of values in a row before the targets.
func (s *Schema) InputWidth() int { return len(s.Columns) + s.DriverWidth() }

// Width returns the number of values in a row.
func (s *Schema) Width() int { return s.InputWidth() + len(s.Targets) }

// check refuses a schema, perhaps from a damaged file, that no table could have.
func (s *Schema) check() error {
	if s.InputWidth() == 0 {
		return errors.New("the schema has no input columns")
	}
	if s.Decimal != "" && s.Decimal != "." && s.Decimal != "," {
		return fmt.Errorf("the schema's decimal mark is %s; want . or ,", phrase.Quote(s.Decimal))
	}
	for _, step := range append(slices.Collect(maps.Values(s.Steps)), s.Step) {
		if step != nil && step.Check() != nil {
			return step.Check()
		}
	}
	return nil
}

// checkStep refuses a step that is not the one that a model was fitted to.
func (s *Schema) checkStep(step *Step) error {
	if step != nil && s.Step != nil && !step.SameAs(s.Step) {
		return fmt.Errorf("its time step is %v, and the model's is %v", step, s.Step)
	}
	return nil
}

// FillAbsent sets a row of values to those of a time stamp that the file lacks.
func (s *Schema) FillAbsent(row []float64) {
	inputs := s.InputWidth()
	for c := range row {
		row[c] = math.NaN()
		if s.Absent == AbsentIsZero && (c < len(s.Columns) || c >= inputs) {
			row[c] = 0
		}
	}
}

// had reports whether the table that a schema came from had a column. The
// schema may be nil.
func (s *Schema) had(name string) bool { return s != nil && hasName(s.Header, name) }

func hasName(names []string, name string) bool {
	return slices.Contains(names, name) || slices.ContainsFunc(names, func(other string) bool { return parse.SameName(other, name) })
}

// namesFor returns the names of a table that has no header: the arrangement of
// the schema's columns that has that width. The schema may be nil.
func (s *Schema) namesFor(width int) ([]string, error) {
	if s == nil {
		return nil, nil
	}
	inputs := slices.Clone(s.Columns)
	for _, driver := range s.Drivers {
		inputs = append(inputs, driver.Name)
	}
	if s.Across != nil {
		inputs = s.Across
	}
	arrangements := [][]string{s.Header, inputs}
	if s.ID != "" {
		arrangements = append(arrangements, slices.Concat([]string{s.ID}, inputs))
	}
	if i := slices.IndexFunc(arrangements, func(names []string) bool { return len(names) == width }); i >= 0 {
		return arrangements[i], nil
	}
	return nil, fmt.Errorf("it has no header and %s, and the model reads %s", phrase.Count(width, "column"), phrase.QuoteAll(inputs))
}
