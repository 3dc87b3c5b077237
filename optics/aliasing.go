package optics

import (
	"fmt"
	"math"
	"slices"

	"github.com/tphakala/simd/c128"

	"github.com/tarn-rc/tarn/internal/settings"
)

// A phase that moves by more than π between two points aliases. Its samples are
// right, but free space takes them for a wave that goes another way.

// phaseProfile is a source or a thin element whose phase is known between the points.
type phaseProfile interface {
	// phaseGradient returns the phase's gradient, in radians a metre.
	phaseGradient(g Grid, x, y float64) (kx, ky float64)
}

// toleratedShare returns the share of a field's power that may alias or wrap round the grid.
func toleratedShare(strict bool) float64 {
	if strict {
		return 0.001
	}
	return 0.05
}

// aliasedShare returns the share of a field's power that lies where the parts'
// phases, taken together, alias. A nil field is equally bright everywhere.
func aliasedShare(g Grid, field []complex128, parts []phaseProfile) float64 {
	dx, dy := g.Spacing()
	var aliased, total float64
	for i := 0; i < g.Pixels() && len(parts) > 0; i++ {
		var kx, ky float64
		for _, part := range parts {
			alongX, alongY := part.phaseGradient(g, g.X(i%g.Columns), g.Y(i/g.Columns))
			kx, ky = kx+alongX, ky+alongY
		}
		power := 1.0
		if field != nil {
			power = intensity(field[i])
		}
		total += power
		if g.Columns > 1 && math.Abs(kx)*dx > math.Pi || g.Rows > 1 && math.Abs(ky)*dy > math.Pi {
			aliased += power
		}
	}
	if aliased == 0 {
		return 0
	}
	return aliased / total
}

func intensity(e complex128) float64 { return real(e)*real(e) + imag(e)*imag(e) }

// checkSampling refuses to propagate light whose source and lenses alias.
func (w Wavefront) checkSampling(strict bool) error {
	share := aliasedShare(w.Grid, w.Field, w.profiles)
	if share <= toleratedShare(strict) {
		return nil
	}
	var names []string
	for _, part := range w.profiles {
		names = append(names, settings.NameOf(part))
	}
	return fmt.Errorf("the grid is too coarse for %v, so %.3g%% of the light aliases and would go the wrong way; use more points", names, 100*share)
}

// checkEdges returns an error if, in free space, a beam has left the grid at one
// edge and come in at another. A field that is bright at the edges is taken to be
// periodic, as the grid is.
func (f FreeSpace) checkEdges(before, after Wavefront) error {
	g := before.Grid
	valid := f.BandLimit || !f.aliases(g)
	if valid && f.Padding > 1 || before.edgeBrightness() > 0.1 || !f.aliases(g) && after.edgeBrightness() < 1e-6 {
		return nil
	}
	f.Padding, f.BandLimit = f.Padding+1, true
	strict := f.Strict
	f.Strict = false
	open, err := f.Prepare(g, nil)
	if err != nil {
		return err
	}
	padded := slices.Clone(before.Field)
	open()(padded)
	c128.Sub(padded, padded, after.Field)
	if share := (Wavefront{Grid: g, Field: padded}).Power() / after.Power(); share > toleratedShare(strict) {
		return fmt.Errorf("over %g m the beam leaves the grid and comes in at the other edge, which puts %.3g%% of the light astray; use padding 2 with band_limit, or a wider grid",
			*f.Distance, min(100, 100*share))
	}
	return nil
}

// edgeBrightness returns the mean intensity on the grid's edges over that on all of it.
func (w Wavefront) edgeBrightness() float64 {
	g := w.Grid
	var edge, count, total float64
	for i, e := range w.Field {
		row, column := i/g.Columns, i%g.Columns
		total += intensity(e)
		if g.Rows > 1 && (row == 0 || row == g.Rows-1) || g.Columns > 1 && (column == 0 || column == g.Columns-1) {
			edge, count = edge+intensity(e), count+1
		}
	}
	if count == 0 || total == 0 {
		return 1
	}
	return edge / count / (total / float64(len(w.Field)))
}

// flatten returns the elements with their settings resolved, and each [Sequence]
// replaced by its own. It keeps a faulty one as it is, for [Build] to report.
func flatten(elements []Element) (flat []Element) {
	for _, element := range elements {
		if resolved, err := settings.Resolve(element); err == nil && !settings.IsNil(element) {
			element = resolved
		}
		if sequence, ok := as[Sequence](element); ok {
			flat = append(flat, flatten(sequence.Elements)...)
		} else {
			flat = append(flat, element)
		}
	}
	return flat
}

// as returns the T that an element is or points to.
func as[T Element](element Element) (T, bool) {
	if pointer, ok := any(element).(*T); ok && pointer != nil {
		return *pointer, true
	}
	value, ok := element.(T)
	return value, ok
}

func isStrict(element Element) bool {
	space, _ := as[FreeSpace](element)
	return space.Strict
}

// checkStrict refuses a bench with a strict [FreeSpace] if any of its thin
// elements aliases anywhere on the grid. The elements have been built.
func checkStrict(g Grid, elements []Element) error {
	elements = flatten(elements)
	if !slices.ContainsFunc(elements, isStrict) {
		return nil
	}
	for _, element := range elements {
		if part, ok := element.(phaseProfile); ok && aliasedShare(g, nil, []phaseProfile{part}) > 0 {
			return fmt.Errorf("%s: its phase aliases, which a strict bench refuses; use more points, or a smaller radius", settings.NameOf(element))
		}
		if slm, ok := as[SLM](element); ok && slm.skipsCells(g) {
			return fmt.Errorf("%s: it has more cells than it covers points, which a strict bench refuses; use more points", settings.NameOf(element))
		}
	}
	return nil
}

// CheckBeam returns an error if the loop would propagate a beam that aliases.
func (l Loop) CheckBeam(beam Wavefront) error {
	elements := flatten(slices.Concat(l.Forward, l.Feedback))
	if !slices.ContainsFunc(elements, func(e Element) bool { _, ok := as[FreeSpace](e); return ok }) {
		return nil
	}
	for _, element := range flatten(l.Forward) {
		part, ok := element.(phaseProfile)
		if !ok {
			break // what follows depends on what this element does to the light
		}
		beam.profiles = append(slices.Clip(beam.profiles), part)
	}
	return beam.checkSampling(slices.ContainsFunc(elements, isStrict))
}

// Lenient returns the loop with no strict element. It gives the same light, so a
// saved model is built from it, whatever was checked when that model was made.
func (l Loop) Lenient() Loop {
	relax := func(elements []Element) []Element {
		if !slices.ContainsFunc(flatten(elements), isStrict) {
			return elements
		}
		elements = flatten(elements)
		for i, element := range elements {
			if space, ok := as[FreeSpace](element); ok {
				space.Strict = false
				elements[i] = space
			}
		}
		return elements
	}
	l.Forward, l.Feedback = relax(l.Forward), relax(l.Feedback)
	return l
}
