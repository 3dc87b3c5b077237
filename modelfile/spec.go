package modelfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/settings"
)

// Spec is a graph described in YAML. It never changes, and it is a factory:
// Build returns an unfitted model.
type Spec struct {
	source  string // the file's name, for messages
	text    string
	seed    *uint64
	sizes   Sizes
	nodes   []specNode
	feeds   [][2]graph.Ref
	outputs []graph.Ref
}

type specNode struct {
	name   string
	line   int
	node   graph.Node
	inputs []graph.Ref
	// sized maps settings to the key of the size that they wait for.
	sized map[string]string
}

// Sizes are the widths that a spec may leave to the data. They mean what they
// mean for a factory: a table has Feedback columns, then Driver columns.
type Sizes struct {
	Feedback int `setting:"feedback_size" min:"0"`
	Driver   int `setting:"driver_size" min:"0"`
	Output   int `setting:"output_size" min:"0"`
}

const (
	feedbackSize = "feedback_size"
	driverSize   = "driver_size"
	outputSize   = "output_size"

	mostSpecBytes = 4 << 20
)

var sizeKeys = []string{feedbackSize, driverSize, outputSize}

// LoadSpec reads a spec from a file; see [ParseSpec].
func LoadSpec(path string) (*Spec, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("modelfile: %w", err)
	}
	defer file.Close() //nolint:errcheck // It was only read.
	text, err := io.ReadAll(io.LimitReader(file, mostSpecBytes+1))
	if err != nil {
		return nil, fmt.Errorf("modelfile: %w", err)
	}
	return parseSpec(path, text)
}

// ParseSpec reads a spec. Its error joins a [*SpecError] for each mistake.
// Mistakes that depend on the widths wait for [Spec.Build].
func ParseSpec(text []byte) (*Spec, error) { return parseSpec("", text) }

// Text returns the YAML that was read, without later changes.
func (s *Spec) Text() string { return s.text }

// Seed returns the seed that the spec names, or otherwise if it names none.
func (s *Spec) Seed(otherwise uint64) uint64 { return *cmp.Or(s.seed, &otherwise) }

// Named returns the spec with the name that its messages give it, such as a file's.
func (s *Spec) Named(name string) *Spec {
	changed := *s
	changed.source = name
	return &changed
}

// WithSizes returns the spec with the widths of some data.
func (s *Spec) WithSizes(sizes Sizes) *Spec {
	changed := *s
	changed.sizes = sizes
	return &changed
}

// Set returns the spec with one setting changed. The key is NODE.setting, or
// feedback_size, driver_size or output_size.
func (s *Spec) Set(key, value string) (*Spec, error) {
	changed, err := *s, error(nil)
	switch i := s.owner(key); {
	case slices.Contains(sizeKeys, key):
		changed.sizes, err = settings.Set(s.sizes, key, value)
	case i < 0:
		err = s.unknownKey(key)
	default:
		changed.nodes = slices.Clone(s.nodes)
		err = changed.nodes[i].set(key[len(s.nodes[i].name)+1:], value)
	}
	if err != nil {
		return nil, during(cmp.Or(s.source, "spec"), err)
	}
	return &changed, nil
}

// owner returns the node with the longest name that key begins with, or -1.
func (s *Spec) owner(key string) int {
	best := -1
	for i, n := range s.nodes {
		if strings.HasPrefix(key, n.name+".") && (best < 0 || len(n.name) > len(s.nodes[best].name)) {
			best = i
		}
	}
	return best
}

func (s *Spec) unknownKey(key string) error {
	var names []string
	for _, n := range s.nodes {
		for _, setting := range settings.Describe(n.node) {
			if setting.Key == key {
				return fmt.Errorf("a spec's keys are NODE.setting; did you mean %q?", n.name+"."+key)
			}
		}
		names = append(names, n.name)
	}
	if node, _, dotted := strings.Cut(key, "."); dotted {
		return settings.Unknown("node", node, names)
	}
	return fmt.Errorf("unknown setting %q; want NODE.setting, or one of %s", key, strings.Join(sizeKeys, ", "))
}

// set changes one setting of a copy that shares its memory with the original.
func (n *specNode) set(key, value string) (err error) {
	n.sized = maps.Clone(n.sized)
	delete(n.sized, key)
	if n.node, err = settings.Set(n.node, key, value); err != nil {
		return &graph.NodeError{Node: n.name, Err: err}
	}
	return nil
}

// Build compiles the graph. Pass [Spec.Seed] for the spec's own seed.
func (s *Spec) Build(seed uint64) (*graph.Model, error) {
	g := graph.New(seed)
	var errs []error
	for _, n := range s.nodes {
		errs = append(errs, n.takeSizes(s.sizes))
		g.Add(n.name, n.node, n.inputs...)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, s.locate(err)
	}
	for _, feed := range s.feeds {
		g.Feed(feed[0], feed[1])
	}
	g.Output(s.outputs...)
	model, err := g.Compile()
	return model, s.locate(err)
}

// Inactive returns the settings, as NODE.setting, that are given and can have no
// effect. Each key has its reason.
func (s *Spec) Inactive() map[string]string {
	reasons := map[string]string{}
	for _, n := range s.nodes {
		facts := map[string]string{"feed": strconv.FormatBool(len(s.feeds) > 0)}
		if len(n.inputs) < 2 { // a reservoir's drivers are the inputs after its first
			facts[driverSize] = "0"
		}
		for key, reason := range settings.Inactive(n.node, facts) {
			reasons[n.name+"."+key] = reason
		}
	}
	return reasons
}

func (n *specNode) takeSizes(sizes Sizes) error {
	values, waiting := map[string]int{feedbackSize: sizes.Feedback, driverSize: sizes.Driver, outputSize: sizes.Output}, n.sized
	for _, key := range slices.Sorted(maps.Keys(waiting)) {
		size := waiting[key]
		if values[size] == 0 {
			return &graph.NodeError{Node: n.name, Err: fmt.Errorf("takes its %s from %s, which is 0; give data with such columns, or set %[2]s", key, size)}
		}
		if err := n.set(key, strconv.Itoa(values[size])); err != nil {
			return err
		}
	}
	return nil
}
