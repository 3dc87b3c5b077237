package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tarn-rc/tarn/auto"
	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/pipeline"
	"github.com/tarn-rc/tarn/series"
	"github.com/tarn-rc/tarn/trainers"
)

func describeTable(t *series.Table) string {
	var rows, absent, empty, future int
	for _, s := range t.Series {
		rows, absent, empty = rows+s.Len-s.Absent, absent+s.Absent, empty+s.Empty
		// Last rows that hold only drivers are the future, and their empty cells are no gaps.
		if cells := (s.Len - s.Observed) * len(t.Schema.Columns); t.Schema.Drivers != nil && cells <= s.Empty {
			future, empty = future+s.Len-s.Observed, empty-cells
		}
	}
	text := "read " + phrase.Count(rows, "row")
	if t.Schema.Columns != nil {
		text += " of " + phrase.List(t.Schema.Columns)
	}
	var drivers []string
	for _, driver := range t.Schema.Drivers {
		drivers = append(drivers, driver.Name)
	}
	if drivers != nil {
		text += " (drivers: " + phrase.List(drivers) + ")"
	}
	if t.Schema.Targets != nil {
		text += " (targets: " + phrase.List(t.Schema.Targets) + ")"
	}
	if t.Schema.ID != "" {
		text += " in " + phrase.Count(len(t.Series), "series")
	}
	if t.Schema.Step != nil {
		text += fmt.Sprint(", with a step of ", t.Schema.Step)
	}
	if future > 0 {
		text += "; future drivers in " + phrase.Count(future, "row")
	}
	if t.Schema.Absent == series.AbsentIsZero {
		text, absent = text+"; zeros at "+phrase.Count(absent, "absent time stamp"), 0
	}
	if absent+empty > 0 {
		text += "; gaps:"
	}
	if absent > 0 {
		text += " " + phrase.Count(absent, "absent time stamp") + ","
	}
	if empty > 0 {
		text += " " + phrase.Count(empty, "empty cell")
	}
	return strings.TrimSuffix(text, ",")
}

// summariseFits says what was fitted, and with which penalty.
func (c *console) summariseFits(f *modelFlags, schema *series.Schema, models []pipeline.Reports, began time.Time) {
	trials := 0
	for _, m := range models {
		if m.Tuning != nil {
			trials += m.Tuning.Trials
		}
	}
	took := fmt.Sprintf("%v on %v", time.Since(began).Round(time.Millisecond), &f.device)
	if f.options.Tunes() {
		c.note("tuned %s in %s, taking %s", phrase.Count(len(models), "model"), phrase.Count(trials, "trial"), took)
		c.summariseTuning(schema, models)
		return
	}
	var rows trainers.RowCounts
	for _, m := range models {
		for _, head := range m.Fit.Heads[max(len(m.Fit.Heads)-1, 0):] {
			sites := max(head.Sites, 1) // each tied site counts the table's rows again
			rows.Used, rows.Missing = rows.Used+head.Rows.Used/sites, rows.Missing+(head.Rows.Missing+head.Rows.Filled)/sites
		}
	}
	name := cmp.Or(f.options.Factory, f.options.SpecName)
	text := fmt.Sprintf("fitted %s to %s", name, phrase.Count(rows.Used, "row"))
	if len(models) > 1 {
		text = fmt.Sprintf("fitted %s %d times, to %s in all,", name, len(models), phrase.Count(rows.Used, "row"))
	}
	text += " in " + took
	if rows.Missing > 0 {
		text += fmt.Sprintf("; %s left out at gaps", phrase.Count(rows.Missing, "row"))
	}
	c.note("%s", text)
	c.summarisePenalties(f, models...)
}

// summarisePenalties gives the range of the penalties that validation chose, if any.
func (c *console) summarisePenalties(f *modelFlags, models ...pipeline.Reports) {
	var penalties []float64
	var method, reason string
	for _, m := range models {
		if v := m.Fit.Validation; v != nil {
			penalties, method = append(penalties, v.Penalty), validationName(v)
		}
		for _, head := range m.Fit.Heads {
			if head.Validation != nil {
				penalties = append(penalties, head.Validation.Penalty)
			}
		}
		if m.Fit.DefaultDiverged {
			reason = ", since the default left the loop unstable"
		}
	}
	if penalties == nil {
		return
	}
	chosen := fmt.Sprint(slices.Min(penalties))
	if most := slices.Max(penalties); most != slices.Min(penalties) {
		chosen += fmt.Sprint(" to ", most)
	}
	if f.options.Factory != "" { // a spec has other keys
		chosen = "readout_alpha=" + chosen
	}
	c.note("chose the penalty %s by %s%s", chosen, method, reason)
}

func validationName(v *trainers.Validation) string {
	if v.ClosedLoop {
		return "forecasting held-out rows"
	}
	return "estimating held-out rows"
}

// summariseTuning says what was chosen or, of many models, how they did.
func (c *console) summariseTuning(schema *series.Schema, models []pipeline.Reports) {
	used, all, leftOut := 0, 0, 0
	for _, m := range models {
		used, all, leftOut = used+m.Fit.Rows, all+m.Tuning.Rows, leftOut+m.LeftOut
	}
	if leftOut > 0 {
		c.note("%s left out at gaps", phrase.Count(leftOut, "row"))
	}
	if used < all {
		c.note("fitted the latest %d of %s, which is what --effort %s allows", used, phrase.Count(all, "row"), models[0].Tuning.Effort)
	}
	if lines := describeEachTuning(models, schema); lines != nil && len(lines) <= 8 {
		c.noteEach(lines)
		switch g := models[0].Tuning.Groups[0]; {
		case len(lines) > 1 || g.FellBack() || g.Smooths():
		case len(g.Members) == 1:
			c.note("it is %s", g.Members[0].Kind())
		default:
			c.note("the best of them is %s", g.Members[0].Kind())
		}
		return
	}
	var shares []float64
	groups, baselines, smoothed, pooled := 0, 0, 0, 0
	for _, m := range models {
		for _, g := range m.Tuning.Groups {
			groups++
			if g.FellBack() {
				baselines++
			}
			if g.Smooths() {
				smoothed++
			}
			if slices.ContainsFunc(g.Members, func(r auto.Recipe) bool { return r.Pooled != nil }) {
				pooled++
			}
			if share, ok := g.Share(); ok {
				shares = append(shares, share)
			}
		}
	}
	if baselines > 0 {
		c.note("%d of %d repeat their last value or season, since no model did better", baselines, groups)
	}
	switch {
	case pooled > 0:
		c.note("%d chose exponential smoothing, %d of them with a readout pooled over the series", smoothed, pooled)
	case smoothed > 0:
		c.note("%d chose exponential smoothing", smoothed)
	}
	slices.Sort(shares)
	if shares != nil {
		c.note("tested on past rows, a typical model erred %s repeating the last value or season", phrase.Compared(shares[len(shares)/2]))
	}
}

// describeEachTuning returns the lines of one series' models, or nil if they are of several series.
func describeEachTuning(models []pipeline.Reports, schema *series.Schema) (lines []string) {
	var seen []string
	for _, m := range models {
		if slices.Contains(seen, phrase.List(m.Columns)) {
			return nil
		}
		seen, lines = append(seen, phrase.List(m.Columns)), append(lines, describeTuning(m.Tuning, m.Columns, schema)...)
	}
	return lines
}

// describeTuning returns a line for each group of a model of some columns of a schema, which may be nil.
func describeTuning(r *auto.Report, columns []string, schema *series.Schema) (lines []string) {
	for _, g := range r.Groups {
		text := "chose "
		if len(r.Groups) > 1 && len(g.Columns) == 1 && uint(g.Columns[0]) < uint(len(columns)) {
			text = "for " + columns[g.Columns[0]] + ", chose "
		} else if schema != nil && len(columns) < len(schema.Columns) {
			text = "for " + phrase.List(columns) + ", chose "
		}
		text += g.String()
		switch {
		case g.Baselines != nil || schema == nil:
		case schema.Label != "":
			text += fmt.Sprintf("; tested on sequences that it had not seen, %.1f%% of labels were wrong", 100*g.Error)
		case schema.Targets != nil:
			if slices.ContainsFunc(g.Members, func(r auto.Recipe) bool { return !r.Open }) {
				text += " with its output fed back"
			}
			text += fmt.Sprintf("; on the last quarter of the rows, its RMS error was %s of the targets' standard deviation", phrase.Percent(g.Error))
		}
		lines = append(lines, text)
	}
	return lines
}
