package modelfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"unicode/utf8"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/solvers"
)

// write finds whatever cannot be saved before it writes a byte.
func (f *File) write(w io.Writer) error {
	if f.Model == nil && f.State == nil && len(f.Parts) == 0 {
		return errors.New("there is neither a model nor a state")
	}
	m := manifest{Records: f.Records, Parts: len(f.Parts)}
	var arrays arrayList
	var err error
	if f.Model != nil {
		if m.Graph, err = describeGraph(f.Model.Plan(), &arrays); err != nil {
			return err
		}
	}
	m.header = header{formatName, m.version()}
	if s := f.State; s != nil {
		if err := f.checkState(); err != nil {
			return err
		}
		m.State = &stateEntry{s.Model, s.Step, s.Sequence, s.Aligned, s.Filled,
			arrays.add("state/values", vector(s.Values)), arrays.add("state/held", vector(s.Held))}
	}
	if m.Arrays, err = arrays.addAll("arrays/", f.Arrays); err != nil {
		return err
	}
	text, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return err
	}
	if len(text) >= maxManifestBytes {
		return fmt.Errorf("the settings and records take %d bytes, and the limit is %d; put long lists of numbers in Arrays", len(text), maxManifestBytes)
	}
	parts, err := encodeParts(f.Parts)
	if err != nil {
		return err
	}
	return writeArchive(w, append(text, '\n'), arrays, parts)
}

func describeGraph(plan *graph.Plan, arrays *arrayList) (*graphEntry, error) {
	if len(plan.Nodes) > maxNodes {
		return nil, fmt.Errorf("the model has %d nodes, and the limit is %d", len(plan.Nodes), maxNodes)
	}
	names := func(nodes []int) []string {
		list := make([]string, len(nodes))
		for k, i := range nodes {
			list[k] = plan.Nodes[i].Name
		}
		return list
	}
	g := &graphEntry{Seed: plan.Seed, Feeds: []feedEntry{}, Outputs: names(plan.Outputs)}
	var errs []error
	for i := range plan.Nodes {
		v := &plan.Nodes[i]
		node := nodeEntry{Name: v.Name, Inputs: names(v.Sources()), Width: v.Port.Width, StateSize: v.State.Len(),
			Seed: uint64(v.Seed), Late: len(v.Late) > 0, Observer: v.Observer}
		var err error
		switch first := plan.FirstSite(i); {
		case !utf8.ValidString(v.Name):
			err = errors.New("the name is not UTF-8")
		case first != i:
			node.TiedTo = plan.Nodes[first].Name
		default:
			err = node.store(v, fmt.Sprintf("nodes/%d/", i), arrays)
		}
		if err != nil {
			errs = append(errs, &graph.NodeError{Node: v.Name, Err: err})
		}
		g.Nodes = append(g.Nodes, node)
	}
	for _, feed := range plan.Feeds {
		g.Feeds = append(g.Feeds, feedEntry{plan.Nodes[feed.From].Name, plan.Nodes[feed.To].Name})
	}
	return g, errors.Join(errs...)
}

// store fills in a node's settings and weights, whose arrays go into a folder.
func (e *nodeEntry) store(v *graph.Vertex, folder string, arrays *arrayList) (err error) {
	weights := v.Weights()
	if err := checkRestorable(v, weights); err != nil {
		return err
	}
	own := len(*arrays)
	if e.Weights, err = arrays.addAll(folder+"weights/", weights); err != nil {
		return err
	}
	e.Settings, err = settings.Encode(v.Settings, func(key string, m mat.Matrix) string {
		for _, stored := range (*arrays)[own:] {
			if sameEntries(stored.matrix, m) {
				return stored.name
			}
		}
		return arrays.add(folder+"settings/"+url.PathEscape(key), m)
	})
	e.Digest = seal(v.Digest(), e.Settings)
	return err
}

// checkRestorable refuses a node whose weights a file would lose, or could not load again.
func checkRestorable(v *graph.Vertex, weights graph.Weights) error {
	if len(weights) == 0 {
		if v.Traits.Learner != nil && v.Ready() {
			return fmt.Errorf("what it learned would be lost; make %T a graph.Weighted", v.Op)
		}
		return nil
	}
	const remedy = "its weights could not be loaded; make %T a %s"
	if node, ok := v.Settings.(nodes.ODEReservoir); ok {
		if _, ok := node.Dynamics.(nodes.WeightedDynamics); !ok {
			return fmt.Errorf(remedy, node.Dynamics, "nodes.WeightedDynamics")
		}
	}
	if readout := nodes.ReadoutOf(v); readout != nil {
		_, linear := readout.Predictor().(*solvers.Linear)
		if _, ok := readout.Settings().Objective.(solvers.Restorer); !ok && !linear {
			return fmt.Errorf(remedy, readout.Settings().Objective, "solvers.Restorer")
		}
	}
	if _, ok := v.Settings.(graph.Restorer); !ok {
		return fmt.Errorf(remedy, v.Settings, "graph.Restorer")
	}
	// Settings that embed the wrapped node's inherit a Restore that drops the wrapper.
	if _, wraps := v.Op.(interface{ Unwrap() graph.Op }); wraps {
		restored, err := graph.Saved{Settings: v.Settings, Seed: v.Seed, Weights: weights}.Build(v.Ports, v.Seed)
		if err != nil || reflect.TypeOf(restored) != reflect.TypeOf(v.Op) {
			return errors.Join(fmt.Errorf("its wrapper would be lost; give %T a Restore method that returns a %T", v.Settings, v.Op), err)
		}
	}
	return nil
}

// arrayList is the arrays of a file that is being written.
type arrayList []namedArray

type namedArray struct {
	name   string
	matrix mat.Matrix
}

func (l *arrayList) add(name string, m mat.Matrix) string {
	*l = append(*l, namedArray{name, m})
	return name
}

// addAll returns the name under which it stored each matrix that is not nil.
func (l *arrayList) addAll(folder string, matrices map[string]mat.Matrix) (map[string]string, error) {
	names := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(matrices)) {
		if !utf8.ValidString(key) {
			return nil, fmt.Errorf("the array name %q is not UTF-8", key)
		}
		if matrices[key] != nil {
			names[key] = l.add(folder+url.PathEscape(key), matrices[key])
		}
	}
	return names, nil
}

// sameEntries reports whether one stored array can stand for both a and b.
func sameEntries(a, b mat.Matrix) bool {
	if linalg.Rows(a) == 0 || linalg.Rows(a) != linalg.Rows(b) {
		return false
	}
	_, aCols := a.Dims()
	if _, bCols := b.Dims(); aCols != bCols {
		return false
	}
	equal, unmatched := true, 0
	linalg.DoNonZero(a, func(i, j int, v float64) { equal, unmatched = equal && b.At(i, j) == v, unmatched+1 })
	linalg.DoNonZero(b, func(int, int, float64) { unmatched-- })
	return equal && unmatched == 0
}
