package modelfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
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
	specGraph
	source string // the file's name, for messages
	text   string
	seed   *uint64
	sizes  Sizes
	parts  []specGraph // each after those that it uses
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

	maxSpecBytes = 4 << 20
)

var sizeKeys = []string{feedbackSize, driverSize, outputSize}

// LoadSpec reads a spec from a file; see [ParseSpec].
func LoadSpec(path string) (*Spec, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("modelfile: %w", err)
	}
	defer file.Close() //nolint:errcheck // It was only read.
	text, err := io.ReadAll(io.LimitReader(file, maxSpecBytes+1))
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

// Set returns the spec with one setting changed, at every site that is tied to its
// node. The key is NODE.setting, or feedback_size, driver_size or output_size. A node
// inside a part is SITE/NODE at one site, and PART/NODE wherever the part is used.
func (s *Spec) Set(key, value string) (*Spec, error) {
	changed := *s
	err := changed.change(key, value)
	if err == nil && strings.Contains(key, "/") {
		err = changed.checkChanges()
	}
	if err != nil {
		return nil, wrapError(cmp.Or(s.source, "spec"), err)
	}
	return &changed, nil
}

func (s *Spec) change(key, value string) (err error) {
	if slices.Contains(sizeKeys, key) {
		s.sizes, err = settings.Set(s.sizes, key, value)
		return err
	}
	if s.owner(key, ".") >= 0 || s.owner(key, "/") >= 0 {
		return s.set(key, value)
	}
	name, inside, _ := strings.Cut(key, "/")
	if k := s.partIndex(name); k >= 0 {
		s.parts = slices.Clone(s.parts)
		return s.parts[k].set(inside, value)
	}
	for _, part := range s.parts {
		if inside := strings.TrimPrefix(key, part.name+"."); part.owner(inside, ".") >= 0 {
			return fmt.Errorf("a node inside a part is named PART/NODE; did you mean %q?", part.name+"/"+inside)
		}
	}
	return s.unknownKey(key)
}

// checkChanges tries the changes to nodes inside parts, with a width of 1 for any
// that the data has yet to give. Other mistakes wait for Build.
func (s *Spec) checkChanges() error {
	_, err := s.WithSizes(Sizes{max(s.sizes.Feedback, 1), max(s.sizes.Driver, 1), max(s.sizes.Output, 1)}).assemble(0)
	if mistake, ok := errors.AsType[changeError](err); ok {
		return mistake
	}
	return nil
}

func (s *Spec) partIndex(name string) int {
	return slices.IndexFunc(s.parts, func(part specGraph) bool { return part.name == name })
}

// Build compiles the graph. Pass [Spec.Seed] for the spec's own seed.
func (s *Spec) Build(seed uint64) (*graph.Model, error) {
	g, err := s.assemble(seed)
	if err != nil {
		return nil, s.locate(err)
	}
	model, err := g.Compile()
	return model, s.locate(err)
}

// Inactive returns the settings, as NODE.setting, that are given and can have no
// effect. Each key has its reason.
func (s *Spec) Inactive() map[string]string {
	reasons := map[string]string{}
	mayLoop := len(s.feeds) > 0 || slices.ContainsFunc(s.nodes, func(n specNode) bool {
		_, delays := n.node.(graph.Delayer)
		return delays || n.node == nil
	})
	for _, n := range s.nodes {
		if n.node == nil {
			continue
		}
		facts := map[string]string{"feed": strconv.FormatBool(mayLoop)}
		if len(n.inputs) < 2 { // a reservoir's drivers are the inputs after its first
			facts[driverSize] = "0"
		}
		for key, reason := range settings.Inactive(n.node, facts) {
			reasons[n.name+"."+key] = reason
		}
	}
	return reasons
}
