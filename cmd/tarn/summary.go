package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/series"
	"github.com/tarn-rc/tarn/trainers"
)

func describeTable(t *series.Table) string {
	var rows, absent, empty int
	for _, s := range t.Series {
		rows, absent, empty = rows+s.Len-s.Absent, absent+s.Absent, empty+s.Empty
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

// summarise says what was fitted, and with which penalty.
func (t *trainer) summarise(c *console, models []*model, began time.Time) {
	if t.tunes() {
		trials := 0
		for _, m := range models {
			trials += m.tuning.Trials
		}
		c.note("tuned %s in %s, taking %v on %v", phrase.Count(len(models), "model"), phrase.Count(trials, "trial"), time.Since(began).Round(time.Millisecond), &t.device)
		summariseTuning(c, models)
		return
	}
	var reports []*trainers.Report
	for _, m := range models {
		reports = append(reports, m.report)
	}
	var rows trainers.RowCounts
	var penalties []float64
	for _, report := range reports {
		for _, head := range report.Heads[max(len(report.Heads)-1, 0):] {
			rows.Used, rows.Missing = rows.Used+head.Rows.Used, rows.Missing+head.Rows.Missing+head.Rows.Filled
		}
		if report.Validation != nil {
			penalties = append(penalties, report.Validation.Penalty)
		}
	}
	text := fmt.Sprintf("fitted %s to %s", t.design.name, phrase.Count(rows.Used, "row"))
	if len(reports) > 1 {
		text = fmt.Sprintf("fitted %s %d times, to %s in all,", t.design.name, len(reports), phrase.Count(rows.Used, "row"))
	}
	text += fmt.Sprintf(" in %v on %v", time.Since(began).Round(time.Millisecond), &t.device)
	if rows.Missing > 0 {
		text += fmt.Sprintf("; %s left out at gaps", phrase.Count(rows.Missing, "row"))
	}
	c.note("%s", text)
	if penalties != nil {
		chosen := fmt.Sprint(slices.Min(penalties))
		if most := slices.Max(penalties); most != slices.Min(penalties) {
			chosen += fmt.Sprint(" to ", most)
		}
		c.note("chose the penalty readout_alpha=%s by %s", chosen, validationName(reports[0].Validation))
	}
}

func validationName(v *trainers.Validation) string {
	if v.ClosedLoop {
		return "closed-loop validation"
	}
	return "validation"
}
