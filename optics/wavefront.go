package optics

import (
	"cmp"
	"fmt"
	"math/cmplx"
	"math/rand/v2"
	"slices"

	"github.com/tphakala/simd/c128"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/settings"
)

// Wavefront is the light in one plane.
type Wavefront struct {
	Grid  Grid
	Field []complex128 // row after row

	profiles []phaseProfile // the source and lenses since the last free space
}

// Emit returns a source's light.
func Emit(source Source, g Grid) (Wavefront, error) {
	if err := g.Check(); err != nil {
		return Wavefront{}, err
	}
	w := Wavefront{Grid: g}
	err := withResolved(source, func(source Source) (err error) {
		if w.Field, err = source.Field(g); err != nil {
			return err
		}
		if part, ok := source.(phaseProfile); ok {
			w.profiles = []phaseProfile{part}
		}
		return w.check()
	})
	return w, err
}

// Through returns the light after some elements. Random elements are drawn from
// a fixed seed. To choose the seed, or to use a bench many times, call [Build].
//
// Unlike an [Operator], it looks at the light. It refuses to propagate a source
// or a lens that the grid is too coarse for, or a beam that wraps round the grid.
func (w Wavefront) Through(elements ...Element) (Wavefront, error) {
	if err := w.check(); err != nil {
		return Wavefront{}, err
	}
	flat, random := flatten(elements), rand.New(rand.NewPCG(1, 1))
	operators := make([]Operator, len(flat))
	for i, element := range flat {
		var err error
		if operators[i], err = Build(element, w.Grid, random); err != nil {
			_, all := chain("element ", elements, w.Grid, random) // names every faulty element by its place
			return Wavefront{}, cmp.Or(all, err)
		}
	}
	if err := checkStrict(w.Grid, flat); err != nil {
		return Wavefront{}, err
	}
	for i, element := range flat {
		before := w
		w.Field = slices.Clone(w.Field)
		operators[i]()(w.Field)
		if part, ok := element.(phaseProfile); ok {
			w.profiles = append(slices.Clip(w.profiles), part)
		}
		if space, ok := as[FreeSpace](element); ok && *space.Distance != 0 {
			if err := cmp.Or(before.checkSampling(space.Strict), space.checkEdges(before, w)); err != nil {
				return Wavefront{}, fmt.Errorf("free_space: %w", err)
			}
			w.profiles = nil
		}
	}
	if len(flat) == 0 {
		w.Field = slices.Clone(w.Field)
	}
	return w, w.check()
}

func (w Wavefront) check() error {
	if err := w.Grid.Check(); err != nil {
		return err
	}
	if len(w.Field) != w.Grid.Pixels() {
		return fmt.Errorf("the field has %d values; want %d×%d", len(w.Field), w.Grid.Rows, w.Grid.Columns)
	}
	return checkFinite("the field", w.Field)
}

func checkFinite(name string, values []complex128) error {
	if i := slices.IndexFunc(values, func(v complex128) bool { return cmplx.IsNaN(v) || cmplx.IsInf(v) }); i >= 0 {
		return fmt.Errorf("%s is %v at point %d; want finite numbers", name, values[i], i)
	}
	return nil
}

// Matrix returns the field as a matrix that shares its memory.
func (w Wavefront) Matrix() *mat.CDense { return mat.NewCDense(w.Grid.Rows, w.Grid.Columns, w.Field) }

// Power returns Σ|E|²·dx·dy.
func (w Wavefront) Power() float64 {
	dx, dy := w.Grid.Spacing()
	return real(c128.DotProductConj(w.Field, w.Field)) * dx * dy
}

// withResolved calls f with a part whose settings are resolved, and names it in any error.
func withResolved[P any](part P, f func(P) error) error {
	if settings.IsNil(part) {
		return errMissing
	}
	part, err := settings.Resolve(part)
	if err == nil {
		err = f(part)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", settings.NameOf(part), err)
	}
	return nil
}
