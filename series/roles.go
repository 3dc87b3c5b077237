package series

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/series/internal/guess"
	"github.com/tarn-rc/tarn/series/internal/parse"
	"github.com/tarn-rc/tarn/series/internal/sheet"
	"github.com/tarn-rc/tarn/series/internal/store"
)

// roles is what each column of a sheet is for.
type roles struct {
	*sheet.Reader
	options   *Options
	id, label *sheet.Column
	clock     *clock // nil without a time axis
	// ignoredClock is the axis that NoTime passes over. It only shows which way the rows run.
	ignoredClock *clock
	newestFirst  bool
	// values are the columns, drivers and targets. A target that a table lacks is nil.
	values []*sheet.Column
	// places gives, for a text driver, the category of each of its texts, or -1 for a gap.
	places map[*sheet.Column][]int
	taken  map[*sheet.Column]string
	wanted map[*sheet.Column]bool // named as a value
	byName map[string][]*sheet.Column
	schema Schema
}

// newRoles finds the columns that the options name, other than the time axis.
func newRoles(s *sheet.Reader, o *Options) (*roles, error) {
	r := &roles{Reader: s, options: o, places: map[*sheet.Column][]int{}, taken: map[*sheet.Column]string{}, byName: map[string][]*sheet.Column{}}
	r.schema = o.remembered()
	for _, c := range s.Columns {
		r.byName[c.Name] = append(r.byName[c.Name], c)
		r.schema.Header = append(r.schema.Header, c.Name)
	}
	r.takeFormatsRoles()
	if err := r.expandWildcards(); err != nil {
		return nil, err
	}
	r.wanted = map[*sheet.Column]bool{}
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
		r.schema.Ignored = append(r.schema.Ignored, c.Name)
	}
	var err error
	if name := o.id(); o.ID != "" || name != "" && !r.lacks(name) {
		if r.id, err = r.take(name, "the id"); err != nil {
			return nil, err
		}
		r.schema.ID = r.id.Name
	}
	if o.Label != "" && (o.Schema == nil || !r.lacks(o.Label)) {
		if r.label, err = r.take(o.Label, "the label"); err != nil {
			return nil, err
		}
		r.schema.Label = r.label.Name
	}
	return r, nil
}

// takeFormatsRoles gives the options the roles that the file's format knows.
func (r *roles) takeFormatsRoles() {
	o := r.options
	if r.Format.ID == "" {
		return
	}
	if o.ID == "" && r.lacks(o.id()) {
		o.ID = r.Format.ID
	}
	switch label := r.Format.Label; {
	case r.lacks(label) || hasName(o.Ignore, label) || !r.lacks(o.Label):
	case o.Schema == nil && o.Label == "" && o.Targets == nil, o.Schema != nil && o.Label != "":
		o.Label = label
	}
	if o.Schema == nil && o.Columns == nil && o.Drivers == nil { // no channel is a clock or a counter
		o.Columns = []string{"*"}
	}
}

func (r *roles) matches(name string) []*sheet.Column {
	if exact := r.byName[name]; exact != nil {
		return exact
	}
	return slices.DeleteFunc(slices.Clone(r.Columns), func(c *sheet.Column) bool { return !parse.SameName(c.Name, name) })
}

func (r *roles) lacks(name string) bool { return len(r.matches(name)) == 0 }

// take gives the named column a role.
func (r *roles) take(name, role string) (*sheet.Column, error) {
	switch found := r.matches(name); {
	case len(found) == 0 && r.options.Schema != nil:
		return nil, fmt.Errorf("the column %s is missing; the table has %s", phrase.Quote(name), phrase.QuoteAll(r.schema.Header))
	case len(found) == 0:
		return nil, settings.Unknown("column", name, r.schema.Header[:min(len(r.Columns), 200)])
	case len(found) > 1 && role != "ignored":
		return nil, fmt.Errorf("columns %d and %d are both named %s; rename one", found[0].Index+1, found[1].Index+1, phrase.Quote(name))
	default:
		for _, c := range found {
			if had := r.taken[c]; had != "" && (had != role || role != "ignored") {
				return nil, fmt.Errorf("the column %s cannot be both %s and %s", phrase.Quote(name), had, role)
			}
			r.taken[c] = role
		}
		return found[0], nil
	}
}

// isFree reports whether a column has no role, and the options name it for none.
func (r *roles) isFree(c *sheet.Column) bool {
	return r.taken[c] == "" && !r.wanted[c]
}

// assign finds the values. It leaves out row counters unless they are all there is.
func (r *roles) assign(counters map[*sheet.Column]bool) error {
	o := r.options
	names := o.Columns
	if names == nil && o.Schema == nil {
		free := slices.DeleteFunc(slices.Clone(r.Columns), func(c *sheet.Column) bool { return c.Kind != sheet.Numeric || !r.isFree(c) })
		if slices.ContainsFunc(free, func(c *sheet.Column) bool { return !counters[c] }) || o.Targets != nil && o.Drivers != nil {
			free = slices.DeleteFunc(free, func(c *sheet.Column) bool { return counters[c] })
		}
		for _, c := range free {
			names = append(names, c.Name)
		}
	}
	for _, name := range names {
		c, err := r.takeValue(name, "a column to read")
		if err != nil {
			return err
		}
		r.schema.Columns = append(r.schema.Columns, c.Name)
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
			name = r.values[len(r.values)-1].Name
		}
		r.schema.Targets = append(r.schema.Targets, name)
	}
	if len(names) == 0 && (o.Drivers == nil || o.Schema == nil && o.Targets == nil && o.Label == "") {
		return fmt.Errorf("there is no numeric column to read among %s", phrase.QuoteAll(r.schema.Header))
	}
	return nil
}

func (r *roles) takeValue(name, role string) (*sheet.Column, error) {
	c, err := r.take(name, role)
	switch {
	case err != nil:
		return nil, err
	case c.Kind == sheet.Textual && c.Filled > 0:
		return nil, &c.FirstText
	case c.Kind == sheet.Dated:
		return nil, fmt.Errorf("the column %s holds dates; want numbers", phrase.Quote(c.Name))
	case c.Kind == sheet.Empty && r.options.Schema == nil:
		return nil, fmt.Errorf("the column %s has no values", phrase.Quote(c.Name))
	}
	r.values = append(r.values, c)
	return c, nil
}

func (r *roles) takeDriver(name string, index int) error {
	var known []string
	if r.options.Schema != nil {
		known = r.options.Schema.Drivers[index].Categories
	}
	if found := r.matches(name); len(found) != 1 || found[0].Kind != sheet.Textual || r.options.Schema != nil && known == nil {
		c, err := r.takeValue(name, "a driver")
		if err == nil {
			r.schema.Drivers = append(r.schema.Drivers, Driver{Name: c.Name})
		}
		return err
	}
	c, err := r.take(name, "a driver")
	if err != nil {
		return err
	}
	if known == nil {
		known = slices.Sorted(slices.Values(slices.DeleteFunc(slices.Clone(c.Texts), r.isMissingText)))
		if a, b, found := nearDuplicates(known); found {
			return fmt.Errorf("the driver %s has both %s and %s, which could be one category or two; spell them alike, or further apart", phrase.Quote(c.Name), phrase.Quote(a), phrase.Quote(b))
		}
	}
	if len(known) > MaxCategories || len(known) == 0 {
		return fmt.Errorf("the driver %s has %d or more different texts; want 1 to %d", phrase.Quote(c.Name), len(known), MaxCategories)
	}
	r.values, r.schema.Drivers = append(r.values, c), append(r.schema.Drivers, Driver{c.Name, known})
	return nil
}

// isMissingText is isGap for a text column, where "None" is a category.
func (r *roles) isMissingText(text string) bool {
	return parse.IsGap(text, r.options.Gaps) && !strings.EqualFold(text, "none")
}

// pick copies a parsed row's values to dst, a text driver as its category's index.
func (r *roles) pick(dst, row []float64) error {
	for i, c := range r.values {
		dst[i] = math.NaN()
		if c == nil {
			continue
		}
		if dst[i] = row[c.Slot]; c.Kind != sheet.Textual || math.IsNaN(dst[i]) {
			continue
		}
		driver := i - len(r.schema.Columns)
		if driver < 0 || driver >= len(r.schema.Drivers) || r.schema.Drivers[driver].Categories == nil {
			return &c.FirstText
		}
		categories, code := r.schema.Drivers[driver].Categories, int(dst[i])
		for _, text := range c.Texts[len(r.places[c]):] {
			r.places[c] = append(r.places[c], slices.Index(categories, text))
		}
		if dst[i] = float64(r.places[c][code]); dst[i] < 0 {
			dst[i] = math.NaN()
			if !r.isMissingText(c.Texts[code]) {
				return c.ErrorAt(int(row[0]), c.Texts[code], "is not among the model's categories: "+phrase.QuoteAll(categories))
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
			dst[n] = 0 * v
			if v == float64(category) { // a gap stays one
				dst[n] = 1
			}
			n++
		}
	}
	copy(dst[n:], picked[len(s.Columns)+len(s.Drivers):])
}

// stray returns the first cell that could not be read in the time axis, or in some values.
func (r *roles) stray(used []*sheet.Column) error {
	var first *CellError
	if r.clock != nil {
		used = slices.Concat(r.clock.columns, used)
	}
	for _, c := range used {
		if c != nil && c.Stray != nil && (first == nil || c.Stray.Line < first.Line) {
			first = c.Stray
		}
	}
	if first == nil {
		return nil
	}
	return first
}

// explain says which columns were left out that the user did not leave out.
func (r *roles) explain(counters map[*sheet.Column]bool) {
	if r.options.Columns != nil || r.options.Schema != nil {
		return
	}
	left := map[string][]string{}
	for _, c := range r.Columns {
		reason := [...]string{sheet.Empty: "empty", sheet.Numeric: "row counter or part of a date", sheet.Dated: "dates", sheet.Textual: "text"}[c.Kind]
		if r.taken[c] == "" && (c.Kind != sheet.Empty || !c.Unnamed) && (c.Kind != sheet.Numeric || counters[c]) {
			left[reason] = append(left[reason], c.Name)
		}
	}
	for _, reason := range []string{"row counter or part of a date", "text", "dates", "empty"} {
		if names := left[reason]; names != nil {
			r.Notice("ignored %s (%s)", phrase.QuoteAll(names), reason)
		}
	}
}

// profiles examines the columns that have no role yet.
func (r *roles) profiles(ctx context.Context, rows *store.Rows) (map[*sheet.Column]*guess.Profile, error) {
	all := map[*sheet.Column]*guess.Profile{}
	var open []*guess.Profile
	for _, c := range r.Columns {
		if r.taken[c] == "" && (c.Kind == sheet.Numeric || c.Kind == sheet.Textual) {
			p := guess.NewProfile(r.Reader, c, r.id != nil, r.options.Schema.had(c.Name))
			all[c], open = p, append(open, p)
		}
	}
	err := rows.Each(ctx, func(row []float64) error {
		series, err := r.seriesOf(row)
		if err != nil {
			return err
		}
		if open = slices.DeleteFunc(open, func(p *guess.Profile) bool { return !p.Add(series, row[p.Slot]) }); len(open) == 0 {
			return store.ErrEnough
		}
		return nil
	})
	return all, err
}

// seriesOf returns the index of a row's series.
func (r *roles) seriesOf(row []float64) (int, error) {
	switch {
	case r.id == nil:
		return 0, nil
	case math.IsNaN(row[r.id.Slot]):
		return 0, r.id.ErrorAt(int(row[0]), "", "is no id; every row needs one")
	case row[r.id.Slot] >= sheet.MaxSeries:
		return 0, fmt.Errorf("line %d: there are more series than the limit of %d", int(row[0]), sheet.MaxSeries)
	}
	return int(row[r.id.Slot]), nil
}
