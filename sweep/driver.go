package sweep

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
)

// driver makes a study's jobs in a fixed order, and shows their results to the
// sampler and the pruner in that order too, whenever they finish.
type driver struct {
	Study
	experiment *Experiment
	search     *distinctSearch
	folder     *folder // or nil
	result     *Result

	stored     map[int]Trial   // what the folder held at the start, by number
	storedKeys map[string]bool // the parameters of those
	lastStored int
	finished   map[int]Trial
	best       *Trial

	drawn    int       // the last number that was given out
	proposal *Trial    // the sampler's next point, until a number is free for it
	ready    [][]Trial // jobs that are drawn and not yet begun
	pending  [][]Trial // jobs that are begun, and whose results the sampler has not been told
	pruner   pruner
}

// maxJobTrials bounds the trials of a job, all of which a crash would lose.
const maxJobTrials = 64

func newDriver(s Study, e *Experiment, search *distinctSearch, f *folder) *driver {
	d := &driver{
		Study: s, experiment: e, search: search, folder: f, result: newHeader(s, e).result(),
		storedKeys: map[string]bool{}, finished: map[int]Trial{},
	}
	d.result.ChoosePenalty = s.Scoring.ChoosePenalty
	if f != nil {
		d.stored = f.trials
	}
	for number, t := range d.stored {
		d.storedKeys[t.Params.String()], d.lastStored = true, max(d.lastStored, number)
	}
	if _, ok := s.Sampler.(Grid); ok {
		d.Trials += d.lastStored // a grid that has grown may have left stored trials off it
	}
	return d
}

// jobResult is what an evaluator returned for a job.
type jobResult struct {
	job    Job
	trials []Trial
	err    error
}

func (d *driver) run(ctx context.Context) (err error) {
	if !d.Sampler.Adaptive() {
		d.ask(math.MaxInt)
	}
	d.addFinished(slices.DeleteFunc(slices.Collect(maps.Values(d.stored)), func(t Trial) bool { return !d.experiment.stillValid(t) }))
	defer func() { d.result.Trials = inOrder(d.finished) }()
	evaluator, err := d.Runner.Start(ctx, d.experiment)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, evaluator.Close()) }()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	results := make(chan jobResult)
	for running := 0; ; running-- {
		for err == nil && running < max(evaluator.Slots(), 1) {
			job, ok := d.next()
			if !ok {
				break
			}
			running++
			go func() {
				trials, err := evaluator.Evaluate(ctx, job)
				results <- jobResult{job, trials, err}
			}()
		}
		if running == 0 {
			return err
		}
		// Jobs that finish after an error are still recorded.
		if failure := d.record(<-results); err == nil && failure != nil {
			err = failure
			cancel()
		}
	}
}

func (d *driver) record(f jobResult) error {
	if f.err != nil {
		return f.err
	}
	if !slices.EqualFunc(f.job.Trials, f.trials, func(a, b Trial) bool { return a.Number == b.Number && slices.Equal(a.Params, b.Params) }) {
		return fmt.Errorf("sweep: the runner answered the job of trial %d with other trials", f.job.Trials[0].Number)
	}
	if d.folder != nil {
		if err := d.folder.append(f.trials); err != nil {
			return err
		}
	}
	d.addFinished(f.trials)
	return nil
}

func (d *driver) addFinished(trials []Trial) {
	for _, t := range trials {
		t.Model = Signature{}
		d.finished[t.Number] = t
		if t.Status == Complete && (d.best == nil || d.result.compare(t, *d.best) < 0) {
			d.best = &t
		}
	}
	if d.Progress != nil {
		d.Progress(Progress{Done: len(d.finished), Total: max(d.Trials, len(d.stored), len(d.finished)), Best: d.best})
	}
}

// next returns the next job that has trials to run, unless there is none or it
// must wait for a result.
func (d *driver) next() (Job, bool) {
	for d.tellOldest() {
		if len(d.ready) == 0 {
			count, _ := d.batch()
			d.ask(count)
			if len(d.ready) == 0 {
				break
			}
		}
		trials := d.ready[0]
		d.ready = d.ready[1:]
		if d.Sampler.Adaptive() || d.Prune {
			d.pending = append(d.pending, trials)
		}
		if rest := slices.DeleteFunc(slices.Clone(trials), d.isFinished); len(rest) > 0 {
			return Job{Trials: rest, Bars: d.pruner.thresholds(), Sign: d.folder != nil}, true
		}
	}
	return Job{}, false
}

func (d *driver) isFinished(t Trial) bool { return d.finished[t.Number].Number != 0 }

// batch returns how many trials the sampler is asked for at once, and the lag in jobs. If
// only readout settings are searched, an adaptive sampler gives Lag trials as one job,
// which shares a pass.
func (d *driver) batch() (trials, lag int) {
	if d.Sampler.Adaptive() && !slices.ContainsFunc(d.Space, func(dim Dimension) bool { return !dim.Readout }) {
		return min(d.Lag, maxJobTrials), 1
	}
	return 1, d.Lag
}

// tellOldest tells the sampler and the pruner the results of the oldest pending job, once the
// next job is a whole lag after it. It reports false if that job has not finished, so that
// the next must wait.
func (d *driver) tellOldest() bool {
	if _, lag := d.batch(); len(d.pending) < lag {
		return true
	}
	if slices.ContainsFunc(d.pending[0], func(t Trial) bool { return !d.isFinished(t) }) {
		return false
	}
	for _, asked := range d.pending[0] {
		t := d.finished[asked.Number]
		d.search.TellAll(t.Point, d.result.losses(t))
		if d.Prune {
			d.pruner.add(t, d.result.Goals()[0], d.Scoring)
		}
	}
	d.pending = d.pending[1:]
	return true
}

// ask draws some trials, and groups those that differ only in the readouts.
func (d *driver) ask(count int) {
	open := map[string]int{}
	for count > 0 && d.drawn < max(d.Trials, d.lastStored) {
		t, ok := d.draw()
		if !ok {
			continue
		}
		count--
		shared := slices.Clone(t.Params)
		for i, dim := range d.Space {
			if dim.Readout {
				shared[i].Value = ""
			}
		}
		key := shared.String()
		if k, ok := open[key]; !ok || len(d.ready[k]) == maxJobTrials {
			open[key], d.ready = len(d.ready), append(d.ready, nil)
		}
		d.ready[open[key]] = append(d.ready[open[key]], t)
	}
}

// draw returns the trial with the next number, if there is one.
//
// A study resumes by asking its sampler for every trial again, which normally
// gives the stored one. If the study has grown, or a result has changed, it gives
// another. The stored trial then keeps its number, and the sampler's proposal
// waits for the first number that is free.
func (d *driver) draw() (Trial, bool) {
	d.drawn++
	stored, taken := d.stored[d.drawn]
	for d.drawn <= d.Trials && (d.proposal == nil || !taken && d.storedKeys[d.proposal.Params.String()]) {
		d.proposal = nil
		if point := d.search.Ask(); point != nil {
			d.proposal = &Trial{Point: point, Params: d.Space.At(point)}
		} else {
			d.Trials = d.drawn - 1
		}
	}
	switch {
	case taken:
		d.search.markTried(stored.Params)
		if d.proposal != nil && slices.Equal(d.proposal.Params, stored.Params) {
			d.proposal = nil
		}
		return stored.reopened(), true
	case d.drawn <= d.Trials:
		t := *d.proposal
		t.Number, d.proposal = d.drawn, nil
		return t, true
	}
	return Trial{}, false
}

func inOrder(trials map[int]Trial) []Trial {
	return slices.SortedFunc(maps.Values(trials), func(a, b Trial) int { return a.Number - b.Number })
}
