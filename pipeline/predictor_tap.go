package pipeline

import (
	"fmt"

	"github.com/tarn-rc/tarn/internal/option"
)

var tapOption = option.New("Predictor.Tap", "--tap")

// Tap asks for the outputs of some nodes, such as a reservoir's states. Call it before the first row.
func (p *Predictor) Tap(nodes ...string) error {
	if len(nodes) == 0 {
		return nil
	}
	if p.model.Graph == nil {
		return misusef("%v needs one graph, and this model has one for each series or group of columns", tapOption)
	}
	for _, name := range nodes {
		tapped, err := p.model.Graph.Tap(name)
		if err != nil {
			return misusef("%v: %v", tapOption, err)
		}
		for i := range tapped.OutputWidth() {
			p.tapColumns = append(p.tapColumns, fmt.Sprint(name, "_", i+1))
		}
	}
	p.taps = nodes
	clear(p.estimators)
	return nil
}

// Tapped returns the tapped outputs from which the latest row of a series was estimated.
// So a forecaster's are those after the row before, and NaN for its first row.
func (p *Predictor) Tapped(id string) []float64 {
	if t := p.byID[id]; t != nil && len(t.lanes) > 0 {
		return t.lanes[0].tapped
	}
	return gaps(len(p.tapColumns))
}
