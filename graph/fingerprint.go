package graph

import (
	"bufio"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/google/uuid"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/settings"
)

// Fingerprint identifies everything about the model that its states depend on:
// all but its outputs, its back end and its final readouts. Saved states carry
// it, so the way that it combines the nodes' digests must never change.
func (m *Model) Fingerprint() uuid.UUID { return m.fingerprint() }

func (p *Plan) fingerprint() uuid.UUID {
	final := p.mark(p.FinalReadouts())
	text := fmt.Appendf(nil, "%d %d\n", p.Inputs, p.Feeds)
	for i, v := range p.Nodes {
		text = fmt.Appendf(text, "%q %d %d %d\n", v.Name, v.In, v.Port.Width, v.State.Len())
		if len(v.Late) > 0 || len(v.Sites) > 0 || v.Observer {
			text = fmt.Appendf(text, "%d %d %t\n", v.Late, p.FirstSite(i), v.Observer)
		}
		if !final[i] {
			text = append(text, v.digest()...)
		}
	}
	return uuid.NewHash(sha256.New(), idSpace, text, 8)
}

// Digest returns the hash of the node's type, settings, seed and weights, which
// is its share of a fingerprint. A model file keeps it (see [Saved]), so a later
// release that adds a setting or changes a default still knows the model's states.
func (v *Vertex) Digest() []byte { return slices.Clone(v.digest()) }

// newDigest returns the hash of a node, which is computed at most once however
// many models share the node. It covers every setting, so a change of default does not
// alter it.
func newDigest(node Built, weighted Weighted) func() []byte {
	return sync.OnceValue(func() []byte {
		hash := sha256.New()
		w := bufio.NewWriter(hash) // writing to a hash cannot fail
		// A node that no file could hold still has a digest, of all the rest.
		tree, _ := settings.Encode(node.Settings, func(_ string, m mat.Matrix) string {
			writeEntries(w, m)
			return ""
		})
		text, _ := tree.MarshalJSON()
		_, _ = fmt.Fprintf(w, "%s %d\n", text, node.Seed)
		if weighted != nil {
			weights := weighted.Weights()
			for _, name := range slices.Sorted(maps.Keys(weights)) {
				if linalg.Rows(weights[name]) > 0 {
					_, _ = fmt.Fprintf(w, "%q\n", name)
					writeEntries(w, weights[name])
				}
			}
		}
		_ = w.Flush()
		return hash.Sum(nil)
	})
}

// writeEntries writes the place and value of each nonzero entry.
func writeEntries(w *bufio.Writer, m mat.Matrix) {
	_, cols := m.Dims()
	var entry [16]byte
	linalg.DoNonZero(m, func(i, j int, value float64) {
		binary.LittleEndian.PutUint64(entry[:], uint64(i)*uint64(cols)+uint64(j))
		binary.LittleEndian.PutUint64(entry[8:], math.Float64bits(value))
		_, _ = w.Write(entry[:])
	})
}
