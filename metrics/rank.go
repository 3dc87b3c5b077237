package metrics

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/settings"
)

// Rank counts the directions in which a reservoir's standardised states vary
// (Legenstein and Maass, 2007). The kernel rank is over rows that follow any inputs, and a
// high one lets a readout tell many inputs apart. The generalisation rank is over rows
// whose last few inputs are the same, and a low one means that older inputs hardly matter.
type Rank struct {
	Tail      int     `setting:"tail" default:"3" min:"1" max:"1000" help:"the last inputs that rows share, for the generalisation rank"`
	Tolerance float64 `setting:"tolerance" default:"0.01" above:"0" max:"1" help:"a direction counts if its deviation is above this share of the kernel's largest"`
	Amplitude float64 `setting:"amplitude" default:"0.8" above:"0" help:"a model's input is uniform within this of zero"`
	Seed      uint64  `setting:"seed" help:"fixes a model's input"`
}

// Ranks is the result of a [Rank].
type Ranks struct {
	Kernel Directions `json:"kernel"`
	// Generalisation is nil if the same last inputs come fewer times than there are states.
	Generalisation *Directions `json:"generalisation,omitempty"`
}

// Directions is a rank, and the singular values that it counts.
type Directions struct {
	Rank int `json:"rank"`
	// Deviations are shares of the kernel's largest, in decreasing order.
	Deviations []float64 `json:"deviations"`
}

// Measure drives a model as [ProcessingCapacity.Measure] does, with a white input into
// which the same tail is put again and again.
func (k Rank) Measure(ctx context.Context, model *graph.Model) (*Ranks, error) {
	k, err := settings.Resolve(k)
	if err != nil {
		return nil, fmt.Errorf("metrics: %w", err)
	}
	rows, gap := 0, 2*k.Tail+4
	if model != nil {
		rows = (500 + 3*model.OutputWidth()) * (k.Tail + gap/2)
	}
	if model, err = prepareToRecord(model, rows); err != nil {
		return nil, err
	}
	input, rng := whiteInput(rows, k.Amplitude, k.Seed), rand.New(rand.NewPCG(k.Seed, 4))
	for at := k.Tail; at < rows; at += k.Tail + 1 + rng.IntN(gap) {
		copy(input[at:], input[:k.Tail])
	}
	recordings, err := record(ctx, model, input, model.NewState())
	if err != nil {
		return nil, err
	}
	return k.MeasureRecorded(ctx, recordings...)
}

// MeasureRecorded is Measure for recordings.
func (k Rank) MeasureRecorded(ctx context.Context, recordings ...Recording) (*Ranks, error) {
	k, err := settings.Resolve(k)
	if err != nil {
		return nil, fmt.Errorf("metrics: %w", err)
	}
	d, err := newRecorded(recordings)
	if err != nil {
		return nil, err
	}
	groups := d.alike(k.Tail, d.washout())
	all := d.standardised(slices.Concat(groups...))
	if all.Rows <= len(d.live) {
		return nil, fmt.Errorf("metrics: %d rows after the washout are too few for the rank of %d states", all.Rows, len(d.live))
	}
	kernel, err := deviations(ctx, all, all.Rows-1)
	if err != nil {
		return nil, err
	}
	largest := slices.Max(append(kernel, 1e-9)) // states that have come to rest have no direction
	ranks := &Ranks{Kernel: k.count(kernel, largest)}
	if x, freedom := d.departures(groups); freedom >= max(len(d.live), 1) {
		within, err := deviations(ctx, x, freedom)
		if err != nil {
			return nil, err
		}
		ranks.Generalisation = new(k.count(within, largest))
	}
	return ranks, nil
}

func (k Rank) count(deviations []float64, largest float64) Directions {
	floats.Scale(1/largest, deviations)
	return Directions{floats.Count(func(v float64) bool { return v > k.Tolerance }, deviations), deviations}
}

// deviations returns those of centred rows along their principal directions.
func deviations(ctx context.Context, x linalg.Matrix, freedom int) ([]float64, error) {
	if x.Cols == 0 {
		return []float64{}, nil
	}
	r, err := triangle(ctx, x, 0)
	if err != nil {
		return nil, err
	}
	var svd mat.SVD
	upper := mat.NewTriDense(r.Rows, mat.Upper, nil)
	upper.Copy(linalg.Dense(r))
	if !svd.Factorize(upper, mat.SVDNone) {
		return nil, errors.New("metrics: the singular values of the states did not converge")
	}
	values := svd.Values(nil)
	floats.Scale(1/math.Sqrt(float64(freedom)), values)
	return values, nil
}
