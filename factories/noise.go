package factories

import (
	"slices"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/nodes"
)

// shareNoise moves a layer's input noise into a node before it, so that the
// readout's copy of the input has the same noise. It returns the layer and the
// inputs to use.
func (b Base) shareNoise(g *graph.Graph, suffix string, layer nodes.ESNLayer, inputs []graph.Ref) (nodes.ESNLayer, []graph.Ref) {
	if layer.InputNoise == 0 || b.CleanCopy {
		return layer, inputs
	}
	noisy := g.Add("input_noisy"+suffix, nodes.Noise{Deviation: new(layer.InputNoise)}, inputs[0])
	layer.InputNoise = 0
	return layer, slices.Concat([]graph.Ref{noisy}, inputs[1:])
}
