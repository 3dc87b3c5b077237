package sweep

import (
	"crypto/sha256"
	"fmt"
	"hash/fnv"
	"maps"
	"math"
	"slices"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/settings"
)

// Signature tells one unfitted model from another. Unlike a fingerprint, it
// survives another machine's rounding, and a release that adds a setting.
// Study folders hold it, so the way that it is computed must never change.
type Signature struct {
	// Graph is a hash of the wiring, and of the settings that differ from their defaults.
	Graph string `json:"graph"`
	// Norm is the length of all of the weights as one vector, and Projection is
	// their sum with fixed pseudorandom factors.
	Norm       float64 `json:"norm"`
	Projection float64 `json:"projection"`
}

func (s Signature) matches(other Signature) bool {
	tolerance := 1e-7 * s.Norm
	return s.Graph == other.Graph && math.Abs(s.Norm-other.Norm) <= tolerance && math.Abs(s.Projection-other.Projection) <= tolerance
}

// setSignatures gives each of a family's trials its model's signature. They share their weights.
func (f family) setSignatures() {
	s := signatureOf(f[0].model)
	for k, v := range f {
		if k > 0 {
			s.Graph = hashGraph(v.model.Plan())
		}
		v.trial.Model = s
	}
}

func signatureOf(model *graph.Model) Signature {
	s := Signature{Graph: hashGraph(model.Plan())}
	for _, v := range model.Plan().Nodes {
		weights := v.Weights()
		for _, name := range slices.Sorted(maps.Keys(weights)) {
			if linalg.Rows(weights[name]) == 0 {
				continue
			}
			salt := fnv.New32a()
			_, _ = fmt.Fprintf(salt, "%q %q", v.Name, name) // writing to a hash cannot fail
			linalg.DoNonZero(weights[name], func(row, column int, w float64) {
				s.Norm += w * w
				s.Projection += w * scramble((uint64(row)<<32|uint64(column))+uint64(salt.Sum32()))
			})
		}
	}
	if s.Norm = math.Sqrt(s.Norm); s.Norm-s.Norm != 0 {
		s.Norm, s.Projection = 0, 0 // JSON has no infinity
	}
	return s
}

// scramble maps a place to a number from -1 to 1, by two rounds of multiplicative hashing.
func scramble(place uint64) float64 {
	const golden = 0x9e3779b97f4a7c15
	place *= golden
	return float64(int64((place^place>>32)*golden)) / (1 << 63)
}

func hashGraph(plan *graph.Plan) string {
	names := func(nodes []int) (list []string) {
		for _, i := range nodes {
			list = append(list, plan.Nodes[i].Name)
		}
		return list
	}
	lines := []string{fmt.Sprintf("%q %q", names(plan.Inputs), names(plan.Outputs))}
	for _, feed := range plan.Feeds {
		lines = append(lines, fmt.Sprintf("%q", names([]int{feed.From, feed.To})))
	}
	for _, v := range plan.Nodes {
		lines = append(lines, fmt.Sprintf("%q %s %q", v.Name, settings.NameOf(v.Settings), names(v.Sources())))
		for _, s := range settings.Describe(v.Settings) {
			if s.Changed() {
				lines = append(lines, fmt.Sprintf("%q %s=%q", v.Name, s.Key, s.Value))
			}
		}
	}
	slices.Sort(lines)
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", lines)))
}
