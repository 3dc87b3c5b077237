package trainers

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/google/uuid"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/solvers"
)

// Checkpoint is the whole of an [Online] learner, apart from its model and the
// states of its sequences. A model file holds it as a record, and its arrays as
// arrays. Those files must keep opening, so the names here must never change.
type Checkpoint struct {
	Model   uuid.UUID                 `json:"model"` // the fingerprint
	Washout int                       `json:"washout"`
	Force   bool                      `json:"force"`
	Targets []string                  `json:"targets"`
	Keep    []string                  `json:"keep"`
	Heads   map[string]HeadCheckpoint `json:"heads"`
	// Arrays are named "online.K.array", where K counts the heads from 0 in the
	// order of the model's plan.
	Arrays map[string]mat.Matrix `json:"-"`
}

// HeadCheckpoint is one readout's part of a [Checkpoint].
type HeadCheckpoint struct {
	Rule     string            `json:"rule"`
	Settings map[string]string `json:"settings"`
	Rows     RowCounts         `json:"rows"`
}

// Checkpoint returns a copy of all that the learner knows.
func (o *Online) Checkpoint() Checkpoint {
	c := Checkpoint{o.model.Fingerprint(), *o.options.Washout, o.options.Force, append([]string{}, o.options.Targets...), append([]string{}, o.options.Keep...),
		map[string]HeadCheckpoint{}, map[string]mat.Matrix{}}
	for k, h := range o.heads {
		head := HeadCheckpoint{settings.NameOf(h.rule), map[string]string{}, h.counts}
		for _, s := range settings.Describe(h.rule) {
			if s.Value != "" {
				head.Settings[s.Key] = s.Value
			}
		}
		c.Heads[h.vertex.Name] = head
		for name, array := range h.memory(h.hasLearned()) {
			c.Arrays[arrayName(k, name)] = mat.DenseCopyOf(array)
		}
	}
	return c
}

func arrayName(head int, array string) string { return fmt.Sprintf("online.%d.%s", head, array) }

// memory returns the head's arrays, not copies, with or without its ranges.
func (h *onlineHead) memory(ranges bool) map[string]*mat.Dense {
	arrays := maps.Clone(h.learner.Memory())
	row := func(values []float64) *mat.Dense { return mat.NewDense(1, len(values), values) }
	if ranges {
		arrays["target_min"], arrays["target_max"] = row(h.targets.Least), row(h.targets.Most)
	}
	if ranges && len(h.fed.Least) > 0 {
		arrays["level_min"], arrays["level_max"] = row(h.fed.Least), row(h.fed.Most)
	}
	return arrays
}

// Resume returns a learner that continues, bit for bit, as the one that made
// the checkpoint would. The model is that learner's, or a snapshot of it. The
// arrays are the checkpoint's, or those of the file that held it.
func Resume(model *graph.Model, c *Checkpoint, arrays map[string]mat.Matrix) (*Online, error) {
	if c == nil {
		return nil, errors.New("trainers: there is no checkpoint")
	}
	if model == nil || model.Fingerprint() != c.Model {
		return nil, errors.New("trainers: the checkpoint belongs to a model with other nodes, weights or scaling")
	}
	options := OnlineOptions{Washout: &c.Washout, Force: c.Force, Targets: append([]string{}, c.Targets...), Keep: c.Keep}
	k := -1
	return newOnline(model, options, func(h *onlineHead) error {
		k++
		return h.resume(c.Heads[h.vertex.Name], k, arrays)
	})
}

func (h *onlineHead) resume(head HeadCheckpoint, k int, arrays map[string]mat.Matrix) (err error) {
	if h.rule, err = settings.New[solvers.Rule](head.Rule); err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(head.Settings)) {
		if h.rule, err = settings.Set(h.rule, key, head.Settings[key]); err != nil {
			return err
		}
	}
	if h.learner, err = solvers.Start(h.rule, h.vertex.Ports[0].Width, h.vertex.Port.Width); err != nil {
		return err
	}
	hasLearned := head.Rows.Used > 0 || arrays[arrayName(k, "target_min")] != nil
	if hasLearned && arrays[arrayName(k, "level_min")] == nil {
		h.fed = linalg.Range{} // the range is unknown, and later rows alone would understate it
	}
	for name, array := range h.memory(hasLearned) {
		saved := arrays[arrayName(k, name)]
		if err := linalg.Check("the checkpoint's array "+arrayName(k, name), saved, array.RawMatrix().Rows, array.RawMatrix().Cols); err != nil {
			return err
		}
		array.Copy(saved)
	}
	h.counts = head.Rows
	h.updateGuard()
	return nil
}
