package auto

import (
	"math"
	"slices"

	"github.com/tarn-rc/tarn/metrics"
)

// calendar is the seasons that recipes may use. Each may be absent.
type calendar struct {
	short, long int
	cycles      []float64
}

// newCalendar divides the given seasons into a short one, a long one and smooth
// cycles. If none is given, it detects them.
func newCalendar(d *dataset, o Options) calendar {
	if len(o.Seasons) == 0 {
		found := metrics.DetectSeasons(d.withoutDrivers()...)
		c := calendar{short: found.Short, long: found.Long}
		if c.short == 0 && o.Likely > 1 {
			c.short = o.Likely
		}
		if found.Cycle > 0 {
			c.cycles = []float64{found.Cycle}
		}
		if c.long == 0 && c.short >= 24 && c.short%24 == 0 { // parts of a day; a week is worth a trial
			c.long = 7 * c.short
		}
		return c
	}
	var c calendar
	for _, period := range slices.Compact(slices.Sorted(slices.Values(o.Seasons))) {
		whole := int(math.Round(period))
		switch {
		case period < 2:
			continue
		case c.short == 0:
			c.short = whole
		case c.long == 0 && period == float64(whole):
			c.long = whole
		}
		if period != float64(c.long) && (period != float64(c.short) || period > 48) {
			c.cycles = append(c.cycles, period)
		}
	}
	return c
}

func (c calendar) periods() []float64 {
	list := slices.Concat([]float64{float64(c.short), float64(c.long)}, c.cycles)
	return slices.Compact(slices.DeleteFunc(slices.Sorted(slices.Values(list)), func(p float64) bool { return p == 0 }))
}

// baselines returns the naive forecast, and the seasonal naive one of each season.
func (c calendar) baselines(d *dataset) []Recipe {
	list := []Recipe{{Baseline: 1}}
	for _, period := range c.periods() {
		if r := (Recipe{Baseline: int(math.Round(period))}); d.allows(r) && r.Baseline != list[len(list)-1].Baseline {
			list = append(list, r)
		}
	}
	return list
}
