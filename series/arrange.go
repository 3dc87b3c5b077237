package series

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/tarn-rc/tarn/internal/phrase"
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
	for _, id := range ids {
		t.Series = append(t.Series, &Series{ID: id, table: t})
	}
	if t.lead = 1; r.clock != nil {
		if err := t.findStep(ctx); err != nil {
			return err
		}
		t.lead, t.format = 3, r.clock.format()
	}
	if r.isPlain() {
		s, index := t.Series[0], 0
		t.rows, s.Len = t.parsed, t.parsed.Rows
		return t.rows.Each(ctx, func(row []float64) error {
			s.count(index, row[t.lead:])
			index++
			return nil
		})
	}
	lowest, err := t.measure(ctx)
	if err != nil {
		return err
	}
	t.rows = &store.Rows{Width: t.lead + len(r.values)}
	total := 0
	for _, s := range t.Series {
		s.start, total = total, total+s.Len
	}
	if err := t.rows.Grow(total); err != nil {
		return err
	}
	if err := t.place(ctx, lowest); err != nil {
		return err
	}
	return t.snapLastStamps()
}

// keepLastGaps leaves the empty rows at the end of a series in its history,
// unless they hold future drivers or time stamps show where a forecast starts.
func (t *Table) keepLastGaps() {
	r, told := t.roles, false
	for _, s := range t.Series {
		switch {
		case s.Observed == 0 || s.Observed == s.Len || r.schema.Drivers != nil || r.schema.Targets != nil || r.label != nil:
		case r.clock == nil:
			s.Observed = s.Len
		case !told:
			told = true
			r.Notice("a series has no values from %s on, so its forecast starts there", s.Time(s.Observed))
		}
	}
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

// isPlain reports whether the parsed rows are arranged already: the table is
// the schema's Columns and nothing else.
func (r *roles) isPlain() bool {
	return len(r.schema.Columns) == len(r.values) && slices.Equal(r.values, r.Columns)
}

// count notes the gaps among the values of one row.
func (s *Series) count(index int, values []float64) {
	r := s.table.roles
	for c, v := range values {
		if math.IsNaN(v) && r.values[c] != nil {
			s.Empty++
		} else if c < len(r.schema.Columns) {
			s.Observed = max(s.Observed, index+1)
		}
	}
}

// measure finds each series' length, label and last stamp. It returns the index
// of each one's earliest row, in steps from its first in the file.
func (t *Table) measure(ctx context.Context) ([]int, error) {
	r := t.roles
	walkers, lowest, highest := make([]walker, len(t.Series)), make([]int, len(t.Series)), make([]int, len(t.Series))
	var widest error
	widestJump, disordered := 1, false
	err := t.parsed.Each(ctx, func(row []float64) error {
		i, err := r.seriesOf(row)
		if err != nil {
			return err
		}
		s, w := t.Series[i], &walkers[i]
		before := w.index
		now, err := w.advance(r, row)
		if err != nil {
			return err
		}
		if jump := max(w.index-before, before-w.index); jump > widestJump {
			widestJump, widest = jump, r.stampError(row, now, fmt.Sprintf("is %d steps (%v) from the row before it, so that most of the series would be gaps; correct it, or give %s", jump, r.schema.Step, optNoTime.Is(true)))
		}
		disordered = disordered || w.index < before
		if lowest[i] = min(lowest[i], w.index); w.index >= highest[i] {
			highest[i], s.last = w.index, now
		}
		s.Absent--
		return r.readLabel(s, row)
	})
	if err != nil {
		return nil, err
	}
	absent := 0
	for i, s := range t.Series {
		s.Len = highest[i] - lowest[i] + 1
		s.Absent += s.Len
		absent += s.Absent
	}
	if absent > 3*t.parsed.Rows+100 {
		return nil, widest
	}
	if disordered {
		r.Notice("put the rows in time order")
	}
	return lowest, nil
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

func (t *Table) place(ctx context.Context, lowest []int) error {
	r := t.roles
	walkers := make([]walker, len(t.Series))
	taken := make([]uint64, t.rows.Rows/64+1)
	out := store.Scatter{Rows: t.rows}
	err := t.parsed.Each(ctx, func(row []float64) error {
		i, _ := r.seriesOf(row) // measure has checked the rows
		now, _ := walkers[i].advance(r, row)
		s, index := t.Series[i], walkers[i].index-lowest[i]
		at := s.start + index
		if taken[at/64]&(1<<(at%64)) != 0 {
			if err := out.Flush(); err != nil {
				return err
			}
			earlier, err := t.rows.Read(at, at+1, new([]float64))
			return cmp.Or(err, r.repeated(row, now, int(earlier[lineSlot])))
		}
		taken[at/64] |= 1 << (at % 64)
		dst, err := out.Row(at)
		if err != nil {
			return err
		}
		if dst[lineSlot] = row[0]; r.clock != nil {
			dst[wallSlot], dst[offsetSlot] = now.Wall, now.Offset
		}
		if err := r.pick(dst[t.lead:], row); err != nil {
			return err
		}
		s.count(index, dst[t.lead:])
		return nil
	})
	return cmp.Or(err, out.Flush())
}
