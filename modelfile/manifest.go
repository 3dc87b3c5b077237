package modelfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/tarn-rc/tarn/internal/settings"
)

// Version is the newest format that this release reads and writes. A model without
// ties, loops of delays, observers or parts is written in format 1, which every release reads.
const Version = 2

// ErrNewerVersion means that a later release wrote the file.
var ErrNewerVersion = errors.New("a later release of Tarn wrote it")

const (
	formatName   = "tarn"
	manifestName = "manifest.json"

	maxManifestBytes = 16 << 20
	maxNodes         = 10_000
)

// manifest is the JSON part of a file. Arrays appear in it by name, and 64-bit
// numbers as strings, which every JSON reader keeps whole.
type manifest struct {
	header
	Graph   *graphEntry                `json:"graph,omitempty"`
	State   *stateEntry                `json:"state,omitempty"`
	Records map[string]json.RawMessage `json:"records,omitempty"`
	Arrays  map[string]string          `json:"arrays,omitempty"`
	// Parts counts the members under parts/. It is new in format 2.
	Parts int `json:"parts,omitempty"`
}

// header is what the manifests of all versions share.
type header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

type graphEntry struct {
	Seed    uint64      `json:"seed,string"`
	Nodes   []nodeEntry `json:"nodes"` // each after those that it reads, except on a loop
	Feeds   []feedEntry `json:"feeds"`
	Outputs []string    `json:"outputs"`
}

type nodeEntry struct {
	Name      string            `json:"name"`
	Inputs    []string          `json:"inputs"`
	Width     int               `json:"width"`
	StateSize int               `json:"state_size"`
	Seed      uint64            `json:"seed,string"`
	Digest    []byte            `json:"digest,omitempty"`
	Settings  settings.Tree     `json:"settings,omitzero"`
	Weights   map[string]string `json:"weights,omitzero"`

	// These are new in format 2.

	// TiedTo names an earlier node, which has this one's seed, digest, settings and weights.
	TiedTo string `json:"tied_to,omitempty"`
	// Late says that the node is a delay that closes a loop, so its inputs may come after it.
	Late     bool `json:"late,omitempty"`
	Observer bool `json:"observer,omitempty"`
}

// version returns the oldest format that can hold the file.
func (m *manifest) version() int {
	if m.Parts != 0 {
		return 2
	}
	return m.Graph.version()
}

// version returns the oldest format that can hold the graph, which may be nil.
func (e *graphEntry) version() int {
	if e != nil && slices.ContainsFunc(e.Nodes, func(n nodeEntry) bool { return n.TiedTo != "" || n.Late || n.Observer }) {
		return 2
	}
	return 1
}

type feedEntry struct {
	From string `json:"from"`
	To   string `json:"to"`
}

type stateEntry struct {
	Model    uuid.UUID `json:"model"`
	Step     int64     `json:"step,string"`
	Sequence uint64    `json:"sequence,string"`
	Aligned  bool      `json:"aligned"`
	Filled   bool      `json:"filled"`
	Values   string    `json:"values"`
	Held     string    `json:"held"`
}

func parseManifest(text []byte) (*manifest, error) {
	var m manifest
	switch err := json.Unmarshal(text, &m.header); {
	case err != nil:
		return nil, fmt.Errorf("%s is damaged: %w", manifestName, err)
	case m.Format != formatName || m.Version < 1:
		return nil, fmt.Errorf("not a model file: %s does not name the format %q and a version", manifestName, formatName)
	case m.Version > Version:
		return nil, fmt.Errorf("the file has format %d, and this release reads up to %d: %w", m.Version, Version, ErrNewerVersion)
	}
	d := json.NewDecoder(bytes.NewReader(text))
	d.DisallowUnknownFields()
	if err := d.Decode(&m); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", manifestName, err)
	}
	if needed := m.version(); m.Version < needed {
		return nil, fmt.Errorf("%s is damaged: it names format %d, and uses fields of format %d", manifestName, m.Version, needed)
	}
	return &m, nil
}
