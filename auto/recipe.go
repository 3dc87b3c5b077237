package auto

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tarn-rc/tarn/factories"
)

// Recipe is one member of an ensemble. Model files hold it as JSON, so its keys
// never change.
//
// The columns are transformed. An anchor, made of Differences and Base, gives a
// first estimate of the next row, and a ridge readout learns its error.
// The signal is the anchor's past errors, or the columns if there is no anchor.
// The readout sees lags, profiles and phases of the signal, and a reservoir
// that it drives.
type Recipe struct {
	// Baseline is 1 for the naive forecast, or a season's length for the seasonal
	// naive one. A baseline has no other field.
	Baseline  int       `json:"baseline,omitempty"`
	Transform Transform `json:"transform,omitempty"`
	// Smoothing takes the place of the anchor and the readout, after the Transform.
	Smoothing *Smoothing `json:"smoothing,omitempty"`
	// Pooled marks the readout of a [Pool]. Such a recipe has no other field.
	Pooled *Pooled `json:"pooled,omitempty"`
	// Effects are taken off first, after the Transform. The members of an ensemble share them.
	Effects *Effects `json:"effects,omitempty"`
	// Differences are the lags at which the columns are differenced, in turn.
	Differences []int `json:"differences,omitempty"`
	// Base is a running mean that is then taken off.
	Base *Profile `json:"base,omitempty"`
	// Lags count back from the row that is estimated.
	Lags     []int     `json:"lags,omitempty"`
	Profiles []Profile `json:"profiles,omitempty"`
	Cycles   []Cycle   `json:"cycles,omitempty"`
	// DriverLags are those of the drivers, or of a regression's inputs.
	DriverLags []int `json:"driver_lags,omitempty"`
	// Open says that a regression's output is not fed back.
	Open bool `json:"open,omitempty"`
	// Oscillators take the place of a classifier's Pooling and Reservoir.
	Oscillators *Oscillators `json:"oscillators,omitempty"`
	// Pooling is how a classifier sums up a sequence.
	Pooling   []factories.Pooling `json:"pooling,omitempty"`
	Reservoir Reservoir           `json:"reservoir,omitzero"`
	// Degree, if above 1, gives the readout every product of its features up to that degree.
	Degree int `json:"degree,omitempty"`
	// Kernel makes the readout a [solvers.KernelRidge].
	Kernel Kernel `json:"kernel,omitzero"`
	// Step has the readout estimate the change from the last row, while it still
	// sees the rows themselves. Such a recipe has no anchor.
	Step bool `json:"step,omitempty"`
	// Mirrored has the readout learn from the rows with their signs turned, too. That
	// doubles the data of a system whose law is the same for x and -x.
	Mirrored bool `json:"mirrored,omitempty"`
	// Margin, if set, is how far the readout may leave the range of its targets;
	// see [nodes.Confine].
	Margin float64 `json:"margin,omitempty"`
	// Penalty is ridge's alpha, divided by the number of training rows.
	Penalty float64 `json:"penalty,omitempty"`
	Seed    uint64  `json:"seed,string,omitempty"`
}

// Profile is a running mean of the rows that lie whole periods apart; see
// [nodes.Smooth].
type Profile struct {
	Period int     `json:"period"`
	Rate   float64 `json:"rate"`
}

// Cycle is the phase of a smooth season; see [nodes.SeasonalPhase].
type Cycle struct {
	Period    float64 `json:"period"`
	Harmonics int     `json:"harmonics"`
}

// Kernel is the settings of a [solvers.KernelRidge]. With no rows, there is none.
type Kernel struct {
	Length float64 `json:"length"`
	Rows   int     `json:"rows"`
}

// Reservoir is the settings of a [nodes.ESNLayer]. With no units, there is none.
type Reservoir struct {
	Units          int     `json:"units"`
	SpectralRadius float64 `json:"spectral_radius"`
	LeakRate       float64 `json:"leak_rate"`
	// InputScale and DriverScale are divided by the root of the number of columns.
	InputScale  float64 `json:"input_scale"`
	DriverScale float64 `json:"driver_scale,omitempty"`
	BiasScale   float64 `json:"bias_scale"`
	// Noise is added to the input in training.
	Noise float64 `json:"noise,omitempty"`
}

// learns reports whether the recipe has a readout that is fitted to its own data.
func (r Recipe) learns() bool { return r.Baseline == 0 && r.Smoothing == nil && r.Pooled == nil }

// nonlinear reports whether the estimate is more than a linear map of past rows.
func (r Recipe) nonlinear() bool { return r.Reservoir.Units > 0 || r.Degree > 1 || r.Kernel.Rows > 0 }

// lookback is the number of rows before the anchor, lags and profiles all read
// observed values.
func (r Recipe) lookback() int {
	rows := slices.Max(slices.Concat([]int{r.Baseline}, r.Lags, r.DriverLags))
	if r.Smoothing != nil {
		rows = r.Smoothing.Period
	}
	if r.Pooled != nil {
		rows = r.Pooled.Period
	}
	for _, p := range r.Profiles {
		rows = max(rows, p.Period+1)
	}
	for _, c := range r.Cycles {
		rows = max(rows, int(c.Period))
	}
	for _, lag := range r.Differences {
		rows += lag
	}
	if r.Effects != nil {
		rows++
	}
	if r.Base != nil {
		rows += r.Base.Period
	}
	return rows
}

// String describes the recipe in a line.
func (r Recipe) String() string {
	switch {
	case r.Baseline == 1:
		return "the last value"
	case r.Baseline > 1:
		return fmt.Sprintf("the last season of %d rows", r.Baseline)
	case r.Pooled != nil:
		return fmt.Sprintf("a readout pooled over %d series", r.Pooled.Series)
	case r.Smoothing != nil && r.Transform != "":
		return fmt.Sprint(r.Transform, "; ", r.Smoothing)
	case r.Smoothing != nil:
		return r.Smoothing.String()
	}
	var parts []string
	say := func(present bool, format string, values ...any) {
		if present {
			parts = append(parts, fmt.Sprintf(format, values...))
		}
	}
	say(r.Transform != "", "%s", r.Transform)
	say(r.Effects != nil, "less %v", r.Effects)
	say(len(r.Differences) > 0, "differenced at %s", ranges(r.Differences))
	if r.Base != nil {
		say(true, "less its mean at period %d and rate %g", r.Base.Period, r.Base.Rate)
	}
	say(len(r.Lags) > 0, "lags %s", ranges(r.Lags))
	var periods []int
	for _, p := range r.Profiles {
		periods = append(periods, p.Period)
	}
	say(periods != nil, "running means at period %s", ranges(slices.Compact(periods)))
	for _, c := range r.Cycles {
		say(true, "phase of %.5g", c.Period)
	}
	say(len(r.DriverLags) > 0, "input lags %s", ranges(r.DriverLags))
	say(r.Degree > 1, "a polynomial of degree %d", r.Degree)
	say(r.Kernel.Rows > 0, "a blend of what followed the nearest of up to %d past stretches (kernel length %.2g)", r.Kernel.Rows, r.Kernel.Length)
	if o := r.Oscillators; o != nil {
		say(true, "%d oscillators (periods up to %.0f rows), weighted %.2g", o.Units, o.MaxPeriod, o.Share)
	}
	say(len(r.Pooling) > 0, "pooled by %s", r.Pooling)
	s := r.Reservoir
	say(s.Units > 0, "%d units (radius %.2g, leak %.2g, input scale %.2g, bias %.2g)", s.Units, s.SpectralRadius, s.LeakRate, s.InputScale, s.BiasScale)
	say(r.Mirrored, "also fitted to the mirror image of the rows")
	say(s.Noise > 0, "noise %.1g", s.Noise)
	say(true, "ridge penalty %.1g times the number of rows", r.Penalty)
	return strings.Join(parts, "; ")
}

// Kind says what sort of model the recipe is, for a reader who does not want its settings.
func (r Recipe) Kind() string {
	text := "a linear model"
	switch {
	case r.Baseline > 0 || r.Pooled != nil || r.Smoothing != nil:
		return r.String()
	case r.Oscillators != nil:
		text = fmt.Sprintf("a reservoir of %d oscillators", r.Oscillators.Units)
	case r.Reservoir.Units > 0:
		text = fmt.Sprintf("a reservoir of %d units", r.Reservoir.Units)
	case r.Kernel.Rows > 0:
		text = "a blend of what followed similar stretches in the past"
	case r.Degree > 1:
		text = fmt.Sprintf("a polynomial of degree %d", r.Degree)
	case len(r.Differences) > 0:
		text += " of the changes"
	}
	if r.Effects != nil {
		text += fmt.Sprintf(", with %v", r.Effects)
	}
	return text
}

// ranges writes 1, 2, 3, 7 as "1-3, 7".
func ranges(numbers []int) string {
	var parts []string
	for first := 0; first < len(numbers); {
		last := first
		for last+1 < len(numbers) && numbers[last+1] == numbers[last]+1 {
			last++
		}
		text := fmt.Sprint(numbers[first])
		if last > first {
			text += fmt.Sprint("-", numbers[last])
		}
		parts, first = append(parts, text), last+1
	}
	return strings.Join(parts, ", ")
}
