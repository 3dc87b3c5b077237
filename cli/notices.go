package cli

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tarn-rc/tarn/internal/option"
	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/pipeline"
)

// noteFirst prints the first of what may be a notice for each of thousands of series.
func (c *console) noteFirst(notices []string) {
	const most = 12
	c.noteEach(notices[:min(len(notices), most)])
	if len(notices) > most {
		c.note("and %s like these", phrase.Count(len(notices)-most, "more notice"))
	}
}

func aboutSeries(id string, notices []string) (named []string) {
	for _, notice := range notices {
		if id != "" {
			notice = fmt.Sprintf("series %s: %s", phrase.Quote(id), notice)
		}
		named = append(named, notice)
	}
	return named
}

// asFlags spells the options in some notices as the command does.
func asFlags(notices []string) (spelled []string) {
	for _, notice := range notices {
		spelled = append(spelled, option.AsFlags(notice))
	}
	return spelled
}

func reportsOf(m *pipeline.Model) (list []pipeline.Reports) {
	for _, part := range m.Graphs() {
		list = append(list, part.Reports)
	}
	return list
}

// summariseModel says what a model that is about to be saved leaves out.
func (c *console) summariseModel(m *pipeline.Model) {
	c.noteFirst(m.AllNotices())
	if slices.ContainsFunc(m.Graphs(), func(m *pipeline.Model) bool { return m.History.Scale == pipeline.ScaleEach }) {
		c.note("each series is scaled by its own history")
	}
}

// summariseForecast says which series fell back and why, and passes on their notices.
func (c *console) summariseForecast(f *pipeline.Forecast) {
	var failures, notices []string
	fellBack := map[string][]string{} // ids, by what became of them
	for _, s := range f.Series {
		columns, order := map[pipeline.Fallback][]string{}, []pipeline.Fallback{}
		for _, fallback := range s.Fallbacks {
			key := pipeline.Fallback{To: fallback.To, Cause: fallback.Cause}
			if columns[key] == nil {
				order = append(order, key)
			}
			columns[key] = append(columns[key], fallback.Column)
		}
		for _, key := range order {
			outcome := "fell back to " + key.To
			if key.To == "" {
				outcome = "got empty cells"
			}
			fellBack[outcome] = slices.Compact(append(fellBack[outcome], s.ID))
			if key.Cause != "" {
				failures = append(failures, aboutSeries(s.ID, []string{fmt.Sprintf("%s %s: %s", phrase.List(columns[key]), outcome, key.Cause)})...)
			}
		}
		notices = append(notices, aboutSeries(s.ID, s.Notices)...)
	}
	for _, outcome := range slices.Sorted(maps.Keys(fellBack)) {
		if ids := fellBack[outcome]; len(f.Series) > 1 {
			c.note("%d of %d series %s: %s", len(ids), len(f.Series), outcome, phrase.QuoteAll(ids))
		}
	}
	c.noteFirst(append(failures, notices...))
	c.noteEach(f.Notices)
}
