package series

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/series/internal/calendar"
	"github.com/tarn-rc/tarn/series/internal/guess"
	"github.com/tarn-rc/tarn/series/internal/sheet"
	"github.com/tarn-rc/tarn/series/internal/store"
)

// An arranged row starts with its line, which is 0 if its time stamp is absent
// from the file, and its stamp if there is a time axis.
const (
	lineSlot = iota
	wallSlot
	offsetSlot
)

// arrange copies the parsed rows into a store in which each series is one run
// of rows, in time order and with room for the absent ones. A row's place
// follows from its stamp, so nothing is sorted.
func (t *Table) arrange(ctx context.Context) error {
	r := t.roles
	ids := []string{""}
	if r.id != nil {
		ids = r.id.Texts
	}
	for _, c := range []*sheet.Column{r.id, r.label} {
		if c == nil {
			continue
		}
		if a, b, found := nearDuplicates(c.Texts); found {
			r.Notice("%s and %s in the column %s are read as different", phrase.Quote(a), phrase.Quote(b), phrase.Quote(c.Name))
		}
	}
	width := len(r.schema.Columns)
	lifetimes := make([]Lifetime, len(ids)*width)
	for i, id := range ids {
		t.Series = append(t.Series, &Series{ID: id, Lifetimes: lifetimes[i*width:][:width:width], table: t})
	}
	t.lead, t.extremes = 1, make([]guess.Extremes, len(r.values))
	if len(r.schema.Columns) == len(r.values) && slices.Equal(r.values, r.Columns) { // the rows are arranged already
		s, index := t.Series[0], 0
		t.rows, s.Len = t.parsed, t.parsed.Rows
		return t.rows.Each(ctx, func(row []float64) error {
			s.count(index, row[t.lead:])
			index++
			return nil
		})
	}
	if r.clock != nil {
		if err := t.findStep(ctx); err != nil {
			return err
		}
		t.lead, t.format = 3, r.clock.format()
	}
	walkers, err := t.measure(ctx)
	if err != nil {
		return err
	}
	found, err := t.findOwnSteps(ctx, walkers)
	if found {
		walkers, err = t.measure(ctx)
	}
	if err != nil {
		return err
	}
	t.keepOwnSteps()
	if err := t.allot(walkers); err != nil {
		return err
	}
	if err := t.place(ctx, walkers); err != nil {
		return err
	}
	if err := t.blameSeries(ctx); err != nil {
		return err
	}
	return t.finish(ctx, walkers)
}

// nearDuplicates finds two texts that differ only in case, width or a final full stop.
func nearDuplicates(texts []string) (a, b string, found bool) {
	spellings := map[string]string{}
	for _, text := range texts {
		folded := strings.ToLower(strings.TrimRight(norm.NFKC.String(text), "."))
		if twin, ok := spellings[folded]; ok && len(folded) > 1 { // a and A are codes
			return twin, text, true
		}
		spellings[folded] = text
	}
	return "", "", false
}

// count takes in the values of one row.
func (s *Series) count(index int, values []float64) {
	t, observed := s.table, s.Observed
	extremes := t.extremes[:len(values)]
	for c, v := range values {
		if math.IsNaN(v) {
			if t.roles.values[c] != nil {
				s.Empty++
			}
			continue
		}
		extremes[c].Add(v)
		if c < len(s.Lifetimes) {
			life := &s.Lifetimes[c]
			if life.To == 0 || index < life.From {
				life.From = index
			}
			life.To, observed = max(life.To, index+1), max(observed, index+1)
		}
	}
	s.Observed = observed
}

// measure finds each series' length, label and last stamp.
func (t *Table) measure(ctx context.Context) ([]walker, error) {
	r, walkers := t.roles, make([]walker, len(t.Series))
	for _, s := range t.Series {
		s.Err, s.Absent = nil, 0
		if model := r.options.Schema; model != nil && model.Steps[s.ID] == nil {
			s.Err = model.checkStep(s.Step)
		}
	}
	err := t.parsed.Each(ctx, func(row []float64) error {
		i, err := r.seriesOf(row)
		if err != nil || t.Series[i].Err != nil {
			return err
		}
		s, w := t.Series[i], &walkers[i]
		before := w.index
		if err := w.advance(r, s.Step, row); err != nil {
			if _, own := errors.AsType[offStepError](err); !own {
				return err
			}
			s.Err = err
		}
		if stride := max(w.index-before, before-w.index); stride > w.widest {
			w.widest, w.widestLine, w.widestStamp = stride, int(row[0]), w.last
		}
		if w.index >= w.highest {
			w.highest, s.last = w.index, w.last
		}
		w.lowest, w.disordered = min(w.lowest, w.index), w.disordered || w.index < before
		s.Absent--
		return r.readLabel(s, row)
	})
	for i, s := range t.Series {
		s.Len = walkers[i].highest - walkers[i].lowest + 1
		s.Absent += s.Len
	}
	return walkers, err
}

// allot makes room for each series, unless it would be nearly all gaps.
func (t *Table) allot(walkers []walker) error {
	r, absent, total := t.roles, 0, 0
	zeros := r.options.Absent == AbsentIsZero
	latest := slices.MaxFunc(t.Series, func(a, b *Series) int { return calendar.ByInstant(a.last, b.last) }).last
	for _, s := range t.Series {
		absent += s.Absent
	}
	for i, s := range t.Series {
		w := &walkers[i]
		sparse := absent > 3*t.parsed.Rows+100 && s.Absent > 3*(s.Len-s.Absent)
		if s.Err == nil && sparse && (!zeros || 2*w.widest > absent || absent > 1000*t.parsed.Rows) {
			s.Err = r.stampError(w.widestLine, w.widestStamp, fmt.Sprintf("is %d steps (%v) from the row before it, so that most of the series would be gaps; correct it, or give %s or, for counts, %s",
				w.widest, s.Step, optNoTime.Is(true), optAbsent.Is(AbsentIsZero)))
		}
		if zeros && s.Step != nil && r.schema.Drivers == nil { // nothing was counted since its last row
			if n, ok := s.Step.Between(s.last, latest); ok && n <= 1000*t.parsed.Rows/len(t.Series) {
				s.Len, s.Absent, s.last = s.Len+n, s.Absent+n, latest
			}
		}
		if s.Err != nil {
			s.Len = 0
		}
		s.start, total = total, total+s.Len
	}
	if slices.ContainsFunc(walkers, func(w walker) bool { return w.disordered }) {
		r.Notice("put the rows in time order")
	}
	t.rows = &store.Rows{Width: t.lead + len(r.values)}
	return t.rows.Grow(total)
}

func (r *roles) readLabel(s *Series, row []float64) error {
	if r.label == nil || math.IsNaN(row[r.label.Slot]) {
		return nil
	}
	code := int(row[r.label.Slot])
	if code >= MaxCategories {
		return fmt.Errorf("the column %s has more labels than the limit of %d", phrase.Quote(r.label.Name), MaxCategories)
	}
	label := r.label.Texts[code]
	if s.Label != "" && s.Label != label {
		return r.label.ErrorAt(int(row[0]), label, "differs from the label "+phrase.Quote(s.Label)+" earlier in its sequence; "+guess.OptID.String()+" names the column that tells sequences apart")
	}
	s.Label = label
	return nil
}

// place copies each parsed row to where its stamp belongs.
func (t *Table) place(ctx context.Context, measured []walker) error {
	r := t.roles
	walkers := make([]walker, len(t.Series))
	taken := make([]uint64, t.rows.Rows/64+1)
	out := store.Scatter{Rows: t.rows}
	err := t.parsed.Each(ctx, func(row []float64) (err error) {
		i, _ := r.seriesOf(row) // measure has checked the rows
		s, w := t.Series[i], &walkers[i]
		if s.Err != nil {
			return nil //nolint:nilerr // It spoils only that series.
		}
		if m := &measured[i]; r.clock == nil || s.Step == nil || !w.started || m.uneven || m.disordered {
			_ = w.advance(r, s.Step, row)
		} else { // each row is one step on, which saves the calendar's arithmetic
			_ = w.advance(r, nil, row)
			w.index++
		}
		index := w.index - measured[i].lowest
		at := s.start + index
		var dst []float64
		if taken[at/64]&(1<<(at%64)) == 0 {
			dst, err = out.Row(at)
		} else if err = out.Flush(); err == nil {
			dst, err = s.repeat(at, int(row[0]), w.last)
		}
		if err != nil {
			return err
		}
		taken[at/64] |= 1 << (at % 64)
		dst[lineSlot] = row[0]
		if r.clock != nil {
			dst[wallSlot], dst[offsetSlot] = w.last.Wall, w.last.Offset
		}
		err = r.pick(dst[t.lead:], row)
		s.count(index, dst[t.lead:])
		return err
	})
	return cmp.Or(err, out.Flush())
}

// repeat returns the memory for a row whose place is taken. That spoils the
// series, unless the clocks went back.
func (s *Series) repeat(at, line int, now calendar.Stamp) ([]float64, error) {
	t := s.table
	earlier, err := t.rows.Read(at, at+1, new([]float64))
	again := slices.ContainsFunc(s.repeats, func(row []float64) bool { return stampOf(row) == now })
	if err == nil && (!s.Step.MeetsClockChanges() || earlier[offsetSlot] == now.Offset || again) {
		s.Err = t.roles.repeated(line, now, int(earlier[lineSlot]))
	}
	s.repeats, s.Absent = append(s.repeats, make([]float64, t.rows.Width)), s.Absent+1
	return s.repeats[len(s.repeats)-1], err
}

// finish checks that each series' step reproduces its stamps. A few series that
// cannot be read are left without rows, so that they do not stop a batch.
func (t *Table) finish(ctx context.Context, walkers []walker) (err error) {
	var leftOut []*Series
	var likely calendar.MonthDay
	for i, s := range t.Series {
		if s.Err == nil && walkers[i].uneven {
			err = s.checkPace(ctx)
		}
		if s.Err == nil && s.Step != nil {
			err = cmp.Or(err, s.findEnd(ctx, likely))
			likely = cmp.Or(likely, s.day)
		}
		if err != nil {
			return err
		}
		slices.SortFunc(s.repeats, func(a, b []float64) int { return calendar.ByInstant(stampOf(a), stampOf(b)) })
		if s.Err != nil {
			leftOut = append(leftOut, s)
		} else if t.roles.options.Absent == AbsentIsZero && s.Absent > 0 && t.roles.schema.Drivers == nil {
			s.Observed = s.Len
			for c := range s.Lifetimes {
				s.Lifetimes[c].To = s.Len
			}
		}
	}
	if len(leftOut) > 0 && (len(t.Series) < 3 || len(leftOut) > max(len(t.Series)/10, 1)) {
		return leftOut[0].Err
	}
	for _, s := range leftOut {
		clear(s.Lifetimes)
		s.Len, s.Observed, s.Absent, s.Empty, s.day = 0, 0, 0, 0, likely
		t.roles.Notice("left out the series %s: %v", phrase.Quote(s.ID), s.Err)
	}
	return nil
}
