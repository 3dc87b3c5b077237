package solvers_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/solvers"
)

func oneHot(labels []int, classes int) *mat.Dense {
	y := mat.NewDense(len(labels), classes, nil)
	for r, label := range labels {
		y.Set(r, label, 1)
	}
	return y
}

func likeliest(p *mat.Dense) (labels []int) {
	for r := range p.RawMatrix().Rows {
		labels = append(labels, floats.MaxIdx(p.RawRowView(r)))
	}
	return labels
}

// classes labels each row by the target that is furthest above its mean.
func (s sample) classes() sample {
	y, _ := s.unweighted().scaled(s.y, true)
	return sample{s.x, oneHot(likeliest(y), y.RawMatrix().Cols), s.weights}
}

// withRareFeatures leaves most features in only a few rows, which a sample misses.
func (s sample) withRareFeatures() sample {
	s.x.Apply(func(r, j int, v float64) float64 {
		if j > 3 && r%499 != j {
			return 0
		}
		return v
	}, s.x)
	return s
}

// At the minimum, W = C·Σ weight·(y - P)·xᵀ and Σ weight·(y - P) = 0.
func TestLogisticIsStationary(t *testing.T) {
	for name, s := range map[string]sample{
		"two classes": noisyPlane(300, 17, 2).classes(),
		"five":        noisyPlane(700, 41, 5).classes(),
		"wide":        noisyPlane(37, 290, 3).classes(),
		"collinear":   echoes(600, 60, 4).classes(),
		"rare":        noisyPlane(1500, 30, 3).classes().withRareFeatures(),
	} {
		for _, c := range []float64{1e-3, 1, 1e5} {
			t.Run(fmt.Sprint(name, " ", c), func(t *testing.T) {
				predictor, report := s.fit(t, solvers.Logistic{C: c})
				require.Less(t, report.Iterations, 50)
				var miss, w mat.Dense
				miss.Apply(func(i, j int, p float64) float64 { return s.weight(i) * (s.y.At(i, j) - p) }, predicted(t, predictor, s.x))
				require.InDelta(t, 0, mat.Sum(miss.ColView(0)), 1e-6)
				w.Mul(miss.T(), s.x)
				got := predictor.Weights()["weights"]
				free, features := got.Dims()
				for k := range free {
					for j := range features {
						require.InDelta(t, w.At(s.problem().Targets-free+k, j), got.At(k, j)/c, 1e-6)
					}
				}
			})
		}
	}
}

func TestLogisticWithOneColumn(t *testing.T) {
	s := noisyPlane(80, 5, 2).classes()
	both, _ := s.fit(t, solvers.Logistic{})
	second, _ := sample{s.x, oneColumn(mat.Col(nil, 1, s.y)...), s.weights}.fit(t, solvers.Logistic{})
	require.True(t, mat.EqualApprox(predicted(t, both, s.x).ColView(1), predicted(t, second, s.x), 1e-12))
}

func TestLogisticWithAClassThatNeverOccurs(t *testing.T) {
	s := noisyPlane(80, 5, 3).classes()
	s.y = oneHot(likeliest(s.y), 4)
	predictor, _ := s.fit(t, solvers.Logistic{})
	require.Less(t, mat.Max(predicted(t, predictor, s.x).ColView(3)), 1e-9)
}

func TestLogisticRefusesWhatIsNotClasses(t *testing.T) {
	x := oneColumn(1, 2, 3)
	for _, y := range []*mat.Dense{oneColumn(0, 1, 2), oneColumn(-1, 1, 1), oneColumn(0, math.NaN(), 1), mat.NewDense(3, 2, nil)} {
		_, _, err := solvers.Fit(t.Context(), solvers.Logistic{}, x, y, nil)
		require.ErrorContains(t, err, "a probability for each class")
	}
	_, _, err := solvers.Fit(t.Context(), solvers.Logistic{}, x, oneColumn(1, 1, 1), nil)
	require.ErrorContains(t, err, "at least two classes")
}
