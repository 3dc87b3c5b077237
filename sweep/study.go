package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/trainers"
)

// Study is a search of a space. It needs either a recipe and data, to fit a model
// and score it, or an objective.
type Study struct {
	Space     Space
	Recipe    Recipe
	Data      trainers.Sequences
	Objective Objective
	Scoring   Scoring

	// Sampler is by default a [Grid] if the space has only lists and the trials
	// cover it, and otherwise [TPE].
	Sampler Sampler
	// Trials is the most that are tried, with those of earlier runs. By default it
	// is what the folder says, or the size of a grid of lists, or 50.
	Trials int
	Seed   uint64
	// Prune stops a trial whose mean so far is worse than the median of the
	// earlier trials at the same fit.
	Prune bool
	// Lag is how far an adaptive sampler and pruning look back: job n is made
	// from the results up to job n - Lag, however many more are known. So at
	// most Lag of their jobs run at once. The default is 8.
	Lag int
	// Timeout, if not 0, limits each trial. Which trials meet it depends on the machine.
	Timeout time.Duration

	// Dir, if not empty, is the folder that keeps the study. A study that resumes
	// may have more trials or seeds, wider ranges and more choices than before.
	Dir string
	// Runner is [Local] by default.
	Runner Runner
	// Progress is called at the start and as trials finish, from Run's goroutine.
	Progress func(Progress)
}

// Progress is how far a study has come.
type Progress struct {
	Done, Total int
	// Best is nil until a trial is complete.
	Best *Trial
}

const (
	defaultTrials = 50
	defaultLag    = 8
	maxTrials     = 1_000_000
)

// Run tries what the folder does not hold yet. If it is cancelled, or no trial
// is complete, the trials so far come back with the error.
func (s Study) Run(ctx context.Context) (result *Result, err error) {
	strict := true
	if s.Dir != "" {
		if h, err := readHeader(s.Dir); err == nil { // opening the folder reports an error
			s, strict = s.inherit(h), h.Strict
		}
	}
	experiment, err := s.experiment(strict)
	if err != nil {
		return nil, err
	}
	local, err := newEvaluator(experiment)
	if err != nil {
		return nil, err
	}
	if s, err = s.resolve(experiment); err != nil {
		return nil, err
	}
	search, err := start(s.Sampler, s.Space, s.Trials, s.Seed)
	if err != nil {
		return nil, err
	}
	var f *folder
	if s.Dir != "" {
		if f, err = openFolder(s, experiment); err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, f.close()) }()
	}
	d := newDriver(s, experiment, search, f)
	if f != nil {
		if err := d.verifyStored(ctx, local); err != nil {
			return nil, err
		}
		if err := f.begin(); err != nil {
			return nil, err
		}
	}
	if err := d.run(ctx); err != nil {
		return d.result, err
	}
	best, err := d.result.Best()
	if err == nil && s.Scoring.Holdout > 0 {
		d.result.Holdout, err = experiment.scoreHoldout(ctx, best)
	}
	return d.result, err
}

// Fit returns the model for some parameters, such as the best trial's. It is
// drawn with the study's seed and fitted to all of the data, holdout included.
func (s Study) Fit(ctx context.Context, p Params) (*graph.Model, *trainers.Report, error) {
	if s.Objective.given() {
		return nil, nil, errors.New("sweep: a study of an objective has no model to fit")
	}
	if h, err := readHeader(s.Dir); s.Dir != "" && err == nil {
		s = s.inherit(h)
	}
	experiment, err := s.experiment(false)
	if err != nil {
		return nil, nil, err
	}
	if !slices.EqualFunc(p, s.Space, func(p Param, d Dimension) bool { return p.Name == d.Name }) {
		return nil, nil, fmt.Errorf("sweep: the parameters %q are not those of the study's space", p)
	}
	f, err := newFitter(experiment)
	if err != nil {
		return nil, nil, err
	}
	model, _, err := f.build(p, s.Seed)
	if err == nil {
		model, err = s.Recipe.calibrate(ctx, model, p, s.Data, s.Scoring.Washout)
	}
	if err != nil {
		return nil, nil, err
	}
	return trainers.Fit(ctx, model, s.Data, f.Scoring.training())
}

func (s Study) experiment(strict bool) (e *Experiment, err error) {
	if err := s.Space.Check(); err != nil {
		return nil, err
	}
	e = &Experiment{Objective: s.Objective, Recipe: s.Recipe, Space: s.Space, Data: s.Data, Seed: s.Seed, Timeout: s.Timeout, Strict: strict, Dir: s.Dir}
	if s.Objective.given() {
		if !reflect.ValueOf(s.Recipe).IsZero() || s.Data != nil || !reflect.DeepEqual(s.Scoring, Scoring{Seeds: s.Scoring.Seeds}) {
			return nil, errors.New("sweep: an objective does its own scoring, so its study takes no recipe, no data and of the scoring only Seeds")
		}
		e.Scoring, err = settings.Resolve(Scoring{Seeds: s.Scoring.Seeds, Folds: 1})
		return e, err
	}
	if err := checkData(s.Data); err != nil {
		return nil, err
	}
	if e.Space, err = s.Recipe.adapt(s.Space, s.Data, strict); err != nil {
		return nil, err
	}
	e.Scoring, err = s.Scoring.resolve(s.Data)
	return e, err
}

// inherit takes from a folder what the study does not set: [Recipe.CleanCopy], its kind of
// sampler, and the number of trials or, for a grid, of points in each range.
func (s Study) inherit(h header) Study {
	s.Recipe.CleanCopy = s.Recipe.CleanCopy || !h.Strict
	tree, _ := h.Identity.Take("sampler")
	stored, _ := settings.Decode[Sampler](tree, nil) // a user's own may not be registered
	if s.Sampler == nil && stored != nil {
		s.Sampler, _ = NewSampler(settings.NameOf(stored))
	}
	was, wasGrid := stored.(Grid)
	switch grid, isGrid := s.Sampler.(Grid); {
	case !wasGrid || !isGrid:
		s.Trials = cmp.Or(s.Trials, h.Trials)
	case s.Trials == 0:
		s.Sampler = Grid{Points: cmp.Or(grid.Points, was.Points)}
	}
	return s
}

// resolve fills in the defaults.
func (s Study) resolve(e *Experiment) (_ Study, err error) {
	if s.Trials < 0 || s.Trials > maxTrials || s.Lag < 0 || s.Timeout < 0 {
		return s, fmt.Errorf("sweep: %d trials, a lag of %d and a timeout of %v; want none below 0, and at most %d trials", s.Trials, s.Lag, s.Timeout, maxTrials)
	}
	s.Space, s.Scoring, s.Lag = e.Space, e.Scoring, cmp.Or(s.Lag, defaultLag)
	listed := !slices.ContainsFunc(s.Space, func(d Dimension) bool { return len(d.Choices) == 0 })
	if s.Sampler == nil {
		s.Sampler = (TPE{})
		if listed && gridSize(s.Space, 0) <= float64(cmp.Or(s.Trials, maxTrials)) {
			s.Sampler = Grid{}
		}
	}
	if grid, ok := s.Sampler.(Grid); ok && !listed && grid.Points == 0 {
		// The folder must tell this grid from the one that more trials would give.
		s.Sampler = Grid{Points: gridPoints(s.Space, cmp.Or(s.Trials, defaultTrials))}
	}
	if grid, ok := s.Sampler.(Grid); ok && s.Trials == 0 {
		s.Trials = int(min(gridSize(s.Space, grid.Points), maxTrials))
	}
	s.Trials = cmp.Or(s.Trials, defaultTrials)
	if s.Runner == nil {
		s.Runner = Local{}
	}
	if s.Sampler, err = settings.Resolve(s.Sampler); err != nil {
		return s, fmt.Errorf("sweep: %s: %w", settings.NameOf(s.Sampler), err)
	}
	if tpe, ok := s.Sampler.(TPE); ok && tpe.Front && (s.Prune || len(e.goals()) < 2) {
		return s, errors.New("sweep: tpe searches for the front only with several scores, and without pruning, which judges by the first alone")
	}
	return s, nil
}
