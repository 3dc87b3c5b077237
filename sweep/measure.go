package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/metrics"
	"github.com/tarn-rc/tarn/trainers"
)

func init() {
	RegisterDiagnostic("size", Size{})
	RegisterDiagnostic("memory_capacity", MemoryCapacity{})
	RegisterDiagnostic("lyapunov", Lyapunov{})
}

// Measure is a way to score a fitted model: a [metrics.Metric] of its estimates,
// or a [Diagnostic] of the model itself.
type Measure interface {
	HigherIsBetter() bool
}

// Diagnostic is the settings of a score that needs no truth to compare with.
type Diagnostic interface {
	Measure
	// Diagnose scores a model that was fitted to the training data.
	Diagnose(ctx context.Context, model *graph.Model, training trainers.Sequences) (float64, error)
}

// RegisterDiagnostic makes a diagnostic available by name.
func RegisterDiagnostic(name string, d Diagnostic) { settings.Register(name, d) }

// Measures lists the metrics and diagnostics that [NewMeasure] knows.
func Measures() []string { return append(metrics.Names(), settings.Names[Diagnostic]()...) }

// NewMeasure returns the named metric or diagnostic with its default settings.
func NewMeasure(name string) (Measure, error) {
	if metric, err := metrics.New(name); err == nil {
		return metric, nil
	}
	if diagnostic, err := settings.New[Diagnostic](name); err == nil {
		return diagnostic, nil
	}
	return nil, fmt.Errorf("sweep: %w", settings.Unknown("metric", name, Measures()))
}

// namedMeasure is a measure with the name of its score.
type namedMeasure struct {
	Measure
	name string
}

// named names each measure after its kind. The second of a kind ends in "_2".
func (s Scoring) named() (list []namedMeasure) {
	counts := map[string]int{}
	for _, measure := range s.Measures {
		name := settings.NameOf(measure)
		if counts[name]++; counts[name] > 1 {
			name = fmt.Sprintf("%s_%d", name, counts[name])
		}
		list = append(list, namedMeasure{measure, name})
	}
	return list
}

// Size scores how large a model is. Smaller is better.
type Size struct {
	Count string `setting:"count" default:"weights" choices:"weights,fitted,state" help:"all nonzero weights, those of the readouts, or the variables of the state"`
}

// HigherIsBetter implements [Measure].
func (Size) HigherIsBetter() bool { return false }

// Diagnose implements [Diagnostic].
func (s Size) Diagnose(_ context.Context, model *graph.Model, _ trainers.Sequences) (size float64, _ error) {
	for _, v := range model.Plan().Nodes {
		switch {
		case s.Count == "state":
			size += float64(v.Traits.Variables)
		case s.Count != "fitted" || v.Learns(graph.Supervised):
			for _, m := range v.Weights() {
				if linalg.Rows(m) > 0 {
					linalg.DoNonZero(m, func(int, int, float64) { size++ })
				}
			}
		}
	}
	return size, nil
}

// MemoryCapacity is [metrics.MemoryCapacity] of the features that a model's readouts read.
type MemoryCapacity struct {
	metrics.MemoryCapacity `setting:",inline"`
	Node                   string `setting:"node" help:"the node whose memory is measured, in place of what the readouts read"`
}

// HigherIsBetter implements [Measure].
func (MemoryCapacity) HigherIsBetter() bool { return true }

// Diagnose implements [Diagnostic].
func (c MemoryCapacity) Diagnose(ctx context.Context, model *graph.Model, _ trainers.Sequences) (float64, error) {
	plan, names := model.Plan(), []string{c.Node}
	if c.Node == "" {
		names = nil
		for _, i := range plan.FinalReadouts() {
			if name := plan.Nodes[plan.Nodes[i].In[0]].Name; plan.Nodes[i].Learns(graph.Supervised) && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	tapped, err := model.Tap(names...)
	if err != nil {
		return 0, err
	}
	total, _, err := c.Measure(ctx, tapped)
	return total, err
}

// Lyapunov is the largest Lyapunov exponent of a forecaster's closed loop, or of
// any other model while the training data drives it. Lower is better.
type Lyapunov struct {
	metrics.Lyapunov `setting:",inline" rename:"count=-" defaults:"steps=5000"`
	Target           *float64 `setting:"target" help:"score the distance from this exponent, such as the true system's"`
}

// HigherIsBetter implements [Measure].
func (Lyapunov) HigherIsBetter() bool { return false }

// Diagnose implements [Diagnostic].
func (l Lyapunov) Diagnose(ctx context.Context, model *graph.Model, training trainers.Sequences) (float64, error) {
	if len(training) == 0 {
		return 0, errors.New("sweep: the Lyapunov exponent needs training rows to start from")
	}
	l.Count = 1
	measure := l.Conditional
	if len(model.Plan().Feeds) > 0 {
		measure = l.Spectrum
	}
	longest := slices.MaxFunc(training, func(a, b trainers.Sequence) int { return cmp.Compare(linalg.Rows(a.Inputs), linalg.Rows(b.Inputs)) })
	exponents, err := measure(ctx, model, longest.Inputs)
	if err != nil {
		return 0, err
	}
	if l.Target != nil {
		return math.Abs(exponents[0] - *l.Target), nil
	}
	return exponents[0], nil
}
