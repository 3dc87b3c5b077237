package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/series"
)

// Part is a model of its own within another. It serves the columns of its Schema.
type Part struct {
	// ID is the series that it serves. If it is empty, and the whole is not Separate, it
	// serves every series that has no part of its own.
	ID string
	*Model
}

// partsFor returns the models that serve a series.
func (m *Model) partsFor(id string) []*Model {
	if own := m.ownParts(id); own != nil || m.Separate {
		return own
	}
	return m.ownParts("")
}

// ownParts returns the parts with an id. A model without parts is its own, with the empty id.
func (m *Model) ownParts(id string) (list []*Model) {
	if m.Parts == nil && id == "" {
		return []*Model{m}
	}
	first, _ := slices.BinarySearchFunc(m.Parts, id, func(p Part, id string) int { return cmp.Compare(p.ID, id) })
	for i := first; i < len(m.Parts) && m.Parts[i].ID == id; i++ {
		list = append(list, m.Parts[i].Model)
	}
	return list
}

// each returns a copy of a model in which change has altered the model and every part.
func (m Model) each(change func(*Model)) *Model {
	m.Parts = slices.Clone(m.Parts)
	for i, part := range m.Parts {
		m.Parts[i].Model = part.each(change)
	}
	change(&m)
	return &m
}

// withColumns returns the schema of some of a forecaster's columns, with all of its drivers.
func withColumns(schema *series.Schema, columns []int) *series.Schema {
	part := *schema
	part.Columns = nil
	for _, c := range columns {
		part.Columns = append(part.Columns, schema.Columns[c])
	}
	return &part
}

// columnsIn returns where a part's columns are among those of the whole.
func columnsIn(whole, part *series.Schema) (columns []int) {
	for _, name := range part.Columns {
		at := slices.Index(whole.Columns, name)
		if at < 0 {
			at = slices.IndexFunc(whole.Columns, func(other string) bool { return series.SameName(name, other) })
		}
		columns = append(columns, at)
	}
	return columns
}

// columnsOf returns where the model's columns are among those of a table.
func (m *Model) columnsOf(table *series.Schema) []int {
	if m.Schema == nil {
		return upTo(len(table.Columns))
	}
	return columnsIn(table, m.Schema)
}

func upTo(n int) []int {
	list := make([]int, n)
	for i := range list {
		list[i] = i
	}
	return list
}

// pickOf returns the places in a row of the values that a model of some columns reads.
func pickOf(schema *series.Schema, columns []int) []int {
	pick := slices.Clone(columns)
	for c := len(schema.Columns); c < schema.Width(); c++ {
		pick = append(pick, c)
	}
	return pick
}

// groupColumns divides the columns into groups that can be modelled together. A model
// learns only from rows that have all of its columns, so a column is kept from the
// fullest of a group if it would cost that one a tenth of its lifetime or half of its values.
func groupColumns(schema *series.Schema, spans []span) (groups [][]int, _ error) {
	width := len(schema.Columns)
	left := upTo(width)
	if width == 1 || !slices.ContainsFunc(spans, func(s span) bool { return s.Empty > 0 }) {
		return [][]int{left}, nil
	}
	known, err := knownRows(spans, width)
	if err != nil {
		return nil, err
	}
	shared := func(a, b int) (values, lifetime float64) {
		for _, word := range new(big.Int).And(known[a], known[b]).Bits() {
			values += float64(bits.OnesCount(uint(word)))
		}
		for _, s := range spans {
			x, y := s.lifetimes()[a], s.lifetimes()[b]
			lifetime += float64(max(min(x.To, y.To, s.rows)-max(x.From, y.From), 0))
		}
		return values, lifetime
	}
	counts := make([]float64, width)
	for c := range counts {
		counts[c], _ = shared(c, c)
	}
	for len(left) > 0 {
		fullest := slices.MaxFunc(left, func(a, b int) int { return cmp.Compare(counts[a], counts[b]) })
		ownValues, ownLifetime := shared(fullest, fullest)
		var group []int
		left = slices.DeleteFunc(left, func(c int) bool {
			values, lifetime := shared(fullest, c)
			joins := values >= 0.5*ownValues && lifetime >= 0.9*ownLifetime
			if joins {
				group = append(group, c)
			}
			return joins
		})
		groups = append(groups, group)
	}
	return groups, nil
}

// knownRows returns for each column a bit for every row of the spans, set if it has a value.
func knownRows(spans []span, width int) ([]*big.Int, error) {
	words, row := make([][]big.Word, width), 0
	for _, s := range spans {
		for block, err := range s.Blocks(s.rows) {
			if err != nil {
				return nil, err
			}
			series.EachRow(block, func(values []float64) {
				for c := range words {
					if row%bits.UintSize == 0 {
						words[c] = append(words[c], 0)
					}
					if !math.IsNaN(values[c]) {
						words[c][row/bits.UintSize] |= 1 << (row % bits.UintSize)
					}
				}
				row++
			})
		}
	}
	known := make([]*big.Int, width)
	for c := range known {
		known[c] = new(big.Int).SetBits(words[c])
	}
	return known, nil
}

// partSpans returns the spans as a model of some columns is fitted to them: up to the
// last value of those columns, and without the series that have none.
func partSpans(schema *series.Schema, spans []span, columns []int) (list []span) {
	for _, s := range spans {
		if len(columns) < len(schema.Columns) {
			s.pick = pickOf(schema, columns)
		}
		s.rows = min(s.rows, slices.MaxFunc(s.lifetimes(), func(a, b series.Lifetime) int { return a.To - b.To }).To)
		if s.rows > 0 {
			list = append(list, s)
		}
	}
	return list
}

// fitFunc makes a model with one graph.
type fitFunc func(schema *series.Schema, spans []span) (*Model, error)

// fitParts makes a forecaster, with a part for each group of columns if there are
// several. A group that cannot be fitted gets none, unless that is every group.
func fitParts(ctx context.Context, schema *series.Schema, spans []span, fit fitFunc) (*Model, error) {
	groups, err := groupColumns(schema, spans)
	if err != nil {
		return nil, err
	}
	m := &Model{Schema: new(*schema), unfitted: map[string]error{}}
	for k := 0; len(groups) > 1 && k < len(groups); k++ {
		own, ownSpans := withColumns(schema, groups[k]), partSpans(schema, spans, groups[k])
		part, err := (*Model)(nil), errNoValues
		if ownSpans != nil {
			part, err = fit(own, ownSpans)
		}
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err != nil:
			for _, name := range own.Columns {
				m.unfitted[name] = err
			}
			m.Notices = append(m.Notices, fmt.Sprintf("no model could be fitted to %s: %v", phrase.List(own.Columns), err))
		case k > 0:
			part.Notices = append(part.Notices, fmt.Sprintf("%s has values in other rows than %s, and is modelled apart", phrase.List(own.Columns), schema.Columns[groups[0][0]]))
			fallthrough
		default:
			m.Parts = append(m.Parts, Part{Model: part})
		}
	}
	if m.Parts == nil { // a design with fixed widths may still suit the whole
		return fit(schema, spans)
	}
	return m, nil
}

// errNewID is why a separate model has no forecast of a series.
var errNewID = errors.New("the model was not fitted to this series; update it to add one")

// forecast continues one span with every model that serves it. A column whose model
// is missing or fails continues as its last value, unless that is every column.
func (m *Model) forecast(ctx context.Context, schema *series.Schema, past span, ask request) (f SeriesForecast, err error) {
	if m.Parts == nil {
		return m.continueSpan(ctx, schema, past, ask)
	}
	f, ask.amongOthers = blankForecast(ask, len(schema.Columns)), true
	causes, failure := make([]error, len(schema.Columns)), errNewID
	for c, name := range schema.Columns {
		causes[c] = cmp.Or(m.unfitted[name], errors.New("no model was fitted to this column"))
	}
	for _, part := range m.partsFor(past.ID) {
		columns := columnsIn(schema, part.Schema)
		past.pick = pickOf(schema, columns)
		own, err := part.continueSpan(ctx, part.Schema, past, ask)
		for _, c := range columns {
			causes[c] = err
		}
		if err == nil {
			f.place(own, columns)
		} else if errors.Is(failure, errNewID) {
			failure = err
		}
	}
	if f.Fits == nil || ctx.Err() != nil {
		return f, cmp.Or(ctx.Err(), failure)
	}
	past.pick = nil
	return f, f.fallBack(schema, past, causes)
}

// place copies in the forecast of some columns.
func (s *SeriesForecast) place(part SeriesForecast, columns []int) {
	into := s.matrices()
	for k, from := range part.matrices() {
		for own, c := range columns {
			into[k].SetCol(c, mat.Col(nil, own, from))
		}
	}
	s.Fits, s.Fallbacks, s.Notices = append(s.Fits, part.Fits...), append(s.Fallbacks, part.Fallbacks...), append(s.Notices, part.Notices...)
}
