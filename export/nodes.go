package export

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/solvers"
)

var errNoC = errors.New("cannot be exported")

// lowerNode writes the statements of a node, and returns its output. Each case
// follows the equation in that node's documentation.
func (p *program) lowerNode(v *graph.Vertex, in []vector, state vector) (vector, error) {
	if !v.Ready() {
		return vector{}, errors.New("is not fitted")
	}
	if v.IsInput() {
		return vector{array: "s->held", first: v.Columns.Start, n: v.Port.Width}, nil
	}
	weight := func(name string) vector { return p.operand(entries(v.Weights()[name])...) }
	switch n := v.Settings.(type) {
	case nodes.Noise, nodes.PoolLast, nodes.Concatenate, nodes.Join: // Noise acts only in training.
		return p.join(in), nil
	case nodes.Select, nodes.Partition:
		return p.gather(v, in[0])
	case nodes.Standardize:
		return p.each("($0 - $1) / $2", in[0], weight("mean"), weight("deviation")), nil
	case nodes.Destandardize:
		return p.each("$0 * $2 + $1", in[0], weight("mean"), weight("deviation")), nil
	case nodes.Log:
		return p.each("M(log)($0 + $1)", in[0], p.operand(n.Shift)), nil
	case nodes.Exp:
		return p.each("M(exp)($0) - $1", in[0], p.operand(n.Shift)), nil
	case nodes.Sqrt:
		return p.each("M(copysign)(M(sqrt)(M(fabs)($0)), $0)", in[0]), nil
	case nodes.Square:
		return p.each("M(fabs)($0) * $0", in[0]), nil
	case nodes.Activate:
		return p.each(activations[n.Activation], in[0]), nil
	case nodes.Squash:
		return p.each(activations[n.Activation], in[0]), nil
	case nodes.Power:
		return p.each(p.power(n), in[0]), nil
	case nodes.SelectivePower:
		return p.each(fmt.Sprintf("i %% 2 == %d ? %s : $0", n.Index%2, p.power(n.Power)), in[0]), nil
	case nodes.Pad:
		return p.join([]vector{in[0], p.table([]float64{*n.Value})}), nil
	case nodes.PartialSquare:
		return p.each(fmt.Sprintf("i < %d ? $0 * $0 : $0", int(*n.Share*float64(in[0].n))), in[0]), nil
	case nodes.ExtendedSquare:
		return p.join([]vector{in[0], p.each("$0 * $0", in[0])}), nil
	case nodes.NLAT1:
		return p.evenProducts(in[0], 0, 0), nil
	case nodes.NLAT2:
		return p.evenProducts(in[0], -2, -1), nil
	case nodes.NLAT3:
		return p.evenProducts(in[0], -1, 1), nil
	case nodes.Clamp:
		return p.clamp(in[0], p.operand(orElse(n.Min, math.Inf(-1))...), p.operand(orElse(n.Max, math.Inf(1))...)), nil
	case nodes.Confine:
		return p.clamp(in[0], weight("min"), weight("max")), nil
	case nodes.Add:
		return p.sum(in, orElse(n.Weights, slices.Repeat([]float64{1}, len(in))...)), nil
	case nodes.Mean:
		return p.sum(in, slices.Repeat([]float64{1 / float64(len(in))}, len(in))), nil
	case nodes.Median:
		all := p.each("$0", p.join(in)) // a copy, which is sorted
		return p.apply("median", in[0].n, all, in[0].n, len(in)), nil
	case nodes.Softmax:
		y := p.each("$0 / $1", in[0], p.operand(n.Temperature))
		p.call("softmax", y, y.n)
		return y, nil
	case nodes.Polynomial:
		return p.polynomial(n, in[0], v.Port.Width), nil
	case nodes.Harmonics:
		y, angle := p.take(v.Port.Width), p.each("$1 * $0 / $2", p.join(in), p.operand(2*math.Pi), p.operand(n.Period))
		for c := range angle.n {
			phase := fmt.Sprintf("(%s[%d])", angle.array, angle.first+c)
			p.call("harmonics", y.part(2*n.Count*c, 2*n.Count), n.Count, "M(cos)"+phase, "M(sin)"+phase)
		}
		return y, nil
	case nodes.Readout:
		return p.readout(nodes.ReadoutOf(v), in[0])
	}
	return p.lowerMemory(v, in, state)
}

var activations = map[nodes.Activation]string{
	nodes.Tanh: "M(tanh)($0)", nodes.ReLU: "$0 < 0 ? 0 : $0", nodes.Sigmoid: "(1 + M(tanh)($0 / 2)) / 2", nodes.Identity: "$0",
}

func orElse(values []float64, standard ...float64) []float64 {
	if len(values) == 0 {
		return standard
	}
	return values
}

// apply calls a primitive whose first argument is its output, of that width.
func (p *program) apply(primitive string, width int, args ...any) vector {
	y := p.take(width)
	p.call(primitive, append([]any{y}, args...)...)
	return y
}

// gather picks columns. It finds which by giving the node their own numbers.
func (p *program) gather(v *graph.Vertex, x vector) (vector, error) {
	numbers, picked := graph.NewBlock(1, x.n), graph.NewBlock(1, v.Port.Width)
	for c := range numbers.Data {
		numbers.Data[c] = float64(c)
	}
	err := v.Op.Kernel()(&graph.NodeState{}, []graph.Block{numbers}, picked)
	columns := make([]int, picked.Cols)
	for k, c := range picked.Data {
		columns[k] = x.first + int(c)
	}
	return p.each(x.array+"[$0]", p.indices(columns)), err
}

func (p *program) power(n nodes.Power) string {
	exponent := p.Number(*n.Exponent)
	switch {
	case n.Signed() && *n.Exponent == 0:
		return "(real)(($0 > 0) - ($0 < 0))"
	case n.Signed():
		return "M(copysign)(M(pow)(M(fabs)($0), " + exponent + "), $0)"
	case *n.Exponent == 2:
		return "$0 * $0"
	case *n.Exponent == 3:
		return "$0 * $0 * $0"
	}
	return "M(pow)($0, " + exponent + ")"
}

// evenProducts copies x, but gives x[i+a]·x[i+b], with a ≤ b, at each even i at which both exist.
func (p *program) evenProducts(x vector, a, b int) vector {
	y := p.each("$0", x)
	p.line("for (int i = %d; i < %d; i += 2) %s = %s * %s;", (1-a)&^1, x.n-max(b, 0), y.element(), x.part(a, x.n).element(), x.part(b, x.n).element())
	return y
}

func (p *program) clamp(x, low, high vector) vector {
	p.Uses["clamp"] = true
	return p.each("clamp($0, $1, $2, limited)", x, low, high)
}

func (p *program) sum(in []vector, weights []float64) vector {
	y := p.each("$1 * $0", in[0], p.operand(weights[0]))
	for k, x := range in[1:] {
		p.set(y, "$0 + $2 * $1", y, x, p.operand(weights[k+1]))
	}
	return y
}

// polynomial makes each degree from the one below. The monomials whose first factor is x[i] begin at starts[i].
func (p *program) polynomial(n nodes.Polynomial, x vector, width int) vector {
	parts, starts := []vector{x}, make([]int, x.n)
	for i := range starts {
		starts[i] = i
	}
	for range n.Order - 1 {
		lower, count := parts[len(parts)-1], 0
		for _, start := range starts {
			count += lower.n - start
		}
		higher, first := p.take(count), 0
		for i, start := range starts {
			factor := vector{array: fmt.Sprintf("%s[%d]", x.array, x.first+i), broadcast: true}
			p.set(higher.part(first, lower.n-start), "$0 * $1", factor, lower.part(start, lower.n-start))
			starts[i], first = first, first+lower.n-start
		}
		parts = append(parts, higher)
	}
	if last := parts[len(parts)-1]; x.n+last.n == width {
		parts = []vector{x, last}
	}
	return p.join(parts)
}

func (p *program) readout(op *nodes.ReadoutOp, x vector) (vector, error) {
	objective, weights := op.Settings().Objective, op.Predictor().Weights()
	_, targets := op.Predictor().Dims()
	y := p.take(targets)
	linear := func(y, x vector) {
		p.addProduct(p.set(y, "$0", p.operand(entries(weights["intercept"])...)), weights["weights"], x)
	}
	switch op.Predictor().(type) {
	case *solvers.Linear:
		linear(y, x)
	case *solvers.Softmax: // Of two classes, the first scores 0.
		free, _ := weights["weights"].Dims()
		scores := p.set(p.take(max(targets, 2)), "0")
		linear(scores.part(scores.n-free, free), x)
		p.call("softmax", scores, scores.n)
		return scores.part(scores.n-targets, targets), nil
	default:
		if _, ok := objective.(solvers.KernelRidge); !ok {
			return y, fmt.Errorf("%w with the objective %s", errNoC, settings.NameOf(objective))
		}
		rows, _ := weights["support"].Dims()
		linear(y, p.apply("matern", rows, p.table(entries(weights["support"])), x, rows, x.n, weights["gamma"].At(0, 0)))
	}
	return y, nil
}
