package pipeline

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/tarn-rc/tarn/series"
)

// Effect is what the fitted rows showed of a driver, or of an input of a regression
// or a classifier. It decides what a model does with a value outside the range.
type Effect string

// The effects.
const (
	// Held is that of a driver that never varied. The model reads its mean, whatever it is given.
	Held Effect = "held"
	// NotShown means that it varied to no effect. A value far outside counts as the end of the range.
	NotShown Effect = "not_shown"
	// Linear means that the model's response over the range is continued past it.
	Linear Effect = "linear"
	// Curved means that the effect is not known to be linear. A value far outside is refused.
	Curved Effect = "curved"
)

// The limits of the regressions that find effects.
const (
	effectRows    = 5000
	effectDrivers = 40
	effectTargets = 8
	// significance is the chance of seeing an effect, or a curve, where there is none.
	significance = 1e-3
)

// findEffects fills in the effects of the inputs after the first fed.
func findEffects(schema *series.Schema, ranges []Range, spans []span, fed int) error {
	var drivers, targets []int
	for c := range schema.Width() {
		if c < fed || c >= len(ranges) {
			targets = append(targets, c)
		} else if ranges[c].Effect != Held {
			drivers, ranges[c].Effect = append(drivers, c), Curved
		}
	}
	if drivers == nil || targets == nil || len(drivers) > effectDrivers {
		return nil
	}
	spans = spans[:min(len(spans), effectRows/50)]
	tables, err := lastRows(spans, effectRows/len(spans))
	if err != nil {
		return err
	}
	rows := 0
	for _, table := range tables {
		rows += table.(*mat.Dense).RawMatrix().Rows
	}
	found := make([]Range, len(drivers))
	for _, target := range targets[:min(len(targets), effectTargets)] {
		test := effectTest{tables: tables, ranges: ranges, drivers: drivers, target: target}
		// The target's own past keeps two trends from passing for cause and effect. It can also
		// hide a smooth driver, so one that explains half of the target without it counts too.
		dynamic, static := test.run(min(rows/len(tables)/10, 8), 0), test.run(0, 0.5)
		for k := range drivers {
			found[k] = stronger(found[k], dynamic[k])
			if dynamic[k].Effect == NotShown || dynamic[k].Effect == "" {
				found[k] = stronger(found[k], static[k])
			}
		}
	}
	for k, c := range drivers {
		if found[k].Effect != "" {
			ranges[c].Effect, ranges[c].Doubt = found[k].Effect, found[k].Doubt
		}
	}
	return nil
}

// stronger returns the finding that asks for more care.
func stronger(a, b Range) Range {
	order := []Effect{"", NotShown, Linear, Curved}
	if slices.Index(order, b.Effect) > slices.Index(order, a.Effect) {
		return b
	}
	return a
}

// effectTest regresses a target on its own past and on the drivers, once on straight
// lines and once with their squares and cubes, and makes an F test of each driver's terms.
type effectTest struct {
	tables  []mat.Matrix
	ranges  []Range
	drivers []int
	target  int
}

// run returns each driver's Effect and Doubt, which are empty if the rows are too
// few. An effect must explain at least that share of the target's variance.
func (t effectTest) run(lags int, share float64) []Range {
	found := make([]Range, len(t.drivers))
	straight, curved := t.regress(lags, 1), t.regress(lags, 3)
	if straight == nil || curved == nil {
		return found
	}
	const visibleCurve = 1e-4 // of the linear effect's sum of squares
	terms := min(lags, 2) + 1
	for k := range t.drivers {
		line, lineShown := straight.explained(lags+k*terms, terms)
		curve, curveShown := curved.explained(lags+(len(t.drivers)+2*k)*terms, 2*terms)
		switch {
		case line+curve < max(share, 1e-9)*straight.total || !lineShown && !curveShown:
			found[k].Effect = NotShown
		case curveShown && curve > visibleCurve*line:
			found[k].Effect = Curved
		default:
			found[k] = Range{Effect: Linear, Doubt: math.Sqrt(straight.noise / line)}
		}
	}
	return found
}

// regress fits the target to its lags, the drivers' latest values, and their powers up to a degree.
func (t effectTest) regress(lags, degree int) *regression {
	var data []float64
	width := 0
	for _, table := range t.tables {
		rows, _ := table.Dims()
		for r := lags; r < rows; r++ {
			start := len(data)
			data = append(t.appendTerms(data, table, r, lags, degree), table.At(r, t.target))
			width = len(data) - start
			if floats.HasNaN(data[start:]) {
				data = data[:start]
			}
		}
	}
	if width == 0 || len(data)/width < width+5 {
		return nil
	}
	return newRegression(mat.NewDense(len(data)/width, width, data))
}

func (t effectTest) appendTerms(terms []float64, table mat.Matrix, row, lags, degree int) []float64 {
	for lag := range lags {
		terms = append(terms, table.At(row-lag-1, t.target))
	}
	for pass := range min(degree, 2) {
		for _, c := range t.drivers {
			for lag := range min(lags, 2) + 1 {
				u := (table.At(row-lag, c) - t.ranges[c].Mean) / t.ranges[c].width()
				if pass == 0 {
					terms = append(terms, u)
				} else {
					terms = append(terms, u*u, u*u*u)
				}
			}
		}
	}
	return terms
}

// regression is a least-squares fit on standardised columns.
type regression struct {
	weights        mat.VecDense
	inverse        mat.SymDense // of the Gram matrix
	total          float64      // the target's sum of squares
	noise, freedom float64      // the variance of the residuals, and their degrees of freedom
}

// newRegression fits the last column of a table, which it changes, to the others.
func newRegression(table *mat.Dense) *regression {
	rows, width := table.Dims()
	for c := range width {
		column := mat.Col(nil, c, table)
		floats.AddConst(-floats.Sum(column)/float64(rows), column)
		if norm := floats.Norm(column, 2); norm > 0 {
			floats.Scale(1/norm, column)
		}
		table.SetCol(c, column)
	}
	n := width - 1
	var gram mat.SymDense
	gram.SymOuterK(1, table.T())
	const penalty = 1e-10 // lets terms depend on each other, as a driver of two values and its square do
	for c := range n {
		gram.SetSym(c, c, 1+penalty)
	}
	r, products := &regression{total: 1, freedom: float64(rows - width)}, mat.NewVecDense(n, mat.Col(nil, n, &gram)[:n])
	var factor mat.Cholesky
	if !factor.Factorize(gram.SliceSym(0, n)) || factor.InverseTo(&r.inverse) != nil || factor.SolveVecTo(&r.weights, products) != nil {
		return nil
	}
	r.noise = max(gram.At(n, n)-mat.Dot(&r.weights, products), penalty) / r.freedom
	return r
}

// explained returns the sum of squares that some consecutive terms explain beyond
// the others, wᵀ·(G⁻¹)⁻¹·w over those terms, and whether that is more than chance.
func (r *regression) explained(first, count int) (squares float64, shown bool) {
	weights := r.weights.SliceVec(first, first+count)
	var solved mat.VecDense
	_ = solved.SolveVec(r.inverse.SliceSym(first, first+count), weights) // a poor condition still gives a result
	if squares = mat.Dot(weights, &solved); !(squares > 0) {
		return 0, false
	}
	return squares, distuv.F{D1: float64(count), D2: r.freedom}.Survival(squares/float64(count)/r.noise) < significance
}

// admit returns what a model is given in place of a driver's value, and how far a linear
// effect must then be continued. It is false if the model cannot take the value.
func (r Range) admit(v float64) (given, excess float64, ok bool) {
	switch {
	case r.Effect == Held:
		return r.Mean, 0, true
	case r.Effect == Linear && r.beyond(v, nearMargin):
		return r.clamp(v), v - r.clamp(v), true
	case r.Effect == NotShown && r.beyond(v, farMargin):
		return r.clamp(v), 0, true
	}
	return v, 0, r.Effect != Curved || !r.beyond(v, farMargin)
}

// future is the drivers of a forecast, brought within what a model was fitted to.
// If inner is not nil, the forecast is f(edge) + reach·(f(edge) - f(inner)): the model's
// response across the range, continued. That is exact for a linear model.
type future struct {
	edge, inner  *mat.Dense
	reach, doubt float64
	notices      []string
}

// admitFuture takes the drivers of a forecast, which may be nil, with their ranges and names.
func admitFuture(drivers *mat.Dense, ranges []Range, names []string) (f future, _ error) {
	if drivers == nil {
		return f, nil
	}
	rows, _ := drivers.Dims()
	f.edge = mat.DenseCopyOf(drivers)
	excesses := mat.NewDense(rows, len(ranges), nil)
	for c, r := range ranges {
		changed := false
		for row := range rows {
			v := drivers.At(row, c)
			given, excess, ok := r.admit(v)
			if !ok {
				return f, fmt.Errorf("%s is %.6g in future row %d, far outside the %.6g to %.6g that the model was fitted to, and its effect is not known to be linear; %w",
					names[c], v, row+1, r.Least, r.Most, ErrOutside)
			}
			f.edge.Set(row, c, given)
			excesses.Set(row, c, excess)
			if excess != 0 {
				f.reach, f.doubt = max(f.reach, math.Abs(excess)/r.width()), max(f.doubt, r.Doubt)
			}
			changed = changed || given != v && r.beyond(v, 0)
		}
		if changed {
			f.notices = append(f.notices, r.outsideNotice(names[c]))
		}
	}
	if f.reach > 0 {
		f.inner = excesses
		f.inner.Scale(-1/f.reach, excesses)
		f.inner.Add(f.inner, f.edge)
	}
	return f, nil
}

func (r Range) outsideNotice(name string) string {
	if r.Effect == Held {
		return fmt.Sprintf("%s leaves the %.6g that the model was fitted to, which changes nothing", name, r.Mean)
	}
	outcome := "its linear effect is continued"
	if r.Effect == NotShown {
		outcome = "it showed no effect there, and gets none beyond"
	}
	return fmt.Sprintf("%s leaves the %.6g to %.6g that the model was fitted to; %s", name, r.Least, r.Most, outcome)
}
