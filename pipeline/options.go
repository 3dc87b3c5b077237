package pipeline

import (
	"fmt"
	"slices"

	"github.com/tarn-rc/tarn/auto"
	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/option"
	"github.com/tarn-rc/tarn/series"
)

// MaxHorizon is the most rows in a forecast.
const MaxHorizon = 10_000_000

// Options say how to fit a model. The zero value tunes one automatically. Apart
// from Backend and Progress they are plain data, which JSON carries whole.
type Options struct {
	// Horizon is how many rows ahead matter to tuning, to the choice of a penalty
	// and to the intervals. The default is the forecast's, or else up to 100.
	Horizon int
	// Seed fixes the weights and the search. The default is the spec's own, or 1.
	Seed *uint64
	// Scale is by default ScaleEach for a forecaster of series whose levels differ widely.
	Scale Scaling
	// Separate makes [Fit] give each series a model of its own.
	Separate bool
	// Floor is a forecaster's, and is FloorAuto by default.
	Floor Floor
	// KeepOutliers stops a tuned forecaster from replacing [auto.Outliers].
	KeepOutliers bool
	// Holidays are known to a tuned forecaster of a dated table, beside the hour, the
	// weekday and the time of year. Package series/holidays has those of many countries.
	Holidays *series.Holidays

	// Effort and Seasons steer automatic tuning, as in [auto.Options].
	Effort  auto.Effort
	Seasons []float64

	// Factory names a prebuilt graph, and Spec is the text of a graph in YAML.
	// Either takes the place of tuning. SpecName is what messages call the spec.
	Factory, Spec, SpecName string
	// Set changes the settings of the factory, or "NODE.setting" of the spec.
	// The widths come from the table.
	Set []factories.Setting
	// Washout is as in [trainers.Options].
	Washout *int
	// ChoosePenalty says whether validation chooses the readout's penalty. By
	// default it does for a factory whose penalty is not set, and for a spec
	// whose default penalty leaves its loop unstable.
	ChoosePenalty *bool
	// NoIntervals spares a named forecaster the two further fits that measure its intervals.
	NoIntervals bool
	// Backend runs a factory or a spec somewhere other than on the CPU.
	Backend graph.Backend `json:"-"`

	// Progress may be called from several goroutines at once.
	Progress func(Progress) `json:"-"`
}

// Tunes reports whether the options name no model, and so leave it to automatic tuning.
func (o Options) Tunes() bool { return o.Factory == "" && o.Spec == "" && o.SpecName == "" }

// Check returns the mistakes that can be found without a table.
func (o Options) Check() error {
	_, err := newFitter(o)
	return err
}

func (o Options) checkValues() error {
	switch {
	case o.Horizon != 0 && checkHorizon(horizonOption, o.Horizon) != nil:
		return checkHorizon(horizonOption, o.Horizon)
	case o.Washout != nil && *o.Washout < 0:
		return misusef("%v is %d; want 0 or more", washoutOption, *o.Washout)
	case !o.Scale.valid():
		return misusef("%v is %q; want each or shared", scaleOption, o.Scale)
	case o.Floor.Check() != nil:
		return o.Floor.Check()
	case o.Effort.Rows() == 0:
		return misusef("%v is %q; want one of quick, normal, thorough", effortOption, o.Effort)
	case slices.ContainsFunc(o.Seasons, func(rows float64) bool { return !(rows >= 1 && rows <= MaxHorizon) }):
		return misusef("%v must be at least 1 and at most %d", seasonsOption, MaxHorizon)
	case o.Effort != "" && !o.Tunes():
		return misusef("%v is for automatic tuning, which a named model turns off", effortOption)
	}
	given := []bool{len(o.Set) > 0, o.Washout != nil, o.ChoosePenalty != nil, o.Backend != nil}
	if at := slices.Index(given, true); at >= 0 && o.Tunes() {
		needy := []option.Option{setOption, washoutOption, chooseOption, backendOption}[at]
		return misusef("%v needs a model; name one with %v or %v", needy, factoryOption, specOption)
	}
	return nil
}

// checkEffect refuses an option that can have no effect on a fit to a table.
func (o Options) checkEffect(schema *series.Schema) error {
	given := []bool{o.Horizon != 0, o.Seasons != nil, o.Floor != "", o.KeepOutliers, o.Holidays != nil}
	switch at := slices.Index(given, true); {
	case at >= 0 && !isForecast(schema):
		return misusef("%v is for forecasters, not %v or %v", []option.Option{horizonOption, seasonsOption, floorOption, keepOutliersOption, holidaysOption}[at], targetsOption, labelOption)
	case o.Separate && schema.ID == "":
		return misusef("%v fits each series by itself; name the column that tells them apart with %v", separateOption, idOption)
	case o.Separate && schema.Label != "":
		return misusef("%v fits each series by itself, and a classifier learns from them all", separateOption)
	case o.Seasons != nil && !o.Tunes():
		return misusef("%v is for automatic tuning, which a named model turns off", seasonsOption)
	case o.NoIntervals && (o.Tunes() || !isForecast(schema)):
		return misusef("%v is for a named forecaster; no other model spends time on intervals", option.New("Options.NoIntervals", "--no-intervals"))
	case o.KeepOutliers && !o.Tunes():
		return misusef("%v is for automatic tuning; a named model keeps every value", keepOutliersOption)
	case o.Holidays != nil && !o.Tunes():
		return misusef("%v is for automatic tuning; give a named model its holidays with %v", holidaysOption, driversOption)
	}
	return nil
}

func checkHorizon(name option.Option, rows int) error {
	if rows < 1 || rows > MaxHorizon {
		return misusef("%v is %d; want 1 to %d", name, rows, MaxHorizon)
	}
	return nil
}

func checkLevels(name option.Option, levels []float64) error {
	if slices.ContainsFunc(levels, func(level float64) bool { return !(level >= 1 && level < 100) }) {
		return misusef("%v is %v; want percentages from 1 to under 100, such as 80,95", name, levels)
	}
	return nil
}

// Scaling says whether each series is standardised by its own history before a
// model sees it.
type Scaling string

// The scalings.
const (
	ScaleEach   Scaling = "each"
	ScaleShared Scaling = "shared"
)

func (s Scaling) valid() bool { return s == "" || s == ScaleEach || s == ScaleShared }

// Progress is how far a stage of the work has come. Total may be an estimate.
type Progress struct {
	Stage       string
	Done, Total int
}

// OptionError is a mistake in the options, rather than in the data.
type OptionError struct{ error }

func (e OptionError) Unwrap() error { return e.error }

func misusef(format string, args ...any) error { return OptionError{fmt.Errorf(format, args...)} }

// The options that messages name. The last six are those of package series.
var (
	horizonOption         = option.New("Options.Horizon", "--horizon")
	scaleOption           = option.New("Options.Scale", "--scale")
	keepOutliersOption    = option.New("Options.KeepOutliers", "--keep-outliers")
	holidaysOption        = option.New("Options.Holidays", "--holidays")
	floorOption           = option.New("Options.Floor", "--floor")
	separateOption        = option.New("Options.Separate", "--separate")
	effortOption          = option.New("Options.Effort", "--effort")
	seasonsOption         = option.New("Options.Seasons", "--season")
	factoryOption         = option.New("Options.Factory", "--factory")
	specOption            = option.New("Options.Spec", "--spec")
	setOption             = option.New("Options.Set", "--set")
	washoutOption         = option.New("Options.Washout", "--washout")
	chooseOption          = option.New("Options.ChoosePenalty", "--choose-penalty")
	backendOption         = option.New("Options.Backend", "--device")
	forecastHorizonOption = option.New("ForecastOptions.Horizon", "--horizon")
	forecastLevelsOption  = option.New("ForecastOptions.Levels", "--level")
	futureOption          = option.New("ForecastOptions.Future", "--future")
	minHistoryOption      = option.New("ForecastOptions.MinHistory", "--washout")
	backtestHorizonOption = option.New("BacktestOptions.Horizon", "--horizon")
	backtestLevelsOption  = option.New("BacktestOptions.Levels", "--level")
	backtestSeasonOption  = option.New("BacktestOptions.Season", "--season")
	originsOption         = option.New("BacktestOptions.Origins", "--origins")
	columnsOption         = option.New("Options.Columns", "--columns")
	driversOption         = option.New("Options.Drivers", "--drivers")
	idOption              = option.New("Options.ID", "--id")
	ignoreOption          = option.New("Options.Ignore", "--ignore")
	targetsOption         = option.New("Options.Targets", "--targets")
	labelOption           = option.New("Options.Label", "--label")
)
