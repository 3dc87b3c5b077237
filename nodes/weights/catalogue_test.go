package weights_test

import (
	"fmt"
	"log"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/graph/graphs/gen"
	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/nodes/weights"
)

func ExampleAdjacency() {
	g := simple.NewUndirectedGraph()
	gen.Wheel(g, 0, gen.IDRange{First: 1, Last: 99})
	links, err := weights.Adjacency(g)
	if err != nil {
		log.Fatal(err)
	}
	topology := weights.Pattern{Matrix: links}
	w, err := weights.ConnectAt(topology, 100, 0.9, rand.New(rand.NewPCG(1, 2)))
	if err != nil {
		log.Fatal(err)
	}
	radius, err := weights.SpectralRadius(w)
	fmt.Printf("%.4f %v\n", radius, err)
	// Output: 0.9000 <nil>
}

func rng() *rand.Rand { return rand.New(rand.NewPCG(1, 1)) }

func connect(t *testing.T, topology weights.Topology, units int) mat.Matrix {
	m, err := weights.Connect(topology, units, rng())
	require.NoError(t, err)
	return m
}

func degrees(m mat.Matrix) (reads, readBy []int) {
	rows, cols := m.Dims()
	reads, readBy = make([]int, rows), make([]int, cols)
	linalg.DoNonZero(m, func(i, j int, _ float64) { reads[i]++; readBy[j]++ })
	return reads, readBy
}

func count(m mat.Matrix) (n int) {
	linalg.DoNonZero(m, func(int, int, float64) { n++ })
	return n
}

func TestEveryTopologyReachesItsRadius(t *testing.T) {
	for _, name := range settings.Names[weights.Topology]() {
		if name == "file" || name == "pattern" {
			continue
		}
		topology, _ := settings.New[weights.Topology](name)
		for _, units := range []int{2, 3, 6, 37, 101} {
			m, err := weights.ConnectAt(topology, units, 0.8, rng())
			require.NoError(t, err, "%s of %d", name, units)
			again, _ := weights.ConnectAt(topology, units, 0.8, rng())
			require.Equal(t, m, again)
			if name == "delay_line" {
				require.InDelta(t, 0.8, mat.Max(m), 1e-15)
			} else if units < 100 || name != "delay_line_back" { // whose dense eigenvalues are then rounding
				require.InDelta(t, 0.8, denseRadius(t, m), 1e-6, "%s of %d", name, units)
			}
		}
	}
}

func TestCrowdedAndSensitiveRadii(t *testing.T) {
	n := 2100 // too many for dense eigenvalues
	if testing.Short() {
		n = 210
	}
	orthogonal, err := weights.Scaled(connect(t, weights.Orthogonal{}, n), 3)
	require.NoError(t, err)
	line := weights.DelayLineBack{Back: 0.01}
	for name, c := range map[string]struct {
		m    mat.Matrix
		want float64
	}{
		"orthogonal": {orthogonal, 3},
		"two-way":    {connect(t, line, n), line.Radius(n)},
		// Every jump unit has one value x, and λ·x = x/λ + 2·weight·x.
		"jumps": {connect(t, weights.CycleJumps{Jump: 2, Weight: new(0.75)}, n), 2},
	} {
		radius, err := weights.SpectralRadius(c.m)
		require.NoError(t, err, name)
		require.InEpsilon(t, c.want, radius, 1e-5, name)
	}
}

func TestEigenvaluesOfARingAreRootsOfUnity(t *testing.T) {
	values, err := weights.Eigenvalues(connect(t, weights.Cycle{}, 12))
	require.NoError(t, err)
	require.Len(t, values, 12)
	for _, v := range values {
		require.InDelta(t, 0, cmplx.Abs(cmplx.Pow(v, 12)-1), 1e-12)
	}
	values, err = weights.Eigenvalues(connect(t, weights.DelayLine{}, 3))
	require.NoError(t, err)
	require.Equal(t, make([]complex128, 3), values)
}

func TestRandomGraphsHaveTheirDegrees(t *testing.T) {
	const n = 1000
	require.InEpsilon(t, 10*n, count(connect(t, weights.ErdosRenyi{}, n)), 0.03)
	require.InEpsilon(t, 0.3*100*100, count(connect(t, weights.ErdosRenyi{Density: 0.3}, 100)), 0.05)
	require.Equal(t, 49, count(connect(t, weights.ErdosRenyi{Density: 1}, 7)))

	reads, readBy := degrees(connect(t, weights.FixedDegree{Connections: 4}, n))
	require.Equal(t, slices.Repeat([]int{4}, 2*n), append(reads, readBy...))

	distant := func(m mat.Matrix) (share float64) {
		linalg.DoNonZero(m, func(i, j int, _ float64) {
			if d := (i - j + n) % n; d > 5 && d < n-5 {
				share += 1.0 / (10 * n)
			}
		})
		return share
	}
	for _, rewire := range []float64{0, 0.2, 1} {
		m := connect(t, weights.WattsStrogatz{Rewire: &rewire}, n)
		require.Equal(t, 10*n, count(m))
		require.InDelta(t, rewire, distant(m), 0.02)
	}
	require.Greater(t, distant(connect(t, weights.FixedDegree{}, n)), 0.97)

	// The share of a Barabási-Albert graph with degree k or more is m(m+1)/(k(k+1)).
	reads, readBy = degrees(connect(t, weights.BarabasiAlbert{Links: 3}, 10*n))
	require.Equal(t, reads, readBy)
	for _, k := range []int{3, 6, 20} {
		hubs := slices.DeleteFunc(slices.Clone(reads), func(d int) bool { return d < k })
		require.InEpsilon(t, 10*n*12/float64(k*(k+1)), len(hubs), 0.1)
	}
}

func TestShapes(t *testing.T) {
	for topology, want := range map[weights.Topology]string{
		weights.Cycle{}:                "....x x.... .x... ..x.. ...x.",
		weights.CycleJumps{Jump: 2}:    "..x.x x.... xx..x ..x.. ..xx.",
		weights.DelayLine{}:            "..... x.... .x... ..x.. ...x.",
		weights.DelayLineBack{}:        ".x... x.x.. .x.x. ..x.x ...x.",
		weights.Band{Neighbours: 1}:    "xx... xxx.. .xxx. ..xxx ...xx",
		weights.BlockDiagonal{Size: 2}: "xx... xx... ..xx. ..xx. ....x",
	} {
		got := []byte("..... ..... ..... ..... .....")
		linalg.DoNonZero(connect(t, topology, 5), func(i, j int, _ float64) { got[6*i+j] = 'x' })
		require.Equal(t, want, string(got), "%T", topology)
	}
}

func TestOrthogonalKeepsLengths(t *testing.T) {
	for _, connections := range []int{1, 10, 37} {
		m := connect(t, weights.Orthogonal{Connections: connections}, 37)
		var gram mat.Dense
		gram.Mul(m.T(), m)
		require.True(t, mat.EqualApprox(&gram, connect(t, weights.SelfLoops{}, 37), 1e-14))
		reads, _ := degrees(m)
		require.Equal(t, connections, slices.Max(reads))
	}
}

func TestAdjacencyFollowsTheEdges(t *testing.T) {
	g := simple.NewWeightedDirectedGraph(0, math.Inf(1))
	g.SetWeightedEdge(g.NewWeightedEdge(simple.Node(70), simple.Node(-4), 2.5))
	m, err := weights.Adjacency(g)
	require.NoError(t, err)
	require.True(t, mat.Equal(mat.NewDense(2, 2, []float64{0, 2.5, 0, 0}), m))
	_, err = weights.Adjacency(simple.NewDirectedGraph())
	require.ErrorContains(t, err, "0×0")
}

func TestFile(t *testing.T) {
	read := func(text string) (mat.Matrix, error) {
		path := filepath.Join(t.TempDir(), "w.csv")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		return weights.Connect(weights.File{Path: path}, 2, nil)
	}
	for _, text := range []string{"0,1.5\n-2,0", "\ufeff0;1,5\r\n-2;0\r\n\r\n", "# W\n0.0e+00 1.5\n\"-2\"\t0\n",
		"\xff\xfe0\x00 \x001\x00.\x005\x00\n\x00-\x002\x00 \x000\x00"} {
		m, err := read(text)
		require.NoError(t, err, text)
		require.True(t, mat.Equal(mat.NewDense(2, 2, []float64{0, 1.5, -2, 0}), m), text)
	}
	for text, want := range map[string]string{"a,b\n0,1\n1,0": "without a header", "0,1\n1,NaN": "value 2 of line 2",
		"0,1,2": "3 numbers", "0,1": "has 1 rows", "0,1\n1,0\n1,1": "more than 2 rows", "0,\n1,0": "1 numbers"} {
		_, err := read(text)
		require.ErrorContains(t, err, want)
	}
}

func TestInputWeights(t *testing.T) {
	draw := func(initializer weights.Initializer, units, inputs int) mat.Matrix {
		m, err := weights.Draw(initializer, units, inputs, rng())
		require.NoError(t, err)
		return m
	}
	_, reached := degrees(draw(weights.SparseInput{}, 200, 3))
	require.Equal(t, []int{20, 20, 20}, reached)
	reads, reached := degrees(draw(weights.OnePerUnit{}, 7, 3))
	require.Equal(t, slices.Repeat([]int{1}, 7), reads)
	require.Equal(t, []int{3, 2, 2}, reached)

	// π = 3.14159265…, and decimals 762 to 768 are 9999998.
	require.Equal(t, []float64{-1, 1, -1, -1, -1, 1, 1, -1}, mat.DenseCopyOf(draw(weights.Minimal{}, 4, 2)).RawMatrix().Data)
	require.Equal(t, []float64{-1, -1, -1, -1, -1, -1, 1}, mat.Col(nil, 0, draw(weights.Minimal{}, 768, 1))[761:])

	require.Equal(t, []float64{-1, -1, -1, 1, 1, -1, 1, 1, -1, 1}, mat.Col(nil, 0, draw(weights.RodanTino{}, 10, 1)))

	// The Chebyshev map of degree 2 is 2x² - 1.
	require.InDeltaSlice(t, []float64{0.1, -0.98, 0.9208}, mat.Col(nil, 0, draw(weights.ChebyshevOrbit{P: 0.1, Q: 2, K: 2}, 3, 1)), 1e-12)
	m := draw(weights.Chebyshev{P: 1, Q: 1, K: 2}, 9, 2)
	for i := range 9 {
		x := math.Sin(math.Pi * float64(i+1) / 10)
		require.InDeltaSlice(t, []float64{x, 2*x*x - 1}, mat.Row(nil, i, m), 1e-12)
	}

	scaled := draw(weights.PerChannel{Scales: []float64{3, 0}, Of: weights.Minimal{}}, 1, 2)
	require.Equal(t, []float64{-3, 0}, mat.Row(nil, 0, scaled))
	for want, bad := range map[string]weights.Initializer{"1 scales for 3": weights.PerChannel{Scales: []float64{1}}, "2 units for 3": weights.OnePerUnit{}} {
		_, err := weights.Draw(bad, 2, 3, rng())
		require.ErrorContains(t, err, want)
	}
}

func TestCycleJumpsHaveTheRadiusAskedFor(t *testing.T) {
	for _, units := range []int{1, 2, 3, 6, 7, 40, 41} {
		for _, jump := range []int{2, 3, 7, 50} {
			for _, weight := range []float64{0, 0.05, 0.5, 3, -0.4} {
				m, err := weights.ConnectAt(weights.CycleJumps{Jump: jump, Weight: &weight}, units, 0.9, nil)
				require.NoError(t, err)
				radius, err := weights.SpectralRadius(m)
				require.NoError(t, err)
				require.InDelta(t, 0.9, radius, 1e-9, "%d units, jumps of %d at %g", units, jump, weight)
			}
		}
	}
}
