package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/metrics"
	"github.com/tarn-rc/tarn/trainers"
	"github.com/tarn-rc/tarn/validation"
)

// Scoring says how a trial is scored. The zero value gives the defaults. An
// [Objective] takes only Seeds.
//
// The end of each sequence is cut into consecutive folds. For each, the model is
// fitted to the rows before the fold, and scored within it: in closed loop from
// several origins if the table supplies the targets, and otherwise in open loop.
// Sequences that have one target each are dealt into folds whole instead.
type Scoring struct {
	Metric metrics.Metric `setting:"metric" help:"nrmse if unset, or accuracy for labelled sequences"`
	// Measures takes the place of Metric, for several scores or a [Diagnostic].
	// The first ranks the trials.
	Measures []Measure `setting:"-"`
	Horizon  int       `setting:"horizon" min:"1" help:"rows in each forecast; a fold's, up to 100, if unset"`
	Folds    int       `setting:"folds" min:"1" max:"1000" help:"fits for each seed; 3, or as many as the rows allow, if unset"`
	Share    float64   `setting:"share" default:"0.3" above:"0" max:"0.9" help:"the part of each sequence that the folds cover; more if the horizon needs it"`
	Origins  int       `setting:"origins" min:"1" help:"forecasts in each fold; enough to cover it, from 8 to 100, if unset"`
	// Seeds counts up from the study's seed, alike for every trial.
	Seeds    int  `setting:"seeds" default:"1" min:"1" max:"1000" help:"models drawn for each trial"`
	OpenLoop bool `setting:"open_loop" help:"score a forecaster's one-step estimates"`
	// Separately suits a metric of a whole path. [metrics.ValidTime] implies it.
	Separately bool `setting:"separately" help:"score each forecast alone, and not a sequence's forecasts stacked"`
	// Holdout is kept from the search, and scores only its winner.
	Holdout float64 `setting:"holdout" min:"0" help:"rows at the end of each sequence, or labelled sequences; a share if below 1"`
	// Splitter, if set, makes the folds in place of Folds and Share. It is given
	// what the holdout leaves. Each training window is fitted as a sequence of its own.
	Splitter validation.Splitter `setting:"-"`

	// These three are as in [trainers.Options].
	Washout       *int `setting:"washout" min:"0" help:"steps that only warm the state"`
	ChoosePenalty bool `setting:"choose_penalty" help:"choose the readouts' penalty within each fold's training rows"`
	KeepPenalty   bool `setting:"keep_penalty" help:"keep a default penalty under which the closed loop diverges"`
}

const (
	defaultFolds   = 3
	defaultHorizon = 100
)

// closedLoop reports whether the scores are of forecasts.
func (s Scoring) closedLoop(data trainers.Sequences) bool {
	return !s.OpenLoop && len(data[0].Targets) == 0
}

func (s Scoring) training() trainers.Options {
	return trainers.Options{Washout: s.Washout, ChoosePenalty: s.ChoosePenalty, KeepPenalty: s.KeepPenalty, Horizon: s.Horizon}
}

// resolve fills in the defaults, some of which depend on the data.
func (s Scoring) resolve(data trainers.Sequences) (Scoring, error) {
	s, err := settings.Resolve(s)
	if err != nil {
		return s, fmt.Errorf("sweep: %w", err)
	}
	if err := s.resolveMeasures(data); err != nil {
		return s, err
	}
	if s.Splitter != nil {
		return s.resolveSplitter(data)
	}
	if labelled(data) {
		s.Folds = cmp.Or(s.Folds, defaultFolds)
		return s, nil
	}
	searched, _ := s.holdOut(data)
	rows := longestRows(searched)
	if s.closedLoop(data) && s.Horizon == 0 {
		s.Horizon = min(defaultHorizon, max(1, int(s.Share*float64(rows))/cmp.Or(s.Folds, defaultFolds)))
	}
	if s.Folds == 0 {
		for s.Folds = defaultFolds; s.Folds > 1 && s.tail(data).BlockRows(rows) == 0; {
			s.Folds--
		}
	}
	return s, nil
}

// resolveMeasures lists the measures, and makes Metric the first if that is a metric.
func (s *Scoring) resolveMeasures(data trainers.Sequences) (err error) {
	switch {
	case len(s.Measures) > 0 && s.Metric != nil:
		return errors.New("sweep: the scoring has both Metric and Measures; put the metric first among the measures")
	case len(s.Measures) > 0:
		s.Measures = slices.Clone(s.Measures)
	case s.Metric != nil:
		s.Measures = []Measure{s.Metric}
	case labelled(data) && oneHot(data):
		s.Measures = []Measure{metrics.Accuracy{}}
	default:
		s.Measures = []Measure{metrics.NRMSE{}}
	}
	for i, m := range s.Measures {
		switch m.(type) {
		case metrics.Metric, Diagnostic:
		default:
			return fmt.Errorf("sweep: measure %d is a %T; want a metrics.Metric or a Diagnostic", i, m)
		}
		if s.Measures[i], err = settings.Resolve(m); err != nil {
			return fmt.Errorf("sweep: %s: %w", settings.NameOf(m), err)
		}
	}
	s.Metric, _ = s.Measures[0].(metrics.Metric)
	return nil
}

// isValidTime reports whether a measure is a valid time, which scores each forecast
// alone, and as far as it got.
func isValidTime(m Measure) bool {
	_, ok := m.(metrics.ValidTime)
	return ok
}

// resolveSplitter calls the user's splitter once and keeps its folds, so that
// every worker gets the same ones.
func (s Scoring) resolveSplitter(data trainers.Sequences) (Scoring, error) {
	searched, _ := s.holdOut(data)
	folds, err := validation.Split(s.Splitter, searched)
	if err != nil {
		return s, fmt.Errorf("sweep: %w", err)
	}
	horizon, byLabel := defaultHorizon, labelled(data)
	for k, f := range folds {
		if byLabel && slices.ContainsFunc(slices.Concat(f.Train, f.Test), func(w validation.Window) bool { return w.Len() < searched[w.Sequence].Rows }) {
			return s, fmt.Errorf("sweep: fold %d has a part of a labelled sequence; want whole ones", k)
		}
		longest := 1
		for _, w := range f.Test {
			longest = max(longest, w.End-max(w.Start, 1))
		}
		horizon = min(horizon, longest)
	}
	s.Splitter, s.Folds = folds, len(folds)
	if s.closedLoop(data) {
		s.Horizon = cmp.Or(s.Horizon, horizon)
	}
	return s, nil
}

// searched returns how many of some rows or sequences are not held out.
func (s Scoring) searched(count int) int {
	if s.Holdout < 1 {
		return count - int(math.Round(s.Holdout*float64(count)))
	}
	return count - int(min(s.Holdout, float64(count)))
}

// Unscored returns how many first rows of a sequence are sure to precede every
// default fold. Whatever prepares the data should learn from those alone.
func (s Scoring) Unscored(rows int) int {
	return max(1, int(float64(s.searched(rows))*min(0.5, 1-s.Share)))
}

// tail returns the default splitter of unlabelled sequences. A forecaster's
// folds are at least as long as its horizon.
func (s Scoring) tail(data trainers.Sequences) validation.Tail {
	tail := validation.Tail{Folds: s.Folds, Share: s.Share}
	if s.closedLoop(data) {
		tail.MinRows = s.Horizon
	}
	return tail
}
