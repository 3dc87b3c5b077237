package metrics

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/tphakala/simd/f64"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/memory"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/internal/simd"
)

// EchoStateIndex measures how much a model's output still depends on where its
// state started. It is near 0 for a reservoir with the echo state property.
type EchoStateIndex struct {
	Starts    int  `setting:"starts" default:"10" min:"1" help:"random initial states, each value within 1 of the fresh state's"`
	Transient *int `setting:"transient" default:"500" min:"0" help:"rows in which the model may forget them"`
}

// Measure drives a model with a table in open loop, and returns the mean
// Euclidean distance between its outputs from a fresh state and from random
// ones, over the rows after the transient.
func (e EchoStateIndex) Measure(ctx context.Context, model *graph.Model, table mat.Matrix) (float64, error) {
	e, err := settings.Resolve(e)
	if err = errors.Join(err, checkTable(model, table)); err != nil {
		return 0, fmt.Errorf("metrics: %w", err)
	}
	rows := linalg.Raw(table)
	if rows.Rows <= *e.Transient {
		return 0, fmt.Errorf("metrics: the table has %d rows; want more than the transient of %d", rows.Rows, *e.Transient)
	}
	states, err := e.states(model)
	if err != nil {
		return 0, err
	}
	// The states go side by side, a stretch at a time, and only the fresh one's rows are kept.
	width, sum := model.OutputWidth(), 0.0
	fresh := graph.NewBlock(min(rows.Rows, max(16, stretchValues/width)), width)
	for first := 0; first < rows.Rows; first += fresh.Rows {
		stretch := linalg.View(rows, first, 0, min(fresh.Rows, rows.Rows-first), rows.Cols)
		err := drive(ctx, model, states, stretch, func(state, top int, outputs graph.Block) {
			if state == 0 {
				copy(fresh.Data[top*width:], outputs.Data)
			} else if skip := max(0, *e.Transient-first-top); skip < outputs.Rows {
				sum += distances(outputs.Data[skip*width:], fresh.Data[(top+skip)*width:], width)
			}
		})
		if bad, ok := errors.AsType[*graph.InputError](err); ok {
			return 0, &graph.InputError{Row: first + bad.Row, Column: bad.Column, Value: bad.Value}
		} else if err != nil {
			return 0, err
		}
	}
	return finite(sum / float64(e.Starts) / float64(rows.Rows-*e.Transient))
}

const stretchValues = 1 << 17

// states returns a fresh state and then the random ones.
func (e EchoStateIndex) states(model *graph.Model) ([]*graph.State, error) {
	const header = 32 // the room of a state and its place in a pass, in values
	size := len(model.Plan().Initial) + model.InputWidth() + header
	if err := memory.Check("metrics: the starting states", float64(e.Starts)*float64(size)); err != nil {
		return nil, err
	}
	states, places, rng := []*graph.State{model.NewState()}, variables(model.Plan()), rand.New(rand.NewPCG(1, 2))
	for range e.Starts {
		state := model.NewState()
		for _, i := range places {
			state.Values[i] += 2*rng.Float64() - 1
		}
		states = append(states, state)
	}
	return states, nil
}

// distances sums the Euclidean distances between rows of a and b. It overwrites a.
func distances(a, b []float64, width int) (sum float64) {
	f64.Sub(a, a, b)
	unit := f64.MaxAbs(a) // in which no square overflows
	if unit < 1e-300 {
		return 0
	}
	for f64.Scale(a, a, 1/unit); len(a) > 0; a = a[width:] {
		sum += math.Sqrt(simd.Dot(a[:width], a[:width]))
	}
	return unit * sum
}

// Saturation returns the share of a reservoir's states whose size is at least
// the level. For tanh, 0.9 marks units that pass on under a fifth of a change.
func Saturation(states mat.Matrix, level float64) (float64, error) {
	if linalg.Rows(states) == 0 || !(level > 0) {
		return 0, fmt.Errorf("metrics: got %d rows and a level of %v; want some rows and a level above 0", linalg.Rows(states), level)
	}
	table, saturated := linalg.Raw(states), 0
	read, height := stripReader(table), stripRows(table)
	for top := 0; top < table.Rows; top += height {
		strip := read(top, min(height, table.Rows-top))
		if simd.NonFinite(strip) >= 0 {
			return 0, linalg.Check("metrics: the table of states", states, table.Rows, table.Cols)
		}
		saturated += countAtLeast(strip, level)
	}
	return float64(saturated) / float64(table.Rows*table.Cols), nil
}

// countAtLeast compares sizes by their bits without the sign, which is faster.
func countAtLeast(x []float64, size float64) (count int) {
	least := math.Float64bits(size) << 1
	for _, v := range x {
		if math.Float64bits(v)<<1 >= least {
			count++
		}
	}
	return count
}

func checkTable(model *graph.Model, table mat.Matrix) error {
	if model == nil || linalg.Rows(table) == 0 {
		return errors.New("want a model and some rows")
	}
	if _, cols := table.Dims(); cols != model.InputWidth() {
		return fmt.Errorf("the data has %d columns, and the model reads %d", cols, model.InputWidth())
	}
	return nil
}

// variables returns the places of a state's values that may be disturbed.
func variables(plan *graph.Plan) (places []int) {
	for _, v := range plan.Nodes {
		for i := range v.Traits.Variables {
			places = append(places, v.State.Start+i)
		}
	}
	return places
}
