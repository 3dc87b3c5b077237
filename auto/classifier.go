package auto

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/trainers"
	"github.com/tarn-rc/tarn/validation"
)

// Classifier tunes and fits a model that gives each table its label, by
// cross-validation over whole tables. An empty label is a missing one. Of the
// options, Horizon, Seasons and Drivers do not apply.
func Classifier(ctx context.Context, options Options, tables []mat.Matrix, labels []string) (*Result, error) {
	t, err := newTuner(options)
	if err != nil {
		return nil, err
	}
	all, err := newLabelled(tables, labels)
	if err != nil {
		return nil, err
	}
	subset := all.sample(5 * t.searchRows)
	s := &search{tuner: t, try: subset.try, rows: subset.rows()}
	if err := cmp.Or(s.run(ctx, subset.candidates(t.budget)), s.refine(ctx)); err != nil {
		return nil, err
	}
	// If every trial failed, the fit of any recipe says why.
	best := append(s.done, trial{Recipe: subset.candidates(t.budget)[0].Recipe})[0]
	const members = 5
	best.Seed = t.Seed
	result := Result{Report: Report{Effort: t.Effort, Seed: t.Seed, Trials: t.trials}}
	result.Report.Groups = []Group{{Members: slices.Repeat([]Recipe{best.Recipe}, members), Error: best.wrong}}
	return result.fitClassifier(ctx, all)
}

// fitClassifier returns the result with its members, which are alike, fitted to the sequences.
func (r Result) fitClassifier(ctx context.Context, all labelled) (*Result, error) {
	members := r.Report.Groups[0].Members
	factory := all.factory(members[0])
	factory.Members = len(members)
	model, err := factory.Build(r.Report.Seed)
	if err != nil {
		return nil, err
	}
	var report *trainers.Report
	if r.Model, report, err = trainers.Fit(ctx, model, all.sequences, trainers.Options{}); err != nil {
		return nil, err
	}
	r.Classes, r.Report.Rows, r.Fit = all.classes, all.rows(), *report
	return &r, nil
}

// labelled is sequences in the order of their classes, so that taking every nth
// takes a share of each class.
type labelled struct {
	classes   trainers.Classes
	sequences trainers.Sequences
	extents   []validation.Extent
	width     int
}

func newLabelled(tables []mat.Matrix, labels []string) (l labelled, err error) {
	l.classes = trainers.NewClasses(labels)
	all, err := l.classes.Sequences(outputNode, tables, labels)
	if err != nil {
		return l, err
	}
	extents := make([]validation.Extent, len(tables))
	for i, label := range labels {
		if class := slices.Index(l.classes, label); class >= 0 {
			extents[i] = validation.Extent{Rows: linalg.Rows(tables[i]), Label: []float64{float64(class)}}
		}
	}
	for _, i := range validation.ByLabel(extents) {
		if extents[i].Rows > 0 {
			l.sequences, l.extents, l.width = append(l.sequences, all[i]), append(l.extents, extents[i]), linalg.Raw(tables[i]).Cols
		}
	}
	if len(l.sequences) < 3 {
		return l, fmt.Errorf("auto: tuning a classifier needs 3 sequences with labels, and there are %d", len(l.sequences))
	}
	return l, nil
}

func (l labelled) rows() (rows int) {
	for _, s := range l.sequences {
		rows += linalg.Rows(s.Inputs)
	}
	return rows
}

// sample keeps about that many rows, and ten sequences for each class.
func (l labelled) sample(rows int) labelled {
	all, extents := l.sequences, l.extents
	count := min(max(int(float64(len(all))*float64(rows)/float64(l.rows())), 10*len(l.classes)), len(all))
	l.sequences, l.extents = nil, nil
	for k := range count {
		i := k * len(all) / count
		l.sequences, l.extents = append(l.sequences, all[i]), append(l.extents, extents[i])
	}
	return l
}

// candidates pair fast and slow reservoirs with ways to sum up a sequence.
func (l labelled) candidates(b budget) (list []candidate) {
	slow := min(2*float64(len(l.sequences))/float64(l.rows()), 0.3)
	units := min(max(l.rows()/15, 32), b.smallUnits)
	for _, pooling := range [][]factories.Pooling{{factories.PoolLast, factories.PoolMean}, {factories.PoolMean, factories.PoolMax}, {factories.PoolSamples}} {
		for _, s := range []Reservoir{reservoir(units, 0.9, 1, 1, 0.5), reservoir(units, 0.9, math.Sqrt(slow), 0.5, 0.5), reservoir(units, 0.5, slow, 0.7, 0.5)} {
			s.DriverScale = 0
			list = append(list, candidate{Recipe{Pooling: pooling, Reservoir: s, Penalty: 1e-3}, []float64{-2, -3, -4}})
		}
	}
	return list
}

func (l labelled) factory(r Recipe) factories.Classifier {
	return factories.Classifier{InputSize: l.width, Classes: len(l.classes), Pooling: r.Pooling,
		Reservoir: r.Reservoir.layer(l.width), ReadoutAlpha: new(rounded(r.Penalty * float64(len(l.sequences))))}
}

// try scores a candidate by the squared error of its probabilities, which tells
// settings apart more finely than a count of wrong labels.
func (l labelled) try(ctx context.Context, c candidate) trial {
	best := trial{Recipe: c.Recipe, loss: math.Inf(1)}
	model, err := l.factory(c.Recipe).Build(c.Seed)
	if err != nil {
		return best
	}
	folds, err := validation.Stratified{Folds: min(5, len(l.sequences))}.Split(l.extents)
	if err != nil {
		return best
	}
	paths := make([]*trainers.Path, len(folds))
	for k, f := range folds {
		if paths[k], err = trainers.NewPath(ctx, model, l.pick(f.Train), trainers.Options{}); err != nil {
			return best
		}
		defer paths[k].Close()
	}
	c.searchPenalty(-12, func(power float64) float64 {
		t, count := trial{Recipe: c.Recipe}, float64(len(l.sequences))
		t.Penalty = math.Pow(10, power)
		for k, path := range paths {
			model, err := path.At(ctx, t.Penalty*count)
			if err == nil {
				err = l.score(ctx, model, l.pick(folds[k].Test), &t)
			}
			if err != nil {
				return math.Inf(1)
			}
		}
		t.loss, t.wrong = t.loss/count, t.wrong/count
		if t.loss < best.loss {
			best = t
		}
		return t.loss
	})
	return best
}

// pick returns the sequences of some windows, each of which is a whole one.
func (l labelled) pick(windows []validation.Window) (list trainers.Sequences) {
	for _, w := range windows {
		list = append(list, l.sequences[w.Sequence])
	}
	return list
}

// score adds a model's errors on some sequences to a trial's.
func (l labelled) score(ctx context.Context, model *graph.Model, sequences trainers.Sequences, t *trial) error {
	var tables []mat.Matrix
	for _, s := range sequences {
		tables = append(tables, s.Inputs)
	}
	decisions, err := l.classes.Classify(ctx, model, tables...)
	for i, decision := range decisions {
		truth := mat.Row(nil, 0, sequences[i].Targets[outputNode])
		if truth[slices.Index(l.classes, decision.Label)] != 1 {
			t.wrong++
		}
		for class, p := range decision.Probabilities {
			t.loss += (p - truth[class]) * (p - truth[class])
		}
	}
	return err
}
