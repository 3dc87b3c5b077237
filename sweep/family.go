package sweep

import (
	"errors"
	"slices"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/trainers"
)

// variant is a trial's unfitted model for one seed.
type variant struct {
	trial     *runningTrial
	model     *graph.Model
	diagnosed map[string]diagnosis
}

type diagnosis struct {
	score float64
	err   error
}

// family is models that differ only in their final readouts, and so share a pass.
type family []*variant

// families builds the trials' models, and fails the trials that have none.
func (f *fitter) families(entries []*runningTrial, seed uint64) (list []family, _ error) {
	for _, t := range entries {
		model, signed, err := f.build(t.Params, seed)
		if errors.Is(err, ErrNoEffect) {
			return nil, err
		}
		if err != nil {
			t.fail(err)
			continue
		}
		t.SignPreserving = signed
		k := slices.IndexFunc(list, func(members family) bool { return trainers.AreVariants(members[0].model, model) })
		if k < 0 {
			k, list = len(list), append(list, nil)
			stop := model.Lend() // so that later trials do not draw its reservoirs again
			defer stop()
		}
		list[k] = append(list[k], &variant{t, model, map[string]diagnosis{}})
	}
	return list, nil
}

// build returns a trial's model, and whether the study made a Power sign-preserving.
func (f *fitter) build(p Params, seed uint64) (model *graph.Model, signed bool, err error) {
	model, unread, err := f.buildTracked(p, seed)
	if err == nil && unread != nil && f.Strict {
		err = f.unread()
	}
	if err != nil {
		return nil, false, err
	}
	return f.fixPowerForm(model, p)
}

// footprint estimates the bytes that the largest family needs: three square
// matrices for each accumulation, and a few tiles of every node's rows.
func footprint(families []family) (most float64) {
	const tileRows = 1024
	for _, f := range families {
		values := 0.0
		for k, member := range f {
			shared := slices.ContainsFunc(f[:k], func(v *variant) bool { return trainers.ShareSums(v.model, member.model) })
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
