package series

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/series/internal/calendar"
	"github.com/tarn-rc/tarn/series/internal/store"
)

// sampleStamps is how many stamps the step is judged from.
const sampleStamps = 100_000

// findStep sets the table's step, and gives it to each series.
func (t *Table) findStep(ctx context.Context) error {
	r, model := t.roles, t.roles.options.Schema
	if err := t.settleDateOrder(ctx); err != nil || r.options.AnySpacing {
		return err
	}
	stamps, err := t.firstStamps(ctx, nil)
	if err != nil {
		return err
	}
	if first := stamps[0][0].Wall; !r.clock.hasDates() && first > 30_000 && first < 60_000 {
		r.Notice("%s is continued as a number; if it holds spreadsheet dates, name it date", phrase.Quote(r.clock.name()))
	}
	for i, s := range t.Series {
		if model != nil && model.Steps[s.ID] != nil {
			s.Step, stamps[i] = model.Steps[s.ID], nil
		}
	}
	step := r.inferStep(stamps...)
	if step != nil && step.Unit == Number && calendar.IsPacked(stamps[0], step.Size) {
		return fmt.Errorf("the numbers in %s jump at every hundred, like the digits of a date or a clock; write them as 2024-01-31 or 09:30, or give %s", phrase.Quote(r.clock.name()), optNoTime.Is(true))
	}
	if step != nil && step.Unit == Months && step.Size == 12 && r.yearMayLead() {
		return fmt.Errorf("the dates in %s could be years apart, or days apart with the year first; give %s, mdy or ymd", phrase.Quote(r.clock.name()), optDateOrder.Is(DayFirst))
	}
	if model != nil && model.Step != nil {
		if unit := model.Step.Unit; (unit == Days || unit == Months) && step != nil && step.Unit == Seconds && step.Size >= calendar.ShortestDay {
			step = calendar.InferDays(stamps) // 25 hours are a day, if the model says so
		}
		if err := model.checkStep(step); err != nil {
			return err
		}
		step = model.Step
	}
	r.schema.Step = step
	for _, s := range t.Series {
		s.Step = cmp.Or(s.Step, step)
	}
	return nil
}

// inferStep finds the step of sorted stamps. In a given zone, a table to forecast follows its clocks.
func (r *roles) inferStep(stamps ...[]calendar.Stamp) *Step {
	step := calendar.Infer(stamps, r.clock.hasDates())
	if step != nil && r.clock.zone != nil && r.schema.Targets == nil && r.label == nil {
		step.FollowClocks(stamps...)
	}
	return step
}

// findOwnSteps gives a step of its own to each series that the table's does not
// suit, and reports whether there was one. Stamps that only skip the table's steps
// may do so by chance, so more of them are needed where most series have gaps.
func (t *Table) findOwnSteps(ctx context.Context, walkers []walker) (found bool, _ error) {
	r, doubtful := t.roles, map[int]bool{}
	for i, s := range t.Series {
		skips := 10*s.Absent > s.Len && r.options.Absent != AbsentIsZero
		if s.Step != nil && s.Step == r.schema.Step && (s.Err != nil || len(t.Series) > 1 && (skips || 50*math.Abs(walkers[i].drift) > float64(s.Len))) {
			doubtful[i] = true
		}
	}
	if len(doubtful) == 0 {
		return false, nil
	}
	stamps, err := t.firstStamps(ctx, doubtful)
	if err != nil {
		return false, err
	}
	steps, fewest := map[int]*Step{}, 3
	for i := range doubtful {
		switch own := r.inferStep(stamps[i]); {
		case own == nil:
		case t.Series[i].Err != nil:
			if own.Filled(stamps[i]) > 0.25 {
				t.Series[i].Step, found = own, true
			}
		case own.Filled(stamps[i]) < 0.9:
			fewest = min(fewest+3, 12)
		case !own.SameAs(r.schema.Step) || r.options.Schema == nil && own.String() != r.schema.Step.String():
			steps[i] = own
		}
	}
	for i, own := range steps {
		if len(stamps[i]) >= fewest {
			t.Series[i].Step, found = own, true
		}
	}
	return found, nil
}

// keepOwnSteps records the series whose step is not the table's.
func (t *Table) keepOwnSteps() {
	schema, own := &t.roles.schema, []string{}
	if !slices.ContainsFunc(t.Series, func(s *Series) bool { return s.Step == schema.Step }) {
		schema.Step = t.Series[0].Step
	}
	for _, s := range t.Series {
		if s.Step != schema.Step {
			if schema.Steps == nil {
				schema.Steps = map[string]*Step{}
			}
			schema.Steps[s.ID], own = s.Step, append(own, fmt.Sprintf("%s (%v)", phrase.Quote(s.ID), s.Step))
		}
	}
	if len(own) > 0 {
		t.roles.Notice("these series have a time step of their own: %s", phrase.List(own))
	}
}

// eachStamp visits the line and the stamp of a series' rows, from an index on.
func (s *Series) eachStamp(ctx context.Context, from int, visit func(line int, at calendar.Stamp) error) error {
	return s.table.rows.Range(ctx, s.start+from, s.start+s.Len, func(row []float64) error {
		if row[lineSlot] == 0 {
			return nil
		}
		return visit(int(row[lineSlot]), stampOf(row))
	})
}

func stampOf(row []float64) calendar.Stamp {
	return calendar.Stamp{Wall: row[wallSlot], Offset: row[offsetSlot]}
}

// checkPace refuses a series whose step changes for good, since no one step
// reproduces its stamps. Where earlier rows only skip steps, those are gaps.
func (s *Series) checkPace(ctx context.Context) error {
	var pace calendar.Pace
	before, changed := math.NaN(), false
	err := s.eachStamp(ctx, 0, func(line int, at calendar.Stamp) error {
		now := s.Step.Position(at)
		changed, before = !math.IsNaN(before) && pace.Add(now-before, line), now
		if changed {
			return store.ErrEnough
		}
		return nil
	})
	if err == nil && (changed || pace.Slowed() && s.table.roles.options.Absent == "") {
		s.Err = fmt.Errorf("line %d: the time step changes from %v to %v; keep the rows of one step, resample them, or give %s",
			pace.Line, s.Step.Times(pace.Before), s.Step.Times(pace.Now), optNoTime.Is(true))
	}
	return err
}

// findEnd settles how a series' stamps continue: from which last stamp and, by
// months, on which day. The likely day is that of an earlier series.
func (s *Series) findEnd(ctx context.Context, likely calendar.MonthDay) error {
	r, step, from := s.table.roles, s.Step, s.Len-3
	if step.Unit == Months {
		from = s.Len - 48
	}
	var stamps []calendar.Stamp
	var lines []int
	err := s.eachStamp(ctx, max(from, 0), func(line int, at calendar.Stamp) error {
		stamps, lines = append(stamps, at), append(lines, line)
		return nil
	})
	inStep := func(a, b calendar.Stamp) bool { return math.Abs(step.Position(b)-step.Position(a)-1) < 1e-6 }
	switch {
	case err != nil || len(stamps) == 0:
	case step.Unit == Months:
		var misfit int
		if s.day, misfit = calendar.FindMonthDay(stamps, likely); misfit >= 0 {
			s.Err = r.stampError(lines[misfit], stamps[misfit], "is one of many dates that keep to no day of the month; write them as 2024-01, or give "+optNoTime.Is(true))
		}
	case step.Unit == Days && step.Size == 1: // in UTC these move for good when the clocks change
	case len(stamps) == 3 && inStep(stamps[0], stamps[1]) && !inStep(stamps[1], s.last) && cmp.Compare(stamps[1].Offset, s.last.Offset) == 0:
		s.last = step.After(stamps[1], 1, s.day, r.clock.zone) // one early or late row must not shift a forecast
	}
	return err
}

// firstStamps returns the sorted stamps of each series at the top of the table
// or, if only some series are wanted, the first stamps of each of those.
func (t *Table) firstStamps(ctx context.Context, wanted map[int]bool) ([][]calendar.Stamp, error) {
	stamps, lasts, total := make([][]calendar.Stamp, len(t.Series)), make([]lastStamp, len(t.Series)), 0
	err := t.parsed.Each(ctx, func(row []float64) error {
		i, err := t.roles.seriesOf(row)
		if err != nil || wanted != nil && (!wanted[i] || len(stamps[i]) > max(10*sampleStamps/len(wanted), 1000)) {
			return err
		}
		s, err := t.roles.clock.read(row, &lasts[i])
		stamps[i], total = append(stamps[i], s), total+1
		if err == nil && wanted == nil && total == sampleStamps {
			return store.ErrEnough
		}
		return err
	})
	for _, list := range stamps {
		slices.SortFunc(list, calendar.ByInstant)
	}
	return stamps, err
}
