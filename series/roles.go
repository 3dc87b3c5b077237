package series

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/tarn-rc/tarn/internal/settings"
)

// roles is what each column of a sheet is for.
type roles struct {
	*sheet
	id, label *column
	clock     *clock // nil without a time axis
	// values are the columns, drivers and targets. A target that a table lacks is nil.
	values []*column
	// places gives, for a text driver, the category of each of its texts, or -1 for a gap.
	places map[*column][]int
	taken  map[*column]string
	wanted map[*column]bool // named as a value
	byName map[string][]*column
	schema Schema
}

// newRoles finds the columns that the options name, other than the time axis.
func newRoles(s *sheet) (*roles, error) {
	o := s.options
	r := &roles{sheet: s, places: map[*column][]int{}, taken: map[*column]string{}, byName: map[string][]*column{}}
	r.schema = o.remembered()
	for _, c := range s.columns {
		r.byName[c.name] = append(r.byName[c.name], c)
		r.schema.Header = append(r.schema.Header, c.name)
	}
	r.wanted = map[*column]bool{}
	for _, name := range slices.Concat(o.Columns, o.Drivers, o.Targets) {
		for _, c := range r.matches(name) {
			r.wanted[c] = true
		}
	}
	ignored := o.Ignore
	if o.Schema != nil {
		ignored = slices.Concat(ignored, slices.DeleteFunc(slices.Clone(o.Schema.Ignored), r.lacks))
	}
	for _, name := range ignored {
		c, err := r.take(name, "ignored")
		if err != nil {
			return nil, err
		}
		r.schema.Ignored = append(r.schema.Ignored, c.name)
	}
	var err error
	if name := o.id(); o.ID != "" || name != "" && !r.lacks(name) {
		if r.id, err = r.take(name, "the id"); err != nil {
			return nil, err
		}
		r.schema.ID = r.id.name
	}
	if o.Label != "" && (o.Schema == nil || !r.lacks(o.Label)) {
		if r.label, err = r.take(o.Label, "the label"); err != nil {
			return nil, err
		}
		r.schema.Label = r.label.name
	}
	return r, nil
}

func (r *roles) matches(name string) []*column {
	if exact := r.byName[name]; exact != nil {
		return exact
	}
	return slices.DeleteFunc(slices.Clone(r.columns), func(c *column) bool { return !sameName(c.name, name) })
}

func (r *roles) lacks(name string) bool { return len(r.matches(name)) == 0 }

// take gives the named column a role.
func (r *roles) take(name, role string) (*column, error) {
	switch found := r.matches(name); {
	case len(found) == 0 && r.options.Schema != nil:
		return nil, fmt.Errorf("the column %s is missing; the table has %s", quote(name), quoteAll(r.schema.Header))
	case len(found) == 0:
		return nil, settings.Unknown("column", name, r.schema.Header[:min(len(r.columns), 200)])
	case len(found) > 1 && role != "ignored":
		return nil, fmt.Errorf("columns %d and %d are both named %s; rename one", found[0].index+1, found[1].index+1, quote(name))
	default:
		for _, c := range found {
			if had := r.taken[c]; had != "" && (had != role || role != "ignored") {
				return nil, fmt.Errorf("the column %s cannot be both %s and %s", quote(name), had, role)
			}
			r.taken[c] = role
		}
		return found[0], nil
	}
}

// isFree reports whether a column has no role, and the options name it for none.
func (r *roles) isFree(c *column) bool {
	return r.taken[c] == "" && !r.wanted[c]
}

// assign finds the values. It leaves out row counters unless they are all there is.
func (r *roles) assign(counters map[*column]bool) error {
	o := r.options
	names := o.Columns
	if names == nil && o.Schema == nil {
		free := slices.DeleteFunc(slices.Clone(r.columns), func(c *column) bool { return c.kind != numeric || !r.isFree(c) })
		if slices.ContainsFunc(free, func(c *column) bool { return !counters[c] }) || o.Targets != nil && o.Drivers != nil {
			free = slices.DeleteFunc(free, func(c *column) bool { return counters[c] })
		}
		for _, c := range free {
			names = append(names, c.name)
		}
	}
	for _, name := range names {
		c, err := r.takeValue(name, "a column to read")
		if err != nil {
			return err
		}
		r.schema.Columns = append(r.schema.Columns, c.name)
	}
	for i, name := range o.Drivers {
		if err := r.takeDriver(name, i); err != nil {
			return err
		}
	}
	for _, name := range o.Targets {
		if o.Schema != nil && r.lacks(name) {
			r.values = append(r.values, nil)
		} else if _, err := r.takeValue(name, "a target"); err != nil {
			return err
		} else {
			name = r.values[len(r.values)-1].name
		}
		r.schema.Targets = append(r.schema.Targets, name)
	}
	if len(names) == 0 && (o.Drivers == nil || o.Schema == nil && o.Targets == nil && o.Label == "") {
		return fmt.Errorf("there is no numeric column to read among %s", quoteAll(r.schema.Header))
	}
	return nil
}

func (r *roles) takeValue(name, role string) (*column, error) {
	c, err := r.take(name, role)
	switch {
	case err != nil:
		return nil, err
	case c.kind == textual && c.filled > 0:
		return nil, &c.firstText
	case c.kind == dated:
		return nil, fmt.Errorf("the column %s holds dates; want numbers", quote(c.name))
	case c.kind == empty && r.options.Schema == nil:
		return nil, fmt.Errorf("the column %s has no values", quote(c.name))
	}
	r.values = append(r.values, c)
	return c, nil
}

func (r *roles) takeDriver(name string, index int) error {
	var known []string
	if r.options.Schema != nil {
		known = r.options.Schema.Drivers[index].Categories
	}
	if found := r.matches(name); len(found) != 1 || found[0].kind != textual || r.options.Schema != nil && known == nil {
		c, err := r.takeValue(name, "a driver")
		if err == nil {
			r.schema.Drivers = append(r.schema.Drivers, Driver{Name: c.name})
		}
		return err
	}
	c, err := r.take(name, "a driver")
	if err != nil {
		return err
	}
	if known == nil {
		known = slices.Sorted(slices.Values(slices.DeleteFunc(slices.Clone(c.texts), r.isMissingText)))
		if a, b, found := twins(known); found {
			return fmt.Errorf("the driver %s has both %s and %s, which could be one category or two; spell them alike, or further apart", quote(c.name), quote(a), quote(b))
		}
	}
	if len(known) > MaxCategories || len(known) == 0 {
		return fmt.Errorf("the driver %s has %d or more different texts; want 1 to %d", quote(c.name), len(known), MaxCategories)
	}
	r.values, r.schema.Drivers = append(r.values, c), append(r.schema.Drivers, Driver{c.name, known})
	return nil
}

// isMissingText is isGap for a text column, where "None" is a category.
func (r *roles) isMissingText(text string) bool {
	return r.options.isGap(text) && !strings.EqualFold(text, "none")
}

// pick copies a parsed row's values to dst, a text driver as its category's index.
func (r *roles) pick(dst, row []float64) error {
	for i, c := range r.values {
		if dst[i] = math.NaN(); c == nil {
			continue
		}
		if dst[i] = row[c.slot]; c.kind != textual || math.IsNaN(dst[i]) {
			continue
		}
		driver := i - len(r.schema.Columns)
		if driver < 0 || driver >= len(r.schema.Drivers) || r.schema.Drivers[driver].Categories == nil {
			return &c.firstText
		}
		categories, code := r.schema.Drivers[driver].Categories, int(dst[i])
		for _, text := range c.texts[len(r.places[c]):] {
			r.places[c] = append(r.places[c], slices.Index(categories, text))
		}
		if dst[i] = float64(r.places[c][code]); dst[i] < 0 {
			if dst[i] = math.NaN(); !r.isMissingText(c.texts[code]) {
				return &CellError{int(row[0]), c.name, c.texts[code], "is not among the model's categories: " + quoteAll(categories)}
			}
		}
	}
	return nil
}

// expand turns picked values into a row of the schema, with one-hot drivers.
func (s *Schema) expand(dst, picked []float64) {
	n := copy(dst, picked[:len(s.Columns)])
	for i, driver := range s.Drivers {
		v := picked[len(s.Columns)+i]
		if driver.Categories == nil {
			dst[n] = v
			n++
		}
		for category := range driver.Categories {
			if dst[n] = 0 * v; v == float64(category) { // a gap stays one
				dst[n] = 1
			}
			n++
		}
	}
	copy(dst[n:], picked[len(s.Columns)+len(s.Drivers):])
}

// stray returns the first cell that could not be read in a column that is used.
func (r *roles) stray() error {
	var first *CellError
	used := r.values
	if r.clock != nil {
		used = slices.Concat(r.clock.columns, used)
	}
	for _, c := range used {
		if c != nil && c.stray != nil && (first == nil || c.stray.Line < first.Line) {
			first = c.stray
		}
	}
	if first == nil {
		return nil
	}
	return first
}

var (
	idName      = regexp.MustCompile(`(?i)^(?:id|series|sequence|seq|item|unit|subject|run|trial|episode|store|station|.*[_ ]id)$`)
	stepName    = regexp.MustCompile(`(?i)^(?:step|sample|frame)$`)
	counterName = regexp.MustCompile(`(?i)^(?:index|idx|id|row|no\.?|nr\.?|#|step|sample|frame|unnamed: 0)$`)
)

// explain says which columns were left out that the user did not leave out.
func (r *roles) explain(counters map[*column]bool) {
	if r.options.Columns != nil || r.options.Schema != nil {
		return
	}
	left := map[string][]string{}
	for _, c := range r.columns {
		reason := [...]string{empty: "empty", numeric: "row counter or part of a date", dated: "dates", textual: "text"}[c.kind]
		if r.taken[c] == "" && (c.kind != empty || !c.unnamed) && (c.kind != numeric || counters[c]) {
			left[reason] = append(left[reason], c.name)
		}
	}
	for _, reason := range []string{"row counter or part of a date", "text", "dates", "empty"} {
		if names := left[reason]; names != nil {
			r.notice("ignored %s (%s)", quoteAll(names), reason)
		}
	}
}
