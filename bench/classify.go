package main

import (
	"context"
	"runtime"
	"slices"
	"time"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/tarn-rc/tarn/auto"
	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/series"
	"github.com/tarn-rc/tarn/trainers"
)

func init() {
	experiments = append(experiments, experiment{"auto-ucr", autoUCR}, experiment{"auto-vowels", autoVowels}, experiment{"oscillators-ucr", oscillatorsUCR})
}

// ucrSets have MiniRocket's published accuracies (Dempster et al., 2021).
var ucrSets = []struct {
	name       string
	miniRocket float64
}{{"ACSF1", 92.0}, {"ArrowHead", 86.3}, {"GunPoint", 99.3}, {"ItalyPowerDemand", 96.9}}

// labelledSet is some sequences with their labels.
type labelledSet struct {
	tables []mat.Matrix
	labels []string
}

// readSplit reads the files PREFIX_train and PREFIX_test, with some ending.
func readSplit(ctx context.Context, data dataFolder, prefix, ending string, options series.Options) (split [2]labelledSet, _ error) {
	for k, part := range []string{"_train", "_test"} {
		path, err := data.path(prefix + part + ending)
		if err != nil {
			return split, err
		}
		table, err := series.ReadFile(ctx, path, options)
		if err != nil {
			return split, err
		}
		defer table.Close() //nolint:errcheck // Its files are temporary.
		for _, s := range table.Series {
			rows, err := s.Values(0, s.Len)
			if err != nil {
				return split, err
			}
			split[k].tables, split[k].labels = append(split[k].tables, rows), append(split[k].labels, s.Label)
		}
	}
	return split, nil
}

// classifierFit fits a model with a seed.
type classifierFit func(ctx context.Context, train labelledSet, seed uint64) (*graph.Model, error)

func fitTuned(ctx context.Context, train labelledSet, seed uint64) (*graph.Model, error) {
	tuned, err := auto.Classifier(ctx, auto.Options{Seed: seed}, train.tables, train.labels)
	if err != nil {
		return nil, err
	}
	return tuned.Model, nil
}

func fitOscillators(ctx context.Context, train labelledSet, seed uint64) (*graph.Model, error) {
	classes := trainers.NewClasses(train.labels)
	data, err := classes.Sequences("output", train.tables, train.labels)
	if err != nil {
		return nil, err
	}
	_, width := train.tables[0].Dims()
	model, err := factories.OscillatorClassifier{InputSize: width, Classes: len(classes)}.Build(seed)
	if err == nil {
		model, _, err = trainers.Fit(ctx, model, data, trainers.Options{})
	}
	return model, err
}

// classifierScores are the mean accuracy in per cent and the median seconds, over some seeds.
type classifierScores struct{ accuracy, toFit, toFitAndLabel float64 }

// scoreClassifier uses one core, so that its seconds are those of the processor.
func scoreClassifier(ctx context.Context, fit classifierFit, split [2]labelledSet) (s classifierScores, _ error) {
	const seeds = 5
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	train, test, right := split[0], split[1], 0
	var toFit, toFitAndLabel []float64
	for seed := range uint64(seeds) {
		start := time.Now()
		model, err := fit(ctx, train, seed+1)
		if err != nil {
			return s, err
		}
		toFit = append(toFit, time.Since(start).Seconds())
		decisions, err := trainers.NewClasses(train.labels).Classify(ctx, model, test.tables...)
		if err != nil {
			return s, err
		}
		toFitAndLabel = append(toFitAndLabel, time.Since(start).Seconds())
		for i, decision := range decisions {
			if decision.Label == test.labels[i] {
				right++
			}
		}
	}
	slices.Sort(toFit)
	slices.Sort(toFitAndLabel)
	return classifierScores{100 * float64(right) / float64(seeds*len(test.labels)), toFit[seeds/2], toFitAndLabel[seeds/2]}, nil
}

func scoreUCR(ctx context.Context, data dataFolder, fit classifierFit) (list []classifierScores, _ error) {
	for _, set := range ucrSets {
		split, err := readSplit(ctx, data, "ucr/"+set.name, ".csv.gz", series.Options{ID: "id", Label: "label"})
		if err != nil {
			return nil, err
		}
		scores, err := scoreClassifier(ctx, fit, split)
		if err != nil {
			return nil, err
		}
		list = append(list, scores)
	}
	return list, nil
}

func autoUCR(ctx context.Context, data dataFolder) (figures []figure, _ error) {
	list, err := scoreUCR(ctx, data, fitTuned)
	if err != nil {
		return nil, err
	}
	var ours, theirs []float64
	for k, set := range ucrSets {
		ours, theirs = append(ours, list[k].accuracy), append(theirs, set.miniRocket)
		figures = append(figures, figure{Name: "accuracy on " + set.name, Value: ours[k], AtLeast: new(set.miniRocket - 2)},
			figure{Name: "seconds to tune on " + set.name, Value: list[k].toFit, AtMost: new(3.0)})
	}
	return append(figures, figure{Name: "mean accuracy", Value: stat.Mean(ours, nil), AtLeast: new(stat.Mean(theirs, nil))}), nil
}

// oscillatorsUCR gives the figures to set beside those of bench/peers/minirocket.py.
func oscillatorsUCR(ctx context.Context, data dataFolder) (figures []figure, _ error) {
	list, err := scoreUCR(ctx, data, fitOscillators)
	for k, scores := range list {
		figures = append(figures, figure{Name: "accuracy on " + ucrSets[k].name, Value: scores.accuracy},
			figure{Name: "seconds to fit and label " + ucrSets[k].name, Value: scores.toFitAndLabel})
	}
	return figures, err
}

func autoVowels(ctx context.Context, data dataFolder) ([]figure, error) {
	split, err := readSplit(ctx, data, "japanese_vowels", ".csv", series.Options{ID: "sequence", Label: "label", Columns: []string{"c*"}})
	if err != nil {
		return nil, err
	}
	scores, err := scoreClassifier(ctx, fitTuned, split)
	return []figure{{Name: "mean errors", Value: (1 - scores.accuracy/100) * float64(len(split[1].labels)), AtMost: new(4.0)}}, err
}
