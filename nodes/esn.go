package nodes

import (
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/nodes/weights"
)

func init() { Register("esn_layer", ESNLayer{}) }

// ESNLayer is the leaky reservoir of an echo state network (Jaeger et al., 2007):
//
//	x[t] = (1 - leak)·x[t-1] + leak·f(W·x[t-1] + Win·u[t] + Wdrv·d[t] + b)
//
// u is the first node that it reads, and d the others side by side. x starts at
// zero, and is the output.
type ESNLayer struct {
	Units          int              `setting:"units" default:"500" unless:"recurrent" min:"1" max:"16777216" show:"true" help:"number of units"`
	Topology       weights.Topology `setting:"topology" needs:"spectral_radius!=0" default:"sparse" unless:"recurrent" help:"how the units are connected"`
	SpectralRadius *float64         `setting:"spectral_radius" default:"0.9" unless:"recurrent" min:"0" show:"true" help:"largest modulus of W's eigenvalues; larger remembers longer"`
	LeakRate       *float64         `setting:"leak_rate" default:"1" unless:"leak_rates" min:"0" max:"1" show:"true" help:"share of the state renewed at each step; smaller suits slower data"`
	LeakRates      []float64        `setting:"leak_rates" min:"0" max:"1" help:"a leak rate for each unit"`
	Activation     Activation       `setting:"activation" default:"tanh" choices:"tanh,relu,sigmoid,identity" help:"the units' nonlinearity"`

	InputInitializer  weights.Initializer `setting:"input_initializer" needs:"input_scale!=0" default:"uniform" unless:"input_weights" help:"how Win is drawn"`
	InputScale        *float64            `setting:"input_scale" default:"0.5" unless:"input_weights" min:"0" help:"factor on Win; larger is more nonlinear"`
	DriverInitializer weights.Initializer `setting:"driver_initializer" needs:"driver_size driver_scale!=0" default:"uniform" unless:"driver_weights" help:"how Wdrv is drawn"`
	DriverScale       *float64            `setting:"driver_scale" needs:"driver_size" default:"0.5" unless:"driver_weights" min:"0" help:"factor on Wdrv"`
	Bias              *bool               `setting:"bias" default:"true" help:"give each unit a constant offset b"`
	BiasScale         *float64            `setting:"bias_scale" needs:"bias" default:"0.5" unless:"bias_weights" min:"0" help:"b is uniform within this of zero"`

	// Training noise is Gaussian. It steadies a closed loop, and never reaches
	// targets or forecasts.
	StateNoise float64 `setting:"state_noise" default:"0" min:"0" help:"deviation of training noise inside the activation"`
	InputNoise float64 `setting:"input_noise" default:"0" min:"0" help:"deviation of training noise on u"`

	// Your own weights are copied and used as they are, unless you also set
	// their radius or scale.
	Recurrent     mat.Matrix `setting:"recurrent" help:"W, units × units"`
	InputWeights  mat.Matrix `setting:"input_weights" help:"Win, units × inputs"`
	DriverWeights mat.Matrix `setting:"driver_weights" help:"Wdrv, units × drivers"`
	BiasWeights   []float64  `setting:"bias_weights" help:"b, one value for each unit"`
}

// Build implements [graph.Node].
func (n ESNLayer) Build(in []graph.Port, seed graph.Seed) (graph.Op, error) {
	return drawAndRestore(n, in, seed, n.draw)
}

// OutputWidth implements [graph.Sized].
func (n ESNLayer) OutputWidth() int { return max(n.Units, linalg.Rows(n.Recurrent)) }

// Restore implements [graph.Restorer].
func (n ESNLayer) Restore(in []graph.Port, seed graph.Seed, saved graph.Weights) (graph.Op, error) {
	w, err := restoreDriveWeights(in, n.Units, saved)
	if err != nil {
		return nil, err
	}
	units := len(w.bias)
	leak, err := perUnit("leak_rate", n.LeakRate, n.LeakRates, units)
	if err != nil {
		return nil, err
	}
	op := &ESNOp{drawn: w, leak: leak, activation: n.Activation, activate: n.Activation.leaky(units), inputs: totalWidth(in),
		stateNoise: n.StateNoise, inputNoise: n.InputNoise, seed: seed}
	return op.fold(saved)
}

// ESNOp is a built [ESNLayer].
type ESNOp struct {
	driveWeights           // with the gains folded in
	drawn                  driveWeights
	gains                  Gains
	leak                   []float64
	activation             Activation
	activate               func(z, previous, leak []float64)
	inputs                 int
	stateNoise, inputNoise float64
	seed                   graph.Seed
}

// Leak returns each unit's leak rate, which must not be changed.
func (op *ESNOp) Leak() []float64 { return op.leak }

// Activation returns the units' nonlinearity.
func (op *ESNOp) Activation() Activation { return op.activation }

// Port implements [graph.Op].
func (op *ESNOp) Port() graph.Port { return graph.Port{Width: len(op.leak)} }

// Init implements [graph.Op].
func (op *ESNOp) Init() []float64 { return make([]float64, len(op.leak)) }
