package modelfile

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/settings"
)

func read(r io.ReaderAt, size int64) (*File, error) {
	a, m, err := openArchive(r, size)
	if err != nil {
		return nil, err
	}
	return a.file(m)
}

func (a *archive) file(m *manifest) (_ *File, err error) {
	if m.Graph == nil && m.State == nil && m.Parts < 1 {
		return nil, errors.New("the file holds neither a model nor a state")
	}
	f := &File{Records: m.Records}
	if f.Arrays, err = a.matrices(m.Arrays); err != nil {
		return nil, err
	}
	if f.Parts, err = a.parts(m.Parts); err != nil {
		return nil, err
	}
	if m.State != nil {
		if f.State, err = m.State.load(a); err != nil {
			return nil, fmt.Errorf("the state: %w", err)
		}
	}
	var g *graph.Graph
	if m.Graph != nil {
		if g, err = m.Graph.load(a); err != nil {
			return nil, err
		}
	}
	if err := a.checkAllRead(); err != nil {
		return nil, err
	}
	if g == nil {
		return f, nil
	}
	if f.Model, err = g.Compile(); err != nil {
		return nil, err
	}
	if built := f.Model.Plan().Nodes; len(built) != len(m.Graph.Nodes) {
		return nil, fmt.Errorf("the file lists %d nodes, but their wiring gives %d", len(m.Graph.Nodes), len(built))
	}
	for i, v := range f.Model.Plan().Nodes {
		if err := m.Graph.Nodes[i].check(&v); err != nil {
			return nil, &graph.NodeError{Node: v.Name, Err: err}
		}
	}
	if err := f.checkState(); err != nil {
		return nil, err
	}
	return f, nil
}

func (e *graphEntry) load(a *archive) (*graph.Graph, error) {
	if len(e.Nodes) > maxNodes || len(e.Outputs) == 0 {
		return nil, fmt.Errorf("the graph has %d nodes and %d outputs; want at most %d nodes, and an output", len(e.Nodes), len(e.Outputs), maxNodes)
	}
	g, added := graph.New(e.Seed), map[string]*graph.Saved{}
	refs := func(names ...string) (list []graph.Ref, err error) {
		for _, name := range names {
			list = append(list, graph.Ref(name))
			if added[name] == nil && err == nil {
				err = fmt.Errorf("refers to %.100q, which is not a node before it", name)
			}
		}
		return list, err
	}
	for _, node := range e.Nodes {
		in, badInput := refs(node.Inputs...)
		if node.Late { // Compile checks these names
			badInput = nil
		}
		saved, err := node.load(a, added)
		if err := errors.Join(badInput, err); err != nil {
			return nil, &graph.NodeError{Node: node.Name, Err: err}
		}
		ref := g.Add(node.Name, saved, in...)
		added[node.Name] = &saved
		if node.TiedTo != "" {
			g.Tie(graph.Ref(node.TiedTo), ref)
		}
		if node.Observer {
			g.Observer(ref)
		}
	}
	for _, feed := range e.Feeds {
		ends, err := refs(feed.From, feed.To)
		if err != nil {
			return nil, fmt.Errorf("a feed %w", err)
		}
		g.Feed(ends[0], ends[1])
	}
	outputs, err := refs(e.Outputs...)
	if err != nil {
		return nil, fmt.Errorf("an output %w", err)
	}
	g.Output(outputs...)
	return g, nil
}

// load returns the node with its weights. earlier holds the nodes before it, by name.
func (e *nodeEntry) load(a *archive, earlier map[string]*graph.Saved) (saved graph.Saved, err error) {
	if e.TiedTo != "" {
		if earlier[e.TiedTo] == nil || e.Weights != nil || e.Settings.Shape != settings.Null {
			return saved, fmt.Errorf("is tied to %.100q; want a node before it, and no settings or weights of its own", e.TiedTo)
		}
		return *earlier[e.TiedTo], nil
	}
	saved.Seed, saved.Width = graph.Seed(e.Seed), e.Width
	if e.Weights == nil {
		return saved, errNoWeights
	}
	if saved.Settings, err = settings.Decode[graph.Node](e.Settings, a.matrix); err != nil {
		return saved, err
	}
	if saved.Digest, err = unseal(e.Digest, e.Settings); err != nil {
		return saved, err
	}
	if len(e.Weights) == 0 && drawsTopology(saved.Settings) {
		return saved, errNoWeights
	}
	saved.Weights, err = a.matrices(e.Weights)
	return saved, err
}

// drawsTopology reports whether a node has a topology to draw its weights from. Loading must
// never draw them, since that may take minutes or read a file, so a file that lacks them
// is refused.
func drawsTopology(node graph.Node) bool {
	_, restores := node.(graph.Restorer)
	resolved, _ := settings.Resolve(node)
	return restores && slices.ContainsFunc(settings.Describe(resolved), func(s settings.Setting) bool {
		return strings.HasSuffix(s.Key, "topology") && s.Value != ""
	})
}

var errNoWeights = errors.New("its weights are missing")

// check compares the entry with the node that was built from it.
func (e *nodeEntry) check(v *graph.Vertex) error {
	if e.Width != v.Port.Width || e.StateSize != v.State.Len() {
		return fmt.Errorf("was saved with width %d and %d state values, but its settings and weights give %d and %d",
			e.Width, e.StateSize, v.Port.Width, v.State.Len())
	}
	if e.Late != (len(v.Late) > 0) {
		return errors.New("its wiring disagrees with the file on whether it closes a loop")
	}
	if e.TiedTo == "" && len(e.Weights) == 0 && len(v.Weights()) > 0 {
		return errNoWeights // and were drawn afresh
	}
	return nil
}

func (e *stateEntry) load(a *archive) (*graph.State, error) {
	if e.Step < 0 {
		return nil, fmt.Errorf("its step is %d; want at least 0", e.Step)
	}
	values, badValues := readList[float64](a, e.Values)
	held, badHeld := readList[float64](a, e.Held)
	return &graph.State{Values: values, Step: e.Step, Sequence: e.Sequence,
		Held: held, Aligned: e.Aligned, Filled: e.Filled, Model: e.Model}, errors.Join(badValues, badHeld)
}

// matrices replaces each array's name with the array.
func (a *archive) matrices(names map[string]string) (all map[string]mat.Matrix, err error) {
	if len(names) > 0 {
		all = map[string]mat.Matrix{}
	}
	for _, key := range slices.Sorted(maps.Keys(names)) {
		if all[key], err = a.matrix(names[key]); err != nil {
			return nil, err
		}
	}
	return all, nil
}
