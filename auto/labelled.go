package auto

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/trainers"
	"github.com/tarn-rc/tarn/validation"
)

// labelled is sequences in the order of their classes, so that taking every nth
// takes a share of each class.
type labelled struct {
	classes   trainers.Classes
	sequences trainers.Sequences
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
			l.sequences, l.width = append(l.sequences, all[i]), linalg.Raw(tables[i]).Cols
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

// sample keeps about that many rows, and ten sequences for each class. The time of
// a trial grows with the cube of the sequences, so it keeps no more than it must of those.
func (l labelled) sample(rows int) labelled {
	const enough, most = 300, 1000
	all := l.sequences
	count := min(int(float64(len(all))*float64(rows)/float64(l.rows())), enough)
	count = min(max(count, 10*len(l.classes)), most, len(all))
	l.sequences = nil
	for k := range count {
		l.sequences = append(l.sequences, all[k*len(all)/count])
	}
	return l
}

// heldOut is a model's features for some sequences, from which it can estimate each
// sequence's scores as if its readouts had been fitted to the others.
type heldOut struct {
	classes  trainers.Classes
	targets  linalg.Matrix
	readouts []leaveOneOut
}

// holdOut runs a model whose output is the mean of its readouts, which need not be
// fitted. It leaves out a sequence in which some column has no value, as a fit does.
func (l labelled) holdOut(ctx context.Context, model *graph.Model) (*heldOut, error) {
	plan, pass := model.Plan(), graph.Pass{Bridge: true, Training: true, Ends: true}
	var features []linalg.Matrix
	for _, i := range plan.Where(func(v *graph.Vertex) bool { return v.Learns(graph.Supervised) }) {
		source := plan.Nodes[i].In[0]
		pass.Taps, features = append(pass.Taps, source), append(features, linalg.New(len(l.sequences), plan.Width(source)))
	}
	sequences := make([]graph.Sequence, len(l.sequences))
	for i, s := range l.sequences {
		sequences[i] = graph.Sequence{Rows: s.Inputs, ID: uint64(i)}
	}
	targets, count := linalg.New(len(sequences), len(l.classes)), 0
	err := model.Stream(ctx, pass, sequences, func(tile *graph.Tile) error {
		for k, tap := range tile.Taps {
			copy(linalg.Row(features[k], count), tap.Data)
		}
		mat.Row(linalg.Row(targets, count), 0, l.sequences[tile.Sequence].Targets[outputNode])
		count++
		return tile.Err
	})
	if err != nil {
		return nil, err
	}
	if count < 2 {
		return nil, fmt.Errorf("auto: tuning a classifier needs 2 sequences in which every column has a value, and there are %d", count)
	}
	h := &heldOut{classes: l.classes, targets: linalg.View(targets, 0, 0, count, targets.Cols)}
	for _, x := range features {
		h.readouts = append(h.readouts, newLeaveOneOut(linalg.View(x, 0, 0, count, x.Cols)))
	}
	return h, nil
}

// scores returns each sequence's estimate, under a penalty for each sequence.
func (h *heldOut) scores(ctx context.Context, penalty float64) (linalg.Matrix, error) {
	scores := linalg.New(h.targets.Rows, h.targets.Cols)
	for _, readout := range h.readouts {
		if err := readout.addEstimates(ctx, scores, 1/float64(len(h.readouts)), h.targets, penalty*float64(h.targets.Rows)); err != nil {
			return scores, err
		}
	}
	return scores, nil
}

// errors returns the mean squared error of the probabilities, which tells settings
// apart more finely than the share of wrong labels, and then that share.
func (h *heldOut) errors(scores linalg.Matrix) (loss, wrong float64) {
	for i := range scores.Rows {
		truth := linalg.Row(h.targets, i)
		decision, err := h.classes.Decide(linalg.Row(scores, i))
		if err != nil {
			return math.Inf(1), 1
		}
		if decision.Label != h.classes[floats.MaxIdx(truth)] {
			wrong++
		}
		distance := floats.Distance(decision.Probabilities, truth, 2)
		loss += distance * distance
	}
	return loss / float64(scores.Rows), wrong / float64(scores.Rows)
}
