package nodes

import (
	"errors"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/solvers"
)

// Coefficients are the weights of a linear readout: y = Weights·x + Intercept.
// They are in the units of the readout's own inputs and targets.
type Coefficients struct {
	// Weights has a row for each output and a column for each feature.
	Weights   *mat.Dense
	Intercept []float64
	// Of holds the columns of Weights that multiply each of the readout's inputs,
	// by that node's name. It looks through [Concatenate] nodes. A node that is read
	// twice has the sum of its columns.
	Of map[string]*mat.Dense
}

// CoefficientsOf returns a copy of the coefficients of a model's named readout.
func CoefficientsOf(model *graph.Model, readout string) (*Coefficients, error) {
	if model == nil {
		return nil, errors.New("nodes: there is no model")
	}
	plan := model.Plan()
	i, err := plan.Index(readout)
	if err != nil {
		return nil, err
	}
	v := &plan.Nodes[i]
	op := ReadoutOf(v)
	if op == nil {
		return nil, &graph.NodeError{Node: readout, Err: fmt.Errorf("is a %s, and only a readout has coefficients", settings.NameOf(v.Settings))}
	}
	if !op.Fitted() {
		return nil, &graph.NodeError{Node: readout, Err: graph.ErrUnfitted}
	}
	linear, ok := op.predictor.(*solvers.Linear)
	if !ok {
		return nil, &graph.NodeError{Node: readout, Err: fmt.Errorf("has the objective %s, which is not linear; see Model.Weights", settings.NameOf(op.settings.Objective))}
	}
	arrays := linear.Weights()
	c := &Coefficients{Weights: mat.DenseCopyOf(arrays["weights"]), Intercept: mat.Col(nil, 0, arrays["intercept"]), Of: map[string]*mat.Dense{}}
	c.addColumns(plan, v.In[0], 0)
	return c, nil
}

// addColumns adds to Of the columns of a node, which start at first. For a [Concatenate], it
// adds those of its inputs too.
func (c *Coefficients) addColumns(plan *graph.Plan, node, first int) {
	v, all := &plan.Nodes[node], c.Weights.RawMatrix()
	columns := mat.DenseCopyOf(linalg.Dense(linalg.View(all, 0, first, all.Rows, v.Port.Width)))
	if earlier := c.Of[v.Name]; earlier != nil {
		columns.Add(columns, earlier)
	}
	c.Of[v.Name] = columns
	if _, joins := v.Settings.(Concatenate); joins {
		for _, source := range v.In {
			c.addColumns(plan, source, first)
			first += plan.Width(source)
		}
	}
}
