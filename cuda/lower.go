package cuda

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/solvers"
)

// check refuses a plan with any node that the device cannot run, so that a fit
// fails before its first pass and not in its last.
func check(plan *graph.Plan) error {
	for _, v := range plan.Nodes {
		what := settings.NameOf(v.Settings)
		switch v.Settings.(type) {
		case nodes.Input, nodes.Concatenate, nodes.Standardize, nodes.Destandardize, nodes.ESNLayer, nodes.Noise,
			nodes.Power, nodes.SelectivePower, nodes.NLAT1, nodes.NLAT2, nodes.NLAT3:
			continue
		}
		if op, ok := v.Op.(*nodes.ReadoutOp); ok {
			if _, linear := op.Predictor().(*solvers.Linear); linear || !op.Fitted() {
				continue
			}
			what = "readout that is not linear"
		}
		return &graph.NodeError{Node: v.Name, Err: fmt.Errorf("a node of type %s %w; run this model on the CPU", what, ErrUnsupported)}
	}
	return nil
}

// lowering turns a task into a program.
type lowering struct {
	program
	limits           []graph.Limits  // by node
	onInput, onState map[int][]int32 // by node, the columns of its training noise
}

// maxColumns keeps the offsets within three steps of the tape in 32 bits.
const maxColumns = 1 << 28

func lowerTask(task *graph.Task) (*program, error) {
	plan := task.Plan
	if err := check(plan); err != nil {
		return nil, err
	}
	l := lowering{limits: task.Limits(), onInput: map[int][]int32{}, onState: map[int][]int32{}}
	l.task, l.columns, l.signals = task, plan.InputWidth, make([][]int32, len(plan.Nodes))
	for _, i := range task.Nodes {
		if op, ok := plan.Nodes[i].Op.(*nodes.ESNOp); ok && task.Training {
			onInput, onState := op.TrainingNoise()
			l.onInput[i], l.onState[i] = l.addNoise(onInput, plan.Nodes[i].Ports[0].Width), l.addNoise(onState, plan.Width(i))
		}
		if op, ok := plan.Nodes[i].Op.(*nodes.NoiseOp); ok && task.Training {
			l.onInput[i] = l.addNoise(op.TrainingNoise(), plan.Width(i))
		}
	}
	l.given = l.columns
	for _, i := range task.Nodes {
		l.signals[i] = l.node(i, &plan.Nodes[i])
	}
	l.linkFeeds(plan)
	for _, op := range l.operations {
		if len(op.sources) > math.MaxInt32/2 || l.columns > maxColumns {
			return nil, &graph.NodeError{Node: op.node, Err: fmt.Errorf("%w: it has %d weights, and the model %d columns", ErrUnsupported, len(op.sources), l.columns)}
		}
		for e, source := range op.sources {
			if source < 0 {
				op.sources[e] = ^source - int32(l.columns)
			}
		}
	}
	return &l.program, nil
}

func (l *lowering) addNoise(source nodes.TrainingNoise, width int) []int32 {
	if source.Deviation == 0 {
		return nil
	}
	span := graph.Span{Start: l.columns, End: l.columns + width}
	l.noises, l.columns = append(l.noises, noise{source, span}), span.End
	return columnsOf(span)
}

// node adds a node's operation, if it needs one, and returns its columns.
func (l *lowering) node(i int, v *graph.Vertex) []int32 {
	in := l.gather(v.In)
	switch op := v.Op.(type) {
	case graph.InputOp:
		return columnsOf(v.Columns)
	case *nodes.ESNOp:
		return l.reservoir(i, v, op, in)
	case *nodes.NoiseOp:
		return l.noisy(v.Name, in, l.onInput[i])
	case *nodes.ReadoutOp:
		return l.readout(v.Name, op, l.limits[i], in)
	case *nodes.ScaleOp:
		return l.scale(standardize, v.Name, op, in)
	case *nodes.UnscaleOp:
		return l.scale(identity, v.Name, &op.ScaleOp, in)
	}
	switch node := v.Settings.(type) {
	case nodes.Power:
		return l.power(v.Name, node, in, 0, 1)
	case nodes.SelectivePower:
		return l.power(v.Name, node.Power, in, node.Index%2, 2)
	case nodes.NLAT1:
		return l.transform(l.begin(product, v.Name), in, 0, 2, 0, 0)
	case nodes.NLAT2:
		return l.transform(l.begin(product, v.Name), in, 2, 2, -2, -1)
	case nodes.NLAT3:
		return l.transform(l.begin(product, v.Name), in, 2, 2, -1, 1)
	}
	return in // Concatenate
}

// transform replaces every stride-th column from first with op of the columns
// at those offsets from it, where they exist.
func (l *lowering) transform(op *operation, in []int32, first, stride int, offsets ...int) []int32 {
	out := slices.Clone(in)
	for c := first; c+max(0, slices.Max(offsets)) < len(in); c += stride {
		for _, offset := range offsets {
			op.read(in[c+offset], 1)
		}
		out[c] = op.emit(c)
	}
	l.end(op)
	return out
}

func (l *lowering) power(name string, node nodes.Power, in []int32, first, stride int) []int32 {
	op := l.begin(power, name)
	if op.exponent = *node.Exponent; node.Signed() {
		op.kind = signedPower
	} else if op.exponent == 2 {
		op.kind = product
		return l.transform(op, in, first, stride, 0, 0)
	}
	return l.transform(op, in, first, stride, 0)
}

func (l *lowering) scale(k kind, name string, scaler *nodes.ScaleOp, in []int32) []int32 {
	op := l.begin(k, name)
	out := l.transform(op, in, 0, 1, 0)
	op.bias, op.weights = scaler.Statistics()
	return out
}

// term is a matrix and the columns that it multiplies, which may be fewer than
// its own.
type term struct {
	matrix  mat.Matrix
	columns []int32
}

// sum fills op with the rows of a sum of terms.
func (l *lowering) sum(op *operation, rows int, terms ...term) []int32 {
	each := func(visit func(row int, source int32, weight float64)) {
		for _, t := range terms {
			linalg.DoNonZero(t.matrix, func(i, j int, v float64) {
				if j < len(t.columns) {
					visit(i, t.columns[j], v)
				}
			})
		}
	}
	op.starts, op.outputs = make([]int32, rows+1), make([]int, rows)
	entries := 0
	each(func(row int, _ int32, _ float64) { op.starts[row+1]++; entries++ })
	for row := range rows {
		op.starts[row+1], op.outputs[row] = op.starts[row+1]+op.starts[row], row
	}
	op.sources, op.weights = make([]int32, entries), make([]float64, entries)
	if next := slices.Clone(op.starts); entries <= math.MaxInt32 {
		each(func(row int, source int32, weight float64) {
			op.sources[next[row]], op.weights[next[row]] = source, weight
			next[row]++
		})
	}
	l.end(op)
	return columnsOf(graph.Span{Start: op.first, End: op.first + rows})
}

// noisy returns the sum of some columns and their noise, if they have any.
func (l *lowering) noisy(name string, in, noise []int32) []int32 {
	if noise == nil {
		return in
	}
	op, each := l.begin(identity, name), mat.NewDiagDense(len(in), slices.Repeat([]float64{1}, len(in)))
	op.bias = make([]float64, len(in))
	return l.sum(op, len(in), term{each, in}, term{each, noise})
}

func (l *lowering) readout(name string, readout *nodes.ReadoutOp, limits graph.Limits, in []int32) []int32 {
	linear, _ := readout.Predictor().(*solvers.Linear)
	op := l.begin(identity, name)
	op.bias = linear.Intercept()
	for c, low := range limits.Low {
		op.low, op.high = append(op.low, max(low, -math.MaxFloat64)), append(op.high, min(limits.High[c], math.MaxFloat64))
	}
	return l.sum(op, len(op.bias), term{linear.Coefficients(), in})
}

var activations = map[nodes.Activation]kind{nodes.Identity: identity, nodes.Tanh: tanh, nodes.ReLU: relu, nodes.Sigmoid: sigmoid}

func (l *lowering) reservoir(i int, v *graph.Vertex, esn *nodes.ESNOp, in []int32) []int32 {
	op, units := l.begin(activations[esn.Activation()], v.Name), v.Port.Width
	op.bias, op.leak = esn.Bias(), esn.Leak()
	previous := columnsOf(graph.Span{Start: op.first, End: op.first + units})
	for c, column := range previous {
		previous[c] = ^column // until the number of columns is known
	}
	input := esn.Input()
	terms := []term{{esn.Recurrent(), previous}, {input, in}}
	if noise := l.onInput[i]; noise != nil {
		terms = append(terms, term{input, noise})
	}
	if noise := l.onState[i]; noise != nil {
		terms = append(terms, term{mat.NewDiagDense(units, slices.Repeat([]float64{1}, units)), noise})
	}
	out := l.sum(op, units, terms...)
	l.state, l.spans = append(l.state, out...), append(l.spans, v.State)
	return out
}

// linkFeeds has each fed value stored into the next step's input by whoever
// computes it, or by an extra copy where that is nobody or it is already taken.
func (l *lowering) linkFeeds(plan *graph.Plan) {
	for _, feed := range plan.Feeds {
		copier := l.begin(identity, plan.Nodes[feed.From].Name)
		for c, column := range l.signals[feed.From] {
			to := int32(plan.Nodes[feed.To].Columns.Start + c)
			op := l.owner(int(column))
			if op != nil && op.feeds == nil {
				op.feeds = slices.Repeat([]int32{-1}, op.width())
			}
			if op != nil && op.feeds[int(column)-op.first] < 0 {
				op.feeds[int(column)-op.first] = to
				continue
			}
			copier.read(column, 1)
			copier.emit(c)
			copier.feeds = append(copier.feeds, to)
		}
		l.end(copier)
	}
}
