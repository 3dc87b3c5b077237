package solvers

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/linalg"
)

// reservoirRows returns the states of a reservoir that reads two tones, and then two targets:
// the next input, and that with noise.
func reservoirRows(rows, units int, gain float64) linalg.Matrix {
	rng, m := rand.New(rand.NewPCG(3, 4)), linalg.New(rows+100, units+2)
	w := mat.NewDense(units, 6, nil)
	w.Apply(func(_, _ int, _ float64) float64 { return 2*rng.Float64() - 1 }, w)
	input := func(t int) float64 { return (math.Sin(0.11*float64(t)) + math.Sin(0.0737*float64(t))) / 2 }
	for t := 1; t < m.Rows; t++ {
		x, before := linalg.Row(m, t), linalg.Row(m, t-1)
		for j := range units {
			drive := w.At(j, 0) + w.At(j, 1)*input(t)
			for k := 2; k < 6; k++ {
				drive += gain * w.At(j, k) * before[(j*(2*k+3)+k*k)%units]
			}
			x[j] = math.Tanh(drive)
		}
		x[units], x[units+1] = input(t+1), input(t+1)+0.01*rng.NormFloat64()
	}
	return linalg.View(m, 100, 0, rows, m.Cols)
}

// qrResult is what the sums of a QR give.
type qrResult struct {
	weights  *mat.Dense
	targets  []float64 // the squared length of each target
	dropped  int
	deferred bool
}

// fitByQR fits the last two columns to the others. The rows are solved once halfway.
func fitByQR(t *testing.T, m linalg.Matrix, alpha float64, whole bool) (result qrResult) {
	t.Helper()
	p := m.Cols - 2
	s := newScatter(Layout{Features: p, Targets: 2, Centred: true, Orthogonal: true})
	s.remainder = remainder{penalty: alpha, expected: m.Rows}
	if whole {
		s.remainder.stop = 2 * p // too late to stop
	}
	for _, top := range []int{0, m.Rows / 2} {
		x, y := linalg.View(m, top, 0, m.Rows/2, p), linalg.View(m, top, p, m.Rows/2, 2)
		require.NoError(t, s.Add(linalg.Dense(x), linalg.Dense(y), slices.Repeat([]float64{1}, x.Rows)))
		result.deferred = s.remainder.sums.Rows > 0
		_, trace, err := s.Moments()
		require.NoError(t, err)
		report := Report{Alpha: alpha}
		w, err := Ridge{Solver: Auto}.solve(t.Context(), s, s.layout, trace, &report)
		require.NoError(t, err)
		result.weights, result.dropped = mat.DenseCopyOf(linalg.Dense(w)), report.Dropped
	}
	result.targets = make([]float64, 2)
	addSquares(result.targets, linalg.View(s.sums, 0, p, p+1, 2))
	return result
}

// reversed returns the rows in the opposite order, which changes only the rounding.
func reversed(m linalg.Matrix) linalg.Matrix {
	m = linalg.Clone(m)
	reverse(m, 0)
	return m
}

func TestStoppingEarlyIsAsAccurateAsAWholeQR(t *testing.T) {
	const rows, units = 3000, 290
	graded := func(row []float64) {
		for j := range units {
			row[j] *= math.Pow(10, float64(j*7%17-8))
		}
	}
	for name, c := range map[string]struct {
		gain, alpha float64
		change      func(row []float64)
	}{
		"short memory":         {0.1, 1e-22, func([]float64) {}},
		"long memory":          {0.7, 1e-15, func([]float64) {}},
		"no penalty":           {0.1, 0, func([]float64) {}},
		"scales 1e-8 to 1e8":   {0.3, 1e-4, graded},
		"constant and repeats": {0.3, 1e-18, func(row []float64) { row[200], row[250], row[260] = 3, row[5], row[240] }},
	} {
		t.Run(name, func(t *testing.T) {
			m := reservoirRows(rows, units, c.gain)
			for r := range rows {
				c.change(linalg.Row(m, r))
			}
			want, again, got := fitByQR(t, m, c.alpha, true), fitByQR(t, reversed(m), c.alpha, true), fitByQR(t, m, c.alpha, false)
			require.True(t, got.deferred)
			require.False(t, want.deferred)
			require.Equal(t, want.dropped, got.dropped)
			require.InEpsilonSlice(t, want.targets, got.targets, 1e-13)
			for target := range 2 {
				distance := func(r qrResult) float64 {
					return floats.Distance(r.weights.RawRowView(target), again.weights.RawRowView(target), 2)
				}
				require.Less(t, distance(got), 3*distance(want))
			}
		})
	}
}

// repeatedColumns returns copies of ten columns. Two others are alike, and are the first
// column times scale, but for a small part that is the first target.
func repeatedColumns(scale, small float64) (x, y *mat.Dense) {
	const rows, features = 3000, 150
	rng, x, y := rand.New(rand.NewPCG(1, 1)), mat.NewDense(rows, features, nil), mat.NewDense(rows, 2, nil)
	for i := range rows {
		row := x.RawRowView(i)
		for j := range row {
			row[j] = rng.NormFloat64()
			row[j] = row[j%10]
		}
		y.SetRow(i, []float64{rng.NormFloat64(), rng.NormFloat64()})
		row[100] = scale * (row[0] + small*y.At(i, 0))
		row[101] = row[100]
	}
	return x, y
}

func TestStoppingEarlyInventsNoRank(t *testing.T) {
	for _, scale := range []float64{1e-3, 1, 10, 1000} {
		for _, small := range []float64{1e-8, 3e-8, 1e-7, 3e-7, 1e-5} {
			x, y := repeatedColumns(scale, small)
			_, report, err := Fit(t.Context(), Ridge{Alpha: new(0.0)}, x, y, nil)
			require.NoError(t, err)
			require.Equal(t, 150-11, report.Dropped, "scale %g, small %g", scale, small)
		}
	}
}

func TestASummaryServesASmallerPenalty(t *testing.T) {
	x, y := repeatedColumns(1, 1e-5)
	begin := func(alpha float64) Merger {
		fit, err := Begin(Ridge{Alpha: &alpha}, Problem{Features: 150, Targets: 2, Rows: 3000, Repeatable: true})
		require.NoError(t, err)
		merger, _ := fit.(Merger)
		return merger
	}
	part, whole := begin(1e-13), begin(0)
	require.NoError(t, part.Add(x, y, nil))
	summary, err := part.Summary()
	require.NoError(t, err)
	require.NoError(t, whole.Merge(summary))
	_, report, err := whole.Solve(t.Context())
	require.NoError(t, err)
	require.Equal(t, 150-11, report.Dropped)
}
