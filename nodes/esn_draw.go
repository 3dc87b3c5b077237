package nodes

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/nodes/weights"
)

// draw returns the layer's weights: the user's own, or else random ones.
func (n ESNLayer) draw(in []graph.Port, seed graph.Seed) (graph.Weights, error) {
	switch {
	case len(in) == 0:
		return nil, errNoInput
	case len(in) == 1 && n.DriverWeights != nil:
		return nil, errors.New("has driver_weights, but reads no driver")
	case !*n.Bias && n.BiasWeights != nil:
		return nil, errors.New("has bias_weights, but bias is false; give one")
	case n.BiasWeights != nil && len(n.BiasWeights) == 0:
		return nil, errors.New("the bias weights are empty")
	case n.Recurrent != nil && n.Topology != nil:
		return nil, errors.New("has both recurrent weights and a topology; give one")
	case n.Recurrent != nil && linalg.Rows(n.Recurrent) == 0:
		return nil, errors.New("the recurrent weights are empty")
	}
	units := cmp.Or(n.Units, linalg.Rows(n.Recurrent))
	recurrent, err := n.drawRecurrent(units, seed.Rand("recurrent"))
	if err != nil {
		return nil, err
	}
	input, err := projection{"input", n.InputWeights, n.InputInitializer, n.InputScale}.draw(units, in[0].Width, seed)
	if err != nil {
		return nil, err
	}
	if len(in) > 1 {
		driver, err := projection{"driver", n.DriverWeights, n.DriverInitializer, n.DriverScale}.draw(units, totalWidth(in[1:]), seed)
		if err != nil {
			return nil, err
		}
		var both mat.Dense
		both.Augment(input, driver)
		input = &both
	}
	bias := projection{"bias", linalg.Column(n.BiasWeights), nil, n.BiasScale}
	if bias.given == nil {
		bias.initializer = weights.Uniform{}
	}
	if !*n.Bias {
		bias.scale = new(0.0)
	}
	offsets, err := bias.draw(units, 1, seed)
	return graph.Weights{"recurrent": recurrent, "input": input, "bias": offsets}, err
}

func (n ESNLayer) drawRecurrent(units int, rng *rand.Rand) (mat.Matrix, error) {
	if n.Recurrent == nil {
		return weights.ConnectAt(n.Topology, units, *n.SpectralRadius, rng)
	}
	if err := linalg.Check("recurrent", n.Recurrent, units, units); err != nil || n.SpectralRadius == nil {
		return n.Recurrent, err
	}
	return weights.Rescale(n.Recurrent, *n.SpectralRadius)
}

// projection is the settings of the weights from one source into the units.
type projection struct {
	role        string
	given       mat.Matrix
	initializer weights.Initializer
	scale       *float64
}

func (p projection) draw(units, width int, seed graph.Seed) (m mat.Matrix, err error) {
	if m = p.given; m == nil {
		if m, err = p.initializer.Draw(units, width, seed.Rand(p.role)); err != nil {
			return nil, err
		}
	} else if p.initializer != nil {
		return nil, fmt.Errorf("has both %s_weights and an initializer for them; give one", p.role)
	}
	if err := linalg.Check(p.role+"_weights", m, units, width); err != nil || p.scale == nil {
		return m, err
	}
	return weights.Scaled(m, *p.scale)
}
