package sweep

import (
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/tarn-rc/tarn/graph"
)

// buildTracked builds a model, and also returns the active parameters that Build did not
// read.
func (f *fitter) buildTracked(p Params, seed uint64) (model *graph.Model, unread []int, err error) {
	watched, flags := slices.Clone(p), make([]atomic.Bool, len(p))
	for i := range watched {
		watched[i].read = &flags[i]
	}
	model, err = f.builder(watched, seed)
	for i, param := range p {
		if f.Recipe.Build != nil && f.Recipe.Calibrate == nil && param.Value != "" && !flags[i].Load() {
			unread = append(unread, i)
		}
	}
	return model, unread, err
}

// findUnread builds models over the space, and reports a parameter that Build
// asks for in none of them. Build may also walk the list of parameters, so one
// that changes the model counts as read.
func (f *fitter) findUnread() error {
	const tries = 64
	read, unread := map[int]bool{}, map[int]bool{}
	points, count := haltonSearch(len(f.Space), 1), tries
	for _, d := range f.Space {
		count = max(count, 2*len(d.Choices))
	}
	for k := 0; k < count && len(read) < len(f.Space); k++ {
		_ = recoverPanic(func() error { // a model that cannot be built tells nothing
			p := f.Space.At(points())
			model, missed, err := f.buildTracked(p, f.Seed)
			for i := 0; i < len(p) && err == nil; i++ {
				switch {
				case read[i] || p[i].Value == "":
				case slices.Contains(missed, i) && !f.changesModel(model, p, i):
					unread[i] = true
				default:
					read[i] = true
				}
			}
			return err
		})
	}
	for _, i := range slices.Sorted(maps.Keys(unread)) {
		if !read[i] {
			return fmt.Errorf("sweep: %s %w: Build never reads it", f.Space[i].Name, ErrNoEffect)
		}
	}
	return nil
}

// changesModel reports whether another value of a parameter may give another model.
func (f *fitter) changesModel(model *graph.Model, p Params, i int) bool {
	values := slices.DeleteFunc(f.Space[i].probeValues(), func(value string) bool { return value == p[i].Value })
	if len(values) == 0 {
		return true
	}
	other, err := f.builder(p.with(i, values[0]), f.Seed)
	return err != nil || signatureOf(other) != signatureOf(model)
}
