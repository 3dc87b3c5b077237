package auto

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tarn-rc/tarn/internal/phrase"
)

// Report is what tuning chose and how that scored. Model files hold it as JSON,
// so its keys never change.
type Report struct {
	Effort Effort `json:"effort"`
	Seed   uint64 `json:"seed,string"`
	Trials int    `json:"trials"`
	// Horizon is the length of the forecasts that tuning scored.
	Horizon int  `json:"horizon,omitempty"`
	Signed  bool `json:"signed,omitempty"` // as in [Options]
	// Rows is the number that there were. [Result.Fit] has the number used.
	Rows int `json:"rows"`
	// Warmup is the most rows that a member was given to synchronise on.
	Warmup int     `json:"warmup,omitempty"`
	Groups []Group `json:"groups"`
}

// ReadsCalendar reports whether the model's last inputs are the columns of [CalendarRow].
func (r Report) ReadsCalendar() bool { return r.hasEffects(Effects.readCalendar) }

// ReadsHolidays reports whether the last of those has an effect.
func (r Report) ReadsHolidays() bool { return r.hasEffects(func(e Effects) bool { return e.Holidays }) }

func (r Report) hasEffects(test func(Effects) bool) bool {
	return slices.ContainsFunc(r.Groups, func(g Group) bool {
		member, ok := effectsOf(g.Members)
		return ok && test(*member.Effects)
	})
}

// Group is an ensemble for some columns.
type Group struct {
	Columns []int     `json:"columns,omitempty"`
	Seasons []float64 `json:"seasons,omitempty"`
	Members []Recipe  `json:"members"`
	// Error is a forecaster's mean absolute error, in deviations of the columns,
	// on rows that tuning did not score. Baselines have theirs on the same rows.
	// For a regression it is the RMS error, and for a classifier the share of
	// wrong labels, on the rows that tuning did score.
	Error     float64    `json:"error"`
	Baselines []Baseline `json:"baselines,omitempty"`
}

// Baseline is the error of repeating the last season, or with a season of 1 the
// last value.
type Baseline struct {
	Season int     `json:"season"`
	Error  float64 `json:"error"`
}

// FellBack reports whether the group is a baseline, which nothing beat.
func (g Group) FellBack() bool { return len(g.Members) == 1 && g.Members[0].Baseline > 0 }

// Share returns the error as a share of the best baseline's, if that erred by more
// than rounding.
func (g Group) Share() (float64, bool) {
	if len(g.Baselines) == 0 {
		return 0, false
	}
	best := slices.MinFunc(g.Baselines, byError).Error
	return g.Error / best, best > roundingError
}

// roundingError is the error, in deviations, below which a forecast is exact.
const roundingError = 1e-9

// String says in a line what was chosen, and how it did against the naive
// forecast and the best seasonal naive one.
func (g Group) String() string {
	text := fmt.Sprintf("a combination of %d models", len(g.Members))
	switch {
	case g.FellBack():
		return fmt.Sprintf("to repeat %v, since no model did better", g.Members[0])
	case g.Smooths():
		text = g.kinds()
	case len(g.Members) == 1:
		text = "one model"
	}
	shown := g.Baselines
	if len(shown) > 2 {
		shown = []Baseline{shown[0], slices.MinFunc(shown[1:], byError)}
	}
	link := "; tested on past rows, it erred"
	for _, b := range shown {
		if b.Error > roundingError {
			text += fmt.Sprintf("%s %s repeating %v", link, phrase.Compared(g.Error/b.Error), Recipe{Baseline: b.Season})
			link = ", and"
		}
	}
	switch share, ok := g.Share(); {
	case !ok || share <= 1:
	case g.Smooths():
		text += "; it is kept, since that may be chance"
	default:
		text += "; it is kept, since it did better on the latest rows or a few rows ahead"
	}
	return text
}

// Smooths reports whether the group rests on exponential smoothing, which no searched
// model clearly beat.
func (g Group) Smooths() bool { return len(g.Members) > 0 && g.Members[0].Smoothing != nil }

// kinds names the members of a group that rests on exponential smoothing.
func (g Group) kinds() string {
	smoothings, others := 0, ""
	for _, r := range g.Members {
		switch {
		case r.Smoothing != nil:
			smoothings++
		case r.Pooled != nil:
			others += " and " + r.String()
		default:
			others += " and the best searched model"
		}
	}
	return fmt.Sprintf("the median of %d kinds of exponential smoothing%s", smoothings, others)
}

func byError(a, b Baseline) int { return cmp.Compare(a.Error, b.Error) }

// covers reports whether the report, perhaps from a damaged file, has recipes
// for that many columns.
func (r Report) covers(width int) bool {
	for c, g := range r.Groups {
		if len(g.Members) == 0 || len(r.Groups) > 1 && !slices.Equal(g.Columns, []int{c}) {
			return false
		}
	}
	return r.Effort.Rows() > 0 && (len(r.Groups) == 1 || len(r.Groups) == width)
}
