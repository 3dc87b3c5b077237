package nodes

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/memory"
	"github.com/tarn-rc/tarn/optics"
)

func init() { Register("optical_reservoir", OpticalReservoir{}) }

// Encoding is what an [OpticalReservoir]'s input changes in its beam.
type Encoding string

// The encodings, for a beam B and a signal s.
const (
	Amplitude Encoding = "amplitude" // B·s
	Phase     Encoding = "phase"     // B·exp(i·s)
)

// OpticalReservoir is light in a delay loop. Its inputs, side by side, are the
// channels u. Each row becomes a frame for each entry m of the time mask, in
// which the beam carries the signal
//
//	s(x, y) = m·(offset + Σ u[c]·pattern[c](x, y))
//
// The output row is the detector's image, row after row, averaged over those
// frames. The state is the loop's delay line.
type OpticalReservoir struct {
	Grid     optics.Grid   `setting:"grid" default:"columns=16 rows=16 width=0.0006 height=0.0006 wavelength=1e-6" help:"where the light is sampled"`
	Beam     optics.Source `setting:"beam" default:"gaussian_beam" show:"true" help:"the light that carries the input"`
	Encoding Encoding      `setting:"encoding" default:"amplitude" choices:"amplitude,phase" show:"true" help:"what the input changes in the beam"`
	TimeMask []float64     `setting:"time_mask" default:"1" help:"a factor on the signal for each frame of a row"`
	// A detector cannot tell a field from its negative, so an amplitude that
	// changes sign needs an offset.
	InputOffset *float64 `setting:"input_offset" help:"added to the signal; if unset, 0, but 3 in optical_esn"`
	// By default the patterns are random, uniform in [-1, 1]. One channel in
	// amplitude has the pattern 1. One in phase does not, because a detector
	// cannot see a phase that is the same everywhere.
	Patterns mat.Matrix      `setting:"patterns" help:"your own patterns, channels × points of the grid"`
	Loop     optics.Loop     `setting:",inline"`
	Detector optics.Detector `setting:"detector" help:"its noise is physical, so forecasts have it too"`
}

// Build implements [graph.Node].
func (n OpticalReservoir) Build(in []graph.Port, seed graph.Seed) (graph.Op, error) {
	if err := n.check(in); err != nil {
		return nil, err
	}
	patterns := n.Patterns
	if patterns == nil {
		channels, rng := totalWidth(in), seed.Rand("patterns")
		values := slices.Repeat([]float64{1}, channels*n.Grid.Pixels())
		for i := 0; i < len(values) && (channels > 1 || n.Encoding == Phase); i++ {
			values[i] = 2*rng.Float64() - 1
		}
		patterns = mat.NewDense(channels, n.Grid.Pixels(), values)
	}
	return n.assemble(in, seed, patterns, &drawRecorder{rng: seed.Rand("elements")})
}

// Restore implements [graph.Restorer].
func (n OpticalReservoir) Restore(in []graph.Port, seed graph.Seed, saved graph.Weights) (graph.Op, error) {
	err := n.check(in)
	var draws drawRecorder
	if count := linalg.Rows(saved["draws"]); count > 0 && err == nil {
		if err = memory.Check("draws", float64(count)); err == nil {
			draws.values, err = linalg.Vector("draws", saved["draws"], count)
		}
	}
	if err != nil {
		return nil, err
	}
	return n.assemble(in, seed, saved["patterns"], &draws)
}

func (n OpticalReservoir) check(in []graph.Port) error {
	switch err := n.Grid.Check(); {
	case err != nil:
		return err
	case len(in) == 0:
		return errReadsNone
	case len(n.TimeMask) == 0:
		return errors.New("time_mask is empty; want a factor for each frame of a row")
	}
	return memory.Check("patterns", 2*float64(totalWidth(in))*float64(n.Grid.Pixels()))
}

func (n OpticalReservoir) assemble(in []graph.Port, seed graph.Seed, patterns mat.Matrix, draws *drawRecorder) (graph.Op, error) {
	beam, badBeam := optics.Emit(n.Beam, n.Grid)
	loop := n.Loop
	if draws.rng == nil { // a saved model passed the checks of the release that built it
		loop = loop.Lenient()
	}
	cavity, badLoop := loop.Build(n.Grid, draws)
	if draws.rng != nil && badBeam == nil && badLoop == nil {
		badLoop = loop.CheckBeam(beam)
	}
	sensor, badDetector := n.Detector.Build(n.Grid)
	if err := errors.Join(badBeam, linalg.Check("patterns", patterns, totalWidth(in), n.Grid.Pixels()), badLoop, badDetector); err != nil {
		return nil, err
	}
	if draws.used != len(draws.values) {
		return nil, fmt.Errorf("draws has %d numbers, and the elements take %d", len(draws.values), draws.used)
	}
	return &opticalOp{n, beam.Field, mat.DenseCopyOf(patterns), draws.values, cavity, sensor, seed}, nil
}

// opticalOp is a built [OpticalReservoir].
type opticalOp struct {
	settings OpticalReservoir
	beam     []complex128
	patterns *mat.Dense
	draws    []float64
	cavity   *optics.Cavity
	sensor   *optics.Sensor
	seed     graph.Seed
}

// Port implements [graph.Op].
func (op *opticalOp) Port() graph.Port { return graph.Port{Width: op.sensor.Rows * op.sensor.Columns} }

// Init implements [graph.Op].
func (op *opticalOp) Init() []float64 { return linalg.Parts(op.cavity.NewLine()) }

// Weights implements [graph.Weighted].
func (op *opticalOp) Weights() graph.Weights {
	weights := graph.Weights{"patterns": op.patterns}
	if len(op.draws) > 0 {
		weights["draws"] = linalg.Column(op.draws)
	}
	return weights
}

// Light returns the last frame that reached the detector of the named
// [OpticalReservoir], in a sequence with that state. It is dark before the first.
func Light(m *graph.Model, state *graph.State, name string) (optics.Wavefront, error) {
	i, err := m.Plan().Index(name)
	if err != nil {
		return optics.Wavefront{}, err
	}
	v := &m.Plan().Nodes[i]
	op, ok := v.Op.(*opticalOp)
	if !ok {
		return optics.Wavefront{}, &graph.NodeError{Node: name, Err: errors.New("is not an optical reservoir")}
	}
	if err := m.CheckState(state); err != nil {
		return optics.Wavefront{}, err
	}
	line := linalg.Complex(v.State.Of(state.Values))
	last := max(0, state.Step*int64(len(op.settings.TimeMask))-1)
	return optics.Wavefront{Grid: op.settings.Grid, Field: slices.Clone(op.cavity.Output(line, last))}, nil
}
