package metrics

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/settings"
)

// MemoryCapacity measures how much of a white input a reservoir remembers: the
// sum, over the lags from 1, of the squared correlation between the input that long
// ago and its best linear estimate from the state (Jaeger, 2001). It is the part of
// [ProcessingCapacity] that has degree 1, less the lag 0.
type MemoryCapacity struct {
	Lags      int     `setting:"lags" min:"1" max:"1000000" help:"the longest lag; by default twice the units"`
	Rows      int     `setting:"rows" default:"20000" min:"1" max:"1000000000" help:"length of the input"`
	Amplitude float64 `setting:"amplitude" default:"0.8" above:"0" help:"the input is uniform within this of zero"`
	Seed      uint64  `setting:"seed" help:"fixes the input"`
}

// Measure returns the capacity of a model, and its terms from lag 1. See [ProcessingCapacity.Measure].
func (c MemoryCapacity) Measure(ctx context.Context, model *graph.Model) (total float64, byLag []float64, err error) {
	if model != nil {
		c.Lags = cmp.Or(c.Lags, 2*model.OutputWidth())
	}
	return memoryOf(c.linear().Measure(ctx, model))
}

// MeasureRecorded is Measure for recordings. See [ProcessingCapacity.MeasureRecorded].
func (c MemoryCapacity) MeasureRecorded(ctx context.Context, recordings ...Recording) (total float64, byLag []float64, err error) {
	return memoryOf(c.linear().MeasureRecorded(ctx, recordings...))
}

func (c MemoryCapacity) linear() ProcessingCapacity {
	return ProcessingCapacity{Degree: 1, Lags: c.Lags, Rows: c.Rows, Amplitude: c.Amplitude, Seed: c.Seed}
}

func memoryOf(c *Capacities, err error) (float64, []float64, error) {
	if err != nil {
		return 0, nil, err
	}
	return c.Memory, c.ByLag[0][1:], nil
}

// ProcessingCapacity measures which functions of a white input a reservoir computes
// (Dambre, Verstraeten, Schrauwen and Massar, 2012). A term is a product of orthonormal
// polynomials of the input at different lags, and its degree is the sum of theirs. Its
// capacity is the share of its variance that a linear readout of the states explains,
// less what chance would explain. The total is at most the number of states.
//
// The polynomials are those of the input's own distribution, so it need not be uniform.
// A term counts only if chance would give its capacity less than once in a million times.
type ProcessingCapacity struct {
	Degree    int     `setting:"degree" default:"5" min:"1" max:"20" help:"the highest degree"`
	Lags      int     `setting:"lags" min:"1" max:"1000000" help:"the longest lag; by default twice the states and at least 100, but at most a fifth of the rows"`
	Terms     int     `setting:"terms" default:"5000" min:"1" max:"10000000" help:"the most terms to try of each degree above 1"`
	Rows      int     `setting:"rows" default:"20000" min:"1" max:"1000000000" help:"length of a model's input"`
	Amplitude float64 `setting:"amplitude" default:"0.8" above:"0" help:"a model's input is uniform within this of zero"`
	Seed      uint64  `setting:"seed" help:"fixes a model's input"`
}

// Capacities is the result of a [ProcessingCapacity].
type Capacities struct {
	// States counts those that vary, and Constant lists the columns of the others.
	States   int   `json:"states"`
	Constant []int `json:"constant,omitempty"`
	// Rows counts those that were measured.
	Rows  int     `json:"rows"`
	Total float64 `json:"total"`
	// Memory is the [MemoryCapacity].
	Memory float64 `json:"memory"`
	// ByDegree starts at degree 1, and ends early if the rows can tell no more terms
	// apart. ByLag splits each by its terms' longest lag, from 0.
	ByDegree []float64   `json:"by_degree"`
	ByLag    [][]float64 `json:"by_lag"`
	// Cut lists the degrees whose search reached a limit while it still found terms.
	Cut []int `json:"cut,omitempty"`
}

// Measure drives a model whose outputs are the states. The white input is the first
// column, and any others are zero. They enter after any scaler, so the data's units
// do not matter.
func (c ProcessingCapacity) Measure(ctx context.Context, model *graph.Model) (*Capacities, error) {
	c, err := settings.Resolve(c)
	if err != nil {
		return nil, fmt.Errorf("metrics: %w", err)
	}
	if model, err = prepareToRecord(model, c.Rows); err != nil {
		return nil, err
	}
	recordings, err := record(ctx, model, whiteInput(c.Rows, c.Amplitude, c.Seed), model.NewState())
	if err != nil {
		return nil, err
	}
	return c.MeasureRecorded(ctx, recordings...)
}

// MeasureRecorded is Measure for recordings, whose inputs must be independent from row
// to row. Where a stretch of input comes again, only its first time is measured.
func (c ProcessingCapacity) MeasureRecorded(ctx context.Context, recordings ...Recording) (*Capacities, error) {
	c, err := settings.Resolve(c)
	if err != nil {
		return nil, fmt.Errorf("metrics: %w", err)
	}
	d, err := newRecorded(recordings)
	if err != nil {
		return nil, err
	}
	c.Lags = cmp.Or(c.Lags, max(min(max(2*len(d.live), 100), d.longest/5), 1))
	p, err := newProjection(ctx, d, c.Lags, c.Degree)
	if err != nil {
		return nil, err
	}
	result := &Capacities{States: len(d.live), Rows: p.rows, ByDegree: make([]float64, c.Degree), ByLag: make([][]float64, c.Degree)}
	for column := range d.width {
		if _, live := slices.BinarySearch(d.live, column); !live {
			result.Constant = append(result.Constant, column)
		}
	}
	var found []term
	for degree := 1; degree <= c.Degree; degree++ {
		if len(found) == p.mostTerms() {
			result.ByDegree, result.ByLag = result.ByDegree[:degree-1], result.ByLag[:degree-1]
			break
		}
		delay := 0 // before the input reaches the states
		if len(found) > 0 {
			delay = found[0].longestLag()
		}
		terms, lags, cut, err := c.search(ctx, p, degree, delay)
		if err != nil {
			return nil, err
		}
		if room := p.mostTerms() - len(found); len(terms) >= room {
			terms, cut = terms[:room], true
		}
		if cut {
			result.Cut = append(result.Cut, degree)
		}
		found, result.ByLag[degree-1] = append(found, terms...), make([]float64, lags)
	}
	capacities, err := p.capacities(ctx, found)
	if err != nil {
		return nil, err
	}
	for k, t := range found {
		result.ByLag[len(t)-1][t.longestLag()] += capacities[k]
		result.ByDegree[len(t)-1] += capacities[k]
	}
	result.Memory = floats.Sum(result.ByLag[0][1:])
	result.Total = min(floats.Sum(result.ByDegree), float64(result.States)) // only rounding could pass that
	return result, nil
}

// term lists lags from the longest down. A lag that comes n times stands for the
// polynomial of degree n of that input, so the length is the degree.
type term []int

func (t term) longestLag() int { return t[0] }

// search returns the terms of a degree that are beyond chance, and the number of lags
// that it tried. It takes ever longer lags, until several after a delay have had no such
// term. It reports whether a limit stopped it first. Degree 1 tries every lag.
func (c ProcessingCapacity) search(ctx context.Context, p *projection, degree, delay int) (found []term, lags int, cut bool, err error) {
	const patience, batch = 8, 240
	latest, room := delay, c.Terms
	for full := false; !full && lags <= c.Lags && (degree == 1 || lags <= latest+patience); {
		var terms []term
		for !full && lags <= c.Lags && len(terms) < batch {
			before := len(terms)
			terms = appendTerms(terms, term{lags}, degree, p.highestPower(), before+room+1)
			if full = degree > 1 && len(terms)-before > room; full {
				terms = terms[:before]
				break
			}
			lags++
			if degree > 1 {
				room -= len(terms) - before
			}
		}
		if terms, err = p.beyondChance(ctx, terms); err != nil {
			return nil, 0, false, err
		}
		found = append(found, terms...)
		if len(terms) > 0 {
			latest = max(latest, terms[len(terms)-1].longestLag())
		}
	}
	return found, lags, len(found) > 0 && latest >= lags-2 || latest >= lags, nil
}

// appendTerms appends the terms of a degree that begin with some lags, until there are
// so many. No lag comes more often than the highest power.
func appendTerms(terms []term, start term, degree, highestPower, most int) []term {
	last := start[len(start)-1]
	if len(start) > highestPower && start[len(start)-1-highestPower] == last {
		return terms
	}
	if len(start) == degree {
		return append(terms, slices.Clone(start))
	}
	for lag := 0; lag <= last && len(terms) < most; lag++ {
		terms = appendTerms(terms, append(start, lag), degree, highestPower, most)
	}
	return terms
}
