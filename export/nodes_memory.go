package export

import (
	"fmt"
	"math"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/nodes"
)

// lowerMemory is lowerNode for the nodes that have a state.
func (p *program) lowerMemory(v *graph.Vertex, in []vector, state vector) (vector, error) {
	width := v.Port.Width
	switch n := v.Settings.(type) {
	case nodes.ESNLayer:
		return p.layer(state, v, in, state), nil
	case nodes.ResidualESN:
		return p.residual(v, in, state, *n.Alpha, *n.Beta), nil
	case nodes.ES2N:
		return p.residual(v, in, state, 1-n.Proximity, n.Proximity), nil
	case nodes.EulerESN:
		return p.set(state, "$0 + $2 * $1", state, p.layer(p.take(width), v, in, state), p.operand(n.Step)), nil
	case nodes.Oscillators:
		return p.oscillators(v.Weights(), in[0], state, width), nil
	case nodes.PoolShares:
		thresholds := p.table(entries(v.Weights()["thresholds"]))
		p.set(state, fmt.Sprintf("$0 + (%s[%d + i %% %d] > $1)", in[0].array, in[0].first, in[0].n), state, thresholds)
		return p.each("$0 / (real)(s->steps + 1)", state), nil
	case nodes.Delay:
		return p.delay(n, in, state, width), nil
	case nodes.Smooth:
		return p.apply("smooth", width, state, in[0], width, n.Period, *n.Rate, "s->steps"), nil
	case nodes.PoolMean:
		return p.apply("smooth", width, state, in[0], width, 1, 0.0, "s->steps"), nil
	case nodes.PoolMax:
		return p.set(state, "s->steps == 0 || $0 > $1 ? $0 : $1", in[0], state), nil
	case nodes.PoolSamples:
		return p.apply("pool_samples", width, state, in[0], in[0].n, n.Samples, state.n/in[0].n, "s->steps"), nil
	case nodes.SeasonalPhase:
		fade := math.Exp(-1 / (n.Memory * n.Period))
		sin, cos := math.Sincos(2 * math.Pi / n.Period)
		p.Uses["harmonics"] = true
		return p.apply("seasonal_phase", width, state, in[0], in[0].n, n.Harmonics, fade, fade*cos, fade*sin), nil
	case nodes.ExponentialSmoothing:
		rates := p.table([]float64{*n.LevelRate, n.TrendRate, *n.Damping, n.Drift, n.SeasonRate, n.SeasonPrior})
		return p.apply("exponential_smoothing", width, state, in[0], width, rates, n.Period, n.Multiplicative, "s->steps"), nil
	}
	return vector{}, errNoC
}

// layer sets y to the next state of a vertex's ESN layer. Any calibration is already in its weights.
func (p *program) layer(y vector, v *graph.Vertex, in []vector, state vector) vector {
	adaptable, _ := v.Op.(nodes.Adaptable)
	op := adaptable.Layer()
	drive := p.set(p.take(y.n), "$0", p.operand(op.Bias()...))
	p.addProduct(drive, op.Input(), p.join(in))
	p.addProduct(drive, op.Recurrent(), state)
	return p.set(y, "(1 - $1) * $2 + $1 * ("+activations[op.Activation()]+")", drive, p.operand(op.Leak()...), state)
}

func (p *program) residual(v *graph.Vertex, in []vector, state vector, alpha, beta float64) vector {
	carried := p.set(p.take(state.n), "0")
	p.addProduct(carried, v.Weights()["skip"], state)
	return p.set(state, "$2 * $0 + $3 * $1", carried, p.layer(p.take(state.n), v, in, state), p.operand(alpha), p.operand(beta))
}

// oscillators has as its state the real parts, the imaginary parts, and the last row.
func (p *program) oscillators(weights graph.Weights, x, state vector, units int) vector {
	re, im, last := state.part(0, units), state.part(units, units), state.part(2*units, x.n)
	drive := p.set(p.take(units), "0")
	p.addProduct(drive, weights["input"], p.join([]vector{x, p.each("s->steps == 0 ? 0 : $0 - $1", x, last)}))
	p.set(last, "$0", x)
	poles, gains := p.table(entries(weights["poles"])), p.table(entries(weights["gains"]))
	turned := p.each("$2 * $0 - $3 * $1 + $4 * $5", re, im, poles, poles.part(units, units), gains, drive)
	p.set(im, "$2 * $1 + $3 * $0 + $4 * $5", re, im, poles, poles.part(units, units), gains.part(units, units), drive)
	return p.set(re, "$0", turned)
}

// delay reads its ring before it writes the row. One that closes a loop has no input yet, and is written at the step's end.
func (p *program) delay(n nodes.Delay, in []vector, ring vector, width int) vector {
	y, columns := p.take(width), width/len(n.Lags)
	if n.Hold && ring.n > 0 {
		p.set(ring, fmt.Sprintf("s->steps == 0 ? %s[%d + i %% %d] : $0", in[0].array, in[0].first, columns), ring)
	}
	for k, lag := range n.Lags {
		if lag == 0 {
			p.set(y.part(k*columns, columns), "$0", in[0])
		} else {
			p.set(y.part(k*columns, columns), "$0", ringSlot(ring, columns, lag))
		}
	}
	if len(in) > 0 {
		p.pushDelay(ring, in[0])
	}
	return y
}

func (p *program) pushDelay(ring, x vector) {
	if ring.n > 0 {
		p.set(ringSlot(ring, x.n, 0), "$0", x)
	}
}

// ringSlot is the row of a ring that is lag steps old. Row t is in slot t mod depth.
func ringSlot(ring vector, columns, lag int) vector {
	depth := ring.n / columns
	return vector{array: fmt.Sprintf("(%s + (s->steps + %d) %% %d * %d)", ring.pointer(), depth-lag, depth, columns), n: columns}
}
