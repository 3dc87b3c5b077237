package factories

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/solvers"
)

func init() { Register("classifier", Classifier{}) }

var errAlphaWithObjective = errors.New("factories: readout_alpha is for the default readout; set it in readout_objective")

// Pooling names a way to sum up a sequence.
type Pooling string

// The poolings of a [Classifier].
const (
	PoolLast    Pooling = "last"
	PoolMean    Pooling = "mean"
	PoolMax     Pooling = "max"
	PoolSamples Pooling = "samples"
	// PoolNone labels every row.
	PoolNone Pooling = "none"
)

// Classifier gives each class a score. Every pooling of every reservoir has a
// readout of its own, and the node "output", which takes the targets, is their
// mean.
//
//	input ── reservoir ─┬─ last ── last_scores ─┬─ output
//	                    └─ mean ── mean_scores ─┘
type Classifier struct {
	InputSize   int       `setting:"input_size" size:"feedback_size" required:"true" min:"1" help:"number of input columns"`
	Classes     int       `setting:"classes" size:"output_size" required:"true" min:"2" help:"number of classes"`
	Pooling     []Pooling `setting:"pooling" default:"last,mean" choices:"last,mean,max,samples,none" help:"how a sequence is summed up; none labels every row"`
	Members     int       `setting:"members" default:"1" min:"1" max:"1000" help:"number of independent reservoirs"`
	Standardize *bool     `setting:"standardize" default:"true" help:"scale columns by their training mean and deviation"`

	ReadoutAlpha     *float64          `setting:"readout_alpha" needs:"!readout_objective" default:"0.1" unless:"readout_objective" min:"0" help:"the ridge penalty"`
	ReadoutObjective solvers.Objective `setting:"readout_objective" help:"another objective in place of that ridge"`

	Reservoir nodes.ESNLayer    `setting:",inline" rename:"units=reservoir_size"`
	Samples   nodes.PoolSamples `setting:",inline" needs:"pooling=samples" rename:"capacity=sample_capacity"`
}

// Classifies marks a factory whose outputs score classes; see [Classifies].
func (Classifier) Classifies() bool { return true }

// Build implements [Factory].
func (f Classifier) Build(seed uint64) (*graph.Model, error) {
	if err := check(f); err != nil {
		return nil, err
	}
	unset := f.ReadoutAlpha == nil
	f, _ = settings.Resolve(f)
	readout := nodes.Readout{Width: f.Classes, Objective: f.ReadoutObjective}
	switch {
	case len(f.Pooling) == 0 || len(f.Pooling) != len(slices.Compact(slices.Sorted(slices.Values(f.Pooling)))):
		return nil, fmt.Errorf("factories: classifier: pooling is %v; want at least one, each once", f.Pooling)
	case len(f.Pooling) > 1 && slices.Contains(f.Pooling, PoolNone):
		return nil, errors.New("factories: classifier: the pooling none labels every row, so it goes with no other")
	case readout.Objective == nil && unset:
		readout.Objective = solvers.Ridge{Alpha: f.ReadoutAlpha, DefaultAlpha: *f.ReadoutAlpha}
	case readout.Objective == nil:
		readout.Objective = solvers.Ridge{Alpha: f.ReadoutAlpha}
	case f.ReadoutAlpha != nil:
		return nil, errAlphaWithObjective
	}
	pools := map[Pooling]graph.Node{PoolLast: nodes.PoolLast{}, PoolMean: nodes.PoolMean{}, PoolMax: nodes.PoolMax{}, PoolSamples: f.Samples}

	g := graph.New(seed)
	input := Base{Standardize: f.Standardize}.addInput(g, "input", f.InputSize)
	var features []graph.Ref
	for member := range f.Members {
		suffix := ""
		if f.Members > 1 {
			suffix = fmt.Sprint("_", member+1)
		}
		x := g.Add("reservoir"+suffix, f.Reservoir, input)
		for _, pooling := range f.Pooling {
			if pooling == PoolNone {
				features = append(features, x)
			} else {
				features = append(features, g.Add(string(pooling)+suffix, pools[pooling], x))
			}
		}
	}
	if len(features) == 1 {
		g.Add("output", readout, features[0])
		return g.Compile()
	}
	var scores []graph.Ref
	for _, x := range features {
		scores = append(scores, g.Add(string(x)+"_scores", readout, x))
	}
	g.Add("output", nodes.Mean{}, scores...)
	return g.Compile()
}
