package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/internal/simd"
	"github.com/tarn-rc/tarn/metrics"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/nodes/weights"
	"github.com/tarn-rc/tarn/series"
)

// Dynamics is the part of a [Diagnosis] that only a model has. Exponents are per row.
type Dynamics struct {
	// Recurrent and its SpectralRadius are those of an echo state layer, as is the
	// Saturation, which is the share of its tanh units' states beyond 0.9.
	Recurrent      mat.Matrix `json:"-"`
	SpectralRadius *float64   `json:"spectral_radius,omitempty"`
	Saturation     *float64   `json:"saturation,omitempty"`
	EchoStateIndex *float64   `json:"echo_state_index,omitempty"`
	// ConditionalExponent is the largest of the driven reservoir.
	ConditionalExponent *float64 `json:"conditional_exponent,omitempty"`
	// Exponents and their Kaplan-Yorke Dimension are of a whole forecaster in closed loop.
	Exponents []float64 `json:"exponents,omitempty"`
	Dimension *float64  `json:"dimension,omitempty"`
}

// Diagnose measures one of a model's reservoirs by itself. A white input gives its
// capacities, ranks and consistency. Its dynamics are taken on the rows that reach it
// from the table's first series, or on white ones if the table is nil.
func (m *Model) Diagnose(ctx context.Context, t *series.Table, o DiagnoseOptions) (*Diagnosis, error) {
	o, err := settings.Resolve(o)
	if err != nil {
		return nil, misusef("%v", err)
	}
	if m.Parts != nil {
		return nil, errors.New("the model has a graph for each series or group of columns; fit one of them alone to diagnose it")
	}
	d := &Diagnosis{}
	v, err := d.findReservoir(m.Graph.Plan(), o.Node)
	if err != nil {
		return nil, err
	}
	g := graph.New(m.Graph.Plan().Seed)
	var inputs []graph.Ref
	for k, port := range v.Ports {
		inputs = append(inputs, g.Add(fmt.Sprint("input_", k+1), nodes.Input{Width: port.Width}))
	}
	g.Add("reservoir", v.Built, inputs...)
	reservoir, err := g.Compile()
	if err != nil {
		return nil, err
	}
	drive := whiteRows(reservoir.InputWidth(), o.Capacity)
	if t != nil {
		if drive, err = m.rowsAt(ctx, t, v.Sources()); err != nil {
			return nil, err
		}
	}
	var badCapacity, badRanks error
	d.Capacity, badCapacity = o.Capacity.Measure(ctx, reservoir)
	d.Ranks, badRanks = o.Rank.Measure(ctx, reservoir)
	consistency, badConsistency := o.Consistency.Measure(ctx, reservoir)
	if err := d.conclude(ctx, consistency, badCapacity, badRanks, badConsistency); err != nil {
		return nil, err
	}
	d.measureDynamics(ctx, reservoir, v, drive)
	if t != nil && m.Task() == Forecaster {
		d.took("closed-loop exponents", d.measureLoop(ctx, m, t))
	}
	return d, ctx.Err()
}

// findReservoir prefers a node with weights, since delays and running means have memory too.
func (d *Diagnosis) findReservoir(plan *graph.Plan, name string) (*graph.Vertex, error) {
	list := plan.Where(func(v *graph.Vertex) bool { return v.Traits.Variables > 0 && !v.Port.AtEnd })
	namesOf := func(list []int) (names []string) {
		for _, i := range list {
			names = append(names, plan.Nodes[i].Name)
		}
		return names
	}
	if len(list) == 0 {
		return nil, errors.New("the model has no reservoir: none of its nodes has memory")
	}
	if name != "" {
		k := slices.Index(namesOf(list), name)
		if k < 0 {
			return nil, misusef("%v", settings.Unknown("reservoir", name, namesOf(list)))
		}
		list = list[k:][:1]
	}
	if weighted := slices.DeleteFunc(slices.Clone(list), func(i int) bool { return plan.Nodes[i].Traits.Weighted == nil }); len(weighted) > 0 {
		list = weighted
	}
	widest := slices.MaxFunc(list, func(a, b int) int { return plan.Width(a) - plan.Width(b) })
	if d.Node = plan.Nodes[widest].Name; len(list) > 1 {
		d.notef("measured %s; the reservoirs are %s", phrase.Quote(d.Node), phrase.QuoteAll(namesOf(list)))
	}
	return &plan.Nodes[widest], nil
}

// drivenRows is the most rows on which dynamics are measured.
const drivenRows = 3000

// whiteRows returns a white input in the first column, as the capacity has.
func whiteRows(width int, c metrics.ProcessingCapacity) *mat.Dense {
	rows, rng := mat.NewDense(drivenRows, width, nil), graph.Seed(c.Seed).Rand("input")
	for r := range drivenRows {
		rows.Set(r, 0, c.Amplitude*(2*rng.Float64()-1))
	}
	return rows
}

// rowsAt returns the first outputs of some nodes, side by side, on a table's first series.
func (m *Model) rowsAt(ctx context.Context, t *series.Table, sources []int) (*mat.Dense, error) {
	var names []string
	for _, i := range sources {
		names = append(names, m.Graph.Plan().Nodes[i].Name)
	}
	p, err := m.NewPredictor(&t.Schema)
	if err == nil {
		err = p.Tap(names...)
	}
	if err != nil {
		return nil, err
	}
	var values []float64
	width := m.Graph.Plan().Width(sources...)
	for row, err := range t.Rows(ctx) {
		if err == nil && row.Series == 0 {
			_, err = p.Step(row)
		}
		if err != nil {
			return nil, err
		}
		if tapped := p.Tapped(row.ID); row.Series == 0 && simd.NonFinite(tapped) < 0 {
			values = append(values, tapped...)
		}
		if len(values) == drivenRows*width {
			break
		}
	}
	if values == nil {
		return nil, errNoValues
	}
	return mat.NewDense(len(values)/width, width, values), nil
}

// measureDynamics drives the reservoir of a vertex with some rows.
func (d *Diagnosis) measureDynamics(ctx context.Context, reservoir *graph.Model, v *graph.Vertex, drive *mat.Dense) {
	rows, _ := drive.Dims()
	transient := min(500, rows/4)
	states, err := reservoir.Run(ctx, drive)
	if !d.took("dynamics", err) {
		return
	}
	d.States = states.Slice(transient, min(transient+shownRows, rows), 0, v.Port.Width)
	if layer, _ := graph.Innermost[*nodes.ESNOp](v.Op); layer != nil {
		d.Recurrent = layer.Recurrent()
		if radius, err := weights.SpectralRadius(d.Recurrent); d.took("spectral radius", err) {
			d.SpectralRadius = &radius
		}
		if share, err := metrics.Saturation(states, 0.9); layer.Activation() == nodes.Tanh && d.took("saturation", err) {
			d.Saturation = &share
		}
	}
	if index, err := (metrics.EchoStateIndex{Transient: &transient}).Measure(ctx, reservoir, drive); d.took("echo state index", err) {
		d.EchoStateIndex = &index
	}
	if largest, err := (metrics.Lyapunov{Count: 1, Transient: &transient}).Conditional(ctx, reservoir, drive); d.took("conditional exponent", err) {
		d.ConditionalExponent = &largest[0]
	}
}

// measureLoop continues a forecaster from a table's rows.
func (d *Diagnosis) measureLoop(ctx context.Context, m *Model, t *series.Table) error {
	const steps = 20_000
	plan := m.Graph.Plan()
	fed, drivers := plan.Columns()
	if len(drivers) > 0 {
		return errors.New("the forecaster has drivers, so it does not run by itself")
	}
	history, err := m.rowsAt(ctx, t, plan.Inputs)
	if err != nil {
		return err
	}
	count := min(max(len(fed), 3), 8, len(fed)+len(plan.Initial))
	if d.Exponents, err = (metrics.Lyapunov{Count: count, Steps: steps}).Spectrum(ctx, m.Graph, history); err != nil {
		return err
	}
	if dimension, err := metrics.KaplanYorke(d.Exponents); d.took("dimension", err) {
		d.Dimension = &dimension
	}
	return nil
}
