package sweep

import (
	"slices"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/trainers"
)

// variant is a trial's unfitted model for one seed.
type variant struct {
	trial *Trial
	model *graph.Model
}

// family is models that differ only in their final readouts, and so share a pass.
type family []variant

// families builds the trials' models, and fails the trials that have none.
func (e *evaluator) families(trials []*Trial, seed uint64) (list []family) {
	for _, t := range trials {
		model, err := e.build(t.Params, seed)
		if err != nil {
			t.fail(err)
			continue
		}
		k := slices.IndexFunc(list, func(f family) bool { return trainers.AreVariants(f[0].model, model) })
		if k < 0 {
			k, list = len(list), append(list, nil)
			stop := model.Lend() // so that later trials do not draw its reservoirs again
			defer stop()
		}
		list[k] = append(list[k], variant{t, model})
	}
	return list
}

func (e *evaluator) build(p Params, seed uint64) (*graph.Model, error) {
	model, err := e.builder(p, seed)
	if err != nil {
		return nil, err
	}
	return e.holdForm(model, p)
}

// footprint estimates the bytes that the largest family needs: three square
// matrices for each accumulation, and a few tiles of every node's rows.
func footprint(families []family) (most float64) {
	const tileRows = 1024
	for _, f := range families {
		values := 0.0
		for k, member := range f {
			shared := slices.ContainsFunc(f[:k], func(v variant) bool { return trainers.ShareSums(v.model, member.model) })
			for _, v := range member.model.Plan().Nodes {
				if k == 0 {
					values += tileRows * float64(v.Port.Width)
				}
				if v.Learns(graph.Supervised) && !shared {
					width := float64(v.Ports[0].Width + v.Port.Width)
					values += 3 * width * width
				}
			}
		}
		most = max(most, 8*values)
	}
	return most
}
