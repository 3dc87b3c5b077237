package auto

import (
	"cmp"
	"fmt"

	"github.com/tarn-rc/tarn/internal/settings"
)

// Effort is how much work tuning does. It is counted in trials, rows and units
// and not in seconds, so runs repeat.
type Effort string

// The efforts. Each does a few times the work of the one before.
const (
	Quick    Effort = "quick"
	Normal   Effort = "normal"
	Thorough Effort = "thorough"
)

// Options adjust tuning. The zero value gives the defaults.
type Options struct {
	// Horizon is how many rows ahead matter to a forecaster.
	Horizon int    `setting:"horizon" min:"1" help:"rows ahead that matter; a fifteenth of the rows, at most 100, if unset"`
	Effort  Effort `setting:"effort" default:"normal" choices:"quick,normal,thorough"`
	// Seasons are the rows in each cycle, in place of those detected. A season of
	// 1 says that there is none.
	Seasons []float64 `setting:"seasons" min:"1" max:"16777216"`
	// Likely is a season to try if none is detected, such as 12 for months.
	Likely int `setting:"likely" default:"0" min:"0"`
	// Drivers is the number of last columns of a forecaster's tables that are
	// known ahead, and not forecast.
	Drivers int `setting:"drivers" default:"0" min:"0"`
	// Dated says that the columns of [CalendarRow] follow the drivers. The model reads
	// them only if they help, as [Report.ReadsCalendar] then says.
	Dated bool
	// Pool is what the other series of a table teach, from [NewPool]. Without one, a
	// forecaster of many columns pools those.
	Pool *Pool
	// Signed lets a forecast go below zero though its column never has. Without it, there is a floor at zero.
	Signed bool
	// Seed fixes the reservoirs and the search.
	Seed uint64
	// Progress is told the number of trials done, from the calling goroutine.
	Progress func(trials int)
}

func (o Options) resolve() (Options, budget, error) {
	o, err := settings.Resolve(o)
	if err != nil {
		return o, budget{}, fmt.Errorf("auto: %w", err)
	}
	return o, budgets[o.Effort], nil
}

// Rows returns how many of the latest rows a forecaster or a regression is fitted to.
func (e Effort) Rows() int { return budgets[cmp.Or(e, Normal)].finalRows }

// budget is what an effort allows.
type budget struct {
	searchRows, finalRows  int
	steps                  int // the total length of a trial's forecasts
	smallUnits, bigUnits   int
	smallKernel, bigKernel int // the rows of a kernel readout
	rounds, neighbours     int // rounds of refining a reservoir, and trials in each
	members                int
	oneTransform           bool // try each recipe with one transform, not all
}

var budgets = map[Effort]budget{
	Quick:    {searchRows: 4000, finalRows: 50_000, steps: 1500, smallUnits: 100, bigUnits: 300, smallKernel: 300, bigKernel: 600, rounds: 1, neighbours: 6, members: 5, oneTransform: true},
	Normal:   {searchRows: 10_000, finalRows: 200_000, steps: 6000, smallUnits: 200, bigUnits: 500, smallKernel: 400, bigKernel: 1000, rounds: 3, neighbours: 8, members: 9},
	Thorough: {searchRows: 30_000, finalRows: 1_000_000, steps: 15_000, smallUnits: 300, bigUnits: 1200, smallKernel: 800, bigKernel: 3000, rounds: 6, neighbours: 12, members: 13},
}

// searchUnits is the size of reservoir at which settings are compared.
func (b budget) searchUnits(rows int) int { return min(max(rows/15, 8), b.smallUnits) }

// finalUnits is the size to which a reservoir that does well may grow.
func (b budget) finalUnits(rows int) int { return min(max(rows/6, 8), b.bigUnits) }
