package modelfile_test

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/modelfile"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/trainers"
)

// The catalogue is a small fitted model for each registered node and factory,
// and for each choice in a node's settings. It is made from the registries, so
// a new type joins it unasked. byHand has what cannot be made that way.
var byHand = map[string]string{
	"own_weights":  `{type: esn_layer, recurrent: [[0, 0.5], [-0.5, 0.1]], input_weights: [[1, 2], [3, -4]], leak_rates: [0.5, 1], bias_weights: [0.1, 0]}`,
	"sparse":       `{type: esn_layer, units: 21, topology.connections: 2, leak_rate: 0.3, state_noise: 0.01}`,
	"pattern":      `{type: esn_layer, units: 2, topology: {type: pattern, matrix: [[0, 1], [1, 1]]}, input_initializer: {type: per_channel, scales: [1, 3]}}`,
	"file":         `{type: esn_layer, units: 2, topology: {type: file, path: testdata/recurrent.csv}}`,
	"own_function": `{type: function, f: test_swap}`,
	"sriw1":        `{type: ode_reservoir, dynamics: {type: noisy_esn, units: 4}, solver: sriw1}`,
	"maruyama":     `{type: ode_reservoir, dynamics: {type: noisy_esn, units: 4}, solver: euler_maruyama}`,
	"runge_kutta":  `{type: ode_reservoir, dynamics: {type: continuous_esn, units: 4}, solver: {type: runge_kutta, a: [[0.5], [-1, 2]], b: [0.166666666666667, 0.666666666666667, 0.166666666666667], order: 3, step: 0.25}}`,
	"ode":          `{type: ode_reservoir, dynamics: {type: ode, f: test_relax, start: [0, 1]}}`,
	"sde":          `{type: ode_reservoir, dynamics: {type: sde, drift: test_relax, diffusion: test_relax, start: [0, 1]}}`,
	"optical_bench": `{type: optical_reservoir, grid: {columns: 3, rows: 2, width: 1e-4, height: 1e-4, wavelength: 1e-6}, delay: 3, time_mask: [1, 0.8], ` +
		`forward: [{type: slm, mask: [[1, 2]]}, {type: mask_aperture, mask: [[1, 0.5, 0], [1, 1, 1]]}, free_space], feedback: [{type: nonlinear, response: test_soften}]}`,
	"dde": `{type: ode_reservoir, dynamics: {type: dde, f: test_lagged, lags: [0.7], start: [0, 1]}}`,
}

func init() {
	modelfile.Register("test_swap", func(y, x []float64) { y[0], y[1] = x[1], x[0] })
	modelfile.Register("test_soften", func(a float64) float64 { return a / (1 + a) })
	modelfile.Register("test_relax", func(dx, x, u []float64, _ float64) { dx[0], dx[1] = (u[0]-x[0])/4, (u[1]-x[1])/2 })
	modelfile.Register("test_lagged", func(dx, x []float64, past [][]float64, u []float64, _ float64) {
		dx[0], dx[1] = u[0]-past[0][0], u[1]-x[1]
	})
}

// specimen is a model of the catalogue.
type specimen struct {
	name  string
	model *graph.Model
}

var makeCatalogue = sync.OnceValues(func() (list []specimen, failures map[string]error) {
	failures = map[string]error{}
	add := func(name string, model *graph.Model, err error) bool {
		if err == nil {
			model, err = fit(model)
		}
		if failures[name] = err; err == nil {
			list = append(list, specimen{name, model})
		}
		return err == nil
	}
	for _, name := range slices.Sorted(maps.Keys(byHand)) {
		spec, err := modelfile.ParseSpec(fmt.Appendf(nil, "nodes:\n u: {type: input, width: 2}\n x: {inputs: u, %s\n y: {type: readout, inputs: x, width: 2}", byHand[name][1:]))
		var model *graph.Model
		if err == nil {
			model, err = spec.Build(1)
		}
		add(name, model, err)
	}
	tried := map[string]bool{}
	for _, name := range builtIn(settings.Names[graph.Node]()) {
		node, _ := settings.New[graph.Node](name)
		vary(name, small(node), "", tried, func(name string, node graph.Node) bool {
			model, err := around(node, false)
			if add(name, model, err) {
				return true
			}
			model, err = around(node, true)
			return add(name+"-last", model, err)
		})
	}
	for _, name := range factories.Names() {
		factory, _ := factories.New(name)
		model, err := small(factory).Build(1)
		add("factory-"+name, model, err)
	}
	return list, failures
})

func builtIn(names []string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return strings.HasPrefix(name, "test_") })
}

// choices returns the names that a setting chooses from.
func choices(s settings.Setting) []string {
	if _, list, ok := strings.Cut(s.Range, "one of "); ok {
		return builtIn(strings.Split(list, ", "))
	}
	return nil
}

func describe(part any) []settings.Setting {
	resolved, _ := settings.Resolve(part)
	return settings.Describe(resolved)
}

// small gives a part its required numbers, and few units.
func small[T any](part T) T {
	for _, s := range describe(part) {
		value := ""
		switch key := s.Key[strings.LastIndex(s.Key, ".")+1:]; {
		case key == "units" || key == "reservoir_size" || key == "capacity" || s.Key == "grid.rows" || s.Key == "grid.columns":
			value = "4"
		case key == "physics":
			value = "test_swap"
		case s.Required && s.Value == "0":
			value = "2"
		case s.Required && s.Value == "":
			value = "1"
		}
		if changed, err := settings.Set(part, s.Key, value); value != "" && err == nil {
			part = changed
		}
	}
	return part
}

// vary tries a node, then each choice that has not yet worked, of each setting
// whose key has the prefix.
func vary(name string, node graph.Node, prefix string, worked map[string]bool, try func(string, graph.Node) bool) bool {
	if !try(name, node) {
		return false
	}
	for _, s := range describe(node) {
		for _, choice := range choices(s) {
			changed, err := settings.Set(node, s.Key, choice)
			if id := s.Range + "=" + choice; !worked[id] && err == nil && strings.HasPrefix(s.Key, prefix) {
				worked[id] = true
				worked[id] = choice == s.Value || vary(name+"-"+choice, small(changed), s.Key+".", worked, try)
			}
		}
	}
	return true
}

// around puts a node between an input and a readout, or last, after them.
func around(node graph.Node, last bool) (*graph.Model, error) {
	g := graph.New(1)
	u := g.Add("u", nodes.Input{Width: 2})
	switch _, isReadout := node.(nodes.Readout); {
	case isReadout:
		g.Add("y", node, u)
	case last:
		g.Add("x", node, g.Add("y", nodes.Readout{Width: 2}, u))
	default:
		g.Add("y", nodes.Readout{Width: 2}, g.Add("x", node, u))
	}
	return g.Compile()
}

// fit trains every head on two classes, which any objective can take.
func fit(model *graph.Model) (*graph.Model, error) {
	const rows = 15
	if model.Plan().Where(func(v *graph.Vertex) bool { return !v.Ready() }) == nil {
		return model, nil
	}
	data := make(trainers.Sequences, 4)
	for i := range data {
		table := wave(7*i, 7*i+rows, model.InputWidth())
		data[i] = trainers.Sequence{Inputs: table, Targets: map[string]mat.Matrix{}}
		for _, output := range model.Plan().Outputs {
			v := model.Plan().Nodes[output]
			targets := mat.NewDense(rows, v.Port.Width, nil)
			for r := range rows {
				targets.Set(r, int(2*table.At(r, 0))%v.Port.Width, 1)
			}
			if data[i].Targets[v.Name] = targets; v.Port.AtEnd {
				data[i].Targets[v.Name] = targets.Slice(rows-1, rows, 0, v.Port.Width)
			}
		}
	}
	model, _, err := trainers.Fit(context.Background(), model, data, trainers.Options{Washout: new(0)})
	return model, err
}

// choicesIn lists the registered names and other choices in a file's settings.
func choicesIn(t testing.TB, data []byte) (names []string) {
	t.Helper()
	for _, match := range regexp.MustCompile(`(?m)^ {10,}"\w+": "(\w+)"`).FindAllSubmatch(unpack(t, data)["manifest.json"], -1) {
		names = append(names, string(match[1]))
	}
	return names
}

// catalogue fails the test if it lacks a factory, a node or a part of a node.
func catalogue(t testing.TB) []specimen {
	t.Helper()
	list, failures := makeCatalogue()
	for _, name := range factories.Names() {
		require.NoError(t, failures["factory-"+name], name)
	}
	for name := range byHand {
		require.NoError(t, failures[name], name)
	}
	wanted, covered := builtIn(settings.Names[graph.Node]()), []string(nil)
	for _, s := range list {
		covered = append(covered, choicesIn(t, encode(t, &modelfile.File{Model: s.model}))...)
		for _, v := range s.model.Plan().Nodes {
			for _, setting := range describe(v.Settings) {
				wanted = append(wanted, choices(setting)...)
			}
		}
	}
	for _, name := range wanted {
		if !slices.Contains(covered, name) {
			var reasons []string
			for attempt, err := range failures {
				if err != nil && strings.Contains(attempt, name) {
					reasons = append(reasons, attempt+": "+err.Error())
				}
			}
			t.Fatalf("no model could be made with %q; add one to byHand\n%s", name, strings.Join(reasons, "\n"))
		}
	}
	return list
}
