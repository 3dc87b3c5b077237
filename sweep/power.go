package sweep

import (
	"math"
	"slices"
	"strconv"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/nodes"
)

// Fractional reports whether the dimension holds a number that is not whole.
func (d Dimension) Fractional() bool {
	_, ok := d.fraction()
	return ok
}

// fraction returns a number of the dimension that is not whole, if it has one.
func (d Dimension) fraction() (string, bool) {
	if len(d.Choices) == 0 {
		return d.at(1 / math.E), !d.Whole
	}
	if i := slices.IndexFunc(d.numbers(), func(x float64) bool { return x != math.Round(x) }); i >= 0 {
		return d.Choices[i], true
	}
	return "", false
}

func (d Dimension) fractionalEnds() bool {
	return d.Low != math.Round(d.Low) || d.High != math.Round(d.High)
}

// powerOf returns a node's power, and a way to make the node with another.
func powerOf(node graph.Node) (power nodes.Power, with func(nodes.Power) graph.Node) {
	switch n := node.(type) {
	case nodes.Power:
		return n, func(p nodes.Power) graph.Node { return p }
	case nodes.SelectivePower:
		return n.Power, func(p nodes.Power) graph.Node { n.Power = p; return n }
	}
	return power, nil
}

// fixPowerForm makes a Power of unset form sign-preserving if the space can give it
// a fractional exponent. Left alone it would change form at each even exponent,
// and the scores would jump there. It reports whether a searched exponent has that form.
func (f *fitter) fixPowerForm(model *graph.Model, p Params) (_ *graph.Model, signed bool, err error) {
	changes := map[string]graph.Built{}
	for _, v := range model.Plan().Nodes {
		power, with := powerOf(v.Settings)
		switch {
		case with == nil || power.SignPreserving != nil:
		case power.Signed():
			signed = signed || slices.ContainsFunc(p, func(param Param) bool { return param.is(*power.Exponent) })
		case slices.Contains(f.signedPowers(p, *power.Exponent), v.Name):
			power.SignPreserving, signed = new(true), true
			changes[v.Name] = graph.Built{Settings: with(power)}
		}
	}
	if len(changes) > 0 {
		model, err = model.Replace(changes)
	}
	return model, signed, err
}

func (p Param) is(number float64) bool {
	x, err := strconv.ParseFloat(p.Value, 64)
	return err == nil && x == number
}

// signedPowers names the powers that are sign-preserving once the parameters that
// equal an exponent are made fractional, where the space allows. Only a build can
// tell whether they are that exponent or equal it by chance.
func (f *fitter) signedPowers(trial Params, exponent float64) []string {
	p := slices.Clone(trial)
	for i, d := range f.Space {
		if value, ok := d.fraction(); ok && p[i].is(exponent) {
			p[i].Value = value
		}
	}
	if slices.Equal(p, trial) {
		return nil
	}
	if known, ok := f.signed.Load(p.String()); ok {
		names, _ := known.([]string)
		return names
	}
	var names []string
	if model, err := f.builder(p, f.Seed); err == nil {
		for _, v := range model.Plan().Nodes {
			if power, _ := powerOf(v.Settings); power.Signed() {
				names = append(names, v.Name)
			}
		}
	}
	f.signed.Store(p.String(), names)
	return names
}
